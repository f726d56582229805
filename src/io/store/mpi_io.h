/* The terms on which MPI-IO is safe to use from the writer thread, on any file system. */
#ifndef IO_STORE_MPI_IO_H
#define IO_STORE_MPI_IO_H

#include "base/error.h"

#include <mpi.h>

bool mpi_io_takes_path(const char *path);

/* For opening a file. The caller frees them, unless they are MPI_INFO_NULL. */
MPI_Info mpi_io_hints(hs_error *error);

#endif
