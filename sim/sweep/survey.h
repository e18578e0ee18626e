/* Going through all the points of a sweep before it is accepted, within a limit on time. */
#pragma once

#include "sim/job.h"

struct survey {
    const struct job *job;
    double began;
    int64_t untimed; /* the points that were done by then */
    int64_t failures;
    struct error first_failure;
    bool failures_differ;
};

struct survey survey_begin(const struct job *job);

/* Counts the failure of a point, which is in `error`. False if it is not the point's own fault. */
bool survey_note_failure(struct survey *survey, const struct error *error);

/* Each sets `error` and returns false: if every point has failed, or if the pace of the first `done` is too slow. */
bool survey_check_any_good(const struct survey *survey, struct error *error);
bool survey_check_pace(struct survey *survey, int64_t done, struct error *error);
