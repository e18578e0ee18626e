#include "sim/keys/schema.h"

#include "sim/job.h"
#include "sim/source.h"

#include <ctype.h>

static cJSON *schema_of(const struct key *key);

static cJSON *of_type(const char *type)
{
    cJSON *schema = must_have(cJSON_CreateObject());
    json_set_string(schema, "type", type);
    return schema;
}

static cJSON *with_bounds(cJSON *schema, const struct key *key, const char *least, const char *most)
{
    if (key->least < key->most) {
        json_set_number(schema, least, key->least);
        json_set_number(schema, most, key->most);
    }
    return schema;
}

static cJSON *number_form(const struct key *key)
{
    cJSON *schema = of_type(key->whole || key->kind->forms & FORM_WHOLE ? "integer" : "number");
    if (key->positive)
        json_set_number(schema, "exclusiveMinimum", 0);
    return with_bounds(schema, key, "minimum", "maximum");
}

static cJSON *expression_form(const struct key *key)
{
    cJSON *schema = of_type("string");
    json_set_string(schema, "title", "An expression");
    return schema;
}

static cJSON *text_form(const struct key *key)
{
    return with_bounds(of_type("string"), key, "minLength", "maxLength");
}

static cJSON *flag_form(const struct key *key)
{
    return of_type("boolean");
}

static cJSON *null_form(const struct key *key)
{
    return of_type("null");
}

static cJSON *choice_form(const struct key *key)
{
    int count = 0;
    while (key->choices[count])
        count++;
    cJSON *schema = of_type("string");
    json_set(schema, "enum", cJSON_CreateStringArray(key->choices, count));
    return schema;
}

static void add_members(cJSON *object, const struct key *keys)
{
    for (const struct key *key = key_from(keys); key; key = key_from(key + 1)) {
        cJSON *member = schema_of(key);
        json_set_string(member, "description", key->help);
        if (key->fallback)
            json_set(member, "default", cJSON_Parse(key->fallback));
        json_set(json_get(object, "properties"), key->name, member);
        if (key->required)
            cJSON_AddItemToArray(json_get(object, "required"), cJSON_CreateString(key->name));
    }
}

static cJSON *object_of(const struct key *keys)
{
    cJSON *schema = of_type("object");
    cJSON_AddObjectToObject(schema, "properties");
    cJSON_AddArrayToObject(schema, "required");
    json_set_flag(schema, "additionalProperties", false);
    add_members(schema, keys);
    return schema;
}

static cJSON *object_form(const struct key *key)
{
    return object_of(key->members ? key->members : key->kind->members);
}

static cJSON *source_form(const struct key *key)
{
    cJSON *schema = object_of(source_keys);
    json_set_string(schema, "title", "A file, or another job's array");
    json_set(schema, "oneOf", cJSON_Parse("[{\"required\": [\"file\"]}, {\"required\": [\"job\", \"array\"]}]"));
    return schema;
}

/* Where a key has no `item`, its entries are numbers, and its bounds are theirs. */
static cJSON *collection(const struct key *key, const char *type, const char *entries, const char *least,
                         const char *most)
{
    struct key number = *key;
    number.kind = &KEY_NUMBER;
    cJSON *schema = of_type(type);
    json_set(schema, entries, schema_of(key->item ? key->item : &number));
    return key->item ? with_bounds(schema, key, least, most) : schema;
}

static cJSON *list_form(const struct key *key)
{
    return collection(key, "array", "items", "minItems", "maxItems");
}

static cJSON *per_axis_form(const struct key *key)
{
    return with_bounds(list_form(key), &(struct key){.least = 1, .most = 3}, "minItems", "maxItems");
}

static cJSON *named_form(const struct key *key)
{
    cJSON *schema = collection(key, "object", "additionalProperties", "minProperties", "maxProperties");
    json_set_string(cJSON_AddObjectToObject(schema, "propertyNames"), "pattern", "^[A-Za-z][A-Za-z0-9_]{0,63}$");
    return schema;
}

static cJSON *schema_of(const struct key *key)
{
    static const struct {
        unsigned forms;
        cJSON *(*describe)(const struct key *key);
    } table[] = {
        {FORM_NUMBER | FORM_WHOLE, number_form},
        {FORM_EXPRESSION, expression_form},
        {FORM_TEXT, text_form},
        {FORM_FLAG, flag_form},
        {FORM_CHOICE, choice_form},
        {FORM_OBJECT, object_form},
        {FORM_LIST, list_form},
        {FORM_PER_AXIS, per_axis_form},
        {FORM_NAMED, named_form},
        {FORM_SOURCE, source_form},
        {FORM_NULL, null_form},
    };
    cJSON *schema = must_have(cJSON_CreateObject());
    cJSON *forms = cJSON_AddArrayToObject(schema, "anyOf");
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (key->kind->forms & table[i].forms)
            cJSON_AddItemToArray(forms, table[i].describe(key));
    if (key->kind->other_form)
        cJSON_AddItemToArray(forms, cJSON_Parse(key->kind->other_form));
    if (cJSON_GetArraySize(forms) != 1)
        return schema;
    cJSON *only = cJSON_DetachItemFromArray(forms, 0);
    cJSON_Delete(schema);
    return only;
}

static cJSON *type_schema(const struct job_type *type)
{
    cJSON *schema = object_of(job_keys);
    add_members(schema, type->keys);
    json_set_string(schema, "description", type->help);
    json_set(json_get(json_get(schema, "properties"), "type"), "enum", cJSON_CreateStringArray(&type->name, 1));
    return schema;
}

/* A null takes a key back to its default. */
static cJSON *changes_schema(void)
{
    cJSON *schema = object_of(NULL);
    for (const struct key *key = job_changeable_keys; key->name; key++) {
        cJSON *member = cJSON_AddObjectToObject(json_get(schema, "properties"), key->name);
        cJSON *forms = cJSON_AddArrayToObject(member, "anyOf");
        cJSON_AddItemToArray(forms, schema_of(key));
        cJSON_AddItemToArray(forms, of_type("null"));
        json_set_string(member, "description", key->help);
    }
    return schema;
}

void schema_add_jobs(struct arena *arena, cJSON *schemas, const char *prefix)
{
    cJSON *any = cJSON_AddObjectToObject(schemas, "JobSpec");
    cJSON *choices = cJSON_AddArrayToObject(any, "oneOf");
    cJSON *discriminator = cJSON_AddObjectToObject(any, "discriminator");
    json_set_string(discriminator, "propertyName", "type");
    cJSON *mapping = cJSON_AddObjectToObject(discriminator, "mapping");
    for (const struct job_type *const *type = job_types; *type; type++) {
        const char *name = arena_printf(arena, "%c%sSpec", toupper((unsigned char)(*type)->name[0]), (*type)->name + 1);
        const char *reference = arena_printf(arena, "%s%s", prefix, name);
        json_set(schemas, name, type_schema(*type));
        json_set_string(json_append_object(choices), "$ref", reference);
        json_set_string(mapping, (*type)->name, reference);
    }
    json_set(schemas, "JobChanges", changes_schema());
}
