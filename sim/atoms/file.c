#include "sim/atoms/file.h"

#include "sim/atoms/clusters.h"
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

static bool parse(struct atoms *atoms, const struct job *job, struct arena *arena, const char *path, const char *parsed,
                  struct error *error)
{
    struct structure *structure = &atoms->structure;
    const char *name = source_name(job->arena, &atoms->source);
    if (!structure_read(structure, arena, path, (struct type_names){atoms->elements.items, atoms->elements.count},
                        error))
        return error->kind == ERROR_INVALID &&
               fail_at(error, source_pointer(job->arena, &atoms->source, "file"), "%s cannot be read%s%s. %s", name,
                       *structure->format ? " as " : "", structure->format, error->detail);
    if (structure->is_crystal && !atoms->shape)
        return fail_at(error, source_pointer(job->arena, &atoms->source, "shape"),
                       "%s is a crystal, which has no end, so it needs a \"shape\" to cut a particle from it, such as "
                       "{\"sphere\": {\"diameter\": 30}}.",
                       name);
    struct saving *saving = parsed && !job->is_accepted ? structure_start_saving(structure, arena, parsed) : NULL;
    return overlaps_note(structure, arena, atoms->shape != NULL, error) &&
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

/* Another job's particle is taken as its runs, and never becomes text. */
static bool take_particles(struct atoms *atoms, struct arena *arena, const char *path, struct error *error)
{
    if (atoms->shape || atoms->elements.count > 0) {
        const char *key = atoms->shape ? "shape" : "elements";
        return fail_at(error, source_pointer(arena, &atoms->source, key),
                       "%s is a particle, which has no cell and names its own elements. Remove \"%s\".",
                       source_name(arena, &atoms->source), key);
    }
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
    return clusters_of_particles(atoms, arena, (const void *)particles->data, error);
}

static bool is_particle(const struct source *source, const struct job *job, const char *path)
{
    const char *directory = source_directory(job->arena, job->directory, source->job);
    return strcmp(path, attachment_path(job->arena, directory, &particle_attachment)) == 0;
}

static bool load(struct atoms *atoms, const struct job *job, struct arena *arena, struct error *error)
{
    const char *path = NULL;
    if (!source_find_file(job, &atoms->source, &path, error))
        return false;
    if (!path)
        return atoms->is_pending = true;
    if (is_particle(&atoms->source, job, path))
        return take_particles(atoms, arena, path, error);
    const char *parsed = source_parsed_path(job, &atoms->source, ".atoms");
    bool ok =
        (parsed && structure_load(&atoms->structure, arena, parsed)) || parse(atoms, job, arena, path, parsed, error);
    return ok && (atoms->shape || clusters_of_listed(atoms, arena, error));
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
