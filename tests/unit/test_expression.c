/* Expressions: what they mean, and what is said of those that mean nothing. */
#include "tests/unit/checks.h"

#include <complex.h>

static const char *constant_names[] = {"V0", "erf"};
static double constant_values[] = {50, 7};
static const struct constants no_constants;
static const struct constants some_constants = {2, constant_names, constant_values};

static bool parses(struct expression *expression, const char *text, const struct constants *constants)
{
    in_case("%.100s", text);
    return expression_parse(expression, &scratch, text, constants, EXPRESSION_OF_POSITION, &last_error);
}

static double complex value_at(const char *text, double x, double y)
{
    struct expression expression;
    assert_ok(parses(&expression, text, &no_constants));
    struct complex128 value = expression_at(&expression, (double[]){x, y, 6}, 0);
    return value.re + I * value.im;
}

static void assert_close(double complex actual, double complex expected)
{
    assert_near(creal(actual), creal(expected), 4e-15 * cabs(expected));
    assert_near(cimag(actual), cimag(expected), 4e-15 * cabs(expected));
}

/* With numbers the parser works it out, and with x = 2, y = 3 and z = 6 the stack machine does. */
static void operators_bind_as_in_mathematics(void **state)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 + x*y", 7},
        {"(1 + x)*y", 9},
        {"z - y - x", 1},
        {"z/y/x", 1},
        {"z/y*x", 4},
        {"-x^2", -4},
        {"(-x)^2", 4},
        {"x^y^x", 512},
        {"x**y**x", 512},
        {"x^-1", 0.5},
        {"x^-1*z", 3},
        {"x^-x^x", 0.0625},
        {"x*y^x", 18},
        {"(-x)^y", -8},
        {"x - -y", 5},
        {"+x", 2},
        {"x + 1 < z - x", 1},
        {"x <= 2", 1},
        {"x < 2", 0},
        {"x >= y", 0},
        {"y > x", 1},
        {"x != y", 1},
        {"x < y == y < z", 1},
        {"1 || x && 0", 1},
        {"0 && x || y", 1},
        {"x && y", 1},
        {"!x + 1", 1},
        {"!!y", 1},
        {"x > y ? 1 : z", 6},
        {"x ? y : 0 ? 4 : 5", 3},
        {"x ? 0 ? 4 : 5 : z", 5},
        {"1 + (x < y ? z : 0)", 7},
        {"x ? y : 1/0", 3},
        {" \t.5e1\n* x ", 10},
        {"2.*x", 4},
        {"25E-2*x", 0.5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_close(value_at(cases[i].text, 2, 3), cases[i].value);
        char *folded = arena_copy(&scratch, cases[i].text);
        for (char *c = folded; *c; c++)
            if (*c >= 'x' && *c <= 'z')
                *c = "236"[*c - 'x'];
        assert_close(value_at(folded, 0, 0), cases[i].value);
    }
    assert_close(value_at("r", 2, 3), 7);
    assert_close(value_at("pi", 0, 0), acos(-1));
}

static double sech(double x)
{
    return 2 / (exp(x) + exp(-x));
}

static double complex complex_secant(double complex z)
{
    return 1 / ccosh(z);
}

static double complex common_log(double complex z)
{
    return clog(z) / log(10);
}

static double complex modulus(double complex z)
{
    return cabs(z);
}

static const struct {
    const char *name;
    double (*real)(double);
    double complex (*extended)(double complex);
} functions[] = {
    {"sin", sin, csin},
    {"cos", cos, ccos},
    {"tan", tan, ctan},
    {"asin", asin, casin},
    {"acos", acos, cacos},
    {"atan", atan, catan},
    {"sinh", sinh, csinh},
    {"cosh", cosh, ccosh},
    {"tanh", tanh, ctanh},
    {"sech", sech, complex_secant},
    {"exp", exp, cexp},
    {"log", log, clog},
    {"log10", log10, common_log},
    {"sqrt", sqrt, csqrt},
    {"abs", fabs, modulus},
    {"floor", floor},
    {"erf", erf},
    {"erfc", erfc},
};

static void real_functions_agree_with_libm(void **state)
{
    static const double arguments[] = {-3.7, -0.6, 1e-9, 0.3, 2.5};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        for (size_t j = 0; j < COUNT_OF(arguments); j++) {
            double complex value = value_at(arena_printf(&scratch, "%s(x)", functions[i].name), arguments[j], 0);
            double expected = functions[i].real(arguments[j]);
            if (isnan(expected))
                assert_that(isnan(creal(value)));
            else
                assert_close(value, expected);
        }
    }
    assert_close(value_at("atan2(y, x)", -1, 2), atan2(2, -1));
    assert_close(value_at("min(x, y) + 10*max(x, y)", -1, 2), 19);
    assert_that(isnan(creal(value_at("min(sqrt(x), y)", -1, 2))) && isnan(creal(value_at("max(y, sqrt(x))", -1, 2))));
}

static void complex_functions_agree_with_libm_in_every_quadrant(void **state)
{
    for (int trial = 0; trial < 200; trial++) {
        double x = random_between(-3, 3);
        double y = random_between(-3, 3);
        double complex z = x + I * y;
        for (size_t i = 0; i < COUNT_OF(functions) && functions[i].extended; i++)
            assert_close(value_at(arena_printf(&scratch, "%s(x + i*y)", functions[i].name), x, y),
                         functions[i].extended(z));
        assert_close(value_at("(x + i*y)^2", x, y), z * z);
        assert_close(value_at("(x + i*y)^(1.5 - i)", x, y), cpow(z, 1.5 - I));
        assert_close(value_at("-(2 - i)/(x + i*y)", x, y), -(2 - I) / z);
    }
}

static void complex_values_survive_awkward_places(void **state)
{
    assert_close(value_at("(x + i*y)^3", 0, 0), 0);
    assert_close(value_at("(x + i*y)^0", 0, 0), 1);
    assert_close(value_at("sqrt(x + 0*i)", -4, 0), 2 * I);
    assert_close(value_at("sqrt(-(x + 0*i))", 4, 0), 2 * I);
    assert_close(value_at("tanh(x + i)", 2000, 0), 1);
    assert_close(value_at("sech(x + i)", -2000, 0), 0);
    assert_close(value_at("x/(i*x)", 1e-200, 0), -I);
    assert_close(value_at("abs(x + i*y) > 4 ? i : 1", 3, 4), I);
}

static void a_constant_hides_a_function(void **state)
{
    struct expression expression;
    assert_ok(parses(&expression, "V0 + erf", &some_constants));
    assert_near(expression_at(&expression, (double[3]){0}, 0).re, 57, 0);
    assert_int_equal(expression.variables, 0);
}

static void a_mistake_is_named_with_its_position(void **state)
{
    static const struct {
        const char *text;
        int position;
        const char *words;
    } cases[] = {
        {"", 1, "the text ends"},
        {"1 +", 4, "the text ends"},
        {"(1 + x", 7, "\")\""},
        {"1 + x)", 6, "found \")\""},
        {"2x", 2, "Write a product with *"},
        {"2 (x)", 3, "Write a product with *"},
        {"1,5", 2, "found \",5\""},
        {"x = 1", 3, "found \"= 1\""},
        {"1 * * 2", 5, "found \"* 2\""},
        {"0x10", 1, "a decimal number"},
        {".", 1, "a decimal number"},
        {"1 + 1e999", 5, "too large"},
        {"1 + v0", 5, "Did you mean \"V0\"?"},
        {"2*sqr(x)", 3, "Did you mean \"sqrt\"?"},
        {"sin x", 1, "in brackets"},
        {"sin(x, y)", 1, "one argument"},
        {"1 + min(x)", 5, "two arguments"},
        {"0 < x < 1", 7, "do not chain"},
        {"x ? 1", 6, "\":\""},
        {"x + t", 5, "cannot depend on t"},
        {"i*x > 0", 5, "needs a real value"},
        {"floor(i)", 1, "needs a real value"},
        {"i ? 1 : 2", 3, "needs a real value"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct expression expression;
        assert_that(!parses(&expression, cases[i].text, &some_constants));
        assert_contains(last_error.detail, arena_printf(&scratch, "at position %d:", cases[i].position));
        assert_contains(last_error.detail, cases[i].words);
    }
}

static const char *nested(const char *before, const char *after, int times)
{
    struct buffer *text = buffer_of("");
    for (int i = 0; i < times; i++)
        buffer_add_text(text, before);
    buffer_add_char(text, 'x');
    for (int i = 0; i < times; i++)
        buffer_add_text(text, after);
    return text->data;
}

static void deep_or_long_expressions_work_or_are_refused(void **state)
{
    assert_close(value_at(nested("(", ")", 90), 2, 0), 2);
    assert_close(value_at(nested("x + (", ")", EXPRESSION_DEEPEST_STACK - 1), 2, 0), 2 * EXPRESSION_DEEPEST_STACK);
    assert_close(value_at(nested("x + ", "", 2000), 2, 0), 4002);

    struct expression expression;
    assert_that(!parses(&expression, nested("x + (", ")", EXPRESSION_DEEPEST_STACK), &no_constants));
    static const char *const shapes[][2] = {{"(", ")"},   {"-", ""},    {"sin(", ")"}, {"x^", ""},
                                            {"x?1:", ""}, {"x?", ":1"}, {"x+", ""}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_that(!parses(&expression, nested(shapes[i][0], shapes[i][1], 100000), &no_constants));
}

/* Mostly for the sanitizers. */
static void any_jumble_of_tokens_is_parsed_or_refused(void **state)
{
    static const char *const tokens[] = {"x", "2", "i", "(", ")",    "-", "^",   "*",
                                         "?", ":", "<", "!", "min(", ",", "abs("};
    for (int trial = 0; trial < 50000; trial++) {
        struct buffer *text = buffer_of("");
        for (int length = 1 + trial % 9; length > 0; length--)
            buffer_add_text(text, tokens[(size_t)random_between(0, 1e9) % COUNT_OF(tokens)]);
        struct expression expression;
        if (parses(&expression, text->data, &no_constants))
            assert_that(expression.is_complex || expression_at(&expression, (double[]){1, 2, 3}, 0).im == 0);
        else
            assert_contains(last_error.detail, "at position");
        arena_release(&scratch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(operators_bind_as_in_mathematics),
        TEST(real_functions_agree_with_libm),
        TEST(complex_functions_agree_with_libm_in_every_quadrant),
        TEST(complex_values_survive_awkward_places),
        TEST(a_constant_hides_a_function),
        TEST(a_mistake_is_named_with_its_position),
        TEST(deep_or_long_expressions_work_or_are_refused),
        TEST(any_jumble_of_tokens_is_parsed_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
