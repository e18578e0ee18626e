/* Text in columns. Each is as wide as its widest cell, and the last is not padded. */
#pragma once

#include "base/json.h"

enum { TABLE_MOST_COLUMNS = 10 };

struct table {
    cJSON *rows;
    const char *indent;
    int widths[TABLE_MOST_COLUMNS];
};

struct table *table_new(struct arena *arena, const char *indent);

/* The cells are copied. */
#define table_add(table, ...) table_add_cells(table, (const char * [TABLE_MOST_COLUMNS + 1]){__VA_ARGS__})
void table_add_cells(struct table *table, const char *const *cells);

void table_print(const struct table *table);

/* A value for people: a string without its quotes, a number with up to 7 digits, and "-" for null or NULL. */
const char *cell_of(struct arena *arena, const cJSON *value);
const char *cell_of_member(struct arena *arena, const cJSON *object, const char *name);

/* The cells of a list's members. */
const char *cell_of_list(struct arena *arena, const cJSON *list, const char *separator);
