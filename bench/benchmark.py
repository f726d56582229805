#!/usr/bin/env python3
"""Measures triad, halostream and its peers, and prints the tables of docs/performance.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from benches import Bench, Table
from cpu_tables import CPU_TABLES
from gpu_tables import GPU_TABLES
from model_tables import MODEL_TABLES

TABLES = GPU_TABLES | MODEL_TABLES | CPU_TABLES


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables",
        nargs="*",
        metavar="TABLE",
        help=f"any of {', '.join(TABLES)}; by default, all that this machine can measure",
    )
    parser.add_argument("--program", type=Path, default=Path("build/bin/halostream"))
    parser.add_argument("--launcher", default="mpirun", help="with any options; it gets -n")
    parser.add_argument("--peer-python", default=sys.executable, help="one with JAX or Devito")
    parser.add_argument("--scratch", type=Path, default=Path(), help="the disk to write to")
    parser.add_argument(
        "--results", type=Path, help="keeps the raw results; what it holds is not measured again"
    )
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    if not options.program.is_file():
        parser.error(f"{options.program} is not built; --program names another")
    return options


def markdown(rows: Table) -> str:
    heading, *body = rows
    lines = [heading, ["---"] * len(heading), *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> int:
    options = read_options()
    failures = 0
    with tempfile.TemporaryDirectory(prefix="halostream-bench-", dir=options.scratch) as scratch:
        bench = Bench(
            options.program, options.launcher, options.peer_python, Path(scratch), options.results
        )
        for name in options.tables or (TABLES if bench.has_gpu() else CPU_TABLES):
            try:
                print(f"### {name}\n\n{markdown(TABLES[name](bench))}\n", flush=True)
            except RuntimeError as failure:
                print(f"{name} could not be measured: {failure}", file=sys.stderr)
                failures += 1
        print("\n".join(bench.machines()))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
