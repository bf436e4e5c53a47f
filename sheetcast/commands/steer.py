"""`pause`, `resume`, `confirm` and `approve`: at a terminal, what the bot does in the chat."""

from core.model.failures import Misconfigured
from sheetcast.steering import controls, pauses
from sheetcast.terminal import say
from sheetcast.wiring import App


def pause(app: App, lane: str | None, until: str | None) -> int:
    say(pauses.pause(app, lane, None if until is None else pauses.read_end(app, until)))
    return 0


def resume(app: App, lane: str | None) -> int:
    say(pauses.resume(app, lane))
    return 0


def confirm(app: App) -> int:
    say(controls.confirm(app))
    return 0


def approve(app: App, row_id: str) -> int:
    if app.sheet.peek().row(row_id) is None:
        raise Misconfigured(f"No single row has the id {row_id!r}. `sheetcast status WORDS` gives a row's id.")
    say(controls.approve(app, row_id))
    return 0
