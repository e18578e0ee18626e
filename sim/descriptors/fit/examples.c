#include "sim/descriptors/fit/examples.h"

#include "sim/descriptors/fit/chance.h"

/* A batch is whole frames, with about the atoms that make so many steps of an epoch. A large set has more steps. */
enum { EPOCH_STEPS = 64, MOST_BATCH_ATOMS = 1024 };

struct example examples_get(const struct examples *examples, int64_t frame)
{
    int64_t number = examples->numbers[frame];
    const struct structure *structure = examples->given;
    if (number >= structure->frame_count) {
        number -= structure->frame_count;
        structure = examples->held_out;
    }
    const struct frame *own = &structure->frames[number];
    return (struct example){own, structure->energies[number], structure->positions + own->first,
                            structure->forces ? structure->forces + own->first : NULL};
}

/* Any fraction but 0 holds out a frame, if that leaves one to train on. */
static int64_t frames_held_out(double fraction, int64_t frames)
{
    return fraction > 0 ? LESSER(GREATER(llround(fraction * (double)frames), 1), frames - 1) : 0;
}

static void add_batches(struct examples *examples, int64_t frame, int64_t end, int64_t least_atoms)
{
    while (frame < end) {
        struct minibatch batch = {.first_frame = frame, .first_atom = examples->starts[frame]};
        for (; frame < end && batch.atoms < least_atoms; batch.frames++)
            batch.atoms = examples->starts[++frame] - batch.first_atom;
        examples->batches[examples->all.batches++] = batch;
        examples->largest.frames = GREATER(examples->largest.frames, batch.frames);
        examples->largest.atoms = GREATER(examples->largest.atoms, batch.atoms);
    }
}

static void cut_into_batches(struct examples *examples)
{
    int64_t atoms = LESSER(DIVIDE_UP(examples->training.atoms, EPOCH_STEPS), MOST_BATCH_ATOMS);
    add_batches(examples, 0, examples->training.frames, atoms);
    examples->training.batches = examples->all.batches;
    add_batches(examples, examples->training.frames, examples->all.frames, atoms);
}

bool examples_plan(struct examples *examples, const struct fit_plan *fit, const struct structure *structure,
                   struct arena *arena, struct error *error)
{
    const struct atoms *validation = &fit->validation.atoms;
    int64_t frames = structure->frame_count + validation->structure.frame_count;
    *examples = (struct examples){structure, validation->source.file ? &validation->structure : NULL, {frames}};
    examples->numbers = arena_array(arena, (size_t)frames, sizeof(int64_t), error);
    examples->starts = arena_array(arena, (size_t)frames + 1, sizeof(int64_t), error);
    examples->batches = arena_array(arena, (size_t)frames, sizeof(struct minibatch), error);
    if (!examples->numbers || !examples->starts || !examples->batches)
        return false;

    for (int64_t frame = 0; frame < frames; frame++)
        examples->numbers[frame] = frame;
    struct chance chance = chance_for(fit->seed, CHANCE_OF_SPLIT, 0);
    chance_shuffle(&chance, examples->numbers, structure->frame_count);
    for (int64_t frame = 0; frame < frames; frame++)
        examples->starts[frame + 1] = examples->starts[frame] + examples_get(examples, frame).frame->count;

    int64_t training = structure->frame_count - frames_held_out(fit->validation.fraction, structure->frame_count);
    examples->all.atoms = examples->starts[frames];
    examples->training = (struct amount){training, examples->starts[training]};
    cut_into_batches(examples);
    return true;
}
