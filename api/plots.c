/* An array as a .png, and the options that the query gives for it. */
#include "api/results.h"

#include "formats/plot/plot.h"

#include <inttypes.h>
#include <math.h>

const char *const plot_parameters[] = {"width", "height", "log", "min", "max", "kind", "part", NULL};

static bool read_options(struct request *request, struct plot_options *options)
{
    int kind = 0;
    int part = 0;
    if (!query_integer(request, "width", PLOT_LEAST_SIDE, PLOT_GREATEST_SIDE, &options->width) ||
        !query_integer(request, "height", PLOT_LEAST_SIDE, PLOT_GREATEST_SIDE, &options->height) ||
        !query_flag(request, "log", &options->log) || !query_number(request, "min", &options->min) ||
        !query_number(request, "max", &options->max) || !query_choice(request, "kind", plot_kind_names, &kind) ||
        !query_choice(request, "part", plot_part_names, &part))
        return false;
    options->kind = (enum plot_kind)kind;
    options->part = (enum plot_part)part;
    if (options->min >= options->max)
        return fail(&request->error, ERROR_MALFORMED, "min is %g, but it must be below max, which is %g.", options->min,
                    options->max);
    if (options->log && (options->min <= 0 || options->max <= 0))
        return fail(&request->error, ERROR_MALFORMED, "On a log scale, min and max must be above 0.");
    return true;
}

bool reply_plot(struct request *request, const char *media_type, const struct slice *slice)
{
    struct arena *arena = &request->arena;
    const struct job_record *job = &request->job.record;
    struct plot_options options = {.width = 960, .height = 600, .min = NAN, .max = NAN};
    options.title = job->name && *job->name ? job->name : arena_printf(arena, "%s job %" PRId64, job->type, job->id);
    struct buffer *png = buffer_new(arena, BUFFER_NO_CEILING);
    return read_options(request, &options) && plot_png(slice, &options, png, &request->error) &&
           reply(request, MHD_HTTP_OK, media_type,
                 MHD_create_response_from_buffer(png->length, png->data, MHD_RESPMEM_PERSISTENT));
}
