/* From a structure's keys to its clusters and its warnings. */
#include "sim/atoms/atoms.h"

#include "sim/atoms/clusters.h"
#include "sim/atoms/cut.h"
#include "sim/atoms/file.h"
#include "sim/atoms/overlaps.h"
#include "sim/atoms/particle_file.h"

#include <inttypes.h>

static bool build_listed(const struct atoms *atoms, struct builder *builder)
{
    const struct species *species = atoms->elements.items;
    const struct position *positions = atoms->positions.items;
    if (!builder_begin_frame(builder))
        return false;
    for (size_t i = 0; i < atoms->positions.count; i++) {
        int kind = builder_species_kind(builder, species[atoms->elements.count > 1 ? i : 0]);
        if (kind < 0)
            return fail_at(builder->error, source_pointer(builder->arena, &atoms->source, "elements"), "%s",
                           builder->error->detail);
        if (!builder_add(builder, kind, positions[i]))
            return false;
    }
    return true;
}

static bool take_from_keys(struct atoms *atoms, struct arena *arena, struct error *error)
{
    struct builder builder = builder_start(&atoms->structure, arena, error);
    struct type_names elements = {atoms->elements.items, atoms->elements.count};
    bool is_built = atoms->positions.count > 0 ? build_listed(atoms, &builder)
                                               : lattice_build(&builder, atoms->lattice, atoms->a, atoms->c, elements);
    return is_built && overlaps_check(atoms, arena, error) && (atoms->shape || clusters_of_listed(atoms, arena, error));
}

const char *atoms_frame_name(const struct atoms *atoms, struct arena *arena, int64_t frame)
{
    if (!atoms->source.file)
        return atoms->positions.count > 0 ? "The structure" : "The lattice";
    const char *name = source_name(arena, &atoms->source);
    return atoms->structure.frame_count > 1 ? arena_printf(arena, "Frame %" PRId64 " of %s", frame + 1, name) : name;
}

static bool cut_frame(const struct atoms *atoms, struct arena *arena, int64_t frame, struct particle *particle,
                      struct cut_costs *costs, struct error *error)
{
    struct crystal crystal;
    if (!crystal_of_frame(&crystal, &atoms->structure.frames[frame], error))
        return fail(
            error, ERROR_INVALID,
            "%s %s, so there is no crystal to cut. Leave \"shape\" out to take the atoms as they are listed, or "
            "give a file with a periodic cell.",
            atoms_frame_name(atoms, arena, frame), error->detail);
    if (!particle_cut(particle, arena, &atoms->structure, frame, &crystal, atoms->shape, costs, error))
        return false;
    return particle->site_count > 0 ||
           fail(
               error, ERROR_INVALID,
               "The shape holds 0 atoms%s. It is centred on the cell's origin, and its size is in Å. Make it larger%s.",
               atoms->structure.frame_count > 1 ? arena_printf(arena, " in frame %" PRId64, frame + 1) : "",
               atoms->shape->where.length > 0 ? ", or change \"where\"" : "");
}

static bool check_reach(const struct bounds *bounds, struct error *error)
{
    double reach = 0;
    for (int axis = 0; axis < 3; axis++)
        reach = fmax(reach, fmax(-bounds->low[axis], bounds->high[axis]));
    return reach <= STRUCTURE_FARTHEST ||
           fail(error, ERROR_INVALID,
                "The particle reaches %.3g Å from the origin, and the limit is %g. Make it smaller.", reach,
                STRUCTURE_FARTHEST);
}

static bool cut_frames(struct atoms *atoms, struct arena *arena, struct error *error)
{
    int64_t frames = atoms->structure.frame_count;
    struct particle *particles = arena_array(arena, (size_t)frames, sizeof *particles, error);
    struct cut_costs costs = {0};
    bool ok = particles != NULL;
    for (int64_t frame = 0; ok && frame < frames; frame++)
        ok = cut_frame(atoms, arena, frame, &particles[frame], &costs, error);
    ok = ok && clusters_of_particles(atoms, arena, particles, error);
    for (int64_t frame = 0; ok && frame < frames; frame++)
        ok = check_reach(&atoms->clusters[frame].bounds, error);
    return ok || (error->kind == ERROR_INVALID &&
                  fail_at(error, source_pointer(arena, &atoms->source, "shape"), "%s", error->detail));
}

static bool has_a_cell(const struct structure *structure)
{
    for (const struct frame *frame = structure->frames; frame < structure->frames + structure->frame_count; frame++)
        if (frame->has_cell)
            return true;
    return false;
}

static void warn(const struct atoms *atoms, struct job *job)
{
    const struct structure *structure = &atoms->structure;
    for (int i = 0; i < structure->warning_count; i++)
        job_warn(job, "%s", structure->warnings[i]);
    if (atoms->is_periodic)
        return;
    if (!atoms->shape && has_a_cell(structure))
        job_warn(job, "The file has a cell, but its atoms are taken as the finite cluster that it lists. Peaks "
                      "are as broad as that cluster is small. Give a \"shape\" to cut a particle from the crystal.");
    if (structure->is_macromolecule)
        job_warn(job, "The molecule is taken in vacuum, as it is listed: no solvent or hydrogen is added. Data from a "
                      "solution will differ, above all at small angles.");
}

static bool check_can_have_energies(const struct atoms *atoms, struct arena *arena, struct error *error)
{
    if (!atoms->energy_names.energy && !atoms->energy_names.forces)
        return true;
    if (!atoms->source.file)
        return fail_at(error, atoms->source.pointer,
                       "These atoms have no energies. Give a \"file\" in extended XYZ, with an energy for each frame.");
    return !atoms->shape || fail_at(error, source_pointer(arena, &atoms->source, "shape"),
                                    "The file's energies are those of its whole frames. Remove \"shape\".");
}

bool atoms_plan(struct atoms *atoms, struct job *job, struct error *error)
{
    if (!check_can_have_energies(atoms, job->arena, error))
        return false;
    if (!(atoms->source.file ? atoms_take_file(atoms, job, error) : take_from_keys(atoms, job->arena, error)))
        return false;
    if (atoms->is_pending) {
        job->estimate = (struct estimate){.size_pointer = atoms->source.pointer};
        return true;
    }
    if (atoms->shape && !cut_frames(atoms, job->arena, error))
        return false;
    atoms->result_bytes = atoms->shape ? particle_file_bytes(atoms) : 0;
    warn(atoms, job);
    return true;
}
