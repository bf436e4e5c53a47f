"""When `run` starts a Publisher, and how a signal is taken."""

import signal
from datetime import timedelta
from types import SimpleNamespace

import pytest

from core import interrupts
from sheetcast import loop
from tests.support.project import topics


def test_a_publisher_is_started_for_staging_and_once_just_before_each_slot(start, monkeypatch):
    project, started = start(topics(), lane={"slots": ["08:03"], "stage_ahead": "2m"}), []

    def record(job):
        job.wanted = False
        started.append((f"{project.clock.now():%H:%M:%S}", *job.arguments))

    def tick(seconds):
        project.clock.advance(seconds=10)
        for job in scheduler.jobs:
            job.next_run -= timedelta(seconds=1)
        if project.clock.now().minute == 4:
            raise interrupts.Stopped

    scheduler = loop.schedule.Scheduler()
    monkeypatch.setattr(loop.schedule, "Scheduler", lambda: scheduler)
    monkeypatch.setattr(loop.Subprocess, "start", record)
    with project.worker() as app:
        monkeypatch.setattr(loop, "time", SimpleNamespace(sleep=tick, monotonic=lambda: 0))
        loop.Loop(app).run()
    assert started == [
        ("08:00:00", "create"),
        ("08:00:00", "publish"),
        ("08:00:00", "watch", "--if-due"),
        ("08:01:00", "publish"),
        ("08:02:40", "publish", "--then-at", "2027-01-04T08:03:00+00:00"),
    ]


@pytest.fixture
def send(monkeypatch):
    """Calls the handler as a signal would."""
    handlers = {}
    monkeypatch.setattr(interrupts, "_state", interrupts._State())
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(signal, "alarm", lambda seconds: None)
    interrupts.stop_on_signals()
    return lambda number: handlers[number](number, None)


def test_a_second_signal_does_not_break_off_the_tidying_up(send):
    with pytest.raises(interrupts.Stopped):
        send(signal.SIGINT)
    assert send(signal.SIGTERM) is None


@pytest.mark.parametrize(("then", "finished"), [(signal.SIGTERM, True), (signal.SIGALRM, False)])
def test_a_step_that_cannot_be_repeated_is_given_its_grace(send, then, finished):
    reached = False
    with pytest.raises(interrupts.Stopped), interrupts.hold_off(True):
        send(signal.SIGTERM)
        send(then)
        reached = True
    assert reached == finished
