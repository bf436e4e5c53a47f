"""SIGTERM as an exception in the main thread, held off while a step that can't be repeated is under way."""

import signal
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


_state = _State()


def stop_on_signals() -> None:
    def stop(number: int, _: object) -> None:
        # Ctrl-C and systemd signal a pass directly, and `run` then does too, so a second signal means nothing new.
        if _state.asked and number != signal.SIGALRM:
            return
        _state.asked = True
        if _state.held_off and number != signal.SIGALRM:
            signal.alarm(GRACE_SECONDS)
            return
        signal.alarm(_AGAIN_SECONDS)
        raise Stopped

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, stop)


@contextmanager
def hold_off(needed: bool) -> Iterator[None]:
    """A restart should not leave a store's submit uncertain when a few more seconds would have seen it through."""
    _state.held_off = needed
    try:
        yield
    finally:
        _state.held_off = False
        if _state.asked:
            signal.alarm(_AGAIN_SECONDS)
            raise Stopped
