"""`move-ledger`."""

from core.ledger.move import move_ledger
from core.model.failures import Misconfigured
from sheetcast.terminal import say
from sheetcast.wiring import App


def move(app: App, url: str) -> int:
    source, target = app.open_ledger(app.settings.ledger.url), app.open_ledger(url)
    if source.db.engine.url == target.db.engine.url:
        raise Misconfigured("That is the ledger in use. Give an empty database.")
    counts = move_ledger(source, target)
    say(f"Moved {counts['topics']:,} topics, {counts['intents']:,} intents and {counts['events']:,} lines of history.")
    say("The old ledger is retired. Put the new address in [ledger] url, or in SHEETCAST_LEDGER_URL.")
    return 0
