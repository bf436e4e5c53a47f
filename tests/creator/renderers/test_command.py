import json
import sys

import pytest

from core.model.failures import Invalid, NeedsPerson, Transient
from creator.renderers.base import Output


def program(code, **settings):
    start = "import json, os, sys; job = json.load(sys.stdin); write = open(job['output'], 'w').write; "
    return {"renderer": "command", "command": [sys.executable, "-c", start + code]} | settings


def answering(**answer):
    return program(f"print('working'); print({json.dumps(answer)!r})")


def test_the_program_gets_the_row(bench):
    output = bench.render(program("write(json.dumps(job))"), "苔 `id`", fields={"Voice": "calm"}, feedback="Slower")
    request = {"row_id": "r1", "topic": "苔 `id`", "fields": {"Voice": "calm"}, "output": str(output.file)}
    assert json.loads(output.file.read_text()) == request | {"feedback": "Slower"}


@pytest.mark.parametrize("tags", [["a", "b c", "a"], "a, b c"])
def test_its_answer_is_read_from_the_settings_folder(bench, tmp_path, tags):
    (tmp_path / "book").mkdir(), (tmp_path / "t.png").touch()
    output = bench.render(answering(file="book", title="T", description="D", tags=tags, thumbnail="t.png", other=1))
    assert output == Output(tmp_path / "book", "T", "D", ("a", "b c"), tmp_path / "t.png")


@pytest.mark.parametrize("answer", [{"title": 7}, {"tags": [1]}, {"tags": {}}, {"file": ["a"]}, {"title": "\ud800"}])
def test_a_wrong_type_is_named(bench, answer):
    with pytest.raises(Invalid, match=f"`{next(iter(answer))}` should be text"):
        bench.render(answering(**answer))


@pytest.mark.parametrize(
    ("table", "failure", "words"),
    [
        (program("sys.exit('noise\\nout of ink')"), Transient, "exit code 1.*out of ink"),
        (program("os.remove(job['output'])"), Transient, "wrote nothing"),
        (program("import signal; signal.pause()", timeout="0.2s"), Transient, "timed out"),
        (answering(subtitles="absent.srt"), Transient, "`subtitles`"),
        ({"renderer": "command", "command": ["no-such-program"]}, NeedsPerson, "no-such-program"),
    ],
)
def test_failures(bench, table, failure, words):
    with pytest.raises(failure, match=words):
        bench.render(table)


def test_only_passed_secrets_arrive_and_no_message_holds_them(bench, monkeypatch):
    for name in ("HIDDEN", "SHEETCAST_TELEGRAM_TOKEN", "SHEETCAST_VOICE"):
        monkeypatch.setenv(name, "secret-value")
    code = "sys.exit(str([item for item in os.environ.items() if item[1] == 'secret-value']))"
    table = program(code, pass_env=["SHEETCAST_VOICE"])
    with pytest.raises(Transient) as caught:
        bench.render(table)
    assert "[('SHEETCAST_VOICE', '$SHEETCAST_VOICE')]" in str(caught.value)
    assert bench.settings(table).secret_names() == {"SHEETCAST_VOICE"}


def test_a_program_reads_every_unknown_column_unless_reads_lists_them(bench):
    assert bench.settings(program("")).made_from().headers is None
    assert bench.settings(program("", reads=["Script"])).made_from().headers == ("Script",)
