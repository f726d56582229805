"""What a model file can say, beyond what the examples do."""

import numpy as np
import pytest

from models.files import (
    EXAMPLES,
    GRID,
    PLAIN,
    SHAPE,
    SPACING,
    every_way,
    keys_of,
    model_text,
    write_model,
)
from solver.cases import CPU, CUDA, checkpoints, last_fields, on, write_datasets
from solver.reference import Grid

# Names that C's and CUDA's headers have too, and two stages that both write I.
FORCED = """
#define FIELDS(F) F(I, CELLS, START_AS(random)) F(y0, CELLS) F(still, CELLS, START_AS(random))
#define PREVIOUS_LEVELS(L) L(y0, y0_before)
#define COEFFICIENTS(C) C(gamma, 2) C(index, 0.5)
#define STAGES(S) S(spread, WRITES(I, y0), RADIUS(2)) S(force, OVERWRITES(I), RADIUS(0))
#include <halostream/model.h>
HS_POINT void spread(hs_cell c, real next[]) {
    const real upwind = along(c, I, Y, here(c, I) > 0 ? -1 : 1);
    next[I] = (at(c, I, 2, 0, -1) * at(c, gamma, -1, 1, 0) + upwind + at(c, still, 0, 1, 0)) / 4;
    next[y0] = before(c, y0) + here(c, I) * here(c, index);
}
HS_POINT void force(hs_cell c, real next[]) {
    next[I] += time_of(c) * (position_of(c, X) - 2 * position_of(c, Y)) + position_of(c, Z);
}
HS_HOST double stable_dt(const hs_setup *setup) { return setup->smallest[gamma]; }
"""


def forced_by_numpy(field, gamma, still, steps, dt):
    grid = Grid(SPACING, ("dirichlet", "periodic", "neumann"))
    even = Grid(SPACING, ("neumann", "periodic", "neumann"))
    lines = [(np.arange(cells) + 0.5) * h for cells, h in zip(SHAPE, SPACING[::-1], strict=True)]
    z, y, x = np.meshgrid(*lines, indexing="ij")
    y0 = y0_before = np.zeros(SHAPE)
    for step in range(steps):
        upwind = np.where(field > 0, grid.neighbour(field, 1, -1), grid.neighbour(field, 1, 1))
        far = grid.neighbour(grid.neighbour(field, 0, 2), 2, -1)
        weight = even.neighbour(even.neighbour(gamma, 0, -1), 1, 1)
        y0, y0_before = y0_before + field * 0.5, y0
        field = (far * weight + upwind + grid.neighbour(still, 1, 1)) / 4
        field = field + (step * dt * (x - 2 * y) + z)
    return {"I": field, "y0": y0, "still": still, "y0_before": y0_before}


@every_way
def test_time_position_corners_and_levels(halostream, backend, ranks, exchange):
    field, gamma, still = np.random.default_rng(3).uniform(0.5, 1, (3, *SHAPE))
    write_datasets(halostream.directory / "in.h5", I=field - 0.75, gamma=gamma, still=still)
    words = (write_model(halostream, FORCED), *GRID, "grid.boundary=[dirichlet,periodic,neumann]")
    words += ("fields.I=in.h5:/I", "fields.still=in.h5:/still", "coefficient=in.h5:/gamma")
    words += ("time.dt=0.25", "checkpoint.directory=saved", *keys_of(exchange))
    CPU.run(halostream, *words[: -len(exchange)], "time.steps=3").expect(0)
    result = backend.run(halostream, *words, "time.steps=40", ranks=ranks).expect(0)

    found = last_fields(halostream.directory / "saved")
    expected = forced_by_numpy(field - 0.75, gamma, still, 40, 0.25)
    assert found.keys() == expected.keys()
    assert all(np.array_equal(found[name], expected[name]) for name in found)
    assert ("graph is switched off" in result.stderr) == ("graph" in exchange)
    assert result.report["inputs"]["fields.still_checksum"]


SINGLE_STAGES = {
    "the time": "next[u] = pair_sum(c, u, X, 1) / 3 + time_of(c);",
    "a corner": "next[u] = (at(c, u, 1, -1, 1) + here(c, u) * here(c, k)) / 2;",
    "a neighbour's coefficient": "next[u] = along(c, u, Z, 1) * along(c, k, Y, -1);",
    "no neighbour": "next[u] *= here(c, k);",
    "a field at rest": "next[u] = at(c, u, -1, 1, 0) * at(c, still, 1, 1, -1);",
}


@on(CPU, CUDA)
@pytest.mark.parametrize("reads", SINGLE_STAGES)
def test_fused_steps_that_are_no_star(halostream, backend, reads):
    fields = "F(u, CELLS)" + " F(still, CELLS, START_AS(random))" * (
        "still" in SINGLE_STAGES[reads]
    )
    text = model_text(SINGLE_STAGES[reads], fields=fields, lists="#define COEFFICIENTS(C) C(k, 1)")
    words = (write_model(halostream, text), *GRID, "initial=random", "coefficient=inclusion")
    words += ("time.steps=11",)
    fused = backend.run(halostream, *words, "exchange.fuse=3", ranks=4)
    assert fused.checksum == CPU.run(halostream, *words, *PLAIN, ranks=2).checksum
    assert fused.report["config"]["exchange"]["fuse"] == 3


RARE_BRANCHES = {
    "neighbour": "fmax(at(c, u, 1, 1, 0), here(c, u))",
    "time": "here(c, u) + time_of(c)",
    "position": "here(c, u) + position_of(c, X)",
}


@pytest.mark.parametrize("reads", RARE_BRANCHES)
def test_a_branch_that_no_trial_takes(halostream, reads):
    body = f"if (here(c, k) == 7) next[u] = {RARE_BRANCHES[reads]};"
    text = model_text(body, lists="#define COEFFICIENTS(C) C(k, 7)")
    words = (write_model(halostream, text), *GRID, "initial=random", "time.steps=9")
    plain = CPU.run(halostream, *words, *PLAIN).checksum
    assert (
        plain
        == CPU.run(halostream, *words, "exchange.fuse=3", "grid.ranks=2x2x1", ranks=4).checksum
    )
    assert plain != CPU.run(halostream, *words, "coefficient=6").checksum


def test_a_force_must_spare_the_wall_that_its_field_lies_on(halostream):
    def run(force, *words, **options):
        text = model_text(f"next[u] = pair_sum(c, u, X, 1) / 2 + {force};", fields="F(u, X_FACES)")
        words += ("grid.cells=40x4x4", "grid.boundary=neumann", "time.steps=5")
        return CPU.run(halostream, write_model(halostream, text), *words, **options)

    assert "moves u on the low wall across x" in run("1").expect(2).errors[0]
    spared = "(position_of(c, X) > spacing_of(c, X))"
    compact = run(spared, "exchange.x_faces=compact", "checkpoint.directory=saved", ranks=2)
    assert compact.checksum == run(spared).checksum and "x_faces is slab" in compact.stderr
    assert list(last_fields(halostream.directory / "saved")["u"][0, 0, [0, 20]]) == [0, 5]


@pytest.mark.parametrize("count", [32, pytest.param(64, marks=pytest.mark.stress)])
def test_many_fields(halostream, count):
    names = [f"f{i}" for i in range(count)]
    body = "".join(f"next[f{i}] = along(c, f{(i + 1) % count}, Z, 1);" for i in range(count))
    fields = " ".join(f"F({name}, CELLS, START({i}))" for i, name in enumerate(names))
    text = model_text(body, fields=fields, writes=f"WRITES({', '.join(names)})")
    words = (write_model(halostream, text), "grid.cells=8", "checkpoint.directory=saved")
    for steps, ranks in ((2, 4), (5, 2)):
        CPU.run(halostream, *words, f"time.steps={steps}", ranks=ranks).expect(0)
    found = last_fields(halostream.directory / "saved")
    assert all((found[name] == (i + 5) % count).all() for i, name in enumerate(names))


def test_an_exact_solution_starts_the_run_and_judges_it(halostream):
    text = model_text(
        "next[u] += dt_of(c) * here(c, rate);",
        fields="F(u, CELLS, START_AS(exact)) F(v, XZ_EDGES, START_AS(exact))",
        lists="#define PARAMETERS(P) P(rate, 3)\n#define EXACT ramp",
    )
    text += """HS_HOST double ramp(const hs_setup *setup, const hs_point *point) {
        return point->position[X] + 100 * point->position[Y] + 2 * point->time + point->field; }"""
    words = (write_model(halostream, text), "grid.cells=4", "time.dt=0.0625", "time.steps=8")
    result = CPU.run(halostream, *words, "checkpoint.directory=saved", ranks=2).expect(0)
    assert result.report["error"] == {"max": 0.5, "l2": 0.5}
    assert list(last_fields(halostream.directory / "saved")["v"][3, 1]) == [151, 152, 153, 154]
    assert CPU.run(halostream, *words, "fields.v=0").expect(0).report["error"] is None


def test_what_lies_on_a_wall_starts_as_zero(halostream):
    words = ("model=acoustic", *GRID, "grid.boundary=neumann", "fields.vy=1", "time.steps=9")
    fused = CPU.run(halostream, *words, "exchange.fuse=3", "checkpoint.directory=saved", ranks=4)
    assert fused.checksum == CPU.run(halostream, *words, *PLAIN).checksum
    assert not last_fields(halostream.directory / "saved")["vy"][:, 0, :].any()


@pytest.fixture
def saved_run(halostream):
    """The words of a run that has left a checkpoint, of a model file of its own."""
    model = write_model(halostream, (EXAMPLES / "gray_scott.h").read_text())
    words = (model, "grid.cells=8", "checkpoint.directory=saved", "time.dt=0.5")
    CPU.run(halostream, *words, "time.steps=2").expect(0)
    return (*words, "time.steps=4")


def test_an_edited_model_or_another_parameter_is_not_resumed(halostream, saved_run):
    refused = CPU.run(halostream, *saved_run, "parameters.feed=0.04").expect(2)
    assert "parameters.feed is 0.037, not 0.04" in refused.errors[0]
    file = halostream.directory / "model.h"
    text = file.read_text()
    file.write_text(text.replace("- eaten", "- 2 * eaten"))
    assert "model file" in CPU.run(halostream, *saved_run).expect(2).errors[0]

    file.unlink()
    (halostream.directory / "moved.h").write_text("\ufeff" + text, newline="\r\n")
    assert CPU.run(halostream, *saved_run, "model=moved.h").expect(0).report["first_step"] == 2


def test_another_start_of_a_further_field_is_ignored_aloud(halostream, saved_run):
    result = CPU.run(halostream, *saved_run, "fields.v=0.25").expect(0)
    assert "fields.v is ignored: this run began from gaussian, not 0.25" in result.stderr
    assert result.report["config"]["fields"]["v"] == "gaussian"


def test_a_checkpoint_never_names_code_to_run(halostream, saved_run):
    checkpoint, trap = checkpoints(halostream.directory / "saved")[-1], halostream.directory / "cc"
    trap.write_text(f"#!/bin/sh\ntouch {trap}.ran\n")
    trap.chmod(0o755)
    env = {"HALOSTREAM_CC": trap, "HALOSTREAM_CACHE": "empty"}
    halostream("inspect", checkpoint, env=env).expect(0)
    refused = CPU.run(halostream, "grid.cells=8", f"checkpoint.restart={checkpoint}", env=env)
    assert "model" in refused.expect(2).errors[0]
    assert not trap.with_suffix(".ran").exists()


def test_tune_exchange_overlap_and_check_take_a_file(halostream):
    words = (EXAMPLES / "elastic.yaml", "grid.cells=12", "time.steps=3", "device=cpu")
    reference = halostream("run", *words).checksum
    assert halostream("overlap", *words, ranks=2).checksum == reference
    assert halostream("exchange", *words, ranks=2).expect(0).report["halo"]["fields"] == 9
    halostream("tune", *words, "--seconds=1", "--output=tuned.yaml", ranks=2).expect(0)
    (halostream.directory / "checked.yaml").write_text(halostream("check", *words).expect(0).stdout)
    assert halostream("run", "tuned.yaml", ranks=2).checksum == reference
    assert halostream("run", "checked.yaml").checksum == reference
