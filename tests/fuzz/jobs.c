/* Expressions, and jobs from their JSON to their plan or to their end. */
#include "base/clock.h"
#include "base/files.h"
#include "base/trees.h"
#include "sim/directory.h"
#include "sim/expression/block.h"
#include "sim/expression/print.h"
#include "tests/fuzz/targets.h"
#include "worker/attempt.h"

#include <string.h>

/* A job is run if it is estimated to be smaller than this, and is stopped if it takes far longer. */
#define RUN_SECONDS 0.02
#define RUN_BYTES 1e7
#define PATIENCE_SECONDS 0.5

void take_expression(struct arena *arena, struct buffer *input)
{
    const struct constants constants = {2, (const char *[]){"a", "width"}, (double[]){-2.5, 0}};
    enum expression_scope scope =
        input->length % 2 ? EXPRESSION_OF_POSITION_AND_TIME : EXPRESSION_OF_POSITION_AND_TEMPERATURE;
    struct expression expression;
    struct error error;
    if (!is_accepted(expression_parse(&expression, arena, input->data, &constants, scope, &error), &error))
        return;
    expression_print(buffer_new(arena, BUFFER_NO_CEILING), "name", &expression);

    double points[][3] = {{0, 0, 0}, {1.5, -2, 0.25}, {-1e300, 1e-300, 7}};
    const double temperatures[] = {0, 20, -300};
    struct complex128 values[COUNT_OF(points)];
    expression_at_block(&expression, points, 0.5, temperatures, COUNT_OF(points), values);
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        struct complex128 alone = expression_at_temperature(&expression, points[i], 0.5, temperatures[i]);
        promise(!isfinite(alone.re + alone.im) || (alone.re == values[i].re && alone.im == values[i].im));
    }
}

static struct job *plan_spec(struct arena *arena, cJSON *spec, bool is_for_gpu, struct error *error)
{
    struct job *job = arena_alloc(arena, sizeof *job);
    if (!spec || !job_read(job, arena, spec, error))
        return NULL;
    job->directory = work_directory();
    return job_plan(job, (struct machine){is_for_gpu, 1}, error) ? job : NULL;
}

/* The worker plans the filled-in spec again, and must come to the same one. */
struct job *plan_text(struct arena *arena, struct buffer *spec, bool is_for_gpu)
{
    struct error error;
    struct job *job = plan_spec(arena, json_parse(arena, spec, &error), is_for_gpu, &error);
    if (!is_accepted(job, &error))
        return NULL;
    promise(job->estimate.seconds >= 0 && job->estimate.memory_bytes >= 0 && job->estimate.result_bytes >= 0);
    const char *filled_in = json_text(arena, job->spec);
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(text, filled_in);
    struct job *again = plan_spec(arena, json_parse(arena, text, &error), is_for_gpu, &error);
    if (!again)
        promise_broken(__FILE__, __LINE__, error.detail);
    promise(strcmp(json_text(arena, again->spec), filled_in) == 0);
    return job;
}

void take_job(struct arena *arena, struct buffer *input)
{
    plan_text(arena, input, input->length % 2);
}

static bool goes_on(void *deadline, double progress)
{
    return clock_seconds() < *(double *)deadline;
}

static void saved(void *deadline, double progress, const struct error *failure)
{
    promise(!failure);
}

void take_run(struct arena *arena, struct buffer *input)
{
    static struct worker worker;
    struct error error;
    promise(*worker.platform || worker_start(&worker, 0, 1, &error));
    const struct job *job = plan_text(arena, input, false);
    if (!job || job->estimate.seconds > RUN_SECONDS ||
        job->estimate.memory_bytes + job->estimate.result_bytes > RUN_BYTES)
        return;

    const char *directory = arena_printf(arena, "%s/run", work_directory());
    promise(tree_remove(directory, &error) && directory_make(directory, &error));
    promise(file_replace(arena_printf(arena, "%s/" JOB_SPEC, directory), json_text(arena, job->spec), &error));
    double deadline = clock_seconds() + PATIENCE_SECONDS;
    const cJSON *ending =
        attempt_job(arena, &worker, directory, false, (struct run_watcher){goes_on, saved, &deadline, 60});
    if (json_get_number(ending, "kind", ERROR_INVALID) != ERROR_INVALID)
        promise_broken(__FILE__, __LINE__, json_get_string(ending, "error", ""));
}
