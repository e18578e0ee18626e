/* The limits of a diffraction job that are not the bounds of one key. */
#pragma once

#include "base/macros.h"

/* Values of q times values of r: a few minutes' work if r is uneven. */
#define MOST_PDF_TERMS 1e10

/* Each array is an open file. 20 elements have 210 partials. */
enum { MOST_PARTIAL_ELEMENTS = 20 };

#define MOST_CURVE_BYTES (2.0 * GIB)
