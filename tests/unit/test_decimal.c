/* Numbers as text, against printf() and strtod(). */
#include "base/decimal.h"
#include "tests/unit/checks.h"

#include <stdio.h>
#include <stdlib.h>

static void assert_written_as_printf_does(double number)
{
    char expected[32] = "";
    for (int digits = 15; !*expected || strtod(expected, NULL) != number; digits++)
        snprintf(expected, sizeof expected, "%.*g", digits, number);
    char text[DECIMAL_MOST_BYTES];
    *decimal_write(text, number) = '\0';
    assert_string_equal(text, expected);
}

static void assert_with_neighbours(double number)
{
    assert_written_as_printf_does(nextafter(number, 0));
    assert_written_as_printf_does(-number);
    assert_written_as_printf_does(nextafter(number, HUGE_VAL));
}

static void numbers_at_the_edges_of_digits_and_of_bits(void **state)
{
    assert_with_neighbours(0);
    assert_with_neighbours(0x1p-1022);
    for (int power = -8; power <= 18; power++)
        assert_with_neighbours(pow(10, power));
    for (int power = -20; power <= 60; power++)
        assert_with_neighbours(ldexp(1, power));
}

static void random_numbers_short_ones_and_ties(void **state)
{
    for (int i = 0; i < 5000; i++) {
        assert_written_as_printf_does(pow(10, random_between(-5, 15)));
        assert_written_as_printf_does(round(random_between(-1e9, 1e9)) / 1e7);
        assert_written_as_printf_does(round(random_between(1e14, 4e15)) / 64);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(numbers_at_the_edges_of_digits_and_of_bits),
        TEST(random_numbers_short_ones_and_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
