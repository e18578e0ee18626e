/* Which jobs a command is about: those with the ids on the command line, or those that match its filters. */
#pragma once

#include "client/simq.h"

struct selection {
    int64_t *ids;
    int count;
};

bool id_read(const char *word, int64_t *id, struct error *error);

bool selection_has_filter(const struct simq *simq);

/* Refuses a line with both ids and filters, or neither. */
bool selection_check(struct simq *simq);

/* The filters as a query, or NULL. `own` stands in for --mine unless there is an --owner, and `states`, which may be
 * NULL, for a --state that is not given. */
struct buffer *selection_query(struct simq *simq, bool own, const char *states);

/* The ids as given, or of the jobs that match by now, oldest first. */
bool selection_read(struct simq *simq, bool own, const char *states, struct selection *selection);

/* {"jobs": [...], "more": whether others match}, from as many of the daemon's pages as it takes. */
cJSON *selection_list(struct simq *simq, struct buffer *query, int64_t most);

/* Acts on simq->job, which is the selection's job number `index`. The arena is released after each. */
typedef bool job_action(struct simq *simq, struct arena *arena, const struct selection *selection, int index);

/* Goes on past a job that is refused. */
bool selection_for_each(struct simq *simq, const struct selection *selection, job_action *act);
