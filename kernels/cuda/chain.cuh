// In a graph of small kernels, most of the time goes into starting them. From Hopper on, one may
// start while the one before it still runs, and wait only where it first touches memory.
#pragma once

#include <cuda_runtime.h>

namespace {

// A larger kernel would gain nothing, and take the room that others need while it waits.
constexpr unsigned long long MAX_CHAINED_THREADS = 1 << 18;

// Every kernel that goes through launch_chained calls this before it touches global memory.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Not while another rank may have to be awaited: the follower could crowd that rank off the GPU.
__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Code that was compiled for an older GPU has no wait, even where it runs on a newer one.
inline cudaError_t can_chain(const void *kernel, cudaStream_t stream, bool *can) {
    constexpr int FIRST_CUDA = 12030, FIRST_PTX = 90;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaFuncAttributes code = {};
    int driver = 0;
    cudaError_t status = cudaStreamIsCapturing(stream, &capture);
    if (!status && capture == cudaStreamCaptureStatusActive) {
        status = cudaDriverGetVersion(&driver);
        status = status ? status : cudaFuncGetAttributes(&code, kernel);
    }
    *can = CUDART_VERSION >= FIRST_CUDA && driver >= FIRST_CUDA && code.ptxVersion >= FIRST_PTX;
    return status;
}

template <typename arguments>
cudaError_t launch_chained(void (*kernel)(arguments), unsigned blocks, unsigned threads,
                           const arguments &work, void *stream) {
    bool chains = (unsigned long long)blocks * threads <= MAX_CHAINED_THREADS;
    if (const cudaError_t status =
            chains ? can_chain((const void *)kernel, (cudaStream_t)stream, &chains) : cudaSuccess)
        return status;
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {blocks, threads, 0, (cudaStream_t)stream, &early, chains};
    void *pointers[] = {(void *)&work};
    return cudaLaunchKernelExC(&config, (const void *)kernel, pointers);
}

} // namespace
