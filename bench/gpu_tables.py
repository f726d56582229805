"""The GPU's tables. One periodic rank sends all six faces through a named transport."""

import time
from functools import partial

from benches import Bench, Report, Table, gcells, microseconds, output_of, percent, share_of_triad

ON_GPU = "device=cuda initial=random"
VARYING = "coefficient=inclusion"
PLAIN = f"{VARYING} exchange.fuse=1"
MEMCPY3D = "exchange.packing=memcpy3d"
WAYS = ("ipc", "mpi", "shm")
SLABS = f"{PLAIN} exchange.x_faces=slab"


def overlap(bench: Bench, cells: int | str, settings: str, transport: str = "ipc") -> Report:
    problem = f"grid.cells={cells} time.steps=40 {settings}"
    return bench.ours(f"overlap {ON_GPU} {problem} exchange.transport={transport}")


def on_eight_ranks(bench: Bench, cells: int, settings: str) -> Report:
    problem = f"grid.cells={cells} time.steps={400 if cells < 1024 else 120} {settings}"
    return bench.ours(f"run {ON_GPU} {problem} exchange.transport=ipc", ranks=8)


def sustained(bench: Bench, cells: int | str, settings: str) -> float:
    """Gcell/s over 20 s, in which the GPU lowers its clock."""
    steps = round(20 / overlap(bench, cells, settings)["overlapped_seconds"])
    problem = f"grid.cells={cells} time.steps={steps} {settings} exchange.transport=ipc"
    return float(bench.ours(f"run {ON_GPU} {problem}")["gcells_per_second"])


def beside_jax(bench: Bench, model: str, cells: int, options: str = "") -> float:
    arguments = f"--cells {cells} --steps 10 --repeats 2 {options}"
    return float(bench.timed_peer(f"jax_{model}", arguments)["gcells_per_second"])


def memory_of(report: Report) -> str:
    return f"{report['memory']['device_bytes'] / report['memory']['field_bytes']:.3f}"


def throughput(bench: Bench) -> Table:
    cases = [
        ("varying k, 512^3", 512, VARYING, ""),
        ("varying k, 1024^3", 1024, VARYING, ""),
        ("constant k, 1024^3", 1024, "coefficient=1", "--k 1"),
        ("varying k, single, 512^3", 512, f"{VARYING} precision=single", "--precision single"),
    ]
    rows = [["`diffusion`, Gcell/s", "1 rank", "for 20 s", "over `shm`", "8 ranks", "JAX"]]
    for label, cells, settings, peer_options in cases:
        rates = (
            gcells(overlap(bench, cells, settings)),
            sustained(bench, cells, settings),
            gcells(overlap(bench, cells, settings, "shm")),
            on_eight_ranks(bench, cells, settings)["gcells_per_second"],
            beside_jax(bench, "diffusion", cells, peer_options),
        )
        rows.append([label, *(f"{rate:.0f}" for rate in rates)])
    return rows


def hiding(bench: Bench) -> Table:
    cases = [
        *((f"{n}^3, `ipc`", n, PLAIN, "ipc") for n in (256, 512, 1024)),
        ("512^3, `mpi` over UCX", 512, PLAIN, "mpi"),
        ("512^3, `shm`", 512, PLAIN, "shm"),
        ("512^3, `staged`", 512, PLAIN, "staged"),
        ("512^3, `ipc`, x faces as slabs", 512, SLABS, "ipc"),
        ("512^3, `ipc`, slabs and `memcpy3d`", 512, f"{SLABS} {MEMCPY3D}", "ipc"),
        *((f"512^3, `{way}`, `memcpy3d`", 512, f"{PLAIN} {MEMCPY3D}", way) for way in WAYS),
    ]
    times = ("compute", "exchange", "sequential", "overlapped")
    rows = [["Per step", *times, "efficiency", "hidden", "memory"]]
    for label, cells, settings, transport in cases:
        report = overlap(bench, cells, settings, transport)
        rows.append(
            [
                label,
                *(microseconds(report[f"{part}_seconds"]) for part in times),
                percent(report["overlap_efficiency"]),
                f"{report['hidden_fraction']:.2f}",
                memory_of(report),
            ]
        )
    return rows


def pipeline(bench: Bench) -> Table:
    wire = f"{VARYING} exchange.link.latency_us=5 exchange.link.gb_per_second"
    cases = [
        ("512^3, `ipc`", 512, VARYING, "ipc"),
        ("512^3, `ipc`, as a pipeline", 512, f"{VARYING} exchange.schedule=pipeline", "ipc"),
        ("512^3, `ipc` by copy engine", 512, f"{VARYING} exchange.delivery=copy_engine", "ipc"),
        *((f"{n}^3, `shm`", n, VARYING, "shm") for n in (512, 384)),
        *((f"512^3, `mpi`, {rate} GB/s", 512, f"{wire}={rate}", "mpi") for rate in (12, 4)),
        ("512^3, `staged`", 512, VARYING, "staged"),
    ]
    times = ("compute", "exchange", "sequential")
    rows = [["Per step", *times, "`overlap`", "step", "efficiency", "of the bound", "memory"]]
    for label, cells, settings, transport in cases:
        report = overlap(bench, cells, settings, transport)
        problem = f"grid.cells={cells} time.steps=240 {settings} exchange.transport={transport}"
        plain = bench.ours(f"run {ON_GPU} {problem} exchange.schedule=overlap")
        seconds = [report[f"{part}_seconds"] for part in times]
        seconds += [plain["seconds_per_step"], report["overlapped_seconds"]]
        shares = (percent(report[f"{kind}_efficiency"]) for kind in ("overlap", "bound"))
        rows.append([label, *map(microseconds, seconds), *shares, memory_of(report)])
    return rows


def models(bench: Bench) -> Table:
    cases = [
        *((f"`diffusion`, {n}", n, PLAIN) for n in (512, 1024, "509x487x523")),
        ("`diffusion`, single, 512", 512, f"{PLAIN} precision=single"),
        *((f"`{m}`, 512", 512, f"{PLAIN} model={m}") for m in ("diffusion27", "wave", "acoustic")),
    ]
    rows = [["Model, cells", "Gcell/s", "sweep over triad", "step over triad", "triad, GB/s"]]
    for label, cells, settings in cases:
        report = overlap(bench, cells, settings)
        shares = (percent(share_of_triad(report, part)) for part in ("compute", "overlapped"))
        triad = report["triad_gb_per_second"]
        rows.append([label, f"{gcells(report):.1f}", *shares, f"{triad:,.0f}"])
    return rows


def priorities(bench: Bench) -> Table:
    cases = {"default": "auto", "equal": "[0,0]", "reversed": "[0,-100]"}
    rows = [["Priorities", "granted", "packing ends before the interior by", "step", "hidden"]]
    for label, value in cases.items():
        named = "" if value == "auto" else f" exchange.priorities={value}"
        report = overlap(bench, 512, PLAIN + named, "shm")
        rows.append(
            [
                label,
                str(report["config"]["exchange"]["priorities"]),
                microseconds(report["phases"]["pack_lead"]["median"]),
                microseconds(report["overlapped_seconds"]),
                f"{report['hidden_fraction']:.2f}",
            ]
        )
    return rows


def exchange(bench: Bench) -> Table:
    cases = [
        ("1 rank, width 1", 1, ""),
        *((f"{grid} ranks, width 1", 8, f" grid.ranks={grid}") for grid in ("2x2x2", "1x2x4")),
        *(
            (f"{grid} ranks, width 4, 3 fields", 8, f" grid.ranks={grid} --width 4 --fields 3")
            for grid in ("2x2x2", "1x2x4")
        ),
    ]
    rows = [["512^3 doubles, 26 neighbours", "`ipc`"]]
    for label, ranks, options in cases:
        command = f"exchange device=cuda grid.cells=512 exchange.transport=ipc --corners{options}"
        rows.append([label, microseconds(bench.ours(command, ranks)["seconds_per_exchange"])])
    return rows


def small_and_shared(bench: Bench) -> Table:
    small = f"run {ON_GPU} grid.cells=64 time.steps=40000 {PLAIN} exchange.transport=ipc"
    replayed, queued = (bench.ours(f"{small} exchange.graph={use}") for use in ("on", "off"))
    split = bench.ours(f"{small} exchange.shell_width=16x1x1")
    one, eight = overlap(bench, 512, PLAIN), on_eight_ranks(bench, 512, PLAIN)
    return [
        ["`fuse=1`", "Measured"],
        ["a step of 64^3, as a graph", microseconds(replayed["seconds_per_step"])],
        ["with an interior (`shell_width=16x1x1`)", microseconds(split["seconds_per_step"])],
        ["with an interior, launch by launch", microseconds(queued["seconds_per_step"])],
        ["8 ranks of 256^3 over 1 of 512^3", percent(eight["gcells_per_second"] / gcells(one))],
    ]


def phase_timing(bench: Bench) -> Table:
    """A run samples its phases, and the steps that `overlap` times afterwards do not."""
    rows = [["`fuse=1`", "step with phase timing", "without", "cost"]]
    for cells, steps in ((64, 40000), (256, 4000)):
        report = overlap(bench, cells, f"{PLAIN} time.steps={steps}")
        timed, untimed = report["seconds_per_step"], report["overlapped_seconds"]
        cost = percent(timed / untimed - 1)
        rows.append([f"{cells}^3", microseconds(timed), microseconds(untimed), cost])
    return rows


def tuning(bench: Bench) -> Table:
    rows = [["512^3, varying k", "trials", "`auto`", "`tune`'s winner", "ratio"]]
    ranking = bench.ours(f"tune {ON_GPU} grid.cells=512 {VARYING} --seconds 15")["ranking"]
    best = ranking[0]["seconds_per_step"]
    auto = next(trial["seconds_per_step"] for trial in ranking if trial["untuned"])
    figures = [microseconds(auto), microseconds(best), f"{auto / best:.3f}"]
    return [*rows, ["1 rank", str(len(ranking)), *figures]]


def write_beside_dd(bench: Bench, ranks: int) -> Report:
    command = f"run {ON_GPU} grid.cells=512 time.steps=12000 {VARYING} checkpoint.every=6000"
    folder = bench.scratch / f"checkpoints-{ranks}"
    report = bench.run([*command.split(), f"checkpoint.directory={folder}"], ranks)
    source = report["files"]["newest_checkpoint"]  # not zeros, which a disk may skip
    output_of(["dd", f"if={source}", "of=/dev/null", "bs=16M"])  # so that only its write is timed
    start = time.monotonic()
    output_of(["dd", f"if={source}", f"of={bench.scratch / 'dd'}", "bs=16M", "conv=fsync"])
    return report | {"dd_seconds": time.monotonic() - start}


def checkpoint(bench: Bench) -> Table:
    rows = [["512^3 doubles", "steps held up", "written at", "`dd conv=fsync`", "ratio"]]
    for label, ranks in (("1 rank", 1), ("8 ranks sharing the GPU", 8)):
        report = bench.once(f"checkpoint, {label}", partial(write_beside_dd, bench, ranks))
        files = report["files"]
        gigabytes = files["checkpoint_bytes"] / files["checkpoints"] / 1e9
        ours, dd = files["checkpoint_seconds"] / files["checkpoints"], report["dd_seconds"]
        speeds = (f"{gigabytes / seconds:.2f} GB/s" for seconds in (ours, dd))
        held = f"{1e3 * files['longest_hold_seconds']:.1f} ms"
        rows.append([label, held, *speeds, percent(dd / ours)])
    return rows


GPU_TABLES = {
    table.__name__: table
    for table in (
        throughput,
        pipeline,
        hiding,
        models,
        priorities,
        exchange,
        small_and_shared,
        phase_timing,
        tuning,
        checkpoint,
    )
}
