"""When `run` starts a Publisher, and how a signal is taken."""

import signal
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
import tomlkit

from core import interrupts
from core.model.alert import Kind
from core.model.failures import Misconfigured
from sheetcast import settings
from sheetcast.running import loop, passes
from tests.support.project import Inline, topics


def save(project):
    (project.folder / "sheetcast.toml").write_text(tomlkit.dumps(project.table))


def run_until(project, monkeypatch, minute, at=None):
    """Each process is a pass in this one, which ends at once. `at` maps times to what an editor does then."""
    started = []

    def run_pass(job):
        job.wanted, (command, *options) = False, job.arguments
        started.append((f"{project.clock.now():%H:%M:%S}", *job.arguments))
        with suppress(Misconfigured), project.worker(under_run=True) as app:
            settings.load(app.settings.path)
            if command == "create":
                passes.create(app, pool=Inline())
            elif command == "publish":
                then_at = datetime.fromisoformat(options[3]) if "--then-at" in options else None
                passes.publish(app, [] if "--look" in options else [app.lane(options[1])], then_at=then_at)
        job.process = SimpleNamespace(poll=lambda: 0)

    def tick(seconds):
        project.clock.advance(seconds=10)
        (at or {}).get(f"{project.clock.now():%H:%M:%S}", lambda: None)()
        for job in scheduler.jobs:
            job.next_run -= timedelta(seconds=10)
        if project.clock.now().minute >= minute:
            raise interrupts.Stopped

    save(project)
    scheduler = loop.schedule.Scheduler()
    monkeypatch.setattr(loop.schedule, "Scheduler", lambda: scheduler)
    monkeypatch.setattr(loop.Subprocess, "start", run_pass)
    with project.worker() as app:
        monkeypatch.setattr(loop, "time", SimpleNamespace(sleep=tick))
        loop.Loop(app).run()
    return started


def test_a_lane_gets_a_publisher_for_staging_and_one_just_before_its_slot(start, monkeypatch):
    project = start(topics("Moss"), lane={"slots": ["08:03"], "stage_ahead": "2m"})
    started = run_until(project, monkeypatch, 4)
    assert [each for each in started if "--lane" in each] == [
        ("08:00:40", "publish", "--lane", "main", "--then-at", "2027-01-04T08:01:00+00:00"),
        ("08:02:40", "publish", "--lane", "main", "--then-at", "2027-01-04T08:03:00+00:00"),
    ]
    assert project.public() == ["Moss"]


def test_lanes_with_nothing_to_do_cost_no_process(start, monkeypatch):
    idle = {f"copy{n}": {"kind": "folder", "path": f"copy{n}", "slots": "asap"} for n in range(4)}
    started = run_until(start(topics("Moss"), lanes=idle, default_lanes=["main"]), monkeypatch, 11)
    assert Counter(" ".join(each[1:]) for each in started) == {
        "create": 3,
        "publish --look": 3,
        "publish --lane main": 1,
        "watch --if-due": 1,
    }


def test_a_row_is_taken_only_once_it_has_stood_unchanged(start, monkeypatch):
    project = start(topics(), run={"every": "1m"})
    project.tab.append(["t1", "There at the start"])
    typing = {
        "08:00:30": lambda: project.tab.append(["t2", "Mo"]),
        "08:02:30": lambda: project.type("Mo", "topic", "Moss"),
        "08:04:30": lambda: seen.extend(project.renderer.rendered),
    }
    seen = []
    run_until(project, monkeypatch, 6, typing)
    assert (seen, project.public()) == (["There at the start"], ["Moss", "There at the start"])


def test_a_lane_that_is_added_meanwhile_is_served(start, monkeypatch):
    project = start(topics("Moss", lanes=["copy"]), run={"every": "1m"})

    def add_lane():
        project.configure(lanes={"copy": {"kind": "folder", "slots": "asap"}}, default_lanes=["main"])
        save(project)

    run_until(project, monkeypatch, 5, {"08:00:30": add_lane})
    assert len(list(project.folder.glob("published/*.mp4"))) == 1


def test_settings_that_are_spoilt_meanwhile_are_told_of_once(start, monkeypatch):
    project = start(topics(), run={"every": "1m"})
    edits = {
        "08:00:30": lambda: (project.folder / "sheetcast.toml").write_text("timezone = Berlin"),
        "08:02:30": lambda: save(project),
    }
    run_until(project, monkeypatch, 4, edits)
    assert len(project.told("sheetcast.toml can't be read")) == 1
    with project.worker() as app:
        assert not app.ledger.outbox.open_problems([Kind.WRONG_SETTINGS])


@pytest.fixture
def send(monkeypatch):
    """Calls the handler as a signal would."""
    handlers = {}
    monkeypatch.setattr(interrupts, "_state", interrupts._State())
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(signal, "alarm", lambda seconds: None)
    with interrupts.stop_on_signals():
        yield lambda number: handlers[number](number, None)


def test_a_signal_after_the_work_has_ended_raises_nothing(send, monkeypatch):
    handlers = {}
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    with interrupts.stop_on_signals():
        assert callable(handlers[signal.SIGTERM])
    assert handlers[signal.SIGTERM] is signal.SIG_DFL


def test_a_second_signal_does_not_break_off_the_tidying_up(send):
    with pytest.raises(interrupts.Stopped):
        send(signal.SIGINT)
    assert send(signal.SIGTERM) is None


@pytest.mark.parametrize(("then", "finished"), [(signal.SIGTERM, True), (signal.SIGALRM, False)])
def test_a_step_that_cannot_be_repeated_is_given_its_grace(send, then, finished):
    reached = False
    with pytest.raises(interrupts.Stopped), interrupts.hold_off():
        send(signal.SIGTERM)
        send(then)
        reached = True
    assert reached == finished


def test_a_signal_lets_a_transaction_commit_and_the_tidying_up_begin_another(send, start):
    with start(topics()).worker() as app:
        with pytest.raises(interrupts.Stopped), app.ledger.transaction():
            send(signal.SIGTERM)
            app.ledger.history.add("t1", "Committed.")
        assert [event.reading for event in app.ledger.history.of("t1")] == ["Committed."]
