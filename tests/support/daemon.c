#include "tests/support/daemon.h"

#include "tests/support/http.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 28 };

struct test_daemon simqd;

static pid_t frozen_worker;

const char *data_path(const char *name)
{
    return scratch_path(text_of("data/%s", name));
}

static bool has_announced_itself(void)
{
    if (process_has_ended(&simqd.process))
        fail_test("simqd exited with %d:\n%s", simqd.process.status, process_errors(&simqd.process));
    return strchr(process_output(&simqd.process), '\n') != NULL;
}

void daemon_start_with(const char *const *options)
{
    const char *announcement = text_of("listening on %s://127.0.0.1:", http_certificate ? "https" : "http");
    const char *arguments[MOST_OPTIONS] = {"--data", scratch_path("data"), "--listen", "127.0.0.1:0"};
    for (size_t count = 4; *options; options++) {
        assert_true(count + 1 < MOST_OPTIONS);
        arguments[count++] = *options;
    }
    assert_int_equal(simqd.process.pid, 0);
    simqd.process = process_start("simqd", arguments);
    wait_until(has_announced_itself());

    const char *line = process_output(&simqd.process);
    if (strncmp(line, announcement, strlen(announcement)) != 0)
        fail_test("simqd began by printing: %s", line);
    simqd.port = (int)strtol(line + strlen(announcement), NULL, 10);
}

void daemon_start(void)
{
    daemon_start_with(ARGUMENTS("--gpus", "none", "--threads", "2"));
}

static const char *token_from(struct process command)
{
    assert_int_equal(command.status, 0);
    const char *output = process_output(&command);
    return text_of("%.*s", (int)strcspn(output, "\n"), output);
}

const char *add_user(const char *name)
{
    return token_from(process_run("simqd", ARGUMENTS("user", "add", name, "--data", scratch_path("data"))));
}

const char *add_admin(const char *name)
{
    return token_from(process_run("simqd", ARGUMENTS("user", "add", name, "--admin", "--data", scratch_path("data"))));
}

static bool ends_cleanly(int signal)
{
    /* A frozen worker cannot notice that its daemon has died, so both go at once, as in a power cut. */
    if (frozen_worker && signal == SIGKILL) {
        process_freeze(simqd.process.pid);
        kill(frozen_worker, SIGKILL);
    }
    frozen_worker = 0;
    process_end(&simqd.process, signal);
    simqd.port = 0;
    if ((signal == SIGKILL || simqd.process.status == 0) && !process_has_sanitizer_report(&simqd.process))
        return true;
    /* cmocka would cut a sanitizer's report short. */
    fprintf(stderr, "simqd ended with status %d, and wrote:\n%s", simqd.process.status, process_errors(&simqd.process));
    return false;
}

void daemon_end(int signal)
{
    assert_true(ends_cleanly(signal));
}

const cJSON *device_status(const char *name)
{
    const cJSON *devices = member_of(get_json("/v1/status"), "devices");
    for (const cJSON *device = devices->child; device; device = device->next)
        if (strcmp(string_of(device, "name"), name) == 0)
            return device;
    return NULL;
}

bool device_is(const char *name, const char *state)
{
    return strcmp(json_get_string(device_status(name), "state", ""), state) == 0;
}

pid_t worker_pid(void)
{
    wait_until(device_is("cpu", "ready"));
    return (pid_t)number_of(device_status("cpu"), "pid");
}

pid_t worker_signal(int signal)
{
    pid_t pid = worker_pid();
    /* A wrong id in the status must not send the signal to a stranger. */
    assert_true(pid > 1 && simqd.process.pid != 0 && process_parent(pid) == simqd.process.pid);
    frozen_worker = signal == SIGSTOP ? pid : 0;
    if (frozen_worker)
        process_freeze(pid);
    else
        assert_int_equal(kill(pid, signal), 0);
    return pid;
}

int set_up_directory(void **state)
{
    scratch_make();
    /* A daemon that overlooked --data would otherwise open the user's own. */
    return setenv("XDG_STATE_HOME", scratch_path("state"), true);
}

int set_up_daemon(void **state)
{
    int status = set_up_directory(state);
    daemon_start();
    return status;
}

int tear_down(void **state)
{
    bool clean = simqd.process.pid == 0 || ends_cleanly(SIGTERM);
    http_token = http_certificate = NULL;
    scratch_remove();
    arena_release(&test_arena);
    return clean ? 0 : -1;
}
