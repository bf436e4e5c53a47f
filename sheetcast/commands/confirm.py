"""`confirm`: publish the rows that look like an accident."""

from sheetcast.steering import controls
from sheetcast.terminal import say
from sheetcast.wiring import App


def confirm(app: App) -> int:
    say(controls.confirm(app))
    return 0
