#include "sim/grid/field.h"

#include "sim/grid/grid.h"

#include <inttypes.h>

/* Keeps a submission within a few milliseconds. The run looks at every point. */
enum { MOST_CHECKED_POINTS = 16384, MOST_CHECKED_INSTRUCTIONS = 500000 };

static bool read_any_field(struct reader *reader, cJSON *value, struct field *field)
{
    field->pointer = arena_copy(reader->arena, reader->pointer->data);
    if (cJSON_IsNumber(value))
        field->expression = expression_of_number(reader->arena, value->valuedouble);
    else if (cJSON_IsArray(value))
        field->list = value;
    else if (!cJSON_IsString(value))
        return key_fail_kind(reader, value, "a number, an expression, or a nested list with the grid's shape");
    else if (!key_read_expression(reader, value,
                                  field->may_move ? EXPRESSION_OF_POSITION_AND_TIME : EXPRESSION_OF_POSITION,
                                  &field->expression))
        return false;
    field->is_complex = field->list ? field->may_be_complex : field->expression.is_complex;
    if (field->is_complex && !field->may_be_complex)
        return key_fail(reader, "This is complex, because it uses i, but it must be real.");
    return true;
}

static bool read_field(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    return read_any_field(reader, value, target);
}

static bool read_complex_field(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    ((struct field *)target)->may_be_complex = true;
    return read_any_field(reader, value, target);
}

static bool read_moving_field(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    ((struct field *)target)->may_move = true;
    return read_complex_field(reader, key, value, target);
}

const struct key_kind KEY_MOVING_FIELD = {"a complex field, which may use t", read_moving_field, FORMS_OF_A_NUMBER,
                                          NESTED_LIST_FORM};
const struct key_kind KEY_FIELD = {"a field", read_field, FORMS_OF_A_NUMBER, NESTED_LIST_FORM};
const struct key_kind KEY_COMPLEX_FIELD = {"a complex field", read_complex_field, FORMS_OF_A_NUMBER, NESTED_LIST_FORM};

struct list_walk {
    const struct field *field;
    const struct grid *grid;
    struct buffer *values;
    struct error *error;
};

/* A complex entry is [re, im], as in a download. */
static bool add_entry(const struct list_walk *walk, const cJSON *entry)
{
    bool may_be_complex = walk->field->may_be_complex;
    bool is_pair = may_be_complex && cJSON_IsArray(entry) && cJSON_GetArraySize(entry) == 2 &&
                   cJSON_IsNumber(entry->child) && cJSON_IsNumber(entry->child->next);
    if (!is_pair && !cJSON_IsNumber(entry))
        return fail_at(walk->error, walk->field->pointer, "On a %dD grid this must be lists nested %d deep, of %s.",
                       walk->grid->dimensions, walk->grid->dimensions,
                       may_be_complex ? "numbers or [re, im] pairs" : "numbers");
    double parts[2] = {is_pair ? entry->child->valuedouble : entry->valuedouble,
                       is_pair ? entry->child->next->valuedouble : 0};
    buffer_add(walk->values, parts, may_be_complex ? sizeof parts : sizeof parts[0]);
    return !walk->values->overflowed || fail(walk->error, ERROR_SYSTEM, "There is not enough memory for the list.");
}

static bool add_list(const struct list_walk *walk, const cJSON *list, int axis)
{
    if (axis >= LESSER(walk->grid->dimensions, 3))
        return add_entry(walk, list);
    int length = cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 0;
    if (length != walk->grid->points[axis])
        return fail_at(walk->error, walk->field->pointer,
                       "A list along %s has %d entries, but the grid has %" PRId64 " points there. The outermost list "
                       "runs along x.",
                       axis_names[axis], length, walk->grid->points[axis]);
    for (const cJSON *item = list->child; item; item = item->next)
        if (!add_list(walk, item, axis + 1))
            return false;
    return true;
}

bool field_fail_not_finite(const struct field *field, const struct grid *grid, int64_t index, struct error *error)
{
    double point[3];
    grid_point(grid, index, point);
    error_set(error, ERROR_INVALID, NULL, "x = %g", point[0]);
    for (int axis = 1; axis < grid->dimensions; axis++)
        error_set(error, ERROR_INVALID, NULL, "%s, %s = %g", error->detail, axis_names[axis], point[axis]);
    return fail_at(error, field->pointer,
                   "%s is not finite at %s. Look for a division by zero, an overflow, or a root or logarithm of a "
                   "negative number.",
                   field->pointer + 1, error->detail);
}

bool field_check(struct field *field, const struct grid *grid, struct job *job, struct error *error)
{
    if (field->list) {
        struct list_walk walk = {field, grid, buffer_new(job->arena, BUFFER_NO_CEILING), error};
        bool ok = add_list(&walk, field->list, 0);
        field->values = (const void *)walk.values->data;
        return ok;
    }
    for (int axis = grid->dimensions; axis < 3; axis++)
        if (field->expression.variables & 1U << axis)
            return fail_at(error, field->pointer, "This uses %s, but the grid is %dD and has no such axis.",
                           axis_names[axis], grid->dimensions);

    /* A power of two, so that the sample of a usual grid holds its middle, where 1/r goes wrong. */
    int64_t stride = 1;
    int64_t most = LESSER(MOST_CHECKED_POINTS, 1 + MOST_CHECKED_INSTRUCTIONS / field->expression.length);
    while (grid_thinned_size(grid, stride) > (field->expression.variables ? most : 1))
        stride *= 2;
    for (int64_t i = 0; i < grid_thinned_size(grid, stride); i++) {
        int64_t j[3];
        grid_unravel_thinned(grid, stride, i, j);
        struct complex128 value = field_at(field, grid, ravel(grid->points, j));
        if (!isfinite(value.re) || !isfinite(value.im))
            return field_fail_not_finite(field, grid, ravel(grid->points, j), error);
    }
    return true;
}

bool field_is_uniform(const struct field *field, double *value)
{
    if (field->list || field->expression.variables || field->expression.is_complex)
        return false;
    *value = field->expression.code[0].number.re;
    return true;
}

struct complex128 field_at(const struct field *field, const struct grid *grid, int64_t index)
{
    if (field->values && field->is_complex)
        return complex_of(field->values[2 * index], field->values[2 * index + 1]);
    if (field->values)
        return complex_of(field->values[index], 0);
    double point[3];
    grid_point(grid, index, point);
    return expression_at(&field->expression, point, field->time);
}
