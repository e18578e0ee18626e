/* Files that may be gzipped. */
#pragma once

#include "base/buffer.h"

/* Coordinates pack to a third, and those of a perfect crystal to a twentieth. The ratio refuses a small file that
 * would fill the memory as soon as it has shown what it is. */
enum { UNPACK_MOST_GIB = 4, UNPACK_MOST_RATIO = 100, UNPACK_FREE_MIB = 64 };

/* A file's content, unpacked if it is gzipped. NULL if it cannot be read, is damaged, or unpacks to too much. */
struct buffer *unpack_file(struct arena *arena, const char *path, struct error *error);
