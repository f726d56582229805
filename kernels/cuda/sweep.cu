// One model in one precision on the GPU.
#include "kernels/cuda/plain_sweep.cuh"
#include "kernels/cuda/residual.cuh"
#include "kernels/cuda/ring_sweep.cuh"
#include "kernels/cuda/star_sweep.cuh"

static fused::variant fused_variant(sweep_reads reads, int steps) {
    return SWEEP_CAN_BE_STAR && reads.is_star ? star::variant_for(steps, reads.varying)
                                              : ring::variant_for(steps, reads.varying);
}

static int launch(const sweep *work, void *stream) {
    if (work->residual)
        return residual_sum::launch(work, (cudaStream_t)stream);
    if (work->substeps == 1)
        return plain::launch(work, (cudaStream_t)stream);
    return fused::launch(fused_variant(work->reads, work->substeps), work, (cudaStream_t)stream);
}

static int load(sweep_reads reads, int substeps, sweep_limits *limits) {
    *limits = {1, {1, 1}};
    cudaError_t status = IS_ITERATIVE ? residual_sum::load() : cudaSuccess;
    // A pass may be shorter than the limit, so the first kernel that does not fit is the end.
    const int wanted = min64(substeps, FUSED_STEPS);
    for (int steps = 2; steps <= wanted && limits->most_substeps == steps - 1 && !status; steps++)
        status = fused::load(fused_variant(reads, steps), limits);
    return status ? status : plain::load(reads.varying);
}

extern "C" const sweep_kernel MODEL_SYMBOL = {load, launch, nullptr, nullptr};
