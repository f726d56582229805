"""What is in packaging/, as far as it runs without Spack and without a container."""

import json
import os
import re
import shutil

import pytest

from install.installed import cached, cmake, mpi_wrapper, run, wrapper_for
from support.program import BUILD, SOURCE, python_path

RECIPE = SOURCE / "packaging/spack/spack_repo/halostream/packages/halostream/package.py"
DEFINITION = SOURCE / "packaging/apptainer/halostream.def"


@pytest.mark.parametrize("path", [RECIPE, DEFINITION], ids=lambda path: path.name)
def test_the_options_that_a_package_sets_exist(path):
    names = set(re.findall(r"HALOSTREAM_[A-Z_]+", path.read_text()))
    declared = re.findall(r"^(\w+):(?!UNINITIALIZED)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    assert names and names <= set(declared)


def test_the_containers_files_are_enough_to_configure(tmp_path):
    for name in re.findall(r"^ +(\S+) /source/$", DEFINITION.read_text(), re.MULTILINE):
        (tmp_path / name).symlink_to(SOURCE / name)
    options = ["-DHALOSTREAM_TESTS=OFF", "-DHALOSTREAM_CUDA=OFF", "-G", cached("CMAKE_GENERATOR")]
    cmake("-S", tmp_path, "-B", tmp_path / "build", *options)
    script = (tmp_path / "build/cmake_install.cmake").read_text()
    wanted = set(re.findall(rf'"{re.escape(str(tmp_path))}/([^/"]+)', script))
    assert "docs" in wanted and wanted <= {path.name for path in tmp_path.iterdir()}


def install_library(directory, *options, **env):
    """Returns the prefix. The build is removed, so that nothing installed can lean on it."""
    build, prefix = directory / "b", directory / "p"
    options += ("-DHALOSTREAM_PROGRAMS=OFF", "-DHALOSTREAM_CUDA=OFF", "-DCMAKE_INSTALL_LIBDIR=lib")
    cmake("-S", SOURCE, "-B", build, *options, f"-DMPI_C_COMPILER={mpi_wrapper('mpicc')}", **env)
    cmake("--build", build, "--parallel", os.cpu_count())
    cmake("--install", build, "--prefix", prefix)
    shutil.rmtree(build)
    return prefix


@pytest.mark.stress
def test_the_compiled_fortran_module(halostream, tmp_path):
    source = SOURCE / "examples/heat_fortran.f90"
    compiler = wrapper_for(source)
    fortran = run(compiler[0], "-show").split()[0]
    prefix = install_library(tmp_path, "-DHALOSTREAM_FORTRAN=ON", FC=fortran)
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    run(
        *compiler,
        source,
        *flags,
        "-lhalostream_fortran",
        "-lhalostream",
        "-o",
        "heat",
        cwd=tmp_path,
    )
    halostream(program=tmp_path / "heat", ranks=2).expect(0)


@pytest.mark.stress
def test_the_binding_installed_without_pip(halostream, tmp_path):
    if not (python := cached("Python_EXECUTABLE")):
        pytest.skip("no Python has what the binding needs")
    options = ["-DHALOSTREAM_SITE_PACKAGES=site", f"-DPython_EXECUTABLE={python}"]
    prefix = install_library(tmp_path, *options)
    example, site = SOURCE / "examples/heat_numpy.py", {"PYTHONPATH": python_path(prefix / "site")}
    halostream(example, program=python, ranks=2, env=site).expect(0)


def reframe(halostream, *settings):
    """Each test case of ReFrame's report, by the name of its test."""
    if not (program := shutil.which("reframe")):
        pytest.skip("there is no reframe on the PATH")
    checks = SOURCE / "packaging/reframe"
    words = ["-C", checks / "workstation.py", "-c", checks / "halostream_checks.py", "--run"]
    words += ["--exec-policy=serial", "--report-file=run.json"]
    for setting in (
        "HalostreamSolver.block=24",
        "HalostreamLinks.options=--max-bytes=2048",
        *settings,
    ):
        words += ["-S", setting]
    halostream(*words, program=program, env={"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"})
    cases = json.loads((halostream.directory / "run.json").read_text())["runs"][0]["testcases"]
    assert len(cases) == 4
    return {case["display_name"]: case for case in cases}


@pytest.mark.stress
def test_reframe_passes_what_beats_its_references(halostream):
    cases = reframe(
        halostream, "HalostreamLinks.expected=latency_within:1e6,bandwidth_within:1e-6"
    ).values()
    assert [case["result"] for case in cases] == ["pass"] * 4, cases
    assert all(case["perfvalues"] for case in cases)


@pytest.mark.stress
def test_reframe_fails_a_missed_limit_or_reference(halostream):
    cases = reframe(
        halostream,
        "HalostreamDoctor.options=--min-memory-gb-per-second=1e6",
        "HalostreamLinks.expected=latency_within:1e-3",
        "HalostreamSolver.expected=speed_per_rank:1e6",
    )
    phases = [cases[name]["fail_phase"] for name in sorted(cases)]
    assert phases == ["sanity", "performance", "performance", "performance"], cases
    assert "memory_bandwidth: " in cases["HalostreamDoctor"]["fail_reason"]
