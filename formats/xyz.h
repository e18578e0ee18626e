/* The XYZ format, plain or extended. */
#pragma once

#include "base/buffer.h"
#include "formats/structure.h"

/* Reads a file of one frame. `text` is used as scratch. The error names the line and the cause. */
bool xyz_read(struct structure *structure, struct arena *arena, struct buffer *text, struct error *error);
