"""`slots`: the timetable by the clock alone."""

import json
from datetime import datetime

from core.model.failures import Misconfigured
from core.wording.common import when
from sheetcast.terminal import say
from sheetcast.wiring import App

_COMING = 5


def slots(app: App, lane: str | None, at: str | None, as_json: bool) -> int:
    zone = app.settings.timezone
    try:
        now = datetime.fromisoformat(at) if at else app.clock.now()
    except ValueError:
        now = None
    if now is None or not 1970 <= now.year < 3000:
        raise Misconfigured("--at should be a time such as 2027-04-03T15:00 or 2027-04-03T13:00Z.")
    now, found = now if now.tzinfo else now.replace(tzinfo=zone), {}
    for each in app.chosen_lanes(lane):
        due, coming = each.timetable.due(now), each.timetable.coming(now, _COMING)
        found[each.name] = {
            "due": due and due.astimezone(zone).isoformat(),
            "next": [slot.astimezone(zone).isoformat() for slot in coming],
        }
        if not as_json and each.timetable.asap:
            say(f"{each.name}: releases as soon as it can")
        elif not as_json:
            say(f"{each.name} ({zone})\n  due:  {when(due, zone) or 'none'}")
            say("  next: " + "\n        ".join(when(slot, zone) for slot in coming))
    if as_json:
        print(json.dumps(found, indent=2))
    return 0
