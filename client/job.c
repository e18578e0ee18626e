#include "client/job.h"

#include "base/clock.h"
#include "client/interrupt.h"
#include "client/request.h"
#include "client/table.h"
#include "client/terminal.h"

#include <math.h>
#include <string.h>

/* Between two looks at a job. Its end is seen at once whatever these are, since the daemon holds the answer for it. */
#define SECONDS_FOR_A_BAR 0.25
#define SECONDS_FOR_A_LOG 10.0

int64_t job_id(const cJSON *job)
{
    double id = json_get_number(job, "id", 0);
    return id > 0 && id < 1e15 ? (int64_t)id : 0;
}

bool job_is(const cJSON *job, const char *state)
{
    return strcmp(json_get_string(job, "state", ""), state) == 0;
}

bool job_has_ended(const cJSON *job)
{
    return job_is(job, "done") || job_is(job, "failed") || job_is(job, "cancelled");
}

const char *job_outlook(struct arena *arena, const cJSON *job)
{
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    double place = json_get_number(job, "queue_position", 0);
    double left = json_get_number(job, "eta_seconds", -1);
    if (job_is(job, "running"))
        buffer_printf(text, ", on %s", cell_of_member(arena, job, "device"));
    if (json_get_string(job, "requested", NULL))
        buffer_printf(text, ", about to %s", cell_of_member(arena, job, "requested"));
    if (place > 0)
        buffer_printf(text, ", number %.0f", place);
    if (left >= 0 && !job_has_ended(job))
        buffer_printf(text, ", %s left", text_of_seconds(arena, fmax(ceil(left), 1)));
    if (json_get_string(job, "waiting_for", NULL))
        buffer_printf(text, ", waiting for %s", cell_of_member(arena, job, "waiting_for"));
    return text->data + LESSER(text->length, strlen(", "));
}

static bool has_warning(const cJSON *job, const cJSON *warning)
{
    FOR_EACH_MEMBER (other, json_get(job, "warnings"))
        if (cJSON_Compare(other, warning, true))
            return true;
    return false;
}

void job_say_warnings(const cJSON *job, const cJSON *earlier, const char *label)
{
    FOR_EACH_MEMBER (warning, json_get(job, "warnings"))
        if (cJSON_IsString(warning) && !has_warning(earlier, warning))
            say("%s: %s", label, warning->valuestring);
}

const char *job_ending(struct arena *arena, const cJSON *job)
{
    const char *id = cell_of_member(arena, job, "id");
    const char *error = json_get_string(job, "error", NULL);
    if (job_is(job, "done"))
        return arena_printf(arena, "Job %s is done, after %s on %s.", id,
                            text_of_seconds(arena, json_get_number(job, "run_seconds", 0)),
                            cell_of_member(arena, job, "device"));
    if (job_is(job, "failed"))
        return arena_printf(arena, "Job %s failed%s%s", id, error ? ": " : ".", error ? error : "");
    return arena_printf(arena, "Job %s was cancelled%s%s", id, error ? ": " : ".", error ? error : "");
}

void job_print_summary(struct arena *arena, const cJSON *job)
{
    struct table *table = table_new(arena, "  ");
    FOR_EACH_MEMBER (value, json_get(job, "summary"))
        table_add(table, value->string, cell_of(arena, value));
    table_print(table);
}

cJSON *job_await(struct simq *simq, struct arena *arena, int64_t id, double seconds)
{
    double start = clock_seconds();
    struct request request = {.path = job_path(arena, id, arena_printf(arena, "?wait=%g", seconds))};
    cJSON *job = request_json(simq, arena, &request);
    /* A user may have only so many requests waiting, and may have started more simqs than that. */
    if (!job && request.status == HTTP_TOO_MANY)
        job = request_get(simq, arena, job_path(arena, id, ""));
    /* That answer comes early, as does that of a daemon that is stopping. */
    if (job && !job_has_ended(job))
        interrupt_sleep(start + fmin(seconds, 1) - clock_seconds());
    return job;
}

/* A terminal gets a bar. A log gets a line for each new state, and for each tenth of the way. */
static void show_progress(struct arena *arena, const cJSON *job, const char *label, struct buffer *last_shown)
{
    const char *state = cell_of_member(arena, job, "state");
    const char *outlook = job_outlook(arena, job);
    double progress = json_get_number(job, "progress", 0);
    if (terminal_is_live()) {
        bool has_bar = job_is(job, "running") || progress > 0;
        terminal_progress(arena_printf(arena, "%s: %s", label, state), has_bar ? progress : (double)NAN, outlook);
        return;
    }
    const char *stage =
        arena_printf(arena, "%s %g %s", state, floor(10 * progress), json_get_string(job, "waiting_for", ""));
    if (strcmp(stage, last_shown->data) != 0)
        note("%s: %s, %.0f%%%s%s", label, state, floor(100 * progress), *outlook ? ", " : "", outlook);
    buffer_truncate(last_shown, 0);
    buffer_add_text(last_shown, stage);
}

cJSON *job_follow(struct simq *simq, struct arena *arena, int64_t id, const char *label)
{
    struct buffer *last_shown = buffer_new(arena, BUFFER_NO_CEILING);
    for (double seconds = SECONDS_FOR_A_BAR;;) {
        struct arena scratch = {0};
        cJSON *job = job_await(simq, &scratch, id, seconds);
        if (!job || job_has_ended(job)) {
            job = job ? json_own(arena, cJSON_Duplicate(job, true)) : NULL;
            if (job && !job_is(job, "done"))
                simq->exit_code = GREATER(simq->exit_code, EXIT_JOB_FAILED);
            arena_release(&scratch);
            return job;
        }
        show_progress(&scratch, job, label, last_shown);
        /* Each answer has the whole spec, so a job with long lists in it is asked for less often. */
        double megabytes = (double)strlen(json_text(&scratch, job)) / MIB;
        seconds = fmin(terminal_is_live() ? SECONDS_FOR_A_BAR + megabytes : SECONDS_FOR_A_LOG, SECONDS_FOR_A_LOG);
        arena_release(&scratch);
    }
}
