/* A job's keys are tables. From one table come the checks, "did you mean", the typed struct that the physics reads,
 * the spec with its defaults filled in, and the reference page. */
#pragma once

#include "base/json.h"
#include "sim/expression/parse.h"

#include <stddef.h>

/* Where reading a job has got to. */
struct reader {
    struct arena *arena;
    struct error *error;
    struct buffer *pointer; /* the JSON pointer of the value being read */
    struct constants constants;
    struct inputs *inputs; /* which notes the other jobs that are named; may be NULL */
};

enum { KEY_MOST_CONSTANTS = 1000 };

struct key;

/* What a value may look like in JSON, for the schema. */
enum {
    FORM_NUMBER = 1 << 0,
    FORM_WHOLE = 1 << 1,
    FORM_EXPRESSION = 1 << 2,
    FORM_TEXT = 1 << 3,
    FORM_FLAG = 1 << 4,
    FORM_CHOICE = 1 << 5,
    FORM_OBJECT = 1 << 6,
    FORM_LIST = 1 << 7,
    FORM_PER_AXIS = 1 << 8,
    FORM_NAMED = 1 << 9,
    FORM_SOURCE = 1 << 10, /* a file, or another job's array */
    FORM_NULL = 1 << 11,   /* as a value of its own, where it otherwise stands for the default */
    FORMS_OF_A_NUMBER = FORM_NUMBER | FORM_EXPRESSION,
    FORMS_OF_A_FIELD = FORMS_OF_A_NUMBER | FORM_SOURCE,
    FORMS_OF_A_RANGE = FORM_LIST | FORM_OBJECT,
};

#define NESTED_LIST_FORM "{\"type\": \"array\", \"title\": \"Nested lists with the grid's shape\"}"

/* What sort of value a key takes. The common kinds are below, and a job type may define more. */
struct key_kind {
    const char *description;
    /* Checks `value` and stores it at `target`, which is zeroed. It may rewrite `value` into its canonical form. */
    bool (*read)(struct reader *reader, const struct key *key, cJSON *value, void *target);
    unsigned forms;
    const char *other_form;    /* one more, as JSON Schema */
    const struct key *members; /* of its object form, where they are the same for every key */
};

/* A table ends with a row that has no name. If that row has `members`, the table goes on there. */
struct key {
    const char *name;
    const struct key_kind *kind;
    size_t offset; /* of its target in the struct that the table fills */
    bool required;
    const char *fallback; /* the default, as JSON. With none, a missing key leaves its target zero. */
    bool positive;
    bool whole;
    double least, most;         /* bounds on a number, or on the length of a text or list; they hold if least < most */
    const char *const *choices; /* ends with NULL */
    const struct key *members;  /* of an object */
    const struct key *item;     /* of a list, or of an object of names */
    size_t size;                /* of an optional object, or of an item */
    const char *help;
};

struct optional_number {
    bool given;
    double value;
};

struct per_axis {
    int count; /* 0 if one number stands for every axis */
    double value[3];
};

struct list {
    size_t count;
    void *items;
    const char **names; /* for KEY_NAMED */
};

/* Each kind, and the type of its target. Wherever a number is taken, so is an expression of constants. */
extern const struct key_kind KEY_NUMBER;          /* double */
extern const struct key_kind KEY_NUMBER_OR_AUTO;  /* double, which "auto" leaves 0 */
extern const struct key_kind KEY_OPTIONAL_NUMBER; /* struct optional_number */
extern const struct key_kind KEY_INTEGER;         /* int64_t */
extern const struct key_kind KEY_PER_AXIS;        /* struct per_axis */
extern const struct key_kind KEY_FLAG;            /* bool */
extern const struct key_kind KEY_TEXT;            /* const char * */
extern const struct key_kind KEY_CHOICE;          /* an enum: the index in `choices`, matched in any letter case */
extern const struct key_kind KEY_OBJECT;          /* the struct that `members` fills */
extern const struct key_kind KEY_OPTIONAL_OBJECT; /* a pointer to it, or NULL */
extern const struct key_kind KEY_LIST;            /* struct list */
extern const struct key_kind KEY_NAMED;           /* struct list, from an object whose names the user chose */
extern const struct key_kind KEY_CONSTANTS;       /* none: they go into the reader, where those it has already win */

/* Walks a table: for (key = key_from(table); key; key = key_from(key + 1)) */
const struct key *key_from(const struct key *row);

/* Refuses a member of `object` that neither table has. `more` may be NULL. */
bool keys_check_names(struct reader *reader, const cJSON *object, const struct key *keys, const struct key *more);

/* Reads one key, or all of a table in its order, from `object` into `target`. Defaults are added to `object`. */
bool key_read(struct reader *reader, const struct key *key, cJSON *object, void *target);
bool keys_read(struct reader *reader, const struct key *keys, cJSON *object, void *target);

/* What ties one key to another. The first rule that is broken refuses the job. */
struct key_rule {
    bool is_broken;
    const char *pointer, *sentence;
};

bool keys_check_rules(const struct key_rule *rules, size_t count, struct error *error);

/* For the kinds' own use. */
bool key_read_item(struct reader *reader, const struct key *key, cJSON *value, size_t index, void *target);
bool key_read_expression(struct reader *reader, const cJSON *value, enum expression_scope scope,
                         struct expression *expression);
void key_set_error(struct reader *reader, const char *format, ...) PRINTF_LIKE(2);
void key_set_wrong_kind(struct reader *reader, const cJSON *value, const char *wanted);
#define key_fail(reader, ...) (key_set_error(reader, __VA_ARGS__), false)
#define key_fail_kind(reader, value, wanted) (key_set_wrong_kind(reader, value, wanted), false)
