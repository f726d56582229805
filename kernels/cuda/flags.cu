#include "kernels/flags.h"

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/timer.cuh"

#include <cuda_runtime.h>

namespace {

// After this long, a wait starts to look at host memory, which is slow to read.
constexpr uint64_t PATIENCE_NS = 1000000;

// A release at system scope: the payload, written earlier on this stream, arrives first.
__device__ void raise_flag(uint32_t *flag, uint32_t round) {
    asm volatile("st.release.sys.global.u32 [%0], %1;" ::"l"(flag), "r"(round) : "memory");
}

__device__ bool is_raised(const uint32_t *flag, uint32_t round) {
    uint32_t value;
    asm volatile("ld.acquire.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    return flag_has_reached(value, round);
}

// False if the host gave the wait up.
__device__ bool await_flag(const flag_work &work, int which, const uint32_t *flag, uint32_t round) {
    for (const uint64_t start = nanoseconds(); nanoseconds() - start < PATIENCE_NS;)
        if (is_raised(flag, round))
            return true;
    work.monitor->stalled[which] = 1;
    while (!is_raised(flag, round))
        if (work.monitor->give_up)
            return false;
    work.monitor->stalled[which] = 0;
    return true;
}

// The first look at an address waits for its argument and for its page, so it is taken early.
__device__ void touch(const uint32_t *word) {
    if (word)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(word));
}

__device__ bool raises_itself(const flag_work &work, const uint32_t *flag) {
    bool does = false;
    for (int i = 0; i < work.count; i++)
        does |= work.peer_flags[i] == flag;
    return does;
}

__device__ void delay(const flag_work &work) {
    if (work.delay_ns > 0)
        for (const uint64_t start = nanoseconds(); nanoseconds() - start < work.delay_ns;) {
        }
    if (work.not_before)
        for (const uint64_t due = *work.not_before; nanoseconds() < due;) {
        }
}

// One warp, with a lane for each flag. The rank that holds the others up finds their flags raised,
// so its next kernel can start while its own flags are on their way.
__global__ void run_flags(const __grid_constant__ flag_work work) {
    const int lane = threadIdx.x;
    const uint32_t *own_flag = lane < work.count ? work.own_flags[lane] : nullptr;
    uint32_t *peer_flag = lane < work.count ? work.peer_flags[lane] : nullptr;
    touch(peer_flag ? own_flag : nullptr);
    touch(work.round);
    const bool awaits_peer = peer_flag && work.await && !raises_itself(work, own_flag);
    wait_for_previous_kernel();
    delay(work);
    const uint32_t seen = awaits_peer ? *(const volatile uint32_t *)own_flag : 0;
    const uint32_t round = work.count > 0 ? *work.round + work.raise : 0;
    const bool takes_part = lane < work.count && !*work.has_withdrawn;
    const bool has_flag = takes_part && peer_flag;
    if (__all_sync(~0u, !awaits_peer || flag_has_reached(seen, round)))
        let_next_kernel_start();
    if (has_flag && work.raise)
        raise_flag(peer_flag, round);
    __syncwarp();
    if (takes_part && work.raise && lane == 0)
        *work.round = round;
    const bool gave_up = has_flag && work.await && !await_flag(work, lane, own_flag, round);
    if (__any_sync(~0u, gave_up) && has_flag) {
        raise_flag(peer_flag, flag_withdrawn(round));
        *work.has_withdrawn = true;
    }
}

__global__ void book(const __grid_constant__ wire_booking work) {
    wait_for_previous_kernel();
    book_wires(&work, nanoseconds());
}

} // namespace

int cuda_run_flags(const flag_work *work, void *stream) {
    return launch_chained(run_flags, 1, 32, *work, stream);
}

int cuda_book_wires(const wire_booking *work, void *stream) {
    return launch_chained(book, 1, 1, *work, stream);
}

int cuda_load_flags(void) {
    cudaFuncAttributes attributes;
    const cudaError_t status = cudaFuncGetAttributes(&attributes, book);
    return status ? status : cudaFuncGetAttributes(&attributes, run_flags);
}
