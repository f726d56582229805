#include "io/store/mpi_io.h"

#include "base/collective.h"

#include <stdlib.h>
#include <string.h>

/* Open MPI's default collective writer, vulcan, keeps its requests in a list that the MPI calls of
 * every thread walk without a lock: beside the exchange, it corrupts the heap. At priority 0 it
 * leaves the work to the others. Set before main, while there is one thread and no MPI. */
__attribute__((constructor)) static void avoid_unsafe_writer(void) {
    if (setenv("OMPI_MCA_fcoll_vulcan_priority", "0", false) != 0)
        abort();
}

/* MPI-IO takes what precedes a colon for the name of a driver, and Open MPI copies the path, with a
 * suffix, into 256 bytes. */
bool mpi_io_takes_path(const char *path) {
    return !strchr(path, ':') && strlen(path) < 230;
}

/* ROMIO locks the ranges that it sieves, and aborts on a file system without locks. */
MPI_Info mpi_io_hints(hs_error *error) {
    MPI_Info hints = MPI_INFO_NULL;
    if (MPI_OK(error, MPI_Info_create, &hints))
        MPI_OK(error, MPI_Info_set, hints, "romio_ds_write", "disable");
    return hints;
}
