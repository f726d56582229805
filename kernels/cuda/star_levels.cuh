// One time level of a star's fused sweep. It takes in a thread's patch of the newest plane, and
// gives out the next time level of the plane before. Neighbours along z are the thread's own, those
// along x come by shuffle, and those along y through shared memory. At the tile's rim they are
// wrong, but that is margin.
#pragma once

#include "kernels/cuda/cells.cuh"

namespace {
namespace star {

constexpr int LANES = 32, WARPS = 8;

template <int ROWS> struct patch { cells row[ROWS]; };

// A row of cells for each warp. Shared memory holds nothing else, so a thread needs one address.
struct warp_rows {
    cells of[WARPS][LANES];

    __device__ __forceinline__ cells &own(int warps_on = 0) {
        return of[threadIdx.y + warps_on][threadIdx.x];
    }
};

// The rows below and above every patch, which the warps there leave for it. Those at the rim are
// never written, and spoil only the margin.
struct edge_rows {
    warp_rows beside[SIDES];

    template <int ROWS> __device__ __forceinline__ void publish(const patch<ROWS> &own) {
        if (threadIdx.y > 0)
            beside[HIGH].own(-1) = own.row[0];
        if (threadIdx.y < WARPS - 1)
            beside[LOW].own(1) = own.row[ROWS - 1];
    }

    // Row `row` of the tile as seen from a patch, from -1 to ROWS.
    template <int ROWS> __device__ __forceinline__ cells around(const patch<ROWS> &own, int row) {
        return row >= 0 && row < ROWS ? own.row[row] : beside[row < 0 ? LOW : HIGH].own();
    }
};

// A thread's cells of a row, with the one on either side.
struct row_with_ends {
    real x[WIDTH + 2];

    __device__ __forceinline__ explicit row_with_ends(const cells &own) {
        x[0] = __shfl_up_sync(~0u, own.x[WIDTH - 1], 1);
        x[WIDTH + 1] = __shfl_down_sync(~0u, own.x[0], 1);
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            x[i + 1] = own.x[i];
    }
};

#ifndef FUSED_BY_AXES

// Of a thread. Without a coefficient's planes, the registers hold a taller tile, with less margin.
template <int STEPS, bool VARYING> constexpr int PATCH_ROWS = VARYING || STEPS < 4 ? 4 : 5;

// Only the centre plane needs its y neighbours, and it came in a turn ago. So with two sets of
// edges in turn, one barrier serves all levels.
template <int ROWS> struct level {
    typedef star::patch<ROWS> patch;
    patch below, centre;

    template <bool VARYING>
    __device__ __forceinline__ patch advance(const patch &above, const patch &k,
                                             const sweep_operands &data, edge_rows (&edges)[2],
                                             int slot) {
        patch next;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const row_with_ends line(centre.row[row]);
            const cells south = edges[slot].around(centre, row - 1);
            const cells north = edges[slot].around(centre, row + 1);
#pragma unroll
            for (int i = 0; i < WIDTH; i++)
                next.row[row].x[i] = sweep_star_update(&data, VARYING,
                                                       {line.x[i + 1], k.row[row].x[i], line.x[i],
                                                        line.x[i + 2], south.x[i], north.x[i],
                                                        below.row[row].x[i], above.row[row].x[i]});
        }
        edges[!slot].publish(above);
        below = centre;
        centre = above;
        return next;
    }
};

#else

using hs_model::add_axis, hs_model::first_axis, hs_model::partial, hs_model::separable_update;

template <int STEPS, bool VARYING> constexpr int PATCH_ROWS = 3;

// A plane is summed along x and y as it comes in, which takes a barrier of its own.
template <int ROWS> struct level {
    typedef star::patch<ROWS> patch;
    partial below[ROWS][WIDTH], centre[ROWS][WIDTH];
    patch u;

    template <bool VARYING>
    __device__ __forceinline__ patch advance(const patch &newest, const patch &k,
                                             const sweep_operands &data, edge_rows (&edges)[2],
                                             int) {
        sweep_star star = {};
        const hs_place place = place_of_star(&data, VARYING, &star);
        patch mean, curvature, next;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const row_with_ends line(newest.row[row]);
#pragma unroll
            for (int i = 0; i < WIDTH; i++) {
                const partial sums = first_axis(&place, line.x[i] + line.x[i + 2], line.x[i + 1]);
                mean.row[row].x[i] = sums.mean;
                curvature.row[row].x[i] = sums.curvature;
            }
        }
        edges[0].publish(mean);
        edges[1].publish(curvature);
        __syncthreads();
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const cells means[] = {edges[0].around(mean, row - 1), mean.row[row],
                                   edges[0].around(mean, row + 1)};
            const cells curvatures[] = {edges[1].around(curvature, row - 1), curvature.row[row],
                                        edges[1].around(curvature, row + 1)};
#pragma unroll
            for (int i = 0; i < WIDTH; i++) {
                const auto at = [&](int j) { return partial{means[j].x[i], curvatures[j].x[i]}; };
                const partial above = add_axis(&place, Y, at(0), at(1), at(2));
                star.centre = u.row[row].x[i];
                star.coefficient = k.row[row].x[i];
                next.row[row].x[i] = separable_update(&place, below[row][i], centre[row][i], above);
                below[row][i] = centre[row][i];
                centre[row][i] = above;
            }
        }
        u = newest;
        return next;
    }
};

#endif

} // namespace star
} // namespace
