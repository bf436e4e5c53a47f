"""When a row will go out, or what it waits for and what to do, in the sheet's own words."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice

from core.model.columns import Column, Names, Word
from core.model.failures import Invalid
from core.model.health import RENDERER, serious_trouble
from core.model.problem import Code
from core.model.records import Intent
from core.model.states import IntentState, TopicState
from core.open_problems import trouble_in_words
from core.queue.lineup import State, day_of, lineup
from core.queue.notes import Notes
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict
from core.wording.common import quoted, row_name, said_once, when
from sheetcast.wiring import App
from sheets.cells.rows import Row
from sheets.read import Reading

_TURNS_AHEAD = 3000
_MEANINGS = {
    IntentState.PENDING: "Nothing has been sent yet.",
    IntentState.EXECUTING: "It is being uploaded.",
    IntentState.UNCERTAIN: (
        "It may or may not have arrived, so it is not sent again. sheetcast keeps looking. If it is surely not on the "
        "platform, press Send again under the message about it. At a terminal, see `sheetcast resolve`."
    ),
    IntentState.SUBMITTED: "It has arrived, and the platform is processing or reviewing it.",
    IntentState.VERIFIED: "It is uploaded, and not yet public.",
    IntentState.RELEASING: "It is being made public.",
    IntentState.RELEASED: "It went out.",
    IntentState.FAILED: "It was refused. Type {redo} or {keep} in its {status} cell.",
    IntentState.DROPPED: "A person gave it up. Type {redo} in its {status} cell to start again.",
}


def meaning(intent: Intent, names: Names) -> str:
    return _MEANINGS[intent.state].format(redo=names[Word.REDO], keep=names[Word.KEEP], status=names[Column.STATUS])


def name_of(reading: Reading, row: Row) -> str:
    words = row.topic or reading.sheet.text(row, Column.TITLE) or reading.sheet.text(row, Column.FILE)
    return row_name(words[:100], row.at + 1, row.id)


def verdict_of(reading: Reading, row: Row) -> Verdict | None:
    return next((v for v in reading.queue.verdicts if v.row and v.row.number == row.at + 1), None)


def why(app: App, reading: Reading, row: Row) -> str:
    """Whole sentences, a line for each matter."""
    verdict = verdict_of(reading, row)
    is_its_topic = verdict is None or verdict.topic is not None
    intents = app.ledger.intents.of([row.id]) if is_its_topic else []
    lines = [
        f"It went out on {i.lane}, {when(i.changed_at, app.settings.timezone)}. {i.url}".rstrip()
        for i in intents
        if i.state is IntentState.RELEASED and not (verdict and verdict.to_mend and not verdict.is_open)
    ]
    if row.word is Word.USED:
        url, status = (reading.sheet.text(row, column) for column in (Column.URL, Column.STATUS))
        lines = lines or [f"It is marked {quoted(status)}, so it counts as gone out. {url}".rstrip()]
        lines.append(Notes(reading.queue.names).of(verdict) if verdict else "")
    elif row.word is Word.HOLD:
        lines += _on_hold(reading, row, verdict, intents)
    else:
        lines += _examined(app, reading.queue, verdict) if verdict else _not_examined(reading, row)
    return "\n".join(dict.fromkeys(filter(None, lines)))


def goes_out(queue: Queue, verdict: Verdict, lane: LaneState, now: datetime) -> str:
    """What follows "It goes out", supposing that it is approved."""
    zone = lane.timetable.zone
    if lane.pause and lane.pause.until is None:
        return "only after the pause, which /resume ends"
    planned = _time_in_line(queue, verdict, verdict, lane, now)
    if verdict.code_on(lane.destination) is Code.APPROVAL:
        # The calendar's time supposes that all are approved in order. Approved alone, it passes those that aren't.
        earliest = _time_in_line(queue, verdict, replace(verdict, lane_problems={}), lane, now)
        if planned and earliest and earliest != planned:
            return f"{planned}, or {earliest} if no row before it is approved"
        planned = planned or earliest
    if planned:
        return planned
    if (day := day_of(verdict, lane)) is None or verdict.after.get(lane.destination):
        return "in its turn, after the rows before it"
    if lane.is_paused(lane.timetable.day(day).start):
        return f"only if it is given a new {queue.names[Column.PUBLISH_AT]}, since that falls in a pause"
    return when(verdict.content.publish_at if verdict.content else None, zone) or f"{day:%a %d %b %Y}"


def _time_in_line(queue: Queue, verdict: Verdict, supposed: Verdict, lane: LaneState, now: datetime) -> str:
    """Empty if no turn is in sight."""
    rows = [supposed if row is verdict else row for row in queue.verdicts]
    for turn in islice(lineup(lane, rows, now, queue.stalled), _TURNS_AHEAD):
        if turn.verdict is supposed and turn.state is not State.PAUSED:
            return when(turn.at, lane.timetable.zone) if turn.at and turn.at > now else "as soon as it can"
    return ""


def _on_hold(reading: Reading, row: Row, verdict: Verdict | None, intents: list[Intent]) -> Iterator[str]:
    names, status = reading.queue.names, quoted(reading.sheet.text(row, Column.STATUS))
    if verdict and verdict.to_mend:
        yield verdict.to_mend.worded(names)
    yield (
        f"It is on hold: its {names[Column.STATUS]} cell says {status}. "
        f"To let it go ahead, type {names[Word.UNUSED]} there, or send /unhold."
    )
    for intent in (intent for intent in intents if intent.is_open and intent.going_out):
        yield f"It was already on its way out on {intent.lane}, so look there."


def _not_examined(reading: Reading, row: Row) -> Iterator[str]:
    """It has no id yet, or is too far down for a pass to look at."""
    sheet, names = reading.sheet, reading.queue.names
    try:
        reading.queue.policy.routing.chosen(sheet.cells.content(row).lanes)
    except Invalid as invalid:
        yield invalid.problem.worded(names)
        return
    if row.id in reading.queue.unexamined_in_doubt:
        yield "It is held with other rows, since it looks like an accident in the sheet. /status says what to do."
    elif sheet.links(row):
        yield f"Its {names[Column.URL]} cell has a link, so it is not published. Clear that cell if it should be."
    else:
        above = sum(other.word is Word.UNUSED for other in sheet.rows if other.at < row.at)
        place = f", with {above:,} waiting row{'s' * (above != 1)} above it" * bool(above)
        if row.id:
            yield f"It is queued{place}. That is too far ahead to give a time. Move it up to hurry it."
        else:
            yield f"It is new{place}. sheetcast takes it in at its next pass; ask again then for a time."
        if Column.APPROVED in sheet.layout.at and not sheet.cells.is_approved(row):
            yield f"It also needs a tick in {names[Column.APPROVED]}."


def _examined(app: App, queue: Queue, verdict: Verdict) -> Iterator[str]:
    names, now, note = queue.names, app.clock.now(), Notes(queue.names).of(verdict)
    if verdict.problem and verdict.problem.code is Code.STOPPED:
        yield f"{verdict.problem.worded(names)} Type {names[Word.UNUSED]} there to let it go ahead."
    elif verdict.content is None:
        is_out = Word.USED in (verdict.status, verdict.row and verdict.row.word)
        yield note or "sheetcast acts on what was typed at its next pass." * (not is_out)
    else:
        yield from _render(app, queue, verdict)
        yield verdict.problem.worded(names) if verdict.problem else ""
        said = ((lane.name, text) for lane in queue.lanes.values() for text in _on_lane(app, queue, verdict, lane, now))
        for lanes, text in said_once(said):
            yield f"On {lanes}: " * (len(queue.lanes) > 1) + text
        if verdict.needs_approval:
            tick = f"tick {names[Column.APPROVED]} in the sheet, or " * (Column.APPROVED in names.headers)
            yield f"It needs approval: {tick}press Approve under its preview" + (
                "." if verdict.is_rendered else ", which comes when it is rendered."
            )


def _render(app: App, queue: Queue, verdict: Verdict) -> Iterator[str]:
    if verdict.topic and verdict.topic.state is TopicState.RENDERING:
        yield "It is being rendered."
    elif verdict.claimable_at:
        # Outside `run` no row waits to settle, but `run` may be the one that takes it.
        past = app.ledger.memory.among([verdict.row_id]).get(verdict.row_id)
        settles_at = max(verdict.claimable_at, past.settles_at if past else verdict.claimable_at)
        if settles_at > app.clock.now():
            at = settles_at.astimezone(app.settings.timezone)
            yield f"It was edited a moment ago. In case someone is still typing, it is left alone until {at:%H:%M}."
        yield "It is queued, and is rendered when its turn is near."
        if trouble := serious_trouble(queue.health, verdict.rendered_by) or serious_trouble(queue.health, RENDERER):
            yield f"Rendering has stopped until an operator mends this: {trouble_in_words(trouble)}"


def _on_lane(app: App, queue: Queue, verdict: Verdict, lane: LaneState, now: datetime) -> Iterator[str]:
    intent, is_named = verdict.intent_on(lane.destination), verdict.lanes.get(lane.destination) is lane.rules
    if not (is_named or (intent and intent.lane == lane.name and intent.state is not IntentState.RELEASED)):
        return
    if (problem := verdict.lane_problems.get(lane.destination)) and problem.code is not Code.APPROVAL:
        yield problem.worded(queue.names)
    elif intent and (intent.reason or intent.state is not IntentState.PENDING):
        yield " ".join(filter(None, (intent.reason[:400], meaning(intent, queue.names))))
    if verdict.is_queued_on(lane.rules) and not (problem and problem.code is Code.SERIES):
        yield f"{'Once approved, it' if problem else 'It'} goes out {goes_out(queue, verdict, lane, now)}."
    if is_named and (trouble := lane.trouble()):
        yield f"But nothing can be released there at the moment. {trouble_in_words(trouble)}"
