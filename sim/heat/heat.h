/* The heat job: what its files share. */
#pragma once

#include "sim/grid/field_device.h"
#include "sim/grid/timeline.h"
#include "sim/heat/ops.h"

/* Face 2·axis is at the axis's min, and the next at its max. */
enum { HEAT_FACES = 6 };

struct material {
    double conductivity;  /* W/(m K) */
    double density;       /* kg/m³ */
    double specific_heat; /* J/(kg K) */
};

/* With neither value, the face is insulated. */
struct boundary {
    bool given;
    struct optional_number temperature, flux;
};

struct boundaries {
    struct boundary faces[HEAT_FACES];
    struct boundary fallback;
};

struct heat_plan {
    int precision, mode, method;
    struct grid grid;
    struct material material;
    struct field initial, source;
    enum { CELSIUS, KELVIN } temperature_unit;
    struct boundaries boundaries;
    struct list probes; /* of struct per_axis */
    struct time_span time;
    struct output output;

    struct timeline timeline;
};

/* One sample, as it is gathered on the device. */
struct heat_reading {
    struct tally cells, accounts;
    double probe_cells[];
};

struct heat_state {
    const struct heat_plan *plan;
    const struct heat_ops *ops;
    struct heat_stencil stencil;
    struct timeline_cursor cursor;
    struct result *snapshots;

    struct heat_reading *reading;
    size_t reading_bytes;
    double initial_sum;                  /* of the cells' temperatures */
    double heating_power, cooling_power; /* W, from the source and the faces with a flux; both positive */
    bool warned_of_balance;

    /* on the device */
    double *fields[2];
    const int64_t *probe_indices;
    struct heat_reading *device_reading;
};

extern const struct key heat_keys[];
extern const char *const heat_face_names[HEAT_FACES];

bool heat_plan(struct job *job, struct error *error);

static inline double heat_diffusivity(const struct material *material)
{
    return material->conductivity / (material->density * material->specific_heat);
}

static inline const char *heat_unit(const struct heat_plan *plan)
{
    return plan->temperature_unit == KELVIN ? "K" : "°C";
}

/* Which axis of the stencil an axis of the grid is. */
static inline int heat_stencil_axis(const struct grid *grid, int axis)
{
    return axis == grid->dimensions - 1 ? 2 : axis;
}

/* A face's push and pull, with no accounts. */
struct heat_face heat_face_of(const struct heat_plan *plan, int face);

/* In probes.c. A probe's temperature comes from the eight cells around it, some of which may be the same. */
enum { PROBE_CELLS = 8 };

bool probes_check(const struct heat_plan *plan, struct arena *arena, struct error *error);
void probe_cells(const struct heat_plan *plan, const struct per_axis *point, int64_t indices[PROBE_CELLS]);
double probe_temperature(const struct heat_plan *plan, const struct per_axis *point, const double cells[PROBE_CELLS]);

/* In series.c. */
bool heat_series_start(struct run *run);
bool heat_sample(struct run *run, double time);
