"""SIGTERM as an exception in the main thread, held off while a step that must not be cut short is under way."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

GRACE_SECONDS = 20
# `Stopped` is swallowed if it is raised inside a finaliser or an event loop's callback, so an alarm raises it again.
_AGAIN_SECONDS = GRACE_SECONDS + 7


class Stopped(BaseException):
    """A signal has asked the process to stop. This is no `Exception`, so nothing takes it for a failure to retry."""


@dataclass
class _SignalState:
    is_held_off: bool = False
    was_signalled: bool = False
    is_stop_pending: bool = False
    """A signal came inside `hold_off`, and `Stopped` is raised when that ends."""


_state = _SignalState()


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Raise `Stopped` on SIGTERM or SIGINT inside the block. Afterwards a first signal just ends the process."""

    def stop(number: int, _: object) -> None:
        is_overdue = number == signal.SIGALRM
        # Ctrl-C and systemd signal a pass directly, and `run` then does too, so a second signal means nothing new.
        if _state.was_signalled and not is_overdue:
            return
        _state.was_signalled = True
        if _state.is_held_off and not is_overdue:
            _state.is_stop_pending = True
            signal.alarm(GRACE_SECONDS)
            return
        _state.is_stop_pending = False
        signal.alarm(_AGAIN_SECONDS)
        raise Stopped

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, stop)
    try:
        yield
    finally:
        if not _state.was_signalled:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def hold_off() -> Iterator[None]:
    """Put off `Stopped` until the block ends, for up to `GRACE_SECONDS`.

    This is for a post, which a few more seconds would see through, and a transaction, whose lock would outlive it.
    """
    if _state.is_held_off or threading.current_thread() is not threading.main_thread():
        yield
        return
    _state.is_held_off = True
    try:
        yield
    finally:
        _state.is_held_off = False
        if _state.is_stop_pending:
            _state.is_stop_pending = False
            signal.alarm(_AGAIN_SECONDS)
            raise Stopped
