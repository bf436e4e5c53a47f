"""Followers, as the rules and the planner see them."""

from datetime import timedelta
from itertools import islice

import pytest

from core.model.columns import Names, Status
from core.model.health import Condition, Trouble
from core.model.lanes import Pause, Request, Stamp
from core.model.records import BackCatalogue
from core.queue.account import account
from core.queue.buffer import next_claims
from core.queue.following import held_up_intents
from core.queue.forecast import calendar_entries, runs_low
from core.queue.lineup import lineup
from core.queue.plan import agenda, next_actions
from core.queue.problems import Code
from core.queue.verdict import RowAction
from core.wording.rows import note
from tests.core.queue.cases import NOW, codes, intent, judged, lane, row, topic

BOTH = {"youtube:1": "main", "relay:1": "tiktok"}
NOON = NOW.replace(hour=12, minute=0, second=0)


def minutes(count):
    return timedelta(minutes=count)


def lanes(leader=None, **follower):
    rules = {"follows": "main", "has_timetable": False, "staged": False, "platform": "tiktok"} | follower
    return [lane(**leader or {}), lane("tiktok", "relay:1", **rules)]


def rendered(*on_leader, leader=None, follower=None, cells=None, more=(), **known):
    """A rendered row for each item: the state of its intent on the leader, or how many minutes ago it went out."""
    rows, topics, intents = [], [], []
    for n, state in enumerate(on_leader, 1):
        name, row_id = f"T{n}", f"t{n}"
        rows.append(row(name, "claimed", id=row_id, number=n + 1, **cells or {}))
        topics.append(topic("rendered", name, id=row_id, lanes=BOTH))
        out = {} if isinstance(state, str) else {"changed_at": NOW - minutes(state), "cells_sent": {}}
        intents.append(intent("released" if out else state, row_id=row_id, id=n, **out))
        intents.append(intent("pending", row_id=row_id, id=100 + n, destination="relay:1", lane="tiktok"))
    return judged([*rows, *more], topics, intents, lanes=lanes(leader, **follower or {}), **known)


def turns(queue, name="tiktok"):
    """Each turn's topic, with its minutes from now."""
    coming = islice(lineup(queue.lanes[name], queue.verdicts, NOW), 10)
    return [(turn.verdict.name, (max(turn.at or NOW, NOW) - NOW) / minutes(1)) for turn in coming if turn.verdict]


def due(queue, name="tiktok"):
    return [action.verdict.name for action in next_actions(queue, queue.lanes[name], NOW)]


def posted(ago, key="following 9"):
    return {"stamps": {"tiktok": [Stamp(NOW - minutes(ago), key, "tiktok")]}}


def test_a_follower_is_foretold_at_its_leaders_slots_and_does_nothing_before():
    queue = rendered("pending", "verified", slots=["12:00"], follower={"staged": True, "stage_ahead": minutes(9999)})
    assert turns(queue) == turns(queue, "main") and len(turns(queue)) == 2
    assert due(queue) == [] and agenda(queue, NOW)["tiktok"].next_at is None
    assert not queue.verdicts[0].may_go("relay:1") and not runs_low(queue, queue.lanes["tiktok"], NOW)
    assert [entry.at for entry in calendar_entries(queue, NOW, 500) if entry.lane == "tiktok"] == [
        NOON,
        NOON + timedelta(days=1),
    ]


@pytest.mark.parametrize(
    ("out", "known", "expected"),
    [
        ([1], posted(2), [("T1", 0)]),
        ([1, 2], {}, [("T2", 0), ("T1", 0)]),
        ([90, 60, 40], {}, [("T1", 0), ("T2", 30), ("T3", 60)]),
        ([90], posted(10), [("T1", 20)]),
        ([2, 1], {"held_up": [101, 102]}, [("T1", 0), ("T2", 30)]),
        ([90, 1], {}, [("T1", 0), ("T2", 30)]),
        ([15], posted(10, "catching up 9"), [("T1", 20)]),
        ([5], posted(10, "catching up 9"), [("T1", 0)]),
        ([2, 1], {"pauses": [Pause("tiktok", "relay:1", NOW + minutes(5))]}, [("T1", 5), ("T2", 35)]),
        ([1], {"pauses": [Pause("tiktok", "relay:1")]}, []),
    ],
    ids=[
        "at once, however recent its last post",
        "in the leader's order",
        "a backlog is spread out",
        "a late one keeps its distance",
        "a short outage counts too",
        "a new one joins the backlog",
        "one that stood in the backlog stays in it",
        "after the backlog it is prompt again",
        "after a pause",
        "not in a pause with no end",
    ],
)
def test_when_a_follower_posts(out, known, expected):
    queue = rendered(*out, **known)
    assert turns(queue) == expected
    assert due(queue) == [name for name, wait in expected[:1] if wait == 0]
    waits = [NOW + minutes(wait) for _, wait in expected if wait]
    assert agenda(queue, NOW)["tiktok"].next_at == min(waits, default=None)


def test_a_follower_catches_up_within_its_daily_limit():
    midnight = (NOON + timedelta(hours=12) - NOW) / minutes(1)
    assert turns(rendered(90, 80, 70, follower={"max_per_day": 2})) == [("T1", 0), ("T2", 30), ("T3", midnight)]


@pytest.mark.parametrize(
    ("cells", "wait"),
    [
        ({"publish_at": NOW - minutes(600)}, 0),
        ({"publish_on": (NOW - minutes(600)).date()}, 0),
        ({"publish_at": NOW + minutes(45)}, 45),
        ({"publish_on": NOW.date() + timedelta(days=1)}, 16 * 60),
    ],
)
def test_a_rows_time_counts_on_a_follower_only_if_it_is_later_than_the_leaders_release(cells, wait):
    queue = rendered(600, cells=cells)
    assert codes(queue.verdicts[0]) == [] and turns(queue) == [("T1", wait)]


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ({}, []),
        ({"held_up": [101, 999]}, [101]),
        ({"pauses": [Pause("tiktok", "relay:1")]}, [101]),
        ({"health": [Trouble("relay:1", Condition.STOPPED)]}, [101]),
    ],
)
def test_what_has_had_to_wait_is_remembered_until_it_is_out(known, expected):
    assert held_up_intents(rendered(1, "pending", **known), NOW) == expected


def test_what_waits_only_for_a_follower_does_not_count_toward_the_limit_on_renders():
    queue = rendered(*[90] * 5, more=[row("New", id="n", number=20)], buffer=1, pauses=[Pause("tiktok", "relay:1")])
    assert [verdict.name for verdict in next_claims(queue, NOW)] == ["New"]


def test_a_row_that_its_leader_would_refuse_is_not_rendered_for_the_follower():
    queue = judged([row(title="a < b")], lanes=lanes(check=lambda content, media: None))
    assert codes(queue.verdicts[0]) == [Code.OBJECTION, Code.WAITS_FOR_LEADER] and not queue.waiting


@pytest.mark.parametrize("state", ["failed", "dropped"])
def test_a_follower_is_let_go_when_the_leader_did_not_take_the_video(state):
    (verdict,) = rendered(state).verdicts
    assert verdict.action is RowAction.FOLLOW and verdict.claim.lanes == {"youtube:1": "main"}
    (verdict,) = judged([row(status="claimed")], [topic("failed")], [intent(state)], lanes=lanes()).verdicts
    assert verdict.status_to_write is Status.FAILED and "tiktok: Not sent, since" in note(account(verdict), Names())


@pytest.mark.parametrize(
    ("seen", "cell", "follower_can", "is_left_out"),
    [
        ("public", "", ["public"], False),
        ("private", "", ["public", "private"], True),
        ("unlisted", "unlisted", ["public", "private"], True),
        ("private", "private", ["public", "private"], False),
        ("private", "private", ["public"], True),
        ("private", "public", ["public"], True),
    ],
)
def test_a_follower_never_shows_a_video_more_widely_than_its_leader_did(seen, cell, follower_can, is_left_out):
    intents = [
        intent("released", metadata_seen={"privacy": seen}, cells_sent={}),
        intent("pending", id=2, destination="relay:1", lane="tiktok"),
    ]
    both = lanes(audience=lambda privacy: privacy if privacy in follower_can else "public")
    queue = judged([row(status="claimed", privacy=cell)], [topic("rendered", lanes=BOTH)], intents, lanes=both)
    assert due(queue) == ([] if is_left_out else ["Moss"])
    assert (queue.verdicts[0].action is RowAction.FOLLOW) is is_left_out


def test_the_note_says_ahead_of_time_that_a_follower_will_be_left_out():
    queue = rendered("pending", leader={"audience": lambda privacy: privacy or "private"})
    assert note(account(queue.verdicts[0]), Names()) == "tiktok: Left out, since it is private on main."
    assert turns(queue) == [] and due(queue, "main") == ["T1"]


@pytest.mark.parametrize(
    ("cells", "follower", "known", "expected"),
    [
        ({}, {}, {}, None),
        ({"publish_at": NOW + minutes(45)}, {}, {}, 45),
        ({}, {"has_timetable": True}, {}, (NOON - NOW) / minutes(1)),
        ({}, {}, {"requests": [Request("row t1", "relay:1", "tiktok", "t1")], "requested": {"t1": ["relay:1"]}}, 0),
    ],
)
def test_a_row_for_a_follower_alone_needs_slots_a_time_or_a_request(cells, follower, known, expected):
    queue = judged([row(lanes=("tiktok",), **cells)], lanes=lanes(**follower), slots=["12:00"], **known)
    assert turns(queue) == ([] if expected is None else [("Moss", expected)])
    assert codes(queue.verdicts[0]) == ([Code.FOLLOWER_NEEDS_A_TIME] if expected is None else [])
    assert bool(list(next_claims(queue, NOW))) is (expected is not None)


def test_following_leaves_a_followers_own_slots_to_its_own_rows():
    own = row("Own", id="o", number=9, lanes=("tiktok",))
    queue = rendered("pending", follower={"has_timetable": True}, more=[own], slots=["12:00"])
    assert [wait for _, wait in turns(queue)] == [(NOON - NOW) / minutes(1)] * 2


def test_a_follower_goes_on_when_its_leader_will_never_release():
    own = row("Own", id="o", number=9, lanes=("tiktok",), publish_at=NOW + minutes(45))
    queue = rendered("pending", more=[own], slots=["12:00"], pauses=[Pause("main", "youtube:1")])
    assert turns(queue) == [("Own", 45)]


def test_the_back_catalogue_keeps_no_new_video_waiting():
    reopened = BackCatalogue(["relay:1"], NOW, ["youtube:1"], "", None)
    rows = [row("Old", "claimed", id="o", lanes=("main", "tiktok")), row("New", "claimed", id="n", number=3)]
    topics = [topic("rendered", "Old", id="o", lanes=BOTH, back_catalogue=reopened)]
    topics.append(topic("rendered", "New", id="n", lanes=BOTH))
    intents = [intent("released", row_id=row_id, id=n, cells_sent={}) for n, row_id in enumerate("on")]
    intents += [intent("pending", row_id=r, id=n, destination="relay:1", lane="tiktok") for n, r in enumerate("on", 5)]
    assert turns(judged(rows, topics, intents, lanes=lanes())) == [("New", 0), ("Old", 30)]


@pytest.mark.parametrize(("state", "goes_on"), [("executing", False), ("submitted", True)])
def test_a_post_whose_row_is_given_a_leader_at_the_last_moment_waits_unless_it_has_been_sent(state, goes_on):
    on_follower = intent(state, destination="relay:1", lane="tiktok", going_out=True)
    only_there = topic("rendered", lanes={"relay:1": "tiktok"})
    queue = judged([row("Moss", "claimed")], [only_there], [on_follower], lanes=lanes())
    assert queue.verdicts[0].may_go("relay:1") is goes_on
