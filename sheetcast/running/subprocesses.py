"""The processes under `run`: starting and stopping them."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from core import secrets_file
from core.interrupts import GRACE_SECONDS, hold_off
from sheetcast.terminal import UNDER_RUN

_RUN_PIPE = "SHEETCAST_RUN_PIPE"
"""This environment variable holds the descriptor of a pipe that closes when `run` ends, however it ends."""


class PassProcess:
    """A command that runs at most once at a time. If it is wanted while it runs, it runs once more afterwards."""

    def __init__(self, settings_file: Path, *arguments: str) -> None:
        self.name = " ".join(arguments)
        self.arguments = arguments
        self.is_wanted = False
        self.process: subprocess.Popen[bytes] | None = None
        self._settings_file = settings_file
        self._stdout: int | None = None

    @property
    def is_busy(self) -> bool:
        return self.is_wanted or self.process is not None

    def want(self) -> None:
        self.is_wanted = True

    def start(self, *, under_run: bool = True) -> subprocess.Popen[bytes]:
        self.is_wanted = False
        # -P: a folder of the user's, such as `core`, must not be taken for one of our packages.
        command = [sys.executable, "-P", "-m", "sheetcast", "--config", str(self._settings_file), *self.arguments]
        # A pass reads secrets.env itself. Inherited keys would pass for the real environment, and reach its programs.
        env = secrets_file.real_environment() | ({UNDER_RUN: "1"} if under_run else {})
        kept = [int(env[_RUN_PIPE])] if _RUN_PIPE in env else []
        with hold_off():  # A signal just now would leave a process that nobody stops.
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=self._stdout, env=env, pass_fds=kept
            )
        return self.process

    def start_if_wanted(self) -> None:
        if self.is_wanted and self.process is None:
            self.start()

    def collect_exit_code(self) -> int | None:
        """Return the exit code once, when the process has ended. It is negative if a signal killed the process."""
        if self.process is None or (code := self.process.poll()) is None:
            return None
        if self.process.stdout:
            self.process.stdout.close()
        self.process = None
        return code


def stop_all(passes: Iterable[PassProcess], grace: float = GRACE_SECONDS + 5) -> None:
    """Ask the running passes to stop, and kill any that outlasts its grace."""
    running = [each.process for each in passes if each.process and each.process.poll() is None]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + grace
    for process in running:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def outlived_by_none() -> Iterator[None]:
    """Have every process that is started inside the block stop at its end, even one whose own parent was killed."""
    theirs, ours = os.pipe()
    os.environ[_RUN_PIPE] = str(theirs)
    try:
        yield
    finally:
        del os.environ[_RUN_PIPE]
        os.close(theirs)
        os.close(ours)


def stop_when_run_ends() -> None:
    """If `run` started this process, take the end of `run` as a SIGTERM."""

    def wait_for_the_end(pipe: int) -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if _RUN_PIPE in os.environ:
        threading.Thread(target=wait_for_the_end, args=[int(os.environ[_RUN_PIPE])], daemon=True).start()
