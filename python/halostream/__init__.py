"""Halo exchange over MPI for NumPy, CuPy and PyTorch arrays. Axes are in NumPy's order."""

from halostream._c import version
from halostream._errors import (
    ArgumentError,
    DeviceError,
    Error,
    MPIError,
    OutOfMemoryError,
    ResultError,
    UnsupportedError,
    WatchdogError,
)
from halostream._fields import Field
from halostream._grid import Grid
from halostream._kernels import Arrays, Box, Stage
from halostream._loop import Loop
from halostream._plan import Exchange, Plan, PlanOptions

__all__ = [
    "ArgumentError",
    "Arrays",
    "Box",
    "DeviceError",
    "Error",
    "Exchange",
    "Field",
    "Grid",
    "Loop",
    "MPIError",
    "OutOfMemoryError",
    "Plan",
    "PlanOptions",
    "ResultError",
    "Stage",
    "UnsupportedError",
    "WatchdogError",
    "version",
]
