/* The table of X-ray form factors, against what holds for any cloud of electrons. */
#include "sim/diffraction/form_factors.h"
#include "tests/unit/checks.h"

enum { CALIFORNIUM = 98 };

static void forward_scattering_counts_the_electrons(void **state)
{
    int ions = 0;
    for (int element = 1; element <= HEAVIEST_ELEMENT; element++) {
        for (int charge = -9; charge <= 9; charge++) {
            in_case("%s%+d", element_symbol(element), charge);
            const struct xray_fit *fit = xray_fit_of((struct species){element, charge});
            assert_that(charge != 0 || (fit != NULL) == (element <= CALIFORNIUM));
            if (fit)
                assert_near(xray_form_factor(fit, 0), element - charge, 0.06);
            ions += fit && charge != 0;
        }
    }
    assert_that(ions > 100);
}

static void no_atom_scatters_more_than_it_does_forward(void **state)
{
    for (int element = 1; element <= CALIFORNIUM; element++) {
        const struct xray_fit *fit = xray_fit_of((struct species){element});
        for (int tenth = 1; tenth < 10 * XRAY_HIGHEST_Q; tenth++) {
            in_case("%s at %d/10", element_symbol(element), tenth);
            double f = xray_form_factor(fit, tenth / 10.0);
            assert_that(f > 0 && f < xray_form_factor(fit, 0));
        }
    }
}

/* This fixes the scale of q, which the others cannot see. */
static void hydrogen_follows_its_exact_formula(void **state)
{
    const double bohr_radius = 0.529177;
    for (int tenth = 0; tenth < 10 * XRAY_HIGHEST_Q; tenth++) {
        double q = tenth / 10.0;
        assert_near(xray_form_factor(xray_fit_of((struct species){1}), q), pow(1 + pow(q * bohr_radius / 2, 2), -2),
                    5e-4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(forward_scattering_counts_the_electrons),
        TEST(no_atom_scatters_more_than_it_does_forward),
        TEST(hydrogen_follows_its_exact_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
