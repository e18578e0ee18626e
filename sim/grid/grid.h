/* A job's `grid`: reading it, and storing its coordinates. */
#pragma once

#include "sim/grid/geometry.h"
#include "sim/keys/keys.h"
#include "sim/results.h"

/* Its target is a struct grid, whose `offset` is left for the job type to set. Give grid_keys as its members. */
extern const struct key_kind KEY_GRID;
extern const struct key grid_keys[];

extern const char *const axis_names[3];

/* Refuses a list that does not have one number for each of the grid's axes. */
bool grid_check_axes(const struct grid *grid, const struct per_axis *numbers, const char *pointer, struct error *error);

/* Stores the coordinate array of each axis, under the given names. */
void grid_store_coordinates(const struct grid *grid, int64_t stride, const char *const names[3], const char *unit,
                            struct results *results);

/* Adds the grid's axes to those that an array has already. */
void grid_add_axes(const struct grid *grid, int64_t stride, const char *const names[3], struct array *array);

/* Of the arrays that grid_store_coordinates() stores. */
double grid_coordinate_bytes(const struct grid *grid, int64_t stride);
