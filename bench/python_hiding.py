#!/usr/bin/env python3
"""Times the kernel of examples/heat_cupy.py on a large block, with its exchange hidden and not.

Start it with a Python that has halostream and CuPy. One rank sends six faces to itself over `shm`.
"""

import argparse
import contextlib
import time
from pathlib import Path
from statistics import median
from typing import Any

import cupy

import halostream as hs

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/heat_cupy.py"
STEPS, TURNS = 20, 5


def kernel_of_example() -> Any:
    """The example runs, and ends by SystemExit."""
    names: dict[str, Any] = {}
    with contextlib.suppress(SystemExit):
        exec(compile(EXAMPLE.read_text(), EXAMPLE, "exec"), names)
    return names["update"]


def seconds_per_step(loop: hs.Loop) -> float:
    start = time.perf_counter()
    loop.run(STEPS)
    loop.wait()
    return (time.perf_counter() - start) / STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=512)
    cells = parser.parse_args().cells
    update = kernel_of_example()
    print("| transport | schedule | us a step |\n" + "| --- " * 3 + "|")
    with hs.Grid((cells,) * 3, periodic=True, device="cuda") as grid:
        u = cupy.random.random([n + 2 for n in grid.shape])
        for way, schedule in (("auto", "sequential"), ("shm", "sequential"), ("shm", "overlap")):
            with hs.Loop(grid, [u], update, halo=1, transport=way, schedule=schedule) as loop:
                seconds = median(seconds_per_step(loop) for _ in range(TURNS))
            print(f"| `{way}` | `{schedule}` | {1e6 * seconds:,.0f} |")


if __name__ == "__main__":
    main()
