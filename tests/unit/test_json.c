/* JSON as people save it, and numbers that come back as they went. */
#include "tests/unit/checks.h"

#include <float.h>
#include <string.h>

static const char *reprinted(struct buffer *text)
{
    cJSON *value = json_parse(&scratch, text, &last_error);
    assert_ok(value);
    return json_text(&scratch, value);
}

static void comments_trailing_commas_and_marks_are_taken(void **state)
{
    static const char *const forms[] = {
        "\xef\xbb\xbf{\"a\": [1, 2]}", "\r\n{\r\n\t\"a\": [1, 2]\r\n}\r\n",
        "{\"a\": [1, 2,],}",           "// a \"job\n{\"a\": /* one, ] */ [1, 2, // two\n]} // end",
        "{\"a\": [1, // one\r2]}",     "{\"a\": [1.0, 0.2E+1]}",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        in_case("%s", forms[i]);
        assert_string_equal(reprinted(buffer_of(forms[i])), "{\"a\": [1, 2]}");
    }
}

static void strings_are_left_as_they_are(void **state)
{
    const char *text = "[\"a//b /* c */\", \",]\", \"\\\\\", \"\\\"//\", \"\\\\u0000\", \"Å\\u000a😀\"]";
    assert_string_equal(reprinted(buffer_of(text)), text);
}

static void utf16_is_taken_in_both_orders_with_or_without_a_mark(void **state)
{
    static const uint16_t units[] = {0xfeff, '[', '"', 0xc5, 0xd83d, 0xde00, '"', ']'};
    for (int form = 0; form < 4; form++) {
        struct buffer *text = buffer_of("");
        for (size_t i = form < 2; i < COUNT_OF(units); i++) {
            buffer_add_char(text, (char)(units[i] >> (form % 2 ? 8 : 0)));
            buffer_add_char(text, (char)(units[i] >> (form % 2 ? 0 : 8)));
        }
        assert_string_equal(reprinted(text), "[\"Å😀\"]");
    }
}

static void what_is_not_json_is_refused_with_its_place(void **state)
{
    static const char *const cases[][2] = {
        {"", "line 1, column 1, the text ends too early"},
        {"{\"a\": 1", "ends too early"},
        {"{\"a\": 1} x", "line 1, column 10, `x`"},
        {"{}{}", "column 3"},
        {"{\n \"Å\": 1 \"b\": 2}", "line 2, column 9"},
        {"{\r\n\"a\": 1\r\n\"b\": 2}", "line 3, column 1"},
        {"{\r\"a\": 1\r\"b\": 2}", "line 3, column 1"},
        {"/* one\ntwo */ [1 2]", "line 2, column 11"},
        {"{'a': 1}", "column 2, `'a': 1}`"},
        {"{a: 1}", "column 2, `a: 1}`"},
        {"{\"b\": 1, a: 1}", "column 10, `a: 1}`"},
        {"{“a”: 1}", "column 2, `“a”: 1}`"},
        {"[1,,2]", "column 4"},
        {"[,]", "column 2"},
        {"{\"a\":,}", "column 6"},
        {"[NaN]", "`NaN]`"},
        {"[\"a", "column 2, a string starts that has no closing quote"},
        {"[\"a\\", "no closing quote"},
        {"[1] /* a", "column 5, a comment starts that has no end"},
        {"[\"a\\u0000\"]", "\\u0000"},
        {"[\"\xc5\"]", "column 3, there is a byte that is not text"},
        {"[\"\xc0\xaf\"]", "UTF-8"},
        {"[\"\xed\xa0\x80\"]", "UTF-8"},
        {"{ // all on one line \"a\": 1}", "--data-binary"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        in_case("%s", cases[i][0]);
        assert_that(!json_parse_text(&scratch, cases[i][0], &last_error) && last_error.kind == ERROR_MALFORMED);
        assert_contains(last_error.detail, cases[i][1]);
    }
}

static void a_zero_byte_does_not_end_the_text(void **state)
{
    struct buffer *text = buffer_of("[1]");
    buffer_add(text, "\0[2]", 4);
    assert_that(!json_parse(&scratch, text, &last_error));
}

static void deep_nesting_is_refused(void **state)
{
    char *text = arena_alloc(&scratch, 100001);
    memset(text, '[', 100000);
    assert_that(!json_parse_text(&scratch, text, &last_error));
    assert_contains(last_error.detail, "nested more than 64 deep");
    memset(text + 64, ']', 64);
    text[128] = '\0';
    assert_ok(json_parse_text(&scratch, text, &last_error));
}

static void repeated_keys_and_overflow_are_refused_with_their_field(void **state)
{
    static const char *const cases[][2] = {
        {"{\"a\": 1, \"b\": 2, \"a\": 3}", "/a"},
        {"{\"a\": 1, \"\\u0061\": 3}", "/a"},
        {"{\"x\": [0, {\"a/~\": 1, \"a/~\": 1}]}", "/x/1/a~1~0"},
        {"{\"w\": {\"v\": 1}, \"x\": [[1], [2, -1e999]]}", "/x/1/1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_that(!json_parse_text(&scratch, cases[i][0], &last_error) && last_error.kind == ERROR_INVALID);
        assert_string_equal(last_error.field, cases[i][1]);
    }
}

static void assert_comes_back(double number)
{
    const char *text = json_text(&scratch, json_own(&scratch, cJSON_CreateNumber(number)));
    in_case("%a", number);
    assert_near(json_of("%s", text)->valuedouble, number, 0);
}

static void every_double_comes_back_the_same(void **state)
{
    static const double edges[] = {0, 0.1 + 0.2, 1 + DBL_EPSILON, 0x1p53 + 2, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 1e23};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        assert_comes_back(edges[i]);
    for (int trial = 0; trial < 20000; trial++)
        assert_comes_back(ldexp(random_between(-1, 1), (int)random_between(-1060, 1023)));
    assert_string_equal(reprinted(buffer_of("[0.1, 100, 1e-7]")), "[0.1, 100, 1e-07]");
}

static void what_is_printed_is_always_json(void **state)
{
    cJSON *object = json_new_object(&scratch);
    json_set_number(object, "a", HUGE_VAL);
    json_set_string(object, "\x01", "cut \xe2\x82");
    assert_string_equal(json_text(&scratch, object), "{\"a\": null, \"\\u0001\": \"cut \\ufffd\\ufffd\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(comments_trailing_commas_and_marks_are_taken),
        TEST(strings_are_left_as_they_are),
        TEST(utf16_is_taken_in_both_orders_with_or_without_a_mark),
        TEST(what_is_not_json_is_refused_with_its_place),
        TEST(a_zero_byte_does_not_end_the_text),
        TEST(deep_nesting_is_refused),
        TEST(repeated_keys_and_overflow_are_refused_with_their_field),
        TEST(every_double_comes_back_the_same),
        TEST(what_is_printed_is_always_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
