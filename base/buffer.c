#include "base/buffer.h"

#include "base/decimal.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 128, HUGE_CAPACITY = 8 * MIB };

static void release_data(void *buffer)
{
    free(((struct buffer *)buffer)->data);
}

struct buffer *buffer_new(struct arena *arena, size_t ceiling)
{
    struct buffer *buffer = arena_alloc(arena, sizeof *buffer);
    buffer->data = must_have(calloc(1, FIRST_CAPACITY + 1));
    buffer->capacity = FIRST_CAPACITY;
    buffer->ceiling = ceiling;
    arena_defer(arena, release_data, buffer);
    return buffer;
}

/* Faulting in small pages takes longer than filling them. The advice covers all of the block's mapping, since one that
 * is split could no longer grow without a copy. */
static void ask_for_huge_pages(char *data, size_t size)
{
#ifdef MADV_HUGEPAGE
    size_t offset = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise(data - offset, offset + size, MADV_HUGEPAGE);
#endif
}

bool buffer_reserve(struct buffer *buffer, size_t count)
{
    if (count > buffer->ceiling - buffer->length)
        buffer->overflowed = true;
    if (buffer->overflowed || count <= buffer->capacity - buffer->length)
        return !buffer->overflowed;

    size_t capacity = GREATER(buffer->length + count, LESSER(2 * buffer->capacity, buffer->ceiling));
    char *data = realloc(buffer->data, capacity + 1);
    if (!data) {
        buffer->overflowed = true;
        return false;
    }
    if (capacity >= HUGE_CAPACITY)
        ask_for_huge_pages(data, capacity + 1);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t count)
{
    if (count == 0 || !buffer_reserve(buffer, count))
        return;
    memcpy(buffer->data + buffer->length, bytes, count);
    buffer->length += count;
    buffer->data[buffer->length] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char character)
{
    buffer_add(buffer, &character, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    buffer_add_text(buffer, must_have(length < 0 ? NULL : text));
    free(text);
}

void buffer_add_number(struct buffer *buffer, double number)
{
    char text[DECIMAL_MOST_BYTES];
    buffer_add(buffer, text, (size_t)(decimal_write(text, number) - text));
}

void buffer_add_float(struct buffer *buffer, float number)
{
    char text[32];
    for (int digits = isnormal(number) ? FLT_DIG : 1; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtof(text, NULL) == number && (float)strtod(text, NULL) == number)
            break;
    }
    buffer_add_text(buffer, text);
}

void buffer_drop_front(struct buffer *buffer, size_t count)
{
    buffer->length -= count;
    memmove(buffer->data, buffer->data + count, buffer->length + 1);
}

size_t buffer_take_front(struct buffer *buffer, char *out, size_t room)
{
    size_t count = LESSER(buffer->length, room);
    memcpy(out, buffer->data, count);
    buffer_drop_front(buffer, count);
    return count;
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    buffer->length = length;
    buffer->data[length] = '\0';
}
