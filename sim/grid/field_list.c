/* A field that is given as nested lists. */
#include "sim/grid/field_data.h"
#include "sim/grid/grid.h"

#include <inttypes.h>

/* A complex entry is [re, im], as in a download. */
static bool add_entry(const struct field_loading *loading, const cJSON *entry, struct buffer *pairs)
{
    const struct field *field = loading->field;
    bool is_pair = field->may_be_complex && cJSON_IsArray(entry) && cJSON_GetArraySize(entry) == 2 &&
                   cJSON_IsNumber(entry->child) && cJSON_IsNumber(entry->child->next);
    if (!is_pair && !cJSON_IsNumber(entry))
        return fail_at(loading->error, field->pointer, "On a %dD grid this must be lists nested %d deep, of %s.",
                       loading->grid->dimensions, loading->grid->dimensions,
                       field->may_be_complex ? "numbers or [re, im] pairs" : "numbers");
    double parts[2] = {is_pair ? entry->child->valuedouble : entry->valuedouble,
                       is_pair ? entry->child->next->valuedouble : 0};
    buffer_add(pairs, parts, sizeof parts);
    return !pairs->overflowed || fail(loading->error, ERROR_SYSTEM, "There is not enough memory for the list.");
}

static bool add_list(const struct field_loading *loading, const cJSON *list, int axis, struct buffer *pairs)
{
    const struct grid *grid = loading->grid;
    if (axis >= LESSER(grid->dimensions, 3))
        return add_entry(loading, list, pairs);
    int length = cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 0;
    if (length != grid->points[axis])
        return fail_at(loading->error, loading->field->pointer,
                       "A list along %s has %d entries, but the grid has %" PRId64 " points there. The outermost list "
                       "runs along x.",
                       axis_names[axis], length, grid->points[axis]);
    for (const cJSON *item = list->child; item; item = item->next)
        if (!add_list(loading, item, axis + 1, pairs))
            return false;
    return true;
}

bool field_load_list(const struct field_loading *loading, struct field_data *data)
{
    struct buffer *pairs = buffer_new(loading->arena, BUFFER_NO_CEILING);
    if (!add_list(loading, loading->field->list, 0, pairs))
        return false;
    double *values = (void *)pairs->data;
    int64_t count = loading->grid->size;
    bool is_complex = false;
    for (int64_t i = 0; i < count; i++)
        is_complex |= values[2 * i + 1] != 0;
    for (int64_t i = 0; i < count && !is_complex; i++)
        values[i] = values[2 * i];
    data->numbers = (struct numbers){values, count, is_complex, .is_copy = true};
    return true;
}
