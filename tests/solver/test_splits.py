"""How `auto` splits a block, going by its size, its stencil and its link."""

import pytest

from solver.cases import CPU, CUDA, HOSTILE, PERIODIC, Problem, assert_exact, case


@pytest.mark.parametrize(
    "backend, planes, exchange, shell",
    [
        case(CUDA, 63, {}, 32),
        case(HOSTILE, 63, {}, 32),
        case(HOSTILE, 65, {}, 1),
        case(HOSTILE, 63, {"graph": "off"}, 1),
        case(HOSTILE, 63, {"shell_width": 2}, 2),
        case(HOSTILE, 63, {"transport": "ipc", "link.latency_us": 50000}, 1),
        case(HOSTILE, 63, {"transport": "staged"}, 1),
        case(CPU, 63, {}, 1),
        case(CUDA, 150, {"fuse": 4}, 76),
        case(HOSTILE, 150, {"fuse": 4}, 76),
        case(HOSTILE, 2100, {"fuse": 4}, 1051),
        case(HOSTILE, 150, {"transport": "staged", "fuse": 4}, 16),
    ],
)
def test_a_block_stays_whole_with_little_to_hide(halostream, backend, planes, exchange, shell):
    problem = Problem(cells=(64, 64, planes), boundary=PERIODIC, steps=5)
    result = assert_exact(halostream, backend, problem, 1, exchange)
    assert result.report["config"]["exchange"]["shell_width"][2] == shell


@pytest.mark.parametrize(
    "backend, precision, exchange, shell, x_faces",
    [
        case(CUDA, "double", {}, 66, "slab"),
        case(HOSTILE, "double", {}, 66, "slab"),
        case(HOSTILE, "double", {"transport": "staged"}, 4, "slab"),
        case(HOSTILE, "double", {"packing": "memcpy3d"}, 4, "compact"),
        case(HOSTILE, "single", {}, 4, "compact"),
        case(CPU, "double", {}, 66, "slab"),
        case(CPU, "double", {"transport": "mpi"}, 4, "compact"),
        case(CPU, "double", {"link.latency_us": 5}, 4, "compact"),
        case(CPU, "double", {"schedule": "pipeline"}, 4, "compact"),
        case(CPU, "double", {"x_faces": "compact"}, 4, "compact"),
    ],
)
def test_a_wide_stencil_is_split_only_to_hide_a_link(
    halostream, backend, precision, exchange, shell, x_faces
):
    problem = Problem("wave", precision, cells=(128, 128, 130), boundary=PERIODIC, steps=2)
    used = assert_exact(halostream, backend, problem, 1, exchange).report["config"]["exchange"]
    assert (used["shell_width"][2], used["x_faces"]) == (shell, x_faces)


@pytest.mark.parametrize(
    "backend, exchange, schedule",
    [
        case(CUDA, {"transport": "ipc"}, "overlap"),
        case(CUDA, {"transport": "shm"}, "pipeline"),
        case(HOSTILE, {}, "overlap"),
        case(HOSTILE, {"band_pairs": 2}, "pipeline"),
    ],
)
def test_a_large_fused_block_needs_no_pipeline_on_a_fast_link(
    halostream, backend, exchange, schedule
):
    problem = Problem(precision="single", cells=(296,) * 3, boundary=PERIODIC, steps=4)
    result = assert_exact(halostream, backend, problem, 1, exchange | {"fuse": 4})
    assert result.report["config"]["exchange"]["schedule"] == schedule


def test_check_leaves_to_the_run_what_depends_on_the_link(halostream):
    deck = HOSTILE.start(halostream, "check", "grid.cells=64").wait().expect(0).stdout
    assert "shell_width: [16, 1, 1]" in deck and "schedule: auto" in deck


@pytest.mark.parametrize("ranks, shell", [(1, "[8, 4, 33]"), (2, "[8, 4, 4]")])
def test_check_splits_a_block_for_the_ranks_that_it_plans_for(halostream, ranks, shell):
    keys = ("model=wave", "grid.cells=64", "--ranks", str(ranks))
    assert f"shell_width: {shell}" in CPU.start(halostream, "check", *keys).wait().expect(0).stdout
