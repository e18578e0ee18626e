#include "sim/descriptors/relax/verdict.h"

#include "sim/atoms/overlaps.h"
#include "sim/descriptors/relax/minimiser.h"

/* A collapse comes first, since it is often the cause of the other two. */
static bool check(const struct descriptors_plan *plan, const struct relaxed *relaxed, int64_t number,
                  enum verdict verdict, struct arena *arena, struct error *error)
{
    const struct frame *frame = &plan->set.frames[number];
    const char *pair = NULL;
    if (!overlaps_in_frame(frame, relaxed->positions, plan->element, arena, &pair, error))
        return false;
    if (verdict == RELAXED && !pair)
        return true;

    const char *name = atoms_frame_name(&plan->atoms, arena, number);
    double force = longest_vector(relaxed->forces + frame->first, frame->count);
    double steps = relaxed->steps[number];
    if (pair)
        return fail_at(error, "/network",
                       "%s has collapsed: after %.0f steps, %s, and the longest force is %.3g eV/Å. The network does "
                       "not keep atoms apart there. Add squeezed frames to its fit, or start nearer to a minimum.",
                       name, steps, pair, force);
    if (verdict == NOT_FINITE)
        return fail_at(error, "/network",
                       "%s has an energy of %g eV and a force of %g eV/Å after %.0f steps, and both must be finite. "
                       "Look for weights that are far too large, or a scale that is far too small.",
                       name, relaxed->energies[number], force, steps);
    return fail_at(error, "/relax/steps",
                   "%s still has a force of %.3g eV/Å after %.0f steps, and \"max_force\" is %g. Allow more \"steps\", "
                   "or raise \"max_force\".",
                   name, force, steps, plan->relax.max_force);
}

bool verdict_check(const struct descriptors_plan *plan, const struct relaxed *relaxed, int64_t frame,
                   enum verdict verdict, struct error *error)
{
    struct arena arena = {0};
    bool ok = check(plan, relaxed, frame, verdict, &arena, error);
    arena_release(&arena);
    return ok;
}
