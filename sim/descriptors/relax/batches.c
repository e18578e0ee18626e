#include "sim/descriptors/relax/batches.h"

#include "sim/atoms/threads.h"
#include "sim/descriptors/relax/minimiser.h"
#include "sim/descriptors/relax/verdict.h"

#include <string.h>

/* Enough to fill a GPU, while the minimisers take about 72 MB. It is the same on every device, so that a checkpoint
 * resumes on any. A larger frame is a batch of its own. */
enum { BATCH_ATOMS = 1 << 17 };

/* For estimates: the force at the start in eV/Å, and the steps that it takes to make a force ten times smaller. */
#define TYPICAL_FORCE 1.0
#define STEPS_FOR_A_DECADE 12

/* What a step costs the host: for each atom on one thread, and for each round beside a GPU. */
#define NANOSECONDS_OF_AN_ATOM 100
#define ROUND_SECONDS 1e-4

/* An atom's energy is good to this, in eV, even from a network whose first layer magnifies rounding a millionfold. */
#define ROUNDING_OF_AN_ATOM 1e-9
#define RELATIVE_ROUNDING 1e-13

/* A frame of the batch. */
struct member {
    struct minimiser minimiser;
    int64_t first_double; /* of its vectors */
    double least_force;   /* so far, for the progress */
    enum verdict verdict;
};

/* The members that a round works on. */
struct load {
    int64_t count, atoms;
    struct frame *frames;
    int64_t *numbers, *first_atoms;
    double *energies;
    struct position *forces;
    bool is_sent;
};

struct batches {
    struct run *run;
    const struct descriptors_plan *plan;
    struct relaxed *relaxed;
    struct potential potential;
    double atom_seconds;

    int64_t end; /* of the batch, which begins at relaxed->frame_count */
    struct member *members;
    double *vectors;
    int64_t doubles; /* of those, that the batch uses */
    struct load load;
    int64_t added; /* the atoms of the load that the device has done */
};

/* The most that any batch needs. */
struct needs {
    struct room room;
    int64_t doubles, batches;
};

static int64_t batch_end(struct frame_set set, int64_t first)
{
    int64_t end = first;
    for (int64_t atoms = 0; end < set.count && (end == first || atoms + set.frames[end].count <= BATCH_ATOMS); end++)
        atoms += set.frames[end].count;
    return end;
}

static struct needs needs_of(struct frame_set set)
{
    struct needs needs = {0};
    for (int64_t first = 0, end = 0; first < set.count; first = end, needs.batches++) {
        int64_t atoms = 0;
        int64_t doubles = 0;
        end = batch_end(set, first);
        for (int64_t frame = first; frame < end; frame++) {
            atoms += set.frames[frame].count;
            doubles += minimiser_doubles(set.frames[frame].count);
        }
        needs.room = (struct room){GREATER(needs.room.frames, end - first), GREATER(needs.room.atoms, atoms)};
        needs.doubles = GREATER(needs.doubles, doubles);
    }
    return needs;
}

static struct potential_request request_of(const struct descriptors_plan *plan, struct room room)
{
    return (struct potential_request){&plan->basis, plan->network, .wants_forces = true, .room = room};
}

static double atom_seconds(const struct descriptors_plan *plan, struct room room, struct machine machine)
{
    struct potential_request request = request_of(plan, room);
    int threads = machine.is_gpu ? MOST_PARTS / 2 : LESSER(machine.threads, MOST_PARTS);
    return potential_seconds(&request, machine, plan->neighbours) + 1e-9 * NANOSECONDS_OF_AN_ATOM / threads +
           (machine.is_gpu ? ROUND_SECONDS / (double)room.atoms : 0);
}

static double rounds_from(const struct relax_plan *relax, double force)
{
    return 1 + fmin(STEPS_FOR_A_DECADE * fmax(log10(force / relax->max_force), 0), (double)relax->steps);
}

struct estimate batches_estimate(const struct descriptors_plan *plan, struct machine machine)
{
    struct needs needs = needs_of(plan->set);
    struct potential_request request = request_of(plan, needs.room);
    double atoms = (double)plan->atom_count;
    double kept = 2 * sizeof(struct position) * atoms + 2 * sizeof(double) * (double)plan->set.count +
                  sizeof(struct member) * (double)needs.room.frames + sizeof(double) * (double)needs.doubles;
    double load = (sizeof(struct frame) + 2 * sizeof(int64_t)) * (double)needs.room.frames +
                  (sizeof(double) + sizeof(struct position)) * (double)needs.room.atoms;
    return (struct estimate){
        .seconds = atoms * rounds_from(&plan->relax, TYPICAL_FORCE) * atom_seconds(plan, needs.room, machine),
        .memory_bytes = potential_bytes(&request, machine) + (machine.is_gpu ? 0 : kept + load),
        .checkpoint_bytes = kept + (1 + FORCE_PARTS) * sizeof(double) * (double)needs.room.atoms,
    };
}

static struct member *member_of(const struct batches *batches, int64_t frame)
{
    return &batches->members[frame - batches->relaxed->frame_count];
}

static void list_load(struct batches *batches)
{
    struct load *load = &batches->load;
    load->count = load->atoms = 0;
    load->is_sent = false;
    for (int64_t frame = batches->relaxed->frame_count; frame < batches->end; frame++) {
        if (member_of(batches, frame)->verdict == RELAXED)
            continue;
        load->frames[load->count] = batches->plan->set.frames[frame];
        load->numbers[load->count] = frame;
        load->first_atoms[load->count] = load->atoms;
        load->atoms += load->frames[load->count++].count;
    }
}

static void begin_batch(struct batches *batches)
{
    struct frame_set set = batches->plan->set;
    batches->end = batch_end(set, batches->relaxed->frame_count);
    batches->doubles = 0;
    for (int64_t frame = batches->relaxed->frame_count; frame < batches->end; frame++) {
        *member_of(batches, frame) = (struct member){.first_double = batches->doubles, .least_force = TYPICAL_FORCE};
        batches->doubles += minimiser_doubles(set.frames[frame].count);
    }
    list_load(batches);
}

/* Sets `ok` to false if there is no memory. */
static void *allocate(struct run *run, int64_t count, size_t size, bool *ok)
{
    void *memory = *ok ? arena_array(run->arena, (size_t)count, size, run->error) : NULL;
    *ok = memory != NULL;
    return memory;
}

static bool allocate_on_host(struct batches *batches, const struct needs *needs)
{
    struct run *run = batches->run;
    const struct descriptors_plan *plan = batches->plan;
    bool ok = true;
    batches->relaxed->positions = allocate(run, plan->atom_count, sizeof(struct position), &ok);
    batches->relaxed->forces = allocate(run, plan->atom_count, sizeof(struct position), &ok);
    batches->relaxed->energies = allocate(run, plan->set.count, sizeof(double), &ok);
    batches->relaxed->steps = allocate(run, plan->set.count, sizeof(double), &ok);
    batches->members = allocate(run, needs->room.frames, sizeof(struct member), &ok);
    batches->vectors = allocate(run, needs->doubles, sizeof(double), &ok);
    batches->load.frames = allocate(run, needs->room.frames, sizeof(struct frame), &ok);
    batches->load.numbers = allocate(run, needs->room.frames, sizeof(int64_t), &ok);
    batches->load.first_atoms = allocate(run, needs->room.frames, sizeof(int64_t), &ok);
    batches->load.energies = allocate(run, needs->room.atoms, sizeof(double), &ok);
    batches->load.forces = allocate(run, needs->room.atoms, sizeof(struct position), &ok);
    return ok;
}

struct batches *batches_open(struct run *run, struct relaxed *relaxed)
{
    const struct descriptors_plan *plan = run->job->plan;
    struct needs needs = needs_of(plan->set);
    struct potential_request request = request_of(plan, needs.room);
    struct batches *batches = arena_alloc(run->arena, sizeof *batches);
    *batches = (struct batches){run, plan, relaxed, .atom_seconds = atom_seconds(plan, needs.room, run->job->machine)};
    if (!allocate_on_host(batches, &needs) || !potential_open(&batches->potential, run->device, run->ops, &request))
        return NULL;
    memcpy(relaxed->positions, plan->set.positions, (size_t)plan->atom_count * sizeof(struct position));
    begin_batch(batches);
    return batches;
}

static struct trial trial_of(const struct batches *batches, int64_t index, int threads)
{
    const struct load *load = &batches->load;
    const struct frame *frame = &load->frames[index];
    struct trial trial = {
        .atoms = frame->count,
        .positions = batches->relaxed->positions + frame->first,
        .forces = load->forces + load->first_atoms[index],
        .vectors = batches->vectors + member_of(batches, load->numbers[index])->first_double,
        .threads = threads,
    };
    const double *energies = load->energies + load->first_atoms[index];
    for (int64_t atom = 0; atom < frame->count; atom++) {
        trial.energy += energies[atom];
        trial.rounding += ROUNDING_OF_AN_ATOM + RELATIVE_ROUNDING * fabs(energies[atom]);
    }
    return trial;
}

static double nanoseconds_of_frame(const void *context, int64_t index)
{
    const struct batches *batches = context;
    return NANOSECONDS_OF_AN_ATOM * (double)batches->load.frames[index].count;
}

/* Small forces are not enough: a step that went uphill may have landed on a plateau. */
static void step_frame(void *context, int64_t index, int threads)
{
    struct batches *batches = context;
    const struct relax_plan *relax = &batches->plan->relax;
    int64_t frame = batches->load.numbers[index];
    struct member *member = member_of(batches, frame);
    struct trial trial = trial_of(batches, index, threads);
    double force = longest_vector(trial.forces, trial.atoms);
    bool is_accepted = minimiser_accepts(&member->minimiser, &trial);
    member->least_force = fmin(member->least_force, force);
    if (!isfinite(force) || !isfinite(trial.energy))
        member->verdict = NOT_FINITE;
    else if (is_accepted && force <= relax->max_force)
        member->verdict = RELAXED;
    else if (member->minimiser.steps == relax->steps)
        member->verdict = OUT_OF_STEPS;
    if (member->verdict == MOVING) {
        minimiser_move(&member->minimiser, &trial, is_accepted);
        return;
    }
    memcpy(batches->relaxed->forces + batches->load.frames[index].first, trial.forces,
           (size_t)trial.atoms * sizeof *trial.forces);
    batches->relaxed->energies[frame] = trial.energy;
    batches->relaxed->steps[frame] = (double)member->minimiser.steps;
}

static bool end_round(struct batches *batches)
{
    const struct load *load = &batches->load;
    if (!potential_read(&batches->potential, load->energies, load->forces))
        return false;
    share_frames(&(struct frame_work){0, load->count, nanoseconds_of_frame, step_frame, batches});
    for (const int64_t *frame = load->numbers; frame < load->numbers + load->count; frame++) {
        enum verdict verdict = member_of(batches, *frame)->verdict;
        if (verdict != MOVING && !verdict_check(batches->plan, batches->relaxed, *frame, verdict, batches->run->error))
            return false;
    }
    batches->added = 0;
    list_load(batches);
    return true;
}

static bool send_load(struct batches *batches)
{
    struct load *load = &batches->load;
    if (!load->is_sent) {
        cells_sort(batches->potential.cells,
                   (struct frame_set){load->frames, load->count, batches->relaxed->positions});
        load->is_sent = potential_load(&batches->potential, load->atoms);
    }
    return load->is_sent;
}

bool batches_advance(struct batches *batches, double work)
{
    const struct load *load = &batches->load;
    int64_t atoms_left = run_units(work, batches->atom_seconds, INT32_MAX);
    while (atoms_left > 0 && load->count > 0) {
        int64_t count = LESSER(LESSER(atoms_left, load->atoms - batches->added), batches->potential.slice_atoms);
        if (!send_load(batches) || !potential_add(&batches->potential, batches->added, count))
            return false;
        batches->added += count;
        batches->run->work_done += (double)count * batches->atom_seconds;
        atoms_left -= count;
        if (batches->added == load->atoms && !end_round(batches))
            return false;
    }
    if (load->count == 0) {
        batches->relaxed->frame_count = batches->end;
        begin_batch(batches);
    }
    return true;
}

/* Those of the frames before the batch's end. */
static int64_t atoms_begun(const struct batches *batches)
{
    const struct frame *last = &batches->plan->set.frames[batches->end - 1];
    return last->first + last->count;
}

double batches_work_left(const struct batches *batches)
{
    const struct descriptors_plan *plan = batches->plan;
    const struct load *load = &batches->load;
    double atoms = (double)(plan->atom_count - atoms_begun(batches)) * rounds_from(&plan->relax, TYPICAL_FORCE);
    for (int64_t i = 0; i < load->count; i++)
        atoms += (double)load->frames[i].count *
                 rounds_from(&plan->relax, member_of(batches, load->numbers[i])->least_force);
    return atoms * batches->atom_seconds;
}

/* A round of one huge frame may outlast the job's turn on the device, so the part that is done is kept too. */
static bool keep_round(struct batches *batches, struct checkpoint *checkpoint)
{
    checkpoint_value(checkpoint, "atoms added", &batches->added);
    if (batches->added == 0 || !checkpoint_ok(checkpoint))
        return true;
    if (!send_load(batches))
        return false;
    potential_keep(&batches->potential, checkpoint, batches->added);
    return true;
}

bool batches_keep(struct batches *batches, struct checkpoint *checkpoint)
{
    struct relaxed *relaxed = batches->relaxed;
    checkpoint_value(checkpoint, "frames relaxed", &relaxed->frame_count);
    if (checkpoint_is_loading(checkpoint))
        begin_batch(batches);
    size_t atoms = (size_t)atoms_begun(batches);
    size_t frames = (size_t)batches->end;
    checkpoint_bytes(checkpoint, "positions", relaxed->positions, atoms * sizeof(struct position));
    checkpoint_bytes(checkpoint, "relaxed forces", relaxed->forces, atoms * sizeof(struct position));
    checkpoint_bytes(checkpoint, "relaxed energies", relaxed->energies, frames * sizeof(double));
    checkpoint_bytes(checkpoint, "steps", relaxed->steps, frames * sizeof(double));
    checkpoint_bytes(checkpoint, "minimisers", batches->members,
                     (frames - (size_t)relaxed->frame_count) * sizeof(struct member));
    checkpoint_bytes(checkpoint, "vectors", batches->vectors, (size_t)batches->doubles * sizeof(double));
    if (checkpoint_is_loading(checkpoint))
        list_load(batches);
    return keep_round(batches, checkpoint);
}
