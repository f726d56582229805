// Many box copies in one launch. Each is cut into the widest words that its alignment allows.
#include "kernels/copy.h"

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/divisor.cuh"

#include <algorithm>
#include <stdlib.h>
#include <type_traits>

namespace {

template <int BLOCK_THREADS, int THREAD_WORDS> struct block_shape {
    static constexpr int THREADS = BLOCK_THREADS, WORDS = THREAD_WORDS;
};

// Many words need several loads in flight for each thread. A few are done soonest when they are
// spread over all multiprocessors, since each takes scattered words one after the other.
using dense = block_shape<256, 4>;
using spread = block_shape<64, 1>;
constexpr int64_t MAX_SPREAD_WORDS = 1 << 16;

// A small batch launches faster; a large one must still fit the 4 KiB of kernel arguments.
constexpr int SMALL_BATCH = 16, LARGE_BATCH = 32;

constexpr unsigned LINE_BYTES = 128, HALF_WARP = 16;

struct word_copy {
    char *to;
    const char *from;
    int64_t to_stride[AXES], from_stride[AXES];
    divisor run; // contiguous words: an element, or a whole row
    divisor extent_x, extent_y;
    unsigned words;
    unsigned word_size;
    copy_kind kind;
};

template <int CAPACITY> struct batch {
    unsigned first_block[CAPACITY];
    unsigned paired; // bit i: the half warps of copy i serve it and the copy before it in turn
    word_copy copies[CAPACITY];
};

template <typename word> __device__ word with_sign(word value, copy_kind kind) {
    constexpr word SIGN = (word)1 << (8 * sizeof(word) - 1);
    return kind == COPY_NEGATED ? value ^ SIGN : kind == COPY_NEGATED_INTEGER ? -value : value;
}

template <> __device__ uint4 with_sign(uint4 value, copy_kind) {
    return value; // negated copies go element by element
}

template <typename word, typename shape>
__device__ void copy_words(const word_copy &copy, unsigned first) {
    int64_t from[shape::WORDS], to[shape::WORDS];
#pragma unroll
    for (int i = 0; i < shape::WORDS; i++) {
        unsigned rest = first + i * shape::THREADS;
        const int64_t within = copy.run.split(rest) * sizeof(word);
        const unsigned x = copy.extent_x.split(rest), y = copy.extent_y.split(rest);
        const int64_t at[AXES] = {x, y, rest};
        from[i] = dot3(at, copy.from_stride) + within;
        to[i] = dot3(at, copy.to_stride) + within;
    }
    wait_for_previous_kernel();
    let_next_kernel_start();
    word values[shape::WORDS] = {};
#pragma unroll
    for (int i = 0; i < shape::WORDS; i++)
        if (first + i * shape::THREADS < copy.words && copy.kind != COPY_ZEROS)
            values[i] = *(const word *)(copy.from + from[i]);
#pragma unroll
    for (int i = 0; i < shape::WORDS; i++)
        if (first + i * shape::THREADS < copy.words)
            *(word *)(copy.to + to[i]) = with_sign(values[i], copy.kind);
}

template <int CAPACITY, typename shape>
__global__
__launch_bounds__(shape::THREADS) void copy_batch(const __grid_constant__ batch<CAPACITY> work) {
    int which = 0;
#pragma unroll
    for (int i = 1; i < CAPACITY; i++)
        which += blockIdx.x >= work.first_block[i];
    unsigned block = blockIdx.x - work.first_block[which], thread = threadIdx.x;
    if (std::is_same_v<shape, dense> && work.paired >> which & 1) {
        const unsigned half_warp = (block % 2 * shape::THREADS + thread) / HALF_WARP;
        which -= half_warp % 2;
        thread = half_warp / 2 * HALF_WARP + thread % HALF_WARP;
        block /= 2;
    }
    const word_copy &copy = work.copies[which];
    const unsigned first = block * shape::THREADS * shape::WORDS + thread;
    switch (copy.word_size) {
    case 16:
        return copy_words<uint4, shape>(copy, first);
    case 8:
        return copy_words<uint64_t, shape>(copy, first);
    case 4:
        return copy_words<uint32_t, shape>(copy, first);
    default:
        return copy_words<uint8_t, shape>(copy, first);
    }
}

word_copy in_words(box_copy copy) {
    int64_t run_bytes = copy.element_size;
    if (!copy_negates(copy.kind) && copy.to_stride[X] == run_bytes &&
        copy.from_stride[X] == run_bytes) {
        run_bytes *= copy.extent[X];
        copy.extent[X] = 1;
    }
    word_copy result = {};
    uint64_t alignment = 16 | run_bytes | (uintptr_t)copy.to | (uintptr_t)copy.from;
    for (int axis = 0; axis < AXES; axis++) {
        result.to_stride[axis] = copy.to_stride[axis];
        result.from_stride[axis] = copy.from_stride[axis];
        if (copy.extent[axis] > 1)
            alignment |= copy.to_stride[axis] | copy.from_stride[axis];
    }
    alignment &= -alignment;
    result.to = copy.to;
    result.from = copy.from;
    result.kind = copy.kind;
    result.word_size = alignment < 4 ? 1 : alignment;
    result.run = divisor_of(run_bytes / result.word_size);
    result.extent_x = divisor_of(copy.extent[X]);
    result.extent_y = divisor_of(copy.extent[Y]);
    result.words = result.run.value * box_volume(box_of_size(copy.extent));
    return result;
}

bool are_in_same_rows(const word_copy &one, const word_copy &other) {
    const auto is_near = [](const char *a, const char *b, int64_t row_stride) {
        return llabs((intptr_t)a - (intptr_t)b) < llabs(row_stride);
    };
    return one.run.value * one.word_size < LINE_BYTES && one.words > 0 &&
           one.words == other.words && one.word_size == other.word_size &&
           (is_near(one.to, other.to, one.to_stride[Y]) ||
            is_near(one.from, other.from, one.from_stride[Y]));
}

// A row ends beside the start of the next, so a field's two x faces share cache lines. One warp
// that writes both parts of a line takes half as long as two that write one each.
template <int CAPACITY> void pair_scattered_copies(batch<CAPACITY> &work) {
    word_copy *const end = work.copies + CAPACITY;
    for (word_copy *one = work.copies; one < end; one++) {
        word_copy *other = std::find_if(
            one + 1, end, [one](const word_copy &copy) { return are_in_same_rows(*one, copy); });
        if (other == end)
            continue;
        std::swap(*++one, *other);
        work.paired |= 1u << (one - work.copies);
    }
}

template <typename shape, int CAPACITY> cudaError_t launch_as(batch<CAPACITY> &work, void *stream) {
    if (std::is_same_v<shape, dense>)
        pair_scattered_copies(work);
    unsigned blocks = 0;
    for (int i = 0; i < CAPACITY; i++) {
        work.first_block[i] = work.paired >> i & 1 ? work.first_block[i - 1] : blocks;
        blocks += divide_up(work.copies[i].words, shape::THREADS * shape::WORDS);
    }
    return launch_chained(copy_batch<CAPACITY, shape>, blocks, shape::THREADS, work, stream);
}

template <int CAPACITY> cudaError_t launch(const box_copy copies[], int count, void *stream) {
    static_assert(sizeof(batch<CAPACITY>) <= 4096);
    batch<CAPACITY> work = {};
    int64_t words = 0;
    for (int i = 0; i < count; i++) {
        work.copies[i] = in_words(copies[i]);
        words += work.copies[i].words;
    }
    return words <= MAX_SPREAD_WORDS ? launch_as<spread>(work, stream)
                                     : launch_as<dense>(work, stream);
}

template <int CAPACITY> cudaError_t load() {
    cudaFuncAttributes attributes;
    const cudaError_t status = cudaFuncGetAttributes(&attributes, copy_batch<CAPACITY, spread>);
    return status ? status : cudaFuncGetAttributes(&attributes, copy_batch<CAPACITY, dense>);
}

} // namespace

int cuda_copy_boxes(const box_copy copies[], int count, void *stream) {
    cudaError_t status = cudaSuccess;
    for (int first = 0; first < count && status == cudaSuccess; first += LARGE_BATCH) {
        const int size = min64(count - first, LARGE_BATCH);
        status = size <= SMALL_BATCH ? launch<SMALL_BATCH>(copies + first, size, stream)
                                     : launch<LARGE_BATCH>(copies + first, size, stream);
    }
    return status;
}

int cuda_load_copy(void) {
    const cudaError_t status = load<SMALL_BATCH>();
    return status ? status : load<LARGE_BATCH>();
}
