// The cells of a line that one instruction loads or stores.
#pragma once

#include "kernels/operands.h"

#include <string.h>
#include <type_traits>

namespace {

// With this many arrays to read, a thread has the registers for only half as many cells.
constexpr bool IS_HEAVY = ARRAY_COUNT + PREVIOUS_COUNT >= 8;
typedef std::conditional_t<IS_HEAVY, uint64_t, __uint128_t> cell_bits;
constexpr int WIDTH = sizeof(cell_bits) / sizeof(real);

struct alignas(sizeof(cell_bits)) cells {
    real x[WIDTH];
};

constexpr unsigned ALL_CELLS = (1u << WIDTH) - 1;

// Bit i says whether first + i lies in [lo, hi).
__device__ __forceinline__ unsigned mask_of_range(int first, int count, int lo, int hi) {
    const int begin = min(max(lo - first, 0), count), end = min(max(hi - first, begin), count);
    return (1u << end) - (1u << begin);
}

__device__ __forceinline__ void store_cells(real *first, const cells &values, unsigned mask) {
    if (mask == ALL_CELLS) {
        *(cells *)first = values;
        return;
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        if (mask >> i & 1)
            first[i] = values.x[i];
}

} // namespace

// Out of its whole aligned group, whose load all of a thread's cells then share. The compiler would
// take a struct's load apart before it sees that, but not an integer's.
HS_INLINE real sweep_load(const real *first, int lane) {
    typedef cell_bits __attribute__((may_alias)) whole_group;
    const whole_group group = *(const whole_group *)(first + (lane & -WIDTH));
    const uint64_t bits = (uint64_t)(group >> (lane & (WIDTH - 1)) * 8 * sizeof(real));
    real value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
