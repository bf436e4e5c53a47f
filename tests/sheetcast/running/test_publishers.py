"""Lanes that come due together share a few Publishers, and none waits long for another."""

import os
import signal
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.model.lanes import LaneWork
from sheetcast.running.publishers import HoldUpWatch, Publishers
from tests.support.project import topics

NOW = datetime(2027, 1, 4, 8, tzinfo=UTC)
SLOT = NOW + timedelta(seconds=15)
LANES = list("abcdefghi")


def following(agenda):
    """Return Publishers whose processes have started, and go on until a test gives them a `code`."""
    publishers = Publishers(Path("sheetcast.toml"))
    publishers.follow(agenda, NOW)
    for each in publishers.processes:
        each.is_wanted, each.code = False, None
        each.process = SimpleNamespace(poll=lambda each=each: each.code, stdout=None)
    return publishers


def groups(publishers):
    return [("".join(each.lanes), each.then_at) for each in publishers.processes]


def test_three_lanes_get_a_publisher_each_and_more_share_three():
    assert groups(following(dict.fromkeys("abc", LaneWork(["x"], None)))) == [("a", None), ("b", None), ("c", None)]
    assert groups(following(dict.fromkeys(LANES, LaneWork([], SLOT)))) == [("adg", SLOT), ("beh", SLOT), ("cfi", SLOT)]


def test_a_lane_whose_slot_is_being_served_gets_another_publisher_only_if_work_is_left():
    publishers = following({"a": LaneWork([], SLOT)})
    publishers.follow({"a": LaneWork(["x"], None)}, SLOT)
    assert groups(publishers) == [("a", SLOT)]
    publishers.processes[0].code = 0
    assert publishers.collect_exits(SLOT) == {"publish --lane a": 0}
    publishers.follow({"a": LaneWork(["x"], None)}, SLOT)
    assert groups(publishers) == [("a", None)]


@pytest.mark.parametrize(("now", "then_at"), [(NOW, SLOT), (SLOT, None)])
def test_the_lanes_behind_a_slow_one_get_a_new_publisher(now, then_at):
    publishers = following(dict.fromkeys(LANES, LaneWork([], SLOT)))
    reading_end, writing_end = os.pipe()
    with os.fdopen(reading_end, "rb") as output, os.fdopen(writing_end, "wb", buffering=0) as printed:
        publishers.processes[0].process.stdout = output
        publishers.relieve_the_held_up(now)
        printed.write(b"d\n")
        publishers.relieve_the_held_up(now)
    assert groups(publishers) == [("d", SLOT), ("beh", SLOT), ("cfi", SLOT), ("ag", then_at)]


def test_the_lanes_of_a_killed_publisher_go_on_at_once_unless_it_had_only_one():
    publishers = following(dict.fromkeys("abcd", LaneWork(["x"], None)))
    publishers.processes[0].code = publishers.processes[1].code = -signal.SIGKILL
    assert set(publishers.collect_exits(NOW)) == {"publish --lane a", "publish --lane b"}
    assert groups(publishers) == [("c", None), ("a", None), ("d", None)]
    publishers.begin_new_round()
    assert groups(publishers)[-1] == ("b", None)


def test_a_lane_is_named_while_it_is_still_at_work():
    named, was_named = [], threading.Event()
    watch = HoldUpWatch(lambda lane: (named.append(lane), was_named.set()), seconds=0)
    with watch.working_on("slow"):
        assert was_named.wait(60)
    with watch.working_on("slow"):
        pass
    assert named == ["slow"]


def test_a_pass_calls_a_platform_only_in_the_name_of_its_lane(start):
    project, in_hand, seen = start(topics("Moss")), [], set()

    @contextmanager
    def working_on(lane):
        in_hand.append(lane)
        yield
        in_hand.pop()

    def note(call, phase):
        if call.service == "youtube":
            seen.add(tuple(in_hand))

    project.create()
    project.cloud.hook = note
    project.publish(working_on=working_on)
    assert project.public() == ["Moss"] and seen == {("main",)}
