"""mpi4py's own ping-pong on CuPy's memory, with the options of `python -m mpi4py.bench pingpong`.

Given an array, mpi4py asks CuPy for its address in every call, which takes half as long as a
message. So it is given buffers, for which it has asked once.
"""

# The stubs of mpi4py 3 lack what this takes from 4.
# mypy: disable-error-code="attr-defined"

import sys
from unittest import mock

import cupy
from mpi4py import MPI, bench

# Its defaults are too few of the long messages, which take a GPU only microseconds.
ROUNDS = ["--loop=1000", "--skip-huge=10", "--loop-huge=300"]

if __name__ == "__main__":
    empty = cupy.empty
    with mock.patch.object(cupy, "empty", lambda *shape: MPI.buffer(empty(*shape))):
        bench.pingpong(MPI.COMM_WORLD, ["--array=cupy", *ROUNDS, *sys.argv[1:]])
