/* The daemon under test: a real simqd on a free loopback port, with its data in the test's own directory. */
#pragma once

#include "tests/support/process.h"

struct test_daemon {
    struct process process;
    int port;
};

extern struct test_daemon simqd;

const char *data_path(const char *name);

/* These return once requests are served. The first uses no GPU. The data of an earlier daemon of the test is kept. */
void daemon_start(void);
void daemon_start_with(const char *const *options);

/* As daemon_start(), with more settings. */
#define daemon_start_also(...) daemon_start_with(ARGUMENTS("--gpus", "none", "--threads", "2", __VA_ARGS__))

/* By `simqd user add`, with or without a daemon running. They return the token, for http_token. */
const char *add_user(const char *name);
const char *add_admin(const char *name);

/* Ends it by SIGKILL, or by a signal at which it must exit with 0. A sanitizer's report fails the test. */
void daemon_end(int signal);

/* The entry of /v1/status for a device, or NULL. */
const cJSON *device_status(const char *name);
bool device_is(const char *name, const char *state);

/* Waits until the CPU's worker is ready. */
pid_t worker_pid(void);

/* Sends a signal to the CPU's worker, and returns its id. After SIGSTOP, no job can end until the test lets it. */
pid_t worker_signal(int signal);

int set_up_directory(void **state);
int set_up_daemon(void **state);
int tear_down(void **state);

/* Rows for cmocka's table: a test that is given a daemon, and one that starts its own. */
#define TEST_WITH_DAEMON(test) cmocka_unit_test_setup_teardown(test, set_up_daemon, tear_down)
#define TEST_WITHOUT_DAEMON(test) cmocka_unit_test_setup_teardown(test, set_up_directory, tear_down)
