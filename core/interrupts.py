"""SIGTERM as an exception in the main thread, held off while a step that can't be repeated is under way."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

GRACE_SECONDS = 20


class Stopped(BaseException):
    """Not an `Exception`, so that nothing takes it for a failure to retry."""


@dataclass
class _State:
    held_off: bool = False
    asked: bool = False


_state = _State()


def stop_on_signals() -> None:
    def stop(number: int, _: object) -> None:
        if number == signal.SIGALRM or not _state.asked:
            _state.asked = True
            if number == signal.SIGALRM or not _state.held_off:
                raise Stopped
            signal.alarm(GRACE_SECONDS)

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
            signal.alarm(0)
            raise Stopped
