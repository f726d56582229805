"""The GPU's tables of other equations than diffusion, and of users' models."""

import time
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from benches import Bench, Report, Table, gcells, microseconds, percent, share_of_triad
from gpu_tables import ON_GPU, PLAIN, VARYING, beside_jax, overlap, sustained

SOURCE = Path(__file__).resolve().parents[1]
KEYS = {
    "heat": " coefficients.capacity=inclusion coefficients.production=random",
    "steady_heat": " coefficients.production=random solve.tolerance=off grid.boundary=dirichlet",
    "stokes": " coefficients.density=random solve.tolerance=off",
}


def keys_of(model: str, settings: str = PLAIN, named: Path | None = None) -> str:
    return f"{settings} model={named or model}{KEYS.get(model, '')}"


def equations(bench: Bench) -> Table:
    cases = {model: keys_of(model) for model in ("heat", "stokes", "wave")}
    cases["elastic.h"] = f"model={SOURCE}/inputs/models/elastic.h coefficients.mu=inclusion"
    rows = [["512^3, `fuse=1`", "Gcell/s", "step over triad", "over `shm`", "JAX"]]
    for model, keys in cases.items():
        ipc, shm = (overlap(bench, 512, keys, way) for way in ("ipc", "shm"))
        own = [f"{gcells(ipc):.1f}", percent(share_of_triad(ipc, "overlapped"))]
        options = "--dt 0.05" if model == "heat" else ""
        jax = "" if model.endswith(".h") else f"{beside_jax(bench, model, 512, options):.1f}"
        rows.append([f"`{model}`", *own, f"{gcells(shm):.1f}", jax])
    return rows


def fused(bench: Bench) -> Table:
    cases = [(model, "512") for model in ("diffusion27", "acoustic", "heat")]
    cases += [("diffusion", cells) for cells in ("128", "192", "509x487x523")]
    rows = [["Model, cells", "`fuse`", "Gcell/s", "for 20 s", "over `shm`"]]
    for model, cells in cases:
        keys = keys_of(model, VARYING)
        ipc, shm = (overlap(bench, cells, keys, way) for way in ("ipc", "shm"))
        rates = (
            f"{rate:.1f}" for rate in (gcells(ipc), sustained(bench, cells, keys), gcells(shm))
        )
        rows.append([f"`{model}`, {cells}", str(ipc["config"]["exchange"]["fuse"]), *rates])
    return rows


def model_files(bench: Bench) -> Table:
    rows = [["512^3, `fuse=1`, Gcell/s", "built in", "as a user's file", "ratio"]]
    for file in sorted(SOURCE.glob("kernels/models/*.h")):
        built, loaded = (overlap(bench, 512, keys_of(file.stem, named=n)) for n in (None, file))
        if built["checksum"] != loaded["checksum"]:
            raise RuntimeError(f"{file} gives other bits than the built-in model")
        rates = gcells(built), gcells(loaded)
        rows.append([f"`{file.stem}`", *(f"{x:.1f}" for x in rates), f"{rates[1] / rates[0]:.3f}"])
    return rows


def probes(bench: Bench) -> Table:
    """Both runs write their first and last plane."""
    line = 'probes.line={"from":[1,1,1],"to":[511,511,511],"count":1000}'
    problem = f"run {ON_GPU} model=wave grid.cells=512 time.steps=2000 {VARYING} output.plane.z=1"
    plain, probed = (
        bench.once(name, partial(bench.run, [*problem.split(), *keys]))["seconds_per_step"]
        for name, keys in {
            "no probes": [f"output.directory={bench.scratch / 'plain'}"],
            "probes": [f"output.directory={bench.scratch / 'probed'}", line],
        }.items()
    )
    figures = [microseconds(plain), microseconds(probed), percent(probed / plain - 1)]
    return [["`wave`", "step", "with 1,000 probes", "cost"], ["512^3", *figures]]


def solve_sphere(bench: Bench, cells: int) -> Report:
    """As viscous as its surroundings. A weak one takes more iterations a cell on finer grids."""
    centres = (np.arange(cells, dtype=np.float32) + 0.5) / cells
    x, y, z = ((centres - at) ** 2 for at in (0.43, 0.54, 0.61))
    path = bench.scratch / "sphere.h5"
    with h5py.File(path, "w") as file:
        file["density"] = (z[:, None, None] + y[:, None] + x < 0.1**2).astype(np.float32)
    keys = [f"grid.cells={cells}", f"grid.spacing={1 / cells}", "grid.boundary=neumann"]
    keys += [f"coefficients.density={path}:/density"]
    start = time.monotonic()
    report = bench.run(["run", "device=cuda", "model=stokes", *keys])
    return report | {"wall_seconds": time.monotonic() - start}


def sphere(bench: Bench) -> Table:
    report = bench.once("sphere", partial(solve_sphere, bench, 512))
    solve, rate = report["solve"], report["gcells_per_second"]
    figures = [f"{solve['iterations']:,}", f"{solve['residual']:.1e}", f"{rate:.1f}"]
    return [
        ["`stokes`, a sinking sphere", "iterations", "residual", "Gcell/s", "start to end"],
        ["512^3", *figures, f"{report['wall_seconds']:.0f} s"],
    ]


MODEL_TABLES = {table.__name__: table for table in (equations, fused, model_files, probes, sphere)}
