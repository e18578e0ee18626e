/* What the files of queue/ share. There are two locks, taken in this order:
 *
 *   writing   is held for the whole of a change to the database, so changes happen one at a time.
 *   lock      guards all that is in memory, and is never held while waiting for the disk.
 *
 * So looking at a job never waits for a commit. What is in memory follows from the database, by change.c alone, apart
 * from the progress of running jobs and the device time since it was last saved. */
#pragma once

#include "db/pool.h"
#include "queue/child.h"
#include "queue/line.h"
#include "queue/watch.h"
#include "sim/job.h"

#include <pthread.h>
#include <stdatomic.h>

/* A job is started or accepted only if its results leave this much of the disk free. */
#define DISK_FLOOR_BYTES (16 * MIB)

/* What a job gets for each death of a worker that it ran in. A SIGKILL may be the kernel's answer to a job's appetite,
 * but is more often an admin's doing, so it counts for less than a crash. */
enum { BLAME_FOR_A_KILL = 1, BLAME_FOR_A_CRASH = 6, BLAME_OF_A_SUSPECT = 6, BLAME_OF_A_CULPRIT = 12 };

/* The longest that a job waits after running out of memory or disk. */
enum { LONGEST_SETBACK_SECONDS = 300 };

/* A job is silent while it saves, so it is given the time to write its memory to a slow disk. */
#define SLOWEST_BYTES_A_SECOND 20e6

#define SLURM_DEVICE "slurm"

/* A running job. Its times are clock_seconds(). */
struct slot {
    struct ticket ticket; /* its id is 0 if the slot is free */
    struct account *account;
    double time_limit, estimated_seconds;
    double earlier_seconds, earlier_progress; /* from before this attempt */
    double began, turn_began;
    double progress, announced;
    double unsaved_since; /* its last try at a checkpoint, if that failed; or 0 */
    bool is_pausing, is_being_cancelled;
    enum { STOP_NOT_SENT, STOP_IF_SAVED_SENT, STOP_SENT } stop;
};

/* One device, and the thread that looks after its worker. */
struct runner {
    struct queue *queue;
    const char *name; /* "gpu:0", "cpu" */
    enum device_kind kind;
    int index, slot_count;
    pthread_t thread;
    struct child worker; /* its pid is 0 between workers */
    enum runner_state { RUNNER_STARTING, RUNNER_READY, RUNNER_DOWN } state;
    char problem[ERROR_DETAIL_SIZE]; /* why it is down */
    char model[256];
    int64_t memory;    /* 0 until a worker has said */
    int64_t available; /* of that, what other programs leave */
    int threads;
    double listening_since; /* 0 unless its thread is waiting for the worker's next word */
    bool is_hung;
    int64_t deaths;
    struct slot slots[GPU_SLOTS];
};

extern const char *const runner_state_names[];

/* Slurm, which has no runner and no slots. queue/slurm/ looks after it. */
struct cluster {
    struct launch *launches;
    enum runner_state state;
    char problem[ERROR_DETAIL_SIZE]; /* why it is down */
    int64_t deaths;
    bool may_have_strays;   /* Slurm jobs that belong to no launch */
    atomic_bool has_litter; /* directories likewise */
    bool has_threads;
    pthread_t talker, watcher;
};

/* All that the queue keeps about one user. */
struct account {
    struct account *next;
    int64_t user;
    struct share shares[DEVICE_KINDS];
    double total_seconds[DEVICE_KINDS];
    struct line lines[DEVICE_KINDS];
    int64_t jobs[JOB_STATES];
    int64_t stored_bytes, promised_bytes;
    int watchers, planners;
};

struct queue {
    struct queue_settings settings;
    struct db_pool *readers;
    int closing; /* a descriptor that becomes readable when the queue quiesces */
    _Atomic int64_t disk_free;
    pthread_t scheduler, planner, housekeeper;

    pthread_mutex_t removing; /* around the removal of one directory, with neither other lock held */

    pthread_mutex_t writing;
    struct db *db;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* a job, or a runner */
    struct runner *runners; /* the GPUs, and last the CPU */
    int runner_count;
    struct cluster cluster;
    struct account *accounts;
    double charged; /* when the accounts last were */
    struct watcher *watchers;
    int watcher_count, planners;
    struct arrival *arrivals;
    const struct change *committing;
    bool draining, quiet;
    bool has_news_for_planner; /* an unplanned job has changed */
};

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare
#define FOR_EACH_RUNNER(runner, queue) \
    for (struct runner *runner = (queue)->runners; runner < (queue)->runners + (queue)->runner_count; runner++)

#define FOR_EACH_BUSY_SLOT(slot, runner)                                                             \
    for (struct slot *slot = (runner)->slots; slot < (runner)->slots + (runner)->slot_count; slot++) \
        if (slot->ticket.id != 0)
// NOLINTEND(bugprone-macro-parentheses)

/* change.c: the only way to write to the database while the daemon runs. None of these wants `lock`. */

struct change {
    struct queue *queue;
    struct db *db;
    struct arena arena;
    struct error *error;
    struct edit *first, *last;
    const bool *draining; /* what that becomes, or NULL */
};

/* It may be called again after a failure, so it keeps all that it does inside the change. */
typedef bool change_maker(struct change *change, void *context);

/* Runs `make` in a transaction, and then brings memory up to date and tells the watchers. On a full disk it draws on
 * the reserve, so that jobs can still be ended and deleted. */
bool queue_change(struct queue *queue, change_maker *make, void *context, struct error *error);

/* The same without the reserve, for a caller who holds `writing`. */
bool change_try(struct queue *queue, change_maker *make, void *context, struct error *error);

bool change_get(struct change *change, int64_t id, struct job_record *job);
bool change_add(struct change *change, struct job_record *job, const char *spec, struct ids after);
bool change_save(struct change *change, const struct job_record *job);
bool change_delete(struct change *change, struct job_record *job);

/* states.c. The only way to change a job's state. It saves the whole record, and sees to the jobs that wait for it. */
bool change_move(struct change *change, struct job_record *job, enum job_state to);

/* For a running job that has stopped: it goes back in line, unless its owner asked otherwise or its time is up. */
bool change_put_back(struct change *change, struct job_record *job);

/* Puts a job back in line, to wait a while for what it `lacked`. */
bool change_set_back(struct change *change, struct job_record *job, const char *lacked);

/* scheduler.c. Gets a queued job's directory ready for a worker. If that cannot be, the job is set back or fails. */
bool change_prepare(struct change *change, struct job_record *job, bool *is_ready);

/* From here on, a function wants `lock` held unless it says otherwise. */

/* change.c. Waits until memory agrees with a record that was just read from the database. */
void queue_catch_up(struct queue *queue, const struct job_record *job);

/* queue.c. Lets go of the lock for so long, or until the queue quiesces. */
void queue_pause(struct queue *queue, double seconds);

/* accounts.c */
struct account *account_of(struct queue *queue, int64_t user);
void accounts_release(void *queue);

/* Counts a job into its owner's totals and line, or with a `sign` of -1 takes it out again. */
void accounts_enter(struct queue *queue, const struct job_record *job, int sign);
bool accounts_load(struct queue *queue, struct error *error);

/* Charges the time since the last call to the running jobs. Call it before any slot is taken or freed. */
void accounts_charge(struct queue *queue);
struct usage account_usage(const struct account *account);

/* A user who stores more than their quota may finish jobs, but not begin any. */
bool place_fits_quota(const struct queue *queue, const struct account *account, const struct place *place);

/* Whether a user may have so much more. */
bool account_check_quota(struct queue *queue, int64_t user, int64_t jobs, int64_t bytes, struct error *error);

enum device_kind kind_of(const struct job_record *job);
struct ticket ticket_of(const struct job_record *job);
struct place place_of(const struct job_record *job);

/* slots.c */
bool runner_serves(const struct runner *runner, const char *target);
int runner_count_jobs(struct runner *runner);
int queue_count_running(struct queue *queue);
struct device_picture runner_picture(struct runner *runner);
struct slot *runner_slot(struct runner *runner, int64_t id);
struct slot *queue_find_slot(struct queue *queue, int64_t id);

/* Makes the slots agree with a job's record, and starts the job if it has just got one. */
void slots_follow(struct queue *queue, const struct job_record *job);
void slot_stop(const struct runner *runner, struct slot *slot, bool only_if_saved);
double slot_run_seconds(const struct slot *slot);
bool slot_is_out_of_time(const struct slot *slot);
double slot_eta(const struct slot *slot);

/* scheduler.c. The thread wants no lock. */
void *scheduler_run(void *queue);
bool place_is_set_back(const struct place *place, int64_t now);
bool place_fits_disk(const struct queue *queue, const struct place *place);

/* late_plans.c. Likewise. */
void *planner_run(void *queue);

/* runner.c. Likewise. */
void *runner_run(void *runner);
void runner_end_hung_worker(struct runner *runner);

/* outcome.c. These let go of the lock meanwhile. */
void outcome_of_checkpoint(struct runner *runner, struct slot *slot, double progress);
void outcome_of_attempt(struct runner *runner, struct slot *slot, const cJSON *ending);
void outcome_of_death(struct runner *runner, struct slot *slot, const char *how, int blame);

/* view.c */
void view_complete(struct queue *queue, struct arena *arena, struct job_view *view);

/* The forecast for a long job that may run on any local device of a kind. It is 0 if the job could start now. */
double view_seconds_to_start(struct queue *queue, enum device_kind kind, const struct ticket *ticket);

/* slurm/launches.c. Makes the launches agree with a job's record, which is all zero if the job is deleted. */
void cluster_follow(struct queue *queue, int64_t id, const struct job_record *job);
void cluster_release(void *queue);
int cluster_count_running(const struct queue *queue);
void cluster_add_ids(const struct queue *queue, struct buffer *ids);
void cluster_describe(const struct queue *queue, cJSON *device);

/* What a job in line for Slurm waits for, whatever its place (or NULL), and otherwise. */
const char *cluster_obstacle(const struct queue *queue, struct arena *arena);
const char *cluster_delay(const struct queue *queue, struct arena *arena);

/* For a job with a launch. True if it runs and cannot be saved. */
bool cluster_complete_view(struct queue *queue, struct arena *arena, struct job_view *view);

/* slurm/squeue.c and slurm/follow.c. The threads want no lock. */
void *cluster_talk(void *queue);
void *cluster_watch(void *queue);

/* watch.c */
void queue_announce(struct queue *queue, struct job_event *event);

/* The rest want no lock. */

/* removal.c */
/* Removes the directories of deleted jobs, but for those that another job has yet to collect from. */
bool removal_finish(struct queue *queue, struct error *error);
void removal_clean_up(struct queue *queue);

/* bulk.c. Acts on the jobs that match a filter, newest first, and counts those that it acted on. */
struct bulk_action {
    /* Asked within the change, since a job may have moved on after the search. */
    bool (*applies)(const struct job_record *job, const struct job_filter *filter);
    bool (*act)(struct change *change, struct job_record *job);
    void (*after_commit)(struct queue *queue, struct ids acted_on); /* may be NULL */
};

bool queue_act_on_all(struct queue *queue, struct job_filter filter, const struct bulk_action *action, int64_t *count,
                      struct error *error);

/* intake.c. Checks that a job which another waits for can still be done. */
bool intake_check_awaited(const struct job_record *job, const char *pointer, struct error *error);

/* The same for each job in "after", which must exist. Keeps those that are not done yet. */
bool intake_check_after(struct db *db, struct arena *arena, struct ids *after, struct error *error);

/* plans.c */
struct plan_request {
    struct arena *arena;
    int64_t owner;
    const char *target;
    const char *directory; /* NULL for a job that reads nothing, which is then planned in this process */
    struct job *job;       /* as it was read */
    bool is_early;
};

/* The job's report, if it can run and fits the device and the disk. */
cJSON *plan_make(struct queue *queue, const struct plan_request *request, struct error *error);

/* Fills in what a job's record has of its report. `input_bytes` is what the job stores already. */
void plan_enter(struct arena *arena, const cJSON *report, int64_t input_bytes, struct job_record *job);

/* sources.c. Checks the jobs that a submission reads from, has it wait for them, and takes what they have so far. */
bool sources_take(struct queue *queue, struct submission *submission, const struct job *job, struct error *error);

/* Links into `directory` all that `job` reads of another that is done. */
bool sources_link(struct queue *queue, const struct job *job, int64_t source, const char *directory,
                  struct error *error);

/* storage.c */
/* Also fills in settings->job_data. */
bool storage_claim(struct arena *arena, struct queue_settings *settings, struct error *error);
bool storage_recover(struct queue *queue, struct error *error);
const char *storage_path(const struct queue *queue, struct arena *arena, int64_t id, const char *name);

/* Moves a directory to the one place from which it is kept if the job exists after a crash, and removed if not. */
bool storage_stage_as(const struct queue *queue, const char *directory, int64_t id, struct error *error);

/* Moves it on from there if it is still there, or removes it. */
bool storage_settle(const struct queue *queue, int64_t id, bool job_exists, struct error *error);

/* disk.c */
int64_t disk_measure(struct queue *queue);
void disk_fill_reserve(struct queue *queue);

/* False if there is none left. */
bool disk_draw_on_reserve(const struct queue *queue);

/* Takes back what is left of the last piece, before whatever filled the disk takes it. */
void disk_repay_reserve(const struct queue *queue);
