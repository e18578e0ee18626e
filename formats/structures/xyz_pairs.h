/* The KEY=VALUE pairs in a comment line, among whatever else it holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define XYZ_BLANKS " \t"
#define XYZ_OPENERS "\"'[{"

enum { XYZ_VALUE_SIZE = 4096 };

/* Both lie in the line. The value has its quotes. */
struct xyz_pair {
    const char *key, *value;
    size_t key_length, value_length;
};

/* Moves `*rest` past the next pair, whose sign may have blanks around it. False if there is none. */
bool xyz_next_pair(const char **rest, struct xyz_pair *pair);

/* Copies as much as fits. */
void xyz_pair_value(const struct xyz_pair *pair, char value[XYZ_VALUE_SIZE]);

/* Of the first pair with that key, in any letter case. */
bool xyz_find_value(const char *comment, const char *key, char value[XYZ_VALUE_SIZE]);
