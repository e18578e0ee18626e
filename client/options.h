/* The command line. Parsing, help and, through the help, bash's completion all come from one table of options. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum option_id {
    OPTION_SET,
    OPTION_UNSET,
    OPTION_DRY_RUN,
    OPTION_KEY,
    OPTION_OUTPUT,
    OPTION_FORMAT,
    OPTION_SLICE,
    OPTION_LIST,
    OPTION_WAIT,
    OPTION_STATE,
    OPTION_TYPE,
    OPTION_OWNER,
    OPTION_TAG,
    OPTION_NAME,
    OPTION_BEFORE,
    OPTION_MINE,
    OPTION_LIMIT,
    OPTION_ALL,
    OPTION_QUEUE,
    OPTION_IDS,
    OPTION_SPEC,
    OPTION_FOLLOW,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_URL,
    OPTION_TOKEN_FILE,
    OPTION_CACERT,
    OPTION_RETRY,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

/* A set of options has a bit for each. */
#define JUST(option) (UINT64_C(1) << (option))
#define FROM_TO(first, last) (2 * JUST(last) - JUST(first))
#define SUBMISSION_OPTIONS FROM_TO(OPTION_SET, OPTION_KEY)
#define FILTER_OPTIONS FROM_TO(OPTION_STATE, OPTION_MINE)
#define COMMON_OPTIONS FROM_TO(OPTION_JSON, OPTION_VERSION)

struct option_row {
    const char *name;
    const char *value; /* what the help calls it, or NULL for a flag */
    const char *help;
    char letter;
    bool repeats;
};

extern const struct option_row option_rows[OPTION_COUNT];

struct setting {
    enum option_id option;
    const char *value; /* empty for a flag */
};

struct command_line {
    const char *command; /* NULL if there is none */
    const char **words;  /* the arguments after it that are not options */
    int word_count;
    struct setting *settings; /* in the order given */
    int setting_count;
    uint64_t given;
};

bool command_line_read(struct arena *arena, int argc, char **argv, struct command_line *line, struct error *error);

/* NULL if it was not given. */
const char *option_value(const struct command_line *line, enum option_id option);
bool option_given(const struct command_line *line, enum option_id option);

/* Refuses any of `others` beside `option`. */
bool option_excludes(const struct command_line *line, enum option_id option, uint64_t others, struct error *error);

/* The name of the first option in a set that is not empty. */
const char *option_first_name(uint64_t options);
