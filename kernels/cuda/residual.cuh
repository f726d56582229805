// Adds up the residuals of a sweep's cells, exactly, so that the order of the atomics cannot show.
#pragma once

#include "kernels/cuda/cells.cuh"

namespace {
namespace residual_sum {

constexpr int THREADS = 256, MAX_BLOCKS = 4096;

typedef unsigned long long digit; // as atomicAdd takes it; negative ones wrap round and back

__device__ __forceinline__ void add_term(digit sum[], const exact_term &term) {
    for (int i = 0; i < SUM_TERM_DIGITS; i++)
        if (term.digit[i] != 0)
            atomicAdd(&sum[term.first + i], (digit)term.digit[i]);
}

// A warp takes a row at a time. A thread's terms mostly fall into the same digits, which it adds up
// alone, since the atomics would all queue for those.
__global__ __launch_bounds__(THREADS) void add_box(const __grid_constant__ sweep_operands data,
                                                   bool varying, hs_box box, digit *sum) {
    __shared__ digit own[SUM_DIGITS];
    if (threadIdx.x < SUM_DIGITS)
        own[threadIdx.x] = 0;
    __syncthreads();
    exact_term alike = {};
    const int64_t height = box_extent(box, Y), rows = height * box_extent(box, Z);
    for (int64_t row = (blockIdx.x * THREADS + threadIdx.x) / warpSize; row < rows;
         row += gridDim.x * THREADS / warpSize)
        for (int x = box.lo[X] + threadIdx.x % warpSize; x < box.hi[X]; x += warpSize) {
            const exact_term term = exact_term_of(sweep_residual(
                &data, varying, x, box.lo[Y] + row % height, box.lo[Z] + row / height));
            if (term.first != alike.first) {
                add_term(own, alike);
                alike = {term.first, {}};
            }
            for (int i = 0; i < SUM_TERM_DIGITS; i++)
                alike.digit[i] += term.digit[i];
        }
    add_term(own, alike);
    __syncthreads();
    if (threadIdx.x < SUM_DIGITS && own[threadIdx.x] != 0)
        atomicAdd(&sum[threadIdx.x], own[threadIdx.x]);
}

inline cudaError_t launch(const sweep *work, cudaStream_t stream) {
    cudaError_t status = cudaSuccess;
    for (int i = 0; i < work->box_count && !status; i++) {
        const hs_box box = work->boxes[i];
        const int64_t blocks = divide_up(box_extent(box, Y) * box_extent(box, Z) * 32, THREADS);
        add_box<<<min64(blocks, MAX_BLOCKS), THREADS, 0, stream>>>(
            operands_of(work), work->reads.varying, box, (digit *)work->residual->digit);
        status = cudaGetLastError();
    }
    return status;
}

inline cudaError_t load() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, add_box);
}

} // namespace residual_sum
} // namespace
