/* A frame's predicted energy and forces against those of the file, and the slopes of the loss that follow. */
#pragma once

#include "formats/position.h"
#include "sim/descriptors/fit/pointwise/team.h"
#include "sim/descriptors/pointwise/force_sum.h"

/* Frames that follow each other. Row i of an array belongs to the atom first_atom + i. */
struct minibatch {
    int64_t first_frame, frames, first_atom, atoms;
};

/* loss = energy · Σ (ΔE/atoms)² + force · Σ (ΔF component)² */
struct loss_weights {
    double energy, force;
};

struct references {
    const int64_t *starts;         /* [frame + 1] */
    const double *energies;        /* [frame] */
    const struct position *forces; /* [atom], or NULL */
};

/* Where a batch's predictions go. The first two count frames from its first. */
struct predictions {
    double *energies;
    double *force_squares;   /* Σ (ΔF component)² */
    struct position *forces; /* [row] */
};

struct comparison {
    struct minibatch batch;
    struct references references;
    struct loss_weights weights;
    const double *atom_energies; /* [row] */
    struct force_sums sums;      /* which are read, and left at 0 for the next time */

    struct predictions predictions;
    double *pulls;               /* [row]: ∂loss/∂E */
    struct position *velocities; /* [atom]: ∂loss/∂(−F) */
};

/* Returns |ΔF|². */
POINTWISE double compare_force(const struct comparison *task, int64_t atom)
{
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        double force = force_total(task->sums, axis, atom);
        double error = force - task->references.forces[atom].at[axis];
        *force_part(task->sums, false, axis, atom) = 0;
        *force_part(task->sums, true, axis, atom) = 0;
        task->predictions.forces[atom - task->batch.first_atom].at[axis] = force;
        task->velocities[atom].at[axis] = -2 * task->weights.force * error;
        squares += error * error;
    }
    return squares;
}

/* `index` counts from the batch's first frame. */
POINTWISE void compare_frame(struct team team, const struct comparison *task, int64_t index)
{
    int64_t frame = task->batch.first_frame + index;
    int64_t first = task->references.starts[frame];
    int64_t end = task->references.starts[frame + 1];
    double energy = 0;
    double squares = 0;
    for (int64_t atom = first + team.member; atom < end; atom += team.size) {
        energy += task->atom_energies[atom - task->batch.first_atom];
        squares += task->references.forces ? compare_force(task, atom) : 0;
    }
    energy = team_total(team, energy);
    squares = team_total(team, squares);
    if (team.member == 0) {
        task->predictions.energies[index] = energy;
        task->predictions.force_squares[index] = squares;
    }
    double atoms = (double)(end - first);
    double pull = 2 * task->weights.energy * (energy - task->references.energies[frame]) / (atoms * atoms);
    for (int64_t atom = first + team.member; atom < end; atom += team.size)
        task->pulls[atom - task->batch.first_atom] = pull;
}
