"""The verdict on one row, from its status word and its topic's state.

The ledger wins on what has happened. People win on what hasn't. Each rule returns its verdict, and the first that
applies decides, so the order of the rules decides the note.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from core.model.columns import AT_REST, Column, Status
from core.model.content import Content
from core.model.memory import OWN_COLUMN, UNKNOWN_PAST, LastSeen, is_same_topic
from core.model.objection import unforeseen
from core.model.records import Claim, Topic
from core.model.states import IntentState, TopicState
from core.queue.back_catalogue import judge_added_lanes, missing_file
from core.queue.facts import LedgerFacts, Policy, RowFacts
from core.queue.identity import Identities
from core.queue.links import posts_in, unexplained
from core.queue.made_from import changed_cells, record_of_cells
from core.queue.problems import Code, OtherRow, Problem
from core.queue.released import judge_released
from core.queue.row_lanes import different_videos, follow_lanes, route, wanted_lanes
from core.queue.verdict import RowAction, Verdict

_WRITTEN_BY_US = (Status.UNUSED, Status.CLAIMED, Status.FAILED)


class RowRules:
    """The rules for a row by itself. Each method takes the verdict so far, and returns the verdict."""

    def __init__(self, known: LedgerFacts, policy: Policy, identities: Identities, now: datetime) -> None:
        self._known, self._policy, self._identities, self._now = known, policy, identities, now

    def judge(self, row: RowFacts) -> Verdict:
        if self._identities.is_a_copy(row):
            return Verdict(row, problem=self._identities.repeated_id(row))
        topic, past = self._known.topics.get(row.id), self._past(row)
        intents, requested = self._known.intents.get(row.id, ()), self._known.requested.get(row.id, ())
        verdict = given = Verdict(row, topic, intents, requested=requested, last_seen=past)
        if past and past.approval_lapsed:
            row = replace(row, approved=False) if row.approved else row
            verdict = replace(verdict, row=row, topic=topic and replace(topic, approved=False))
        try:
            verdict = self._with_what_is_out(self._by_state(verdict, row), row)
        except Exception as error:  # One row must not stop the others.
            verdict = verdict.held(Problem.from_objection(unforeseen(error)))
        if past and past.approval_lapsed and verdict.needs_approval:
            verdict = _asked_for_approval_again(verdict, given)
        elif past and past.has_a_lapsed_tick and not past.is_in_question:
            # Only the ledger knows of the lapse, so the tick would count again after a rebuild.
            verdict = replace(verdict, clear_approval=True)
        is_unattended = topic is not None and topic.state is TopicState.RENDERING and not topic.leased
        return replace(verdict, action=RowAction.ABANDON) if is_unattended and verdict.content is None else verdict

    def _with_what_is_out(self, verdict: Verdict, row: RowFacts) -> Verdict:
        """Add what the row asks for on the lanes that have had it."""
        topic, past = verdict.topic, self._past(row)
        # What keeps a row from its other lanes must not keep it from being corrected or taken down where it is out.
        updates_a_part = row.word is Status.UPDATE and verdict.status_to_write in _WRITTEN_BY_US
        is_kept = row.word is Status.KEEP and verdict.status_to_write is not None
        if (updates_a_part or is_kept) and past and past.is_on_hold:
            on_hold = Verdict(verdict.row, topic, verdict.intents, last_seen=past, status_to_write=Status.HOLD)
            verdict = replace(on_hold, action=verdict.action, claim=verdict.claim) if is_kept else on_hold
            verdict = verdict.held(Problem(Code.STOPPED_BY_STATUS, text=row.status_text))
        # A hold takes nothing down, so whoever edits a row that is out must still hear what does.
        is_out = _any_intent_is(verdict, IntentState.RELEASED)
        is_left_alone = verdict.to_mend is not None or (row.word is Status.HOLD and not is_out)
        if is_left_alone and not updates_a_part:
            return verdict
        verdict = judge_released(verdict, row, self._known, self._policy, self._now)
        return judge_added_lanes(verdict, row, self._known, self._policy)

    def _by_state(self, verdict: Verdict, row: RowFacts) -> Verdict:
        topic = verdict.topic
        if held := self._after_a_slip(verdict, row):
            return held
        if row.word in AT_REST:
            return self._at_rest(verdict, row)
        if topic is None:
            return self._waiting(verdict, row)
        if lanes := _out_as_another_topic(verdict, row, topic):
            partly_out = Problem(Code.PARTLY_OUT, other=_as_other(topic), lanes=lanes, has_render=bool(topic.render))
            return verdict.held(partly_out)
        match topic.state:
            case TopicState.WAITING:
                return self._waiting(verdict, row)
            case TopicState.RENDERING:
                return self._rendering(verdict, row, topic)
            case TopicState.RENDERED:
                return self._rendered(verdict, row, topic)
            case TopicState.FAILED:
                return self._failed(verdict, row, topic)
            case TopicState.CLOSED:
                return self._closed(verdict, row, topic)
            case TopicState.DONE:
                return self._done(verdict, row, topic)

    def _after_a_slip(self, verdict: Verdict, row: RowFacts) -> Verdict | None:
        """Hold a row that is in question, or whose id has a render and whose words are those of another row."""
        topic, past = verdict.topic, self._past(row)
        if past is None:
            return None
        is_set_to_go = row.word not in (*AT_REST, Status.UPDATE)
        has_anothers_id = is_set_to_go and topic is not None and not is_same_topic(row.topic, topic.topic)
        # No answer would let a repeat of what is out go again, so its note is more use than the question.
        may_repeat = past.has_gone_out if past.is_in_question else has_anothers_id
        problem = self._identities.repeat(row) if may_repeat else None
        if problem is None and past.is_in_question:
            problem = _question_about(past)
        if problem is None:
            return None
        return replace(verdict, status_to_write=Status.UNUSED if _is_reset_unshown(verdict, row) else None).held(
            problem
        )

    def _at_rest(self, verdict: Verdict, row: RowFacts) -> Verdict:
        """Judge a row that says used, or is on hold."""
        topic, past, is_used = verdict.topic, self._past(row), row.word is Status.USED
        if topic and is_used and self._is_to_be_closed(verdict, topic):
            verdict = replace(verdict, action=RowAction.CLOSE)
        if past and is_used and past.is_typed_over:
            return verdict.held(Problem(Code.TYPED_OVER, other=OtherRow(topic=past.name)))
        if past and is_used and past.has_borrowed_link:
            return verdict.held(Problem(Code.BORROWED_LINK_MARKED_USED))
        if topic and topic.state is TopicState.DONE:
            has_just_gone_out = not topic.shown_in_sheet and is_same_topic(row.topic, topic.topic)
            return replace(verdict, status_to_write=Status.USED) if has_just_gone_out else verdict
        if topic and is_used and self._has_link(verdict, row):
            return verdict.held(Problem(Code.HAS_LINK))
        return verdict.held(_why_unread(row))

    def _is_to_be_closed(self, verdict: Verdict, topic: Topic) -> bool:
        is_in_flight = any(intent.in_flight for intent in verdict.intents)
        return topic.state is TopicState.RENDERED and not is_in_flight and not self._identities.has_moved(topic)

    def _waiting(self, verdict: Verdict, row: RowFacts) -> Verdict:
        """Judge a row that has no render, and that nobody is rendering."""
        word = row.word
        if _is_reset_unshown(verdict, row):
            word = Status.UNUSED
            verdict = replace(verdict, status_to_write=word)
        if self._is_the_same_used_video(row):
            return replace(verdict, status_to_write=Status.USED)
        if word in (Status.CLAIMED, Status.FAILED):
            code = Code.FOREIGN_CLAIM if word is Status.CLAIMED else Code.FOREIGN_FAILURE
            return verdict.held(self._identities.lost_id(row) or Problem(code, text=row.status_text))
        return self._hold_if_possibly_out(verdict, row) or self._apply_status_word(verdict, row)

    def _apply_status_word(self, verdict: Verdict, row: RowFacts) -> Verdict:
        """Judge a waiting row that has not gone out some other way."""
        topic = verdict.topic
        if row.word is Status.REDO:
            action = RowAction.REDO if topic and topic.shown_in_sheet else None
            return self._keep_its_place(replace(verdict, status_to_write=Status.UNUSED, action=action), row)
        if row.word is Status.KEEP:
            if row.content and private_time(row.content):
                return replace(verdict, status_to_write=Status.UNUSED, action=RowAction.KEEP_PRIVATE)
            return verdict.held(Problem(Code.NOTHING_TO_KEEP))
        if row.word is Status.UPDATE:
            if not _any_intent_is(verdict, IntentState.RELEASED):
                return verdict.held(Problem(Code.NOT_OUT_YET))
            verdict = replace(verdict, status_to_write=Status.UNUSED)
        if topic and topic.awaits_correction and row.content and row.fingerprint == topic.fingerprint:
            return verdict.held(Problem(Code.AWAITS_CORRECTION, text=topic.reason))
        verdict = self._admit(verdict, row)
        if topic and topic.reason and not topic.awaits_correction and verdict.to_mend is None:
            return replace(verdict, problem=Problem(Code.RENDER_FAILED, text=topic.reason))
        return verdict

    def _rendering(self, verdict: Verdict, row: RowFacts, topic: Topic) -> Verdict:
        if row.word not in (Status.UNUSED, Status.CLAIMED):
            return verdict
        if not topic.leased:
            return self._hold_if_possibly_out(verdict, row) or self._admit(verdict, row)
        if row.topic != topic.topic and row.word is not Status.CLAIMED:
            return verdict
        return self._route(replace(verdict, status_to_write=Status.CLAIMED), row, topic)

    def _rendered(self, verdict: Verdict, row: RowFacts, topic: Topic) -> Verdict:
        # Under another topic's id, a row's own link would pass for a person's word that it is out.
        has_other_link = row.word is Status.CLAIMED and self._has_link(verdict, row)
        looks_new = row.word is Status.UNUSED and not row.file
        if (has_other_link or looks_new) and not is_same_topic(row.topic, topic.topic):
            return verdict.held(Problem(Code.ID_OF_A_WAITING_TOPIC, other=_as_other(topic)))
        if settled := self._hold_if_possibly_out(verdict, row):
            return settled
        if row.word is Status.REDO:
            return self._keep_its_place(replace(verdict, action=RowAction.REDO, problem=Problem(Code.REDO_WAITS)), row)
        if row.word is Status.FAILED and topic.shown_in_sheet:
            return verdict.held(Problem(Code.FOREIGN_FAILURE, text=row.status_text))
        if row.word is Status.UPDATE and not _any_intent_is(verdict, IntentState.RELEASED):
            return verdict.held(Problem(Code.NOT_OUT_YET))
        return self._hold_if_render_is_outdated(verdict, row, topic)

    def _hold_if_render_is_outdated(self, verdict: Verdict, row: RowFacts, topic: Topic) -> Verdict:
        """Let a rendered row go on, unless its video was made from other cells than it has now."""
        says_keep = row.word is Status.KEEP
        if row.content is None:
            # A word that is typed before the row can be read must still be there when it can.
            return replace(verdict, status_to_write=None if says_keep else Status.CLAIMED).held(_why_unread(row))
        changed = changed_cells(row, row.content.completed(None), topic, self._policy)
        if says_keep and (changed or _any_intent_is(verdict, IntentState.FAILED)):
            kept = replace(verdict, action=RowAction.KEEP, claim=self._claim(row, row.content, {}))
            return self._keep_its_place(kept, row)
        if says_keep and self._is_private_in_doubt(row):
            return self._keep_its_place(replace(verdict, action=RowAction.KEEP_PRIVATE), row)
        verdict = replace(verdict, status_to_write=Status.CLAIMED)
        if changed:
            return verdict.held(Problem(Code.CHANGED_AFTER_RENDER, cells=changed, other=_as_other(topic)))
        return self._route(follow_lanes(verdict, row, topic, self._policy.routing), row, topic)

    def _failed(self, verdict: Verdict, row: RowFacts, topic: Topic) -> Verdict:
        """Judge a row whose render failed for good, or which a lane refused."""
        if self._has_link(verdict, row) and row.word is not Status.KEEP and is_same_topic(row.topic, topic.topic):
            return self._hold_if_possibly_out(verdict, row) or verdict
        is_asked_again = row.word is Status.UNUSED and topic.shown_in_sheet and not verdict.intents
        if row.word is Status.REDO or is_asked_again:
            return replace(verdict, action=RowAction.REDO)
        if row.word is Status.KEEP and _any_intent_is(verdict, IntentState.FAILED):
            if row.content is None:
                return verdict.held(_why_unread(row))
            return replace(verdict, action=RowAction.KEEP, claim=self._claim(row, row.content, {}))
        verdict = replace(verdict, status_to_write=Status.FAILED)
        if not verdict.intents or (topic.render is None and topic.failed_at):
            return verdict.held(Problem(Code.FAILED_FOR_GOOD, text=topic.reason))
        if topic.render and row.content and row.topic == topic.topic:
            return follow_lanes(verdict, row, topic, self._policy.routing)
        return verdict

    def _closed(self, verdict: Verdict, row: RowFacts, topic: Topic) -> Verdict:
        """Judge a row that an editor marked used before it went out, and that no longer says so."""
        if row.word not in (Status.REDO, Status.KEEP) and not is_same_topic(row.topic, topic.topic):
            return verdict.held(Problem(Code.ID_OF_A_WAITING_TOPIC, other=_as_other(topic)))
        if self._is_the_same_used_video(row):
            return replace(verdict, status_to_write=Status.USED)
        return self._hold_if_possibly_out(verdict, row) or replace(verdict, action=RowAction.REOPEN)

    def _done(self, verdict: Verdict, row: RowFacts, topic: Topic) -> Verdict:
        """Judge a row that doesn't say used, though its id's topic is out on every lane."""
        is_that_video = is_same_topic(row.topic, topic.topic)
        used = replace(verdict, status_to_write=Status.USED)
        if row.word is Status.UPDATE and not is_that_video:
            return verdict.held(Problem(Code.UPDATE_OF_ANOTHER_TOPIC, other=_as_other(topic)))
        if row.word in (Status.KEEP, Status.UPDATE):
            if row.topic == topic.topic:
                return used
            return replace(used, action=RowAction.FOLLOW, claim=Claim(row.id, row.topic, topic.file, "", topic.lanes))
        if not is_that_video:
            return verdict.held(Problem(Code.ID_OF_A_RELEASED_TOPIC, other=_as_other(topic)))
        was_set_back = topic.shown_in_sheet or row.word is Status.REDO
        return used.held(Problem(Code.ALREADY_OUT)) if was_set_back else used

    def _hold_if_possibly_out(self, verdict: Verdict, row: RowFacts) -> Verdict | None:
        """Return the verdict on a row that has something in `url` which we didn't put there."""
        past, typed = self._past(row), unexplained(row.url, verdict.intents, self._policy.routing)
        if typed and past and past.has_borrowed_link:
            return verdict.held(Problem(Code.BORROWED_LINK))
        if posts_in(typed) and row.word is not Status.KEEP:
            # Under another id, our own link from one lane would end the topic's other lanes.
            if repeat := self._identities.unfinished_under_another_id(row):
                return verdict.held(repeat)
            return replace(verdict, status_to_write=Status.USED).held(Problem(Code.HAS_LINK))
        return verdict.held(Problem(Code.UNCLEAR_URL, text=typed)) if typed else None

    def _admit(self, verdict: Verdict, row: RowFacts) -> Verdict:
        """Let the row be claimed if any of its lanes would take it."""
        topic = verdict.topic
        if row.content is None:
            return verdict.held(_why_unread(row))
        if problem := row.source_problem or (None if verdict.intents else self._identities.repeat(row)):
            return verdict.held(problem)
        verdict = self._route(verdict, row, topic if topic and topic.topic == row.topic else None)
        wanted = wanted_lanes(verdict, row, self._policy.routing)
        if verdict.content is None or isinstance(wanted, Problem):
            return verdict
        claim = self._claim(row, row.content, {destination: lane.name for destination, lane in wanted.items()})
        if topic and not verdict.lanes:  # It has had its turn on all that the row still names.
            return replace(verdict, action=RowAction.FOLLOW, claim=claim)
        if problem := missing_file(verdict, row) or different_videos(verdict):
            return verdict.held(problem)
        problems = [verdict.lane_problems.get(lane.destination) for lane in verdict.leading_lanes]
        if all(problem and problem.needs_a_person for problem in problems):
            return verdict
        return self._once_settled(replace(verdict, claim=claim), row)

    def _once_settled(self, verdict: Verdict, row: RowFacts) -> Verdict:
        past = self._past(row)
        settles_at = past.settles_at if past and past.settles_at else self._now
        # A time further off than the wait itself was set by a clock that was ahead.
        is_settling = self._now < settles_at <= self._now + self._policy.settle
        return replace(verdict, claimable_at=settles_at if is_settling else self._now, settles_at=settles_at)

    def _route(self, verdict: Verdict, row: RowFacts, topic: Topic | None) -> Verdict:
        """Give the row its lanes, or hold it for what a cell says. The words of `topic`'s render fill blank cells."""
        if row.content is None:
            return verdict.held(_why_unread(row))
        content = row.content.completed(topic.render if topic else None)
        routed = route(verdict, row, content, self._policy, self._now)
        if routed.content and self._is_private_in_doubt(row):
            return verdict.held(Problem(Code.PRIVATE_AND_DATED))
        return routed

    def _keep_its_place(self, verdict: Verdict, row: RowFacts) -> Verdict:
        """Give the row its lanes, if it can be read, so that forecasts show it until its redo or keep is done."""
        if row.content is None:
            return verdict
        content = row.content.completed(verdict.topic.render if verdict.topic else None)
        routed = route(verdict, row, content, self._policy, self._now)
        return routed if routed.content else verdict

    def _past(self, row: RowFacts) -> LastSeen | None:
        return self._known.memory.get(row.id)

    def _has_link(self, verdict: Verdict, row: RowFacts) -> bool:
        """Say whether a person has put a post's link in the row."""
        return bool(posts_in(unexplained(row.url, verdict.intents, self._policy.routing)))

    def _is_the_same_used_video(self, row: RowFacts) -> bool:
        """On a row that was used, keep and update say that it is still that video."""
        past = self._past(row)
        return row.word in (Status.KEEP, Status.UPDATE) and past is not None and past.is_out

    def _is_private_in_doubt(self, row: RowFacts) -> bool:
        """Elsewhere private with a time means "public then", so neither reading is taken until an editor says."""
        past = self._past(row)
        time = private_time(row.content) if row.content else ""
        return bool(time) and not (past and past.private_at == time)

    def _claim(self, row: RowFacts, content: Content, lanes: dict[str, str]) -> Claim:
        made_from = record_of_cells(row, content.completed(None), self._policy)
        return Claim(row.id, row.topic, row.file, row.fingerprint, lanes, made_from)


def private_time(content: Content) -> str:
    """Return the time of a row that says private, which is what `keep` confirms on it."""
    time = content.publish_at or content.publish_on
    return time.isoformat() if time and content.privacy == "private" else ""


def is_as_claimed(verdict: Verdict, topic: Topic, policy: Policy) -> bool:
    """Say whether a row that has just been claimed may be rendered: it is unchanged, and nobody is typing in it."""
    row = verdict.row
    if row is None or verdict.content is None or different_videos(verdict):
        return False
    is_being_typed = bool(policy.settle) and row.fingerprint != topic.fingerprint and not row.recomputed
    return not is_being_typed and (row.topic, row.file) == (topic.topic, topic.file)


def _out_as_another_topic(verdict: Verdict, row: RowFacts, topic: Topic) -> Sequence[str]:
    """Return the lanes that a new render under this id would skip, so that the row read used without going out."""
    is_reworded = topic.state is TopicState.RENDERED and row.word is not Status.KEEP and not row.file
    is_to_be_rendered = is_reworded or row.word is Status.REDO or topic.state is TopicState.WAITING
    if topic.state is TopicState.DONE or not is_to_be_rendered or is_same_topic(row.topic, topic.topic):
        return []
    return [intent.lane for intent in verdict.intents if intent.state is IntentState.RELEASED]


def _any_intent_is(verdict: Verdict, state: IntentState) -> bool:
    return any(intent.state is state for intent in verdict.intents)


def _why_unread(row: RowFacts) -> Problem:
    """Return why a row has no content: a cell can't be read, or its status says to leave it alone."""
    return row.problem or Problem(Code.STOPPED_BY_STATUS, text=row.status_text)


def _as_other(topic: Topic) -> OtherRow:
    return OtherRow(topic.row_id, topic=topic.topic)


def _is_reset_unshown(verdict: Verdict, row: RowFacts) -> bool:
    """Say whether the topic is waiting again, and the sheet has yet to show that."""
    topic = verdict.topic
    is_unshown = topic is not None and topic.state is TopicState.WAITING and not topic.shown_in_sheet
    return is_unshown and row.word in _WRITTEN_BY_US


def _question_about(past: LastSeen) -> Problem:
    meant = {cell: was for cell, was in past.meant.items() if cell != UNKNOWN_PAST}
    if Column.TOPIC in meant:
        del meant[Column.TOPIC]
        meant = {Column.TOPIC: past.meant_topic, **meant}
    if past.has_gone_out and past.status not in AT_REST:
        meant[Column.STATUS] = Status.USED
    cells = [cell.removeprefix(OWN_COLUMN) if cell.startswith(OWN_COLUMN) else Column(cell) for cell in meant]
    other = OtherRow(topic=past.may_repeat) if past.may_repeat else None
    return Problem(Code.SLIP, cells=cells, were=list(meant.values()), status=past.status, other=other)


def _asked_for_approval_again(verdict: Verdict, given: Verdict) -> Verdict:
    """Clear a tick that was for something else, and say why. `given` has the row and the topic with their approvals."""
    tick = given.row.approved if given.row else None
    # Where there is a column, only a row that had a tick can have lapsed.
    was_approved = tick is not None or (given.topic is not None and given.topic.approved)
    problem = verdict.problem or (Problem(Code.APPROVAL_LAPSED) if was_approved else None)
    return replace(verdict, problem=problem, clear_approval=bool(tick))
