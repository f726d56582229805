/* What the solver needs of a device beyond what small exchanges show. */
#include "halo/harness.h"

#include <string.h>

typedef struct {
    const char *watched;
    char seen;
} witness;

static void look(void *argument) {
    witness *self = argument;
    self->seen = *self->watched;
}

static void a_host_function_runs_in_stream_order(void) {
    if (begin_case(1, "fill, call, fill") == MPI_COMM_NULL)
        return;
    void *stream = rig.streams[0], *byte = NULL;
    DEVICE(allocate, MEMORY_PINNED, 1, &byte);
    witness between = {.watched = byte};
    delay_stream(stream, 1e-3);
    DEVICE(fill, byte, 'a', 1, stream);
    DEVICE(call, look, &between, stream);
    DEVICE(fill, byte, 'b', 1, stream);
    DEVICE(stream_synchronize, stream);
    EXPECT(between.seen == 'a' && *between.watched == 'b');
    DEVICE(release, MEMORY_PINNED, byte);
}

static void a_gpu_survives_running_out_of_memory(void) {
    if (!rig.device.is_gpu) {
        skip_test("Linux may grant memory that it does not have");
        return;
    }
    if (begin_case(1, "a thousand times what is free") == MPI_COMM_NULL)
        return;
    size_t bytes = 0;
    void *memory = NULL;
    hs_error error = {0};
    DEVICE(free_memory, &bytes);
    EXPECT(!rig.device.ops->allocate(MEMORY_DEVICE, 1000 * bytes, &memory, &error));
    EXPECT(error.status == HS_ERROR_MEMORY);
    delay_stream(rig.streams[0], 1e-6);
    DEVICE(stream_synchronize, rig.streams[0]);
}

enum { MAX_BOXES = 20, UNTOUCHED = 0xee, SIGN_BIT = 0x80 };

/* Each box is a row of `length` elements that is mirrored, and then one that is left alone. */
typedef struct {
    int64_t boxes, length, size;
    copy_kind kind;
} mirroring;

static uint8_t expected_byte(const mirroring *work, const uint8_t *from, int64_t at) {
    const int64_t byte = at % work->size, x = at / work->size % (work->length + 1);
    if (x == work->length)
        return UNTOUCHED;
    const uint8_t mirrored = from[at + (work->length - 1 - 2 * x) * work->size];
    const bool is_flipped = work->kind == COPY_NEGATED && byte == work->size - 1;
    return work->kind == COPY_ZEROS ? 0 : mirrored ^ (is_flipped ? SIGN_BIT : 0);
}

static void check_mirroring(const mirroring *work) {
    const int64_t pitch = (work->length + 1) * work->size, bytes = work->boxes * pitch;
    void *memory = NULL;
    DEVICE(allocate, MEMORY_PINNED, 2 * (size_t)bytes, &memory);
    uint8_t *from = memory, *to = memset(from + bytes, UNTOUCHED, (size_t)bytes);
    uint64_t state = rig.seed;
    for (int64_t at = 0; at < bytes; at++)
        from[at] = (uint8_t)pick(&state, 0, UINT8_MAX);
    box_copy copies[MAX_BOXES];
    for (int i = 0; i < work->boxes; i++)
        copies[i] = (box_copy){.to = (char *)to + i * pitch,
                               .from = (char *)from + i * pitch + (work->length - 1) * work->size,
                               .to_stride = {work->size},
                               .from_stride = {-work->size},
                               .extent = {work->length, 1, 1},
                               .element_size = work->size,
                               .kind = work->kind};
    DEVICE(copy_boxes, copies, (int)work->boxes, rig.streams[0]);
    DEVICE(stream_synchronize, rig.streams[0]);
    int64_t wrong = 0;
    for (int64_t at = 0; at < bytes; at++)
        wrong += to[at] != expected_byte(work, from, at);
    EXPECT(wrong == 0);
    DEVICE(release, MEMORY_PINNED, memory);
}

/* A GPU has a kernel for few and for many boxes, times few and many words. */
static void copies_of_every_word_size_and_batch(void) {
    static const int shapes[][2] = {{1, 1001}, {3, 30001}, {MAX_BOXES, 51}, {MAX_BOXES, 3501}};
    static const int sizes[] = {1, 4, 8, 16};
    for (int i = 0; i < COUNT_OF(shapes) * COUNT_OF(sizes); i++)
        for (copy_kind kind = COPY_PLAIN; kind <= COPY_ZEROS; kind++) {
            const int *shape = shapes[i / COUNT_OF(sizes)], size = sizes[i % COUNT_OF(sizes)];
            const bool is_real = size == sizeof(float) || size == sizeof(double);
            if ((kind != COPY_NEGATED || is_real) &&
                begin_case(1, "%d boxes of %d elements of %d bytes, kind %d", shape[0], shape[1],
                           size, kind) != MPI_COMM_NULL)
                check_mirroring(&(mirroring){shape[0], shape[1], size, kind});
        }
}

/* A row has five parts of `part` bytes: a ghost, three of its own, and a ghost. Bands of rows are
 * wrapped round, one face after the other. Between those, one copy fills every row's middle. */
static void check_wrapping(int64_t rows, int64_t part) {
    enum { PARTS = 5, BANDS = 10, COPIES = SIDES * BANDS + 1 };
    static const int source_of[PARTS] = {3, 1, 1, 3, 1};
    const int64_t pitch = PARTS * part, bytes = BANDS * rows * pitch;
    void *memory = NULL;
    DEVICE(allocate, MEMORY_PINNED, 2 * (size_t)bytes, &memory);
    char *cells = memory, *before = cells + bytes;
    uint64_t state = rig.seed;
    for (int64_t at = 0; at < bytes; at++)
        before[at] = cells[at] = (char)pick(&state, 0, INT8_MAX);
    box_copy copies[COPIES];
    for (int i = 0; i < COPIES; i++) {
        const int to = i < BANDS ? 0 : i == BANDS ? PARTS / 2 : PARTS - 1;
        char *band = cells + i % BANDS * rows * pitch;
        copies[i] = (box_copy){.to = band + to * part,
                               .from = band + source_of[to] * part,
                               .to_stride = {part, pitch},
                               .from_stride = {part, pitch},
                               .extent = {1, i == BANDS ? BANDS * rows : rows, 1},
                               .element_size = part};
    }
    DEVICE(copy_boxes, copies, COPIES, rig.streams[0]);
    DEVICE(stream_synchronize, rig.streams[0]);
    int64_t wrong = 0;
    for (int64_t at = 0; at < bytes; at++)
        wrong +=
            cells[at] != before[at - at % pitch + source_of[at % pitch / part] * part + at % part];
    EXPECT(wrong == 0);
    DEVICE(release, MEMORY_PINNED, memory);
}

/* A GPU pairs them, if they have many words. */
static void copies_of_both_ends_of_the_same_rows(void) {
    static const int parts[] = {3, 4, 8, 32}, rows = 3403;
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (begin_case(1, "%d rows with ends of %d bytes", rows, parts[i]) != MPI_COMM_NULL)
            check_wrapping(rows, parts[i]);
}

TEST_GROUP(device, TEST(a_host_function_runs_in_stream_order),
           TEST(copies_of_every_word_size_and_batch), TEST(copies_of_both_ends_of_the_same_rows),
           TEST(a_gpu_survives_running_out_of_memory));
