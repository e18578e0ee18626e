/* Building, reading and printing trees. Parsing is in json_parse.c. */
#include "base/json.h"

#include "base/text.h"

#include <math.h>

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

cJSON *json_own(struct arena *arena, cJSON *tree)
{
    arena_defer(arena, delete_tree, must_have(tree));
    return tree;
}

cJSON *json_new_object(struct arena *arena)
{
    return json_own(arena, cJSON_CreateObject());
}

cJSON *json_get(const cJSON *object, const char *name)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *json_get_string(const cJSON *object, const char *name, const char *fallback)
{
    const cJSON *member = json_get(object, name);
    return member && cJSON_IsString(member) ? member->valuestring : fallback;
}

double json_get_number(const cJSON *object, const char *name, double fallback)
{
    const cJSON *member = json_get(object, name);
    return member && cJSON_IsNumber(member) ? member->valuedouble : fallback;
}

void json_set(cJSON *object, const char *name, cJSON *value)
{
    if (json_get(object, name))
        cJSON_ReplaceItemInObjectCaseSensitive(object, name, must_have(value));
    else
        cJSON_AddItemToObject(object, name, must_have(value));
}

void json_set_number(cJSON *object, const char *name, double number)
{
    json_set(object, name, cJSON_CreateNumber(number));
}

void json_set_flag(cJSON *object, const char *name, bool flag)
{
    json_set(object, name, cJSON_CreateBool(flag));
}

void json_set_string(cJSON *object, const char *name, const char *text)
{
    json_set(object, name, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_set_copy(cJSON *object, const char *name, const cJSON *value)
{
    json_set(object, name, value ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

void json_set_raw(cJSON *object, const char *name, const char *json)
{
    json_set(object, name, json ? cJSON_CreateRaw(json) : cJSON_CreateNull());
}

cJSON *json_append_object(cJSON *list)
{
    cJSON *object = must_have(cJSON_CreateObject());
    cJSON_AddItemToArray(list, object);
    return object;
}

void json_pointer_add(struct buffer *pointer, const char *name)
{
    buffer_add_char(pointer, '/');
    for (; *name; name++) {
        if (*name == '~' || *name == '/')
            buffer_add_text(pointer, *name == '~' ? "~0" : "~1");
        else
            buffer_add_char(pointer, *name);
    }
}

/* How much of the front of `text` is ASCII that needs no escape. */
static size_t plain_length(const char *text)
{
    const unsigned char *end = (const unsigned char *)text;
    while (*end >= ' ' && *end < 0x80 && *end != '"' && *end != '\\')
        end++;
    return (size_t)((const char *)end - text);
}

void json_print_string(struct buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    while (*text) {
        size_t length = plain_length(text);
        length = length > 0 ? length : text_character_length(text);
        if (length == 0)
            buffer_add_text(out, "\\ufffd");
        else if (*text == '"' || *text == '\\')
            buffer_printf(out, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            buffer_printf(out, "\\u%04x", (unsigned)*text);
        else
            buffer_add(out, text, length);
        text += GREATER(length, 1);
    }
    buffer_add_char(out, '"');
}

static void print_number(struct buffer *out, double number)
{
    if (isfinite(number))
        buffer_add_number(out, number);
    else
        buffer_add_text(out, "null");
}

static void print_members(struct buffer *out, const cJSON *parent)
{
    bool named = cJSON_IsObject(parent);
    buffer_add_char(out, named ? '{' : '[');
    for (const cJSON *member = parent->child; member; member = member->next) {
        if (member != parent->child)
            buffer_add_text(out, ", ");
        if (named) {
            json_print_string(out, member->string);
            buffer_add_text(out, ": ");
        }
        json_print(out, member);
    }
    buffer_add_char(out, named ? '}' : ']');
}

void json_print(struct buffer *out, const cJSON *value)
{
    if (cJSON_IsObject(value) || cJSON_IsArray(value))
        print_members(out, value);
    else if (cJSON_IsString(value))
        json_print_string(out, value->valuestring);
    else if (cJSON_IsNumber(value))
        print_number(out, value->valuedouble);
    else if (cJSON_IsRaw(value))
        buffer_add_text(out, value->valuestring);
    else if (cJSON_IsBool(value))
        buffer_add_text(out, cJSON_IsTrue(value) ? "true" : "false");
    else
        buffer_add_text(out, "null");
}

const char *json_text(struct arena *arena, const cJSON *value)
{
    struct buffer *out = buffer_new(arena, BUFFER_NO_CEILING);
    json_print(out, value);
    return must_have(out->overflowed ? NULL : out->data);
}
