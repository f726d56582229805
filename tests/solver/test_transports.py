"""Transports and streams: what depends on the installation, the node layout or the CUDA runtime."""

import os
import shutil

import pytest

from solver.cases import (
    BACKENDS,
    CPU,
    CUDA,
    HOSTILE,
    PERIODIC,
    WITH_FAULTS,
    Problem,
    assert_exact,
    case,
    launch,
    on,
    plain_checksum,
)
from support.program import SOURCE

PROBLEM = Problem("diffusion27", boundary=PERIODIC)
PIPELINE = {"schedule": "pipeline"}
COMPACT = {"x_faces": "compact"}
COPIED = {"delivery": "copy_engine", "link.gb_per_second": 10}


@on(CUDA)
def test_mpi_gets_device_buffers_only_if_it_is_cuda_aware(halostream, backend):
    named = launch(halostream, backend, PROBLEM, 4, {"transport": "mpi"}, each_status=True)
    if named.status == 2:
        assert len(named.errors) == 1 and "CUDA-aware" in named.errors[0], named
        chosen = assert_exact(halostream, backend, PROBLEM, 2, {"pretend_nodes": 2})
        assert chosen.report["exchange"]["far_transport"] == "staged"
        assert "CUDA-aware" in chosen.stderr
    else:
        assert named.checksum == plain_checksum(PROBLEM)
        assert named.report["exchange"]["transport"] == "mpi"
        textbook = {"transport": "mpi", "packing": "memcpy3d", "schedule": "sequential"}
        assert "CUDA-aware" not in assert_exact(halostream, backend, PROBLEM, 2, textbook).stderr


@on(CUDA)
def test_the_writer_thread_has_the_gpu_when_it_calls_mpi(halostream, backend):
    """Open MPI warns of a thread without one, and may fail the device messages that it moves."""
    saving = ("checkpoint.directory=saved", "checkpoint.every=2")
    result = assert_exact(halostream, backend, PROBLEM, 8, {"pretend_nodes": 2}, *saving)
    assert "cuCtx" not in result.stderr, result


@pytest.mark.parametrize(
    "backend, transport",
    [case(CPU, "mpi"), case(HOSTILE, "mpi"), case(HOSTILE, "staged"), case(CUDA, "staged")],
)
@pytest.mark.parametrize("saving", [(), ("checkpoint.directory=saved", "checkpoint.every=2")])
def test_requests_persist_unless_open_mpi_has_a_second_thread(
    halostream, backend, transport, saving
):
    sign = halostream.directory / "started"
    watched = {"prefix": WITH_FAULTS, "env": {"TEST_START_SIGN": sign}}
    exchange = {"transport": transport}
    result = assert_exact(halostream, backend, PROBLEM, 3, exchange, *saving, **watched)
    is_open_mpi = "Open MPI" in result.report["provenance"]["mpi"]
    assert sign.exists() == (not saving or not is_open_mpi)


@on(CPU)
def test_collective_writes_beside_an_exchange_that_polls(halostream, backend):
    """A small buffer makes Open MPI take the many rounds that it would for a large file."""
    env = {"OMPI_MCA_io_ompio_bytes_per_agg": 1 << 16}
    problem = Problem(cells=(64,) * 3, boundary=PERIODIC, steps=100)
    slow = {"fuse": 1, "link.latency_us": 10000}
    saving = ("checkpoint.directory=saved", "checkpoint.every=2")
    result = assert_exact(halostream, backend, problem, 4, slow, *saving, env=env)
    halostream("inspect", result.report["files"]["newest_checkpoint"]).expect(0)


@on(CUDA)
def test_device_buffers_over_ucx_beside_the_writer_thread(halostream, backend):
    ucx = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}
    if launch(halostream, backend, PROBLEM, 1, {"transport": "mpi"}, env=ucx).status != 0:
        pytest.skip("this MPI cannot take device buffers over UCX")
    problem = Problem(cells=(192,) * 3, boundary=PERIODIC, steps=400)
    saving = ("checkpoint.directory=saved", "checkpoint.every=50", "watchdog_seconds=20")
    assert_exact(halostream, backend, problem, 8, {"transport": "mpi"}, *saving, env=ucx)


@pytest.mark.parametrize(
    "backend, ranks, fuse", [case(HOSTILE, 4, 1), case(HOSTILE, 8, 3), case(CUDA, 8, 2)]
)
def test_ipc_hands_neighbours_on_other_nodes_to_mpi(halostream, backend, ranks, fuse):
    settings = {"transport": "ipc", "pretend_nodes": 2, "fuse": fuse}
    exchange = assert_exact(halostream, backend, PROBLEM, ranks, settings).report["exchange"]
    assert exchange["far_transport"] in ("mpi", "staged")
    assert 0 < exchange["far_messages"] < exchange["messages"]
    assert exchange["bytes_within_node"] > 0 and exchange["bytes_between_nodes"] > 0


@on(CPU)
def test_nodes_get_compact_bricks_from_a_cyclic_placement(halostream, backend):
    """On a ring of 8 blocks and 2 nodes, only 2 of the 8 faces need cross between nodes."""
    problem = Problem(cells=(8, 8, 64), boundary=PERIODIC)
    settings = {"pretend_nodes": 2, "fuse": 1}
    exchange = assert_exact(halostream, backend, problem, (1, 1, 8), settings).report["exchange"]
    assert exchange["bytes_within_node"] == 3 * exchange["bytes_between_nodes"] > 0


@pytest.mark.parametrize("backend, ranks", [case(CUDA, 1), case(CUDA, 2)])
def test_nccl(halostream, backend, ranks):
    if "nccl" not in halostream("--version").expect(0).stdout:
        pytest.skip("built without NCCL")
    # NCCL refuses ranks that share a GPU, unless it takes them for different hosts.
    hosts = {rank: {"NCCL_HOSTID": f"host{rank}"} for rank in range(ranks)}
    loopback = {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": 1}
    settings = {"transport": "nccl"} | (PIPELINE if ranks > 1 else {})
    assert_exact(halostream, backend, PROBLEM, ranks, settings, env=loopback, rank_env=hosts)


@pytest.mark.parametrize(
    "backend, transport, variable",
    [
        case(CUDA, transport, variable)
        for transport in ("staged", "ipc", "shm")
        for variable in ("CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING")
    ],
)
def test_streams_that_cannot_overtake_one_another(halostream, backend, transport, variable):
    for schedule in ("overlap", "pipeline"):
        exchange = {"transport": transport, "schedule": schedule}
        assert_exact(halostream, backend, PROBLEM, 2, exchange, env={variable: 1})


@on(HOSTILE, CUDA)
def test_reversed_priorities_are_clamped_and_reported(halostream, backend):
    result = assert_exact(halostream, backend, PROBLEM, 1, {"priorities": (1000, -1000)})
    boundary, interior = result.report["config"]["exchange"]["priorities"]
    assert -1000 < interior < boundary < 1000


@on(*BACKENDS)
def test_an_emulated_link_changes_no_bit(halostream, backend):
    link = {"link.latency_us": 200, "link.gb_per_second": 1}
    assert_exact(halostream, backend, PROBLEM, 2, link)


@pytest.mark.parametrize("backend, transport", [case(CUDA, way) for way in ("ipc", "shm", "mpi")])
def test_the_main_deck_in_a_pipeline(halostream, backend, transport):
    deck = (SOURCE / "inputs/diffusion.yaml", "checkpoint=off")
    settings = ("exchange.schedule=pipeline", f"exchange.transport={transport}")
    result = backend.run(halostream, *deck, *settings, ranks=8)
    if result.status == 2 and "CUDA-aware" in result.errors[0]:
        pytest.skip(result.errors[0])
    assert result.checksum == CPU.run(halostream, *deck, env={"OMP_NUM_THREADS": None}).checksum


@on(CUDA)
def test_ranks_that_share_a_gpu_are_warned(halostream, backend):
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    result = assert_exact(halostream, backend, PROBLEM, 2, {}, env={"CUDA_VISIBLE_DEVICES": first})
    assert sum("warning" in line and "share" in line for line in result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "backend, tool, model, ranks, exchange",
    [
        case(CUDA, "memcheck", "diffusion", 2, {"transport": "staged", "fuse": 3}),
        case(CUDA, "memcheck", "diffusion27", 1, {"packing": "memcpy3d", "fuse": 1}),
        case(CUDA, "memcheck", "wave", 1, {"x_faces": "compact", "fuse": 1}),
        case(CUDA, "memcheck", "acoustic", 1, {"transport": "ipc", "fuse": 2}),
        case(CUDA, "memcheck", "diffusion", 1, {"transport": "shm", "fuse": 4} | PIPELINE),
        case(CUDA, "memcheck", "acoustic", 1, {"packing": "memcpy3d"} | COMPACT | PIPELINE),
        case(CUDA, "memcheck", "diffusion", 1, {"transport": "ipc", "fuse": 6} | COPIED | PIPELINE),
        case(CUDA, "racecheck", "diffusion", 1, {"fuse": 4}),
        case(CUDA, "racecheck", "acoustic", 1, {"fuse": 2}),
    ],
)
def test_under_compute_sanitizer(halostream, backend, tool, model, ranks, exchange):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on the PATH")
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "99"]
    if ranks > 1:  # MPI finds out what a pointer is through calls that fail
        sanitizer += ["--report-api-errors", "no"]
    problem = Problem(model, cells=(37, 151 if "schedule" in exchange else 13, 11), steps=9)
    # Open MPI makes calls that fail as it ends, unless the GPU was selected before it began.
    options = {"prefix": sanitizer, "env": {"MPI_LOCALRANKID": 0} if ranks == 1 else {}}
    result = assert_exact(halostream, backend, problem, ranks, exchange, **options)
    assert result.stdout.count("SUMMARY: 0 ") == ranks, result
