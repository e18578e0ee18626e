/* From the user's file to the job that is sent. */
#pragma once

#include "client/simq.h"

/* Reads the file, or standard input for "-", and applies the changes. */
cJSON *job_file_read(struct simq *simq, const char *path);

/* --set and --unset, in their order. */
bool job_apply_changes(struct simq *simq, cJSON *job);

/* Finds the files that the job names, which are among the `given` or lie relative to the job's own file. The daemon
 * knows a file by a name without folders, so each gets one, and the job is changed to use it. Returns an object of
 * those names and the paths here. */
cJSON *uploads_gather(struct simq *simq, cJSON *job, const char *job_path, const char **given, int given_count);
