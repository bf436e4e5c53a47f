"""SIGTERM as an exception in the main thread, held off while a step that must not be cut short is under way."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

GRACE_SECONDS = 20
# Raised inside a finaliser or an event loop's callback, the exception is swallowed, so it is raised again.
_AGAIN_SECONDS = GRACE_SECONDS + 7


class Stopped(BaseException):
    """Not an `Exception`, so that nothing takes it for a failure to retry."""


@dataclass
class _State:
    held_off: bool = False
    asked: bool = False
    owed: bool = False
    """A signal came while it was held off."""


_state = _State()


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Once the work inside has ended there is nothing to put in order, so a first signal just ends the process."""

    def stop(number: int, _: object) -> None:
        # Ctrl-C and systemd signal a pass directly, and `run` then does too, so a second signal means nothing new.
        if _state.asked and number != signal.SIGALRM:
            return
        _state.asked = True
        if _state.held_off and number != signal.SIGALRM:
            _state.owed = True
            signal.alarm(GRACE_SECONDS)
            return
        _state.owed = False
        signal.alarm(_AGAIN_SECONDS)
        raise Stopped

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in () if _state.asked else (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def hold_off() -> Iterator[None]:
    """For a post, which a few more seconds would see through, and a transaction, whose lock would outlive it."""
    if _state.held_off or threading.current_thread() is not threading.main_thread():
        yield
        return
    _state.held_off = True
    try:
        yield
    finally:
        _state.held_off = False
        if _state.owed:
            _state.owed = False
            signal.alarm(_AGAIN_SECONDS)
            raise Stopped
