/* Which of a job's results to download, by --format, --slice and the names on the command line. */
#pragma once

#include "client/simq.h"

/* So that a slip shows before a job is run, not after. */
bool choice_check_options(struct simq *simq, int name_count);

/* From the daemon's list of results, an object of file names and the routes that they come from. NULL with an error. */
cJSON *choice_make(struct simq *simq, const cJSON *results, const char **names, int name_count);
