#include "kernels/copy.h"

#include "kernels/cpu/prefetch.h"

#include <string.h>

enum { MAX_PREFETCHED_BYTES = 4096 };

/* Inlined with a constant size, so that each element is one load and one store. Each is a cache
 * miss too, and the fewer instructions it takes, the more of them the core has in flight. */
HS_INLINE void copy_line(const box_copy *copy, int axis, char *to, const char *from, size_t size) {
    const int64_t to_step = copy->to_stride[axis], from_step = copy->from_stride[axis];
    const int64_t count = copy->extent[axis];
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

/* Flipping the sign negates a float; flipping all bits and adding one, an integer. */
static void negate_line(const box_copy copy, int axis, char *to, const char *from) {
    const bool is_integer = copy.kind == COPY_NEGATED_INTEGER;
    for (int64_t i = 0; i < copy.extent[axis]; i++) {
        if (copy.element_size == sizeof(uint32_t)) {
            uint32_t bits;
            memcpy(&bits, from + i * copy.from_stride[axis], sizeof bits);
            bits = is_integer ? ~bits + 1 : bits ^ UINT32_C(1) << 31;
            memcpy(to + i * copy.to_stride[axis], &bits, sizeof bits);
        } else {
            uint64_t bits;
            memcpy(&bits, from + i * copy.from_stride[axis], sizeof bits);
            bits = is_integer ? ~bits + 1 : bits ^ UINT64_C(1) << 63;
            memcpy(to + i * copy.to_stride[axis], &bits, sizeof bits);
        }
    }
}

static bool is_contiguous(const box_copy *copy, int axis) {
    return copy->to_stride[axis] == copy->element_size &&
           copy->from_stride[axis] == copy->element_size;
}

static void move_line(const box_copy *copy, int axis, char *to, const char *from) {
    const size_t size = (size_t)copy->element_size;
    if (copy->kind == COPY_ZEROS)
        for (int64_t i = 0; i < copy->extent[axis]; i++)
            memset(to + i * copy->to_stride[axis], 0, size);
    else if (copy_negates(copy->kind))
        negate_line(*copy, axis, to, from);
    else if (is_contiguous(copy, axis))
        memcpy(to, from, size * (size_t)copy->extent[axis]);
    else if (size == sizeof(uint32_t))
        copy_line(copy, axis, to, from, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        copy_line(copy, axis, to, from, sizeof(uint64_t));
    else
        copy_line(copy, axis, to, from, size);
}

static void copy_box(const box_copy *copy) {
    /* An x face has rows of a cell or a few; walking down its columns keeps more misses in flight.
     */
    const int line = copy->extent[X] <= 4 && copy->extent[Y] > copy->extent[X] ? Y : X;
    const int across = line == X ? Y : X;
    const int next = copy->extent[across] > 1 ? across : Z;
    for (int64_t z = 0; z < copy->extent[Z]; z++)
        for (int64_t i = 0; i < copy->extent[across]; i++) {
            char *to = copy->to + z * copy->to_stride[Z] + i * copy->to_stride[across];
            const char *from =
                copy->from + z * copy->from_stride[Z] + i * copy->from_stride[across];
            if (is_contiguous(copy, line)) {
                const int64_t bytes =
                    min64(copy->extent[line] * copy->element_size, MAX_PREFETCHED_BYTES);
                prefetch_bytes(to + copy->to_stride[next], bytes);
                prefetch_bytes(from + copy->from_stride[next], bytes);
            }
            move_line(copy, line, to, from);
        }
}

void cpu_copy_boxes(const box_copy copies[], int count) {
    for (int i = 0; i < count; i++)
        copy_box(&copies[i]);
}
