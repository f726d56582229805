"""Walls face by face: values, fluxes, absorbing layers and free surfaces."""

import numpy as np
import pytest

from solver.cases import (
    CPU,
    CUDA,
    HOSTILE,
    case,
    last_fields,
    launch,
    plain_checksum,
    write_datasets,
)

GRID = ("grid.cells=[37,22,19]", "grid.spacing=[1,0.7,1.3]", "grid.boundary=neumann")
START = ("initial=random", "coefficient=inclusion", "time.steps=21")
SHOT = (
    *("walls.x_low=absorbing", "walls.x_high=absorbing", "walls.y_high=absorbing"),
    *("walls.z_low=dirichlet", "walls.z_high=absorbing", "walls.absorbing_cells=6"),
)
WALLED = {
    "wave": ("model=wave", *GRID, *START, *SHOT),
    "acoustic": ("model=acoustic", "precision=single", *GRID, *START, *SHOT),
    "heat": (
        *("model=heat", *GRID, *START, "walls.x_low={value: 2}", "walls.x_high={flux: -0.3}"),
        *("walls.y_low={flux: 0.2}", "walls.z_low=dirichlet", "walls.z_high={value: -1}"),
    ),
}


@pytest.mark.parametrize("model", WALLED)
@pytest.mark.parametrize(
    "backend, layout, exchange",
    [
        case(CPU, (2, 1, 2), {"x_faces": "compact"}),
        case(HOSTILE, (1, 2, 1), {"schedule": "pipeline", "transport": "ipc", "fuse": 2}),
        case(CUDA, 1, {"x_faces": "slab"}),
        case(CUDA, (2, 1, 2), {"x_faces": "compact"}),
    ],
)
def test_walls_give_one_checksum(halostream, model, backend, layout, exchange):
    result = launch(halostream, backend, WALLED[model], layout, exchange)
    assert result.checksum == plain_checksum(WALLED[model])


@pytest.mark.parametrize("model", ["wave", "acoustic"])
@pytest.mark.parametrize("layer", [6, 1050])
def test_layers_at_the_ends_of_long_rows(halostream, model, layer):
    """The CPU tabulates a layer for 1,024 cells at a time, and three blocks have shorter rows."""
    walls = ("walls.x_low=absorbing", "walls.x_high=absorbing", f"walls.absorbing_cells={layer}")
    keys = (f"model={model}", "grid.cells=[2203,9,9]", "grid.boundary=neumann", *START, *walls)
    whole = launch(halostream, CPU, keys, 1, {"x_faces": "slab"})
    assert whole.checksum == launch(halostream, CPU, keys, (3, 1, 1), {}).checksum


def test_a_checkpoint_resumes_only_between_its_own_walls(halostream):
    keys = (*WALLED["acoustic"], "checkpoint.directory=out")
    CPU.run(halostream, *keys, "time.steps=8").expect(0)
    for change in ("walls.absorbing_cells=5", "walls.z_high=neumann"):
        assert "walls." in CPU.run(halostream, *keys, change).expect(2).errors[0]
    assert CPU.run(halostream, *keys).checksum == plain_checksum(WALLED["acoustic"])


@pytest.mark.parametrize("model, field", [("wave", "u"), ("acoustic", "p")])
def test_a_free_surface_is_the_middle_of_an_odd_grid(halostream, model, field):
    half = np.random.default_rng(2).random((9, 6, 7))
    write_datasets(halostream.directory / "in.h5", half=half, both=np.vstack([-half[::-1], half]))
    fields = {}
    for name, planes, wall in (("half", 9, "dirichlet"), ("both", 18, "neumann")):
        grid = (f"grid.cells=[7,6,{planes}]", "grid.boundary=neumann", f"walls.z_low={wall}")
        files = (f"initial=in.h5:/{name}", f"checkpoint.directory={name}")
        CPU.run(halostream, f"model={model}", *grid, *files, "time.steps=40").expect(0)
        fields[name] = last_fields(halostream.directory / name)[field]
    assert (fields["half"] == fields["both"][9:]).all()


REFUSALS = {
    "model=wave walls.x_low=no-slip": "walls.x_low: model wave has no no-slip walls, only "
    "periodic, dirichlet, neumann, absorbing",
    "model=heat walls.z_high=absorbing": "model heat has no absorbing walls",
    "model=acoustic walls.y_high=dirichlet": "put the free surface at walls.y_low",
    "model=wave walls.x_low=absorbing": "layers, of 20 cells, leave none of the 12 along x",
    "model=heat precision=single walls.x_low={value:3e38}": "too large for single precision",
}


@pytest.mark.parametrize("keys", REFUSALS)
def test_a_wall_that_cannot_be_is_refused(halostream, keys):
    words = [word.replace(":", ": ") for word in keys.split()]
    result = CPU.run(halostream, "grid.cells=12", "grid.boundary=neumann", *words)
    (error,) = result.expect(2).errors
    assert REFUSALS[keys] in error
