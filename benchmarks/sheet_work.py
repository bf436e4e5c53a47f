"""What a pass costs on the sheet: calls, an idle process, a long sheet, and a burst under the quota."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Cost, Failed, in_turns, measure, require
from benchmarks.sides import QUOTA_PER_MINUTE, SHEETCAST, Script, Sheetcast, Side, far_slot, sheet_rows, widened
from benchmarks.table import Line, Scale, Target
from tests.support.project import Project

OPENING_READS = 2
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
    return side.sheets_calls() - OPENING_READS * (2 if videos else 1)


def calls(_: Scale) -> Iterator[Line]:
    work = "Sheets calls:"
    with _waiting_for_a_slot() as (ours, script):
        yield Line(f"{work} an idle pass", "", _calls_for(ours, 0), _calls_for(script, 0), Target(2))
    for name, videos, workers, most in (
        ("one video", 1, 1, 12),
        (f"each of {_BATCH} topics, 8 workers", _BATCH, 8, 3),
    ):
        rows = sheet_rows(used=150, unused=videos)
        with Sheetcast(rows) as ours, Script(rows) as script:
            ours.configure(workers=workers)
            each = [_calls_for(side, videos) / videos for side in (ours, script)]
            yield Line(f"{work} {name}", "", each[0], each[1], Target(most))


def idle(scale: Scale) -> Iterator[Line]:
    with _waiting_for_a_slot() as (ours, script):
        mine, theirs, usage = in_turns(3 * scale.runs, ours.publish, script.publish, partial(ours.command, "--help"))
    yield Line("idle `publish`: time", "s", mine[0], theirs[0])
    yield Line("idle `publish`: peak memory", "MiB", mine[1], theirs[1])
    yield Line("`--help`, against the idle script", "s", usage[0], theirs[0], Target(0.25, on_ratio=True))


def create(scale: Scale) -> Iterator[Line]:
    accidents = []
    for size in scale.rows:
        rows = sheet_rows(used=size // 2, unused=size // 2)
        with Sheetcast(rows) as ours, Script(rows) as script:
            mine, theirs = in_turns(scale.runs, ours.create, script.create)
            require(ours.count("claimed") == script.count("rendered") == scale.runs, "each run should take one topic")
            accidents.append((ours.first_sight, _with_statuses_cleared(ours)))
        faster = Target(1, on_ratio=True) if size == max(scale.rows) else None
        yield Line(f"`create` on {size:,} rows: time", "s", mine[0], theirs[0], faster)
        yield Line(f"`create` on {size:,} rows: peak memory", "MiB", mine[1], theirs[1], Target(300))
    few, many = scale.rows
    for name, small, large in zip(("first sight", "cleared status column"), *accidents, strict=True):
        linear = Target(many / few, on_ratio=True)
        yield Line(f"{name} of {many:,} rows, against {few:,}: time", "s", large.seconds, small.seconds, linear)
        yield Line(f"{name} of {many:,} rows: peak memory", "MiB", large.mebibytes)


def _with_statuses_cleared(ours: Sheetcast) -> Cost:
    for row in ours.tab.grid[1:]:
        row[2] = ""
    return measure([*SHEETCAST, "publish", "--look"], ours.folder, codes=(0, 1))


def wide(scale: Scale) -> Iterator[Line]:
    size, columns = scale.wide
    rows = widened(sheet_rows(unused=size), columns)
    with Sheetcast(rows) as ours, Script(rows) as script:
        mine, theirs = ours.publish(), script.publish()
    work = f"idle `publish`, {size:,} waiting rows by {columns} columns"
    yield Line(f"{work}: peak memory", "MiB", mine.mebibytes, theirs.mebibytes, Target(200))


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
    finished = min(len(public), statuses.count("used"))
    yield Line(f"{work}: finished unattended", "", finished, script.count("used"), Target(scale.burst, at_least=True))
    minutes = (ours.clock.now() - start).total_seconds() / 60
    yield Line(f"{work}: waiting for the quota", "min", minutes)
