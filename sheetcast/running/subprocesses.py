"""The passes as child processes: starting and stopping them."""

import subprocess
import sys
import time
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from core import secrets_file
from core.interrupts import GRACE_SECONDS, hold_off
from sheetcast.terminal import UNDER_RUN


class PassProcess:
    """A command that runs at most once at a time. If it is wanted while it runs, it runs once more afterwards."""

    def __init__(self, settings_file: Path, *arguments: str, then_at: datetime | None = None) -> None:
        self.name = " ".join(arguments)
        self.arguments = (*arguments, "--then-at", then_at.isoformat()) if then_at else arguments
        self.is_wanted = False
        self.process: subprocess.Popen[bytes] | None = None
        self._settings_file = settings_file

    def want(self) -> None:
        self.is_wanted = True

    def start(self, *, under_run: bool = True) -> subprocess.Popen[bytes]:
        self.is_wanted = False
        # -P: a folder of the user's, such as `core`, must not be taken for one of our packages.
        command = [sys.executable, "-P", "-m", "sheetcast", "--config", str(self._settings_file), *self.arguments]
        # A pass reads secrets.env itself. Inherited keys would pass for the real environment, and reach its programs.
        env = secrets_file.real_environment() | ({UNDER_RUN: "1"} if under_run else {})
        with hold_off():  # A signal just now would leave a process that nobody stops.
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=env)
        return self.process

    def start_if_wanted(self) -> None:
        if self.is_wanted and self.process is None:
            self.start()

    def collect_exit_code(self) -> int | None:
        """Return the exit code once, when the process has ended. It is negative if a signal killed the process."""
        code = self.process.poll() if self.process else None
        if code is not None:
            self.process = None
        return code


def stop_all(passes: Iterable[PassProcess]) -> None:
    """Ask the running passes to stop, and kill any that outlasts its grace."""
    running = [each.process for each in passes if each.process and each.process.poll() is None]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS + 5
    for process in running:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
