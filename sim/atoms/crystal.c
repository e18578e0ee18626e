#include "sim/atoms/crystal.h"

#include "sim/grid/geometry.h"

/* An atom this little outside a shape, relative to the shape's size, is meant to be on its surface. */
#define ROUNDING 1e-12

/* Places tried, at most. A sphere fills about half of the cells around it. */
#define MOST_PLACES (3.0 * STRUCTURE_MOST_ATOMS)

/* Of "where", over all the places. Planning does them while the user waits, and this many take some seconds. */
#define MOST_OPERATIONS 2e9

static const struct position cubic_sites[] = {{{0, 0, 0}}, {{0.5, 0.5, 0.5}}};
static const struct position hexagonal_sites[] = {{{0, 0, 0}}, {{1.0 / 3, 2.0 / 3, 0.5}}};
static const struct position face_centred_sites[] = {
    {{0, 0, 0}},          {{0, 0.5, 0.5}},      {{0.5, 0, 0.5}},      {{0.5, 0.5, 0}},
    {{0.25, 0.25, 0.25}}, {{0.25, 0.75, 0.75}}, {{0.75, 0.25, 0.75}}, {{0.75, 0.75, 0.25}},
};

struct crystal crystal_of_lattice(enum lattice lattice, double a, double c)
{
    if (lattice == LATTICE_HCP)
        return (struct crystal){{{a, 0, 0}, {-a / 2, a * sqrt(3) / 2, 0}, {0, 0, c}}, 2, hexagonal_sites};
    static const int site_counts[] = {[LATTICE_SC] = 1, [LATTICE_BCC] = 2, [LATTICE_FCC] = 4, [LATTICE_DIAMOND] = 8};
    return (struct crystal){{{a, 0, 0}, {0, a, 0}, {0, 0, a}},
                            site_counts[lattice],
                            lattice <= LATTICE_BCC ? cubic_sites : face_centred_sites};
}

static const struct key cylinder_keys[] = {
    {"diameter", &KEY_NUMBER, offsetof(struct solid, diameter), .required = true, .positive = true, .help = "In Å."},
    {"height", &KEY_NUMBER, offsetof(struct solid, height), .required = true, .positive = true, .help = "In Å."},
    {0},
};

static const struct key sphere_keys[] = {
    {"diameter", &KEY_NUMBER, offsetof(struct solid, diameter), .required = true, .positive = true, .help = "In Å."},
    {0},
};

static const struct key box_keys[] = {
    {"size", &KEY_PER_AXIS, offsetof(struct solid, size), .required = true, .positive = true, .help = "In Å."},
    {0},
};

static bool read_condition(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct expression *expression = target;
    if (!cJSON_IsString(value))
        return key_fail_kind(reader, value, key->kind->description);
    if (!key_read_expression(reader, value, EXPRESSION_OF_POSITION, expression))
        return false;
    return !expression->is_complex || key_fail(reader, "This is complex, because it uses i, but it must be real.");
}

static const struct key_kind KEY_CONDITION = {"an expression of position", read_condition, FORM_EXPRESSION};

const struct key shape_keys[] = {
    {"sphere", &KEY_OPTIONAL_OBJECT, offsetof(struct shape, sphere), .members = sphere_keys,
     .size = sizeof(struct solid), .help = "A sphere around the origin."},
    {"cylinder", &KEY_OPTIONAL_OBJECT, offsetof(struct shape, cylinder), .members = cylinder_keys,
     .size = sizeof(struct solid), .help = "Or a cylinder around the origin, along z."},
    {"box", &KEY_OPTIONAL_OBJECT, offsetof(struct shape, box), .members = box_keys, .size = sizeof(struct solid),
     .help = "Or a box around the origin."},
    {"cells", &KEY_PER_AXIS, offsetof(struct shape, cells), .whole = true, .least = 1, .most = STRUCTURE_MOST_ATOMS,
     .help = "Or so many whole cells along a, b and c."},
    {"where", &KEY_CONDITION, offsetof(struct shape, where), .help = "Keeps only the atoms where this is not 0."},
    {0},
};

static bool read_shape(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct shape *shape = *(struct shape **)target = arena_alloc(reader->arena, sizeof *shape);
    if (!KEY_OBJECT.read(reader, key, value, shape))
        return false;
    if (!!shape->sphere + !!shape->cylinder + !!shape->box + (shape->cells.value[0] > 0) != 1)
        return key_fail(reader, "Give exactly one of \"sphere\", \"cylinder\", \"box\" and \"cells\".");
    int count = shape->box ? shape->box->size.count : shape->cells.count;
    return count % 3 == 0 || key_fail(reader, "A box or a block of cells needs three numbers, and has %d.", count);
}

const struct key_kind KEY_SHAPE = {"an object", read_shape, FORM_OBJECT};

/* Half the shape's extent along an axis. */
static double reach(const struct shape *shape, int axis)
{
    if (shape->box)
        return shape->box->size.value[axis] / 2;
    if (shape->cylinder)
        return (axis == 2 ? shape->cylinder->height : shape->cylinder->diameter) / 2;
    return shape->sphere ? shape->sphere->diameter / 2 : HUGE_VAL;
}

static bool shape_holds(const struct shape *shape, const double at[3])
{
    double scaled[3];
    for (int axis = 0; axis < 3; axis++)
        scaled[axis] = at[axis] * at[axis] / (reach(shape, axis) * reach(shape, axis));
    double across = shape->box ? GREATER(scaled[0], scaled[1]) : scaled[0] + scaled[1];
    return (shape->sphere ? across + scaled[2] : GREATER(across, scaled[2])) <= 1 + ROUNDING;
}

/* The cells to look in. The cell's matrix is triangular, so the bounds follow one another from c back to a. */
static void bound_cells(const struct crystal *crystal, const struct shape *shape, double first[3], double count[3])
{
    double fraction[3];
    for (int axis = 2; axis >= 0; axis--) {
        double length = reach(shape, axis) * (1 + ROUNDING);
        for (int later = axis + 1; later < 3; later++)
            length += fraction[later] * fabs(crystal->cell[later][axis]);
        fraction[axis] = length / crystal->cell[axis][axis];
        bool whole_cells = shape->cells.value[axis] > 0;
        first[axis] = whole_cells ? 0 : floor(-fraction[axis]);
        count[axis] = whole_cells ? shape->cells.value[axis] : floor(fraction[axis]) - first[axis] + 1;
    }
}

static struct position place_site(const struct crystal *crystal, const double cell[3], int site)
{
    struct position position = {0};
    for (int vector = 0; vector < 3; vector++)
        for (int axis = 0; axis < 3; axis++)
            position.at[axis] += (cell[vector] + crystal->sites[site].at[vector]) * crystal->cell[vector][axis];
    return position;
}

bool crystal_cut(const struct crystal *crystal, const struct shape *shape,
                 void (*found)(void *context, struct position position), void *context, struct error *error)
{
    double first[3];
    double count[3];
    bound_cells(crystal, shape, first, count);
    double cells = count[0] * count[1] * count[2];
    if (!(cells * crystal->site_count <= MOST_PLACES))
        return fail(error, ERROR_INVALID,
                    "The shape spans %.3g cells, and a particle may have %d atoms. Make it "
                    "smaller; its size is in Å.",
                    cells, STRUCTURE_MOST_ATOMS);
    if (cells * crystal->site_count * shape->where.length > MOST_OPERATIONS)
        return fail(
            error, ERROR_INVALID,
            "\"where\" has %d numbers, names and operations, which is too many to try in %.3g cells. Shorten it, or "
            "make the shape smaller.",
            shape->where.length, cells);

    int64_t counts[3] = {(int64_t)count[0], (int64_t)count[1], (int64_t)count[2]};
    for (int64_t index = 0; index < (int64_t)cells; index++) {
        int64_t j[3];
        unravel(counts, index, j);
        double cell[3] = {first[0] + (double)j[0], first[1] + (double)j[1], first[2] + (double)j[2]};
        for (int site = 0; site < crystal->site_count; site++) {
            struct position position = place_site(crystal, cell, site);
            if (!shape_holds(shape, position.at))
                continue;
            double keep = shape->where.length ? expression_at(&shape->where, position.at, 0).re : 1;
            if (isnan(keep))
                return fail(error, ERROR_INVALID,
                            "\"where\" has no value at (%g, %g, %g). Look for 0/0, or a root or "
                            "logarithm of a negative number.",
                            position.at[0], position.at[1], position.at[2]);
            if (keep != 0)
                found(context, position);
        }
    }
    return true;
}
