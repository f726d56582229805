#!/usr/bin/env python3
"""Holds `halostream links` against mpi4py's own ping-pong, on two ranks, in turns.

Status 1 if their medians differ by more than 15% at any size that Python's own microseconds do not
blur, or if there is no such size. That is where mpi4py takes ten times the difference at 8 bytes.
The other ratios are in brackets. The library's `mpi` transport is printed beside them: it also
packs, and sends both ways at once.

Both ranks run on this host, and mpi4py must use the program's MPI.
For GPU memory give --device cuda, which needs CuPy; UCX is chosen as for any job, by variables.
"""

import argparse
import ctypes
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

TOLERANCE, BLURRED_BELOW = 0.15, 10
PR_SET_THP_DISABLE = 41
GPU_PINGPONG = Path(__file__).resolve().parent / "peers/mpi4py_gpu_pingpong.py"

Curve = dict[int, float]  # seconds by bytes


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--program", type=Path, default=Path("build/bin/halostream"))
    add("--launcher", default="mpirun", help="with any options; it gets -n 2")
    add("--peer-python", default=sys.executable, help="one with mpi4py 4, and NumPy or CuPy")
    add("--device", choices=["cpu", "cuda"], default="cpu", help="where the messages lie")
    add("--max-bytes", type=int, default=64 << 20)
    add("--repeats", type=int, default=5)
    return parser.parse_args()


def forgo_huge_pages() -> None:
    """For all that starts from here. They speed a copy up, and the two would not get them alike."""
    if ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0))) != 0:
        sys.exit("cannot switch transparent huge pages off")


def on_two_ranks(options: argparse.Namespace, *words: object) -> str:
    command = [*shlex.split(options.launcher), "-n", "2", *map(str, words)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}status {done.returncode} from {shlex.join(command)}")
    return done.stdout


def time_links(options: argparse.Namespace) -> dict[str, Curve]:
    with tempfile.TemporaryDirectory(prefix="halostream-links-", dir=".") as scratch:
        path = Path(scratch) / "links.json"
        what = ["--transport", "mpi", "--device", options.device, "--max-bytes", options.max_bytes]
        on_two_ranks(options, options.program, "links", *what, "--report", path)
        report = json.loads(path.read_text())
    transports = report["links"][0]["transports"].items()
    return {name: dict(zip(report["sizes"], way["alone"], strict=True)) for name, way in transports}


def time_mpi4py(options: argparse.Namespace) -> Curve:
    """glibc is told to fill new memory: pages that were never written are all one, and cached."""
    python = ["env", "MALLOC_PERTURB_=1", options.peer_python]
    script = [GPU_PINGPONG] if options.device == "cuda" else ["-m", "mpi4py.bench", "pingpong"]
    what = ["--min-size", 8, "--max-size", options.max_bytes, "--no-header"]
    output = on_two_ranks(options, *python, *script, *what)
    return {int(row[0]): float(row[3]) for row in map(str.split, output.splitlines())}


def main() -> int:
    options = read_options()
    forgo_huge_pages()
    turns = [time_links(options) | {"mpi4py": time_mpi4py(options)} for _ in range(options.repeats)]

    def microseconds(name: str, size: int) -> float:
        return 1e6 * median(turn[name][size] for turn in turns)

    print("| bytes | mpi4py, us | `pingpong`, us | ratio | `mpi`, us |\n" + "| --- " * 5 + "|")
    pythons_own = microseconds("mpi4py", 8) - microseconds("pingpong", 8)
    agreements = []
    for size in turns[0]["pingpong"]:
        theirs, ours, packed = (microseconds(name, size) for name in ("mpi4py", "pingpong", "mpi"))
        counts = theirs >= BLURRED_BELOW * pythons_own
        if counts:
            agreements.append(abs(ours / theirs - 1) <= TOLERANCE)
        ratio = f"{ours / theirs:.2f}" if counts else f"({ours / theirs:.2f})"
        print(f"| {size:,} | {theirs:,.1f} | {ours:,.1f} | {ratio} | {packed:,.1f} |")
    return 0 if agreements and all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
