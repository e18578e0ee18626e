/* One user's queued jobs for one kind of device, in the order in which they would start. */
#pragma once

#include "queue/policy.h"

/* Estimated seconds of work. */
struct workload {
    double all, in_short_jobs;
};

struct place {
    struct ticket ticket;
    double seconds;     /* that it still needs */
    int64_t disk_bytes; /* likewise */
    int64_t not_before;
    bool has_checkpoint, may_spill;
    struct workload ahead; /* of it in this line; the line's own business */
};

/* A zeroed struct is an empty line. */
struct line {
    struct place *places;
    size_t count, capacity;
    size_t summed; /* how many places have an `ahead` that is up to date */
};

void line_add(struct line *line, struct place place);

/* Does nothing if the job is not in the line. The ticket is the one that it was added with. */
void line_remove(struct line *line, const struct ticket *ticket);
void line_clear(struct line *line);

/* How many of the line's jobs go before this one, which need not be in it. */
size_t line_rank(const struct line *line, const struct ticket *ticket);

/* The work in the line's first `count` jobs. */
struct workload line_work(struct line *line, size_t count);

/* How many of the line's jobs would start before another owner's job. Fair share starts that one once this line's owner
 * has had `lead` seconds more. */
size_t line_count_before(struct line *line, const struct ticket *other, double lead);
