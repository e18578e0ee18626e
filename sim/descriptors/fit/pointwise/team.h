/* The threads that work on one atom or one frame: a block on a GPU, and a single thread on the CPU. */
#pragma once

#include "sim/descriptors/pointwise/basis.h"
#include "sim/descriptors/pointwise/network.h"

enum { TEAM_SUMS = MOST_DESCRIPTORS + MOST_NEURONS };

struct team {
    int member, size;
    double *sums; /* [TEAM_SUMS], which they share */
};

/* After this, each sees what the others have stored. */
POINTWISE void team_meet(void)
{
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/* Leaves vector · matrix [rows][columns] in the sums. A member may read those at member, member + size and so on. */
POINTWISE void team_multiply(struct team team, const double *vector, const double *matrix, int rows, int columns)
{
#ifdef __CUDA_ARCH__
    for (int j = team.member; j < columns; j += team.size) {
        double sum = 0;
#pragma unroll 16
        for (int i = 0; i < rows; i++)
            sum += vector[i] * matrix[i * columns + j];
        team.sums[j] = sum;
    }
#else
    double *__restrict sums = team.sums;
    for (int j = 0; j < columns; j++)
        sums[j] = 0;
    int i = 0;
    for (; i + 4 <= rows; i += 4, matrix += (ptrdiff_t)4 * columns)
        for (int j = 0; j < columns; j++)
            sums[j] += (vector[i] * matrix[j] + vector[i + 1] * matrix[columns + j]) +
                       (vector[i + 2] * matrix[2 * columns + j] + vector[i + 3] * matrix[3 * columns + j]);
    for (; i < rows; i++, matrix += columns)
        for (int j = 0; j < columns; j++)
            sums[j] += vector[i] * matrix[j];
#endif
}

/* Gives each member the sum of all their parts. */
POINTWISE double team_total(struct team team, double part)
{
    team.sums[team.member] = part;
    team_meet();
    double total = 0;
    for (int member = 0; member < team.size; member++)
        total += team.sums[member];
    team_meet();
    return total;
}
