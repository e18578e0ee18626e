#include "client/options.h"

#include "base/suggestion.h"

#include <getopt.h>
#include <string.h>

const struct option_row option_rows[OPTION_COUNT] = {
    [OPTION_SET] = {"set", "KEY=VALUE", "change a key of the job; VALUE is JSON, or text", .repeats = true},
    [OPTION_UNSET] = {"unset", "KEY", "take a key out of the job", .repeats = true},
    [OPTION_DRY_RUN] = {"dry-run", NULL, "check the job and estimate its cost, but queue nothing"},
    [OPTION_KEY] = {"key", "TEXT", "if a job was sent with this key before, take that one"},
    [OPTION_OUTPUT] = {"output", "DIR", "the folder for the results [jobID]", 'o'},
    [OPTION_FORMAT] = {"format", "LIST", "npy, csv, json, xy, png, vti, h5 [npy, and one plot]"},
    [OPTION_SLICE] = {"slice", "AXIS=INDEX", "a part of the named arrays: t=-1, x=10:50", .repeats = true},
    [OPTION_LIST] = {"list", NULL, "say what there is, and download nothing", 'l'},
    [OPTION_WAIT] = {"wait", NULL, "wait for the job to end first", 'w'},
    [OPTION_STATE] = {"state", "LIST", "queued, running, paused, done, failed, cancelled"},
    [OPTION_TYPE] = {"type", "TYPE", "jobs of this type"},
    [OPTION_OWNER] = {"owner", "USER", "this user's jobs"},
    [OPTION_TAG] = {"tag", "TAG", "jobs with this tag"},
    [OPTION_NAME] = {"name", "TEXT", "jobs whose name contains this"},
    [OPTION_BEFORE] = {"before", "ID", "jobs with a lower id"},
    [OPTION_MINE] = {"mine", NULL, "your own jobs"},
    [OPTION_LIMIT] = {"limit", "N", "at most this many [20 in a table, else all]", 'n'},
    [OPTION_ALL] = {"all", NULL, "no limit", 'a'},
    [OPTION_QUEUE] = {"queue", NULL, "what runs, and then what waits, in order"},
    [OPTION_IDS] = {"ids", NULL, "only the ids, one to a line"},
    [OPTION_SPEC] = {"spec", NULL, "only the job's JSON, with its defaults filled in"},
    [OPTION_FOLLOW] = {"follow", NULL, "go on printing until the job has ended", 'f'},
    [OPTION_JSON] = {"json", NULL, "print JSON, one object to a line"},
    [OPTION_QUIET] = {"quiet", NULL, "no progress or notes, only warnings and errors", 'q'},
    [OPTION_URL] = {"url", "URL", "the daemon [$SIMQ_URL, or http://127.0.0.1:8470]"},
    [OPTION_TOKEN_FILE] = {"token-file", "FILE", "read your token from here [$SIMQ_TOKEN has it]"},
    [OPTION_CACERT] = {"cacert", "FILE", "the certificate to trust [$SIMQ_CACERT]"},
    [OPTION_RETRY] = {"retry", "SECONDS", "how long to try a daemon that is away [$SIMQ_RETRY, or 300]"},
    [OPTION_HELP] = {"help", NULL, "explain a command, with examples", 'h'},
    [OPTION_VERSION] = {"version", NULL, "print simq's version"},
};

/* What getopt_long() returns: for an argument that is no option, and from where on for options without a letter. */
enum { CODE_OF_WORD = 1, FIRST_LONG_CODE = 256 };

static int code_of(enum option_id option)
{
    return option_rows[option].letter ? option_rows[option].letter : FIRST_LONG_CODE + (int)option;
}

/* OPTION_COUNT if there is none. */
static enum option_id option_with_code(int code)
{
    enum option_id option = 0;
    while (option < OPTION_COUNT && code_of(option) != code)
        option++;
    return option;
}

static bool fail_option(struct arena *arena, const char *typed, struct error *error)
{
    enum option_id option = option_with_code(optopt);
    if (option < OPTION_COUNT && option_rows[option].value)
        return fail(error, ERROR_INVALID, "Give --%s its value: --%s %s", option_rows[option].name,
                    option_rows[option].name, option_rows[option].value);
    if (option < OPTION_COUNT)
        return fail(error, ERROR_INVALID, "--%s takes no value.", option_rows[option].name);
    if (optopt)
        return fail(error, ERROR_INVALID, "-%c is not an option. See simq --help.", optopt);

    const char *name = arena_printf(arena, "%.*s", (int)strcspn(typed, "="), typed);
    struct suggestion suggestion = suggestion_start(arena, name + strspn(name, "-"));
    for (option = 0; option < OPTION_COUNT; option++)
        suggestion_offer(&suggestion, option_rows[option].name);
    if (suggestion.nearest)
        return fail(error, ERROR_INVALID, "%s is not an option. Did you mean --%s?", name, suggestion.nearest);
    return fail(error, ERROR_INVALID, "%s is not an option. See simq --help.", name);
}

/* An empty value is most likely a shell variable that was not set, and as a filter it could match every job. */
static bool add_setting(struct command_line *line, enum option_id option, const char *value, struct error *error)
{
    const struct option_row *row = &option_rows[option];
    if (row->value && !*value)
        return fail(error, ERROR_INVALID, "--%s is empty. Give it a value, or leave it out.", row->name);
    if (row->value && !row->repeats && option_given(line, option))
        return fail(error, ERROR_INVALID, "--%s is given twice.", row->name);
    if (row->value || !option_given(line, option))
        line->settings[line->setting_count++] = (struct setting){option, value};
    line->given |= JUST(option);
    return true;
}

static void add_word(struct command_line *line, const char *word)
{
    if (line->command)
        line->words[line->word_count++] = word;
    else
        line->command = word;
}

bool command_line_read(struct arena *arena, int argc, char **argv, struct command_line *line, struct error *error)
{
    struct option long_options[OPTION_COUNT + 1] = {0};
    struct buffer *letters = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(letters, "-:"); /* words come in their order, and getopt prints nothing */
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        const struct option_row *row = &option_rows[option];
        long_options[option] =
            (struct option){row->name, row->value ? required_argument : no_argument, NULL, code_of(option)};
        if (row->letter)
            buffer_printf(letters, "%c%s", row->letter, row->value ? ":" : "");
    }

    *line = (struct command_line){
        .words = arena_alloc(arena, (size_t)argc * sizeof *line->words),
        .settings = arena_alloc(arena, ((size_t)argc + OPTION_COUNT) * sizeof *line->settings),
    };
    for (int code; (code = getopt_long(argc, argv, letters->data, long_options, NULL)) != -1;) {
        enum option_id option = option_with_code(code);
        if (code == CODE_OF_WORD)
            add_word(line, optarg);
        else if (option == OPTION_COUNT)
            return fail_option(arena, argv[optind - 1], error);
        else if (!add_setting(line, option, option_rows[option].value ? optarg : "", error))
            return false;
    }
    while (optind < argc)
        add_word(line, argv[optind++]);
    return true;
}

const char *option_value(const struct command_line *line, enum option_id option)
{
    for (int i = 0; i < line->setting_count; i++)
        if (line->settings[i].option == option)
            return line->settings[i].value;
    return NULL;
}

bool option_given(const struct command_line *line, enum option_id option)
{
    return line->given & JUST(option);
}

bool option_excludes(const struct command_line *line, enum option_id option, uint64_t others, struct error *error)
{
    return !option_given(line, option) || !(line->given & others) ||
           fail(error, ERROR_INVALID, "--%s does not go with --%s.", option_rows[option].name,
                option_first_name(line->given & others));
}

const char *option_first_name(uint64_t options)
{
    return option_rows[__builtin_ctzll(options)].name;
}
