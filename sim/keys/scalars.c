/* The kinds of keys that take numbers and words. */
#include "base/suggestion.h"
#include "sim/keys/keys.h"

#include <string.h>
#include <strings.h>

/* Beyond this a double skips whole numbers. */
#define LARGEST_WHOLE_NUMBER 9e15

bool key_read_expression(struct reader *reader, const cJSON *value, enum expression_scope scope,
                         struct expression *expression)
{
    if (expression_parse(expression, reader->arena, value->valuestring, &reader->constants, scope, reader->error))
        return true;
    return key_fail(reader, "%s", reader->error->detail);
}

static bool evaluate(struct reader *reader, const cJSON *value, double *number)
{
    struct expression expression;
    if (!key_read_expression(reader, value, EXPRESSION_OF_CONSTANTS, &expression))
        return false;
    struct complex128 result = expression.code[0].number;
    if (!isfinite(result.re) || !isfinite(result.im))
        return key_fail(reader,
                        "\"%.80s\" is not a finite number. Look for a division by zero, or a root or "
                        "logarithm of a negative number.",
                        value->valuestring);
    if (result.im != 0)
        return key_fail(reader, "\"%.80s\" is complex, but this must be a real number.", value->valuestring);
    *number = result.re;
    return true;
}

static bool check_bounds(struct reader *reader, const struct key *key, double number)
{
    if (key->positive && number <= 0)
        return key_fail(reader, "This is %g, but it must be greater than 0.", number);
    if (key->least < key->most && (number < key->least || number > key->most))
        return key_fail(reader, "This is %.12g, but it must be from %g to %g.", number, key->least, key->most);
    if (key->whole && (number != floor(number) || fabs(number) > LARGEST_WHOLE_NUMBER))
        return key_fail(reader, "This is %.17g, but it must be a whole number.", number);
    return true;
}

static bool read_number(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    double *number = target;
    if (cJSON_IsNumber(value))
        *number = value->valuedouble;
    else if (!cJSON_IsString(value))
        return key_fail_kind(reader, value, key->kind->description);
    else if (!evaluate(reader, value, number))
        return false;
    return check_bounds(reader, key, *number);
}

static bool read_number_or_auto(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    bool automatic = cJSON_IsString(value) && strcasecmp(value->valuestring, "auto") == 0;
    return automatic || read_number(reader, key, value, target);
}

static bool read_optional_number(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct optional_number *number = target;
    number->given = true;
    return read_number(reader, key, value, &number->value);
}

static bool read_integer(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct key whole = *key;
    whole.whole = true;
    double number = 0;
    if (!read_number(reader, &whole, value, &number))
        return false;
    *(int64_t *)target = (int64_t)number;
    return true;
}

static bool read_per_axis(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct per_axis *numbers = target;
    if (!cJSON_IsArray(value)) {
        bool ok = read_number(reader, key, value, &numbers->value[0]);
        numbers->value[1] = numbers->value[2] = numbers->value[0];
        return ok;
    }
    int count = cJSON_GetArraySize(value);
    if (count < 1 || count > 3)
        return key_fail(reader, "This has %d entries, but needs one for each axis, of which there are 1 to 3.", count);
    struct key number = *key;
    number.kind = &KEY_NUMBER;
    for (cJSON *item = value->child; item; item = item->next, numbers->count++)
        if (!key_read_item(reader, &number, item, (size_t)numbers->count, &numbers->value[numbers->count]))
            return false;
    return true;
}

static bool read_flag(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    *(bool *)target = cJSON_IsTrue(value);
    return cJSON_IsBool(value) || key_fail_kind(reader, value, "true or false, without quotes");
}

static bool read_text(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    if (!cJSON_IsString(value))
        return key_fail_kind(reader, value, "text in double quotes");
    size_t length = strlen(value->valuestring);
    if (key->least < key->most && ((double)length < key->least || (double)length > key->most))
        return key_fail(reader, "This has %zu bytes, but must have from %.0f to %.0f.", length, key->least, key->most);
    *(const char **)target = value->valuestring;
    return true;
}

static bool read_choice(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    const char *given = cJSON_IsString(value) ? value->valuestring : "";
    for (int i = 0; key->choices[i]; i++) {
        if (strcasecmp(given, key->choices[i]) == 0) {
            memcpy(value->valuestring, key->choices[i], strlen(given));
            memcpy(target, &i, sizeof i);
            return true;
        }
    }
    struct suggestion suggestion = suggestion_start(reader->arena, given);
    for (int i = 0; key->choices[i]; i++)
        suggestion_offer(&suggestion, key->choices[i]);
    return key_fail(reader, "%.64s is not a known choice. %s", json_text(reader->arena, value),
                    suggestion_text(reader->arena, &suggestion, "choices"));
}

const struct key_kind KEY_NUMBER = {"a number", read_number, FORMS_OF_A_NUMBER};
const struct key_kind KEY_NUMBER_OR_AUTO = {"a number or \"auto\"", read_number_or_auto, FORMS_OF_A_NUMBER};
const struct key_kind KEY_OPTIONAL_NUMBER = {"a number", read_optional_number, FORMS_OF_A_NUMBER};
const struct key_kind KEY_INTEGER = {"a whole number", read_integer, FORM_WHOLE | FORM_EXPRESSION};
const struct key_kind KEY_PER_AXIS = {"a number, or one for each axis", read_per_axis,
                                      FORMS_OF_A_NUMBER | FORM_PER_AXIS};
const struct key_kind KEY_FLAG = {"true or false", read_flag, FORM_FLAG};
const struct key_kind KEY_TEXT = {"text", read_text, FORM_TEXT};
const struct key_kind KEY_CHOICE = {"a choice", read_choice, FORM_CHOICE};
