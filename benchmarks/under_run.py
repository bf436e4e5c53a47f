"""What `run` costs at rest, over a day, and with many lanes on one slot. The figures come from Linux's /proc."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.measure import require, started
from benchmarks.sides import QUOTA_PER_MINUTE, SHEETCAST, Sheetcast, far_slot, sheet_rows
from benchmarks.table import Line, Scale, Target

_LANES = 20
_TIME_TO_START = timedelta(seconds=30)
_PATIENCE_SECONDS = 300
_AT_REST = Target(150)
_VIDEOS_IN_A_DAY = 3


class _Usage(NamedTuple):
    """What `run` and all its processes use. The time includes that of the processes which have ended."""

    cpu_seconds: float
    mebibytes: float
    open_files: int
    processes: int


def _usage(pid: int) -> _Usage:
    """Add up the process group that `run` leads. Memory that its processes share is counted for each."""
    ticks = pages = files = processes = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(fields[2]) == pid:
                files += len(list((folder / "fd").iterdir()))
                ticks, pages, processes = ticks + sum(map(int, fields[11:15])), pages + int(fields[21]), processes + 1
    return _Usage(ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20, files, processes)


def _usage_at_rest(pid: int) -> _Usage:
    """Wait until only `run` and its loop are left, and return what they use between two rounds."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        samples = []
        for _ in range(10):
            time.sleep(0.3)
            samples.append(_usage(pid))
        if all(sample.processes == 2 for sample in samples):
            return samples[-1]._replace(open_files=min(sample.open_files for sample in samples))
        require(time.monotonic() < deadline, "`run` should come to rest")


@contextmanager
def _running(side: Sheetcast) -> Iterator[int]:
    """Yield the id of `run` once its bot listens. Telegram's fake holds a poll for as long as the real one does."""
    with patch("tests.fakes.telegram.LONGEST_POLL", 60), started([*SHEETCAST, "run"], side.folder) as job:
        while not any(call.name == "getUpdates" for call in side.cloud.calls):
            require(job.poll() is None, f"`run` should start:\n{(side.folder / 'log').read_text()}")
            time.sleep(0.2)
        yield job.pid
        require(job.poll() is None, "`run` should keep running")


def rest(scale: Scale) -> Iterator[Line]:
    """One whole period of `run`: a round, and the waiting until the next with the bot listening."""
    with Sheetcast(sheet_rows(used=150, unused=3)) as ours:
        ours.configure(far_slot(), every=f"{scale.period}s")
        ours.command("run", "--once")
        cold = ours.create().cpu_seconds + ours.publish().cpu_seconds
        ours.cloud.calls.clear()
        with _running(ours) as pid:
            before, calls = _usage_at_rest(pid), ours.sheets_calls()
            time.sleep(scale.period)
            after = _usage(pid)
        require(ours.sheets_calls() > calls, "there should have been a round")
    work = f"idle `run` for {scale.period} s with its round, against a cold `create` and `publish`: processor time"
    yield Line(work, "s", after.cpu_seconds - before.cpu_seconds, cold, Target(1 / 8, on_ratio=True))
    yield Line("idle `run`: memory", "MiB", after.mebibytes, target=_AT_REST)


def day(scale: Scale) -> Iterator[Line]:
    """A day's rounds, one in each second, with three topics typed and released meanwhile."""
    with Sheetcast(sheet_rows(used=150)) as ours:
        ours.configure(every="1s", settle="0s")
        ours.command("run", "--once")
        ours.cloud.calls.clear()
        with _running(ours) as pid:
            first, calls = _usage_at_rest(pid), ours.sheets_calls()
            for row in sheet_rows(used=150, unused=_VIDEOS_IN_A_DAY)[-_VIDEOS_IN_A_DAY:]:
                with ours.cloud.lock:
                    ours.tab.append(row)
                time.sleep(scale.rounds / _VIDEOS_IN_A_DAY)
            last, calls = _usage_at_rest(pid), ours.sheets_calls() - calls
        ours.require_public(_VIDEOS_IN_A_DAY)
    work = f"{scale.rounds} rounds of `run` with {_VIDEOS_IN_A_DAY} videos"
    yield Line(f"{work}: Sheets calls", "", calls)
    yield Line(f"{work}: processor time", "s", last.cpu_seconds - first.cpu_seconds)
    yield Line(f"{work}: memory at the end, against the start", "MiB", last.mebibytes, first.mebibytes, _AT_REST)
    no_more = Target(1, on_ratio=True)
    yield Line(f"{work}: open files at the end, against the start", "", last.open_files, first.open_files, no_more)


def _calls_of_a_start(lanes: int) -> int:
    """Count the Sheets calls from the start of `run` until its first round is over."""
    with Sheetcast(sheet_rows(used=150, unused=3)) as ours:
        ours.configure(far_slot(), folders=lanes - 1, every="5m")
        ours.command("run", "--once")
        ours.cloud.calls.clear()
        with _running(ours) as pid:
            _usage_at_rest(pid)
        ours.require_public(0)
        return ours.sheets_calls()


def lanes(_: Scale) -> Iterator[Line]:
    work = "Sheets calls: idle `run` with 5 lanes, against one"
    yield Line(work, "", _calls_of_a_start(5), _calls_of_a_start(1), Target(1, on_ratio=True))


def crowd(_: Scale) -> Iterator[Line]:
    """One video on twenty lanes at one real minute, under Google's quota. Nothing is staged ahead."""
    with Sheetcast(sheet_rows(used=150, unused=1)) as ours:
        ours.configure(far_slot(), folders=_LANES - 1)
        ours.create()
        moment = (datetime.now(UTC) + _TIME_TO_START + timedelta(minutes=1)).replace(second=0, microsecond=0)
        ours.configure(f"{moment:%H:%M}", folders=_LANES - 1, every="5m")
        ours.cloud.calls.clear()
        ours.cloud.sheets.quota_per_minute = QUOTA_PER_MINUTE
        with _running(ours) as pid:
            while ours.count("claimed"):
                require(time.time() < moment.timestamp() + _PATIENCE_SECONDS, "every lane should release the video")
                time.sleep(0.2)
            late = time.time() - moment.timestamp()
            _usage_at_rest(pid)
        ours.require_public(1)
        require(len(list(ours.folder.glob("published*/*.mp4"))) == _LANES - 1, "each folder should have the video")
    work = f"{_LANES} lanes on one slot, from the start of `run`"
    yield Line(f"{work}: Sheets calls", "", ours.sheets_calls(), target=Target(100))
    yield Line(f"{work}: calls refused", "", sum(call.status == 429 for call in ours.cloud.calls), target=Target(0))
    yield Line(f"{_LANES} lanes on one slot: until the sheet says `used`", "s", late)
