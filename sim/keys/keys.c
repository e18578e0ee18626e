/* Reading tables, and the kinds that hold other values. The kinds of single values are in scalars.c. */
#include "sim/keys/keys.h"

#include "base/suggestion.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

void key_set_error(struct reader *reader, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    error_set_list(reader->error, ERROR_INVALID, reader->pointer->data, format, values);
    va_end(values);
}

void key_set_wrong_kind(struct reader *reader, const cJSON *value, const char *wanted)
{
    const char *found = json_text(reader->arena, value);
    key_set_error(reader, "Found %.60s%s, but this must be %s.", found, strlen(found) > 60 ? "..." : "", wanted);
}

const struct key *key_from(const struct key *row)
{
    while (row && !row->name)
        row = row->members;
    return row;
}

static bool has_key(const struct key *keys, const char *name)
{
    for (const struct key *key = key_from(keys); key; key = key_from(key + 1))
        if (strcmp(key->name, name) == 0)
            return true;
    return false;
}

static void offer_keys(struct suggestion *suggestion, const struct key *keys)
{
    for (const struct key *key = key_from(keys); key; key = key_from(key + 1))
        suggestion_offer(suggestion, key->name);
}

bool keys_check_names(struct reader *reader, const cJSON *object, const struct key *keys, const struct key *more)
{
    for (const cJSON *member = object->child; member; member = member->next) {
        if (has_key(keys, member->string) || has_key(more, member->string))
            continue;
        struct suggestion suggestion = suggestion_start(reader->arena, member->string);
        offer_keys(&suggestion, keys);
        offer_keys(&suggestion, more);
        json_pointer_add(reader->pointer, member->string);
        return key_fail(reader, "\"%.64s\" is not a known key. %s", member->string,
                        suggestion_text(reader->arena, &suggestion, "keys here"));
    }
    return true;
}

bool key_read(struct reader *reader, const struct key *key, cJSON *object, void *target)
{
    size_t outer = reader->pointer->length;
    json_pointer_add(reader->pointer, key->name);

    /* Programs write null for a key that they have no value for. */
    if (cJSON_IsNull(json_get(object, key->name)) && !(key->kind->forms & FORM_NULL))
        cJSON_DeleteItemFromObjectCaseSensitive(object, key->name);
    if (!json_get(object, key->name) && key->fallback)
        json_set(object, key->name, cJSON_Parse(key->fallback));

    cJSON *value = json_get(object, key->name);
    if (!value && key->required)
        return key_fail(reader, "\"%s\" is missing. Add it: %s", key->name, key->help);
    if (value && !key->kind->read(reader, key, value, (char *)target + key->offset))
        return false;
    buffer_truncate(reader->pointer, outer);
    return true;
}

bool keys_read(struct reader *reader, const struct key *keys, cJSON *object, void *target)
{
    for (const struct key *key = key_from(keys); key; key = key_from(key + 1))
        if (!key_read(reader, key, object, target))
            return false;
    return true;
}

bool keys_check_rules(const struct key_rule *rules, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (rules[i].is_broken)
            return fail_at(error, rules[i].pointer, "%s", rules[i].sentence);
    return true;
}

bool key_read_item(struct reader *reader, const struct key *key, cJSON *value, size_t index, void *target)
{
    size_t outer = reader->pointer->length;
    if (value->string)
        json_pointer_add(reader->pointer, value->string);
    else
        buffer_printf(reader->pointer, "/%zu", index);
    if (!key->kind->read(reader, key, value, target))
        return false;
    buffer_truncate(reader->pointer, outer);
    return true;
}

static bool read_object(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    if (!cJSON_IsObject(value))
        return key_fail_kind(reader, value, key->kind->description);
    return keys_check_names(reader, value, key->members, NULL) && keys_read(reader, key->members, value, target);
}

static bool read_optional_object(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    void **object = target;
    *object = arena_alloc(reader->arena, key->size);
    return read_object(reader, key, value, *object);
}

static bool read_items(struct reader *reader, const struct key *key, cJSON *value, struct list *list)
{
    size_t count = (size_t)cJSON_GetArraySize(value);
    if (key->least < key->most && ((double)count < key->least || (double)count > key->most))
        return key_fail(reader, "This has %zu entries, but must have from %.0f to %.0f.", count, key->least, key->most);
    list->items = arena_array(reader->arena, count, key->size, reader->error);
    if (!list->items)
        return false;
    for (cJSON *item = value->child; item; item = item->next, list->count++)
        if (!key_read_item(reader, key->item, item, list->count, (char *)list->items + list->count * key->size))
            return false;
    return true;
}

static bool read_list(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    if (!cJSON_IsArray(value))
        return key_fail_kind(reader, value, key->kind->description);
    return read_items(reader, key, value, target);
}

static bool is_valid_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return isalpha((unsigned char)name[0]) && name[length] == '\0' && length <= LONGEST_NAME;
}

static const char **read_names(struct reader *reader, const struct key *key, const cJSON *object)
{
    if (!cJSON_IsObject(object)) {
        key_set_wrong_kind(reader, object, key->kind->description);
        return NULL;
    }
    const char **names = arena_alloc(reader->arena, (size_t)cJSON_GetArraySize(object) * sizeof *names);
    size_t count = 0;
    for (const cJSON *member = object->child; member; member = member->next) {
        if (!is_valid_name(member->string)) {
            json_pointer_add(reader->pointer, member->string);
            key_set_error(reader,
                          "\"%.80s\" cannot be a name. Use a letter, then up to %d letters, digits and underscores.",
                          member->string, LONGEST_NAME - 1);
            return NULL;
        }
        names[count++] = member->string;
    }
    return names;
}

static bool read_named(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct list *list = target;
    list->names = read_names(reader, key, value);
    return list->names && read_items(reader, key, value, list);
}

static void make_room(struct constants *constants, size_t more, struct arena *arena)
{
    struct constants before = *constants;
    constants->names = arena_alloc(arena, (before.count + more) * sizeof *constants->names);
    constants->values = arena_alloc(arena, (before.count + more) * sizeof *constants->values);
    for (size_t i = 0; i < before.count; i++) {
        constants->names[i] = before.names[i];
        constants->values[i] = before.values[i];
    }
}

static bool read_constants(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    static const struct key number = {.kind = &KEY_NUMBER};
    if (!read_names(reader, key, value))
        return false;
    int count = cJSON_GetArraySize(value);
    if (count > KEY_MOST_CONSTANTS)
        return key_fail(reader, "There are %d constants, and the limit is %d.", count, KEY_MOST_CONSTANTS);

    /* The count grows as they are read, so that each can use those before it. */
    struct constants *constants = &reader->constants;
    make_room(constants, (size_t)count, reader->arena);
    for (cJSON *member = value->child; member; member = member->next, constants->count++) {
        constants->names[constants->count] = member->string;
        if (expression_reserves(member->string)) {
            json_pointer_add(reader->pointer, member->string);
            return key_fail(reader, "A constant may not be called x, y, z, r, t, T, i or pi. Choose another name.");
        }
        if (!key_read_item(reader, &number, member, 0, &constants->values[constants->count]))
            return false;
    }
    return true;
}

const struct key_kind KEY_OBJECT = {"an object", read_object, FORM_OBJECT};
const struct key_kind KEY_OPTIONAL_OBJECT = {"an object", read_optional_object, FORM_OBJECT};
const struct key_kind KEY_LIST = {"a list", read_list, FORM_LIST};
const struct key_kind KEY_NAMED = {"an object of names", read_named, FORM_NAMED};
const struct key_kind KEY_CONSTANTS = {"an object of names", read_constants, FORM_NAMED};
