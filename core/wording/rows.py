"""A row's account in words: its note and the answer to `/why`."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from core.model.columns import Column, Names
from core.model.health import Condition, Trouble
from core.model.records import Intent
from core.model.states import IntentState, IntentTrouble
from core.queue.account import Departure, LaneAccount, Prospects, RowAccount, RowStage, Timing
from core.queue.problems import Code, Problem
from core.queue.verdict import Verdict
from core.wording.common import Today, count, quoted, row_name, said_once
from core.wording.notes import LONGEST_REASON, sheet_words, worded


class IntentWords(NamedTuple):
    """What is said of an intent in one state."""

    label: str
    """The word in a table."""
    meaning: str
    heading: str = ""
    """Where the weekly report lists it, if it should not stay in this state for long."""


_UNCONFIRMED = "Uploaded, but the platform has not confirmed it"
INTENT_WORDS = {
    IntentState.PENDING: IntentWords("rendered", "Nothing has been sent yet."),
    IntentState.EXECUTING: IntentWords("uploading", "It is being uploaded."),
    IntentState.UNCERTAIN: IntentWords(
        "uncertain",
        "It may or may not have arrived, so it is not sent again. If it is surely not on the platform, press "
        "Send again under the message about it, or see `sheetcast resolve`.",
        "Uncertain whether it arrived (/why says what to do)",
    ),
    IntentState.SUBMITTED: IntentWords(
        "processing", "It has arrived, and the platform is processing or reviewing it.", _UNCONFIRMED
    ),
    IntentState.VERIFIED: IntentWords("uploaded, not public", "It is uploaded, and not yet public."),
    IntentState.RELEASING: IntentWords("going out", "It is being made public.", _UNCONFIRMED),
    IntentState.RELEASED: IntentWords("out", "It went out."),
    IntentState.FAILED: IntentWords("refused", "It was refused. Type {redo} or {keep} {here}."),
    IntentState.DROPPED: IntentWords("dropped", "A person gave it up. Type {redo} {here} to start again."),
}


def called(row: RowAccount | Verdict) -> str:
    return row_name(row.name[:60], row.number, row.row_id)


def meaning(intent: Intent, names: Names) -> str:
    if intent.state is IntentState.UNCERTAIN and intent.trouble is not IntentTrouble.UNCERTAIN:
        return "The last try got no answer. sheetcast is finding out what became of it, and tells you if it can't."
    return INTENT_WORDS[intent.state].meaning.format_map(sheet_words(names))


def trouble_in_words(trouble: Trouble) -> str:
    if trouble.condition is not Condition.FAILING:
        return trouble.reason
    return f"Three or more have failed one after another, so one is tried now and then. The last was {trouble.reason}"


def note(row: RowAccount, names: Names) -> str:
    """Return our part of the row's note. Lanes are named only where they differ."""
    if row.problem and row.problem.is_noted:
        return worded(row.problem, names)
    # Whoever has stopped a row needs no telling, except of the lanes that have had it already.
    lanes = [lane for lane in row.lanes if lane.is_out or not row.problem]
    texts = {lane.lane: _worded_if_any(row.noted_on(lane), names) for lane in lanes}
    if len(set(texts.values())) == 1:
        return texts.popitem()[1]
    return " ".join(f"{lanes}: {text}" for lanes, text in said_once(texts.items()))


def reason_on(row: RowAccount, lane: LaneAccount, names: Names) -> str:
    """Return why the row is not moving on this lane, for a table."""
    return _worded_if_any(row.why_held_on(lane), names) or (lane.intent.reason if lane.intent else "")


def asked_of_a_person(row: RowAccount, names: Names) -> list[str]:
    asked = []
    if row.to_mend:
        asked.append(worded(row.to_mend, names))
    elif row.has_failed:
        asked.append(note(row, names))
    if row.is_rendered and row.needs_approval:
        asked.append("Approve it, or type {redo}.".format_map(sheet_words(names)))
    return list(filter(None, asked))


def goes_out(timing: Timing, names: Names, today: Today) -> str:
    """Return what follows "It goes out"."""
    match timing.when:
        case Departure.AT_ITS_TIME:
            return today.time(timing.at) if isinstance(timing.at, datetime) else today.day(timing.at or today.now)
        case Departure.AT_ONCE:
            return "as soon as it can"
        case Departure.IN_ITS_TURN:
            return "in its turn, after the rows before it"
        case Departure.AFTER_ITS_LEADER:
            return "right after the lane that it follows"
        case Departure.AFTER_THE_PAUSE:
            return "only after the pause, which /resume ends"
        case Departure.DATED_IN_A_PAUSE:
            return f"only if it is given a new {names[Column.PUBLISH_AT]}, since that falls in a pause"


def why(row: RowAccount, ahead: Prospects, names: Names, today: Today, *, name_lanes: bool) -> str:
    """Return when the row goes out, or what it waits for and what to do, with a line for each matter."""
    lines = list(_where_it_is_out(row, today))
    if row.stage is RowStage.USED:
        lines += _why_used(row, names, is_recorded=bool(lines))
    elif row.stage is RowStage.ON_HOLD:
        lines += _why_on_hold(row, names)
    elif row.problem and not row.problem.is_noted:
        advice = "Type {unused} there to let it go ahead.".format_map(sheet_words(names))
        lines.append(f"{worded(row.problem, names)} {advice}")
    elif row.stage is RowStage.HELD:
        lines.append(note(row, names) or "What was typed is carried out in a few minutes.")
    else:
        lines += _about_its_render(row, ahead, today)
        lines.append(_worded_if_any(row.problem, names))
        by_lane = ((lane.lane, text) for lane in row.lanes for text in _on_lane(lane, ahead, names, today))
        lines += [f"On {lanes}: {text}" if name_lanes else text for lanes, text in said_once(by_lane)]
        lines.append(_how_to_approve(row, names))
    return "\n".join(dict.fromkeys(filter(None, lines)))


def why_unexamined(row: RowAccount, names: Names, *, rows_above: int, is_in_question: bool, has_link: bool) -> str:
    """Return what can be said of a waiting row that has no id yet, or is too far down for a pass to look at."""
    if row.problem:
        return worded(row.problem, names)
    if is_in_question:
        return "It is held with other rows, since it looks like an accident in the sheet. /status says what to do."
    if has_link:
        return f"Its {names[Column.URL]} cell has a link, so it is not published. Clear that cell if it should be."
    place = f", with {count(rows_above, 'waiting row')} above it" if rows_above else ""
    tick = f"\nIt also needs a tick in {names[Column.APPROVED]}." if row.needs_approval else ""
    if row.row_id:
        return f"It is queued{place}. It is too far down for a time. Move it up to hurry it.{tick}"
    return f"It is new{place}. Ask again in a few minutes for its time.{tick}"


def _worded_if_any(problem: Problem | None, names: Names) -> str:
    return worded(problem, names) if problem else ""


def _where_it_is_out(row: RowAccount, today: Today) -> Iterator[str]:
    # A finished topic's releases are not this row's while there is a doubt about which topic the row is.
    is_finished = not any(lane.is_open for lane in row.lanes) and not row.is_rendered
    if row.to_mend and is_finished:
        return
    for lane in row.lanes:
        if lane.intent and lane.is_out:
            yield f"It went out on {lane.lane}, {today.time(lane.intent.changed_at)}. {lane.intent.url}".rstrip()


def _why_used(row: RowAccount, names: Names, *, is_recorded: bool) -> Iterator[str]:
    is_counted_by_its_link = row.problem is not None and row.problem.code is Code.HAS_LINK
    if not is_recorded and not is_counted_by_its_link:
        yield f"It is marked {quoted(row.status)}, so it counts as gone out. {row.url}".rstrip()
    if is_recorded or row.problem:  # Whoever has marked it used needs no advice on how to try again.
        yield note(row, names)


def _why_on_hold(row: RowAccount, names: Names) -> Iterator[str]:
    if row.problem:
        yield note(row, names)
    sentence = "It is on hold: its {status} cell says {typed}. To release it, type {unused} there or send /unhold."
    yield sentence.format_map(sheet_words(names) | {"typed": quoted(row.status)})
    for lane in row.lanes:
        if lane.intent and lane.is_open and lane.intent.going_out:
            yield f"It was already on its way out on {lane.lane}, so look there."


def _about_its_render(row: RowAccount, ahead: Prospects, today: Today) -> Iterator[str]:
    if row.stage is RowStage.RENDERING:
        yield "It is being rendered."
    if row.stage is not RowStage.WAITING:
        return
    if ahead.settles_at:
        until = f"{ahead.settles_at.astimezone(today.zone):%H:%M}"
        yield f"It was just edited, so it is left alone until {until}, in case someone is still typing."
    yield "It is queued, and is rendered when its turn is near."
    if ahead.render_trouble:
        yield f"Rendering has stopped until an operator mends this: {trouble_in_words(ahead.render_trouble)}"


def _on_lane(lane: LaneAccount, ahead: Prospects, names: Names, today: Today) -> Iterator[str]:
    intent, code = lane.intent, lane.held_by.code if lane.held_by else None
    if lane.is_out:
        return
    if lane.held_by and code is not Code.NEEDS_APPROVAL:
        yield worded(lane.held_by, names)
    elif intent and (intent.reason or intent.state is not IntentState.PENDING):
        yield f"{intent.reason[:LONGEST_REASON]} {meaning(intent, names)}".lstrip()
    if lane.is_queued and code is not Code.EARLIER_PART:
        subject = "Once approved, it" if code else "It"
        yield f"{subject} goes out {goes_out(ahead.timings[lane.lane], names, today)}."
    if trouble := ahead.lane_troubles.get(lane.lane):
        yield f"But nothing can be released there at the moment. {trouble_in_words(trouble)}"


def _how_to_approve(row: RowAccount, names: Names) -> str:
    if not row.needs_approval:
        return ""
    tick = f"tick {names[Column.APPROVED]} in the sheet, or " if Column.APPROVED in names.headers else ""
    later = "" if row.is_rendered else ", which comes when it is rendered"
    return f"It needs approval: {tick}press Approve under its video{later}."
