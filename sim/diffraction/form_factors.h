/* X-ray form factors: the five-Gaussian fits of D. Waasmaier and A. Kirfel, Acta Cryst. A51 (1995) 416. */
#pragma once

#include "formats/elements.h"

#include <math.h>

/* The fits hold up to sin(θ)/λ = 6/Å. */
#define XRAY_HIGHEST_Q (24 * M_PI)

struct xray_fit {
    struct species species;
    double a[5], c, b[5];
};

/* NULL if the table has no such atom or ion. */
const struct xray_fit *xray_fit_of(struct species species);

/* f₀, in electrons, at q in 1/Å. */
double xray_form_factor(const struct xray_fit *fit, double q);
