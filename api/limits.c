/* The `limits` of /v1/status. A test holds docs/limits.md to them. */
#include "api/handlers.h"

#include "formats/structures/structure.h"
#include "formats/structures/unpack.h"
#include "sim/atoms/particle.h"
#include "sim/range.h"
#include "sim/sweep/sweep.h"

static const struct limit fixed_limits[] = {
    {"connections", MOST_CONNECTIONS},
    {"requests_of_a_user", MOST_REQUESTS_OF_A_USER},
    {"waiting_requests", MOST_WATCHERS},
    {"waiting_requests_of_a_user", MOST_WATCHERS_OF_A_USER},
    {"wait_seconds", LONGEST_WAIT},
    {"first_idle_seconds", FIRST_IDLE_SECONDS},
    {"idle_seconds", IDLE_SECONDS},
    {"header_bytes", CONNECTION_BYTES},
    {"listed_jobs", MOST_LISTED},
    {"job_bytes", MOST_JOB_BYTES},
    {"json_nesting", JSON_DEEPEST_NESTING},
    {"files", MOST_FILES},
    {"file_name_bytes", LONGEST_FILE_NAME},
    {"plan_seconds", PLAN_CPU_SECONDS},
    {"plan_memory_bytes", PLAN_MEMORY_BYTES},
    {"constants", KEY_MOST_CONSTANTS},
    {"expression_length", EXPRESSION_LONGEST_PROGRAM},
    {"expression_nesting", EXPRESSION_DEEPEST_NESTING},
    {"expression_operands", EXPRESSION_DEEPEST_STACK},
    {"range_values", RANGE_MOST_VALUES},
    {"sweep_names", SWEEP_MOST_NAMES},
    {"sweep_points", SWEEP_MOST_POINTS},
    {"sweep_check_seconds", SWEEP_MOST_SECONDS},
    {"grid_points", GRID_MOST_POINTS},
    {"grid_points_on_an_axis", GRID_MOST_POINTS_ON_AXIS},
    {"steps", TIMELINE_MOST_STEPS},
    {"atoms", STRUCTURE_MOST_ATOMS},
    {"frames", STRUCTURE_MOST_FRAMES},
    {"site_kinds", STRUCTURE_MOST_KINDS},
    {"site_occupants", SITE_MOST_OCCUPANTS},
    {"coordinate", STRUCTURE_FARTHEST},
    {"gzip_bytes", (double)UNPACK_MOST_GIB *GIB},
    {"gzip_ratio", UNPACK_MOST_RATIO},
    {"particle_atoms", PARTICLE_MOST_ATOMS},
    {"particle_rows", PARTICLE_MOST_ROWS},
    {"where_operations", WHERE_MOST_OPERATIONS},
    {"where_pieces", WHERE_MOST_RUNS},
    {0},
};

static void add_limits(cJSON *object, const struct limit *limits)
{
    for (const struct limit *limit = limits; limit && limit->name; limit++)
        json_set_number(object, limit->name, limit->value);
}

void describe_limits(const struct request *request, cJSON *limits)
{
    const struct queue_settings *settings = queue_settings_of(request->queue);
    add_limits(limits, fixed_limits);
    for (const struct job_type *const *type = job_types; *type; type++)
        add_limits(limits, (*type)->limits);
    json_set_number(limits, "upload_bytes", (double)request->settings->most_upload_bytes);
    if (settings->most_queued > 0)
        json_set_number(limits, "queued_jobs_of_a_user", (double)settings->most_queued);
    if (settings->most_stored_bytes > 0)
        json_set_number(limits, "stored_bytes_of_a_user", (double)settings->most_stored_bytes);
}
