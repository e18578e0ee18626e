/* simqd: the daemon, and the commands that look after its database. */
#include "daemon/commands.h"

#include "base/log.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool has_flag(char **argv, const char *flag)
{
    while (*argv && strcmp(*argv, flag) != 0)
        argv++;
    return *argv != NULL;
}

static void print_help(void)
{
    printf("usage: %-32s %s\n", "simqd [--SETTING VALUE]...", "run simulation jobs that are submitted over HTTP");
    commands_print_help();
    puts("\nSettings:");
    settings_print_help();
    puts("  --help, --version");
}

static bool run(struct arena *arena, int argc, char **argv, struct error *error)
{
    struct settings settings;
    if (sodium_init() < 0)
        return fail(error, ERROR_SYSTEM, "libsodium does not start.");
    if (!settings_read(&settings, arena, argc, argv, error))
        return false;
    /* The data directory may be open to all, but what is in it is each user's own. */
    umask(S_IRWXG | S_IRWXO);
    bool is_command = settings.word_count > 0 || settings.has_admin_flag;
    return is_command ? command_run(arena, &settings, error) : serve(arena, &settings, error);
}

int main(int argc, char **argv)
{
    if (has_flag(argv, "--help") || has_flag(argv, "-h")) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (has_flag(argv, "--version")) {
        puts("simqd " SIMQD_VERSION);
        return EXIT_SUCCESS;
    }
    struct arena arena = {0};
    struct error error;
    bool ok = run(&arena, argc, argv, &error);
    if (!ok)
        log_failure(error.detail);
    arena_release(&arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
