"""Our own commands as processes, which `run` starts, tends and stops."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

from core.interrupts import GRACE_SECONDS, hold_off
from sheetcast.terminal import UNDER_RUN
from sheetcast.wiring import App


class Subprocess:
    """A command that runs at most once at a time. A call while it runs makes it run once more afterwards."""

    def __init__(self, app: App, *arguments: str, then: Callable[[], object] = lambda: None) -> None:
        # -P: a folder of the user's, such as `core`, must not be taken for one of our packages.
        self._argv = [sys.executable, "-P", "-m", "sheetcast", "--config", str(app.settings.path)]
        self.arguments, self._then, self.wanted = arguments, then, False
        self.process: subprocess.Popen[bytes] | None = None

    def want(self) -> None:
        self.wanted = True

    def start(self, *, alone: bool = False) -> subprocess.Popen[bytes]:
        self.wanted = False
        env = None if alone else os.environ | {UNDER_RUN: "1"}
        with hold_off():  # A signal just now would leave a process that nobody stops.
            self.process = subprocess.Popen([*self._argv, *self.arguments], stdin=subprocess.DEVNULL, env=env)
        return self.process

    def tend(self) -> None:
        if self.process and self.process.poll() is not None:
            self.process = None
            self._then()
        if self.wanted and not self.process:
            self.start()


def stop(jobs: list[Subprocess]) -> None:
    running = [job.process for job in jobs if job.process and job.process.poll() is None]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS + 5
    for process in running:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
