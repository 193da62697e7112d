"""Runs benchmark programs in turns, and collects what they measure."""
import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional

REPLY_SECONDS = 30
TURN_SECONDS = 0.015
LEAST_TURNS = 3


@dataclass(frozen=True)
class Side:
    """A runtime, and the programs that were built for it."""
    label: str
    programs: Path
    libraries: tuple[Path, ...]  # the search path; the runtime is in the first
    runtime: str                 # what the programs must say they run on
    processor: str               # and where their kernels must run
    variables: tuple[tuple[str, str], ...] = ()

    def environment(self) -> dict[str, str]:
        path = [*map(str, self.libraries), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
        return {**os.environ, "LD_LIBRARY_PATH": ":".join(path), "OMP_TARGET_OFFLOAD": "mandatory",
                **dict(self.variables)}


@dataclass(frozen=True)
class Job:
    side: Side
    program: str
    workload: str


class Failure(Exception):
    """Why a job has no figure: a word for the table, and the details."""

    def __init__(self, verdict: str, details: str):
        super().__init__(details)
        self.verdict = verdict


@dataclass
class Result:
    samples: list[float] = field(default_factory=list)
    failure: Optional[Failure] = None
    free_cores: list[int] = field(default_factory=list)  # before each turn

    @property
    def was_crowded(self) -> bool:
        """The CPU workloads use up to two threads."""
        return sum(cores < 2 for cores in self.free_cores) > len(self.free_cores) / 2

    @property
    def figure(self) -> Optional[float]:
        """The lower quartile: other work on the machine only adds time, and one lucky sample proves little."""
        return sorted(self.samples)[len(self.samples) // 4] if self.samples else None


class Server:
    """A benchmark program. It is stopped between requests, so that its spinning threads slow no other side."""

    def __init__(self, side: Side, program: str):
        self.errors = tempfile.TemporaryFile()
        self.process = subprocess.Popen([side.programs / program, "--serve"], env=side.environment(), bufsize=0,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors)

    def send(self, request: str) -> None:
        assert self.process.stdin
        self.process.send_signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):  # receive() says why the program ended
            self.process.stdin.write(f"{request}\n".encode())

    def receive(self, expected: str) -> str:
        word, _, rest = self.read_reply().partition(" ")
        if word != expected:
            raise Failure(word if word == "absent" else "wrong", rest)
        self.process.send_signal(signal.SIGSTOP)
        if self.process.returncode is None:
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return rest

    def read_reply(self) -> str:
        assert self.process.stdout
        reply = b""
        while not (reply.endswith(b"\n") and reply.strip()):
            if not select.select([self.process.stdout], [], [], REPLY_SECONDS)[0]:
                raise Failure("hangs", f"no answer in {REPLY_SECONDS} s")
            more = self.process.stdout.read(1 << 16)
            if not more:
                raise self.explain_exit()
            reply += more
        return reply.decode(errors="replace").splitlines()[-1]

    def explain_exit(self) -> Failure:
        status = self.process.wait()
        self.errors.seek(0)
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Failure("crashes", f"{cause}. {self.errors.readline().decode(errors='replace').strip()}")

    def close(self) -> None:
        with self.process, self.errors:
            self.process.kill()


class Servers:
    """The running programs, started on first use."""

    def __init__(self) -> None:
        self.running: dict[tuple[Side, str], Server] = {}

    def send(self, job: Job, request: str) -> None:
        key = (job.side, job.program)
        if key not in self.running:
            self.running[key] = Server(*key)
        self.running[key].send(request)

    def receive(self, job: Job, expected: str) -> str:
        key = (job.side, job.program)
        try:
            return self.running[key].receive(expected)
        except Failure:
            self.running.pop(key).close()
            raise

    def close(self) -> None:
        while self.running:
            self.running.popitem()[1].close()


def count_free_cores() -> int:
    """While every side is stopped, all runnable threads but this one are other people's."""
    runnable = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
    return (os.cpu_count() or 1) - (runnable - 1)


def check_runtime(side: Side, description: str) -> None:
    runtime, processor, file = description.split(" ", 2)
    in_place = not side.libraries or Path(file).parent.resolve() == side.libraries[0].resolve()
    if (runtime, processor) != (side.runtime, side.processor) or not in_place:
        raise Failure("misplaced", f"ran on {description}, not on {side.runtime} {side.processor}")


def measure(servers: Servers, jobs: list[Job], seconds: float) -> list[Result]:
    """Gives the jobs turns until each has run for `seconds`, then has them check their results."""
    results = {job: Result() for job in jobs}
    spent = dict.fromkeys(jobs, 0.0)

    def turn(job: Job) -> None:
        results[job].free_cores.append(count_free_cores())
        begin = time.monotonic()
        servers.send(job, f"turn {min(TURN_SECONDS, seconds)}")
        results[job].samples += map(float, servers.receive(job, "samples").split())
        spent[job] += max(time.monotonic() - begin, TURN_SECONDS)

    def each(step: Callable[[Job], object], chosen: list[Job]) -> None:
        for job in chosen:
            try:
                if not results[job].failure:
                    step(job)
            except Failure as failure:
                results[job].failure = failure

    # Starting and finishing are not timed, so all sides do them at once.
    each(lambda job: servers.send(job, f"start {job.workload}"), jobs)
    each(lambda job: check_runtime(job.side, servers.receive(job, "started")), jobs)
    for _ in range(LEAST_TURNS if seconds else 1):
        each(turn, jobs)
    while unfinished := [job for job in jobs if spent[job] < seconds and not results[job].failure]:
        each(turn, unfinished)
    each(lambda job: servers.send(job, "finish"), jobs)
    each(lambda job: servers.receive(job, "finished"), jobs)
    return list(results.values())
