"""`secrets.env`: what is saved reads back the same, and reaches only those who need it."""

import logging
import os
import sys
from datetime import timedelta

import pytest

from core import secrets_file
from core.model.failures import Misconfigured
from core.process import run_program
from sheetcast import terminal


@pytest.fixture
def file(tmp_path):
    yield tmp_path / "secrets.env"
    secrets_file.load(tmp_path / "nowhere")


@pytest.mark.parametrize(
    "value", ["", "1:a-b_c", "a${HOME}$b==", "it's", '"x"', " a #b ", "C:\\new\\", "\\'", "пароль"]
)
def test_a_saved_value_reads_back_the_same(file, value):
    secrets_file.save(file.parent, "ART", value)
    secrets_file.save(file.parent, "TONE", "'warm'")
    assert secrets_file.read(file.parent) == {"ART": value, "TONE": "'warm'"}
    assert os.environ["ART"] == value


def test_saving_replaces_one_key_and_keeps_the_file_private(file):
    file.write_text("# art\n\nART=old\nTONE=warm # stays")
    secrets_file.save(file.parent, "ART", "new")
    secrets_file.save(file.parent, "MOOD", "calm")
    assert file.read_text() == "# art\n\nART=new\nTONE=warm # stays\nMOOD=calm\n"
    assert file.stat().st_mode & 0o777 == 0o600
    assert (file.parent / ".gitignore").read_text() == "secrets.env\n"


def test_a_value_with_a_line_break_is_refused(file):
    with pytest.raises(Misconfigured, match="line break"):
        secrets_file.save(file.parent, "ART", "a\nPATH=b")
    assert not file.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_is_read(file, encoding):
    file.write_bytes("ART=a\r\n# Schlüssel\r\nTONE='b'\r\n".encode(encoding))
    assert secrets_file.read(file.parent) == {"ART": "a", "TONE": "b"}


@pytest.mark.parametrize("line", ["hunter2", "ART='hunter2", "my key=hunter2", "hunter2:x==", "ART=hunter2\0"])
def test_a_bad_line_is_named_by_its_number_alone(file, line):
    file.write_text(f"TONE=warm\n\n{line}\n")
    with pytest.raises(Misconfigured, match="line 3") as raised:
        secrets_file.load(file.parent)
    assert "hunter2" not in str(raised.value)


def test_loading_again_follows_the_file_and_the_real_environment_wins(file, monkeypatch):
    monkeypatch.setenv("TONE", "real")
    file.write_text("ART=old\nMOOD=calm\nTONE=stored\n")
    secrets_file.load(file.parent)
    file.write_text("ART=new\nTONE=stored\n")
    secrets_file.load(file.parent)
    assert [os.environ.get(name) for name in ("ART", "MOOD", "TONE")] == ["new", None, "real"]
    with secrets_file.withheld():
        assert "ART" not in os.environ
    assert os.environ["ART"] == "new"


def test_a_program_gets_only_the_keys_that_are_named(file):
    file.write_text("ART=a\nPAYMENTS=b\n")
    secrets_file.load(file.parent)
    ended = run_program(["env"], {}, cwd=file.parent, timeout=timedelta(seconds=30), pass_env=["ART"])
    assert "ART=a" in ended.stdout.splitlines() and "PAYMENTS" not in ended.stdout


def test_the_log_shows_the_name_of_a_key_and_not_its_value(file, capsys, monkeypatch):
    secrets_file.save(file.parent, "PAYMENTS", "sk-live-12345")
    monkeypatch.setattr(sys, "stdout", sys.stdout)
    monkeypatch.setattr(sys, "stderr", sys.stderr)
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    terminal.set_up_output()
    logging.getLogger("sheetcast").warning("Refused: sk-live-12345")
    assert capsys.readouterr().err.endswith("Refused: $PAYMENTS\n")
