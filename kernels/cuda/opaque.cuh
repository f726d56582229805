// Values that the compiler cannot see through. It would otherwise work out all that it can of every
// row's address and mask before a loop, and then have no registers to keep that in.
#pragma once

#include <stdint.h>

namespace {

__device__ __forceinline__ int64_t opaque(int64_t value) {
    asm volatile("" : "+l"(value));
    return value;
}

__device__ __forceinline__ unsigned opaque(unsigned value) {
    asm volatile("" : "+r"(value));
    return value;
}

template <typename cell> __device__ __forceinline__ cell *opaque(cell *address) {
    asm volatile("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

} // namespace
