/* Where r is evenly spaced, the sines at one r follow from those at the one before by a rotation, which is some ten
 * times as fast. They are taken afresh at the start of each block, so that rounding does not build up. */
#include "sim/diffraction/pdf.h"

#include "sim/diffraction/limits.h"

#include <float.h>
#include <stdlib.h>

#define SINE_SECONDS 2.5e-8
#define TURN_SECONDS 1.5e-9

enum { EVEN_BLOCK = 64 };

const struct key pdf_keys[] = {
    {"r", &KEY_RANGE, offsetof(struct pdf_plan, r), .required = true, .most = 1e6, .help = "The distances, in Å."},
    {"qdamp", &KEY_NUMBER, offsetof(struct pdf_plan, qdamp), .fallback = "0", .most = 1000,
     .help = "The instrument's resolution, in 1/Å. It multiplies G by exp(−(r·qdamp)²/2)."},
    {"lorch", &KEY_FLAG, offsetof(struct pdf_plan, lorch), .fallback = "false",
     .help = "Multiplies F by sin(πq/q_max)/(πq/q_max), which trades the ripples of the cut-off for broader peaks."},
    {0},
};

struct node {
    double q;
    int64_t index;
};

static int compare_nodes(const void *first, const void *second)
{
    const struct node *a = first;
    const struct node *b = second;
    return a->q == b->q ? (a->index > b->index) - (a->index < b->index) : (a->q > b->q) - (a->q < b->q);
}

/* Returns the widest step between neighbouring values. */
static double weigh(struct pdf_plan *plan, const struct range *q, struct arena *arena)
{
    struct arena scratch = {0};
    struct node *nodes = arena_alloc(&scratch, (size_t)q->count * sizeof *nodes);
    for (int64_t i = 0; i < q->count; i++)
        nodes[i] = (struct node){q->values[i], i};
    qsort(nodes, (size_t)q->count, sizeof *nodes, compare_nodes);

    double widest = 0;
    plan->weights = arena_alloc(arena, (size_t)q->count * sizeof *plan->weights);
    for (int64_t i = 0; i < q->count; i++) {
        double below = nodes[GREATER(i - 1, 0)].q;
        double above = nodes[LESSER(i + 1, q->count - 1)].q;
        double angle = plan->lorch && nodes[i].q > 0 ? M_PI * nodes[i].q / nodes[q->count - 1].q : 0;
        plan->weights[nodes[i].index] = 2 / M_PI * (above - below) / 2 * (angle > 0 ? sin(angle) / angle : 1);
        widest = fmax(widest, above - nodes[i].q);
    }
    arena_release(&scratch);
    return widest;
}

static double even_step(const struct range *r)
{
    double step = (r->values[r->count - 1] - r->values[0]) / (double)GREATER(r->count - 1, 1);
    double rounding = 8 * DBL_EPSILON * range_greatest(r);
    for (int64_t i = 0; i < r->count; i++)
        if (fabs(r->values[0] + (double)i * step - r->values[i]) > rounding)
            return 0;
    return step;
}

bool pdf_plan(struct pdf_plan *plan, const struct range *q, struct job *job, struct error *error)
{
    job_fix_coordinates(job, "/pdf/r", plan->r.values, plan->r.count);
    double terms = (double)plan->r.count * (double)q->count;
    if (terms > MOST_PDF_TERMS)
        return fail_at(error, "/pdf/r",
                       "The values of r times those of q make %.3g terms, and the limit is %g. Use longer steps.",
                       terms, MOST_PDF_TERMS);
    plan->widest_step = weigh(plan, q, job->arena);
    if (plan->widest_step == 0)
        return fail_at(error, "/pdf", "G(r) is an integral over q, so it needs at least two different values of q.");
    plan->r_step = even_step(&plan->r);
    return true;
}

static int64_t block_length(const struct pdf_plan *plan)
{
    return plan->r_step == 0 ? 1 : EVEN_BLOCK;
}

static double block_work(const struct pdf_plan *plan, const struct range *q)
{
    return (double)q->count * (SINE_SECONDS + (double)block_length(plan) * TURN_SECONDS);
}

struct estimate pdf_estimate(const struct pdf_plan *plan, const struct range *q)
{
    int64_t blocks = DIVIDE_UP(plan->r.count, block_length(plan));
    double curve_bytes = (double)plan->r.count * sizeof(double);
    return (struct estimate){
        .seconds = (double)blocks * block_work(plan, q),
        .memory_bytes = 2 * curve_bytes + (double)q->count * (sizeof(double) + 2 * sizeof(struct complex128)),
        .result_bytes = 2 * curve_bytes,
        .checkpoint_bytes = curve_bytes,
    };
}

bool pdf_open(struct pdf *pdf, const struct pdf_plan *plan, const struct range *q, struct run *run)
{
    *pdf = (struct pdf){
        .plan = plan,
        .q = q,
        .terms = arena_array(run->arena, (size_t)q->count, sizeof *pdf->terms, run->error),
        .turns = arena_array(run->arena, (size_t)q->count, sizeof *pdf->turns, run->error),
        .values = arena_array(run->arena, (size_t)plan->r.count, sizeof *pdf->values, run->error),
    };
    if (!pdf->terms || !pdf->turns || !pdf->values)
        return false;
    for (int64_t i = 0; i < q->count; i++)
        pdf->turns[i] = complex_phase(q->values[i] * plan->r_step);
    return true;
}

static double sum_and_turn(struct complex128 *restrict terms, const struct complex128 *restrict turns, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += terms[i].im;
        terms[i] = complex_multiply(terms[i], turns[i]);
    }
    return sum;
}

static void take_block(struct pdf *pdf, const double *F)
{
    const struct pdf_plan *plan = pdf->plan;
    const double *r = plan->r.values;
    for (int64_t i = 0; i < pdf->q->count; i++)
        pdf->terms[i] = complex_scale(complex_phase(pdf->q->values[i] * r[pdf->done]), plan->weights[i] * F[i]);
    for (int64_t end = LESSER(pdf->done + block_length(plan), plan->r.count); pdf->done < end; pdf->done++) {
        double damping = exp(-pow(r[pdf->done] * plan->qdamp, 2) / 2);
        pdf->values[pdf->done] = damping * sum_and_turn(pdf->terms, pdf->turns, pdf->q->count);
    }
}

bool pdf_advance(struct pdf *pdf, const double *F, double work, struct run *run)
{
    const struct pdf_plan *plan = pdf->plan;
    double unit_work = block_work(plan, pdf->q);
    int64_t blocks = run_units(work, unit_work, DIVIDE_UP(plan->r.count - pdf->done, block_length(plan)));
    for (int64_t i = 0; i < blocks; i++)
        take_block(pdf, F);
    run->work_done += (double)blocks * unit_work;
    return pdf->done == plan->r.count;
}

void pdf_keep(struct pdf *pdf, struct checkpoint *checkpoint)
{
    checkpoint_value(checkpoint, "pdf done", &pdf->done);
    checkpoint_bytes(checkpoint, "pdf", pdf->values, (size_t)pdf->plan->r.count * sizeof(double));
}
