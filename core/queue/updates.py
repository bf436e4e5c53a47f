"""A row that is out, against what went out: what `update` would change, and what became of the last one."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from core.model import posted
from core.model.columns import Word
from core.model.records import Intent
from core.model.states import IntentState
from core.queue.facts import Known, Policy, RowFacts
from core.queue.links import posts_in, typed_by_a_person
from core.queue.notes import Notes
from core.queue.verdict import Verdict

NOTED_FOR = timedelta(days=30)
"""So long after a release, an edit gets a note. `update` itself works on any row."""


def judge_released(verdict: Verdict, row: RowFacts, known: Known, policy: Policy, notes: Notes, now: datetime) -> None:
    """Adds to a verdict that takes the row for its topic."""
    asks = row.word is Word.UPDATE and verdict.status in (Word.USED, Word.CLAIMED, Word.FAILED)
    released = [intent for intent in verdict.intents if intent.state is IntentState.RELEASED]
    if asks and not released and verdict.status is Word.USED:
        verdict.problem = notes.nothing_to_update
    elif asks and released and row.content is None:
        verdict.status, verdict.problem = None, row.problem  # The word stays until the row can be read.
    if not released or row.content is None or verdict.topic is None:
        return
    if verdict.status is not Word.CLAIMED and _links_elsewhere(row, released):
        if asks:
            verdict.status, verdict.problem = None, notes.update_of_another_link(released[0])
        return
    cells = posted.cells_of(row.content, verdict.topic.render)
    for intent in released:
        lane = policy.routing.serving(intent.destination, intent.lane)
        waiting = [u.cells for u in known.updates if (u.row_id, u.destination) == (row.id, intent.destination)]
        if asks and lane and cells not in waiting:
            verdict.updates.append((intent, cells))
        # While it is rendered anew, the words that the renderer gave are not there to compare.
        is_recent = verdict.topic.render and now - intent.changed_at <= NOTED_FOR
        changed = list(posted.changed(intent, cells, lane.cells)) if lane and is_recent else []
        if lane and (cells in waiting or asks):
            verdict.lane_problems[intent.destination] = notes.updating(intent)
        elif changed or intent.reason:
            verdict.lane_problems[intent.destination] = notes.edited(changed, intent)
        elif asks:
            verdict.lane_problems[intent.destination] = notes.no_lane_to_update(intent)


def _links_elsewhere(row: RowFacts, released: Sequence[Intent]) -> bool:
    """It has a post's link and none of its own, as when ids have moved between rows that share a topic."""
    links = posts_in(row.url)
    return bool(links) and all(typed_by_a_person(link, released) for link in links)
