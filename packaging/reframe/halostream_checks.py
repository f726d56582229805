"""ReFrame's tests of an installed halostream. docs/packages.md says how to run them."""

import json
import shlex
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
import reframe.utility.typecheck as typ
from reframe.core.builtins import parameter, run_after, run_before, sanity_function, variable

Json = dict[str, Any]
Figures = dict[str, tuple[float, str]]  # by name, a value and its unit

# Gcell/s of a lone rank with a block of 512^3, as in docs/performance.md.
PUBLISHED_BLOCK, PUBLISHED_SPEEDS = 512, {"NVIDIA H100 80GB HBM3": 381.0}


class HalostreamTest(rfm.RunOnlyRegressionTest):
    """Runs a command, and takes its verdict and its figures from the report."""

    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    executable = "halostream"
    num_tasks = 2
    time_limit = "15m"

    #: auto, cpu or cuda. With cuda, a rank without a GPU is a failure.
    device = variable(str, value="auto")
    #: More words for the command, such as its limits.
    options = variable(str, value="")
    #: The reference of each figure, by name. A figure without one is only logged.
    expected = variable(typ.Dict[str, float], value={})
    #: How much worse than its reference a figure may be.
    tolerance = variable(float, value=0.15)

    def words(self) -> list[str]:
        raise NotImplementedError

    def faults(self, report: Json) -> list[str]:
        raise NotImplementedError

    def figures(self, report: Json) -> Figures:
        raise NotImplementedError

    def references(self, report: Json) -> dict[str, float]:
        return dict(self.expected)

    def read(self, name: str = "report.json") -> Json:
        report: Json = json.loads(Path(self.stagedir, name).read_bytes())
        return report

    @run_before("run")
    def set_command(self) -> None:
        self.executable_opts = [*self.words(), self.options, "--report", "report.json"]
        self.keep_files = ["*.json"]

    @sanity_function
    def is_sound(self) -> Any:
        if not Path(self.stagedir, "report.json").exists():
            said = sn.evaluate(sn.extractall(r"error: (.*)", self.stderr, 1))
            return sn.assert_true(False, f"there is no report: {_as_message(said[:1])}")
        report = self.read()
        faults = self.faults(report)
        if report["ranks"] != self.job.num_tasks:
            faults.append(f"the launcher made a job of {report['ranks']} rank(s)")
        if unknown := set(self.expected) - set(self.figures(report)):
            faults.append(f"there is no figure {', '.join(sorted(unknown))}")
        return sn.assert_false(faults, _as_message(faults))

    @run_before("performance")
    def set_figures(self) -> None:
        if self.is_dry_run():
            return
        report = self.read()
        references = self.references(report)
        for name, (value, unit) in self.figures(report).items():
            self.perf_variables[name] = sn.make_performance_function(sn.defer(value), unit)
            if name in references:
                bounds = (None, self.tolerance) if unit == "us" else (-self.tolerance, None)
                self.reference[f"*:{name}"] = (references[name], *bounds, unit)


def _as_message(sentences: list[str]) -> str:
    """ReFrame takes a message for a format."""
    return "; ".join(sentences).replace("{", "{{").replace("}", "}}")


def _failed_checks(report: Json) -> list[str]:
    """Under --strict a warning fails too."""
    if report["passed"]:
        return []
    checks = report["checks"].items()
    return [
        f"{name}: {check['measured']}"
        for verdict in ("failed", "warning")
        for name, check in checks
        if check["verdict"] == verdict
    ]


@rfm.simple_test
class HalostreamDoctor(HalostreamTest):
    descr = "GPUs, binding, streams, memory, links and HDF5"

    def words(self) -> list[str]:
        return ["doctor", "--device", self.device]

    def faults(self, report: Json) -> list[str]:
        return _failed_checks(report)

    def figures(self, report: Json) -> Figures:
        return {
            "least_triad": (
                min(row["memory_gb_per_second"] or 0 for row in report["per_rank"]),
                "GB/s",
            )
        }


@rfm.simple_test
class HalostreamLinks(HalostreamTest):
    descr = "Latency and bandwidth of the worst link, within and between hosts"

    def words(self) -> list[str]:
        return ["links", "--device", self.device]

    def faults(self, report: Json) -> list[str]:
        return _failed_checks(report)

    def figures(self, report: Json) -> Figures:
        figures = {}
        working = [link for link in report["links"] if link["latency_seconds"]]
        for where, within_host in (("within", True), ("between", False)):
            if links := [link for link in working if link["within_host"] == within_host]:
                latency = max(link["latency_seconds"] for link in links)
                figures[f"latency_{where}"] = 1e6 * latency, "us"
                figures[f"bandwidth_{where}"] = min(link["gb_per_second"] for link in links), "GB/s"
        return figures


@rfm.simple_test
class HalostreamSolver(HalostreamTest):
    descr = "Diffusion with the exchange hidden, against a plain run's bits"

    scope = parameter(["one_rank", "all_ranks"])
    #: The edge of each rank's block.
    block = variable(int, value=PUBLISHED_BLOCK)

    def words(self) -> list[str]:
        deck = [f"grid.cells_per_rank={self.block}", "initial=random", "coefficient=inclusion"]
        return ["run", *deck, "time.steps=400", f"device={self.device}"]

    @run_after("init")
    def set_ranks(self) -> None:
        if self.scope == "one_rank":
            self.num_tasks, self.num_tasks_per_node = 1, None

    @run_before("run", always_last=True)
    def run_plainly_first(self) -> None:
        plain = "exchange={schedule: sequential, fuse: 1, transport: staged, graph: off}"
        for name in ("num_tasks", "num_tasks_per_node", "num_cpus_per_task"):
            setattr(self.job, name, getattr(self, name))  # the launcher reads them from the job
        command = [self.job.launcher.run_command(self.job), self.executable, *self.words()]
        command += [self.options, "exchange=", shlex.quote(plain), "--report", "plain.json"]
        self.prerun_cmds.append(f"{' '.join(command)} || exit")

    def faults(self, report: Json) -> list[str]:
        found, expected = report["checksum"], self.read("plain.json")["checksum"]
        return [] if found == expected else [f"the checksum is {found}, not {expected}"]

    def figures(self, report: Json) -> Figures:
        return {"speed_per_rank": (report["gcells_per_second"] / report["ranks"], "Gcell/s")}

    def references(self, report: Json) -> dict[str, float]:
        is_as_published = (report["ranks"], self.block, self.options) == (1, PUBLISHED_BLOCK, "")
        speed = PUBLISHED_SPEEDS.get(report["provenance"]["gpu"]) if is_as_published else None
        return ({"speed_per_rank": speed} if speed else {}) | super().references(report)
