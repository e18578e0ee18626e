#include "sim/atoms/file.h"

#include "sim/atoms/clusters.h"
#include "sim/atoms/frames_xyz.h"
#include "sim/atoms/overlaps.h"
#include "sim/atoms/particle_file.h"
#include "sim/atoms/particle_xyz.h"

#include <string.h>

/* Neither the file, its `elements` nor whether there is a shape can differ between the points of a sweep. */
struct kept_atoms {
    struct kept_atoms *next;
    const char *pointer;
    struct atoms atoms; /* of which only what planning fills in lasts */
    bool ok;
    struct error failure;
};

static bool settle_cells(struct atoms *atoms, struct arena *arena, struct error *error)
{
    for (int64_t number = 0; number < atoms->structure.frame_count; number++) {
        struct frame *frame = &atoms->structure.frames[number];
        struct crystal crystal;
        if (!frame->periodic[0] && !frame->periodic[1] && !frame->periodic[2])
            frame->has_cell = false;
        else if (!crystal_of_periods(&crystal, frame))
            return fail_at(error, source_pointer(arena, &atoms->source, "file"),
                           "%s is periodic, but %s. Correct that, or mark the open directions, as in pbc=\"T T F\".",
                           atoms_frame_name(atoms, arena, number),
                           frame->has_cell ? "a periodic vector of its cell is 0, or lies along the others"
                                           : "has no cell");
    }
    return true;
}

/* A shape's atoms are measured once they are cut. */
static bool measure(struct atoms *atoms, struct arena *arena, struct error *error)
{
    return atoms->shape || clusters_of_listed(atoms, arena, error);
}

static bool parse(struct atoms *atoms, const struct job *job, struct arena *arena, const char *path, const char *parsed,
                  struct error *error)
{
    struct structure *structure = &atoms->structure;
    const char *name = source_name(job->arena, &atoms->source);
    if (!structure_read(structure, arena, path, (struct type_names){atoms->elements.items, atoms->elements.count},
                        atoms->energy_names, error))
        return error->kind == ERROR_INVALID &&
               fail_at(error, source_pointer(job->arena, &atoms->source, "file"), "%s cannot be read%s%s. %s", name,
                       *structure->format ? " as " : "", structure->format, error->detail);
    if (structure->is_crystal && !atoms->shape && !atoms->is_periodic)
        return fail_at(error, source_pointer(job->arena, &atoms->source, "shape"),
                       "%s is a crystal, which has no end, so it needs a \"shape\" to cut a particle from it, such as "
                       "{\"sphere\": {\"diameter\": 30}}.",
                       name);
    if (atoms->is_periodic && !atoms->shape && !settle_cells(atoms, arena, error))
        return false;
    struct saving *saving = parsed && !job->is_accepted ? structure_start_saving(structure, arena, parsed) : NULL;
    return overlaps_check(atoms, arena, error) && measure(atoms, arena, error) &&
           (!saving || structure_finish_saving(saving, error));
}

/* Each frame of each point is a frame here, as in the download. All points have the same kinds. */
static bool add_record(struct builder *builder, const struct particle_record *record, struct buffer *particles)
{
    for (int kind = 0; kind < record->kind_count; kind++)
        if (builder_kind(builder, &record->site_kinds[kind]) < 0)
            return false;
    for (int64_t frame = 0; frame < record->frame_count; frame++) {
        if (!builder_begin_frame(builder))
            return false;
        buffer_add(particles, &record->particles[frame], sizeof *record->particles);
    }
    return !particles->overflowed ||
           fail(builder->error, ERROR_NO_MEMORY, "There is not enough memory for the frames.");
}

/* The job that cut it may only have warned of them. Its cell stands for it, along the vectors that it repeats by. */
static bool check_none_on_top(const struct atoms *atoms, const struct particle *particle, struct arena *arena,
                              struct error *error)
{
    struct frame frame = {0, particle->site_count, .has_cell = true};
    memcpy(frame.cell, particle->cell, sizeof frame.cell);
    for (int n = 0; n < 3; n++)
        frame.periodic[n] = particle->cells[n] > 1;
    struct atoms cell = *atoms;
    cell.structure.positions = (struct position *)particle->sites;
    cell.structure.kinds = (uint16_t *)particle->kinds;
    cell.structure.frames = &frame;
    cell.structure.frame_count = 1;
    return overlaps_check(&cell, arena, error);
}

/* Another job's particle is taken as its runs, and never becomes text. */
static bool take_particles(struct atoms *atoms, struct arena *arena, const char *path, struct error *error)
{
    if (atoms->shape || atoms->elements.count > 0) {
        const char *key = atoms->shape ? "shape" : "elements";
        return fail_at(error, source_pointer(arena, &atoms->source, key),
                       "%s is a particle, which has no cell and names its own elements. Remove \"%s\".",
                       source_name(arena, &atoms->source), key);
    }
    if (atoms->energy_names.energy || atoms->energy_names.forces)
        return fail_at(error, source_pointer(arena, &atoms->source, "file"), "%s is a particle, and has no energies.",
                       source_name(arena, &atoms->source));
    struct particle_file file;
    if (!particle_file_open(&file, arena, path, error))
        return false;
    struct builder builder = builder_start(&atoms->structure, arena, error);
    struct buffer *particles = buffer_new(arena, BUFFER_NO_CEILING);
    for (int64_t point = 0; point < file.point_count; point++) {
        struct particle_record record;
        if (!particle_file_read(&file, point, &record, arena, error) || !add_record(&builder, &record, particles))
            return false;
    }
    const struct particle *all = (const void *)particles->data;
    for (int64_t frame = 0; atoms->is_periodic && frame < atoms->structure.frame_count; frame++)
        if (!check_none_on_top(atoms, &all[frame], arena, error))
            return false;
    return clusters_of_particles(atoms, arena, all, error);
}

static bool is_particle(const struct source *source, const struct job *job, const char *path)
{
    const char *directory = source_directory(job->arena, job->directory, source->job);
    return strcmp(path, attachment_path(job->arena, directory, &particle_attachment)) == 0;
}

static bool fail_with_hint(const struct source *source, struct error *error)
{
    return source->job && strcmp(source->file, STRUCTURE_FILE) == 0 &&
           fail_at(error, error->field,
                   "%s A job that moves its atoms stores that one. For others, name the \"file\": an input file, or "
                   "\"%s\" for what a shape cut.",
                   error->detail, particle_attachment.name);
}

static bool load(struct atoms *atoms, const struct job *job, struct arena *arena, struct error *error)
{
    const char *path = NULL;
    if (!source_find_file(job, &atoms->source, &path, error))
        return fail_with_hint(&atoms->source, error);
    if (!path)
        return atoms->is_pending = true;
    if (is_particle(&atoms->source, job, path))
        return take_particles(atoms, arena, path, error);
    const char *parsed = source_parsed_path(job, &atoms->source, ".atoms");
    if (parsed && structure_load(&atoms->structure, arena, parsed))
        return measure(atoms, arena, error);
    return parse(atoms, job, arena, path, parsed, error);
}

static const struct kept_atoms *load_first(const struct atoms *atoms, const struct job *job)
{
    struct inputs *inputs = job->inputs;
    struct kept_atoms *kept = arena_alloc(inputs->arena, sizeof *kept);
    *kept = (struct kept_atoms){inputs->atoms, arena_copy(inputs->arena, atoms->source.pointer), *atoms};
    kept->ok = load(&kept->atoms, job, inputs->arena, &kept->failure);
    return inputs->atoms = kept;
}

bool atoms_take_file(struct atoms *atoms, struct job *job, struct error *error)
{
    const struct kept_atoms *kept = job->inputs->atoms;
    while (kept && strcmp(kept->pointer, atoms->source.pointer) != 0)
        kept = kept->next;
    kept = kept ? kept : load_first(atoms, job);
    if (!kept->ok) {
        *error = kept->failure;
        return false;
    }
    atoms->structure = kept->atoms.structure;
    atoms->clusters = kept->atoms.clusters;
    atoms->is_pending = kept->atoms.is_pending;
    atoms->memory_bytes = kept->atoms.memory_bytes;
    return true;
}
