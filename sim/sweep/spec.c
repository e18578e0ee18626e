#include "sim/sweep/spec.h"

#include <ctype.h>
#include <string.h>

static bool is_shared(const cJSON *value)
{
    return value->type & cJSON_IsReference;
}

static cJSON *copy_of(const cJSON *value, const cJSON *left_out)
{
    bool is_list = cJSON_IsArray(value);
    if (is_list && value->child && !cJSON_IsObject(value->child))
        return must_have(cJSON_CreateArrayReference(value->child));
    cJSON *copy = must_have(cJSON_Duplicate(value, false));
    for (const cJSON *member = value->child; member; member = member->next) {
        if (is_list)
            cJSON_AddItemToArray(copy, copy_of(member, NULL));
        else if (member != left_out)
            cJSON_AddItemToObject(copy, member->string, copy_of(member, NULL));
    }
    return copy;
}

cJSON *spec_for_point(struct arena *arena, const cJSON *spec)
{
    return json_own(arena, copy_of(spec, json_get(spec, "sweep")));
}

/* cJSON_Compare() would walk the shared lists, and takes numbers that are near for equal. */
static bool are_same(const cJSON *a, const cJSON *b)
{
    if (!a || !b || (a->type & ~cJSON_IsReference) != (b->type & ~cJSON_IsReference))
        return false;
    if (cJSON_IsNumber(a))
        return a->valuedouble == b->valuedouble;
    if (cJSON_IsString(a))
        return strcmp(a->valuestring, b->valuestring) == 0;
    for (a = a->child, b = b->child; a != b; a = a->next, b = b->next)
        if (!are_same(a, b) || (a->string && b->string && strcmp(a->string, b->string) != 0))
            return false;
    return true;
}

void spec_keep_common(cJSON *common, const cJSON *other)
{
    for (cJSON *member = common->child, *next = NULL; member; member = next) {
        next = member->next;
        const cJSON *twin = json_get(other, member->string);
        if (cJSON_IsObject(member) && cJSON_IsObject(twin))
            spec_keep_common(member, twin);
        else if (!are_same(member, twin))
            cJSON_Delete(cJSON_DetachItemViaPointer(common, member));
    }
}

void spec_fill_in_member(cJSON *spec, const cJSON *copy, const char *name)
{
    cJSON *own = json_get(spec, name);
    const cJSON *filled = json_get(copy, name);
    if (cJSON_IsObject(own) && cJSON_IsObject(filled))
        spec_fill_in(own, filled);
    else if (filled && !is_shared(filled) && !are_same(own, filled))
        json_set_copy(spec, name, filled);
}

void spec_fill_in(cJSON *spec, const cJSON *copy)
{
    for (const cJSON *member = copy->child; member; member = member->next)
        spec_fill_in_member(spec, copy, member->string);
}

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

bool spec_mentions(const cJSON *value, const char *name)
{
    if (!value)
        return false;
    const char *text = cJSON_IsString(value) ? value->valuestring : "";
    for (const char *at = *name ? strstr(text, name) : NULL; at; at = strstr(at + 1, name))
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(name)]))
            return true;
    for (const cJSON *member = value->child; member; member = member->next)
        if (spec_mentions(member, name))
            return true;
    return false;
}
