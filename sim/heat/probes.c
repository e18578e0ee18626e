/* The temperature at a point: linear between the centres of cells, and from the outermost centre to the face. */
#include "sim/grid/grid.h"
#include "sim/heat/heat.h"

/* In cells. A point this little outside the body is meant to be on its surface. */
#define ROUNDING 1e-6

/* Where a point lies along one axis. */
struct bracket {
    int64_t cells[2];
    double upper_weight;
    int face;           /* the nearer one */
    double toward_face; /* from 0 at the outermost centre, or further in, to 1 on the face */
};

bool probes_check(const struct heat_plan *plan, struct arena *arena, struct error *error)
{
    const struct grid *grid = &plan->grid;
    const struct per_axis *points = plan->probes.items;
    for (size_t i = 0; i < plan->probes.count; i++) {
        const char *pointer = arena_printf(arena, "/probes/%s", plan->probes.names[i]);
        if (GREATER(points[i].count, 1) != grid->dimensions)
            return fail_at(error, pointer, "A point in a %dD body is a list of %d.", grid->dimensions,
                           grid->dimensions);
        for (int axis = 0; axis < grid->dimensions; axis++) {
            double at = points[i].value[axis];
            double slack = ROUNDING * grid->spacing[axis];
            if (at < grid->min[axis] - slack || at > grid->max[axis] + slack)
                return fail_at(error, pointer,
                               "%s = %.12g is outside the body, which spans %.12g to %.12g. Move the "
                               "probe inside, or onto a face.",
                               axis_names[axis], at, grid->min[axis], grid->max[axis]);
        }
    }
    return true;
}

static struct bracket bracket_of(const struct grid *grid, const struct per_axis *point, int axis)
{
    if (axis >= grid->dimensions)
        return (struct bracket){.face = 2 * axis};
    int64_t last = grid->points[axis] - 1;
    double place = (point->value[axis] - grid->min[axis]) / grid->spacing[axis] - 0.5;
    double inner = fmin(fmax(place, 0), (double)last);
    int64_t lower = (int64_t)inner;
    return (struct bracket){
        .cells = {lower, LESSER(lower + 1, last)},
        .upper_weight = inner - (double)lower,
        .face = 2 * axis + (place > inner),
        .toward_face = fmin(2 * fabs(place - inner), 1),
    };
}

void probe_cells(const struct heat_plan *plan, const struct per_axis *point, int64_t indices[PROBE_CELLS])
{
    for (int corner = 0; corner < PROBE_CELLS; corner++) {
        int64_t j[3];
        for (int axis = 0; axis < 3; axis++)
            j[axis] = bracket_of(&plan->grid, point, axis).cells[corner >> axis & 1];
        indices[corner] = ravel(plan->grid.points, j);
    }
}

/* Near an edge, the face that is taken last wins. That must be a fixed one, and of those the nearest. */
static double precedence(const struct heat_plan *plan, const struct bracket *bracket)
{
    return plan->boundaries.faces[bracket->face].temperature.given ? bracket->toward_face : -1;
}

double probe_temperature(const struct heat_plan *plan, const struct per_axis *point, const double cells[PROBE_CELLS])
{
    struct bracket brackets[3];
    for (int axis = 0; axis < 3; axis++)
        brackets[axis] = bracket_of(&plan->grid, point, axis);

    double T = 0;
    for (int corner = 0; corner < PROBE_CELLS; corner++) {
        double weight = 1;
        for (int axis = 0; axis < 3; axis++)
            weight *= corner >> axis & 1 ? brackets[axis].upper_weight : 1 - brackets[axis].upper_weight;
        T += weight * cells[corner];
    }

    for (int left = 3; left > 0; left--) {
        struct bracket *next = &brackets[0];
        for (int i = 1; i < left; i++)
            next = precedence(plan, &brackets[i]) < precedence(plan, next) ? &brackets[i] : next;
        struct heat_face face = heat_face_of(plan, next->face);
        T += next->toward_face * heat_ghost_excess(&face, T) / 2;
        *next = brackets[left - 1];
    }
    return T;
}
