"""`status`, `calendar` and `slots`: the commands that only show how things stand, and change nothing."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from core.model.failures import Misconfigured
from core.queue.timetable import Timetable
from core.wording.common import row_name, when
from core.wording.overview import summary_lines
from core.wording.script import WRITERS_SCRIPT
from sheetcast.steering import status as views
from sheetcast.terminal import printable, say
from sheetcast.wiring import App
from sheets.views.calendar import calendar_text, entries

_QUEUE_SHOWN = 30
_SLOTS_SHOWN = 5
_EVIDENCE_SHOWN = 100
_WIDTH_IN_A_FILE = 160
_COLOURS = {"out": "green", "uncertain": "red", "refused": "red", "render failed": "red", "rendering": "yellow"}


def status(app: App, words: str, as_json: bool) -> int:
    """Print the overview, or the story of the row that the words name."""
    view = views.story(app, words) if words else views.overview(app)
    if as_json:
        print(json.dumps(view, indent=2))
    elif words:
        _print_story(app, view)
    else:
        _print_overview(view)
    return int(bool(view.get("sheet_problem")))


def _print_overview(view: dict[str, Any]) -> None:
    _print_table(None, summary_lines(view))
    if queue := view["queue"][:_QUEUE_SHOWN]:
        say()
        columns = [name for name in queue[0] if any(line[name] for line in queue)]
        _print_table(columns, [[line[name] for name in columns] for line in queue])
    if len(view["queue"]) > _QUEUE_SHOWN:
        say(f"These are the first {_QUEUE_SHOWN} of {len(view['queue']):,}. --json lists them all.")


def _print_story(app: App, view: dict[str, Any]) -> None:
    name = row_name(view["topic"], view["row"], view["row_id"])
    say(f"{name}, id {view['row_id']}" if view["row_id"] else name)
    say(view["why"] or f"No row is found. {view['note']}")
    if view["status"]:
        say(f"The sheet says {view['status']}. {view['note']}".rstrip())
    for lane in view["lanes"]:
        facts = (lane["meaning"], lane["reason"], lane["url"] or lane["id"])
        not_yet_said = [fact for fact in facts if fact and fact.rstrip(".") not in (view["why"] or "")]
        if not_yet_said:
            say(f"On {lane['lane']}: {' '.join(not_yet_said)}")
    if view["lanes"]:
        say(f"Its marker is {view['marker']}.")
    for event in view["history"]:
        _print_event(event, app.settings.timezone)
    if view["script"]:
        say(f"\n{WRITERS_SCRIPT}\n\n{view['script']}")


def _print_event(event: dict[str, Any], zone: ZoneInfo) -> None:
    at = datetime.fromisoformat(event["at"]).astimezone(zone)
    lane = f"{event['lane']}: " if event["lane"] else ""
    say(f"  {at:%Y-%m-%d %H:%M:%S}  {lane}{event['reading']}")
    evidence = " ".join(event["raw"].split())
    if len(evidence) > _EVIDENCE_SHOWN:
        evidence = evidence[:_EVIDENCE_SHOWN] + "..."
    if evidence:
        say(f"{'':23}evidence: {evidence}")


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
    if not console.is_terminal:
        console = Console(width=max(console.width, _WIDTH_IN_A_FILE))
    console.print(table)


def calendar(app: App, lane: str | None, as_json: bool) -> int:
    """Print the next two weeks, as the Calendar tab has them."""
    names = [chosen.name for chosen in app.chosen_lanes(lane)]
    queue, now, zone = app.sheet.peek().queue, app.clock.now(), app.settings.timezone
    if as_json:
        coming = [entry for entry in entries(queue, now) if entry.lane in names]
        records = [entry._asdict() | {"at": entry.at.astimezone(zone).isoformat()} for entry in coming]
        print(json.dumps(records, indent=2))
    else:
        say(calendar_text(queue, now, zone, names))
    return 0


def slots(app: App, lane: str | None, at: str | None, as_json: bool) -> int:
    """Print each lane's due and coming slots, going by the clock alone."""
    zone = app.settings.timezone
    now = _read_time(at, zone) if at else app.clock.now()
    lanes = app.chosen_lanes(lane)
    if as_json:
        print(json.dumps({each.name: _slots_as_json(each.timetable, now, zone) for each in lanes}, indent=2))
        return 0
    for each in lanes:
        if each.settings.follows:
            say(f"{each.name}: follows {each.settings.follows}")
        if each.settings.slots == []:
            say(f"{each.name}: releases as soon as it can")
        if each.timetable.asap:
            continue
        coming = [when(slot, zone) for slot in each.timetable.coming(now, _SLOTS_SHOWN)]
        say(f"{each.name} ({zone})")
        say(f"  due:  {when(each.timetable.due(now), zone) or 'none'}")
        say("  next: " + "\n        ".join(coming))
    return 0


def _read_time(text: str, zone: ZoneInfo) -> datetime:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if 1970 <= moment.year < 3000:
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    raise Misconfigured("--at should be a time such as 2027-04-03T15:00 or 2027-04-03T13:00Z.")


def _slots_as_json(timetable: Timetable, now: datetime, zone: ZoneInfo) -> dict[str, object]:
    due = timetable.due(now)
    return {
        "due": due.astimezone(zone).isoformat() if due else None,
        "next": [slot.astimezone(zone).isoformat() for slot in timetable.coming(now, _SLOTS_SHOWN)],
    }
