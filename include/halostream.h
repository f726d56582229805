/* libhalostream: halo exchange for regular grids over MPI, hidden behind the interior update.
 *
 * Triples are in x, y, z order. For a 2-D grid leave z at 0, and for a 1-D grid y too: such an axis
 * has one cell. Cell (0, 0, 0) is the first cell that a rank owns, and its ghosts have indices
 * below 0 or beyond its extent. A stream is a cudaStream_t, and ignored on the CPU.
 *
 * Every struct that starts with `size` may gain members at its end: start from its _INIT value.
 * Members that are left at zero take their defaults.
 *
 * Calls return a status and, if it is not HS_OK, fill in `error`, which may be NULL. Calls that
 * create something fail on all ranks alike. After an exchange or a step has failed, the plan can
 * only be destroyed. The library has no global state, and never prints or exits. One thread at a
 * time may use a grid and its plans. */
#ifndef HALOSTREAM_H
#define HALOSTREAM_H

#include <halostream/types.h>

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#define HS_SIZED(type) hs_sized<type>()
#else
#define HS_SIZED(type) ((type){.size = sizeof(type)})
#endif

#define HS_API __attribute__((visibility("default")))

#define HS_VERSION_MAJOR 0
#define HS_VERSION_MINOR 2
#define HS_VERSION_PATCH 0

typedef struct hs_grid hs_grid;
typedef struct hs_plan hs_plan;
typedef struct hs_loop hs_loop;

/* The version and what was built in, such as "0.2.0 (cpu, cuda 13.0, nccl)". */
HS_API const char *hs_version(void);

/* ---- Grids: which rank owns which cells ---------------------------------------------------- */

typedef enum hs_device {
    HS_DEVICE_AUTO, /* CUDA if every rank has a GPU */
    HS_DEVICE_CPU,
    HS_DEVICE_CUDA
} hs_device;

typedef struct hs_grid_options {
    size_t size;
    int64_t cells[3]; /* of the whole grid; for hs_grid_adopt, of this rank's block */
    int periodic[3];
    int ranks[3];       /* per axis; 0 lets the library choose */
    int cells_per_rank; /* nonzero: `cells` is one rank's block, and the grid grows with ranks */
    int min_block;      /* prefer rank grids whose blocks are at least this thick */
    hs_device device;   /* where the arrays live */
    int keep_gpu;       /* nonzero: use the current GPU, not one picked by node-local rank */
    int node; /* nonzero: only ranks of one host that give the same number count as one node */
    int reserved;
} hs_grid_options;
#define HS_GRID_OPTIONS_INIT HS_SIZED(hs_grid_options)

typedef struct hs_grid_info {
    size_t size;
    int64_t cells[3];  /* of the whole grid */
    int64_t offset[3]; /* the global index of this rank's cell (0, 0, 0) */
    int64_t extent[3]; /* the cells that this rank owns */
    int ranks[3];
    int coords[3];
    int neighbour[3][2]; /* ranks of the caller's communicator, or MPI_PROC_NULL at a wall */
    int nodes;
    hs_device device;
    int gpu; /* the CUDA ordinal, or -1 */
    int reserved;
} hs_grid_info;
#define HS_GRID_INFO_INIT HS_SIZED(hs_grid_info)

/* A rank's cells, as the caller's own code counts them. */
typedef struct hs_block {
    size_t size;
    int64_t offset[3]; /* the global index of the first, from 0 */
    int64_t extent[3];
} hs_block;
#define HS_BLOCK_INIT HS_SIZED(hs_block)

/* Collective. Splits the cells among the ranks of `comm`, giving each node a compact brick of
 * blocks, and makes this rank's GPU the current one. No message is ever sent on `comm` itself. */
HS_API hs_status hs_grid_create(MPI_Comm comm, const hs_grid_options *options, hs_grid **grid,
                                hs_error *error);

/* Collective. Takes over a decomposition as it is: the ranks, periods and coordinates of a
 * Cartesian communicator, whose dimensions 0, 1, 2 become x, y, z, and the current GPU. Of the
 * options it reads `cells`, `device` and `node`. */
HS_API hs_status hs_grid_adopt(MPI_Comm cartesian, const hs_grid_options *options, hs_grid **grid,
                               hs_error *error);

/* Collective. Takes over a decomposition from each rank's block, however the ranks are numbered,
 * and the current GPU. The blocks may differ in size, but must tile the grid with cuts that run
 * through all of it; the error names a gap, an overlap, or two blocks that do not line up. Of the
 * options it reads `cells` (0: as far as the blocks reach), `periodic`, `device` and `node`. */
HS_API hs_status hs_grid_adopt_block(MPI_Comm comm, const hs_block *block,
                                     const hs_grid_options *options, hs_grid **grid,
                                     hs_error *error);

/* The same three, for a communicator's Fortran handle, as Fortran and Python pass it. */
HS_API hs_status hs_grid_create_fortran(int comm, const hs_grid_options *options, hs_grid **grid,
                                        hs_error *error);
HS_API hs_status hs_grid_adopt_fortran(int cartesian, const hs_grid_options *options,
                                       hs_grid **grid, hs_error *error);
HS_API hs_status hs_grid_adopt_block_fortran(int comm, const hs_block *block,
                                             const hs_grid_options *options, hs_grid **grid,
                                             hs_error *error);

HS_API hs_status hs_grid_describe(const hs_grid *grid, hs_grid_info *info, hs_error *error);

/* What hs_grid_create would give the rank at coordinates (0, 0, 0), whose block is the largest, on
 * `rank_count` ranks. Needs neither MPI nor a device. */
HS_API hs_status hs_grid_preview(int rank_count, const hs_grid_options *options, hs_grid_info *info,
                                 hs_error *error);

/* Collective. Destroy the grid's plans and loops first. Accepts NULL. */
HS_API hs_status hs_grid_destroy(hs_grid *grid, hs_error *error);

/* ---- Plans: which ghosts to fill, and how -------------------------------------------------- */

/* What the ghosts beyond a non-periodic end of the grid receive. */
typedef enum hs_wall {
    HS_WALL_UNTOUCHED,
    HS_WALL_EVEN, /* u[-1-j] = u[j] */
    HS_WALL_ODD,  /* u[-1-j] = -u[j] */
    /* For numbers that live on the low faces of their cells: u[-j] = -u[j] at the low wall, and
     * u[n] = 0, u[n+j] = -u[n-j] at the high one. */
    HS_WALL_ODD_ON_FACE,
    /* The caller writes those beside its own cells, and they reach the neighbours as cells do. */
    HS_WALL_OWN
} hs_wall;

/* What an element holds, one or several times over. Odd walls and reverse plans need to know. */
typedef enum hs_type {
    HS_TYPE_BY_SIZE, /* a float if it has 4 bytes, and a double if it has 8 */
    HS_TYPE_FLOAT,
    HS_TYPE_DOUBLE,
    HS_TYPE_COMPLEX_FLOAT,
    HS_TYPE_COMPLEX_DOUBLE,
    HS_TYPE_INT32,
    HS_TYPE_INT64,
    HS_TYPE_BYTES /* anything that has no negative */
} hs_type;

typedef struct hs_field {
    size_t size;
    size_t element_size; /* bytes; 0: those of one `type` */
    /* Ghost cells to fill, per axis, on the low and the high side. No deeper than the block, or
     * than 16 times the block along an axis that is not split. */
    int halo[3][2];
    hs_wall wall[3][2];
    /* Elements between neighbouring cells. All 0: the block and its halo, x fastest, no padding. */
    int64_t stride[3];
    /* Elements from the array's pointer to cell (0, 0, 0). With default strides, 0 means that the
     * pointer is the start of the array, ghosts included. */
    int64_t origin;
    int64_t x_face_stride[3]; /* the strides of the compact x faces, if the plan has them */
    hs_type type;
    int reserved;
} hs_field;
#define HS_FIELD_INIT HS_SIZED(hs_field)

typedef enum hs_transport {
    HS_TRANSPORT_AUTO,   /* the fastest in a trial; messages to oneself become plain copies */
    HS_TRANSPORT_STAGED, /* through pinned host buffers */
    HS_TRANSPORT_MPI,    /* device buffers straight to MPI */
    HS_TRANSPORT_IPC,    /* into the neighbour's device memory; failing that, as by shm */
    HS_TRANSPORT_NCCL,
    HS_TRANSPORT_SHM /* through pinned memory that a node's ranks share; else by far_transport */
} hs_transport;

/* How HS_TRANSPORT_IPC gets a message into the neighbour's memory. */
typedef enum hs_delivery {
    HS_DELIVERY_AUTO,   /* large ones to another GPU by copy engine, unless stores win a trial */
    HS_DELIVERY_STORES, /* it is packed straight there */
    HS_DELIVERY_COPY_ENGINE /* it is packed at home, and then copied */
} hs_delivery;

typedef enum hs_packing {
    HS_PACKING_AUTO, /* the kernel */
    HS_PACKING_KERNEL,
    HS_PACKING_MEMCPY3D
} hs_packing;

enum { HS_MAX_BAND_PAIRS = 8 };

typedef void (*hs_notifier)(const char *message);
typedef int (*hs_wait_test)(double seconds_waited);

/* The same on every rank, but for the functions. */
typedef struct hs_plan_options {
    size_t size;
    int corners; /* nonzero: fill the edges and corners too */
    hs_transport transport;
    hs_packing packing;
    int set_priorities; /* nonzero: use `priorities`, not the device's greatest and least */
    int priorities[2];  /* of the boundary and the interior stream; lower runs first */
    /* Nonzero: hs_step may be given compact x faces. Each is a second array of its field that holds
     * only the 2 * x_face_depth columns at either end of the block, side by side, and their
     * ghosts. The depth must cover the x halos. */
    int x_face_depth;
    int sole_mpi_thread;          /* nonzero: no other thread calls MPI during an exchange */
    double watchdog_seconds;      /* a wait this long fails with HS_ERROR_TIMEOUT; 0: never */
    double link_latency_seconds;  /* delay each message, as a slower network would */
    double link_bytes_per_second; /* to each neighbour; 0: no limit */
    hs_transport far_transport;   /* where ipc and shm cannot reach: auto, staged, mpi or nccl */
    hs_delivery delivery;
    /* For HS_SCHEDULE_PIPELINE. The block is cut along y into this many pairs of bands, or as many
     * as fit, of a multiple of so many rows. Messages travel in a piece for each pair. */
    int band_pairs, band_multiple;
    hs_notifier notify;    /* told beforehand of a trial that a broken MPI might not survive */
    hs_wait_test gives_up; /* asked during waits; nonzero ends one as the watchdog would */
    /* Nonzero: the plan's exchanges run backwards, as the adjoint. Each ghost that would be filled
     * is added to the cell that it would come from, with the wall's sign, and then set to 0. The
     * grid, halos, walls and `corners` alone fix the order of the sums. Every field must name its
     * `type`. Such a plan takes no steps. */
    int reverse;
    int reserved;
} hs_plan_options;
#define HS_PLAN_OPTIONS_INIT HS_SIZED(hs_plan_options)

/* Counts and bytes are what this rank sends in one exchange. */
typedef struct hs_plan_info {
    size_t size;
    hs_transport transport;     /* never HS_TRANSPORT_AUTO */
    hs_transport far_transport; /* between ranks that `transport` cannot join; otherwise that */
    int priorities[2];          /* as granted */
    int can_replay;             /* whether hs_step_options.replay is available */
    int messages;
    int far_messages;      /* of those, sent by another way than `transport` */
    int memcpy3d_messages; /* of those, packed by 3-D memcopies */
    int64_t bytes_to_self;
    int64_t bytes_within_node; /* to other ranks */
    int64_t bytes_between_nodes;
    int64_t device_bytes; /* the plan's buffers */
    int64_t pinned_bytes;
    double trial_seconds[8]; /* by hs_transport; 0 for one that was not timed */
    char passed_over[256];   /* why a transport could not be used, or not everywhere; or "" */
    hs_delivery delivery;    /* of ipc's large messages; HS_DELIVERY_AUTO without ipc */
    int band_pairs;
    int64_t largest_message_bytes;
} hs_plan_info;
#define HS_PLAN_INFO_INIT HS_SIZED(hs_plan_info)

/* Collective. All fields travel together, in one message per neighbour. Their element sizes, halos
 * and walls must be the same on every rank. `options` may be NULL. */
HS_API hs_status hs_plan_create(hs_grid *grid, const hs_field *fields, int field_count,
                                const hs_plan_options *options, hs_plan **plan, hs_error *error);

HS_API hs_status hs_plan_describe(const hs_plan *plan, hs_plan_info *info, hs_error *error);

/* Collective, and fails on all ranks alike. Tests a port: fills scratch arrays with the global
 * indices that `block` gives this rank's cells, exchanges them, and names a wrong ghost with
 * HS_ERROR_RESULT, after which the plan still works. Take `block` from your own code: what
 * hs_grid_describe says cannot disagree with the grid. Not for a reverse plan. */
HS_API hs_status hs_plan_check(hs_plan *plan, const hs_block *block, hs_error *error);

/* Blocks until the device has finished all that the plan has queued, minding the watchdog. */
HS_API hs_status hs_plan_wait(hs_plan *plan, hs_error *error);

/* Collective. Ends an open exchange, waits, and returns any error of earlier asynchronous work. A
 * plan that has failed is freed without waiting for other ranks, all but the buffers that they may
 * still write to. Under ipc and shm those ranks wait here until their watchdog fails them too.
 * After MPI_Finalize it frees as much, and returns HS_ERROR_MPI. Accepts NULL. */
HS_API hs_status hs_plan_destroy(hs_plan *plan, hs_error *error);

/* ---- Exchanges ------------------------------------------------------------------------------ */

/* Collective among neighbours. Starts an exchange once the work queued on `stream` is done.
 * `arrays` has one pointer per field, and need not outlive the call. Until hs_exchange_end, leave
 * the ghosts alone, and do not write the cells that are sent. Under a reverse plan any cell may be
 * written: the sums follow the work that is queued on `stream` by then. */
HS_API hs_status hs_exchange_begin(hs_plan *plan, void *const arrays[], void *stream,
                                   hs_error *error);

/* Moves messages along without blocking. `done`, which may be NULL, is set to nonzero once
 * hs_exchange_end would not have to wait for another rank on the host. */
HS_API hs_status hs_exchange_progress(hs_plan *plan, int *done, hs_error *error);

/* Work that is queued on the stream after this call finds every ghost, or sum, in its array. */
HS_API hs_status hs_exchange_end(hs_plan *plan, hs_error *error);

/* ---- The overlapped step -------------------------------------------------------------------- */

typedef enum hs_schedule {
    HS_SCHEDULE_OVERLAP,    /* the boundary, and then the exchange beside the interior */
    HS_SCHEDULE_SEQUENTIAL, /* the whole block, then the exchange */
    HS_SCHEDULE_PIPELINE,   /* bands from the outside in, each sent as it ends; no join */
    HS_SCHEDULE_AUTO        /* the pipeline where it wins, else overlap */
} hs_schedule;

typedef enum hs_part {
    HS_PART_WHOLE,
    HS_PART_BOUNDARY,
    HS_PART_INTERIOR,
    HS_PART_X_FACES,     /* boxes of the compact x faces, in their own indices */
    HS_PART_OUTER_BANDS, /* a pipeline's boundary; bands have whole rows, and all the planes */
    HS_PART_INNER_BANDS
} hs_part;

/* What a launcher is asked to queue: an update of every cell in the boxes. */
typedef struct hs_task {
    size_t size;
    const hs_box *boxes;
    int box_count; /* 1 to 6; no box is empty */
    hs_part part;
    void *stream;
    int pass;     /* passes since hs_step began, each of which swaps; unspecified in a loop */
    int substep;  /* time steps since the last exchange */
    int substeps; /* time steps to advance in this pass */
    int reserved;
    /* hs_step_options.x_faces or NULL. If set, any part but HS_PART_X_FACES spans whole rows. It
     * takes the outer x_face_depth columns from the faces, and saves the next ones there. */
    void *const *x_faces;
    /* In a loop, what hs_kernel gets; for HS_PART_X_FACES, the fields' x faces. Otherwise NULL. */
    void *const *in;
    void *const *out;
    int64_t stage; /* in a loop, its number */
    int64_t step;  /* time steps since the call began; unspecified where steps are replayed */
} hs_task;

/* Returns 0, or anything else to fail the step. */
typedef int (*hs_launcher)(const hs_task *task, void *context);

typedef struct hs_band_times {
    double sweep_start, sweep_end, pack_start, pack_end, unpack_start, unpack_end;
} hs_band_times;

/* When the device passed each point of a step, in seconds on the host's CLOCK_MONOTONIC. In a
 * sequential step the sweep counts as the interior. In a pipeline all bands but the boundary do,
 * the packing is the boundary's, and the unpacking is that of the last pair. */
typedef struct hs_step_times {
    size_t size;
    double start;
    double boundary_start, boundary_end;
    double pack_start, pack_end;
    double interior_start, interior_end;
    double unpack_start, unpack_end;
    int64_t substeps;
    int stage;
    int follows_last; /* nonzero: there was no join between the last times and these */
    int band_pairs;   /* 0 but in a pipeline */
    int reserved;
    hs_band_times pairs[HS_MAX_BAND_PAIRS]; /* from the outside in */
} hs_step_times;

typedef void (*hs_observer)(const hs_step_times *times, void *context);

typedef struct hs_step_options {
    size_t size;
    hs_launcher launch;
    void *context;       /* for `launch` and `observe` */
    void *const *arrays; /* one per field: those that the step writes, whose ghosts it then fills */
    void *stream;
    hs_schedule schedule; /* a pipeline needs a plan with band_pairs, and auto is one there */
    int shell[3][2]; /* the boundary's thickness per axis and side; at least the halo's is used */

    /* Several time steps per exchange, on boxes that shrink by `radius` cells with each. This needs
     * corners, and halos of substeps * radius. */
    int substeps;
    int substeps_per_pass; /* how many of them the launcher can take at once */
    int radius;

    /* One per field, pointing at cell (0, 0, 0). If set, these get the x ghosts and `arrays` do
     * not. Not together with substeps. */
    void *const *x_faces;

    /* Several steps in one call. The second, fourth and so on use the `other` arrays, if set. */
    void *const *other_arrays;
    void *const *other_x_faces;
    int repeat;

    /* Nonzero: record the call as a CUDA graph, and replay that whenever the options and the
     * arrays' addresses are the same again. The launcher must depend on nothing else. */
    int replay;

    /* If set, the call is not replayed but timed. The plan calls back during a later hs_step,
     * hs_plan_wait or hs_plan_destroy, once for each step. */
    hs_observer observe;
} hs_step_options;
#define HS_STEP_OPTIONS_INIT HS_SIZED(hs_step_options)

/* Collective among neighbours. Updates the block through the launcher and fills the result's
 * ghosts: boundary, packing and unpacking on a high-priority stream, and the interior meanwhile on
 * a low-priority one. It follows the work queued on `stream`, and later work there follows it. The
 * input's ghosts must be valid, so exchange once before the first step. */
HS_API hs_status hs_step(hs_plan *plan, const hs_step_options *options, hs_error *error);

/* ---- Loops: the library takes the steps ----------------------------------------------------- */

/* Queues an update of the cells in `box` on `stream` and returns 0, or anything else to fail. `in`
 * and `out` have an array for each field, which is the same in both if the stage leaves it alone or
 * works in place. It reads no further from the box than the deepest halo. */
typedef int (*hs_kernel)(const hs_box *box, void *const in[], void *const out[], void *stream,
                         void *context);

/* One sweep over the block, after which the ghosts of the fields that it wrote are filled. */
typedef struct hs_stage {
    size_t size;
    hs_kernel kernel;
    hs_launcher launch; /* in place of `kernel`, to see all boxes at once, substeps and x faces */
    void *context;
    const int *writes; /* the numbers of its fields; NULL: all */
    int write_count;
    int in_place; /* nonzero: of those it reads only the cell that it writes, so one array will do
                   */
} hs_stage;
#define HS_STAGE_INIT HS_SIZED(hs_stage)

/* A loop replays its steps, or groups of substeps, fastest in multiples of this. */
enum { HS_ROUNDS_PER_GRAPH = 16 };

/* The same on every rank, but for the arrays. */
typedef struct hs_loop_options {
    size_t size;
    const hs_plan_options *exchange; /* may be NULL; without band_pairs, the loop chooses them */
    hs_schedule schedule;            /* HS_LOOP_OPTIONS_INIT makes it HS_SCHEDULE_AUTO */
    /* Nonzero: the kernels depend on nothing but their arguments, so steps are replayed as CUDA
     * graphs where the transport allows. */
    int replay;

    /* One per field, or NULL for arrays that the loop allocates and zeroes. The first hold the
     * values to start from. A field needs the other if a stage writes it, and not in place.
     * Ghosts beyond a wall that does not mirror must be set in both. */
    void *const *arrays;
    void *const *other_arrays;

    /* As in hs_step_options, for stages with a launcher. The loop fills the x faces itself. */
    void *const *x_faces;
    void *const *other_x_faces;
    int substeps, substeps_per_pass, radius; /* substeps: for one stage, not in place */

    /* Nonzero: splitting the block costs these kernels more than a fast exchange does. Where the
     * trial finds one that can be replayed, the block stays whole; but band_pairs keep a pipeline
     * that HS_SCHEDULE_AUTO would take. */
    int may_stay_whole;
} hs_loop_options;

static inline hs_loop_options hs_loop_options_init(void);
#define HS_LOOP_OPTIONS_INIT hs_loop_options_init()

typedef struct hs_loop_info {
    size_t size;
    hs_schedule schedule; /* never HS_SCHEDULE_AUTO */
    int replays;
    int has_slow_link; /* in a trial, an exchange took much longer than copying its bytes */
    int is_link_bound; /* and longer than a pass will; a pipeline then puts its boundary first */
    int stays_whole;   /* so the shell is all of the block, whatever hs_loop_set_shell says */
    int reserved;
} hs_loop_info;
#define HS_LOOP_INFO_INIT HS_SIZED(hs_loop_info)

/* Collective. A time step is all the stages, in order. `options` may be NULL. */
HS_API hs_status hs_loop_create(hs_grid *grid, const hs_field *fields, int field_count,
                                const hs_stage *stages, int stage_count,
                                const hs_loop_options *options, hs_loop **loop, hs_error *error);

/* Either of `info` and `exchange` may be NULL. The latter counts all stages of a step. */
HS_API hs_status hs_loop_describe(const hs_loop *loop, hs_loop_info *info, hs_plan_info *exchange,
                                  hs_error *error);

/* The array that holds a field once the steps queued so far are done; NULL if there is none. */
HS_API void *hs_loop_array(const hs_loop *loop, int index);

/* Collective among neighbours. Queues the steps after the work on `stream`; later work there
 * follows them. The first call begins with hs_loop_exchange. */
HS_API hs_status hs_loop_run(hs_loop *loop, int64_t steps, void *stream, hs_error *error);

/* Collective among neighbours. Fills every field's ghosts; call it after changing cells yourself.
 * If the loop allocated the arrays, this copies the newest over the others. */
HS_API hs_status hs_loop_exchange(hs_loop *loop, void *stream, hs_error *error);

/* For HS_SCHEDULE_OVERLAP: hs_step_options.shell, as six numbers. */
HS_API hs_status hs_loop_set_shell(hs_loop *loop, const int shell[6], hs_error *error);

/* Times the first `rounds` steps of each later run, or groups of substeps, as
 * hs_step_options.observe does, with a call for each stage. */
HS_API hs_status hs_loop_observe(hs_loop *loop, hs_observer observe, void *context, int64_t rounds,
                                 hs_error *error);

/* As hs_plan_wait and hs_plan_destroy. */
HS_API hs_status hs_loop_wait(hs_loop *loop, hs_error *error);
HS_API hs_status hs_loop_destroy(hs_loop *loop, hs_error *error);

#ifdef __cplusplus
}

template <typename Options> Options hs_sized() {
    Options options = Options();
    options.size = sizeof options;
    return options;
}
#endif

static inline hs_loop_options hs_loop_options_init(void) {
    hs_loop_options options = HS_SIZED(hs_loop_options);
    options.schedule = HS_SCHEDULE_AUTO;
    return options;
}

#endif
