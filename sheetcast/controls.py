"""What an operator can ask for. The bot and the command line both come here, and asking twice acts once."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from core.ledger.memos import PAUSES
from core.model.columns import Column, Word
from core.model.failures import Invalid, Misconfigured, NeedsPerson, Transient
from core.model.lanes import Pause
from core.model.problem import Code
from core.model.states import TopicState
from core.queue.state import is_for
from sheetcast.wiring import App
from sheets.read import Reading
from sheets.rows import Row
from sheets.tables.base import Change
from sheets.views.renders import pauses_in_words

MAX_TOPIC = 2000
SETTLED = "That is already settled."


def pause(app: App, lane: str | None = None, until: datetime | None = None) -> str:
    new = Pause(lane, app.lane(lane).destination, until) if lane else Pause(until=until)
    _change_pauses(app, lambda old: old.lane != new.lane, new)
    return f"Paused: {pauses_in_words([new], app.settings.timezone)}{'' if until else ' until you resume'}."


def resume(app: App, lane: str | None = None) -> str:
    """Without a lane, every pause ends."""
    rules = app.routing.lanes[app.lane(lane).name] if lane else None

    def stays(old: Pause) -> bool:
        return bool(rules and not (old.lane and is_for(rules, app.routing.siblings(rules), old.lane, old.destination)))

    if left := pauses_in_words(_change_pauses(app, stays), app.settings.timezone):
        return f"The pause of {lane} has ended. Still paused: {left}. Resume with no lane to end every pause."
    return "Resumed."


def _change_pauses(app: App, stays: Callable[[Pause], bool], *new: Pause) -> list[Pause]:
    with app.ledger.transaction():
        app.ledger.memos.lock(PAUSES)
        pauses = [*filter(stays, app.ledger.memos.pauses()), *new]
        app.ledger.memos.put(PAUSES, pauses)
    # The sheet's copy is for a lost ledger. A pause must work without it, and the next pass writes it too.
    with suppress(Transient, NeedsPerson, Misconfigured):
        app.sheet.sync()
    return pauses


def confirm(app: App, question: int | None = None) -> str:
    """Let the rows that look like an accident go out. With `question`, only while that alert is still the one open."""
    reading = app.sheet.sync()
    asked = [v.row_id for v in reading.queue.verdicts if v.to_mend and v.to_mend.code is Code.CONFIRM]
    if not asked or (question is not None and app.ledger.outbox.get(question) is None):
        return "No row is waiting for that confirmation."
    app.ledger.memory.confirm([*asked, *reading.doubted])
    app.sheet.sync()
    return f"Confirmed: {len(asked) + len(reading.doubted):,} row(s) go out in their turn."


def add_topic(app: App, row_id: str, topic: str) -> str:
    """The caller derives `row_id` from the request, so a request that comes twice finds its row."""
    if not 0 < len(topic) <= MAX_TOPIC:
        raise Invalid(f"Say /add and then the topic, in at most {MAX_TOPIC:,} characters.")

    def plan(reading: Reading) -> Change | None:
        sheet = reading.sheet
        if row_id in sheet.by_id:
            return None
        # Inserted, so it can overwrite nothing; under the last topic, not under the last checkbox.
        at, columns = (sheet.rows[-1].at if sheet.rows else sheet.layout.header_row) + 1, sheet.layout.at
        cells = {Column.ROW_ID: row_id, Column.TOPIC: topic, Column.STATUS: sheet.words.spelling(Word.UNUSED)}
        return Change({at: {columns[column]: text for column, text in cells.items()}}, insert_row=at)

    app.sheet.edit(plan)
    app.ledger.memory.settle([row_id])
    return f"Added as {row_id}: {topic}"


def approve(app: App, row_id: str, take: int | None = None) -> str:
    """With `take`, only the render that the person was shown."""

    def is_current(reading: Reading, row: Row) -> bool:
        verdict = reading.queue.open.get(row_id)
        topic = verdict.topic if verdict and verdict.needs_approval else None
        return bool(topic and topic.state is TopicState.RENDERED and take in (None, topic.take))

    acted = False

    def plan(reading: Reading) -> Change | None:
        nonlocal acted
        row = reading.row(row_id)
        if row is None or not is_current(reading, row):
            return None
        acted = True
        if Column.APPROVED in reading.sheet.layout.at:
            return Change({row.at: {reading.sheet.layout.at[Column.APPROVED]: True}})
        topic = reading.queue.open[row_id].topic
        app.ledger.topics.approve(row_id, topic.take if topic else 0)
        return None

    app.sheet.edit(plan)
    return (
        f"{row_id} is approved, and goes out in its turn." if acted else f"{row_id} is not waiting for that approval."
    )


def type_status(app: App, row_id: str, word: Word, still_wanted: Callable[[Reading, Row], bool]) -> str:
    return f"{row_id} is set to {word}." if app.sheet.type_status(row_id, word, still_wanted) else SETTLED
