/* The inverse Hessian is that of the last few pairs of a step s and the change y in the gradient over it. A step is
 * taken whole unless it goes uphill, so nearly every evaluation of the forces is progress. */
#include "sim/descriptors/relax/minimiser.h"

#include "formats/geometry.h"
#include "sim/atoms/threads.h"

#include <math.h>
#include <stddef.h>

/* No atom moves further at once, in Å, so that none jumps into another valley or through a neighbour. */
#define LONGEST_MOVE 0.2

/* In Å²/eV. A bond in a metal has about 0.3, and a covalent one 0.03. */
#define FIRST_SOFTNESS 0.05

/* A step must gain this share of what its slope promised. */
#define LEAST_GAIN 1e-4

/* A pair is made to show at least this share of the curvature that was expected along its step. */
#define LEAST_CURVATURE 0.1

/* After so many steps back along one direction, the pairs are no longer believed. */
enum { MOST_SETBACKS = 3 };

/* Beyond so many atoms, a frame's sums are made in parts for threads to share. */
enum { LARGE_FRAME = 1 << 13 };

enum { BASE, BASE_FORCES, DIRECTION, FIRST_PAIR };

int64_t minimiser_doubles(int64_t atoms)
{
    return 3 * atoms * (FIRST_PAIR + 2 * MINIMISER_MOST_PAIRS);
}

static double *vector(const struct trial *trial, int number)
{
    return trial->vectors + 3 * trial->atoms * number;
}

static double *step_of(const struct trial *trial, int pair)
{
    return vector(trial, FIRST_PAIR + 2 * pair);
}

static double *change_of(const struct trial *trial, int pair)
{
    return vector(trial, FIRST_PAIR + 2 * pair + 1);
}

/* Several sums side by side keep the processor busy, in an order that no compiler may change. */
static double dot_of_part(const double *a, const double *b, int64_t count)
{
    enum { LANES = 8 };
    double lanes[LANES] = {0};
    double sum = 0;
    int64_t whole = count - count % LANES;
    for (int64_t i = 0; i < whole; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (int64_t i = whole; i < count; i++)
        sum += a[i] * b[i];
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

static double dot(const struct trial *trial, const double *a, const double *b)
{
    int64_t count = 3 * trial->atoms;
    if (trial->atoms <= LARGE_FRAME)
        return dot_of_part(a, b, count);
    double parts[MOST_PARTS];
#pragma omp parallel for num_threads(trial->threads)
    for (int part = 0; part < MOST_PARTS; part++) {
        int64_t first = part_start(count, part, MOST_PARTS);
        parts[part] = dot_of_part(a + first, b + first, part_start(count, part + 1, MOST_PARTS) - first);
    }
    double sum = 0;
    for (int part = 0; part < MOST_PARTS; part++)
        sum += parts[part];
    return sum;
}

static void combine_part(double *out, double p, const double *a, double q, const double *b, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        out[i] = p * a[i] + q * b[i];
}

/* out = p a + q b, where `out` may be either of them. */
static void combine(const struct trial *trial, double *out, double p, const double *a, double q, const double *b)
{
    int64_t count = 3 * trial->atoms;
    if (trial->atoms <= LARGE_FRAME) {
        combine_part(out, p, a, q, b, count);
        return;
    }
#pragma omp parallel for num_threads(trial->threads)
    for (int part = 0; part < MOST_PARTS; part++) {
        int64_t first = part_start(count, part, MOST_PARTS);
        combine_part(out + first, p, a + first, q, b + first, part_start(count, part + 1, MOST_PARTS) - first);
    }
}

static void scale(const struct trial *trial, double *out, double factor, const double *a)
{
    combine(trial, out, factor, a, 0, a);
}

double longest_vector(const struct position *vectors, int64_t count)
{
    double longest = 0;
    for (const struct position *v = vectors; v < vectors + count; v++) {
        double square = vector_dot(v->at, v->at);
        if (isnan(square))
            return square;
        longest = GREATER(longest, square);
    }
    return sqrt(longest);
}

/* Close to a minimum, the difference of two energies is all rounding, while the forces still have most of their digits.
 * The trapezoidal rule then gives it from the slopes at both ends. */
static double rise_of(const struct minimiser *minimiser, const struct trial *trial)
{
    double rise = trial->energy - minimiser->energy;
    if (fabs(rise) > trial->rounding)
        return rise;
    double slope = -dot(trial, (const double *)trial->forces, vector(trial, DIRECTION));
    return minimiser->length * (minimiser->slope + slope) / 2;
}

bool minimiser_accepts(const struct minimiser *minimiser, const struct trial *trial)
{
    return minimiser->steps == 0 || rise_of(minimiser, trial) <= LEAST_GAIN * minimiser->length * minimiser->slope;
}

/* Where the energy curves downward, the true pair would make the next direction point uphill. So y is blended with the
 * change that was expected, which is `length` times the forces at the base. This is Powell's damping, and it makes the
 * next step longer. */
static void remember_pair(struct minimiser *minimiser, const struct trial *trial)
{
    double length = minimiser->length;
    double expected = -length * length * minimiser->slope;
    int pair = (minimiser->newest + 1) % MINIMISER_MOST_PAIRS;
    double *step = step_of(trial, pair);
    double *change = change_of(trial, pair);
    scale(trial, step, length, vector(trial, DIRECTION));
    combine(trial, change, 1, vector(trial, BASE_FORCES), -1, (const double *)trial->forces);
    double curvature = dot(trial, step, change);
    if (curvature < LEAST_CURVATURE * expected) {
        double share = (1 - LEAST_CURVATURE) * expected / (expected - curvature);
        combine(trial, change, share, change, (1 - share) * length, vector(trial, BASE_FORCES));
        curvature = LEAST_CURVATURE * expected;
    }
    minimiser->curvatures[pair] = curvature;
    minimiser->softness = curvature / dot(trial, change, change);
    minimiser->newest = pair;
    minimiser->pairs = LESSER(minimiser->pairs + 1, MINIMISER_MOST_PAIRS);
}

static int pair_of_age(const struct minimiser *minimiser, int age)
{
    return (minimiser->newest + MINIMISER_MOST_PAIRS - age) % MINIMISER_MOST_PAIRS;
}

/* The inverse Hessian times the forces, by the two-loop recursion. False if that is no way down. */
static bool aim(struct minimiser *minimiser, const struct trial *trial)
{
    double *direction = vector(trial, DIRECTION);
    double shares[MINIMISER_MOST_PAIRS];
    scale(trial, direction, 1, vector(trial, BASE_FORCES));
    for (int age = 0; age < minimiser->pairs; age++) {
        int pair = pair_of_age(minimiser, age);
        shares[age] = dot(trial, step_of(trial, pair), direction) / minimiser->curvatures[pair];
        combine(trial, direction, 1, direction, -shares[age], change_of(trial, pair));
    }
    scale(trial, direction, minimiser->softness, direction);
    for (int age = minimiser->pairs; age-- > 0;) {
        int pair = pair_of_age(minimiser, age);
        double back = dot(trial, change_of(trial, pair), direction) / minimiser->curvatures[pair];
        combine(trial, direction, 1, direction, shares[age] - back, step_of(trial, pair));
    }
    minimiser->slope = -dot(trial, vector(trial, BASE_FORCES), direction);
    minimiser->length = fmin(1, LONGEST_MOVE / longest_vector((const struct position *)direction, trial->atoms));
    minimiser->setbacks = 0;
    return minimiser->slope < 0 && isfinite(minimiser->slope);
}

static void aim_along_forces(struct minimiser *minimiser, const struct trial *trial)
{
    minimiser->pairs = 0;
    minimiser->softness = FIRST_SOFTNESS;
    aim(minimiser, trial);
}

static void go_on(struct minimiser *minimiser, const struct trial *trial)
{
    if (minimiser->steps > 0)
        remember_pair(minimiser, trial);
    minimiser->energy = trial->energy;
    scale(trial, vector(trial, BASE), 1, (const double *)trial->positions);
    scale(trial, vector(trial, BASE_FORCES), 1, (const double *)trial->forces);
    if (minimiser->pairs == 0 || !aim(minimiser, trial))
        aim_along_forces(minimiser, trial);
}

/* To the bottom of the parabola through the base and the trial, within limits. */
static void go_back(struct minimiser *minimiser, const struct trial *trial)
{
    if (++minimiser->setbacks >= MOST_SETBACKS && minimiser->pairs > 0) {
        aim_along_forces(minimiser, trial);
        return;
    }
    double promised = -minimiser->length * minimiser->slope;
    minimiser->length *= fmin(fmax(promised / (2 * (rise_of(minimiser, trial) + promised)), 0.1), 0.5);
}

void minimiser_move(struct minimiser *minimiser, const struct trial *trial, bool is_accepted)
{
    if (is_accepted)
        go_on(minimiser, trial);
    else
        go_back(minimiser, trial);
    combine(trial, (double *)trial->positions, 1, vector(trial, BASE), minimiser->length, vector(trial, DIRECTION));
    minimiser->steps++;
}
