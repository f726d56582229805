"""The heat and steady_heat models, against conservation and exact profiles."""

import tempfile
from pathlib import Path

import numpy as np
import pytest

from solver.cases import CPU, CUDA, last_fields, write_datasets

DEPTH, BOTTOM_LAYER, LOWER, UPPER, PRODUCTION, FLUX, TOP = 30e3, 15e3, 3.5, 2.0, 1e-6, 0.03, 283


def final_temperature(halostream, *settings, **datasets):
    write_datasets(halostream.directory / "in.h5", **datasets)
    keys = [
        f"{'fields' if name == 'T' else 'coefficients'}.{name}=in.h5:/{name}" for name in datasets
    ]
    out = Path(tempfile.mkdtemp(dir=halostream.directory))
    report = CPU.run(halostream, *keys, f"checkpoint.directory={out}", *settings).expect(0).report
    return last_fields(out)["T"], report


@pytest.mark.parametrize("flux, production", [(0, 0), (0.3, 0.02)])
def test_heat_is_conserved_across_any_jump(halostream, flux, production):
    random = np.random.default_rng(3)
    start, capacity, exponent = 1 + random.random((3, 11, 10, 12))
    settings = ["model=heat", "grid.cells=[12,10,11]", "grid.spacing=[1,0.7,1.3]", "time.end=3"]
    settings += ["grid.boundary=neumann", f"walls.y_high={{flux: {flux}}}"]
    settings += [f"coefficients.production={production}"]
    end, report = final_temperature(
        halostream, *settings, T=start, capacity=capacity, conductivity=10**exponent / 10
    )
    dt = report["config"]["time"]["dt"]
    assert (report["step"] - 1) * dt < 3 <= report["step"] * dt
    gain = report["step"] * dt * (flux / 0.7 * 12 * 11 + production * start.size)
    assert (capacity * end).sum() == pytest.approx((capacity * start).sum() + gain, rel=1e-14)
    assert np.abs(end - start).max() > 0.3


def exact_geotherm(z):
    def drop(low, high, conductivity):
        return (FLUX * (high - low) + PRODUCTION * (high**2 - low**2) / 2) / conductivity

    upper = drop(np.maximum(z, BOTTOM_LAYER), DEPTH, UPPER)
    return TOP + upper + drop(np.minimum(z, BOTTOM_LAYER), BOTTOM_LAYER, LOWER)


def geotherm_error(halostream, n, width, *settings):
    z = (np.arange(n) + 0.5) * DEPTH / n
    grid = (f"grid.cells=[{width},{width},{n}]", f"grid.spacing={DEPTH / n}")
    walls = (f"walls.z_low={{flux: {FLUX}}}", f"walls.z_high={{value: {TOP}}}")
    found, report = final_temperature(
        halostream,
        *grid,
        *walls,
        f"coefficients.production={PRODUCTION}",
        *settings,
        conductivity=np.where(z < BOTTOM_LAYER, LOWER, UPPER),
    )
    return np.abs(found - exact_geotherm(z)[:, None, None]).max(), report


@pytest.mark.parametrize(
    "settings",
    [("model=heat", "time.end=5e9"), ("model=steady_heat", "solve.tolerance=1e-12")],
    ids=["heat", "steady_heat"],
)
def test_two_layers_meet_their_profile_at_second_order(halostream, settings):
    coarse, fine = (geotherm_error(halostream, n, 2, *settings)[0] for n in (8, 16))
    assert coarse < 1 and coarse / fine == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize("n", [32, pytest.param(128, marks=pytest.mark.stress)])
def test_a_steady_state_takes_iterations_in_proportion_to_the_edge(halostream, n):
    error, report = geotherm_error(halostream, n, n, "model=steady_heat")
    print(f"{report['solve']['iterations'] / n:g} iterations a cell")
    assert report["solve"]["iterations"] < 40 * n and report["solve"]["residual"] <= 1e-8
    assert error < 60 / n**2


def test_a_mode_fits_unlike_walls(halostream):
    walls = ("grid.boundary=neumann", "walls.x_low=dirichlet", "walls.z_high={value: 0}")
    errors = [
        CPU.run(
            halostream,
            *("model=heat", "initial=mode", "coefficients.capacity=2", *walls),
            *(
                f"grid.cells={n}",
                f"grid.spacing={1 / n}",
                f"time.dt={0.25 / n**2}",
                "time.end=0.125",
            ),
        )
        .expect(0)
        .report["error"]["l2"]
        for n in (8, 16)
    ]
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.05)


@pytest.mark.parametrize(
    "model, key",
    [
        ("heat", "coefficient=1e61"),
        ("heat", "coefficient=in.h5:/k"),
        ("heat", "time.dt=1e-61"),
        ("steady_heat", "coefficient=1e61"),
        ("steady_heat", "coefficient=in.h5:/k"),
    ],
)
def test_numbers_that_a_gpu_would_divide_otherwise_are_refused(halostream, model, key):
    write_datasets(halostream.directory / "in.h5", k=np.logspace(-61, 0, 64).reshape(4, 4, 4))
    problem = (f"model={model}", "grid.cells=4", "grid.boundary=dirichlet")
    result = CPU.run(halostream, *problem, key).expect(2)
    assert "must lie between 1e-60 and 1e60" in result.errors[0]


@pytest.mark.gpu
def test_a_gpu_divides_as_the_cpu_does(halostream):
    """Each cell's T becomes dt / capacity. Mantissas next to a power of 2 are the hard ones."""
    random, shape = np.random.default_rng(3), (32, 64, 64)
    near = random.integers(0, 4, shape) * 2.0**-52
    mantissas = np.choose(
        random.integers(0, 3, shape), [1 + near, 2 - near, 1 + random.random(shape)]
    )
    capacity = np.ldexp(mantissas, random.integers(-20, 190, shape))
    write_datasets(halostream.directory / "in.h5", capacity=capacity)
    words = ("model=heat", "grid.cells=[64,64,32]", "initial=0", "coefficients.production=1")
    words += ("coefficients.capacity=in.h5:/capacity", "coefficient=1e-9", "time.steps=1")
    for dt in (1.0, 2 - 2.0**-52, 1 + 2.0**-52, 0.3):
        CUDA.run(halostream, *words, f"time.dt={dt!r}", f"checkpoint.directory={dt!r}").expect(0)
        assert np.array_equal(last_fields(halostream.directory / repr(dt))["T"], dt / capacity)
