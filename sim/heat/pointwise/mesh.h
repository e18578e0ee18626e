/* The cells of a body, and which of them touch. */
#pragma once

#include "sim/grid/geometry.h"

/* Side 2·axis of a cell, or of the body, is towards the axis's min, and the next towards its max. */
enum { HEAT_SIDES = 6 };

/* A mesh is always 3D, in C order. A grid's last axis is its axis 2, which is contiguous in memory, so a 2D grid has
 * the axes 0 and 2. An axis that the grid lacks has one cell. */
struct heat_mesh {
    int64_t cells[3];
    int64_t size;
    double per_spacing[3]; /* 1/dx, or 0 along an axis that the grid lacks */
    bool wraps[3];         /* it is periodic; never with one cell */
    bool is_single;        /* every array with a value for each cell holds floats, and not doubles */
};

POINTWISE size_t mesh_value_bytes(const struct heat_mesh *mesh)
{
    return mesh->is_single ? sizeof(float) : sizeof(double);
}

POINTWISE size_t mesh_array_bytes(const struct heat_mesh *mesh)
{
    return (size_t)mesh->size * mesh_value_bytes(mesh);
}

POINTWISE int64_t mesh_stride(const struct heat_mesh *mesh, int axis)
{
    return (axis < 1 ? mesh->cells[1] : 1) * (axis < 2 ? mesh->cells[2] : 1);
}

struct heat_place {
    int64_t index, j[3];
};

POINTWISE struct heat_place mesh_place(const struct heat_mesh *mesh, int64_t index)
{
    struct heat_place place = {index};
    unravel(mesh->cells, index, place.j);
    return place;
}

/* The index of the cell across a side. Across a face of the body it is the cell's own. */
POINTWISE int64_t mesh_neighbour(const struct heat_mesh *mesh, const struct heat_place *place, int side)
{
    int axis = side / 2;
    int64_t last = mesh->cells[axis] - 1;
    int64_t step = side % 2 ? mesh_stride(mesh, axis) : -mesh_stride(mesh, axis);
    if (place->j[axis] != (side % 2 ? last : 0))
        return place->index + step;
    return mesh->wraps[axis] ? place->index - last * step : place->index;
}

/* All the heat that has come in and gone out at one place. It is booked step by step, so that the energy balance
 * checks the scheme and does not just restate it. */
struct heat_account {
    double in, out;
};
