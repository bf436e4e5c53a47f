"""`calendar`: the next two weeks, as the Calendar tab has them. It changes nothing."""

import json

from sheetcast.terminal import say
from sheetcast.wiring import App
from sheets.views.calendar import calendar_text, entries


def calendar(app: App, lane: str | None, as_json: bool) -> int:
    names = [chosen.name for chosen in app.chosen_lanes(lane)]
    queue, now, zone = app.sheet.peek().queue, app.clock.now(), app.settings.timezone
    if as_json:
        coming = (entry for entry in entries(queue, now) if entry.lane in names)
        print(json.dumps([e._asdict() | {"at": e.at.astimezone(zone).isoformat()} for e in coming], indent=2))
    else:
        say(calendar_text(queue, now, zone, lane))
    return 0
