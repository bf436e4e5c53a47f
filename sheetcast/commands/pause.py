"""`pause` and `resume`."""

from sheetcast.steering import pauses
from sheetcast.terminal import say
from sheetcast.wiring import App


def pause(app: App, lane: str | None, until: str | None) -> int:
    say(pauses.pause(app, lane, None if until is None else pauses.read_end(app, until)))
    return 0


def resume(app: App, lane: str | None) -> int:
    say(pauses.resume(app, lane))
    return 0
