/* The reference page, docs/keys.md, made from the key tables. */
#pragma once

#include "base/buffer.h"

const char *keys_reference(struct arena *arena);
