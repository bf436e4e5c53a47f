"""The overview, and one topic's story, as data. The terminal, `--json` and the bot all show these."""

from collections import Counter
from typing import Any

from core.model.columns import Column, Names, Status
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.model.records import Topic
from core.open_problems import open_problems
from core.queue.account import RowAccount, account
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording import overview as wording
from core.wording.common import when
from core.wording.rows import INTENT_WORDS, meaning, reason_on
from sheetcast.running.passes import LAST_PASS
from sheetcast.steering.rows import find_row, why
from sheetcast.wiring import App
from sheets.cells.rows import Row
from sheets.read import SheetState

_FINISHED_SHOWN = 5


def overview(app: App) -> dict[str, Any]:
    """Return how everything stands. With the sheet unreadable, return what the ledger alone knows."""
    ledger, zone = app.ledger, app.settings.timezone
    reading, sheet_problem = _try_to_read(app)
    queue = reading.queue if reading else None
    names = queue.names if queue else Names()
    ahead = wording.outlook(queue, app.clock.now()) if queue else wording.Outlook({})
    lines = [line for row in _open_and_recent(app, queue) for line in wording.queue_lines(row, ahead, names)]
    counts = Counter(row.word for row in reading.sheet.rows) if reading else Counter()
    words = [word for word in Status if word in counts]
    pauses = ledger.memos.pauses()
    begun, planned = wording.pauses_now_and_planned(pauses, app.today())
    return {
        "paused": any(pause.covers(app.clock.now()) for pause in pauses if not pause.lane),
        "pauses": begun,
        "planned_pauses": planned,
        "last_pass": when(ledger.memos.get(LAST_PASS), zone) or None,
        "sheet_problem": sheet_problem or None,
        "rows": {word.value: counts[word] for word in words},
        "words": {word.value: names[word] for word in words},
        "topics_left": ahead.topics_left,
        "next_releases": list(ahead.next_releases),
        "queue": [line._asdict() | {"slot": when(line.slot, zone)} for line in lines],
        "needs_a_person": _needs(app, reading),
        "undelivered_alerts": len(ledger.outbox.due()),
    }


def as_text(view: dict[str, Any]) -> str:
    return "\n".join(f"{label}: {text}" for label, text in wording.summary_lines(view))


def story(app: App, words: str) -> dict[str, Any]:
    """Return all that is known of one row. `words` name it, or are the id of a topic that has lost its row."""
    reading, sheet_problem = _try_to_read(app)
    if app.ledger.topics.get(words):
        row = reading.row(words) if reading else None
    elif reading:
        row = find_row(reading, words)
    else:
        raise NeedsPerson(sheet_problem)
    row_id = row.id if row else words
    topic, binding = app.ledger.topics.get(row_id), app.ledger.memos.binding()
    media = topic.render.media if topic and topic.render else None
    in_the_sheet = _cells_of(app, reading, row) if reading and row else _without_a_row(topic, sheet_problem)
    return {
        "row_id": row_id,
        **in_the_sheet,
        "state": topic.state.value if topic else None,
        "marker": binding.marker(row_id) if binding else None,
        "media": {"size": media.size, "sha256": media.sha256} if media else None,
        "script": topic.render.script if topic and topic.render else "",
        "lanes": _lanes_of(app, reading, topic) if topic else [],
        "history": [
            {
                "at": event.at.isoformat(timespec="seconds"),
                "lane": event.lane,
                "reading": event.summary,
                "raw": event.raw,
            }
            for event in app.ledger.history.of(row_id)
        ],
    }


def _try_to_read(app: App) -> tuple[SheetState | None, str]:
    """Return the sheet, or why it can't be read."""
    try:
        return app.sheet.peek(), ""
    except (Transient, NeedsPerson, Misconfigured) as failure:
        return None, str(failure)


def _account_from_the_ledger(app: App, topic: Topic) -> RowAccount:
    return account(Verdict(None, topic, app.ledger.intents.of([topic.row_id])))


def _open_and_recent(app: App, queue: Queue | None) -> list[RowAccount]:
    rows = {row_id: account(verdict) for row_id, verdict in queue.open.items()} if queue else {}
    others = [] if queue else app.ledger.topics.active()
    for topic in (*others, *app.ledger.topics.recently_changed(_FINISHED_SHOWN + len(rows))):
        if topic.row_id not in rows:
            rows[topic.row_id] = _account_from_the_ledger(app, topic)
    return list(rows.values())


def _needs(app: App, reading: SheetState | None) -> list[str]:
    if reading is None:
        return list(map(str, wording.needs_a_person(None, app.ledger.outbox.open_problems())))
    problems = open_problems(app.ledger.troubles(), reading.queue, app.clock.now())
    needs = list(map(str, wording.needs_a_person(reading.queue, problems)))
    if not reading.binding.ledger and app.table.live:
        needs.append(wording.NOT_SET_UP)
    return needs


def _cells_of(app: App, reading: SheetState, row: Row) -> dict[str, Any]:
    return {
        "topic": row.topic,
        "status": reading.sheet.text(row, Column.STATUS) or Status.UNUSED.value,
        "note": reading.sheet.text(row, Column.NOTE),
        "row": row.at + 1,
        "why": why(app, reading, row),
    }


def _without_a_row(topic: Topic | None, sheet_problem: str) -> dict[str, Any]:
    return {"topic": topic.topic if topic else "", "status": None, "note": sheet_problem, "row": None, "why": None}


def _lanes_of(app: App, reading: SheetState | None, topic: Topic) -> list[dict[str, Any]]:
    verdict = reading.queue.open.get(topic.row_id) if reading else None
    row = account(verdict) if verdict else _account_from_the_ledger(app, topic)
    names = reading.queue.names if reading else Names()
    return [
        {
            "lane": lane.intent.lane,
            "state": lane.intent.state.value,
            "shown_as": INTENT_WORDS[lane.intent.state].label,
            "meaning": meaning(lane.intent, names),
            "reason": reason_on(row, lane, names),
            "id": lane.intent.remote_id,
            "url": lane.intent.url,
        }
        for lane in row.lanes
        if lane.intent
    ]
