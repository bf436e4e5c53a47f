"""`status`, `calendar` and `slots`: the commands that only show how things stand, and change nothing."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from core.model.failures import Misconfigured
from core.wording.common import row_name, when
from sheetcast.steering import status as views
from sheetcast.terminal import printable, say
from sheetcast.wiring import App
from sheets.views.calendar import calendar_text, entries

_QUEUE_SHOWN = 30
_SLOTS_SHOWN = 5
_COLOURS = {"out": "green", "uncertain": "red", "refused": "red", "render failed": "red", "rendering": "yellow"}


def status(app: App, words: str, as_json: bool) -> int:
    view = views.story(app, words) if words else views.overview(app)
    if as_json:
        print(json.dumps(view, indent=2))
    elif words:
        _print_story(app, view)
    else:
        _print_overview(view)
    return int(bool(view.get("sheet_problem")))


def _print_overview(view: dict[str, Any]) -> None:
    _print_table(None, views.summary_lines(view))
    if queue := view["queue"][:_QUEUE_SHOWN]:
        say()
        columns = [name for name in queue[0] if any(line[name] for line in queue)]
        _print_table(columns, [[line[name] for name in columns] for line in queue])
    if len(view["queue"]) > _QUEUE_SHOWN:
        say(f"These are the first {_QUEUE_SHOWN} of {len(view['queue']):,}. --json lists them all.")


def _print_story(app: App, view: dict[str, Any]) -> None:
    say(row_name(view["topic"], view["row"], view["row_id"]))
    say(view["why"] or f"No row is found. {view['note']}")
    if view["status"]:
        say(f"The sheet says {view['status']}. {view['note']}".rstrip())
    for lane in view["lanes"]:
        facts = (lane["meaning"], lane["reason"], lane["url"] or lane["id"])
        if untold := [fact for fact in facts if fact and fact.rstrip(".") not in (view["why"] or "")]:
            say(f"On {lane['lane']}: {' '.join(untold)}")
    if view["lanes"]:
        say(f"Its marker is {view['marker']}.")
    for event in view["history"]:
        at = datetime.fromisoformat(event["at"]).astimezone(app.settings.timezone)
        say(f"  {at:%Y-%m-%d %H:%M:%S}  {event['lane'] + ': ' if event['lane'] else ''}{event['reading']}")
        if raw := " ".join(event["raw"].split()):
            say(f"{'':23}evidence: {raw[:100]}{'...' * (len(raw) > 100)}")


def _print_table(header: Sequence[str] | None, rows: Sequence[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_header=bool(header), header_style="bold", pad_edge=False)
    for name in header or ("label", "text"):
        table.add_column(name, overflow="fold", style="bold" if name == "label" else "", no_wrap=name == "row_id")
    for row in rows:
        table.add_row(*(Text(printable(cell), style=_COLOURS.get(cell, "")) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=max(console.width, 160))).print(table)


def calendar(app: App, lane: str | None, as_json: bool) -> int:
    names = [chosen.name for chosen in app.chosen_lanes(lane)]
    queue, now, zone = app.sheet.peek().queue, app.clock.now(), app.settings.timezone
    if as_json:
        coming = (entry for entry in entries(queue, now) if entry.lane in names)
        print(json.dumps([e._asdict() | {"at": e.at.astimezone(zone).isoformat()} for e in coming], indent=2))
    else:
        say(calendar_text(queue, now, zone, lane))
    return 0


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
        due, coming = each.timetable.due(now), each.timetable.coming(now, _SLOTS_SHOWN)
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
