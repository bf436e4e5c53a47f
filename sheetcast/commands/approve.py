"""`approve`."""

from core.model.failures import Misconfigured
from sheetcast.steering import controls
from sheetcast.terminal import say
from sheetcast.wiring import App


def approve(app: App, row_id: str) -> int:
    if app.sheet.peek().row(row_id) is None:
        raise Misconfigured(f"No single row has the id {row_id!r}. `sheetcast status WORDS` gives a row's id.")
    say(controls.approve(app, row_id))
    return 0
