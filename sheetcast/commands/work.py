"""The commands that do the work (`create`, `publish`, `watch`, `run`), and those that steer it as the bot does."""

import logging
import secrets
from datetime import datetime

from core.model.columns import Status
from core.model.failures import Misconfigured
from core.model.lanes import Request
from core.model.report import Report
from core.queue.forecast import releases_ahead
from core.queue.lineup import Supposition
from core.queue.plan import Attempts, Goal, next_actions
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict
from core.wording.common import when
from core.wording.rows import INTENT_WORDS
from publisher.context import ConfiguredLane
from sheetcast.running import passes
from sheetcast.steering import controls, pauses
from sheetcast.steering.requests import ask_for_row
from sheetcast.steering.rows import find_row, name_of, why
from sheetcast.terminal import say
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")


def create(app: App, limit: int | None) -> int:
    return _log_outcome(app, passes.create(app, limit), "Creator", "rendered")


def publish(
    app: App,
    lane: str | None,
    *,
    now: bool,
    row: str | None,
    key: str | None,
    dry_run: bool,
    then_at: str | None,
    look: bool,
) -> int:
    """Run one Publisher pass. `run` gives `look` to learn what is due, and `then_at` to have it wait for a slot."""
    if key is not None and not (now and key.strip()):
        raise Misconfigured("--key goes with --now, and needs a text that names the occasion.")
    if row is not None and not now:
        raise Misconfigured("--row goes with --now.")
    if row is not None:
        return _publish_row(app, row, lane, dry_run=dry_run)
    if look:
        return int(passes.publish(app, []).trouble)
    lanes = app.leading_lanes(lane) if now else app.chosen_lanes(lane)
    if now and lane is None and len(lanes) > 1:
        names = ", ".join(each.name for each in lanes)
        raise Misconfigured(f"Say which lane with --lane: {names}. Or name a video with --row.")
    if dry_run:
        _dry_run(app, lanes, now, key)
        return 0
    report = passes.publish(app, lanes, now=now, key=key, then_at=datetime.fromisoformat(then_at) if then_at else None)
    return _log_outcome(app, report, "Publisher", "released")


def publish_shared(app: App, names: list[str], then_at: str | None) -> int:
    """Run a Publisher that several lanes share under `run`. A lane that has since left the settings is passed over."""
    from sheetcast.running.publishers import HoldUpWatch

    lanes = [lane for lane in app.lanes.values() if lane.name in names]
    moment = datetime.fromisoformat(then_at) if then_at else None
    report = passes.publish(app, lanes, then_at=moment, working_on=HoldUpWatch(say).working_on)
    return _log_outcome(app, report, "Publisher", "released")


def _publish_row(app: App, words: str, lanes: str | None, *, dry_run: bool) -> int:
    """Release one row now, and render it first if need be. It can go out only once, so it needs no key."""
    only = [] if lanes is None else [lane.name for lane in app.chosen_lanes(lanes)]
    if dry_run:
        state = app.sheet.peek()
        row = find_row(state, words)
        say(f"Would ask for {name_of(state, row)} to go out now. As things stand:\n{why(app, state, row)}")
        return 0
    app.sheet.sync()
    state = app.sheet.judge_again()
    row = find_row(state, words)
    asked = ask_for_row(app, row.id, secrets.token_hex(4), only)
    say(asked.answer)
    if not asked.lanes:
        return int(row.word is not Status.USED)
    # The rows that have been asked for are the first to be claimed.
    queue, trouble = app.sheet.latest().queue, False
    if unrendered := sum(bool(verdict.requested) for verdict in queue.waiting):
        trouble = passes.create(app, unrendered).trouble
    report = passes.publish(app, [app.lanes[name] for name in asked.lanes], only_requests=True)
    report.trouble |= trouble
    return _log_outcome(app, report, "Publisher", "released")


def watch(app: App, if_due: bool) -> int:
    from sheetcast.running import weekly

    return int(weekly.watch(app, only_if_due=if_due, show=say).trouble)


def run(app: App, once: bool, after: int | None) -> int:
    """Run one round, or the loop. `after` is the exit code of the loop that this one replaces."""
    from sheetcast.running import loop

    if app.settings.telegram.chat:
        app.require_token()
    # A ledger that can't be opened ends `run` here, at its start. One that goes away later is waited for.
    app.ledger.memos.binding()
    if once:
        return loop.run_once(app)
    return loop.Loop(app, after).run()


def _log_outcome(app: App, report: Report, who: str, verb: str) -> int:
    """Log what a pass did, and return its exit code."""
    paused = " (paused)" if app.ledger.memos.is_anything_paused() else ""
    log.info("%s: %d %s%s.", who, report.done, verb, paused)
    return int(report.trouble)


def _dry_run(app: App, lanes: list[ConfiguredLane], at_once: bool, key: str | None) -> None:
    queue, now = app.sheet.peek().queue, app.clock.now()
    followed = set[str]()
    for configured in sorted(lanes, key=lambda each: bool(each.settings.follows)):
        lane = queue.lanes[configured.name]
        if key and app.ledger.releases.is_met(passes.keyed_slot(app, configured, key)):
            say(f"{lane.name}: would release nothing. This key has had its release.")
            continue
        begun = [action for action in next_actions(queue, lane, now) if action.goal is Goal.FINISH]
        for _, _, verdict, intent, _ in begun:
            say(f"{lane.name}: would look into {verdict.name} ({verdict.row_id}): {INTENT_WORDS[intent.state].label}.")
        attempts = Attempts(tried={action.key for action in begun}, passed_over=set(queue.stalled))
        request = Request("now", lane.destination, lane.name, None) if at_once else None
        actions = next_actions(queue, lane, now, attempts, Supposition(request=request))
        requested = {"now", *(each.key for each in lane.requests)}
        due = [action.verdict for action in actions if action.slot and (action.slot.key in requested or not at_once)]
        for verdict in due:
            say(f"{lane.name}: would release {verdict.name} ({verdict.row_id}).")
            for follower in _followers_in_line(verdict, lane):
                say(f"{follower}: would follow with {verdict.name} ({verdict.row_id}).")
                followed.add(follower)
        if not due and lane.name not in followed:
            say(f"{lane.name}: {_nothing_is_due(queue, lane, now)}")


def _followers_in_line(verdict: Verdict, leader: LaneState) -> list[str]:
    return [lane.name for lane in verdict.lanes.values() if lane.follows == leader.name and verdict.is_queued_on(lane)]


def _nothing_is_due(queue: Queue, lane: LaneState, now: datetime) -> str:
    sentences = ["would release nothing."]
    if lane.is_paused(now):
        sentences.append("Paused.")
    for turn in releases_ahead(queue, now):
        if turn.lane.name == lane.name and turn.at and turn.verdict:
            sentences.append(f"Next: {turn.verdict.name}, {when(turn.at, lane.timetable.zone)}.")
            break
    return " ".join(sentences)


def pause(app: App, lane: str | None, start: str | None, end: str | None) -> int:
    since, until = pauses.read_span(app, start, end)
    say(pauses.pause(app, lane, until, since))
    return 0


def resume(app: App, lane: str | None) -> int:
    say(pauses.resume(app, lane))
    return 0


def confirm(app: App) -> int:
    say(controls.confirm(app))
    return 0


def approve(app: App, row_id: str) -> int:
    if app.sheet.peek().row(row_id) is None:
        raise Misconfigured(f"No single row has the id {row_id!r}. `sheetcast status WORDS` gives a row's id.")
    say(controls.approve(app, row_id))
    return 0
