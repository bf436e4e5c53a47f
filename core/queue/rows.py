"""The verdict on each row, from its status word and its topic's state.

The ledger wins on what has happened. People win on what hasn't.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from core.model.columns import AT_REST, Word
from core.model.content import Content
from core.model.failures import Invalid
from core.model.lanes import LaneRules
from core.model.memory import Doubt
from core.model.problem import Code, Problem, unforeseen
from core.model.records import Claim, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from core.queue.facts import Known, Policy, RowFacts
from core.queue.identity import Identities
from core.queue.links import posts_in, unexplained
from core.queue.memory import MANY_BLANKED
from core.queue.notes import Notes
from core.queue.row_lanes import RowLanes
from core.queue.sources import changed_cells, sources
from core.queue.typos import is_same_topic
from core.queue.updates import judge_released
from core.queue.verdict import RowAction, Verdict

_WRITTEN_BY_US = (Word.UNUSED, Word.CLAIMED, Word.FAILED)


def judge_rows(rows: Sequence[RowFacts], known: Known, policy: Policy, notes: Notes, now: datetime) -> list[Verdict]:
    """In sheet order; then the open topics that have no row."""
    identities = Identities(rows, known, notes, allow_repeats=policy.allow_repeats)
    rules = _Rules(known, policy, notes, identities, now)
    verdicts = [rules.judge(row) for row in rows]
    placed, ids = {verdict.row_id for verdict in verdicts if verdict.topic}, {row.id for row in rows}
    for topic in known.topics.values():
        if topic.state in OPEN_TOPICS and topic.row_id not in placed:
            why = "Several rows have its id." if topic.row_id in ids else "Its row is no longer in the sheet."
            verdict = Verdict(
                None, topic, known.intents.get(topic.row_id, ()), problem=Problem(None, why, Code.STOPPED)
            )
            verdict.action = RowAction.ABANDON if topic.state is TopicState.RENDERING and not topic.leased else None
            verdicts.append(verdict)
    identities.hold_repeated_files(verdicts)
    # A cleared column asks for nothing again, and a note on a finished row would stay there for good.
    cleared = [v for v in verdicts if v.problem is notes.already_out and v.row and not v.row.status.strip()]
    for verdict in cleared if len(cleared) >= MANY_BLANKED else ():
        verdict.problem = None
    return verdicts


class _Rules:
    def __init__(self, known: Known, policy: Policy, notes: Notes, identities: Identities, now: datetime) -> None:
        self._known, self._policy, self._notes, self._identities, self._now = known, policy, notes, identities, now
        self._lanes = RowLanes(policy.routing, notes, now)

    def judge(self, row: RowFacts) -> Verdict:
        if self._identities.is_a_copy(row):
            return Verdict(row, problem=self._identities.repeated_id(row))
        topic = self._known.topics.get(row.id)
        verdict = Verdict(row, topic, self._known.intents.get(row.id, ()))
        try:
            if row.word in AT_REST:
                self._at_rest(verdict, row)
            elif topic and (lanes := _out_as_another_topic(verdict, row, topic)):
                verdict.problem = self._notes.partly_out(topic, lanes)
            elif topic is None or topic.state is TopicState.WAITING:
                self._waiting(verdict, row)
            elif topic.state is TopicState.RENDERING:
                self._rendering(verdict, row, topic)
            elif topic.state is TopicState.RENDERED:
                self._rendered(verdict, row, topic)
            elif topic.state is TopicState.FAILED:
                self._failed(verdict, row, topic)
            elif topic.state is TopicState.CLOSED:
                self._closed(verdict, row, topic)
            else:
                self._done(verdict, row, topic)
            if verdict.to_mend is None and row.word is not Word.HOLD:
                judge_released(verdict, row, self._known, self._policy, self._notes, self._now)
        except Invalid as invalid:
            verdict.problem, verdict.content = invalid.problem, None
        except Exception as error:  # One row must not stop the others.
            verdict.problem, verdict.content = unforeseen(error), None
        if topic and topic.state is TopicState.RENDERING and not topic.leased and verdict.content is None:
            verdict.action = RowAction.ABANDON
        return verdict

    def _at_rest(self, verdict: Verdict, row: RowFacts) -> None:
        topic, past = verdict.topic, self._known.memory.get(row.id)
        state = topic.state if topic else None
        if past and past.doubt and row.word is Word.USED:
            verdict.problem = self._notes.doubted(past, marked_used=True)
        elif topic and state is TopicState.DONE:
            verdict.status = Word.USED if not topic.shown_in_sheet and is_same_topic(row.topic, topic.topic) else None
        elif topic and row.word is Word.USED and posts_in(unexplained(row.url, verdict.intents, self._policy.routing)):
            verdict.problem = self._notes.has_link
        else:
            verdict.problem = row.problem or self._notes.stopped(row.status)
        if topic and state is TopicState.RENDERED and row.word is Word.USED and not self._identities.has_moved(topic):
            verdict.action = None if any(intent.in_flight for intent in verdict.intents) else RowAction.CLOSE

    def _waiting(self, verdict: Verdict, row: RowFacts) -> None:
        topic, word, past = verdict.topic, row.word, self._known.memory.get(row.id)
        if topic and not topic.shown_in_sheet and word in _WRITTEN_BY_US:
            verdict.status = word = Word.UNUSED
        if word in (Word.KEEP, Word.UPDATE) and past and past.used:
            verdict.status = Word.USED
        elif word in (Word.CLAIMED, Word.FAILED):
            verdict.problem = self._identities.lost_id(row) or self._notes.not_ours(row.status)
        elif self._has_a_past(verdict, row):
            return
        elif word is Word.REDO:
            # Claimed only once this write has cleared the approval.
            verdict.status, verdict.clear_approval = Word.UNUSED, True
            verdict.action = RowAction.REDO if topic and topic.shown_in_sheet else None
            self._keep_its_place(verdict, row)
        elif word is Word.KEEP and row.content and _private_time(row.content):
            verdict.status, verdict.action = Word.UNUSED, RowAction.KEEP_PRIVATE
        elif word is Word.KEEP:
            verdict.problem = self._notes.nothing_to_keep
        else:
            verdict.status = Word.UNUSED if word is Word.UPDATE else verdict.status
            self._admit(verdict, row)
            if topic and topic.reason and verdict.to_mend is None:
                verdict.problem = self._notes.render_failed(topic)

    def _rendering(self, verdict: Verdict, row: RowFacts, topic: Topic) -> None:
        if row.word not in (Word.UNUSED, Word.CLAIMED):
            return
        if not topic.leased:
            if not self._has_a_past(verdict, row):
                self._admit(verdict, row)
        elif row.topic == topic.topic or row.word is Word.CLAIMED:
            verdict.status = Word.CLAIMED
            self._route(verdict, row, self._content(row, topic), self._policy.routing.chosen(row.lanes))

    def _rendered(self, verdict: Verdict, row: RowFacts, topic: Topic) -> None:
        # Under another topic's id, a row's own link would pass for a person's word that it is out.
        has_other_link = row.word is Word.CLAIMED and posts_in(
            unexplained(row.url, verdict.intents, self._policy.routing)
        )
        if (has_other_link or (row.word is Word.UNUSED and not row.file)) and not is_same_topic(row.topic, topic.topic):
            raise _held(self._notes.reused_id(topic, out=False))
        if self._has_a_past(verdict, row):
            return
        if row.word is Word.REDO:
            verdict.action, verdict.problem = RowAction.REDO, self._notes.redo_waits
            self._keep_its_place(verdict, row)
            return
        if row.word is Word.FAILED and topic.shown_in_sheet:
            raise _held(self._notes.stopped(row.status))
        # A word typed before the row can be read must still be there when it can.
        verdict.status = None if row.word is Word.KEEP and row.problem else Word.CLAIMED
        content = self._content(row, topic)
        changed = changed_cells(row, self._content(row, None), topic, self._policy.made_from)
        if row.word is Word.KEEP and (changed or _any_refused(verdict)):
            verdict.action, verdict.claim, verdict.status = RowAction.KEEP, self._claim(row, ()), None
            self._keep_its_place(verdict, row)
        elif row.word is Word.KEEP and self._is_private_in_doubt(row, content):
            verdict.action, verdict.status = RowAction.KEEP_PRIVATE, None
            self._keep_its_place(verdict, row)
        elif changed:
            raise _held(self._notes.changed(changed, topic))
        else:
            self._route(verdict, row, content, self._lanes.follow(verdict, row, topic))

    def _failed(self, verdict: Verdict, row: RowFacts, topic: Topic) -> None:
        asked_again = row.word is Word.UNUSED and topic.shown_in_sheet and not verdict.intents
        if row.word is Word.REDO or asked_again:
            verdict.action = RowAction.REDO
        elif row.word is Word.KEEP and _any_refused(verdict):
            verdict.action, verdict.claim = RowAction.KEEP, self._claim(row, ())
        else:
            verdict.status = Word.FAILED
            if not verdict.intents:
                verdict.problem = self._notes.failed_for_good(topic)
            elif topic.render and row.content and row.topic == topic.topic:
                self._lanes.follow(verdict, row, topic)

    def _closed(self, verdict: Verdict, row: RowFacts, topic: Topic) -> None:
        past = self._known.memory.get(row.id)
        if row.word is not Word.REDO and not is_same_topic(row.topic, topic.topic):
            raise _held(self._notes.reused_id(topic, out=False))
        if row.word in (Word.KEEP, Word.UPDATE) and past and past.used:
            verdict.status = Word.USED
        elif not self._has_a_past(verdict, row):
            verdict.action = RowAction.REOPEN

    def _done(self, verdict: Verdict, row: RowFacts, topic: Topic) -> None:
        past = self._known.memory.get(row.id)
        as_used = bool(past and past.used and past.topic == row.topic)
        if row.word is Word.UPDATE and not is_same_topic(row.topic, topic.topic):
            verdict.problem = self._notes.update_of_another_topic(topic)
        elif row.word in (Word.KEEP, Word.UPDATE) and as_used:
            if row.topic != topic.topic:
                verdict.action, verdict.claim = RowAction.FOLLOW, Claim(row.id, row.topic, topic.file, "", topic.lanes)
            verdict.status = Word.USED
        elif row.topic == topic.topic or (
            # A near miss on a row that was set back is more likely the next topic than a mended typo.
            (as_used or row.word is Word.CLAIMED) and is_same_topic(row.topic, topic.topic)
        ):
            verdict.status = Word.USED
            verdict.problem = self._notes.already_out if topic.shown_in_sheet or row.word is Word.REDO else None
        else:
            verdict.problem = self._notes.reused_id(topic, out=True)

    def _has_a_past(self, verdict: Verdict, row: RowFacts) -> bool:
        """Whether a link shows that it has gone out. Raises `Invalid` if it only may have."""
        past, typed = self._known.memory.get(row.id), unexplained(row.url, verdict.intents, self._policy.routing)
        doubt = past.doubt if past else None
        if posts_in(typed) and doubt is not Doubt.BORROWED_LINK and row.word is not Word.KEEP:
            verdict.status, verdict.problem = Word.USED, self._notes.has_link
            return True
        if past and doubt and (typed or doubt is not Doubt.BORROWED_LINK):
            raise _held(self._notes.doubted(past, marked_used=False))
        if typed:
            raise _held(self._notes.unclear_url(typed))
        return False

    def _admit(self, verdict: Verdict, row: RowFacts) -> None:
        """Let the row be claimed if any of its lanes would take it."""
        topic = verdict.topic
        content = self._content(row, topic if topic and topic.topic == row.topic else None)
        if problem := row.source_problem or (None if verdict.intents else self._identities.repeat(row)):
            raise _held(problem)
        lanes = self._policy.routing.chosen(row.lanes)
        self._route(verdict, row, content, lanes)
        if topic and not verdict.lanes:  # It has had its turn on all that the row still names.
            verdict.action, verdict.claim = RowAction.FOLLOW, self._claim(row, lanes)
            return
        if all(verdict.code_on(destination) is Code.MEND for destination in verdict.lanes):
            return
        past, settle = self._known.memory.get(row.id), self._policy.settle
        # A time further off than the wait itself was set by a clock that was ahead.
        settling = past and self._now < past.settles_at <= self._now + settle
        verdict.claimable_at = past.settles_at if past and settling else self._now
        verdict.claim = self._claim(row, lanes)

    def _keep_its_place(self, verdict: Verdict, row: RowFacts) -> None:
        """In forecasts, until a pass has carried out its redo or keep."""
        with suppress(Invalid):
            content = self._content(row, verdict.topic)
            self._lanes.route(verdict, row, content, self._policy.routing.chosen(row.lanes))

    def _route(self, verdict: Verdict, row: RowFacts, content: Content, lanes: Sequence[LaneRules]) -> None:
        if self._is_private_in_doubt(row, content):
            raise _held(self._notes.private_and_dated)
        self._lanes.route(verdict, row, content, lanes)

    def _is_private_in_doubt(self, row: RowFacts, content: Content) -> bool:
        """Elsewhere private with a time means "public then", so neither reading is taken until an editor says."""
        past = self._known.memory.get(row.id)
        return _private_time(content) not in ("", past.kept if past else "")

    def _content(self, row: RowFacts, topic: Topic | None) -> Content:
        if row.content is None:
            raise _held(row.problem or self._notes.stopped(row.status))
        return row.content.completed(topic.render if topic else None)

    def _claim(self, row: RowFacts, lanes: Sequence[LaneRules]) -> Claim:
        made_from = sources(row, self._content(row, None), self._policy.made_from)
        names = {lane.destination: lane.name for lane in lanes}
        return Claim(row.id, row.topic, row.file, row.fingerprint, names, made_from)


def private_time(verdict: Verdict) -> str:
    """What `keep` confirms on a private row."""
    return _private_time(verdict.row.content) if verdict.row and verdict.row.content else ""


def _private_time(content: Content) -> str:
    when = content.publish_at or content.publish_on
    return when.isoformat() if when and content.privacy == "private" else ""


def _out_as_another_topic(verdict: Verdict, row: RowFacts, topic: Topic) -> list[str]:
    """The lanes that a new render under this id would skip, so that the row would read used without having gone out."""
    reworded = topic.state is TopicState.RENDERED and row.word is not Word.KEEP and not row.file
    to_be_rendered = reworded or row.word is Word.REDO or topic.state is TopicState.WAITING
    if topic.state is TopicState.DONE or not to_be_rendered or is_same_topic(row.topic, topic.topic):
        return []
    return [intent.lane for intent in verdict.intents if intent.state is IntentState.RELEASED]


def _any_refused(verdict: Verdict) -> bool:
    return any(intent.state is IntentState.FAILED for intent in verdict.intents)


def _held(problem: Problem) -> Invalid:
    return Invalid(problem.text, cell=problem.cell, code=problem.code)
