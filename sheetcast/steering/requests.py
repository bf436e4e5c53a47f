"""Asking for one particular row to go out now, from the chat or at a terminal."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from core.model.columns import AT_REST
from core.model.lanes import REQUEST_LIFE, KeyPrefix, Request
from core.queue.problems import Problem
from core.queue.row_lanes import named_lanes
from core.queue.state import LaneState
from core.queue.verdict import Verdict
from core.wording import steering as wording
from sheetcast.running.passes import daily_limit
from sheetcast.steering.rows import name_of, why
from sheetcast.wiring import App
from sheets.cells.rows import Row
from sheets.read import SheetState


class Asked(NamedTuple):
    """What came of asking for a row."""

    answer: str
    lanes: Collection[str] = ()
    """The lanes on which it is now to go out."""


def ask_for_row(app: App, row_id: str, occasion: str, only: Collection[str] = ()) -> Asked:
    """Ask for a row on all its lanes, or on `only` these and their followers. One occasion is met once.

    The requests are made before it is known whether they can be met, since they lift what the row's date holds.
    """
    releases, now, state = app.ledger.releases, app.clock.now(), app.sheet.latest()
    row = state.row(row_id)
    if row is None:
        return Asked(wording.ROW_IS_GONE)
    lanes = _lanes_of(app, state, row, only)
    requests = {lane.name: _request(lane, row_id, occasion) for lane in lanes}
    if any(releases.is_met(request.key) for request in requests.values()):
        return Asked(wording.SETTLED)
    obstacles = {lane.name: _obstacle(app, lane, requests[lane.name], now) for lane in lanes}
    with app.ledger.transaction():
        for earlier in releases.open_requests():
            if earlier.names_its_row and earlier.row_id == row_id and earlier.lane in requests:
                releases.withdraw(earlier.key)
        for name, request in requests.items():
            if not obstacles[name]:
                releases.request(request)
    verdict = app.sheet.sync().queue.verdict_on(row_id)
    going = _lanes_that_take_it(verdict) if verdict else []
    if in_vain := [request for name, request in requests.items() if name not in going and not obstacles[name]]:
        for request in in_vain:
            releases.withdraw(request.key)
        app.sheet.sync()
    return Asked(_answer(app, row_id, going, obstacles, now), going)


def _lanes_of(app: App, state: SheetState, row: Row, only: Collection[str]) -> list[LaneState]:
    named = named_lanes(state.sheet.cells.lanes(row), app.routing)
    if isinstance(named, Problem) or row.word in AT_REST:
        return []
    return [state.queue.lanes[lane.name] for lane in named if not only or lane.name in only or lane.follows in only]


def _request(lane: LaneState, row_id: str, occasion: str) -> Request:
    return Request(f"{KeyPrefix.ROW}{row_id} {lane.name} {occasion}", lane.destination, lane.name, row_id)


def _obstacle(app: App, lane: LaneState, request: Request, now: datetime) -> str:
    """Return why the lane can release nothing now, or an empty text if it can."""
    if lane.is_paused(now):
        return wording.lane_is_paused(lane.name)
    return daily_limit(app, lane, request.key)


def _lanes_that_take_it(verdict: Verdict) -> list[str]:
    """Return the lanes on which the request can be met. A follower's can only be met after its leader's."""
    queued = {there: lane.name for there, lane in verdict.lanes.items() if verdict.is_queued_on(lane)}
    asked = {there: name for there, name in queued.items() if there in verdict.requested}
    return [
        name
        for there, name in asked.items()
        if not verdict.awaits_leader(there) or verdict.leads[there].destination in asked
    ]


def _answer(app: App, row_id: str, going: list[str], obstacles: dict[str, str], now: datetime) -> str:
    state = app.sheet.judge_again()
    row, verdict = state.row(row_id), state.queue.verdict_on(row_id)
    if row is None:
        return wording.ROW_IS_GONE
    name, in_the_way = name_of(state, row), [obstacle for obstacle in obstacles.values() if obstacle]
    if not going or verdict is None:
        return "\n".join([f"{wording.NOT_RELEASED}: {name}", *(in_the_way or [why(app, state, row)])])
    lines = [wording.releasing_row(verdict, name, going, now + REQUEST_LIFE, app.settings.timezone), *in_the_way]
    is_held_somewhere = verdict.to_mend or any(destination in verdict.after for destination in verdict.requested)
    return "\n".join([*lines, why(app, state, row)] if is_held_somewhere else lines)
