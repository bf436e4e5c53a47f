"""Where output goes: progress bars on a terminal, plain timestamped lines otherwise, and never a secret."""

import io
import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from core import secrets_file
from core.model.content import Progress
from core.model.report import Meter, no_meter

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

UNDER_RUN = "SHEETCAST_UNDER_RUN"
"""This environment variable is set for the passes that `run` starts on its schedule."""
_SECRET = re.compile(r"(?<=bot)\d{5,}:[\w-]+|(?<=upload_id=)[\w-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Replace control characters, so that a cell's text can't steer the terminal."""
    return _CONTROL.sub("?", text)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


class ForgivingStream:
    """Standard output or error that drops what it can't write, so that a full disk or a closed pipe stops no work."""

    def __init__(self, stream: TextIO | None) -> None:
        # Python gives None for a stream that was closed when the process started.
        self._stream = stream or Path(os.devnull).open("w")  # noqa: SIM115
        self.failure: OSError | None = None
        if isinstance(self._stream, io.TextIOWrapper):
            self._stream.reconfigure(errors="backslashreplace")

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as failure:
            self.failure = failure
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as failure:
            self.failure = failure

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The stream is looked up each time, so that a line goes above the bars while they are showing.
        print(printable(_without_secrets(self.format(record))), file=sys.stderr, flush=True)


def _without_secrets(text: str) -> str:
    for name, value in secrets_file.loaded().items():
        if len(value) >= secrets_file.SHORTEST_SECRET:
            text = text.replace(value, f"${name}")
    return _SECRET.sub("***", text)


def set_up_output() -> ForgivingStream:
    """Start the log, and make both standard streams forgiving for whoever writes to them. Returns standard output."""
    output = ForgivingStream(sys.stdout)
    sys.stdout, sys.stderr = output, ForgivingStream(sys.stderr)
    handler = _LogLines()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    # Libraries stay quiet below errors: httpx, for one, logs the bot's token at INFO.
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.getLogger("sheetcast").setLevel(logging.INFO)
    return output


def can_ask() -> bool:
    """Say whether a person is at the terminal to answer a question."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def is_under_run() -> bool:
    return bool(os.environ.get(UNDER_RUN))


def meter() -> Meter:
    """Return what shows progress: bars on a terminal, and otherwise nothing."""
    can_draw = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    # Under `run`, one process's bars would rub out the lines of those beside it.
    is_unwanted = is_under_run() or os.environ.get("SHEETCAST_NO_BARS")
    return _display.bar if can_draw and not is_unwanted else no_meter


def clear_bars() -> None:
    """Remove the bars before an abrupt exit, which would leave them showing and the cursor hidden."""
    _display.clear()


class _BarDisplay:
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


_display = _BarDisplay()
