"""Heat in a periodic box on any number of GPUs, with the exchange hidden behind the sweep."""

import cupy
import numpy
from mpi4py import MPI

import halostream as hs

CELLS, STEPS, RATE = 48, 50, 0.1
SOURCE = """extern "C" __global__
void heat(const double *u, double *v, long nx, long ny, long y, long z, double rate) {
    const long j = blockIdx.x * blockDim.y + threadIdx.y, row = j * y + blockIdx.y * z;
    for (long i = row + threadIdx.x; j < ny && i < row + nx; i += blockDim.x)
        v[i] = u[i] + rate * (u[i-1] + u[i+1] + u[i-y] + u[i+y] + u[i-z] + u[i+z] - 6 * u[i]);
}"""


def update(box: hs.Box, before: hs.Arrays, after: hs.Arrays) -> None:
    u, new = before[0][box.at()], after[0][box.at()]
    nz, ny, nx = u.shape
    z, y, _ = (stride // u.itemsize for stride in u.strides)
    rows = 128 // min(nx, 64)  # of a thread block: many, if they are short
    blocks, threads = ((ny + rows - 1) // rows, nz), (128 // rows, rows)
    heat(blocks, threads, (u, new, nx, ny, y, z, RATE))


with hs.Grid((CELLS, CELLS, CELLS), periodic=True, comm=MPI.COMM_WORLD, device="cuda") as grid:
    heat = cupy.RawKernel(SOURCE, "heat", options=("--fmad=false",))
    heat.compile()  # and load it: during a step, that could deadlock
    wave = numpy.cos(2 * numpy.pi / CELLS * numpy.arange(CELLS))
    first = wave[sum(numpy.ogrid[grid.slices]) % CELLS]
    loop = hs.Loop(grid, [cupy.asarray(numpy.pad(first, 1))], update, halo=1)
    last = loop.run(STEPS)[0].get()[1:-1, 1:-1, 1:-1]

decay = (1 - 6 * RATE * (1 - wave[1])) ** STEPS  # a plane wave only shrinks
error = MPI.COMM_WORLD.allreduce(abs(last - decay * first).max(), MPI.MAX)
bits = MPI.COMM_WORLD.allreduce(int(last.view(numpy.uint64).sum())) % 2**64
if MPI.COMM_WORLD.rank == 0:
    print(f"error {error:.1e}, checksum {bits:016x}")
raise SystemExit(0 if numpy.isfinite(last).all() and error < 1e-12 else 1)
