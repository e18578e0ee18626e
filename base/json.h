/* JSON in and out. cJSON holds the tree and does the parsing; this layer makes up for what it gets wrong. It would
 * take repeated keys, trailing junk, 1e999 and invalid UTF-8, and it prints some doubles inexactly. */
#pragma once

#include "base/buffer.h"

#include <cjson/cJSON.h>

enum { JSON_DEEPEST_NESTING = 64 };

/* Parses JSON as people save it: with a byte-order mark, in UTF-16, with comments or trailing commas. `text` is used
 * as scratch. Text that is not JSON is ERROR_MALFORMED, with line and column; a repeated key or a number beyond a
 * double is ERROR_INVALID, with its field. The arena owns the tree. */
cJSON *json_parse(struct arena *arena, struct buffer *text, struct error *error);
cJSON *json_parse_text(struct arena *arena, const char *text, struct error *error);
cJSON *json_parse_file(struct arena *arena, const char *path, struct error *error);

/* Prints on one line. Numbers read back the same, NaN is null, and the text is always valid UTF-8. */
void json_print(struct buffer *out, const cJSON *value);
void json_print_string(struct buffer *out, const char *text);
const char *json_text(struct arena *arena, const cJSON *value);

/* Gives a tree to the arena, and returns it. */
cJSON *json_own(struct arena *arena, cJSON *tree);
cJSON *json_new_object(struct arena *arena);

/* An object's member, by its exact name. `object` may be NULL. */
cJSON *json_get(const cJSON *object, const char *name);
const char *json_get_string(const cJSON *object, const char *name, const char *fallback);
double json_get_number(const cJSON *object, const char *name, double fallback);

/* Adds a member or replaces it. The object takes `value` over. */
void json_set(cJSON *object, const char *name, cJSON *value);
void json_set_number(cJSON *object, const char *name, double number);
void json_set_flag(cJSON *object, const char *name, bool flag);
void json_set_string(cJSON *object, const char *name, const char *text); /* NULL gives null */
void json_set_copy(cJSON *object, const char *name, const cJSON *value); /* likewise */
void json_set_raw(cJSON *object, const char *name, const char *json);    /* likewise */

/* Adds a new object to a list, and returns it. */
cJSON *json_append_object(cJSON *list);

/* Extends a JSON pointer by one name, escaped as RFC 6901 asks. */
void json_pointer_add(struct buffer *pointer, const char *name);
