"""Loops against the same sums on the whole grid. The numbers stay exact."""

from functools import partial

import numpy
from helpers import block_of, numbered, periodic_block, refused
from mpi4py import MPI

import halostream as hs

SHIFTS = [(0, 0, 1), (0, -1, 0), (1, 0, 0), (-1, 1, -1)]


def drift(box, before, after):
    moved = [weight * before[0][box.at(*shift)] for weight, shift in enumerate(SHIFTS, 1)]
    after[0][box.at()] = sum(moved) - before[0][box.at()]


def drifted(grid, steps, halo=1):
    u = numbered(grid.global_shape)
    for _ in range(steps):
        u = sum(w * numpy.roll(u, -numpy.array(s), (0, 1, 2)) for w, s in enumerate(SHIFTS, 1)) - u
    return block_of(grid, numpy.pad(u, halo, "wrap"), halo)[0]


def check_every_schedule_gives_the_same_numbers(xp):
    with xp.grid((9, 24, 10)) as grid:
        for schedule in "overlap", "sequential", "pipeline":
            u = xp.put(periodic_block(grid)[1])
            with hs.Loop(grid, [u], drift, corners=True, schedule=schedule) as loop:
                assert loop.describe()["schedule"] == schedule
                xp.expect(loop.run(3)[0], drifted(grid, 3))
                assert loop.run(1)[0] is u
                xp.expect(u, drifted(grid, 4))
        u, other = (xp.put(periodic_block(grid, 2)[1]) for _ in range(2))
        deep = hs.Loop(grid, [u], drift, halo=2, corners=True, others=[other], substeps=2, radius=1)
        assert deep.run(5)[0] is other
        xp.expect(other, drifted(grid, 5, halo=2))


def check_stages_write_their_own_fields(xp):
    def push(box, before, after):
        p, v, k = before
        pull = p[box.at(0, 1)] - p[box.at()]
        after[1][box.at(field=1)] = v[box.at(field=1)] + k[box.at(field=2)] * pull

    def press(box, before, after):
        p, v, _ = before
        after[0][box.at()] = p[box.at()] + v[box.at(-2, 0, field=1)]

    with xp.grid((12, 10)) as grid:
        halos = [1, [(2, 0), (0, 0)], 0]
        fields = [hs.Field(xp.put(periodic_block(grid, h)[1]), halo=h) for h in halos]
        stages = [hs.Stage(push, writes=[1], in_place=True), hs.Stage(press, writes=[0])]
        results = hs.Loop(grid, fields, stages, corners=True).run(3)
        p = v = k = numbered(grid.global_shape)
        for _ in range(3):
            v = v + k * (numpy.roll(p, -1, 1) - p)
            p = p + numpy.roll(v, 2, 0)
        for result, whole, halo in zip(results, (p, v, k), halos, strict=True):
            xp.expect(result, block_of(grid, numpy.pad(whole, halo, "wrap"), halo)[0])
        assert results[1] is fields[1].array and results[2] is fields[2].array


def check_wall_values_reach_the_second_array(xp):
    def inflow(box, before, after):
        after[0][box.at()] = before[0][box.at(-1)]

    with xp.grid((16,), periodic=False) as grid:
        loop = hs.Loop(grid, [xp.put(numpy.zeros(grid.shape[0] + 2))], inflow)
        for value in 7, 9:
            if grid.offset == (0,):
                loop.arrays[0][:1] = value
            if value == 9:
                loop.exchange()
            (u,) = loop.run(5)
        xp.expect(u[1:-1], numpy.repeat([9, 7, 0], [5, 5, 6])[grid.slices])


def fail_together(mistake, box, *_):
    """A rank that was late would hear first that its neighbour has given up."""
    MPI.COMM_WORLD.Barrier()
    mistake(box)


def check_a_kernels_exception_comes_out_of_run(xp):
    def interrupt():
        raise KeyboardInterrupt("by hand")

    mistakes = [
        (lambda box: 1 / 0, "by zero", ZeroDivisionError),
        (lambda box: interrupt(), "by hand", KeyboardInterrupt),
        (lambda box: box.at(-2), "beyond the halo", hs.ArgumentError),
        (lambda box: box.at(0, 0), "needs 1 numbers", hs.ArgumentError),
        (lambda box: loop.run(1), "a kernel cannot", hs.ArgumentError),
        (lambda box: loop.close(), "a kernel cannot", hs.ArgumentError),
        (lambda box: grid.close(), "a kernel cannot", hs.ArgumentError),
    ]
    with xp.grid((16,)) as grid:
        for mistake, words, kind in mistakes:
            u = xp.put(periodic_block(grid)[1])
            loop = hs.Loop(grid, [u], partial(fail_together, mistake))
            loop.exchange()
            loop.wait()
            with refused(words, kind):
                loop.run(2)
            for call in loop.exchange, loop.close:
                with refused("the launcher returned", hs.Error):
                    call()
