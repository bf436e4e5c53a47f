"""`/add`: one topic a line, after a lane if there is one."""

import hashlib
import re

from alerts import subjects
from alerts.telegram import Incoming
from alerts.text import bulleted
from core.model.text import visible
from sheetcast.bot.answer import Answer, NotUnderstood
from sheetcast.bot.lanes import lane_called
from sheetcast.steering import controls, explain
from sheetcast.wiring import App

MAX_TOPIC = 2000


def add(app: App, incoming: Incoming, words: str) -> Answer:
    lane, rest = _split_lane(app, words)
    topics = [topic for line in rest.splitlines() if (topic := visible(re.sub(r"^\s*[-*•–]\s+", "", line)))]
    if not topics or max(map(len, topics)) > MAX_TOPIC:
        raise NotUnderstood(f"Send /add and then the topics, one a line, each of at most {MAX_TOPIC:,} characters.")
    request = f"{app.telegram.bot_id} {incoming.chat} {incoming.message_id}"
    ids = ["tg" + hashlib.sha256((request + f" {n}" * bool(n)).encode()).hexdigest()[:10] for n in range(len(topics))]
    reading = controls.add_topics(app, dict(zip(ids, topics, strict=True)), lane)
    added = "Added" + f" for {lane}" * bool(lane)
    if len(ids) == 1:
        return Answer(controls.told(app, ids[0], added), about=subjects.Subject(ids[0]))
    lines = []
    for row in filter(None, map(reading.row, ids)):
        problem = verdict.to_mend if (verdict := explain.verdict_of(reading, row)) else None
        lines.append(
            explain.name_of(reading, row) + (f" Held: {problem.worded(reading.queue.names)}" if problem else "")
        )
    return Answer("\n".join([f"{added} ({len(ids)}):", *bulleted(lines, 30)]))


def _split_lane(app: App, words: str) -> tuple[str | None, str]:
    """The lane, or the sheet's word for several, stands beside the command, alone or before a colon."""
    first, _, below = words.partition("\n")
    name, _, beside = first.partition(":")
    words_for_lanes = (word for word in app.settings.sheet.lane_words if word.casefold() == name.strip().casefold())
    if lane := lane_called(app, name) or next(words_for_lanes, None):
        return lane, f"{beside}\n{below}"
    if len(app.lanes) > 1 and (lane := lane_called(app, first.partition(" ")[0])):
        raise NotUnderstood(
            f"Is {lane} the lane, or part of the topic? For the lane, put a colon after it: /add {lane}: TOPIC. "
            "Otherwise put the topic on a new line under /add."
        )
    return None, words
