import os
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from core.model.failures import NeedsPerson
from core.process import ProgramExit, run_program, stop_programs

# The program and its child both hold the pipe named `alive` open, so its end shows that both are dead.
FAMILY = "read request; exec 3>alive; sleep 600 & echo up >&3; "


def run(argv, folder, request=None, seconds=60):
    return run_program(argv, request or {}, cwd=folder, timeout=timedelta(seconds=seconds))


@pytest.fixture
def alive(tmp_path):
    """Gives the next bytes from the pipe: none once all its writers are dead."""
    os.mkfifo(tmp_path / "alive")
    pipe = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: os.read(pipe, 100) if select.select([pipe], [], [], 30)[0] else b"still running"
    os.close(pipe)


def test_json_goes_in_and_the_last_line_comes_out(tmp_path):
    request = {"topic": "苔の庭 🌱 $(touch made) \u2028", "long": "x" * 300_000}
    finished = run(["sh", "-c", "echo noise; cat; echo"], tmp_path, request)
    assert (finished.code, finished.timed_out, finished.answer()) == (0, False, request)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stdout", ["", "[1]", '{"a": 1}\ndone', '{"a":', "[" * 100_000], ids=range(5))
def test_only_a_final_object_is_an_answer(stdout):
    assert ProgramExit(0, False, stdout, "").answer() is None


def test_a_program_may_ignore_its_input_and_print_without_end(tmp_path):
    script = "head -c 30000000 /dev/zero; head -c 3000000 /dev/zero >&2; echo; echo '{\"ok\": true}'"
    finished = run(["sh", "-c", script], tmp_path, {"long": "x" * 1_000_000})
    assert finished.answer() == {"ok": True}
    assert max(len(finished.stdout), len(finished.stderr)) <= 1 << 20


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_complaint_is_short_and_keeps_the_last_words(separator):
    complaint = ProgramExit(2, False, "", "noise " * 1500 + separator + "<ExitCode 2> & no output\n\n").complaint()
    assert complaint.startswith("exit code 2: ") and complaint.endswith("<ExitCode 2> & no output")
    assert len(complaint) <= 500


@pytest.mark.parametrize("argv", [["no-such-program"], ["./plain.txt"], []])
def test_a_program_that_cannot_start_needs_a_person(tmp_path, argv):
    (tmp_path / "plain.txt").write_text("text")
    with pytest.raises(NeedsPerson, match="`command`"):
        run(argv, tmp_path)


def test_a_child_left_behind_is_ended_and_not_waited_for(tmp_path, alive):
    finished = run(["sh", "-c", FAMILY + "echo '{}'"], tmp_path)
    assert (finished.code, finished.answer()) == (0, {})
    assert [alive(), alive()] == [b"up\n", b""]


def test_the_time_out_ends_the_whole_group(tmp_path, alive):
    finished = run(["sh", "-c", FAMILY + "trap '' TERM; wait"], tmp_path, seconds=0.5)
    assert finished.timed_out and finished.complaint() == "timed out"
    assert [alive(), alive()] == [b"up\n", b""]


def test_stop_programs_reaches_other_threads(tmp_path, alive):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, ["sh", "-c", FAMILY + "wait"], tmp_path)
        assert alive() == b"up\n"
        stop_programs()
        assert (running.result().code, running.result().timed_out, alive()) == (-signal.SIGKILL, False, b"")


@pytest.mark.parametrize("own_group", [False, True])
@pytest.mark.parametrize(("blow", "seconds"), [(signal.SIGKILL, 600), (signal.SIGSTOP, 0.8)])
def test_the_group_ends_although_we_are_dead_or_stopped(tmp_path, alive, blow, seconds, own_group):
    argv = ["sh", "-c", FAMILY + "wait"]
    if own_group:
        argv = [sys.executable, "-c", f"import os; os.setsid(); os.execvp('sh', {argv!r})"]
    code = (
        "import datetime; from core.process import run_program; "
        f"run_program({argv!r}, {{}}, cwd={str(tmp_path)!r}, timeout=datetime.timedelta(0, {seconds}))"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) as parent:
        try:
            assert alive() == b"up\n"
            parent.send_signal(blow)
            assert alive() == b""
        finally:
            parent.kill()


def test_secrets_reach_a_child_only_when_passed(monkeypatch, tmp_path):
    names = {"SHEETCAST_TELEGRAM_TOKEN", "SHEETCAST_WANTED", "PGPASSWORD", "HIDDEN", "WANTED", "PLAIN"}
    for name in names:
        monkeypatch.setenv(name, "value")
    names_of = {"hidden_env": {"HIDDEN", "WANTED"}, "pass_env": {"WANTED", "SHEETCAST_WANTED", "UNSET"}}
    printed = run_program(["env"], {}, cwd=tmp_path, timeout=timedelta(seconds=30), **names_of).stdout
    env = [line.partition("=")[0] for line in printed.splitlines()]
    assert (names | {"UNSET"}) & set(env) == {"WANTED", "SHEETCAST_WANTED", "PLAIN"}


def test_a_key_is_masked_in_a_complaint_and_an_answer_is_left_whole(monkeypatch, tmp_path):
    program = "import os, sys; print('{\"title\": \"gardening\"}'); sys.exit(os.environ['A_KEY'] + ' gardening')"
    monkeypatch.setenv("A_KEY", "s3cret-s3cret")
    monkeypatch.setenv("SEO_KEYWORD", "gardening")
    finished = run_program([sys.executable, "-c", program], {}, cwd=tmp_path, timeout=timedelta(seconds=30))
    assert (finished.answer(), finished.complaint()) == ({"title": "gardening"}, "exit code 1: $A_KEY gardening")
