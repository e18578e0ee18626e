/* For tests that do harm to a job while it runs, and then look at what is left. */
#pragma once

#include "tests/support/jobs.h"

/* Roughly how many times longer this build takes over a step, for jobs that should last alike in any build. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SLOWNESS = 12 };
#else
enum { SLOWNESS = 1 };
#endif

/* Two rods that add to their results all the while. The first takes most of a second, and the second many minutes. */
const char *steady_job(void);
const char *sampling_job(void);

const char *job_file_path(int id, const char *name);
const char *job_log(int id);
int count_of(const char *text, const char *phrase);
double progress_of(int id);
bool job_waits_for(int id, const char *phrase);

/* Returns with the CPU's worker frozen, and the job saved but not finished. It needs a short --checkpoint-every. */
int submit_and_freeze_midway(const char *job);

/* The worker of a device, once that is ready. It is certain to be the daemon's child. */
pid_t worker_of(const char *device);

/* Returns once another worker is ready, by when the daemon has dealt with the jobs of the old one. */
void await_new_worker(const char *device, pid_t old);

/* Adds to ASAN_OPTIONS, for the programs that are started from now on. */
void add_sanitizer_option(const char *option);

/* Returns a directory for --workers, where `program` first runs a line of shell and the other worker is as ever. */
const char *workers_with_prelude(const char *program, const char *line);

/* CTest is told to take this status as "skipped". */
enum { STATUS_SKIPPED = 77 };

/* Starts and stops a daemon to find out. A GPU that is there but down counts, so that tests fail and do not skip. */
bool box_has_gpu(void);
