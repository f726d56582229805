"""The package in the build tree. What its ranks do is in ranks/."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from install.installed import cached, run
from support.program import BUILD, SOURCE, python_path

HERE = Path(__file__).parent
IS_BUILT = (BUILD / "python/_halostream.abi3.so").exists()
PYTHON = cached("Python_EXECUTABLE") if IS_BUILT else None
REAL = [BUILD / "python"]
SIMULATED = [BUILD / "tests/python/simulated", HERE / "simulated"]


@pytest.fixture(scope="session")
def binding():
    if not IS_BUILT:
        pytest.skip("the binding was not built")
    script = "from mpi4py import MPI; print(open('/proc/self/maps').read())"
    loaded = run(PYTHON, "-c", script, MPI4PY_RC_INITIALIZE=0)
    libraries = [cached(f"MPI_{name}_LIBRARY") for name in cached("MPI_C_LIB_NAMES").split(";")]
    if not any(os.path.realpath(library) in loaded for library in libraries):
        pytest.skip("mpi4py was built with another MPI")


@pytest.fixture
def python(binding, halostream):
    """With -m mpi4py, an exception on one rank ends them all."""

    def start(*words, path=REAL, ranks=1):
        env = {"PYTHONPATH": python_path(*path), "OPENBLAS_NUM_THREADS": 1}
        return halostream("-m", "mpi4py", *words, program=PYTHON, ranks=ranks, env=env)

    return start


def need(module):
    if module != "numpy" and subprocess.call([PYTHON, "-c", f"import {module}"]):
        pytest.skip(f"{PYTHON} lacks {module}")


def expect_checks(python, library, device, modules, **options):
    result = python(HERE / "ranks/main.py", library, device, *modules, **options).expect(0)
    sources = "".join((HERE / f"ranks/{module}.py").read_text() for module in modules)
    assert re.findall(r"passed (\w+)", result.stdout) == re.findall(r"def (check_\w+)", sources)
    assert "Traceback" not in result.stderr, result


def checksum_of(python, example, **options):
    result = python(SOURCE / "examples" / example, **options).expect(0)
    return re.fullmatch(r"error \S+, checksum (\w{16})\n", result.stdout)[1]


def test_numpy(python):
    expect_checks(python, "numpy", "cpu", ["exchanges", "loops", "ports", "mistakes"], ranks=4)


def test_pytorch_on_the_cpu(python):
    need("torch")
    expect_checks(python, "torch", "cpu", ["exchanges", "loops", "tensors"], ranks=2)


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_stand_ins_on_the_simulated_gpu(python, library):
    modules = ["exchanges", "loops", "ports", "streams"]
    expect_checks(python, library, "cuda", modules, path=SIMULATED, ranks=2)


@pytest.mark.gpu
@pytest.mark.parametrize("library, more", [("cupy", []), ("torch", ["tensors"])])
def test_on_a_gpu(python, library, more):
    need(library)
    modules = ["exchanges", "loops", "ports", "streams", *more]
    expect_checks(python, library, "cuda", modules, ranks=2)


def test_examples_are_short_and_give_the_same_bits(python):
    on_one_rank = checksum_of(python, "heat_numpy.py")
    assert checksum_of(python, "heat_numpy.py", ranks=8) == on_one_rank
    assert checksum_of(python, "heat_cupy.py", path=SIMULATED, ranks=2) == on_one_rank
    for example in SOURCE.glob("examples/*.py"):
        assert len(example.read_text().splitlines()) <= 40


@pytest.mark.gpu
def test_cupy_example_gives_numpys_bits_on_one_and_eight_ranks(python):
    need("cupy")
    checksums = {checksum_of(python, "heat_cupy.py", ranks=ranks) for ranks in (1, 8)}
    assert checksums == {checksum_of(python, "heat_numpy.py")}


def test_an_exception_on_one_rank_ends_the_job(python):
    """Under ipc, closing would wait for the other rank."""
    script = """if True:
        import cupy, numpy, halostream as hs
        from mpi4py import MPI
        with hs.Grid([8], True, device="cuda") as grid:
            u = cupy.asarray(numpy.zeros(6))
            with hs.Plan(grid, [u], transport="ipc") as plan:
                plan.exchange(u[MPI.COMM_WORLD.rank :])
                plan.wait()"""
    result = python("-c", script, path=SIMULATED, ranks=2)
    assert result.status == 1 and "has the shape (5,)" in result.stderr, result


def test_calls_after_mpi_has_ended(python):
    script = """if True:
        import numpy, halostream as hs
        from mpi4py import MPI
        grid, u = hs.Grid([8], True), numpy.zeros(10)
        plan, forgotten = hs.Plan(grid, [u]), hs.Plan(hs.Grid([8]), [u])
        MPI.Finalize()
        for call in "plan.exchange(u)", "hs.Plan(grid, [u])", "hs.Grid([8])", "grid.close()":
            try:
                eval(call)
            except hs.MPIError as error:
                print(error)"""
    result = python("-c", script).expect(0)
    assert result.stdout.count("finalized") == 4 and not result.stderr, result


def test_the_manuals_code_runs(python):
    page = (SOURCE / "docs/python.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert blocks
    python("-c", "".join(blocks), ranks=2).expect(0)
