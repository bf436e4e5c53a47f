"""How fast a file goes up, and how soon after its slot it is public."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks.measure import in_turns, require, started
from benchmarks.sides import SHEETCAST, Script, Sheetcast, Side, sheet_rows
from benchmarks.table import Line, Scale, Target

_TIME_TO_STAGE = timedelta(seconds=25)
_PATIENCE = timedelta(seconds=60)


def _render(side: Side) -> None:
    side.create()
    os.sync()  # So that writing the render back to disk is not timed.


def _upload(side: Side, mebibytes: int) -> tuple[float, float]:
    """The speed of the whole command, and its peak memory."""
    _render(side)
    before, cost = len(side.channel.videos), side.publish()
    side.require_public(before + 1)
    require(side.channel.videos[-1].size > mebibytes << 20, "the whole file should have arrived")
    return mebibytes / cost.seconds, cost.mebibytes


def upload(scale: Scale) -> Iterator[Line]:
    rows, speed = sheet_rows(used=150, unused=scale.runs), Target(0.9, on_ratio=True, at_least=True)
    for size in scale.mebibytes:
        with Sheetcast(rows, size) as ours, Script(rows, size) as script:
            mine, theirs = in_turns(scale.runs, partial(_upload, ours, size), partial(_upload, script, size))
        if size == max(scale.mebibytes):
            yield Line(f"upload of {size:,} MiB: whole `publish`", "MiB/s", mine[0], theirs[0], speed)
        yield Line(f"upload of {size:,} MiB: peak memory", "MiB", mine[1], theirs[1], Target(150))


def _lateness(side: Side, moment: datetime) -> float:
    side.require_public(1)
    late: float = (side.channel.videos[0].published_at - moment).total_seconds()
    require(late >= 0, "a video went out before its slot")
    return late


def _under_run(sizes: tuple[int, ...]) -> list[float]:
    """Slots are whole minutes of real time, so there is one sample of each size, and they share the slot."""
    with ExitStack() as stack:
        sides = [stack.enter_context(Sheetcast(sheet_rows(used=150, unused=1), size)) for size in sizes]
        for side in sides:
            _render(side)
        moment = (datetime.now(UTC) + _TIME_TO_STAGE + timedelta(minutes=1)).replace(second=0, microsecond=0)
        for side in sides:
            side.configure(f"{moment:%H:%M}", stage_ahead="10m")
            stack.enter_context(started([*SHEETCAST, "run"], side.folder))
        while datetime.now(UTC) < moment + _PATIENCE and any(side.count("claimed") for side in sides):
            time.sleep(0.5)
        return [_lateness(side, moment) for side in sides]


def slot(scale: Scale) -> Iterator[Line]:
    sizes = (1, max(scale.mebibytes))
    for size, late in zip(sizes, _under_run(sizes), strict=True):
        with Script(sheet_rows(used=150, unused=1), size) as script:
            _render(script)
            moment = datetime.now(UTC)  # As if cron had started it on the dot.
            script.publish()
            yield Line(f"slot to public under `run`, {size:,} MiB", "s", late, _lateness(script, moment), Target(2))
