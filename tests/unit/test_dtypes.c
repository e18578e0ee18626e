/* Numbers as arrays store them. */
#include "formats/npy.h"
#include "tests/unit/checks.h"

#include <math.h>

static void doubles_come_back_as_near_as_each_dtype_holds_them(void **state)
{
    static const double given[] = {0, 0.1, -2.75, 16777217};
    static const double expected[DTYPES][COUNT_OF(given)] = {
        [DTYPE_FLOAT64] = {0, 0.1, -2.75, 16777217},  [DTYPE_COMPLEX128] = {0, 0.1, -2.75, 16777217},
        [DTYPE_FLOAT32] = {0, 0.1F, -2.75, 16777216}, [DTYPE_COMPLEX64] = {0, 0.1F, -2.75, 16777216},
        [DTYPE_INT64] = {0, 0, -3, 16777217},         [DTYPE_BOOL] = {0, 1, 1, 1},
    };
    for (enum dtype dtype = 0; dtype < DTYPES; dtype++) {
        in_case("%s", dtype_name(dtype));
        char *unaligned = (char *)arena_alloc(&scratch, COUNT_OF(given) * dtype_size(dtype_of_part(dtype)) + 1) + 1;
        double found[COUNT_OF(given)];
        dtype_from_doubles(dtype, given, COUNT_OF(given), unaligned);
        dtype_to_doubles(dtype, unaligned, COUNT_OF(given), found);
        for (size_t i = 0; i < COUNT_OF(given); i++)
            assert_near(found[i], expected[dtype][i], 0);
    }
}

static void nan_stays_nan_where_it_can_and_is_zero_elsewhere(void **state)
{
    for (enum dtype dtype = 0; dtype < DTYPES; dtype++) {
        in_case("%s", dtype_name(dtype));
        double stored, found;
        dtype_from_doubles(dtype, &(double){NAN}, 1, &stored);
        dtype_to_doubles(dtype, &stored, 1, &found);
        assert_that(dtype == DTYPE_INT64 || dtype == DTYPE_BOOL ? found == 0 : isnan(found));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(doubles_come_back_as_near_as_each_dtype_holds_them),
        TEST(nan_stays_nan_where_it_can_and_is_zero_elsewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
