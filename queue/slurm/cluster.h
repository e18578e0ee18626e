/* What the files of queue/slurm/ share.
 *
 * A launch is one submission of a job to Slurm. It is committed before sbatch runs, and its number is in the Slurm
 * job's name, so it can be found whatever becomes of sbatch or of the daemon. While a job has one, it is in no line,
 * and so cannot start a second time.
 *
 * The job's state follows what its worker reports (worker/launch.h), and so does not depend on Slurm's answering. The
 * launch is closed once Slurm is through with it. One thread talks to Slurm and another reads the reports, so a slow
 * sbatch holds up nothing but the next one. */
#pragma once

#include "queue/internal.h"

enum { SLURM_WORD_SIZE = 32 };

/* Guarded by the queue's lock. Its times are clock_seconds(). */
struct launch {
    struct launch *next;

    /* From the job's record. */
    int64_t job, number, owner, memory;
    enum job_state job_state;
    double estimated_seconds;
    bool is_withdrawn;

    /* From Slurm. */
    bool is_being_submitted;
    int64_t slurm_id;               /* 0 until it is known that Slurm took it */
    char state[SLURM_WORD_SIZE];    /* such as PENDING; empty if squeue does not list it */
    char reason[ERROR_DETAIL_SIZE]; /* why it is pending, or why sbatch failed */
    double listed;                  /* when the last squeue that answered was started */

    /* From its worker. */
    int64_t turn, pulses;
    double progress, run_seconds, eta_seconds;
    bool is_unsaved, has_ending;

    double stirred; /* when either last had news of it */
};

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare
#define FOR_EACH_LAUNCH(launch, queue) \
    for (struct launch *launch = (queue)->cluster.launches; launch; launch = launch->next)
// NOLINTEND(bugprone-macro-parentheses)

/* launches.c. These want the lock. */
struct launch *launch_find(struct queue *queue, int64_t job, int64_t number);
int64_t launches_count(const struct queue *queue);

/* These do not. */
const char *launches_directory(const struct queue *queue, struct arena *arena);
const char *launch_directory(const struct queue *queue, struct arena *arena, const struct job_record *job);
double cluster_look_seconds(const struct queue *queue);

/* Whether Slurm will not run it again, if it has ever had it. */
bool slurm_state_is_final(const char *state);

/* Whether it is in Slurm's queue, where it may also be held. */
bool launch_is_pending(const struct launch *launch);
bool launch_is(const struct launch *launch, const char *state);

/* Tells the worker what is wanted of it now, unless it has been told so. */
bool launch_write_order(struct queue *queue, const struct job_record *job, struct error *error);

/* choice.c. Both want the lock. The id of the job to submit next, or 0. */
int64_t cluster_choose(struct queue *queue);

/* Whether a job that spilled over, and is still waiting there, could start on this box by now. */
bool cluster_should_recall(struct queue *queue, const struct job_record *job);

/* From here on, nothing wants the lock. */

/* sbatch.c. Submits a job, if it is still in line. */
bool sbatch_submit(struct queue *queue, int64_t id, struct error *error);

/* follow.c. Acts on whatever news a launch has, given a copy of it. */
void launch_attend(struct queue *queue, const struct launch *launch);

/* squeue.c. The name by which a launch is found again. */
const char *launch_name(const struct queue *queue, struct arena *arena, const struct job_record *job);

/* verdicts.c: what is made of a launch's news. Each is a change_maker that takes a struct sighting. */
struct sighting {
    struct launch launch; /* a copy */
    const cJSON *report;  /* of launch.turn, or NULL */
    const char *output;   /* the last of what the worker printed */
    int64_t stored_bytes;

    /* What the change leaves to be done. */
    double charge;
    char remark[ERROR_DETAIL_SIZE]; /* for the job's log */
};

bool verdict_on_report(struct change *change, void *context);
bool verdict_on_lost_results(struct change *change, void *context);
bool verdict_on_requeue(struct change *change, void *context);
bool verdict_on_hang(struct change *change, void *context);
bool verdict_on_end(struct change *change, void *context);
bool verdict_withdraw(struct change *change, void *context);
