"""Running a user's program: JSON in, a line of JSON out, and nothing of it left running afterwards."""

import json
import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import IO, Any, cast

from core import secrets_file
from core.model.failures import NeedsPerson, Transient

_KEPT_BYTES = 1 << 20
_COMPLAINT_CHARACTERS = 440
_SECRET_NAME = re.compile("(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
# How soon the program's end is noticed when a child of it keeps its output open.
_TICK_SECONDS = 0.05

# The watchdog leads the program's process group, and kills the group at the time-out or when our end of its input
# closes. It is a process of its own, so it does both even while we are stopped or dead. It first reads the program's
# id, since the program may leave the group.
_WATCHDOG = """
trap '' HUP INT TERM TSTP TTIN TTOU
read -r program || kill -s KILL 0
end() { kill -s KILL -- "-$program" "$program" 0; }
{ sleep "$1"; end; } &
read -r nothing
end
"""

_running_groups: set[int] = set()
# Re-entrant, because a signal handler may call `stop_programs` in a thread that holds it.
_groups_lock = threading.RLock()


@dataclass(frozen=True, slots=True)
class ProgramExit:
    """How a program ended, and the last MiB of each of its outputs. `code` is negative if a signal ended it."""

    code: int
    timed_out: bool
    stdout: str
    stderr: str
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)

    def masked(self, text: str) -> str:
        """Replace each secret by its name. A failing program may print its key, and that text reaches the sheet."""
        for name, value in self.secrets.items():
            text = text.replace(value, f"${name}")
        return text

    def answer(self) -> dict[str, Any] | None:
        """Return the last line of output, if it is a JSON object."""
        try:
            value = json.loads(self.stdout.rstrip().rpartition("\n")[2])
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None

    def complaint(self) -> str:
        """Say how the program ended and what it last printed, briefly enough for a note or an alert."""
        if self.timed_out:
            ending = "timed out"
        elif self.code < 0:
            ending = f"ended by signal {-self.code}"
        else:
            ending = f"exit code {self.code}"
        printed = _last_lines(self.masked(self.stderr.strip() or self.stdout))
        return f"{ending}: {printed}" if printed else ending


def _last_lines(output: str) -> str:
    """Return the last line, shortened if need be, after up to two earlier ones if there is room."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    if not lines:
        return ""
    text = lines.pop()
    if len(text) > _COMPLAINT_CHARACTERS:
        half = _COMPLAINT_CHARACTERS // 2
        text = f"{text[:half]} ... {text[-half:]}"
    for line in reversed(lines[-2:]):
        if len(line) + len(text) > _COMPLAINT_CHARACTERS:
            break
        text = f"{line} | {text}"
    return text


def run_program(
    argv: Sequence[str],
    request: Mapping[str, object],
    *,
    cwd: Path,
    timeout: timedelta,
    hidden_env: Collection[str] = (),
    pass_env: Collection[str] = (),
) -> ProgramExit:
    """Run `argv` with `request` on its standard input. If this raises a `Failure`, the program never ran."""
    env = _environment(hidden_env, pass_env)
    payload = json.dumps(dict(request)).encode() + b"\n"
    deadline = time.monotonic() + timeout.total_seconds()
    stdout, stderr = bytearray(), bytearray()
    with ExitStack() as stack:
        watchdog = stack.enter_context(_start_watchdog(timeout))
        program = stack.enter_context(_start(argv, cwd, env, group=watchdog.pid))
        # The second group exists only if the program makes one of its own, as `timeout` and `setsid` do.
        groups = {watchdog.pid, program.pid}
        outputs = {_descriptor(program.stdout): stdout, _descriptor(program.stderr): stderr}
        try:
            with _groups_lock:
                _running_groups.update(groups)
            # The watchdog is armed before the request goes, so nothing can be done about it unwatched.
            with suppress(BrokenPipeError):
                os.write(_descriptor(watchdog.stdin), b"%d\n" % program.pid)
            _exchange(program, payload, outputs, deadline)
        finally:
            with _groups_lock:
                _kill(groups)
                _running_groups.difference_update(groups)
            program.kill()
        for descriptor, kept in outputs.items():
            with suppress(BlockingIOError):
                _read(descriptor, kept)
    timed_out = program.returncode == -signal.SIGKILL and time.monotonic() >= deadline
    out, err = stdout.decode(errors="replace"), stderr.decode(errors="replace")
    return ProgramExit(program.returncode, timed_out, out, err, _secrets(env, pass_env))


def _environment(hidden: Collection[str], passed: Collection[str]) -> dict[str, str]:
    """Return our environment without sheetcast's own secrets and the `hidden` names, unless they are `passed`."""

    def is_withheld(name: str) -> bool:
        is_ours = name.startswith("SHEETCAST_") or name == "PGPASSWORD" or name in secrets_file.loaded()
        return is_ours or name in hidden

    return {name: value for name, value in os.environ.items() if name in passed or not is_withheld(name)}


def _secrets(env: Mapping[str, str], named: Collection[str]) -> dict[str, str]:
    """Return the variables to mask in the program's output: the `named` ones, and those that sound secret."""
    chosen = (name for name in env if name in named or _SECRET_NAME.search(name))
    return {name: env[name] for name in chosen if len(env[name]) >= secrets_file.SHORTEST_SECRET}


def stop_programs() -> None:
    """Kill every program that any thread is running. Each `run_program` then returns."""
    with _groups_lock:
        _kill(_running_groups)


def _start_watchdog(timeout: timedelta) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "sheetcast-watchdog", f"{timeout.total_seconds():.3f}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
            process_group=0,
        )
    except OSError as error:
        raise Transient(f"This machine can't start another process ({error.strerror}).") from error


def _start(argv: Sequence[str], cwd: Path, env: Mapping[str, str], *, group: int) -> subprocess.Popen[bytes]:
    if not argv:
        raise NeedsPerson("`command` is empty: it should name a program.")
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, process_group=group)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        advice = "Check `command` in the settings."
        raise NeedsPerson(f"The program `{argv[0]}` can't be started in {cwd} ({reason}). {advice}") from error


def _exchange(program: subprocess.Popen[bytes], payload: bytes, outputs: dict[int, bytearray], deadline: float) -> None:
    """Write the request and collect the outputs, until the program ends or its time is up."""
    stdin, unsent = _descriptor(program.stdin), memoryview(payload)
    with selectors.DefaultSelector() as selector:
        for descriptor in (stdin, *outputs):
            os.set_blocking(descriptor, False)
            selector.register(descriptor, selectors.EVENT_WRITE if descriptor == stdin else selectors.EVENT_READ)
        while selector.get_map() and program.poll() is None and time.monotonic() < deadline:
            for key, _ in selector.select(_TICK_SECONDS):
                if key.fd != stdin:
                    if not _read(key.fd, outputs[key.fd]):
                        selector.unregister(key.fd)
                    continue
                unsent = _write(stdin, unsent)
                if not unsent:
                    selector.unregister(stdin)
                    cast(IO[bytes], program.stdin).close()
    with suppress(subprocess.TimeoutExpired):
        program.wait(max(0, deadline - time.monotonic()))


def _write(descriptor: int, unsent: memoryview) -> memoryview:
    """Write what the pipe will take, and return the rest. Nothing is left if the program has closed its input."""
    try:
        return unsent[os.write(descriptor, unsent) :]
    except BrokenPipeError:
        return unsent[:0]


def _read(descriptor: int, kept: bytearray) -> bool:
    """Take all that the pipe holds. Returns False once it is closed."""
    chunk = os.read(descriptor, _KEPT_BYTES)
    kept += chunk
    del kept[:-_KEPT_BYTES]
    return bool(chunk)


def _kill(groups: Collection[int]) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


def _descriptor(pipe: IO[bytes] | None) -> int:
    return cast(IO[bytes], pipe).fileno()
