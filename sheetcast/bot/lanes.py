"""The commands about some lanes, or all of them."""

import re

from alerts import subjects
from alerts.telegram import Incoming
from core.model.failures import Misconfigured
from core.model.lanes import Request
from core.queue.forecast import row_for_request
from core.queue.state import LaneState, Queue
from core.wording import bot as wording
from core.wording import steering
from core.wording.rows import called
from sheetcast.bot.answer import Answer, NotCarriedOut
from sheetcast.running.passes import daily_limit
from sheetcast.steering import pauses
from sheetcast.wiring import App

_FROM = re.compile(r"(?:^|\s)from\b", re.IGNORECASE)
_UNTIL = re.compile(r"(?:^|\s)(?:until|till)\b", re.IGNORECASE)
_UNTIL_OR_TO = re.compile(r"(?:^|\s)(?:until|till|to)\b", re.IGNORECASE)


def optional_lanes(app: App, words: str, command: str) -> str | None:
    """Return the words for lanes that follow a command, or None if nothing does. Any other words are refused."""
    if not words.strip():
        return None
    if not app.lanes_meant(words):
        raise NotCarriedOut(wording.not_a_lane(words.strip(), command, [*app.lanes, *app.settings.sheet.lane_words]))
    return words.strip()


def occasion_of(app: App, incoming: Incoming) -> str:
    """Return a name for this message, by which a command that is delivered twice is carried out once."""
    return f"bot {app.telegram.bot_id} {incoming.chat} {incoming.message_id}"


def pause(app: App, incoming: Incoming, words: str) -> Answer:
    lane_words, start = _split(_FROM, words)
    if start is None:
        lane_words, end = _split(_UNTIL, lane_words)
    else:
        start, end = _split(_UNTIL_OR_TO, start)
    lanes = optional_lanes(app, lane_words, "pause")
    try:
        since, until = pauses.read_span(app, start, end)
    except Misconfigured as unclear:
        raise NotCarriedOut(str(unclear)) from None
    return Answer(pauses.pause(app, lanes, until, since))


def _split(word: re.Pattern[str], text: str) -> tuple[str, str | None]:
    before, *after = word.split(text, maxsplit=1)
    return before, after[0] if after else None


def resume(app: App, incoming: Incoming, words: str) -> Answer:
    return Answer(pauses.resume(app, optional_lanes(app, words, "resume"), occasion_of(app, incoming)))


def publish_next(app: App, incoming: Incoming, words: str) -> Answer:
    """Ask for the next video in line to be released, on each lane that is named."""
    named = optional_lanes(app, words, "publish")
    lanes = app.leading_lanes(named)
    if named is None and len(lanes) > 1:
        raise NotCarriedOut(wording.which_lane_to_publish(lane.name for lane in lanes))
    queue, key = app.sheet.peek().queue, occasion_of(app, incoming)
    if len(lanes) == 1:
        return _ask_for_next(app, queue, queue.lanes[lanes[0].name], key)
    answers = [_ask_for_next(app, queue, queue.lanes[lane.name], f"{key} {lane.name}") for lane in lanes]
    return Answer("\n".join(dict.fromkeys(answer.text for answer in answers)))


def _ask_for_next(app: App, queue: Queue, lane: LaneState, key: str) -> Answer:
    now, request = app.clock.now(), Request(key, lane.destination, lane.name, None)
    if app.ledger.releases.is_met(key):
        return Answer(steering.SETTLED)
    if lane.is_paused(now):
        return Answer(steering.lane_is_paused(lane.name))
    if reached := daily_limit(app, lane, key):
        return Answer(reached)
    verdict = row_for_request(queue, lane, request, now)
    if verdict is None and lane.leader:
        return Answer(wording.follower_has_nothing_of_its_own(lane.name, lane.leader.name))
    if verdict is None:
        return Answer(wording.NOTHING_ELSE_IS_READY if lane.requests else wording.NOTHING_IS_READY)
    app.ledger.releases.request(request._replace(row_id=verdict.row_id))
    about = subjects.subject_now(verdict.row_id, verdict.topic)
    return Answer(wording.releasing(lane.name, called(verdict)), about=about)
