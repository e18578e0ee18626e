#include "daemon/settings.h"

#include "base/files.h"
#include "base/suggestion.h"
#include "daemon/config_file.h"
#include "daemon/values.h"

#include <libgen.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_CONFIG "/etc/simqd.conf"
#define AT(member) offsetof(struct settings, member)

static const struct setting {
    const char *name;
    const struct value_kind *kind;
    size_t offset;
    const char *fallback; /* NULL if there is none, or it depends on the box */
    const char *help;
} table[] = {
    {"config", &VALUE_FILE, AT(config), NULL, "settings, as lines of `name = value` [" SYSTEM_CONFIG "]"},
    {"data", &VALUE_DIRECTORY, AT(queue.data), NULL,
     "where the queue and the results are kept [$XDG_STATE_HOME/simqd]"},
    {"job-data", &VALUE_DIRECTORY, AT(queue.job_data), NULL,
     "where the jobs' files are kept instead, such as a file system that a cluster shares"},
    {"listen", &VALUE_ADDRESS, AT(server.listen), "127.0.0.1:8470", "a numeric address; port 0 picks a free one"},
    {"tls-cert", &VALUE_FILE, AT(server.tls_cert), NULL, "serve HTTPS with this certificate chain, in PEM"},
    {"tls-key", &VALUE_FILE, AT(server.tls_key), NULL, "its private key"},
    {"insecure", &VALUE_FLAG, AT(server.insecure), NULL, "allow plain HTTP beyond loopback"},
    {"require-token", &VALUE_FLAG, AT(server.require_token), NULL, "ask for a token even before there are users"},
    {"gpus", &VALUE_ALL_OR_NONE, AT(queue.use_gpus), "all", "which GPUs to use"},
    {"threads", &VALUE_THREADS, AT(queue.threads), "0", "threads for a job on the CPU; 0 is one for each core"},
    {"workers", &VALUE_DIRECTORY, AT(queue.workers), NULL, "where the workers' programs are [beside simqd]"},
    {"max-upload", &VALUE_SIZE, AT(server.most_upload_bytes), "8GiB", "the largest request"},
    {"max-queued", &VALUE_COUNT_OR_OFF, AT(queue.most_queued), "10000", "jobs that a user may have queued or paused"},
    {"max-stored", &VALUE_SIZE_OR_OFF, AT(queue.most_stored_bytes), "off", "disk space for each user's jobs"},
    {"clean-up-after", &VALUE_TIME_OR_OFF, AT(queue.clean_up_seconds), "off",
     "delete jobs this long after they end, unless they have \"keep\""},
    {"checkpoint-every", &VALUE_TIME, AT(queue.checkpoint_seconds), "5m", "how often a running job is saved"},
    {"preempt-after", &VALUE_TIME_OR_OFF, AT(queue.turn_seconds), "10m",
     "how long a job runs before it may have to give way"},
    {"share-half-life", &VALUE_TIME, AT(queue.half_life_seconds), "12h",
     "how fast past use stops counting against a user"},
    {"hang-after", &VALUE_TIME, AT(queue.hang_seconds), "10m", "the silence after which a worker counts as hung"},
    {"slurm-partition", &VALUE_NAME, AT(queue.slurm.partition), NULL, "where jobs with the device \"slurm\" run"},
    {"slurm-account", &VALUE_NAME, AT(queue.slurm.account), NULL, "the account that Slurm charges"},
    {"slurm-gpu", &VALUE_NAME_OR_NONE, AT(queue.slurm.gpu), "none",
     "the type of GPU that a job gets there, or any; with none it runs on CPUs"},
    {"slurm-cpus", &VALUE_CORES, AT(queue.slurm.cpus), "4", "the cores that a job gets there"},
    {"slurm-time", &VALUE_TIME, AT(queue.slurm.longest_seconds), "4h",
     "the most time to ask for at once; a longer job is saved and submitted again"},
    {"slurm-options", &VALUE_OPTIONS, AT(queue.slurm.options), NULL, "more options for sbatch, with spaces between"},
    {"slurm-workers", &VALUE_DIRECTORY, AT(queue.slurm.workers), NULL,
     "where the workers' programs are on the nodes [as on this box]"},
    {"slurm-max-jobs", &VALUE_COUNT, AT(queue.slurm.most_jobs), "20", "jobs that Slurm is given at a time"},
    {"slurm-spill-after", &VALUE_TIME_OR_OFF, AT(queue.slurm.spill_seconds), "off",
     "send \"auto\" jobs to Slurm if they would wait this long here"},
    {"slurm-poll", &VALUE_TIME, AT(queue.slurm.poll_seconds), "15s", "how often Slurm is asked about its jobs"},
    {"slurm-grace", &VALUE_TIME, AT(queue.slurm.grace_seconds), "2m",
     "how long news from the cluster may take to show"},
};

void settings_print_help(void)
{
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        printf("  --%s %-*s %s", setting->name, 26 - (int)strlen(setting->name), setting->kind->placeholder,
               setting->help);
        if (setting->fallback)
            printf(" [%s]", setting->fallback);
        putchar('\n');
    }
}

static const struct setting *setting_named(const char *name)
{
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

static bool fail_unknown(struct arena *arena, const char *dashes, const char *name, struct error *error)
{
    struct suggestion suggestion = suggestion_start(arena, arena_printf(arena, "%s%s", dashes, name));
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++)
        suggestion_offer(&suggestion, arena_printf(arena, "%s%s", dashes, setting->name));
    return fail(error, ERROR_INVALID, "\"%.80s\" is not a setting. %s", suggestion.wrong,
                suggestion_text(arena, &suggestion, "settings"));
}

/* A path in a file is taken from that file's directory, so it means the same wherever simqd is run. */
static const char *value_of(struct arena *arena, const struct assignment *assignment, const struct value_kind *kind)
{
    bool is_path = kind == &VALUE_FILE || kind == &VALUE_DIRECTORY;
    if (!is_path || !assignment->file || !assignment->value[0] || strchr("/~", assignment->value[0]))
        return assignment->value;
    return arena_printf(arena, "%s/%s", dirname(arena_copy(arena, assignment->file)), assignment->value);
}

static bool assign(struct settings *settings, struct arena *arena, const struct assignment *assignment,
                   struct error *error)
{
    const char *dashes = assignment->file ? "" : "--";
    const struct setting *setting = setting_named(assignment->name);
    if (!setting)
        return fail_unknown(arena, dashes, assignment->name, error);
    if (assignment->file && setting->offset == AT(config))
        return fail(error, ERROR_INVALID, "One config file cannot name another.");
    return value_read(setting->kind, value_of(arena, assignment, setting->kind), (char *)settings + setting->offset) ||
           fail(error, ERROR_INVALID, "%s%s takes %s, and not \"%s\".", dashes, setting->name,
                setting->kind->description, assignment->value);
}

static bool fail_in_file(const struct assignment *line, struct error *error)
{
    return fail(error, ERROR_INVALID, "%s, line %d: %s", line->file, line->line, error->detail);
}

static bool assign_all(struct settings *settings, struct arena *arena, const struct assignment *first,
                       struct error *error)
{
    for (const struct assignment *assignment = first; assignment; assignment = assignment->next)
        if (!assign(settings, arena, assignment, error))
            return assignment->file && fail_in_file(assignment, error);
    return true;
}

/* Takes "--name=value" or "--name value" from the front of `argv`. A setting that is true or false needs no value. */
static char **take_flag(struct arena *arena, char **argv, struct assignment *flag)
{
    char *value = arena_copy(arena, *argv++ + strlen("--"));
    flag->name = strsep(&value, "=");
    const struct setting *setting = setting_named(flag->name);
    if (!value && setting && setting->kind == &VALUE_FLAG && !(*argv && value_read(&VALUE_FLAG, *argv, &(bool){false})))
        value = "true";
    if (!value && *argv && strncmp(*argv, "--", strlen("--")) != 0)
        value = *argv++;
    flag->value = value ? value : "";
    return argv;
}

static bool split_arguments(struct settings *settings, struct arena *arena, char **argv, struct assignment **link,
                            struct error *error)
{
    while (*argv) {
        if (strcmp(*argv, "--admin") == 0) {
            settings->has_admin_flag = true;
            argv++;
        } else if (strncmp(*argv, "--", strlen("--")) == 0) {
            *link = arena_alloc(arena, sizeof **link);
            argv = take_flag(arena, argv, *link);
            link = &(*link)->next;
        } else if (settings->word_count < MOST_WORDS) {
            settings->words[settings->word_count++] = *argv++;
        } else {
            return fail(error, ERROR_INVALID, "\"%.80s\" is one word too many. See simqd --help.", *argv);
        }
    }
    return true;
}

/* The system's file describes the service. It is not for someone who runs a daemon of their own beside that. */
static bool read_system_config(const struct settings *flags, struct arena *arena, struct assignment **first,
                               struct error *error)
{
    struct settings service = {0};
    if (access(SYSTEM_CONFIG, R_OK) != 0)
        return true;
    if (!config_file_read(arena, SYSTEM_CONFIG, first, error))
        return false;
    /* Only this line is looked at yet, so that settings from another version stop nobody to whom they do not apply. */
    for (const struct assignment *line = *first; line; line = line->next)
        if (strcmp(line->name, "data") == 0 && !assign(&service, arena, line, error))
            return fail_in_file(line, error);
    const char *data = service.queue.data;
    if (!data || access(data, W_OK) != 0 || (flags->queue.data && !path_is_same_file(flags->queue.data, data)))
        *first = NULL;
    return true;
}

static const char *state_directory(struct arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && state[0] == '/')
        return arena_printf(arena, "%s/simqd", state);
    return home && *home ? arena_printf(arena, "%s/.local/state/simqd", home) : NULL;
}

bool settings_read(struct settings *settings, struct arena *arena, int argc, char **argv, struct error *error)
{
    *settings = (struct settings){.queue = {.data = state_directory(arena), .workers = program_directory(arena)}};
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++)
        if (setting->fallback)
            value_read(setting->kind, setting->fallback, (char *)settings + setting->offset);

    struct assignment *flags = NULL;
    struct assignment *lines = NULL;
    struct settings flags_alone = {0};
    if (!split_arguments(settings, arena, argv + (argc > 0), &flags, error) ||
        !assign_all(&flags_alone, arena, flags, error))
        return false;
    settings->has_data_flag = flags_alone.queue.data != NULL;
    bool has_lines = flags_alone.config ? config_file_read(arena, flags_alone.config, &lines, error)
                                        : read_system_config(&flags_alone, arena, &lines, error);
    if (!has_lines || !assign_all(settings, arena, lines, error) || !assign_all(settings, arena, flags, error))
        return false;
    struct slurm_settings *slurm = &settings->queue.slurm;
    slurm->workers = path_absolute(arena, slurm->workers ? slurm->workers : settings->queue.workers);
    if (slurm->spill_seconds > 0 && !slurm->partition)
        return fail(error, ERROR_INVALID,
                    "slurm-spill-after is set, but there is no slurm-partition to spill over to.");
    return settings->queue.data ||
           fail(error, ERROR_INVALID, "There is no home directory to keep jobs in. Give --data.");
}
