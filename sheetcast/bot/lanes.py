"""The commands about a lane, or all of them."""

import re

from alerts import subjects
from alerts.telegram import Incoming
from core.model.failures import Misconfigured
from core.model.lanes import Request
from core.queue.forecast import row_for_request
from core.wording import bot as wording
from core.wording.rows import called
from core.wording.steering import SETTLED
from sheetcast.bot.answer import Answer, NotCarriedOut
from sheetcast.running.passes import daily_limit
from sheetcast.steering import pauses
from sheetcast.wiring import App

_UNTIL = re.compile(r"(?:^|\s)(?:until|till)\b", re.IGNORECASE)


def find_lane(app: App, words: str) -> str | None:
    """Return the name of the lane that these words spell, in any case."""
    return next((name for name in app.lanes if name.casefold() == words.strip().casefold()), None)


def optional_lane(app: App, words: str, command: str) -> str | None:
    """Return the lane that follows a command, or None if nothing does. Any other words are refused."""
    lane = find_lane(app, words)
    if lane is None and words.strip():
        raise NotCarriedOut(wording.not_a_lane(words.strip(), command, app.lanes))
    return lane


def pause(app: App, incoming: Incoming, words: str) -> Answer:
    lane_words, *end = _UNTIL.split(words, maxsplit=1)
    lane = optional_lane(app, lane_words, "pause")
    try:
        until = pauses.read_end(app, end[0].strip()) if end else None
    except Misconfigured as unclear:
        raise NotCarriedOut(str(unclear)) from None
    return Answer(pauses.pause(app, lane, until))


def resume(app: App, incoming: Incoming, words: str) -> Answer:
    return Answer(pauses.resume(app, optional_lane(app, words, "resume")))


def publish(app: App, incoming: Incoming, words: str) -> Answer:
    """Ask for the next video in line to be released. The message is the request's key, so it is met only once."""
    name = optional_lane(app, words, "publish")
    if not name and len(app.lanes) > 1:
        raise NotCarriedOut(wording.which_lane_to_publish(app.lanes))
    chosen, now = app.lane(name), app.clock.now()
    key = f"bot {app.telegram.bot_id} {incoming.chat} {incoming.message_id}"
    if app.ledger.releases.is_met(key):
        return Answer(SETTLED)
    queue = app.sheet.peek().queue
    lane, request = queue.lanes[chosen.name], Request(key, chosen.destination, chosen.name, None)
    if lane.is_paused(now):
        return Answer(wording.lane_is_paused(lane.name))
    if reached := daily_limit(app, lane, key):
        return Answer(reached)
    verdict = row_for_request(queue, lane, request, now)
    if verdict is None:
        return Answer(wording.NOTHING_ELSE_IS_READY if lane.requests else wording.NOTHING_IS_READY)
    replied = subjects.recall(app.ledger, incoming.reply_to)
    row = called(verdict)
    if replied and replied.row_id != verdict.row_id:
        raise NotCarriedOut(wording.another_row_is_next(row))
    app.ledger.releases.request(request._replace(row_id=verdict.row_id))
    return Answer(wording.releasing(lane.name, row), about=subjects.subject_now(verdict.row_id, verdict.topic))
