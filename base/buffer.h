/* The one growable buffer. Its content is always followed by a zero byte, so it is a C string too. */
#pragma once

#include "base/arena.h"

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
    size_t ceiling;  /* the greatest length allowed */
    bool overflowed; /* something did not fit, and all additions since were dropped */
};

/* For a buffer whose content is bounded by what it is made from. */
#define BUFFER_NO_CEILING ((size_t)1 << 46)

struct buffer *buffer_new(struct arena *arena, size_t ceiling);

void buffer_add(struct buffer *buffer, const void *bytes, size_t count);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Adds the fewest digits, of 15 to 17, that read back as the same double. */
void buffer_add_number(struct buffer *buffer, double number);

/* The same for a float, whether the reader takes the text as one or rounds the double that it makes of it. */
void buffer_add_float(struct buffer *buffer, float number);

/* Makes room for `count` more bytes at once. False if they do not fit. */
bool buffer_reserve(struct buffer *buffer, size_t count);

/* Moves up to `room` bytes from its front to `out`, and returns how many. */
size_t buffer_take_front(struct buffer *buffer, char *out, size_t room);

void buffer_drop_front(struct buffer *buffer, size_t count);
void buffer_truncate(struct buffer *buffer, size_t length);
