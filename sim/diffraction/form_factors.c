#include "sim/diffraction/form_factors.h"

#include "base/macros.h"

#include <stddef.h>

static const struct xray_fit fits[] = {
#include "xray_fits.inc" /* made by cmake/xray_fits.py */
};

const struct xray_fit *xray_fit_of(struct species species)
{
    for (size_t i = 0; i < COUNT_OF(fits); i++)
        if (fits[i].species.element == species.element && fits[i].species.charge == species.charge)
            return &fits[i];
    return NULL;
}

double xray_form_factor(const struct xray_fit *fit, double q)
{
    double s = q / (4 * M_PI);
    double f = fit->c;
    for (size_t i = 0; i < COUNT_OF(fit->a); i++)
        f += fit->a[i] * exp(-fit->b[i] * s * s);
    return f;
}
