"""Grids at their extremes: thin, long and huge."""

import numpy as np
import pytest

from solver.cases import (
    CPU,
    CUDA,
    HOSTILE,
    MODELS,
    PERIODIC,
    Problem,
    assert_exact,
    case,
    last_fields,
    launch,
    write_datasets,
)


def along(axis, value, others):
    return tuple(value if index == axis else others for index in range(3))


@pytest.mark.parametrize(
    "backend, cells, axis",
    [case(b, cells, axis) for b in (CPU, HOSTILE) for cells in (16, 20) for axis in range(3)]
    + [case(CUDA, 16, 0), case(CUDA, 20, 2)],
)
def test_blocks_with_no_interior(halostream, backend, cells, axis):
    problem = Problem("wave", cells=along(axis, cells, 9))
    assert_exact(halostream, backend, problem, along(axis, 4, 1), {})


@pytest.mark.parametrize(
    "backend, model, wall, exchange",
    [
        case(CPU, "wave", "periodic", {}),
        case(CPU, "wave", "dirichlet", {"fuse": 2, "schedule": "pipeline"}),
        case(HOSTILE, "wave", "periodic", {"transport": "ipc", "x_faces": "compact"}),
        case(HOSTILE, "acoustic", "neumann", {"fuse": 3}),
        case(CUDA, "wave", "periodic", {}),
    ],
)
def test_a_grid_one_cell_thick(halostream, backend, model, wall, exchange):
    problem = Problem(model, cells=(64, 64, 1), boundary=("periodic", "neumann", wall))
    assert_exact(halostream, backend, problem, 4, exchange)


def test_one_periodic_plane_moves_as_each_of_many_equal_ones(halostream):
    plane = np.random.default_rng(1).random((1, 12, 16))
    write_datasets(halostream.directory / "in.h5", one=plane, many=plane.repeat(4, axis=0))
    for name, planes in (("one", 1), ("many", 4)):
        problem = Problem("wave", cells=(16, 12, planes), boundary=PERIODIC, coefficient=1)
        files = (f"initial=in.h5:/{name}", f"checkpoint.directory={name}")
        CPU.run(halostream, *problem, *files).expect(0)
    one, many = (last_fields(halostream.directory / name)["u"] for name in ("one", "many"))
    assert (one == many).all() and (one != plane).any()


@pytest.mark.parametrize("backend, model", [case(b, m) for b in (CPU, HOSTILE) for m in MODELS])
def test_the_smallest_grid(halostream, backend, model):
    problem = Problem(model, cells=(1, 1, 1))
    assert_exact(halostream, backend, problem, 1, {})


@pytest.mark.parametrize(
    "backend, axis, fuse",
    [case(CPU, axis, 2) for axis in range(3)]
    + [case(CUDA, axis, 1) for axis in range(3)]
    + [case(CUDA, axis, 2) for axis in (1, 2)],
)
def test_an_axis_beyond_the_limit_of_a_launch(halostream, backend, axis, fuse):
    """The limit is 65,535 thread blocks, and only a GPU has several cells to each."""
    cells = along(axis, 2_200_000 if backend is CUDA else 70_000, 4)
    problem = Problem(precision="single", cells=cells, coefficient=1, steps=2)
    assert_exact(halostream, backend, problem, 1, {"fuse": fuse})


@pytest.mark.gpu
@pytest.mark.stress
def test_more_cells_than_32_bits_count(halostream):
    """Eight blocks of 815^3 need no wide index, so they can vouch for the single block."""
    problem = Problem(
        precision="single", cells=(1630,) * 3, boundary=PERIODIC, coefficient=1, steps=5
    )
    split = launch(halostream, CUDA, problem, (2, 2, 2), {"fuse": 1}, timeout=600)
    if split.status == 2 and "memory" in split.errors[0]:
        pytest.skip(split.errors[0])
    for fuse in (1, 4):
        whole = launch(halostream, CUDA, problem, 1, {"fuse": fuse}, timeout=600)
        assert whole.checksum == split.checksum
