/* Text as people save and type it: encodings, whole numbers and sizes. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Turns a file's bytes into UTF-8, in place: drops a byte-order mark and converts UTF-16, with or without one. */
void text_decode(struct buffer *text);

/* The length of the valid UTF-8 character that starts at `text`, a C string, or 0 if there is none. */
size_t text_character_length(const char *text);

bool text_is_utf8(const char *text);

/* True if all of `text` is a whole number in decimal, with an optional minus sign. */
bool text_to_integer(const char *text, int64_t *integer);

/* "512 B", "1.5 GB". */
const char *text_of_bytes(struct arena *arena, double bytes);
