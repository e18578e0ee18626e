/* For field.c: getting the values of a field that is not an expression. */
#pragma once

#include "formats/npy_input.h"
#include "sim/grid/field.h"

struct field_loading {
    const struct field *field;
    const struct grid *grid;
    const struct job *job;
    struct arena *arena; /* which lasts as long as any point of the job */
    struct error *error;
};

struct field_data {
    struct numbers numbers;
    bool is_pending; /* then there are no numbers */
    struct optional_number end_of_job;
    const char *warning; /* or NULL */
};

/* Each gives one number for each of the grid's points, but they need not be finite. */
bool field_load_list(const struct field_loading *loading, struct field_data *data);
bool field_load_file(const struct field_loading *loading, struct field_data *data);
bool field_load_result(const struct field_loading *loading, struct field_data *data);

/* field_table.c. A fault is told in a sentence that calls the table "it". */
struct table;
bool table_to_field(const struct table *table, const struct grid *grid, struct arena *arena, struct numbers *numbers,
                    struct error *error);

/* field_early.c. Reads the spec of the job that the field comes from. */
bool field_read_other_job(const struct field_loading *loading, struct job *other, struct field_data *data);

/* Checks what that job's spec alone can tell, before it has results. */
bool field_check_early(const struct field_loading *loading, struct job *other, const char *array);

/* field_result.c. Which of the grid's axes an array's axis is named for, or -1. */
int field_axis_named(const char *name);

/* True for an axis along which whole fields lie side by side, one of which must be picked. */
bool field_axis_is_a_choice(const char *name);

/* Where an array has its points along one axis. */
struct axis_points {
    const char *name;
    int64_t count;
    double first, last;
    double rounding; /* of those two, as a fraction */
};

/* Refuses points that are not the grid's own along its `axis`. */
bool field_check_points(const struct field_loading *loading, int axis, struct axis_points points);
bool field_fail_left_over(const struct field_loading *loading, const char *axis);

/* field_file.c. "(64, 32)" */
const char *shape_text(struct arena *arena, int rank, const int64_t *shape);

/* Whether a coordinate, which was stored with that `rounding` as a fraction, is that of the grid's point j. */
bool grid_has_point_at(const struct grid *grid, int axis, int64_t j, double coordinate, double rounding);
