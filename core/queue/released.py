"""A row that is out, against what went out: what `update` would change, and what became of the last one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from core.model import posted
from core.model.columns import Column, Status
from core.model.content import Content, Render
from core.model.lanes import LaneRules
from core.model.posted import Cells
from core.model.records import Intent, Topic
from core.model.states import IntentState
from core.queue.facts import LedgerFacts, Policy, RowFacts
from core.queue.links import posts_in, typed_by_a_person
from core.queue.problems import Code, Problem
from core.queue.verdict import Verdict

NOTED_FOR = timedelta(days=30)
"""So long after a release, any edit gets a note. After that only the privacy does, though `update` works on any row."""


def judge_released(verdict: Verdict, row: RowFacts, known: LedgerFacts, policy: Policy, now: datetime) -> Verdict:
    """Add to the verdict on a row that is taken for its topic."""
    asks_update = row.word is Status.UPDATE and verdict.status_to_write is not None
    released = [intent for intent in verdict.intents if intent.state is IntentState.RELEASED]
    if not released:
        has_no_record = asks_update and verdict.status_to_write is Status.USED
        return verdict.held(Problem(Code.NO_RECORD_TO_UPDATE)) if has_no_record else verdict
    if verdict.status_to_write is not Status.CLAIMED and links_elsewhere(row.url, released):
        return _with_another_link(verdict, row, released, asks_update=asks_update)
    topic = verdict.topic
    if row.content is None or topic is None:
        # The word stays until the row can be read.
        return replace(verdict, status_to_write=None, problem=row.problem) if asks_update else verdict
    for intent in released:
        render = _render_behind(intent, topic)
        lane = policy.routing.serving(intent.destination, intent.lane)
        cells = posted.cells_of(row.content.on_lane(lane.name if lane else intent.lane), render)
        is_waiting = posted.Update(row.id, intent.destination, cells) in known.updates
        if asks_update and lane and not is_waiting:
            verdict = replace(verdict, updates=[*verdict.updates, (intent, cells)])
        is_recent = _is_recent(intent, render, now)
        changed = _as_typed(_changed_cells(intent, cells, lane, is_recent=is_recent), row.content, lane)
        if problem := _remark(intent, lane, changed, is_updating=asks_update or is_waiting):
            verdict = verdict.with_lane_problem(intent.destination, problem)
    return verdict


def links_elsewhere(url: str, released: Sequence[Intent]) -> bool:
    """Say whether a `url` cell has a post's link, and none of these intents' own."""
    links = posts_in(url)
    return bool(links) and all(typed_by_a_person(link, released) for link in links)


def _with_another_link(verdict: Verdict, row: RowFacts, released: Sequence[Intent], *, asks_update: bool) -> Verdict:
    """Ids may have moved between rows that share a topic, or another tool may have published the row again."""
    if asks_update:
        own = released[0].url or released[0].lane
        return replace(verdict, status_to_write=None).held(Problem(Code.UPDATE_OF_ANOTHER_LINK, text=own))
    links = [intent.url for intent in released if posts_in(intent.url)]
    had_our_link = verdict.topic is not None and verdict.topic.shown_in_sheet and bool(links)
    if had_our_link and row.word is Status.USED and verdict.problem is None:
        return verdict.held(Problem(Code.LINK_REPLACED, text=links[0]))
    return verdict


def _render_behind(released: Intent, topic: Topic) -> Render | None:
    """Return the render whose words went out with this intent. A file fetched since brings an adopted video none."""
    if topic.back_catalogue is None:
        return topic.render
    return (topic.render or topic.back_catalogue.first_render) if released.media_sha256 else None


def _is_recent(intent: Intent, render: Render | None, now: datetime) -> bool:
    """Say whether any edit is worth a note. With no render, the words that the renderer gave can't be compared."""
    return render is not None and now - intent.changed_at <= NOTED_FOR


def _changed_cells(intent: Intent, cells: Cells, lane: LaneRules | None, *, is_recent: bool) -> list[Column]:
    """Return the changed cells that are worth a note. Whoever hides a video must hear how, whatever its age."""
    if lane is None:
        return []
    if posted.has_record(intent):
        changed = posted.changed(intent, cells, lane.cells)
        return [cell for cell in changed if is_recent or cell is Column.PRIVACY]
    wanted = cells[Column.PRIVACY]
    hides_it = wanted in ("private", "unlisted") and posted.assumed(intent, cells)[Column.PRIVACY] != wanted
    return [Column.PRIVACY] if hides_it and Column.PRIVACY in lane.cells else []


def _as_typed(changed: list[Column], content: Content, lane: LaneRules | None) -> list[Column | str]:
    """Name the lane's own caption column in place of the cells that it stands in for."""
    own = content.lane_captions.get(lane.name) if lane else None
    return [own.header if own and cell in (Column.CAPTION, Column.DESCRIPTION) else cell for cell in changed]


def _remark(
    intent: Intent, lane: LaneRules | None, changed: list[Column | str], *, is_updating: bool
) -> Problem | None:
    """Return what there is to say of one lane. The intent's reason is what the last update left undone."""
    if lane and is_updating:
        return Problem(Code.UPDATING, text=intent.reason if intent.setbacks else "")
    if changed:
        return Problem(Code.EDITED, cells=changed, text=intent.reason)
    if intent.reason:
        return Problem(Code.NOT_ALL_UPDATED, text=intent.reason)
    return Problem(Code.NO_LANE_TO_UPDATE, lanes=[intent.lane]) if is_updating else None
