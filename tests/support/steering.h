/* Steering jobs, and a job whose progress can be seen in its results. */
#pragma once

#include "tests/support/jobs.h"

/* POST /v1/jobs/ID/COMMAND and PATCH /v1/jobs/ID, which must succeed. `members` is JSON with single quotes. */
cJSON *steer(int id, const char *command);
cJSON *amend(int id, const char *members);

void pause_and_wait(int id);
void set_drained(bool drained);

/* Submits the same job many times, and returns the first id. */
int submit_copies(const char *job, int count);

/* How many jobs of all users are in this state. */
int count_in_state(const char *state);

/* A rod that warms by 1 K/s from 20 + x, and stores a snapshot and a sample every GROWING_INTERVAL. It would take
 * many minutes, so a test can always catch it in the middle. */
#define GROWING_INTERVAL (1.0 / 64)
const char *growing_job(const char *changes);

/* The same, ending with that many snapshots. */
const char *grown_job(int rows);

/* The length of an array's first axis so far, or 0. */
int rows_so_far(int id, const char *array);

/* Waits until a growing job has two more snapshots than now. */
void await_growth(int id);

/* A growing job that has stopped must hold the same bits as one that ran as far in one go. No long job may be running
 * or queued. */
void expect_undisturbed_rows(int id);

/* Starts a daemon whose GPU worker is a shell script. It answers `count` with `gpus`, and otherwise runs `serve`, in
 * which $2 is --index=N and $cpu is the CPU's worker. */
void daemon_start_with_mock_gpus(int gpus, const char *serve);
