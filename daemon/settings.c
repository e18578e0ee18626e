#include "daemon/settings.h"

#include "base/files.h"
#include "base/text.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 4096 };

static bool read_text(const char *text, void *target)
{
    *(const char **)target = text;
    return *text != '\0';
}

static bool read_all_or_none(const char *text, void *target)
{
    *(bool *)target = strcmp(text, "all") == 0;
    return *(bool *)target || strcmp(text, "none") == 0;
}

static bool read_threads(const char *text, void *target)
{
    int64_t threads = 0;
    bool ok = text_to_integer(text, &threads) && threads >= 0 && threads <= MOST_THREADS;
    *(int *)target = (int)threads;
    return ok;
}

static bool read_bytes(const char *text, void *target)
{
    return text_to_integer(text, target) && *(int64_t *)target > 0;
}

static const struct setting {
    const char *name, *value;
    bool (*read)(const char *text, void *target);
    size_t offset;
    const char *fallback; /* NULL if it depends on the box */
    const char *help;
} table[] = {
    {"data", "DIR", read_text, offsetof(struct settings, queue.data), NULL,
     "where the queue and the results are kept [$XDG_STATE_HOME/simqd]"},
    {"listen", "HOST:PORT", read_text, offsetof(struct settings, server.listen), "127.0.0.1:8470",
     "a loopback address; port 0 picks a free one"},
    {"gpus", "all|none", read_all_or_none, offsetof(struct settings, queue.use_gpus), "all", "which GPUs to use"},
    {"threads", "N", read_threads, offsetof(struct settings, queue.threads), "0",
     "threads for a job on the CPU; 0 is one for each core"},
    {"workers", "DIR", read_text, offsetof(struct settings, queue.workers), NULL,
     "where simq-worker-cpu and simq-worker-cuda are [beside simqd]"},
    {"max-upload", "BYTES", read_bytes, offsetof(struct settings, server.most_upload_bytes), "8589934592",
     "the largest request"},
};

void settings_print_help(void)
{
    puts("usage: simqd [--SETTING VALUE]...\nRuns simulation jobs that are submitted over HTTP.\n");
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        printf("  --%s %-*s %s", setting->name, 17 - (int)strlen(setting->name), setting->value, setting->help);
        if (setting->fallback)
            printf(" [%s]", setting->fallback);
        putchar('\n');
    }
    puts("  --help, --version");
}

static bool set(struct settings *settings, struct arena *arena, const char *flag, const char *text, struct error *error)
{
    struct suggestion suggestion = suggestion_start(arena, flag);
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        const char *name = arena_printf(arena, "--%s", setting->name);
        if (strcmp(flag, name) == 0)
            return setting->read(text, (char *)settings + setting->offset) ||
                   fail(error, ERROR_INVALID, "%s takes %s, and not \"%s\".", flag, setting->value, text);
        suggestion_offer(&suggestion, name);
    }
    return fail(error, ERROR_INVALID, "\"%s\" is not a setting. %s", flag,
                suggestion_text(arena, &suggestion, "settings"));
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
            setting->read(setting->fallback, (char *)settings + setting->offset);

    for (int i = 1; i < argc; i++) {
        char *text = arena_copy(arena, argv[i]);
        const char *flag = strsep(&text, "=");
        if (!text && i + 1 < argc)
            text = argv[++i];
        if (!set(settings, arena, flag, text ? text : "", error))
            return false;
    }
    return settings->queue.data ||
           fail(error, ERROR_INVALID, "There is no home directory to keep jobs in. Give --data.");
}
