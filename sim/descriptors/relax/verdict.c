#include "sim/descriptors/relax/verdict.h"

#include "sim/atoms/crowding.h"
#include "sim/descriptors/relax/minimiser.h"

#include <inttypes.h>

static bool fail_collapse(const char *name, int64_t steps, int64_t first, int64_t second, struct error *error)
{
    return fail_at(error, "/network",
                   "%s has collapsed: after %" PRId64 " steps, its atoms %" PRId64 " and %" PRId64 " are within %g Å "
                   "of each other. The network does not keep atoms apart there. Add squeezed frames to its fit, or "
                   "start nearer to a minimum.",
                   name, steps, first + 1, second + 1, CROWDING_DISTANCE);
}

bool verdict_check(const struct descriptors_plan *plan, const struct relaxed *relaxed, int64_t frame,
                   enum verdict verdict, struct error *error)
{
    const struct frame *atoms = &plan->set.frames[frame];
    int64_t steps = (int64_t)relaxed->steps[frame];
    struct crowding crowding;
    if (!crowding_find(&crowding, relaxed->positions + atoms->first, NULL, atoms->count, CROWDING_DISTANCE, 1, error))
        return false;
    if (verdict == RELAXED && crowding.count == 0)
        return true;

    struct arena arena = {0};
    const char *name = atoms_frame_name(&plan->atoms, &arena, frame);
    double force = longest_vector(relaxed->forces + atoms->first, atoms->count);
    if (crowding.count > 0)
        fail_collapse(name, steps, crowding.partner, crowding.first, error);
    else if (verdict == NOT_FINITE)
        error_set(error, ERROR_INVALID, "/network",
                  "%s has an energy of %g eV and a force of %g eV/Å after %" PRId64 " steps, and both must be finite. "
                  "Look for weights that are far too large, or a scale that is far too small.",
                  name, relaxed->energies[frame], force, steps);
    else
        error_set(error, ERROR_INVALID, "/relax/steps",
                  "%s still has a force of %.3g eV/Å after %" PRId64 " steps, and \"max_force\" is %g. Allow more "
                  "\"steps\", or raise \"max_force\".",
                  name, force, steps, plan->relax.max_force);
    arena_release(&arena);
    return false;
}
