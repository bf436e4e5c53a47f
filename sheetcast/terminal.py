"""Where output goes: progress bars on a terminal, plain timestamped lines otherwise, and never a secret."""

import io
import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from core.model.content import Progress
from core.model.report import Meter, no_meter

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

UNDER_RUN = "SHEETCAST_UNDER_RUN"
"""Set for the passes that `run` starts by itself."""
_SECRET = re.compile(r"(?<=bot)\d{5,}:[\w-]+|(?<=upload_id=)[\w-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A cell's text must not be able to steer the terminal."""
    return _CONTROL.sub("?", text)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, so that a line goes above the bars while they are showing.
        print(printable(_SECRET.sub("***", self.format(record))), file=sys.stderr, flush=True)


def start_logging() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    handler = _Lines()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    # Libraries stay quiet below errors: httpx, for one, logs the bot's token at INFO.
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.getLogger("sheetcast").setLevel(logging.INFO)


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def is_under_run() -> bool:
    return bool(os.environ.get(UNDER_RUN))


def meter() -> Meter:
    # One process's bars would rub out the lines of those beside it.
    wanted = (
        sys.stderr.isatty()
        and os.environ.get("TERM") != "dumb"
        and not (is_under_run() or os.environ.get("SHEETCAST_NO_BARS"))
    )
    return _meter.bar if wanted else no_meter


def clear_bars() -> None:
    """Before an abrupt exit, which would leave them showing and the cursor hidden."""
    _meter.clear()


class _Meter:
    """One display for all the threads that have a bar."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bars: Bars | None = None

    @contextmanager
    def bar(self, label: str) -> Iterator[Progress]:
        from rich import progress
        from rich.console import Console

        with self._lock:
            if self._bars is None:
                name = progress.TextColumn("{task.description}", markup=False)
                columns = (name, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
                self._bars = progress.Progress(*columns, console=Console(stderr=True), transient=True)
                self._bars.start()
            bars = self._bars
            task = bars.add_task(printable(label), total=None)
        try:
            yield lambda done, total: bars.update(task, completed=done, total=total or None)
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None

    def clear(self) -> None:
        with self._lock:
            if self._bars:
                self._bars.stop()


_meter = _Meter()
