"""The overview, and one topic's story, as data. The terminal, `--json` and the bot all show these."""

from collections import Counter
from typing import Any

from core.model.columns import Column, Names, Word
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.open_problems import open_problems
from core.queue.verdict import Verdict
from core.wording.common import abridged, when
from sheetcast.running.passes import LAST_PASS
from sheetcast.steering import explain
from sheetcast.steering.find import find_row
from sheetcast.wiring import App
from sheets.read import Reading
from sheets.views import renders
from sheets.views.renders import HEADER, STATE_WORDS, Outlook, queue_lines, why_held

_RECENT, _NEEDS_SHOWN = 5, 10


def _reading(app: App) -> tuple[Reading | None, str]:
    try:
        return app.sheet.peek(), ""
    except (Transient, NeedsPerson, Misconfigured) as failure:
        return None, str(failure)


def overview(app: App) -> dict[str, Any]:
    """With the sheet unreadable, it shows what the ledger alone knows."""
    ledger, zone = app.ledger, app.settings.timezone
    reading, sheet_problem = _reading(app)
    queue = reading.queue if reading else None
    outlook = renders.outlook(queue, app.clock.now()) if queue else Outlook({})
    verdicts = dict(queue.open) if queue else {}
    for topic in (*([] if queue else ledger.topics.active()), *ledger.topics.recently_changed(_RECENT + len(verdicts))):
        verdicts.setdefault(topic.row_id, Verdict(None, topic, ledger.intents.of([topic.row_id])))
    names = queue.names if queue else Names()
    lines = (line for verdict in verdicts.values() for line in queue_lines(verdict, outlook, names, zone))
    words = Counter(row.word for row in reading.sheet.rows) if reading else {}
    problems = open_problems(ledger.troubles(), queue, app.clock.now()) if queue else ledger.outbox.open_problems()
    needs = [str(need) for need in renders.needs_a_person(queue, problems)]
    if reading and not reading.binding.ledger and app.table.live:
        needs.append("The sheet is not set up yet. Run `sheetcast setup`.")
    pauses = ledger.memos.pauses()
    return {
        "paused": any(not pause.lane for pause in pauses),
        "pauses": renders.pauses_in_words(pauses, zone),
        "last_pass": when(ledger.memos.get(LAST_PASS), zone) or None,
        "sheet_problem": sheet_problem or None,
        "rows": {word.value: words[word] for word in Word if word in words},
        "words": {word.value: names[word] for word in Word if word in words},
        "topics_left": outlook.topics_left,
        "next_releases": list(outlook.next_releases),
        "queue": [dict.fromkeys(HEADER, "") | dict(zip(HEADER, line, strict=False)) for line in lines],
        "needs_a_person": needs,
        "undelivered_alerts": len(ledger.outbox.due()),
    }


def summary_lines(view: dict[str, Any]) -> list[tuple[str, str]]:
    lines = [
        ("Paused", view["pauses"]),
        (
            "Sheet",
            view["sheet_problem"]
            or ", ".join(f"{n:,} {view['words'][word]}" for word, n in view["rows"].items())
            or "no topics",
        ),
        ("Topics left", view["topics_left"]),
        ("Next", "\n".join(view["next_releases"]) or "nothing is ready"),
        ("Last pass", view["last_pass"] or "none yet"),
        ("Alerts not sent", str(view["undelivered_alerts"] or "")),
        ("Needs a person", "\n".join(abridged(view["needs_a_person"], _NEEDS_SHOWN)) or "nothing"),
    ]
    return [(label, text) for label, text in lines if text]


def as_text(view: dict[str, Any]) -> str:
    return "\n".join(f"{label}: {text}" for label, text in summary_lines(view))


def story(app: App, words: str) -> dict[str, Any]:
    """`words` name a row, or are the id of a topic that has lost its row."""
    ledger, (reading, sheet_problem) = app.ledger, _reading(app)
    if ledger.topics.get(words):
        row = reading.row(words) if reading else None
    elif reading:
        row = find_row(reading, words)
    else:
        raise NeedsPerson(sheet_problem)
    row_id, names = row.id if row else words, reading.queue.names if reading else Names()
    topic = ledger.topics.get(row_id)
    verdict = reading.queue.open.get(row_id) if reading else None
    lanes = [
        {
            "lane": intent.lane,
            "state": intent.state.value,
            "shown_as": STATE_WORDS[intent.state],
            "meaning": explain.meaning(intent, names),
            "reason": (why_held(verdict, intent, reading.queue.names) if reading and verdict and intent.is_open else "")
            or intent.reason,
            "id": intent.remote_id,
            "url": intent.url,
        }
        for intent in ledger.intents.of([row_id])
    ]
    return {
        "row_id": row_id,
        "topic": row.topic if row else topic.topic if topic else "",
        "status": reading.sheet.text(row, Column.STATUS) or Word.UNUSED.value if reading and row else None,
        "note": reading.sheet.text(row, Column.NOTE) if reading and row else sheet_problem,
        "row": row.at + 1 if row else None,
        "why": explain.why(app, reading, row) if reading and row else None,
        "state": topic.state.value if topic else None,
        "marker": binding.marker(row_id) if (binding := ledger.memos.binding()) else None,
        "media": {"size": m.size, "sha256": m.sha256} if topic and topic.render and (m := topic.render.media) else None,
        "lanes": lanes,
        "history": [
            {
                "at": event.at.isoformat(timespec="seconds"),
                "lane": event.lane,
                "reading": event.reading,
                "raw": event.raw,
            }
            for event in ledger.history.of(row_id)
        ],
    }
