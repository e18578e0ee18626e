#include "sim/sweep/survey.h"

#include "sim/sweep/sweep.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* A short trial tells the pace. */
#define TRIAL_SECONDS 2.0

/* Not the time on the wall, so that a busy box refuses nothing that an idle one accepts. */
static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct survey survey_begin(const struct job *job)
{
    return (struct survey){job, processor_seconds()};
}

bool survey_note_failure(struct survey *survey, const struct error *error)
{
    if (survey->failures++ == 0)
        survey->first_failure = *error;
    survey->failures_differ |= strcmp(survey->first_failure.detail, error->detail) != 0;
    return error->kind == ERROR_INVALID;
}

static bool fail_as_first(const struct survey *survey, struct error *error)
{
    const struct job *job = survey->job;
    *error = survey->first_failure;
    /* A mistake that is the same at every point has nothing to do with the sweep. */
    return survey->failures_differ && fail_at(error, error->field, "No point of the sweep can run. For %s: %s",
                                              sweep_point_text(job->sweep, 0, job->arena), error->detail);
}

bool survey_check_any_good(const struct survey *survey, struct error *error)
{
    return survey->failures < survey->job->point_count || fail_as_first(survey, error);
}

bool survey_check_pace(struct survey *survey, int64_t done, struct error *error)
{
    const struct job *job = survey->job;
    if (job->is_accepted || done == job->point_count)
        return true;
    /* The first good point reads the files for all the others, and so says nothing of their pace. */
    if (survey->untimed == 0 && done > survey->failures) {
        survey->untimed = done;
        survey->began = processor_seconds();
        return true;
    }
    double spent = processor_seconds() - survey->began;
    double whole = spent / (double)(done - survey->untimed) * (double)(job->point_count - survey->untimed);
    if (spent < TRIAL_SECONDS || whole <= SWEEP_MOST_SECONDS)
        return true;
    if (survey->failures == done && !survey->failures_differ)
        return fail_as_first(survey, error);
    return fail_at(error, "/sweep",
                   "Checking these %" PRId64 " points would take about %.0f s, and the limit is %g s. Split the sweep "
                   "into several jobs.",
                   job->point_count, whole, SWEEP_MOST_SECONDS);
}
