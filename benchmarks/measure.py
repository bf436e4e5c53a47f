"""Timing a whole process, and taking turns between the sides."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

TIME_LIMIT = 240
# A child's ru_maxrss starts from the peak of whoever started it, and this process holds the fakes.
# So a bare interpreter, smaller than anything measured, starts the child and reports on it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status))
"""
_RSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    cpu_seconds: float


class Failed(Exception):
    """The work was not done, so its figures would mean nothing."""


def require(done: bool, what: str) -> None:
    if not done:
        raise Failed(what)


@contextmanager
def started(argv: Sequence[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Its messages go to `log` in the folder. On leaving, it and its children are gone."""
    # Nothing is inherited that could name a real ledger, token or proxy.
    environment = {"PATH": os.defpath, "PYTHONPATH": str(Path(__file__).parent.parent)}
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(argv, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=log, process_group=0) as job,
    ):
        try:
            yield job
        finally:
            if job.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(job.pid, signal.SIGKILL)


def measure(argv: Sequence[str], folder: Path, limit: float = TIME_LIMIT, codes: Sequence[int] = (0,)) -> Cost:
    """`codes` are the exit codes that say that the work was done."""
    with started([sys.executable, "-IS", "-c", _LAUNCHER, *argv], folder) as job:
        seconds, peak, cpu, code = job.communicate(timeout=limit)[0].split()
    require(int(code) in codes, f"{' '.join(argv)} exited with {int(code)}:\n{(folder / 'log').read_text()[-2000:]}")
    return Cost(float(seconds), int(peak) / _RSS_PER_MIB, float(cpu))


def in_turns(runs: int, *sides: Callable[[], Sequence[float]]) -> list[list[float]]:
    """For each side, the median of each figure that it returns. The order is reversed every round."""
    samples: list[list[Sequence[float]]] = [[] for _ in sides]
    turns = list(zip(sides, samples, strict=True))
    for _ in range(runs):
        for side, taken in turns:
            taken.append(side())
        turns.reverse()
    return [[median(figure) for figure in zip(*taken, strict=True)] for taken in samples]
