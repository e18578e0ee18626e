/* Checking what a job asks of its pattern, and what that will cost. */
#include "sim/diffraction/diffraction.h"
#include "sim/diffraction/limits.h"

#include <inttypes.h>

#define DEFAULT_Q "{\"from\": 0.5, \"to\": 20, \"step\": 0.01}"

/* Of |⟨f⟩|/⟨|f|⟩. Light water has 0.13. Under the second, ⟨f⟩ is far within the uncertainty of any measured length. */
#define NEARLY_NULL 0.1
#define NULL_SCATTERING 1e-6

/* For one value of a form factor, and for one pass over one value of a curve. */
#define FORM_FACTOR_SECONDS 6e-8
#define PASS_SECONDS 1e-9

/* The curves in memory that every job has, whatever its species. */
enum { COMMON_CURVES = 12 };

/* The key's table cannot hold this default, which must stay out of a spec that has two_theta. */
static bool take_default_q(struct job *job, struct range *q, struct error *error)
{
    static const struct key key = {"q", &KEY_RANGE, .fallback = DEFAULT_Q};
    struct reader reader = {job->arena, error, buffer_new(job->arena, BUFFER_NO_CEILING)};
    return key_read(&reader, &key, job->spec, q);
}

static bool take_angles(struct job *job, struct diffraction_plan *plan, struct error *error)
{
    const struct range *angles = &plan->pattern.two_theta;
    if (plan->q.count > 0)
        return fail_at(error, "/two_theta", "Give either \"q\" or \"two_theta\", not both.");
    if (plan->pattern.wavelength == 0)
        return fail_at(
            error, "/wavelength",
            "\"wavelength\" is missing: \"two_theta\" needs it. Give it in Å, or as a line such as \"CuKa1\".");
    job_fix_coordinates(job, "/two_theta", angles->values, angles->count);
    job_fix_coordinates(job, "/wavelength", &plan->pattern.wavelength, 1);
    plan->q = (struct range){angles->count, arena_alloc(job->arena, (size_t)angles->count * sizeof(double))};
    for (int64_t i = 0; i < angles->count; i++)
        plan->q.values[i] = 4 * M_PI * sin(angles->values[i] * M_PI / 360) / plan->pattern.wavelength;
    return true;
}

static bool take_q(struct job *job, struct diffraction_plan *plan, struct error *error)
{
    if (plan->pattern.wavelength != 0)
        return fail_at(error, "/wavelength",
                       "A pattern against q does not depend on the wavelength. Remove it, or give \"two_theta\".");
    if (plan->q.count == 0 && !take_default_q(job, &plan->q, error))
        return false;
    job_fix_coordinates(job, "/q", plan->q.values, plan->q.count);
    return true;
}

static const char *axis_pointer(const struct diffraction_plan *plan)
{
    return plan->pattern.two_theta.count > 0 ? "/two_theta" : "/q";
}

static bool check_highest_q(const struct diffraction_plan *plan, struct error *error)
{
    double highest = range_greatest(&plan->q);
    const char *advice = plan->pattern.two_theta.count > 0
                             ? "Check that the wavelength is in Å, or end at a lower angle."
                             : "Check that q is in 1/Å.";
    if (radiation_uses_fits(plan->pattern.scatterers.radiation) && highest > XRAY_HIGHEST_Q)
        return fail_at(error, axis_pointer(plan),
                       "q goes up to %g, but the form factors are known only up to %.2f/Å. %s", highest,
                       floor(100 * XRAY_HIGHEST_Q) / 100, advice);
    return highest <= PATTERN_HIGHEST_Q ||
           fail_at(error, axis_pointer(plan), "q goes up to %g, and the limit is %d/Å. %s", highest, PATTERN_HIGHEST_Q,
                   advice);
}

static bool count_partials(struct pattern_plan *pattern, struct error *error)
{
    int elements = pattern->partials ? pattern->scatterers.element_count : 0;
    pattern->partial_count = elements * (elements + 1) / 2;
    return elements <= MOST_PARTIAL_ELEMENTS ||
           fail_at(error, "/partials", "The structure has %d elements, and so %d partials. The limit is %d elements.",
                   elements, pattern->partial_count, MOST_PARTIAL_ELEMENTS);
}

static double curve_bytes(const struct diffraction_plan *plan)
{
    const struct pattern_plan *pattern = &plan->pattern;
    int curves = COMMON_CURVES + 2 * pattern->scatterers.count + 2 * pattern->partial_count;
    return (double)curves * (double)plan->q.count * sizeof(double);
}

static bool check_size(const struct diffraction_plan *plan, struct error *error)
{
    return curve_bytes(plan) <= MOST_CURVE_BYTES ||
           fail_at(error, axis_pointer(plan),
                   "%" PRId64 " values are too many for %d species and %d partials. Use at most %.0f.", plan->q.count,
                   plan->pattern.scatterers.count, plan->pattern.partial_count,
                   floor((double)plan->q.count * MOST_CURVE_BYTES / curve_bytes(plan)));
}

/* |⟨f⟩|/⟨|f|⟩. Only neutrons have lengths of both signs, and those do not depend on q. */
static double net_share(const struct scatterers *scatterers, const double *amounts)
{
    double net = 0;
    double gross = 0;
    for (int i = 0; i < scatterers->count; i++) {
        net += amounts[i] * scatterers->items[i].length;
        gross += amounts[i] * fabs(scatterers->items[i].length);
    }
    return gross > 0 ? fabs(net) / gross : 0;
}

/* S divides by ⟨f⟩². */
static bool check_mean_f(struct job *job, struct pattern_plan *pattern, double share, struct error *error)
{
    pattern->has_structure_factor = share > NULL_SCATTERING;
    if (!pattern->has_structure_factor && pattern->pdf)
        return fail_at(error, "/pdf",
                       "The atoms' mean scattering length is 0, so S(q) and G(r) have no value. Remove \"pdf\", or use "
                       "other isotopes or another radiation.");
    if (!pattern->has_structure_factor)
        job_warn(job, "The atoms' mean scattering length is 0, so S(q) and F(q) have no value and are left out. The "
                      "intensity is not affected.");
    else if (share < NEARLY_NULL)
        job_warn(job,
                 "The scattering lengths nearly cancel: their mean is %.2g of their mean size. S(q), F(q) and G(r) are "
                 "divided by its square, which magnifies them and their errors. Go by the intensity.",
                 share);
    return true;
}

/* Returns the least net share of any frame. */
static double survey_frames(struct diffraction_plan *plan, struct arena *arena)
{
    struct pattern_plan *pattern = &plan->pattern;
    const struct scatterers *scatterers = &pattern->scatterers;
    double *amounts = arena_alloc(arena, (size_t)scatterers->count * sizeof *amounts);
    pattern->most_amounts = arena_alloc(arena, (size_t)scatterers->count * sizeof *amounts);
    double least = 1;
    for (int64_t frame = 0; frame < plan->atoms.structure.frame_count; frame++) {
        scatterers_count(scatterers, &plan->atoms, frame, amounts);
        least = fmin(least, net_share(scatterers, amounts));
        for (int i = 0; i < scatterers->count; i++)
            pattern->most_amounts[i] = fmax(pattern->most_amounts[i], amounts[i]);
    }
    return least;
}

/* Sampled every Δq, a pair at the distance d cannot be told from one at 2π/Δq − d. */
static void check_steps(const struct diffraction_plan *plan, struct job *job)
{
    const struct pdf_plan *pdf = plan->pattern.pdf;
    double extent = atoms_extent(&plan->atoms);
    double furthest = range_greatest(&pdf->r);
    double needed = 2 * M_PI / (furthest + fmax(furthest, extent));
    if (pdf->widest_step <= needed)
        return;
    /* q rises fastest at 2θ = 0, by 2π/λ a radian. */
    double degrees = needed * plan->pattern.wavelength / (2 * M_PI) * 180 / M_PI;
    job_warn(job,
             "q has steps of up to %.3g/Å, so G(r) may show peaks that are not there. For r up to %g Å and atoms "
             "that span %.3g Å, use steps under %.3g/Å%s.",
             pdf->widest_step, furthest, extent, needed,
             degrees > 0 ? arena_printf(job->arena, ", or %.3g° in 2θ", degrees) : "");
}

static bool plan_pdf(struct job *job, const struct diffraction_plan *plan, struct error *error)
{
    if (!pdf_plan(plan->pattern.pdf, &plan->q, job, error))
        return false;
    check_steps(plan, job);
    return true;
}

bool pattern_plan(struct job *job, struct error *error)
{
    struct diffraction_plan *plan = job->plan;
    struct pattern_plan *pattern = &plan->pattern;
    double *frames = arena_alloc(job->arena, sizeof *frames);
    *frames = (double)plan->atoms.structure.frame_count;
    job_fix_coordinates(job, "/structure", frames, 1);

    return (pattern->two_theta.count > 0 ? take_angles(job, plan, error) : take_q(job, plan, error)) &&
           check_highest_q(plan, error) && scatterers_plan(&pattern->scatterers, &plan->atoms.structure, job, error) &&
           count_partials(pattern, error) && check_size(plan, error) &&
           check_mean_f(job, pattern, survey_frames(plan, job->arena), error) &&
           (!pattern->pdf || plan_pdf(job, plan, error));
}

/* With D the damping, (Σ o |f| D)² ≤ Σ o D² · Σ o f², by the Cauchy–Schwarz inequality. */
const double *pattern_effective_atoms(const struct diffraction_plan *plan, struct arena *arena)
{
    const struct scatterers *scatterers = &plan->pattern.scatterers;
    double *atoms = arena_alloc(arena, (size_t)plan->q.count * sizeof *atoms);
    for (int scatterer = 0; scatterer < scatterers->count; scatterer++) {
        for (int64_t i = 0; i < plan->q.count; i++) {
            double damping = scatterer_damping(scatterers, scatterer, plan->q.values[i]);
            atoms[i] += plan->pattern.most_amounts[scatterer] * damping * damping;
        }
    }
    return atoms;
}

/* Over the whole of q, in one frame. */
static double passes_for_a_frame(const struct diffraction_plan *plan)
{
    const struct pattern_plan *pattern = &plan->pattern;
    double occupants = 0;
    for (int kind = 0; kind < plan->atoms.structure.kind_count; kind++)
        occupants += plan->atoms.structure.site_kinds[kind].count;
    double pairs = occupants * (occupants + 1) / 2;
    return (pattern->partials ? 2 : 1) * (pairs + pattern->scatterers.count) + pattern->partial_count + COMMON_CURVES;
}

struct estimate pattern_estimate(const struct diffraction_plan *plan)
{
    const struct pattern_plan *pattern = &plan->pattern;
    double values = (double)plan->q.count;
    double frames = (double)plan->atoms.structure.frame_count;
    struct estimate estimate = pattern->pdf ? pdf_estimate(pattern->pdf, &plan->q) : (struct estimate){0};
    estimate.seconds +=
        values * (pattern->scatterers.count * FORM_FACTOR_SECONDS + frames * passes_for_a_frame(plan) * PASS_SECONDS);
    estimate.memory_bytes += curve_bytes(plan);

    /* q, I, S and F, and what is there on request. */
    double stored = 4 + (pattern->two_theta.count > 0) + pattern->partial_count + (frames > 1 ? frames : 0);
    estimate.result_bytes += (stored * values + (frames > 1 ? frames : 0)) * sizeof(double);
    estimate.checkpoint_bytes += (COMMON_CURVES + 2.0 * pattern->partial_count) * values * sizeof(double);
    estimate.size_pointer = axis_pointer(plan);
    return estimate;
}
