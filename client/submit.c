/* simq submit and simq run */
#include "client/commands.h"

#include "base/text.h"
#include "client/choice.h"
#include "client/get.h"
#include "client/job.h"
#include "client/job_file.h"
#include "client/request.h"
#include "client/table.h"
#include "client/terminal.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

/* Every try carries the same key, so the daemon makes one job of them however many arrive. */
static const char *key_of(struct simq *simq)
{
    const char *given = option_value(&simq->line, OPTION_KEY);
    for (const char *c = given; c && *c; c++) {
        if (!isgraph((unsigned char)*c)) {
            error_set(&simq->error, ERROR_INVALID, NULL, "--key takes one word of ASCII.");
            return NULL;
        }
    }
    uint64_t random[2];
    if (!given && getentropy(random, sizeof random) != 0) {
        error_set_errno(&simq->error, "Cannot get a random key for the job");
        return NULL;
    }
    return given ? given : arena_printf(simq->arena, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
}

static bool prepare(struct simq *simq, struct request *request)
{
    const struct command_line *line = &simq->line;
    cJSON *job = job_file_read(simq, line->words[0]);
    const cJSON *uploads =
        job ? uploads_gather(simq, job, line->words[0], line->words + 1, line->word_count - 1) : NULL;
    const char *key = uploads ? key_of(simq) : NULL;
    if (!key)
        return false;
    *request = (struct request){
        .method = "POST",
        .path = option_given(line, OPTION_DRY_RUN) ? "/v1/jobs?dry_run=1" : "/v1/jobs",
        .json = json_text(simq->arena, job),
        .uploads = uploads,
        .key = key,
        .label = "Sending",
        .is_slow = true,
    };
    /* This finds a wrong address or token before anything is sent. Past it, a broken connection is worth waiting out.
     */
    return request_get(simq, simq->arena, "/v1/me") != NULL;
}

static bool estimate(struct simq *simq, struct request *request)
{
    struct arena *arena = simq->arena;
    const cJSON *report = request_json(simq, arena, request);
    if (!report)
        return false;
    job_say_warnings(report, NULL, "warning");
    if (simq->json) {
        print_json(report);
        return true;
    }
    const cJSON *cost = json_get(report, "estimate");
    struct table *table = table_new(arena, "  ");
    table_add(table, "device", cell_of_member(arena, cost, "device"));
    table_add(table, "time", text_of_seconds(arena, json_get_number(cost, "seconds", 0)));
    table_add(table, "memory", text_of_bytes(arena, json_get_number(cost, "memory_bytes", 0)));
    table_add(table, "results", text_of_bytes(arena, json_get_number(cost, "result_bytes", 0)));
    print("The job can run, and was not queued. The estimate:");
    table_print(table);
    return true;
}

static const cJSON *submit(struct simq *simq, struct request *request)
{
    const cJSON *job = request_json(simq, simq->arena, request);
    /* The daemon judges a job only after it has looked for its key, but it refuses for a full disk before. */
    simq->is_in_doubt = !job && request->was_unanswered && request->status != HTTP_INVALID_JOB;
    if (simq->is_in_doubt)
        simq->advice = arena_printf(simq->arena,
                                    "The job may have arrived or not.\n"
                                    "  To see:  %s --mine\n"
                                    "  To go on without making two, repeat the command with:  --key %s\n",
                                    simq_command(simq, "ls"), shell_word(simq->arena, request->key));
    if (!job)
        return NULL;
    simq->job = job_id(job);
    if (request->status == HTTP_OK && !request->was_unanswered)
        note("A job was sent with this key before: it is job %" PRId64 ".", simq->job);
    else if (strcmp(simq->line.command, "run") == 0)
        note("Submitted job %" PRId64 ".", simq->job);
    job_say_warnings(job, NULL, "warning");
    return job;
}

bool command_submit(struct simq *simq)
{
    struct request request;
    if (!prepare(simq, &request))
        return false;
    if (option_given(&simq->line, OPTION_DRY_RUN))
        return estimate(simq, &request);
    const cJSON *job = submit(simq, &request);
    if (job && simq->json)
        print_json(job);
    else if (job)
        print("%" PRId64, simq->job);
    return job != NULL;
}

bool command_run(struct simq *simq)
{
    const char *folder = option_value(&simq->line, OPTION_OUTPUT);
    if (folder && strcmp(folder, "-") == 0)
        return fail(&simq->error, ERROR_INVALID, "run saves several files, so it needs a folder for --output.");
    struct request request;
    if (!choice_check_options(simq, 0) || !prepare(simq, &request))
        return false;
    if (option_given(&simq->line, OPTION_DRY_RUN))
        return estimate(simq, &request);

    cJSON *inputs = json_own(simq->arena, cJSON_Duplicate(request.uploads, true));
    json_set_string(inputs, "", simq->line.words[0]); /* no upload has the empty name */
    const cJSON *job = submit(simq, &request);
    return job && get_when_done(simq, &(struct wish){.inputs = inputs}, job);
}
