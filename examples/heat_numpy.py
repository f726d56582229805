"""Heat in a periodic box, on any number of ranks: mpirun -n 8 python heat_numpy.py"""

import numpy
from mpi4py import MPI

import halostream as hs

CELLS, STEPS, RATE = 48, 50, 0.1
NEIGHBOURS = [(0, 0, -1), (0, 0, 1), (0, -1, 0), (0, 1, 0), (-1, 0, 0), (1, 0, 0)]


def update(box: hs.Box, before: hs.Arrays, after: hs.Arrays) -> None:
    (u,), (new,) = before, after
    around = sum(u[box.at(*shift)] for shift in NEIGHBOURS)
    new[box.at()] = u[box.at()] + RATE * (around - 6 * u[box.at()])


with hs.Grid((CELLS, CELLS, CELLS), periodic=True, comm=MPI.COMM_WORLD) as grid:
    wave = numpy.cos(2 * numpy.pi / CELLS * numpy.arange(CELLS))
    z, y, x = numpy.ogrid[grid.slices]
    first = wave[(z + y + x) % CELLS]
    loop = hs.Loop(grid, [numpy.pad(first, 1)], update, halo=1)
    last = loop.run(STEPS)[0][1:-1, 1:-1, 1:-1]

# A plane wave keeps its shape, and shrinks by the same factor in every step.
decay = (1 - 6 * RATE * (1 - wave[1])) ** STEPS
error = MPI.COMM_WORLD.allreduce(abs(last - decay * first).max(), MPI.MAX)
bits = MPI.COMM_WORLD.allreduce(int(last.view(numpy.uint64).sum())) % 2**64
if MPI.COMM_WORLD.rank == 0:
    print(f"error {error:.1e}, checksum {bits:016x}")
raise SystemExit(0 if numpy.isfinite(last).all() and error < 1e-12 else 1)
