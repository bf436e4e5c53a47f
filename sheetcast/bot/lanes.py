"""The commands about a lane, or all of them."""

import re
from dataclasses import replace
from itertools import takewhile

from alerts import subjects
from alerts.telegram import Incoming
from core.model.failures import Misconfigured
from core.model.lanes import Request
from core.queue.lineup import lineup
from sheetcast.bot.answer import Answer, NotUnderstood
from sheetcast.running.passes import daily_limit
from sheetcast.steering import controls, pauses
from sheetcast.wiring import App
from sheets.views.renders import called


def lane_called(app: App, words: str) -> str | None:
    return next((name for name in app.lanes if name.casefold() == words.strip().casefold()), None)


def named(app: App, words: str, command: str, *, more: str = "") -> str | None:
    """The lane, or None if there are no words. Any others are refused."""
    if (lane := lane_called(app, words)) or not words.strip():
        return lane
    usage = f"Send {command} alone, or with a lane: {', '.join(app.lanes)}.{more}"
    raise NotUnderstood(f'I don\'t understand "{words.strip()[:60]}". {usage}')


def pause(app: App, incoming: Incoming, words: str) -> Answer:
    which, *end = re.split(r"(?:^|\s)(?:until|till)\b", words, maxsplit=1, flags=re.IGNORECASE)
    lane = named(app, which, "/pause", more=' To set an end, add "until" and a date. For one row, use /hold.')
    try:
        until = pauses.read_end(app, end[0].strip()) if end else None
    except Misconfigured as unclear:
        raise NotUnderstood(str(unclear)) from None
    return Answer(pauses.pause(app, lane, until))


def resume(app: App, incoming: Incoming, words: str) -> Answer:
    return Answer(pauses.resume(app, named(app, words, "/resume", more=" To resume later, send /pause until DATE.")))


def publish(app: App, incoming: Incoming, words: str) -> Answer:
    name = named(app, words, "/publish", more=" It releases the next video in line, which /next shows.")
    if not name and len(app.lanes) > 1:
        raise NotUnderstood(f"Say which lane: {', '.join(f'/publish {name}' for name in app.lanes)}")
    chosen, now = app.lane(name), app.clock.now()
    key = f"bot {app.telegram.bot_id} {incoming.chat} {incoming.message_id}"
    if app.ledger.releases.is_met(key):
        return Answer(controls.SETTLED)
    queue = app.sheet.peek().queue
    lane, request = queue.lanes[chosen.name], Request(key, chosen.destination, chosen.name, None)
    if lane.is_paused(now):
        return Answer(f"{lane.name} is paused. Send /resume first.")
    if reached := daily_limit(app, lane, key):
        return Answer(reached)
    requests = lane.requests if any(other.key == key for other in lane.requests) else [*lane.requests, request]
    turns = takewhile(
        lambda turn: turn.slot, lineup(replace(lane, requests=requests), queue.verdicts, now, queue.stalled)
    )
    if not (verdict := next((turn.verdict for turn in turns if turn.slot and turn.slot.key == key), None)):
        return Answer(f"Nothing {'else ' * bool(lane.requests)}is ready to go out. /status says what is waiting.")
    replied = subjects.recall(app.ledger, incoming.reply_to)
    row = called(verdict)
    if replied and replied.row_id != verdict.row_id:
        raise NotUnderstood(
            f"/publish releases the next in line, and that is another video: {row}. Move your row above it."
        )
    app.ledger.releases.request(request._replace(row_id=verdict.row_id))
    return Answer(f"Releasing on {lane.name}: {row}", about=subjects.subject_now(verdict.row_id, verdict.topic))
