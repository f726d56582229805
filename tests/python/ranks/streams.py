"""On a GPU. The simulated one puts work off, so a missing wait gives wrong numbers."""

import weakref
from types import SimpleNamespace

from helpers import periodic_block, refused
from loops import drift, drifted

import halostream as hs


def check_work_follows_the_current_or_the_given_stream(xp):
    with xp.grid((9, 12, 10)) as grid:
        full, bare = periodic_block(grid)
        stream, is_current = xp.stream()
        with is_current():
            u = xp.put(bare)
            plan, loop = hs.Plan(grid, [u], corners=True), hs.Loop(grid, [u], drift, corners=True)
            for scale in range(2, 12):
                u[...] = scale * xp.put(bare)
                plan.exchange(u)
                xp.expect(u, scale * full)
            u[...] = xp.put(bare)
        plan.exchange(u, stream=stream)
        with is_current():
            xp.expect(u, full)
        (result,) = loop.run(3, stream)
        with is_current():
            xp.expect(result, drifted(grid, 3))
            xp.expect(loop.run(2)[0], drifted(grid, 5))
        with refused("not a CUDA stream"):
            plan.exchange(u, stream="default")


def check_queued_work_keeps_a_few_arrays(xp):
    if xp.name == "torch":  # whose storage is kept, not the tensor
        return
    with xp.grid((8, 8)) as grid:
        _, bare = periodic_block(grid)
        plan, used = hs.Plan(grid, [xp.put(bare)]), []
        for _ in range(10):
            plan.exchange(u := xp.put(bare))
            used.append(weakref.ref(u))
            del u
            assert used[-1]() is not None and sum(array() is not None for array in used) <= 4
        plan.wait()
        assert not any(array() for array in used)


def check_arrays_of_other_places_and_streams_are_refused(xp):
    def foreign(gpu=None, **changes):
        interface = {"shape": bare.shape, "typestr": "<f8", "data": (4096, False), "version": 3}
        device = {} if gpu is None else {"device": SimpleNamespace(id=gpu)}
        return SimpleNamespace(__cuda_array_interface__=interface | changes, **device)

    with xp.grid((8, 8)) as grid:
        _, bare = periodic_block(grid)
        with refused("is on the host, but the grid"):
            hs.Plan(grid, [bare])
        with refused(f"is on GPU {grid.gpu + 1}, but the grid"):
            hs.Plan(grid, [foreign(grid.gpu + 1)])
        plan = hs.Plan(grid, [foreign(), foreign()])
        with refused("memory of the host"):
            plan.exchange(bare, bare)
        with refused("different streams"):
            plan.exchange(foreign(stream=1), foreign(stream=2))
        with refused("read-only"):
            plan.exchange(foreign(), foreign(data=(4096, True)))
        with refused("has no array"):
            plan.exchange(foreign(), foreign(data=(0, False)))
    with hs.Grid((8, 8), True) as grid, refused("but the grid, with device='cpu'"):
        hs.Plan(grid, [xp.put(periodic_block(grid)[1])])
