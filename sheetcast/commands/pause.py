"""`pause` and `resume`."""

from sheetcast import controls
from sheetcast.terminal import say
from sheetcast.wiring import App


def pause(app: App, lane: str | None, paused: bool) -> int:
    say(controls.pause(app, lane) if paused else controls.resume(app, lane))
    return 0
