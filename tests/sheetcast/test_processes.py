"""Whole commands in real processes, on the real clock."""

import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.clock import Clock
from tests.fakes.cloud import Reply
from tests.sheetcast.served import CHAT, OPERATOR
from tests.support.clip import clip
from tests.support.project import topics

SHEETCAST = [sys.executable, "-m", "sheetcast"]
RENDERER = """
import json, os, pathlib, shutil, signal, sys
job = json.load(sys.stdin.buffer)
assert "SHEETCAST_TELEGRAM_TOKEN" not in os.environ
if job["topic"].startswith("Bad"):
    sys.exit("noise\\n" * 1500 + "<ExitCode 2> & no output")
if pathlib.Path("hang").exists():
    pathlib.Path(f"{os.getpid()}.pid").touch()
    signal.pause()
shutil.copy("clip.mp4", job["output"])
"""


def real(serve, rows, **settings):
    creator = {"renderer": "command", "command": [sys.executable, "-c", RENDERER], "tries": 1}
    project = serve(rows, set_up=False, creator=creator, **settings)
    project.clock = Clock()
    project.cloud.now = project.clock.now
    (project.folder / "clip.mp4").write_bytes(clip("any"))
    project.set_up().save()
    return project


def finish(folder, *arguments, **environment):
    options = {"env": os.environ | environment, "stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 120}
    return subprocess.run([*SHEETCAST, *arguments], cwd=folder, encoding="utf-8", **options)


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@contextmanager
def running(project):
    """Yields `sheetcast run`, in a process group of its own that must be empty once it has been stopped."""
    log = project.folder / "run.log"
    with log.open("wb") as file:
        process = subprocess.Popen([*SHEETCAST, "run"], cwd=project.folder, stderr=file, start_new_session=True)
    try:
        yield process
        process.terminate()
        assert process.wait(30) == 0 and not exists(-process.pid)
        assert "Traceback" not in log.read_text() and project.telegram.token not in log.read_text()
    finally:
        print(log.read_text())
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def exists(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_help_loads_no_heavy_library():
    ended = finish(Path(), "--help", PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"sqlalchemy", "pydantic", "requests", "telegram", "av"}


def test_the_starter_releases_videos_as_it_is_even_with_a_log_that_cannot_be_written(tmp_path, sheetcast):
    (tmp_path / "core").mkdir()  # A user's folder with the name of one of our packages.
    assert sheetcast("init").code == 0
    reading_end, closed_pipe = os.pipe()
    os.close(reading_end)
    with os.fdopen(closed_pipe, "wb") as log:
        assert subprocess.run([*SHEETCAST, "run", "--once"], stdout=log, stderr=log, timeout=120).returncode == 0
    assert len(list(tmp_path.glob("published/*.mp4"))) == 2


def test_output_that_is_lost_fails_only_a_command_that_is_run_for_it(serve, monkeypatch):
    def full_disk(text):
        raise OSError(errno.ENOSPC, "No space left on device")

    project = serve(topics("Moss"))
    monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=full_disk, flush=lambda: None, isatty=lambda: False))
    assert project.run("watch").code == 0 and project.sent("Week")
    for command in (["status"], ["status", "--json"]):
        ended = project.run(*command)
        assert ended.code == 1 and "No space left" in ended.err


def test_one_round_polls_creates_and_publishes_in_any_locale(serve):
    project = real(serve, topics("Bad 苔 *part 1"))
    project.telegram.say(CHAT, OPERATOR, "/add 苔の庭 🌱 café")
    ended = finish(project.folder, "run", "--once", LC_ALL="C")
    assert ended.returncode == 1 and "Traceback" not in ended.stderr and "\x1b" not in ended.stderr
    assert project.public() == ["苔の庭 🌱 café"] and project.status("苔の庭 🌱 café") == "used"
    (alert,) = project.sent("render failed")
    assert "Bad 苔 *part 1 (row 2)" in alert.text and "<ExitCode 2> & no output" in alert.text
    assert project.status("Bad 苔 *part 1") == "unused"


def test_run_outlives_failing_passes_obeys_the_bot_and_wakes_for_a_release(serve):
    project = real(serve, topics("Moss", publish_at=[""]), run={"every": "1d"}, lane={"slots": ["0 0 29 2 *"]})
    project.cloud.fail("sheets", Reply(403), times=None)
    with running(project):
        until(lambda: project.sent("sheet can't be used"))
        project.cloud.heal()
        project.telegram.say(CHAT, OPERATOR, "/resume")
        until(lambda: "Creator: 1 rendered" in (project.folder / "run.log").read_text())
        due = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=4)
        project.type("Moss", "publish_at", due.isoformat())
        project.telegram.say(CHAT, OPERATOR, "/next")
        until(lambda: project.status("Moss") == "used")
        assert project.public() == ["Moss"] and datetime.now(UTC) >= due
    assert {command["command"] for command in project.telegram.commands} >= {"status", "publish"}


def test_signals_in_mid_render_leave_no_process_and_no_lease(serve):
    project = real(serve, topics("Moss"), ledger={"lease": "1h"})
    (project.folder / "hang").touch()
    with running(project) as process:
        (renderer,) = until(lambda: list(project.folder.glob("*.pid")))
        until(lambda: project.calls("getUpdates"))
        process.terminate()
        process.send_signal(signal.SIGINT)
        process.wait(30)
    until(lambda: not exists(int(renderer.stem)) or "zombie" in Path(f"/proc/{renderer.stem}/status").read_text())
    assert project.ask("/status") and project.cycle().public() == ["Moss"]


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc")
def test_a_render_outlives_a_killed_loop_but_not_run_and_gets_no_stored_key(serve):
    def parent_of(pid):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])

    project = real(serve, topics("Moss"))
    (project.folder / "hang").touch()
    (project.folder / "secrets.env").write_text("PAYMENTS=not-for-renderers\n")
    log = project.folder / "run.log"
    with log.open("wb") as file:
        process = subprocess.Popen([*SHEETCAST, "run"], cwd=project.folder, stderr=file)
    try:
        renderer = int(until(lambda: list(project.folder.glob("*.pid")))[0].stem)
        assert b"PAYMENTS" not in Path(f"/proc/{renderer}/environ").read_bytes()
        os.kill(parent_of(parent_of(renderer)), signal.SIGKILL)
        until(lambda: "is started again" in log.read_text())
        assert exists(renderer) and "Stopped." not in log.read_text()
    finally:
        process.kill()
        process.wait()
    until(lambda: "Stopped." in log.read_text())
