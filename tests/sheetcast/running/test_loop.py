"""When `run` starts a Publisher, and how a signal is taken."""

import gc
import signal
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit

from core import interrupts
from core.ledger.database import Database
from core.model.alert import Kind
from core.model.failures import LedgerUnavailable, Misconfigured, Transient
from sheetcast import settings
from sheetcast.running import loop, passes
from sheetcast.running.keeper import HAS_GROWN
from tests.sheetcast.served import CHAT, OPERATOR
from tests.support.engines import QuickDatabase
from tests.support.project import Inline, Worker, topics

OPEN_FILES = Path("/proc/self/fd")


def save(project):
    (project.folder / "sheetcast.toml").write_text(tomlkit.dumps(project.table))


def run_until(project, monkeypatch, minute, at=None, kills=lambda job: False, after=None, has_grown=lambda: False):
    """Each process and each round runs in this thread, and ends at once. `at` maps times to what an editor does then.

    A pass for which `kills` is true dies at its start. Returns the processes that were started, and last the exit code.
    """
    started = []

    def run_pass(job):
        job.is_wanted, (command, *options) = False, job.arguments
        started.append((f"{project.clock.now():%H:%M:%S}", *job.arguments))
        if kills(job):
            job.process = SimpleNamespace(poll=lambda: -signal.SIGKILL, stdout=None)
            return
        with suppress(Misconfigured, LedgerUnavailable), project.worker(under_run=True) as app:
            settings.load(app.settings.path)
            if command == "create":
                passes.create(app, pool=Inline())
            elif "--look" in options:
                passes.publish(app, [])
            elif command == "publish":
                passes.publish(app, [app.lanes[name] for name in job.lanes], then_at=job.then_at)
        job.process = SimpleNamespace(poll=lambda: 0, stdout=None)

    def tick(running, seconds):
        project.clock.advance(seconds=10)
        (at or {}).get(f"{project.clock.now():%H:%M:%S}", lambda: None)()
        for job in scheduler.jobs:
            job.next_run -= timedelta(seconds=10)
        if project.clock.now().minute >= minute:
            raise interrupts.Stopped

    save(project)
    scheduler = loop.schedule.Scheduler()
    monkeypatch.setattr(loop.schedule, "Scheduler", lambda: scheduler)
    monkeypatch.setattr(loop.PassProcess, "start", run_pass)
    monkeypatch.setattr(loop, "App", lambda settings, clock, **options: Worker(project, **options))
    monkeypatch.setattr(loop, "_has_grown", has_grown)
    monkeypatch.setattr(loop.Round, "start", loop.Round.run)
    monkeypatch.setattr(loop.Loop, "_sleep", tick)
    monkeypatch.setattr(loop.BotListener, "listen", lambda listener: None)
    with project.worker() as app:
        code = loop.Loop(app, after).run()
    return [*started, ("exit", str(code))]


def commands(started):
    return Counter(" ".join(each[1:]) for each in started[:-1])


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
    assert commands(started) == {"create": 1, "publish --lane main": 1, "watch --if-due": 1}


def test_a_render_that_fails_is_tried_once_in_each_round(start, monkeypatch):
    project = start(topics("Moss"), run={"every": "1m"})

    def fail(job):
        raise Transient("out of ink")

    project.renderer.during = fail
    started = run_until(project, monkeypatch, 2)
    assert [each[0][:5] for each in started if "create" in each] == ["08:00", "08:01"]


def test_a_round_that_hangs_is_waited_for_briefly_and_then_done_by_processes(start, monkeypatch):
    project = start(topics(), run={"every": "1m"})
    monkeypatch.setattr(loop.Round, "run", lambda _: None)
    monkeypatch.setattr(loop.Round, "stop", lambda _: None)
    monkeypatch.setattr(loop, "_WAIT_FOR_A_ROUND", timedelta(seconds=90))
    started = run_until(project, monkeypatch, 2)
    assert [each[0] for each in started if "--look" in each] == ["08:01:30"]


def test_a_loop_that_replaces_a_killed_one_tells_once_and_runs_no_round_itself(start, monkeypatch, pings):
    project = start(topics("Moss"), run={"every": "1m"})
    monkeypatch.setattr(loop.Round, "run", lambda _: pytest.fail("This may be what killed the last one."))
    started = run_until(project, monkeypatch, 3, {"08:01:30": pings.clear}, after=-signal.SIGSEGV)
    assert commands(started)["publish --look"] == 3 and project.public() == ["Moss"]
    assert len(project.told("watches the sheet and answers here was killed")) == 1 and pings


def test_a_loop_that_has_grown_gives_way_only_at_rest_and_with_settings_that_can_be_read(start, monkeypatch):
    project = start(topics("Moss"), run={"every": "1m"})
    edits = {
        "08:00:20": lambda: (project.folder / "sheetcast.toml").write_text("timezone = Berlin"),
        "08:02:30": lambda: save(project),
    }
    started = run_until(project, monkeypatch, 9, edits, has_grown=lambda: True)
    assert started[-1] == ("exit", str(HAS_GROWN)) and f"{project.clock.now():%M:%S}" == "02:30"
    assert project.public() == ["Moss"]


def test_a_loop_that_replaces_a_grown_one_waits_for_its_round_and_serves_a_slot_meanwhile(start, monkeypatch):
    project = start(topics("Moss"), lane={"slots": ["08:02"], "stage_ahead": "0s"})
    project.create()
    project.tab.append(["t2", "Half-typ"])
    calls = []
    project.cloud.calls.clear()
    run_until(project, monkeypatch, 3, {"08:01:00": lambda: calls.extend(project.calls("sheets"))}, after=HAS_GROWN)
    assert not calls and project.public() == ["Moss"]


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
def pings(monkeypatch):
    """The calls that would fetch the heartbeat's address."""
    calls = []
    monkeypatch.setattr(passes, "_ping", calls.append)
    return calls


def test_a_pass_that_is_killed_each_round_is_told_once_and_stops_the_heartbeat(start, monkeypatch, pings):
    project, counts = start(topics("Moss"), run={"every": "1m"}), []
    moments = dict.fromkeys(["08:00:30", "08:03:30"], lambda: counts.append(len(pings)))
    run_until(project, monkeypatch, 6, moments, kills=lambda job: job.name == "create" and len(counts) < 2)
    assert len(project.told("renders videos was killed")) == 1
    assert counts[0] == counts[1] < len(pings) and project.public() == ["Moss"]


def test_a_killed_publisher_of_a_slot_is_started_again_and_the_heartbeat_resumes(start, monkeypatch, pings):
    project = start(topics("Moss"), run={"every": "1m"}, lane={"slots": ["08:02"], "stage_ahead": "0s"})
    run_until(project, monkeypatch, 5, {"08:03:30": pings.clear}, kills=lambda job: "--then-at" in job.arguments)
    assert len(project.told("releases videos was killed")) == 1 and project.public() == ["Moss"] and pings


def test_under_cron_a_week_of_kills_is_told_once_and_a_later_one_anew(start, monkeypatch):
    project = start(topics())

    def start_pass(job, under_run):
        return SimpleNamespace(wait=lambda: -signal.SIGKILL if job.name == "publish" else 0)

    monkeypatch.setattr(loop.PassProcess, "start", start_pass)
    told = []
    for days in (0, 1, 1, 1, 1, 1, 1, 3):
        project.clock.advance(days=days)
        with project.worker() as app:
            assert loop.run_once(app) == 1
        told.append(len(project.told("was killed")))
    assert told == [1, 1, 1, 1, 1, 1, 1, 2]


@pytest.fixture
def ledger_outage(monkeypatch):
    """While `is_on` is set, no transaction begins."""
    outage, transaction = SimpleNamespace(is_on=False), Database.transaction

    @contextmanager
    def unless_away(db, **options):
        if outage.is_on:
            raise LedgerUnavailable("The ledger did not answer.")
        with transaction(db, **options) as connection:
            yield connection

    monkeypatch.setattr(Database, "transaction", unless_away)
    monkeypatch.setattr(QuickDatabase, "rows", Database.rows)
    return outage


def test_the_loop_outlives_the_ledgers_absence_and_logs_it_once(start, monkeypatch, ledger_outage, caplog):
    project = start(topics("Moss"), run={"every": "1m"}, lane={"slots": ["08:02"]})
    moments = {
        "08:00:30": lambda: setattr(ledger_outage, "is_on", True),
        "08:03:30": lambda: setattr(ledger_outage, "is_on", False),
    }
    run_until(project, monkeypatch, 5, moments)
    assert project.public() == ["Moss"]
    said = Counter(record.module for record in caplog.records if record.message == "The ledger did not answer.")
    assert said == {"loop": 2, "rounds": 3}  # For the agenda and for recording the exits, and once in each round.


def test_the_bot_answers_again_after_it_could_not_give_up_its_lease(serve, ledger_url, ledger_outage):
    project = serve(topics(), ledger_url=ledger_url)
    with project.worker() as app:
        listener = loop.BotListener(app, after_command=lambda: None)
        listener._app = app
        project.telegram.say(CHAT, OPERATOR, "/pause")
        project.cloud.hook = lambda call, phase: setattr(ledger_outage, "is_on", call.name == "getUpdates")
        with pytest.raises(LedgerUnavailable):
            listener.poll()
        project.cloud.hook, ledger_outage.is_on = None, False
        assert [listener.poll(), listener.poll()] == [False, True]
    assert len(project.sent("Paused")) == 1


@pytest.mark.skipif(not OPEN_FILES.is_dir(), reason="needs /proc")
def test_changes_to_the_settings_leave_no_file_connection_or_thread_open(serve):
    project, in_use = serve(topics()), []
    gc.disable()  # What only the collector would close counts as left open.
    try:
        with project.worker() as app:
            running = loop.Loop(app)
            for minutes in range(1, 6):
                project.configure(run={"every": f"{minutes}m"})
                project.save()
                running._follow_settings()
                running._follow_agenda()
                project.telegram.say(CHAT, OPERATOR, "/next")
                running._listener.poll()
                in_use.append((len(list(OPEN_FILES.iterdir())), threading.active_count()))
            running._app.close()
            running._listener._app.close()
    finally:
        gc.enable()
    # The fake closes its end of a connection in its own time, so a little may come and go.
    assert all(last - first < 4 for first, last in zip(in_use[0], in_use[-1], strict=True)), in_use


@pytest.fixture
def send(monkeypatch):
    """Calls the handler as a signal would."""
    handlers = {}
    monkeypatch.setattr(interrupts, "_state", interrupts._SignalState())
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
        assert [event.summary for event in app.ledger.history.of("t1")] == ["Committed."]
