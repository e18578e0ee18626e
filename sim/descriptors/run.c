/* The job type, which hands each call on to the job's mode. */
#include "sim/atoms/frames.h"
#include "sim/atoms/frames_xyz.h"
#include "sim/atoms/particle_xyz.h"
#include "sim/descriptors/descriptors.h"

#include <string.h>

const struct descriptors_mode *descriptors_mode_of(const struct job *job)
{
    static const struct descriptors_mode *const modes[] = {&evaluate_mode, &fit_mode, &relax_mode};
    const struct descriptors_plan *plan = job->plan;
    return modes[plan->mode];
}

static bool start(struct run *run)
{
    struct descriptors_plan *plan = run->job->plan;
    return (plan->set.positions || atoms_frames(&plan->atoms, run->arena, &plan->set, run->error)) &&
           descriptors_mode_of(run->job)->start(run);
}

static bool advance(struct run *run, double work)
{
    return descriptors_mode_of(run->job)->advance(run, work);
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    const struct descriptors_plan *plan = run->job->plan;
    checkpoint_constant(checkpoint, "atoms", plan->atom_count);
    return descriptors_mode_of(run->job)->keep(run, checkpoint);
}

static bool finish(struct run *run)
{
    const struct descriptors_plan *plan = run->job->plan;
    return atoms_report(&plan->atoms, run) && descriptors_mode_of(run->job)->finish(run);
}

static bool fits(const cJSON *spec)
{
    return strcmp(json_get_string(spec, "mode", ""), descriptors_mode_names[DESCRIPTORS_FIT]) == 0;
}

static bool relaxes(const cJSON *spec)
{
    return strcmp(json_get_string(spec, "mode", ""), descriptors_mode_names[DESCRIPTORS_RELAX]) == 0;
}

const struct attachment network_attachment = {
    .name = NETWORK_FILE,
    .description = "The trained network",
    .media_type = "application/json",
    .is_promised = fits,
};

const struct attachment relaxed_attachment = {
    .name = STRUCTURE_FILE,
    .description = "The relaxed frames with their energies and forces, as extended XYZ",
    .media_type = "chemical/x-xyz",
    .is_promised = relaxes,
    .joins_points = true,
};

const struct job_type descriptors_type = {
    .name = "descriptors",
    .help = "Each atom's surroundings as a power spectrum, and a neural network that turns it into energy and forces. "
            "See [descriptors.md](descriptors.md).",
    .keys = descriptors_keys,
    .plan_size = sizeof(struct descriptors_plan),
    .main_arrays = (const char *const[]){"descriptors", "atom_energy", "energy", "validation_energy_rmse",
                                         "train_energy_rmse", NULL},
    .attachments =
        (const struct attachment *const[]){&network_attachment, &relaxed_attachment, &particle_attachment, NULL},
    .limits = (const struct limit[]){{"neighbours", MOST_NEIGHBOURS}, {"layer_neurons", MOST_NEURONS}, {0}},
    .plan = descriptors_plan,
    .start = start,
    .advance = advance,
    .keep = keep,
    .finish = finish,
};
