#include "sim/atoms/particle_xyz.h"

#include "sim/atoms/particle_file.h"
#include "sim/atoms/walk.h"

#include <inttypes.h>
#include <string.h>

/* Enough that the pattern of the file is that of the particle, at the tightest tolerance. */
enum { DECIMALS = 12 };
#define DECIMAL_UNITS 1000000000000

enum { LONGEST_COORDINATE = 16 + DECIMALS, LONGEST_FRAME_HEAD = 512, LINES_AT_A_TIME = 256 };

/* What an atom's line has before its position, and after it. */
struct line_ends {
    const char *front, *back;
};

/* A site has a line for each occupant. The first column is always a plain element, so that any program can read the
 * file, and further columns are there only if some site needs them. */
struct layout {
    bool has_scatterers, has_occupancies;
    struct line_ends (*lines)[SITE_MOST_OCCUPANTS]; /* for each kind */
};

struct writing {
    struct particle_file file;
    struct attachment_pick pick;
    struct error *error;

    int64_t next_point;
    struct arena *arena; /* of the point that is being written */
    struct particle_record record;
    struct layout layout;

    int64_t next_frame, end_frame;
    struct walk walk;
    int32_t next_cell; /* of the walk's run */
};

static struct line_ends line_ends_of(const struct occupant *occupant, const struct layout *layout, struct arena *arena)
{
    struct buffer *back = buffer_new(arena, BUFFER_NO_CEILING);
    if (layout->has_scatterers)
        buffer_printf(back, " %s", species_label(arena, occupant->species));
    if (layout->has_occupancies) {
        buffer_add_char(back, ' ');
        buffer_add_number(back, occupant->occupancy);
    }
    buffer_add_char(back, '\n');
    return (struct line_ends){element_symbol(occupant->species.element), back->data};
}

static struct layout layout_of(const struct site_kind *kinds, int count, struct arena *arena)
{
    struct layout layout = {.lines = arena_alloc(arena, (size_t)count * sizeof *layout.lines)};
    for (const struct site_kind *kind = kinds; kind < kinds + count; kind++) {
        for (const struct occupant *each = kind->occupants; each < kind->occupants + kind->count; each++) {
            layout.has_scatterers |= each->species.charge != 0 || each->species.isotope != 0;
            layout.has_occupancies |= each->occupancy != 1;
        }
    }
    for (int kind = 0; kind < count; kind++)
        for (int i = 0; i < kinds[kind].count; i++)
            layout.lines[kind][i] = line_ends_of(&kinds[kind].occupants[i], &layout, arena);
    return layout;
}

/* Writes backwards from `end`, with a space in front and no zeros behind. printf() would take ten times as long. */
static char *put_coordinate(char *end, double coordinate)
{
    int64_t whole = (int64_t)fabs(coordinate);
    int64_t units = llrint((fabs(coordinate) - (double)whole) * DECIMAL_UNITS);
    whole += units / DECIMAL_UNITS;
    units %= DECIMAL_UNITS;
    bool is_negative = coordinate < 0 && (whole > 0 || units > 0);
    int decimals = DECIMALS;
    for (; decimals > 1 && units % 10 == 0; decimals--)
        units /= 10;
    for (; decimals > 0; decimals--, units /= 10)
        *--end = (char)('0' + units % 10);
    *--end = '.';
    do
        *--end = (char)('0' + whole % 10);
    while (whole /= 10);
    if (is_negative)
        *--end = '-';
    *--end = ' ';
    return end;
}

static void add_lines(struct writing *writing, struct buffer *out)
{
    const struct walk *walk = &writing->walk;
    int kind = walk->particle->kinds[walk->site];
    const struct line_ends *lines = writing->layout.lines[kind];
    int32_t end = LESSER(walk->run.end, writing->next_cell + LINES_AT_A_TIME);
    for (; writing->next_cell < end; writing->next_cell++) {
        struct position position = walk_position(walk, writing->next_cell);
        char numbers[3 * LONGEST_COORDINATE];
        char *start = numbers + sizeof numbers;
        for (int axis = 2; axis >= 0; axis--)
            start = put_coordinate(start, position.at[axis]);
        for (int i = 0; i < writing->record.site_kinds[kind].count; i++) {
            buffer_add_text(out, lines[i].front);
            buffer_add(out, start, (size_t)(numbers + sizeof numbers - start));
            buffer_add_text(out, lines[i].back);
        }
    }
}

static void begin_frame(struct writing *writing, struct buffer *out)
{
    const struct particle_record *record = &writing->record;
    const struct particle *particle = &record->particles[writing->next_frame];
    int64_t count = 0;
    for (struct walk walk = walk_from(particle, 0); walk_on(&walk);)
        count += (int64_t)(walk.run.end - walk.run.first) * record->site_kinds[particle->kinds[walk.site]].count;
    buffer_printf(out, "%" PRId64 "\nProperties=species:S:1:pos:R:3%s%s", count,
                  writing->layout.has_scatterers ? ":scatterer:S:1" : "",
                  writing->layout.has_occupancies ? ":occupancy:R:1" : "");
    if (*record->title)
        buffer_printf(out, " sweep=\"%s\"", record->title);
    if (record->frame_count > 1)
        buffer_printf(out, " frame=%" PRId64, writing->next_frame);
    buffer_add_char(out, '\n');
    writing->walk = walk_from(particle, 0);
    writing->next_cell = 0;
    writing->next_frame++;
}

static bool pick_frames(struct writing *writing)
{
    int64_t count = writing->record.frame_count;
    int64_t frame = writing->pick.frame;
    bool takes_one = writing->pick.has_frame && count > 0;
    if (takes_one && (frame < -count || frame >= count))
        return fail(writing->error, ERROR_MALFORMED,
                    "frame is %" PRId64 ", but must be from %" PRId64 " to %" PRId64 ".", frame, -count, count - 1);
    writing->next_frame = takes_one ? (frame + count) % count : 0;
    writing->end_frame = takes_one ? writing->next_frame + 1 : count;
    return true;
}

/* Goes on to the next of the picked points that has frames, if there is one. */
static bool begin_point(struct writing *writing)
{
    struct particle_record *record = &writing->record;
    arena_release(writing->arena);
    *record = (struct particle_record){0};
    writing->walk = (struct walk){0};
    writing->next_cell = 0;
    int64_t end = LESSER(writing->file.point_count, writing->pick.point_count);
    for (; record->frame_count == 0 && writing->next_point < end; writing->next_point++)
        if (writing->pick.has_point[writing->next_point] &&
            !particle_file_read(&writing->file, writing->next_point, record, writing->arena, writing->error))
            return false;
    if (record->frame_count > 0)
        writing->layout = layout_of(record->site_kinds, record->kind_count, writing->arena);
    return pick_frames(writing);
}

static bool add_more(struct attachment_stream *stream)
{
    struct writing *writing = stream->state;
    if (writing->next_cell < writing->walk.run.end)
        add_lines(writing, stream->out);
    else if (writing->walk.particle && walk_on(&writing->walk))
        writing->next_cell = writing->walk.run.first;
    else if (writing->next_frame < writing->end_frame)
        begin_frame(writing, stream->out);
    else if (writing->record.frame_count > 0)
        return begin_point(writing);
    else
        stream->has_ended = true;
    return true;
}

static bool open_stream(struct attachment_stream *stream, struct arena *arena, const char *path,
                        struct attachment_pick pick, struct error *error)
{
    struct writing *writing = stream->state = arena_alloc(arena, sizeof *writing);
    *writing = (struct writing){.pick = pick, .error = error, .arena = arena_within(arena)};
    stream->add_more = add_more;
    if (!particle_file_open(&writing->file, arena, path, error) || !begin_point(writing))
        return false;
    return writing->record.frame_count > 0 ||
           fail(error, ERROR_NOT_FOUND,
                "That point of the sweep failed, so it has no particle. See the job's warnings.");
}

static int64_t most_bytes(const char *path)
{
    struct arena arena = {0};
    struct particle_file file;
    int64_t bytes =
        particle_file_open(&file, &arena, path, &(struct error){0}) ? particle_file_download_bytes(&file) : -1;
    arena_release(&arena);
    return bytes;
}

static bool has_a_shape(const cJSON *spec)
{
    return cJSON_IsObject(json_get(json_get(spec, "structure"), "shape"));
}

static const struct attachment_form runs_form = {"particle.runs", most_bytes, open_stream};

const struct attachment particle_attachment = {
    .name = "particle.xyz",
    .description = "The atoms that the shape cut, as extended XYZ",
    .media_type = "chemical/x-xyz",
    .is_promised = has_a_shape,
    .joins_points = true,
    .form = &runs_form,
};

static int64_t most_bytes_of_frame(const struct cluster *cluster, const struct structure *structure,
                                   const struct layout *layout)
{
    size_t numbers = 0;
    for (int axis = 0; axis < 3; axis++) {
        double farthest = fmax(-cluster->bounds.low[axis], cluster->bounds.high[axis]);
        numbers += strlen(" -0.") + (size_t)log10(farthest + 1) + DECIMALS;
    }
    int64_t bytes = LONGEST_FRAME_HEAD;
    for (int kind = 0; kind < structure->kind_count; kind++) {
        const struct line_ends *lines = layout->lines[kind];
        for (int i = 0; i < structure->site_kinds[kind].count; i++)
            bytes += cluster->kind_counts[kind] * (int64_t)(strlen(lines[i].front) + numbers + strlen(lines[i].back));
    }
    return bytes;
}

bool particle_xyz_store(const struct atoms *atoms, struct run *run)
{
    const struct structure *structure = &atoms->structure;
    struct layout layout = layout_of(structure->site_kinds, structure->kind_count, run->arena);
    int64_t bytes = 0;
    for (int64_t frame = 0; frame < structure->frame_count; frame++)
        bytes += most_bytes_of_frame(&atoms->clusters[frame], structure, &layout);
    const char *path = attachment_path(run->arena, run->job->directory, &particle_attachment);
    return particle_file_add(path, atoms, run->job, bytes, run->error);
}
