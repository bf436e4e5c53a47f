"""`status`: the overview, or one row's story. It changes nothing."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from core.wording.common import row_name
from sheetcast.steering import status as views
from sheetcast.terminal import printable, say
from sheetcast.wiring import App

_QUEUE_SHOWN = 30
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
