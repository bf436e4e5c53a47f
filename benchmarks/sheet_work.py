"""What a pass costs on the sheet: calls, an idle process, a long sheet, and a burst under the quota."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Failed, in_turns, require
from benchmarks.sides import Script, Sheetcast, Side, far_slot, sheet_rows
from benchmarks.table import Line, Scale, Target
from tests.support.project import Project

OPENING_READS = 2
QUOTA_PER_MINUTE = 60
_BATCH, _WAITING, _MOST_PASSES = 96, 3, 5


@contextmanager
def _waiting_for_a_slot() -> Iterator[tuple[Sheetcast, Script]]:
    rows = sheet_rows(used=150, unused=20)
    with Sheetcast(rows) as ours, Script(rows) as script:
        ours.configure(far_slot())
        for row in script.tab.grid[1:]:
            row[-1] = "2999-01-01"
        for side in (ours, script):
            side.create(_WAITING)
            side.publish()
        yield ours, script
        for side in (ours, script):
            side.require_public(0)


def _calls_for(side: Side, videos: int) -> int:
    """Beyond each command's opening reads."""
    side.cloud.calls.clear()
    if videos:
        side.create(videos)
    side.publish()
    side.require_public(videos)
    made = sum(call.service == "sheets" for call in side.cloud.calls)
    return made - OPENING_READS * (2 if videos else 1)


def calls(_: Scale) -> Iterator[Line]:
    work = "Sheets calls beyond two opening reads a command:"
    with _waiting_for_a_slot() as (ours, script):
        yield Line(f"{work} idle pass", "", _calls_for(ours, 0), _calls_for(script, 0), Target(2))
    for name, videos, workers, most in (("one video", 1, 1, 12), (f"each of {_BATCH} topics", _BATCH, 8, 0.5)):
        rows = sheet_rows(used=150, unused=videos)
        with Sheetcast(rows) as ours, Script(rows) as script:
            ours.configure(workers=workers)
            each = [_calls_for(side, videos) / videos for side in (ours, script)]
            yield Line(f"{work} {name}, {workers} worker(s)", "", each[0], each[1], Target(most))


def idle(scale: Scale) -> Iterator[Line]:
    with _waiting_for_a_slot() as (ours, script):
        mine, theirs, usage = in_turns(3 * scale.runs, ours.publish, script.publish, partial(ours.command, "--help"))
    yield Line("idle `publish`: time", "s", mine[0], theirs[0], Target(1.5, on_ratio=True))
    yield Line("idle `publish`: peak memory", "MiB", mine[1], theirs[1], Target(1.5, on_ratio=True))
    yield Line("`--help`, against the idle script", "s", usage[0], theirs[0], Target(0.25, on_ratio=True))


def create(scale: Scale) -> Iterator[Line]:
    seconds = []
    for size in scale.rows:
        rows = sheet_rows(used=size // 2, unused=size // 2)
        with Sheetcast(rows) as ours, Script(rows) as script:
            mine, theirs = in_turns(scale.runs, ours.create, script.create)
            require(ours.count("claimed") == script.count("rendered") == scale.runs, "each run should take one topic")
        seconds.append((mine[0], theirs[0]))
        yield Line(f"`create` on {size:,} rows: time", "s", mine[0], theirs[0], Target(2, on_ratio=True))
        yield Line(f"`create` on {size:,} rows: peak memory", "MiB", mine[1], theirs[1], Target(300))
    factor, growth = scale.rows[1] / scale.rows[0], [large / small for small, large in zip(*seconds, strict=True)]
    yield Line(f"`create`: growth in time for {factor:g} times the rows", "times", growth[0], growth[1], Target(factor))


def quota(scale: Scale) -> Iterator[Line]:
    """sheetcast runs in this process on a simulated clock, which moves only while it waits."""
    rows, work = sheet_rows(unused=scale.burst), f"{scale.burst} topics under the Sheets quota"
    with Script(rows) as script:
        script.cloud.sheets.quota_per_minute = QUOTA_PER_MINUTE
        for command in (partial(script.create, scale.burst), script.publish):
            with suppress(Failed):  # It dies at its first 429.
                command()
    with TemporaryDirectory(prefix="sheetcast-bench-") as folder:
        ours = Project(Path(folder), rows, creator={"workers": 8, "buffer": scale.burst}).set_up()
        ours.cloud.sheets.quota_per_minute = QUOTA_PER_MINUTE
        start, passes = ours.clock.now(), 0
        while passes < _MOST_PASSES and any(row["status"] != "used" for row in ours.rows()):
            ours.cycle()
            passes += 1
    public, statuses = ours.public(), [row["status"] for row in ours.rows()]
    require(len(public) == len(set(public)), "a topic went out twice")
    refused = [sum(call.status == 429 for call in cloud.calls) for cloud in (ours.cloud, script.cloud)]
    finished = min(len(public), statuses.count("used"))
    yield Line(f"{work}: finished unattended", "", finished, script.count("used"), Target(scale.burst, at_least=True))
    yield Line(f"{work}: rows failed", "", statuses.count("failed"), target=Target(0))
    yield Line(f"{work}: 429 answers (the script dies of each)", "", refused[0], refused[1])
    minutes = (ours.clock.now() - start).total_seconds() / 60
    yield Line(f"{work}: waiting, on a simulated clock, in {passes} round(s)", "min", minutes)
