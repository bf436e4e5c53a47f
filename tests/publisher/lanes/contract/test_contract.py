"""What every kind of lane must do, through the real passes."""

from contextlib import contextmanager, suppress
from itertools import count

import pytest

from core.model.content import Content
from core.model.states import IntentState
from publisher.lanes import LANES
from publisher.lanes.base import Post
from publisher.lanes.protocols import DirectLane, StagedLane
from tests.publisher.lanes.contract.kinds import KINDS
from tests.publisher.scenes import lose_ledger, publish_at, rebuild, resolve
from tests.support.project import Crash, Project, topics


@pytest.fixture(params=KINDS)
def open_lane(request, tmp_path, monkeypatch):
    def make(*names, slots="asap", **columns):
        project = Project(tmp_path, topics(*names, **columns))
        kind = KINDS[request.param](project, monkeypatch)
        project.table["lanes"] = {"main": kind.settings | {"slots": slots, "stage_ahead": "2h"}}
        project.set_up().create()
        return project, kind

    return make


@contextmanager
def at_call(kind, nth, before=lambda: None, after=lambda reply: reply, changes_only=False):
    """Yields a list, which is filled once the lane has come to its nth call."""
    numbers, reached = count(1), []

    def watched(function):
        def call(*arguments, **options):
            counts = kind.is_ours(*arguments, **options)
            if counts and changes_only:
                counts = kind.changes_something(*arguments, **options)
            if not counts or next(numbers) != nth:
                return function(*arguments, **options)
            reached.append(nth)
            before()
            return after(function(*arguments, **options))

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in kind.calls:
            patch.setattr(owner, name, watched(getattr(owner, name)))
        yield reached


def crash(reply=None):
    raise Crash


def each_call(project, kind, **breaks):
    """A new row for each call that the lane makes, with one pass broken at that call."""
    for nth in count(1):
        project.tab.append({"row_id": f"n{nth}", "topic": (topic := f"Topic {nth}"), "status": "unused"})
        project.create()
        with at_call(kind, nth, **breaks) as reached, suppress(Crash):
            project.publish()
        if not reached:
            assert nth > (1 if breaks.get("changes_only") else 2)
            return
        yield topic, f"n{nth}"


def test_every_kind_is_here():
    assert KINDS.keys() == LANES.keys()


def test_it_follows_the_protocol_that_its_settings_name_and_is_idle_once_out(open_lane):
    project, kind = open_lane("Moss")
    with project.worker() as app:
        lane = app.lane(None)
        assert isinstance(lane.adapter, StagedLane if lane.settings.staged else DirectLane)
        assert isinstance(lane.settings.fit(Content("Moss", "Moss"), None), Post)
        assert lane.adapter.diagnose()
    assert kind.out() == []
    project.publish()
    assert (kind.out(), project.status("Moss")) == (["Moss"], "used")
    with at_call(kind, 1) as reached:
        project.publish()
    assert not reached


def test_nothing_is_out_before_its_slot_and_then_one_is_with_its_edits(open_lane):
    project, kind = open_lane("Moss", "Fern", slots=["09:00"], title=["Mos", ""])
    project.publish()
    assert kind.out() == []
    project.type("Moss", "title", "All about moss")
    for minute in (0, 1):
        publish_at(project, 9, minute)
    assert kind.out() == ["All about moss"]


def test_another_account_gets_nothing(open_lane):
    project, kind = open_lane("Moss")
    kind.sign_in(as_us=False)
    assert project.publish().trouble
    assert (project.intent("t1").state, bool(project.told("main"))) == (IntentState.PENDING, True)
    kind.sign_in(as_us=True)
    project.publish()
    assert kind.out() == ["Moss"]


@pytest.mark.parametrize("fault", ["crash before", "crash after", "lost reply"])
def test_a_break_at_any_call_gives_one_post(open_lane, fault):
    project, kind = open_lane()
    breaks = {
        "crash before": {"before": crash},
        # After a call that changes nothing, a crash leaves just what a crash before it does.
        "crash after": {"after": crash, "changes_only": True},
        "lost reply": {"after": kind.lose},
    }
    for topic, row_id in each_call(project, kind, **breaks[fault]):
        for _ in range(3):
            if project.status(topic) != "used":
                project.clock.advance(minutes=20)
                project.publish()
        if project.status(topic) != "used":
            is_out = topic in kind.out()
            assert not (kind.finds_lost_posts if is_out else kind.proves_absence), "it needs no person"
            assert project.intent(row_id).state is IntentState.UNCERTAIN
            assert project.told(topic)
            resolve(project, row_id, drop=is_out, retry=not is_out)
            project.publish()
        assert kind.out().count(topic) == 1


def test_a_second_publisher_at_any_call_adds_nothing(open_lane):
    project, kind = open_lane()
    for topic, _ in each_call(project, kind, before=project.publish):
        if project.status(topic) != "used":
            project.publish()
        assert (kind.out().count(topic), project.status(topic)) == (1, "used")


def test_a_hold_typed_during_the_first_call_stops_it(open_lane):
    project, kind = open_lane("Moss")

    def hold():
        project.type("Moss", "status", "hold")
        project.clock.advance(seconds=10)

    with at_call(kind, 1, before=hold):
        project.publish()
    assert kind.out() == []


def test_a_lost_ledger_posts_nothing_again(open_lane):
    project, kind = open_lane("Moss")
    project.publish()
    project.type("Moss", "status", "claimed")
    project.type("Moss", "url", "")
    lose_ledger(project)
    rebuild(project)
    project.clock.advance(hours=1)
    project.cycle(2)
    assert kind.out() == ["Moss"]
