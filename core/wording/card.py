"""A row's account as a card: the words that go out, and under them how the take stands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from shlex import quote

from core.model.alert import ButtonAction
from core.model.card import Card, Span
from core.model.columns import Column, Names, Status
from core.model.content import Content
from core.model.states import IntentState, TopicState
from core.queue.account import Departure, LaneAccount, Prospects, RowAccount, RowStage
from core.queue.problems import Code
from core.wording.common import Today, count
from core.wording.notes import worded

Line = Sequence[Span]
Fields = list[tuple[str, str]]
"""The words of a video, each after its header. The main text has no header."""

BUTTONS = (("Approve", ButtonAction.APPROVE), ("Change", ButtonAction.CHANGE), ("Skip", ButtonAction.HOLD))
NOT_ATTACHED = "The video could not be attached."
NOT_A_VIDEO = "It is not a video, and can't be shown here."
WORDS_ARE_ABOVE = "Its words are in the message above."
WORDS_ARE_CUT = "Some of these are cut short. The sheet has them whole."
_LONGEST_TOPIC = 150
_SAID_ELSEWHERE = (Code.NEEDS_APPROVAL, Code.WAITS_FOR_LEADER, Code.LANE_NOT_NAMED)
_ENDS = {
    IntentState.FAILED: "Refused",
    IntentState.DROPPED: "Given up",
    IntentState.UNCERTAIN: "May or may not have arrived",
}
_NO_TIME = {
    Departure.AT_ONCE: "Going out now",
    Departure.IN_ITS_TURN: "In its turn",
    Departure.AFTER_THE_PAUSE: "After the pause",
    Departure.DATED_IN_A_PAUSE: "Not on its date, which is in a pause",
}


@dataclass(frozen=True)
class CardStyle:
    """What the words of every card depend on."""

    names: Names
    today: Today
    platforms: Mapping[str, str]
    """What to call each lane, by its name."""


def words_of(content: Content, names: Names) -> Fields:
    """Return all that goes out besides the title, with nothing said twice."""
    topic = " ".join(content.topic.split())
    fields = [("", content.description or content.caption)]
    if content.description and content.caption != content.description:
        fields.append((names[Column.CAPTION], content.caption))
    if len(content.title) > _LONGEST_TOPIC:
        fields.insert(0, (names[Column.TITLE], content.title))
    fields += content.lane_captions.values()
    fields.append((names[Column.TAGS], ", ".join(content.tags)))
    return [(header, text) for header, text in fields if text and (header or text != topic)]


def title_of(content: Content, names: Names) -> str:
    """Return the title, and under it the topic unless the title has that."""
    topic, title = " ".join(content.topic.split()), content.title[:_LONGEST_TOPIC]
    if topic[:_LONGEST_TOPIC] in title:
        return title
    return f"{title}\n{names[Column.TOPIC]}: {topic[:_LONGEST_TOPIC]}"


def is_replaced(card: Card, row: RowAccount) -> bool:
    assert row.topic
    return row.topic.take != card.take or row.topic.state in (TopicState.WAITING, TopicState.RENDERING)


def news(card: Card, row: RowAccount, style: CardStyle) -> list[Line]:
    """Return what has become of the take: who approved it, and where it is out."""
    lines = [[Span(sentence)] for sentence in _decisions(card, row, style.names)]
    out = [lane for lane in row.lanes if lane.is_out]
    if out:
        first = min(lane.intent.changed_at for lane in out if lane.intent)
        lines.append([Span(f"Out {style.today.time(first)} · "), *links(out, style)])
    return list(lines)


def _decisions(card: Card, row: RowAccount, names: Names) -> Iterator[str]:
    assert row.topic
    if is_replaced(card, row):
        person = card.who_chose(ButtonAction.REDO)
        yield f"{person} asked for another take." if person else "Replaced by another take."
        return
    may_go_out = row.stage is RowStage.ON_ITS_WAY and not row.needs_approval
    if person := card.who_chose(ButtonAction.APPROVE):
        yield f"Approved by {person}"
    elif card.request and (may_go_out or row.topic.state is TopicState.DONE):
        yield "Approved"
    if row.stage is RowStage.ON_HOLD:
        person = card.who_chose(ButtonAction.HOLD)
        skipped = f"Skipped by {person}. " if person else ""
        yield f"{skipped}It is on {names[Status.HOLD]}. Reply /unhold to bring it back."
    elif row.topic.state is TopicState.CLOSED:
        yield f"Marked as {names[Status.USED]} in the sheet, so it won't be sent."


def links(lanes: Sequence[LaneAccount], style: CardStyle) -> list[Span]:
    """Return the names of these platforms, each with its link behind it."""
    spans: list[Span] = []
    for lane in lanes:
        url = lane.intent.url if lane.intent else ""
        spans += [Span(", "), Span(_platform(lane, style), url if url.startswith("http") else "")]
    return spans[1:]


def what_is_to_come(card: Card, row: RowAccount, ahead: Prospects | None, style: CardStyle) -> list[Line]:
    """Return one line of when and where, and then what keeps the take from any lane."""
    assert row.topic
    if is_replaced(card, row) or row.stage is RowStage.ON_HOLD or row.topic.state is TopicState.CLOSED:
        return []
    times: dict[str, list[str]] = {}
    obstacles: dict[str, list[str]] = {}
    for lane in (lane for lane in row.lanes if not lane.is_out):
        if obstacle := _obstacle(lane, style.names):
            obstacles.setdefault(obstacle, []).append(style.platforms.get(lane.lane, lane.lane))
        elif time := _time_on(lane, row, ahead, style):
            times.setdefault(time, []).append(_platform(lane, style))
    lines = ["; ".join(f"{time} · {', '.join(platforms)}" for time, platforms in times.items())]
    lines.append(worded(row.problem, style.names) if row.problem else "")
    lines += [f"{', '.join(platforms)}: {obstacle}" for obstacle, platforms in obstacles.items()]
    return [[Span(line)] for line in lines if line]


def _obstacle(lane: LaneAccount, names: Names) -> str:
    intent = lane.intent
    # An upload that a worker has in hand is uncertain only for the moment.
    if intent and intent.state in _ENDS and not intent.leased:
        return f"{_ENDS[intent.state]}. Reply /why for more."
    return worded(lane.held_by, names) if lane.held_by and lane.held_by.code not in _SAID_ELSEWHERE else ""


def _time_on(lane: LaneAccount, row: RowAccount, ahead: Prospects | None, style: CardStyle) -> str:
    timings, today = ahead.timings if ahead else {}, style.today
    timing = timings.get(lane.lane)
    if timing is None:
        return "On its way" if lane.intent and lane.intent.in_flight else ""
    if timing.when is Departure.AFTER_ITS_LEADER:
        if lane.follows not in timings:
            return f"After {style.platforms.get(lane.follows, lane.follows)}"
        timing = timings[lane.follows]
    if timing.at:
        return today.time(timing.at) if isinstance(timing.at, datetime) else today.day(timing.at)
    if timing.when is Departure.AT_ONCE and row.needs_approval:
        return "Once approved"
    return _NO_TIME[timing.when]


def _platform(lane: LaneAccount, style: CardStyle) -> str:
    name = style.platforms.get(lane.lane, lane.lane)
    return name if lane.audience in ("", "public") else f"{name} ({lane.audience})"


def how_to_approve_without_buttons(row_id: str, names: Names) -> str:
    command = f"`sheetcast approve {quote(row_id)}`"
    if Column.APPROVED in names.headers:
        return f"Ready for approval. Tick {names[Column.APPROVED]}, or run {command}."
    return f"Ready for approval. Run {command}."


def smaller_copy(seconds: float | None) -> str:
    """Say that the video was made smaller, and how much of it there is if it was cut as well."""
    if seconds:
        return f"This is a smaller copy of the first {seconds // 60:.0f} minutes."
    return "This is a smaller copy."


def with_the_original(remark: str, link: str) -> str:
    return f"{remark} The original: {link}"


def many_are_out(videos: int) -> str:
    return f"Out now: {count(videos, 'video')}"


def the_rest_are_out_too(videos: int) -> str:
    return f"The Published tab has the other {videos:,}."


# The sample that `init` sends

SAMPLE_PRESS = "sample"
"""The data of the sample's buttons."""
SAMPLE_TITLE = "A sample card"
SAMPLE_WORDS = "Each video comes like this, with its title and words. This one used no topic, and is posted nowhere."
SAMPLE_WAS_PRESSED = "That is only the sample. A real card's buttons work the same way."


# Answering a card

WHAT_SHOULD_CHANGE = "What should change"
JUST_TRY_AGAIN = "Just try again"
QUESTION_IS_UNKNOWN = "I've lost track of that question. Press Change again, and reply to the new one."
FEEDBACK_MUST_BE_TEXT = "Send what should change as a new reply, in text."
FEEDBACK_IS_FOR_OPERATORS = "Only operators can ask for another take. Ask one of them."
DONE = {ButtonAction.APPROVE: "Approved", ButtonAction.HOLD: "Skipped", ButtonAction.REDO: "Making another take"}
_CHOICES = {ButtonAction.APPROVE: "Approve", ButtonAction.HOLD: "Skip", ButtonAction.REDO: "another take"}


def question(topic: str, *, takes_feedback: bool) -> str:
    asked = f'{WHAT_SHOULD_CHANGE} in "{" ".join(topic.split())[:100]}"?'
    if takes_feedback:
        return f"{asked} Reply here, or press {JUST_TRY_AGAIN}."
    return f"{asked} It is made from its cells alone, so change them in the sheet, or press {JUST_TRY_AGAIN}."


def choice_in_the_history(person: str, action: ButtonAction) -> str:
    return f"{person} chose {_CHOICES[action]} in the chat."
