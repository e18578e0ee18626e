/* The second half of simq run, which is also simq get --wait. */
#pragma once

#include "client/simq.h"

struct wish {
    const char **names; /* of results; with none, all */
    int name_count;
    const cJSON *inputs; /* the paths that the job was read from, which no result may replace; or NULL */
};

/* Follows simq->job to its end, tells how it went, and downloads its results if it is done. The warnings of
 * `submitted`, which may be NULL, have been said. */
bool get_when_done(struct simq *simq, const struct wish *wish, const cJSON *submitted);
