/* The cells in a line of a table, and the numbers in them. */
#pragma once

#include "base/buffer.h"

/* What a line has between its cells: ';', '\t', ',', or ' ' for any run of blanks. */
char cells_separator(const char *line);

/* Cuts a line up in place, and sets `cells` to a list of char *, without their quotes and surrounding blanks. Empty
 * cells at the end are dropped. Returns how many there are. */
size_t cells_split(char *line, char separator, struct buffer *cells);

struct cell_number {
    double re, im;
    bool has_point, has_comma; /* as its decimal mark */
};

/* True if all of `cell` is a number: 1.5, 1,5, 1.5D0, 1+2j, (1+2j), 1 + 2i, (1,2), TRUE, or one that is not finite. */
bool cell_to_number(const char *cell, struct cell_number *number);
