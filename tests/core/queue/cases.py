"""Plain values for the queue's rules, so that a case needs no sheet, ledger or pass."""

from dataclasses import replace
from datetime import UTC, timedelta

from core.model.columns import Column, Status
from core.model.content import Content, Media, Render
from core.model.lanes import LaneRules, Routing
from core.model.objection import Objection
from core.model.post_links import is_post
from core.model.posted import cells_of
from core.model.records import Intent, Topic
from core.model.states import IntentState, TopicState
from core.queue.facts import LedgerFacts, Policy, RowFacts, SheetFacts
from core.queue.judge import judge
from core.queue.timetable import Timetable
from tests.support.clock import MONDAY

NOW = MONDAY
RENDER = Render(Media("a.mp4", "a", 1, "video"))
LINK, OTHER_LINK = "https://youtu.be/ourvideo123", "https://youtu.be/theirvideo1"


def lane(name="main", destination="youtube:1", *, platform=None, **rules):
    """A lane that refuses a title with `<` in it. With a platform, it is a relay."""

    def check(content, media):
        return Objection(Column.TITLE, "has a <.") if "<" in content.title else None

    owns_link = (lambda link: is_post(link, platform)) if platform else None
    made = LaneRules(name, destination, False, timedelta(hours=3), True, check, (Column.TITLE, Column.PRIVACY))
    return replace(made, owns_link=owns_link, **rules)


def row(topic="Moss", status="unused", *, id="t1", number=2, url="", approved=None, facts=None, **cells):
    content = Content(topic, **cells)
    word = Status(status) if status in list(Status) else Status.HOLD
    made = RowFacts(number, id, topic, word, status, repr(content), url=url, approved=approved, content=content)
    words = {"lane_words": {name: [name] for name in content.lanes}}
    return replace(made, file=content.file, lanes=content.lanes, series=content.series, **words | (facts or {}))


def topic(state, words="Moss", *, id="t1", **fields):
    state = TopicState(state)
    has_render = state in (TopicState.RENDERED, TopicState.DONE, TopicState.CLOSED)
    made = Topic(
        row_id=id,
        topic=words,
        file="",
        fingerprint="",
        lanes={"youtube:1": "main"},
        state=state,
        version=1,
        shown_in_sheet=True,
        leased=False,
        pickups=0,
        failed_at=None,
        reason="",
        render=RENDER if has_render else None,
        take=1,
        approved=False,
        claimed_at=NOW,
        changed_at=NOW,
    )
    return replace(made, **fields)


def intent(state, *, row_id="t1", destination="youtube:1", lane="main", **fields):
    state = IntentState(state)
    is_out = state is IntentState.RELEASED
    made = Intent(
        id=1,
        row_id=row_id,
        destination=destination,
        lane=lane,
        attempt=1,
        state=state,
        leased=False,
        media_sha256="a",
        handle=None,
        sealed_at=None,
        going_out=is_out,
        remote_id="ourvideo123" if is_out else None,
        url=LINK if is_out else "",
        cells_sent=cells_of(Content("Moss"), RENDER) if is_out else {},
        metadata_seen={"privacy": "public"} if is_out else {},
        reason="",
        setbacks=0,
        stalled_at=None,
        not_before=None,
        changed_at=NOW,
    )
    return replace(made, **fields)


def judged(rows, topics=(), intents=(), *, lanes=None, slots=(), default=None, buffer=3, zone=UTC, **known):
    lanes = {each.name: each for each in lanes or [lane()]}
    timetables = {
        name: Timetable(slots if each.has_timetable else (), zone, each.catch_up) for name, each in lanes.items()
    }
    leaders = [name for name, each in lanes.items() if not each.follows]
    policy = Policy(Routing(lanes, leaders if default is None else default), timetables, buffer=buffer)
    by_row = {each.row_id: [i for i in intents if i.row_id == each.row_id] for each in topics}
    numbers = {each.id: each.number for each in rows}
    facts = LedgerFacts({each.row_id: each for each in topics}, by_row, numbers=numbers, **known)
    return judge(SheetFacts(rows), facts, policy, NOW)


def codes(verdict):
    return [problem.code for problem in (verdict.problem, *verdict.lane_problems.values()) if problem]
