/* A hash of a submission, by which a repeat of it is known. A client picks a new boundary each time that it sends a
 * form, so the hash is of the parts' names and contents alone, in any order. */
#pragma once

#include "base/arena.h"

struct body_hash;

struct body_hash *body_hash_new(struct arena *arena);

/* These two do nothing if `hash` is NULL. */
void body_hash_begin_part(struct body_hash *hash, const char *name);
void body_hash_add(struct body_hash *hash, const char *bytes, size_t count);

/* In hexadecimal. */
const char *body_hash_end(struct body_hash *hash);
