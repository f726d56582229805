/* Linked into the program. With HOSTILE_MOST_SUBSTEPS=N, this process's GPU has the shared memory
 * to fuse only N steps. */
#include "model/model.h"

#include <stdlib.h>

const sweep_kernel *__real_model_kernel(model *equations, bool on_gpu, size_t element_size,
                                        MPI_Comm comm, hs_error *error);

static const sweep_kernel *full;

static int load_what_fits(sweep_reads reads, int substeps, sweep_limits *limits) {
    const char *most = getenv("HOSTILE_MOST_SUBSTEPS");
    return full->load(reads, most ? (int)min64(substeps, strtol(most, NULL, 10)) : substeps,
                      limits);
}

const sweep_kernel *__wrap_model_kernel(model *equations, bool on_gpu, size_t element_size,
                                        MPI_Comm comm, hs_error *error) {
    static sweep_kernel small;
    full = __real_model_kernel(equations, on_gpu, element_size, comm, error);
    if (!full)
        return NULL;
    small = *full;
    small.load = load_what_fits;
    return &small;
}
