#include "client/table.h"

#include "client/terminal.h"

#include <math.h>

struct table *table_new(struct arena *arena, const char *indent)
{
    struct table *table = arena_alloc(arena, sizeof *table);
    *table = (struct table){.rows = json_own(arena, cJSON_CreateArray()), .indent = indent};
    return table;
}

void table_add_cells(struct table *table, const char *const *cells)
{
    int count = 0;
    for (; cells[count]; count++)
        table->widths[count] = GREATER(table->widths[count], text_width(cells[count]));
    cJSON_AddItemToArray(table->rows, must_have(cJSON_CreateStringArray(cells, count)));
}

void table_print(const struct table *table)
{
    enum { GAP = 2 };
    for (const cJSON *row = table->rows->child; row; row = row->next) {
        struct arena arena = {0};
        struct buffer *line = buffer_new(&arena, BUFFER_NO_CEILING);
        const int *width = table->widths;
        for (const cJSON *cell = row->child; cell; cell = cell->next, width++)
            buffer_printf(line, "%s%*s", cell->valuestring, *width - text_width(cell->valuestring) + GAP, "");
        while (line->length > 0 && line->data[line->length - 1] == ' ')
            buffer_truncate(line, line->length - 1);
        print("%s%s", table->indent, line->data);
        arena_release(&arena);
    }
}

const char *cell_of(struct arena *arena, const cJSON *value)
{
    if (!value || cJSON_IsNull(value))
        return "-";
    if (cJSON_IsString(value))
        return value->valuestring;
    if (cJSON_IsArray(value))
        return arena_printf(arena, "[%s]", cell_of_list(arena, value, ", "));
    if (!cJSON_IsNumber(value))
        return json_text(arena, value);
    bool is_count = value->valuedouble == floor(value->valuedouble) && fabs(value->valuedouble) < 1e15;
    return arena_printf(arena, "%.*g", is_count ? 15 : 7, value->valuedouble);
}

const char *cell_of_member(struct arena *arena, const cJSON *object, const char *name)
{
    return cell_of(arena, json_get(object, name));
}

const char *cell_of_list(struct arena *arena, const cJSON *list, const char *separator)
{
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    for (const cJSON *member = list ? list->child : NULL; member; member = member->next)
        buffer_printf(text, "%s%s", member == list->child ? "" : separator, cell_of(arena, member));
    return text->data;
}
