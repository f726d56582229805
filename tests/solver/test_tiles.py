"""Blocks that are large enough for several tiles or bands, or to outgrow the caches."""

import itertools
from dataclasses import replace

import pytest

from solver.cases import (
    CPU,
    CUDA,
    HOSTILE,
    MODELS,
    PERIODIC,
    PRECISIONS,
    Problem,
    assert_exact,
    case,
    launch,
    plain_checksum,
)


@pytest.mark.parametrize(
    "backend, model, exchange",
    [
        case(backend, model, {"schedule": "pipeline", "band_pairs": pairs} | more)
        for backend in (CPU, HOSTILE, CUDA)
        for model, pairs, more in (
            ("diffusion", 5, {"fuse": 4}),
            ("diffusion27", 3, {"fuse": 5}),
            ("wave", 8, {"x_faces": "compact", "packing": "memcpy3d"}),
        )
    ]
    + [
        case(backend, "diffusion", {"schedule": "pipeline", "band_pairs": 4, "fuse": 4} | more)
        for backend in (HOSTILE, CUDA)
        for more in (
            {"transport": "shm"},
            {"transport": "ipc", "delivery": "copy_engine", "graph": "on"},
            {"transport": "shm", "pretend_nodes": 2, "far_transport": "staged"},
        )
    ],
)
def test_a_pipeline_of_many_bands(halostream, backend, model, exchange):
    problem = Problem(model, cells=(70, 541, 21), steps=41)
    result = assert_exact(halostream, backend, problem, (1, 2, 2), exchange)
    assert result.report["config"]["exchange"]["band_pairs"] == exchange["band_pairs"]


def kernel_cases():
    """Each GPU kernel in each of its forms, on grids that end within a tile."""
    for precision, coefficient in itertools.product(PRECISIONS, (0.8, "inclusion")):
        cells = (263, 61, 140) if precision == "single" else (150, 70, 41)
        for model in (*MODELS, "heat"):
            problem = Problem(model, precision, cells, coefficient=coefficient, steps=11)
            if model == "heat":  # which walls keep from fusing
                problem = replace(problem, boundary=PERIODIC)
            for fuse in {"diffusion": (1, 2, 3, 4, 5), "wave": (1,)}.get(model, (1, 2)):
                yield case(CUDA, problem, fuse)


@pytest.mark.parametrize("backend, problem, fuse", list(kernel_cases()))
def test_several_tiles(halostream, backend, problem, fuse):
    assert_exact(halostream, backend, problem, 1, {"fuse": fuse})


@pytest.mark.gpu
@pytest.mark.parametrize(
    "problem",
    [
        Problem(cells=(117, 53, 37)),
        Problem(cells=(80, 43, 5), coefficient=0.8),
        Problem(precision="single", cells=(143, 29, 211)),
        Problem("diffusion27", cells=(71, 45, 30)),
    ],
    ids=str,
)
def test_tiles_that_fold_along_both_axes(halostream, problem):
    assert_exact(halostream, CUDA, problem, 1, {"fuse": 4, "schedule": "sequential"})


@pytest.mark.gpu
@pytest.mark.parametrize("exchange", [{"x_faces": "slab"}, {"x_faces": "compact"}], ids=str)
def test_threads_that_climb_through_planes(halostream, exchange):
    problem = ("model=stokes", "grid.cells=[201,150,127]", "grid.boundary=neumann", "time.steps=3")
    problem += ("coefficient=inclusion", "coefficients.density=random", "solve.tolerance=off")
    assert launch(halostream, CUDA, problem, 1, exchange).checksum == plain_checksum(problem)


@pytest.mark.parametrize(
    "backend, model, exchange",
    [
        case(CPU, "diffusion27", {"fuse": 5}),
        case(CUDA, "acoustic", {"fuse": 5}),
        case(CUDA, "heat", {"fuse": 4, "schedule": "pipeline", "band_pairs": 2}),
    ],
)
def test_fused_tiles_that_are_no_star(halostream, backend, model, exchange):
    problem = Problem(model, cells=(139, 131, 13), boundary=PERIODIC, steps=11)
    assert_exact(halostream, backend, problem, (1, 2, 1), exchange)


@pytest.mark.parametrize(
    "precision, width, coefficient, exchange",
    [
        ("double", 531, "inclusion", {"fuse": 4}),
        ("double", 531, 0.8, {"fuse": 3, "shell_width": (5, 3, 3)}),
        ("single", 1051, "inclusion", {"fuse": 6, "shell_width": (17, 6, 6)}),
    ],
)
def test_fused_tiles_on_several_threads(halostream, precision, width, coefficient, exchange):
    problem = Problem("diffusion", precision, (width, 90, 41), coefficient=coefficient, steps=11)
    threads = {"OMP_NUM_THREADS": 3, "OMP_STACKSIZE": "256K"}
    assert_exact(halostream, CPU, problem, 1, exchange, env=threads)


@pytest.mark.parametrize(
    "model, exchange",
    [
        ("diffusion", {"x_faces": "compact"}),
        ("diffusion", {"shell_width": (7, 1, 1)}),
        ("acoustic", {"shell_width": (5, 1, 1)}),
    ],
)
def test_rows_that_are_streamed_past_the_caches(halostream, model, exchange):
    """An array of one block has over 32 MiB, and of two blocks less."""
    problem = Problem(model, cells=(1003, 66, 62), steps=2)
    whole = launch(halostream, CPU, problem, 1, exchange | {"fuse": 1}, env={"OMP_NUM_THREADS": 2})
    assert whole.checksum == launch(halostream, CPU, problem, 2, {"fuse": 1}).checksum


def test_rows_that_are_streamed_between_walls(halostream):
    keys = ("model=heat", "precision=single", "grid.cells=[2003,66,62]", "grid.boundary=neumann")
    keys += ("walls.x_low={value: 2}", "walls.x_high={flux: 1}", "initial=random", "time.steps=2")
    whole = launch(halostream, CPU, keys, 1, {"shell_width": (13, 1, 1)})
    assert whole.checksum == launch(halostream, CPU, keys, 2, {}).checksum
