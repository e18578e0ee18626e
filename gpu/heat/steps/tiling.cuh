/* Tiles that overlap, so that each can take several steps with no word from the others. With each step one more layer
 * at its edge goes stale. What lies deeper than this halo the tile owns: it alone stores those cells and books their
 * heat.
 *
 * No halo is needed at a face of the body. The last tile is shifted back to end there, so a face is always a tile's
 * edge and no tile reaches outside. */
#pragma once

#include "gpu/gpu.cuh"

/* Along one axis. On a periodic one, a tile may start below 0 and end beyond the cells. */
struct tile_span {
    int start;
    int first_owned, end_owned;
    bool at_min, at_max; /* it touches that face */
};

struct axis_tiling {
    int cells, extent, halo, count;
    bool wraps;

    __device__ tile_span span(int tile) const
    {
        if (count == 1)
            return {0, 0, cells, !wraps, !wraps};
        int stride = extent - 2 * halo, start = tile * stride;
        if (wraps)
            return {start - halo, start, LESSER(start + stride, cells), false, false};
        if (tile == count - 1)
            return {cells - extent, start + halo, cells, false, true};
        return {start, tile == 0 ? 0 : start + halo, start + stride + halo, tile == 0, false};
    }
};

/* The extent is all the cells, or else fewer, and more than two halos. */
inline axis_tiling tile_axis(int cells, int extent, int halo, bool wraps)
{
    int stride = extent - 2 * halo;
    int count = extent == cells ? 1 : wraps ? DIVIDE_UP(cells, stride) : 1 + DIVIDE_UP(cells - extent, stride);
    return {cells, extent, halo, count, wraps};
}

struct box_tiling {
    axis_tiling axes[3];
    unsigned first_tile; /* of this launch */

    int64_t count() const
    {
        return int64_t(axes[0].count) * axes[1].count * axes[2].count;
    }

    int64_t cells_in_tile() const
    {
        return int64_t(axes[0].extent) * axes[1].extent * axes[2].extent;
    }

    /* Which tile along an axis this block takes. */
    __device__ int tile_of_block(int axis) const
    {
        unsigned later = (axis < 1 ? axes[1].count : 1) * (axis < 2 ? axes[2].count : 1);
        return int((first_tile + blockIdx.x) / later % unsigned(axes[axis].count));
    }
};
