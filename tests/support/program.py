"""Starts halostream on any number of ranks, under a timeout.

CTest sets these variables; outside it, the defaults suit a build in build/.

    HALOSTREAM_BUILD     the build folder
    HALOSTREAM_PROGRAM   the program, if it is not bin/halostream there
    HALOSTREAM_MPIEXEC   the launcher that belongs to the build's MPI, with any options
"""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HALOSTREAM_BUILD", SOURCE / "build")).resolve()
PROGRAM = Path(os.environ.get("HALOSTREAM_PROGRAM", BUILD / "bin/halostream")).resolve()
MPIEXEC = shlex.split(os.environ.get("HALOSTREAM_MPIEXEC", "mpiexec"))
TIMEOUT = 240

REPORTING_COMMANDS = {"run", "exchange", "overlap", "doctor", "links"}
ERROR_PREFIX = "halostream: error: "

# Each rank starts as a shell that learns its rank and leaves its process id behind.
RANK_PROLOGUE = """
export TEST_RANK=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}
echo $$ >"$TEST_SCRATCH/pid.$TEST_RANK"
[ ! -e "$TEST_SCRATCH/env.$TEST_RANK" ] || . "$TEST_SCRATCH/env.$TEST_RANK"
"""
BECOME_PROGRAM = 'exec "$@"'
RECORD_STATUS = '"$@"; echo $? >"$TEST_SCRATCH/status.$TEST_RANK"'


def python_path(*folders):
    """Ahead of the caller's own, through which a cluster's modules supply packages."""
    return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))


def mpi_environment():
    """The caller's environment, with environment.txt supplying what it leaves unset."""
    lines = Path(__file__).with_name("environment.txt").read_text().splitlines()
    defaults = dict(line.split("=", 1) for line in lines if not line.startswith("#"))
    cache = {"HALOSTREAM_CACHE": str(BUILD / "tests/model-cache")}
    return defaults | cache | dict(os.environ)


def wait_until(condition, what, timeout=TIMEOUT, interval=0.005):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(interval)
    return value


@dataclass(repr=False)
class Result:
    command: str
    status: int
    stdout: str
    stderr: str
    report: dict | None
    rank_statuses: list[int]  # only with each_status=True

    def __repr__(self):
        return f"{self.command}\nstatus {self.status}\n{self.stdout}\n{self.stderr}"

    def expect(self, status=0):
        assert self.status == status, f"expected status {status} from {self}"
        return self

    @property
    def checksum(self):
        """The checksum of a run that must have finished."""
        return self.expect(0).report["checksum"]

    @property
    def errors(self):
        """The program's own error messages, without the launcher's."""
        lines = self.stderr.splitlines()
        return [line.partition(ERROR_PREFIX)[2] for line in lines if ERROR_PREFIX in line]


class Process:
    """One launch. A single rank runs without the launcher.

    env          variables to add, or with the value None to remove
    rank_env     {rank: variables for that rank alone}
    prefix       a command that each rank runs the program under
    report       whether to ask for a report; by default, whenever the command can write one
    each_status  record every rank's exit status; `status` is then the one that they all share
    """

    def __init__(
        self,
        program,
        arguments,
        directory,
        *,
        ranks=1,
        env=None,
        rank_env=None,
        prefix=(),
        report=None,
        each_status=False,
        timeout=TIMEOUT,
    ):
        self.ranks, self.timeout, self.each_status = ranks, timeout, each_status
        # A short path of its own: MPI puts sockets here, and launchers race for a shared one.
        self.scratch = Path(tempfile.mkdtemp(prefix="hs-"))
        words = [str(word) for word in (*prefix, program, *arguments)]
        if report is None:
            reports = bool(arguments) and arguments[0] in REPORTING_COMMANDS
            report = reports and "--report" not in words
        launcher = [*MPIEXEC, "-n", str(ranks)] if ranks > 1 else []
        self.command = shlex.join(launcher + words)
        if report:
            words += ["--report", str(self.scratch / "report.json")]
        for rank, variables in (rank_env or {}).items():
            exports = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
            (self.scratch / f"env.{rank}").write_text("".join(exports))

        script = RANK_PROLOGUE + (RECORD_STATUS if each_status else BECOME_PROGRAM)
        own = {"TEST_SCRATCH": self.scratch, "TMPDIR": self.scratch}
        variables = mpi_environment() | own | (env or {})
        with open(self.scratch / "stdout", "w") as out, open(self.scratch / "stderr", "w") as err:
            self.launcher = subprocess.Popen(
                [*launcher, "sh", "-c", script, "rank", *words],
                cwd=directory,
                env={name: str(value) for name, value in variables.items() if value is not None},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                process_group=0,  # in a session of its own, a rank would yield only to its launch
            )

    def _read(self, name):
        path = self.scratch / name
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def stderr(self):
        return self._read("stderr")

    def is_running(self):
        return self.launcher.poll() is None

    def wait_until(self, condition, what):
        """Like wait_until, but fails at once if the program ends first."""

        def check():
            was_running = self.is_running()
            value = condition()
            assert value or was_running, f"ended before {what}: {self.wait()}"
            return value

        return wait_until(check, what, self.timeout)

    def pid(self, rank):
        return int(self.wait_until(lambda: self._read(f"pid.{rank}"), f"the start of rank {rank}"))

    def signal(self, number, rank=0):
        os.kill(self.pid(rank), number)

    def kill(self):
        """SIGKILL to every rank and to the launcher."""
        if not self.is_running():
            return
        for pid in filter(None, (self._read(f"pid.{rank}") for rank in range(self.ranks))):
            for send in (os.killpg, os.kill):  # launchers differ in whether a rank leads a group
                with contextlib.suppress(ProcessLookupError):
                    send(int(pid), signal.SIGKILL)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.launcher.wait(2)  # its chance to remove the ranks' shared memory
        if self.is_running():
            os.killpg(self.launcher.pid, signal.SIGKILL)
            self.launcher.wait()

    def wait(self):
        try:
            status = self.launcher.wait(self.timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            message = f"no end within {self.timeout} s: {self.command}\n{self.stderr}"
            raise AssertionError(message) from None
        statuses = []
        if self.each_status:
            statuses = [int(self._read(f"status.{rank}") or -1) for rank in range(self.ranks)]
            assert len(set(statuses)) == 1, f"statuses {statuses}: {self.command}\n{self.stderr}"
            status = statuses[0]
        report = json.loads(self._read("report.json") or "null")
        stdout = self._read("stdout").replace("\0", "")  # Open MPI 5 puts one after its warnings
        return Result(self.command, status, stdout, self.stderr, report, statuses)

    def close(self):
        self.kill()
        shutil.rmtree(self.scratch, ignore_errors=True)


class Runner:
    """Runs programs in one directory, and on leaving a `with` ends whatever still runs.

    halostream("run", "time.steps=3", ranks=2).expect(0).report
    process = halostream.start("run", ranks=2); process.signal(SIGUSR1, rank=1); process.wait()

    Reports go elsewhere, so the directory holds only what the deck asked for.
    """

    def __init__(self, directory, env=None):
        self.directory, self.env, self.processes = Path(directory), env or {}, []

    def start(self, *arguments, program=PROGRAM, env=None, **options):
        process = Process(program, arguments, self.directory, env=self.env | (env or {}), **options)
        self.processes.append(process)
        return process

    def __call__(self, *arguments, **options):
        return self.start(*arguments, **options).wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.close()
