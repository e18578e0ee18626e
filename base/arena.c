/* Each allocation is a block of its own, so that the address sanitizer sees its bounds. */
#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct arena_entry {
    struct arena_entry *older;
    void (*release)(void *);
    void *thing;
};

void *must_have(void *memory)
{
    if (!memory) {
        fputs("Out of memory.\n", stderr);
        abort();
    }
    return memory;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *thing)
{
    struct arena_entry *entry = must_have(malloc(sizeof *entry));
    *entry = (struct arena_entry){arena->newest, release, thing};
    arena->newest = entry;
}

static void *adopt(struct arena *arena, void *memory)
{
    arena_defer(arena, free, must_have(memory));
    return memory;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return adopt(arena, calloc(1, GREATER(size, 1)));
}

void *arena_array(struct arena *arena, size_t count, size_t size, struct error *error)
{
    void *memory = calloc(GREATER(count, 1), size);
    if (!memory) {
        error_set(error, ERROR_NO_MEMORY, NULL, "There is not enough memory for %zu items of %zu bytes.", count, size);
        return NULL;
    }
    return adopt(arena, memory);
}

char *arena_copy(struct arena *arena, const char *text)
{
    return adopt(arena, strdup(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return adopt(arena, length < 0 ? NULL : text);
}

static void release_inner(void *inner)
{
    arena_release(inner);
}

struct arena *arena_within(struct arena *outer)
{
    struct arena *inner = arena_alloc(outer, sizeof *inner);
    arena_defer(outer, release_inner, inner);
    return inner;
}

void arena_release(struct arena *arena)
{
    while (arena->newest) {
        struct arena_entry *entry = arena->newest;
        arena->newest = entry->older;
        entry->release(entry->thing);
        free(entry);
    }
}
