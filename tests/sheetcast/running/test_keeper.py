"""When `run` starts its loop again."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from sheetcast.running import keeper


@pytest.mark.parametrize(
    ("codes", "started_after", "pauses"),
    [
        ([2], [], 0),
        ([keeper.HAS_GROWN, 0], [keeper.HAS_GROWN], 0),
        ([-9, 1, 2, 0], [-9, -9, -9], 3),
    ],
)
def test_only_a_first_loop_that_cannot_start_or_a_stop_ends_run(monkeypatch, codes, started_after, pauses):
    started, slept = [], []

    def start(loop, under_run):
        started.append(loop.arguments[2:])
        return SimpleNamespace(wait=lambda: codes[len(started) - 1])

    monkeypatch.setattr(keeper.PassProcess, "start", start)
    monkeypatch.setattr(keeper, "time", SimpleNamespace(monotonic=lambda: 0, sleep=slept.append))
    assert keeper.keep_running(Path("sheetcast.toml")) == codes[-1]
    assert started == [(), *((f"--after={code}",) for code in started_after)]
    assert len(slept) == pauses
