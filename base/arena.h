/* An arena owns what lives as long as a request or a job: memory, and anything else that can be released by a call.
 * Code that fails half way just returns, and the arena's owner cleans up. A zeroed struct is an empty arena. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct arena {
    struct arena_entry *newest;
};

/* Zeroed memory for something small. Running out of memory here ends the process. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* Zeroed memory for something whose size the user chose. NULL, with an error, if it cannot be had. */
void *arena_array(struct arena *arena, size_t count, size_t size, struct error *error);

char *arena_copy(struct arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) __attribute__((returns_nonnull));

/* Has `release(thing)` called when the arena is released. */
void arena_defer(struct arena *arena, void (*release)(void *), void *thing);

/* An arena that is released with `outer`, if not before. */
struct arena *arena_within(struct arena *outer) __attribute__((returns_nonnull));

/* Releases everything, newest first, and leaves the arena empty. */
void arena_release(struct arena *arena);

/* Passes on the result of a small allocation, or ends the process if it is NULL. */
void *must_have(void *memory) __attribute__((returns_nonnull));
