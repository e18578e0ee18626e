/* `simqd user` and `simqd backup`. Their result goes to standard output, and all else to standard error, so that
 * TOKEN=$(simqd user add NAME) works. */
#include "daemon/commands.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/trees.h"

#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct call {
    struct arena *arena;
    struct error *error;
    struct db *db;
    const char *path; /* of the database */
    const char *argument;
    bool is_admin;
};

/* A token is shown only this once, so a failure to show it must not pass for success. */
static bool show_token(const struct call *call, const struct token *token)
{
    return (puts(token->text) >= 0 && fflush(stdout) == 0) ||
           fail_errno(call->error, "Cannot print the token. Get another with `simqd user token %s`", call->argument);
}

static bool add_user(const struct call *call)
{
    struct token token;
    if (!db_add_user(call->db, call->argument, call->is_admin, &token, call->error))
        return false;
    fprintf(stderr, "Added the %s %s to %s. The token is not stored, so pass it on now.\n",
            call->is_admin ? "admin" : "user", call->argument, call->path);
    return show_token(call, &token);
}

static bool renew_token(const struct call *call)
{
    struct token token;
    if (!db_renew_token(call->db, call->argument, &token, call->error))
        return false;
    fprintf(stderr, "Replaced the token of %s in %s. The old one no longer works.\n", call->argument, call->path);
    return show_token(call, &token);
}

static bool remove_user(const struct call *call)
{
    if (!db_remove_user(call->db, call->argument, call->error))
        return false;
    fprintf(stderr, "Removed %s from %s. Their jobs stay, for an admin to cancel or delete.\n", call->argument,
            call->path);
    return true;
}

static bool list_users(const struct call *call)
{
    size_t count = 0;
    const struct user *users = db_list_users(call->db, call->arena, &count, call->error);
    if (!users)
        return false;
    fprintf(stderr, "The users in %s:\n", call->path);
    for (const struct user *user = users; user < users + count; user++)
        if (user->has_token)
            printf("%-*s %-5s %s\n", LONGEST_USER_NAME, user->name, user->is_admin ? "admin" : "user",
                   clock_format(user->added).text);
    return true;
}

static bool back_up(const struct call *call)
{
    const char *draft = arena_printf(call->arena, "%s" DRAFT_SUFFIX, call->argument);
    if (path_is_same_file(call->argument, call->path))
        return fail(call->error, ERROR_INVALID, "%s is the database itself. Name a file elsewhere.", call->argument);
    /* SQLite would apply that log to the new copy, and so ruin it. */
    if (file_exists(arena_printf(call->arena, "%s-wal", call->argument)))
        return fail(call->error, ERROR_CONFLICT,
                    "%s is a database that is in use, or was not closed. Name another file.", call->argument);
    unlink(draft);
    if (!db_copy_to(call->db, draft, call->error) || !path_sync(draft, call->error) ||
        !path_rename(draft, call->argument, call->error) || !path_sync_name(call->argument, call->error)) {
        unlink(draft);
        return fail(call->error, call->error->kind, "Cannot write %s. %s", call->argument, call->error->detail);
    }
    fprintf(stderr, "Copied %s to %s. Now copy the directory jobs/ beside it.\n", call->path, call->argument);
    return true;
}

static const struct command {
    const char *words[2];
    const char *argument;
    bool (*run)(const struct call *call);
    const char *help;
} commands[] = {
    {{"user", "add"}, "NAME [--admin]", add_user, "add a user, and print their token"},
    {{"user", "token"}, "NAME", renew_token, "replace a user's token, and print the new one"},
    {{"user", "remove"}, "NAME", remove_user, "shut a user out; their jobs stay"},
    {{"user", "list"}, NULL, list_users, "show each user's name, role and when they were added"},
    {{"backup"}, "FILE", back_up, "copy the database as it is at one moment"},
};

static const char *usage_of(struct arena *arena, const struct command *command)
{
    struct buffer *usage = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_printf(usage, "simqd %s", command->words[0]);
    if (command->words[1])
        buffer_printf(usage, " %s", command->words[1]);
    if (command->argument)
        buffer_printf(usage, " %s", command->argument);
    return usage->data;
}

void commands_print_help(void)
{
    struct arena arena = {0};
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++)
        printf("       %-32s %s\n", usage_of(&arena, command), command->help);
    arena_release(&arena);
}

static const struct command *find_command(struct arena *arena, const struct settings *settings, struct error *error)
{
    struct buffer *known = buffer_new(arena, BUFFER_NO_CEILING);
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        int words = command->words[1] ? 2 : 1;
        if (settings->word_count == words + (command->argument != NULL) &&
            strcmp(settings->words[0], command->words[0]) == 0 &&
            (words == 1 || strcmp(settings->words[1], command->words[1]) == 0) &&
            (!settings->has_admin_flag || command->run == add_user))
            return command;
        buffer_printf(known, "\n  %s", usage_of(arena, command));
    }
    error_set(error, ERROR_INVALID, NULL, "That is not a command. They are:%s", known->data);
    return NULL;
}

/* A database that root created would be closed to the service's own user. */
static bool become_owner(const char *directory, struct error *error)
{
    struct stat status;
    if (geteuid() != 0 || stat(directory, &status) != 0 || status.st_uid == 0)
        return true;
    return (setgroups(0, NULL) == 0 && setgid(status.st_gid) == 0 && setuid(status.st_uid) == 0) ||
           fail_errno(error, "Cannot become the owner of %s", directory);
}

/* Only under an explicit --data, so that a forgotten sudo does not add users to a database that no daemon reads. */
static bool make_room_for_database(const struct settings *settings, const struct command *command, const char *path,
                                   struct error *error)
{
    if (command->run != add_user || !settings->has_data_flag)
        return fail(error, ERROR_NOT_FOUND,
                    "There is no database at %s. If the daemon keeps its data elsewhere or runs as another user, give "
                    "its --data, with sudo if need be. `simqd user add NAME --data DIR` creates one.",
                    path);
    return directory_make(settings->queue.data, error) && become_owner(settings->queue.data, error);
}

bool command_run(struct arena *arena, const struct settings *settings, struct error *error)
{
    const struct command *command = find_command(arena, settings, error);
    const char *path = arena_printf(arena, "%s/" DB_FILE, settings->queue.data);
    if (!command || (!file_exists(path) && !make_room_for_database(settings, command, path, error)))
        return false;
    struct call call = {arena,
                        error,
                        db_open(arena, path, command->run == back_up ? DB_COPY : DB_VISIT, error),
                        path,
                        settings->words[settings->word_count - 1],
                        settings->has_admin_flag};
    return call.db && command->run(&call);
}
