"""The conversation in this process, with the prompts answered from a script."""

import os
import tomllib
from types import SimpleNamespace

import pytest

from core import secrets_file
from sheetcast.commands import init, login
from sheetcast.guide import conversation
from sheetcast.settings import TOKEN_VARIABLE
from tests.sheetcast.guide.story import options_for_the_fakes
from tests.sheetcast.served import command

_MOST_QUESTIONS = 60


class Person:
    """Answers from `script`, by a question's words, and otherwise with Enter. A list has one answer for each time."""

    def __init__(self, project, capsys):
        self.project, self._capsys, self.folder = project, capsys, project.folder / "channel"
        self.asked = []

    def init(self, script=None, *options):
        project = self.project
        self.script = {
            "sheet's address": project.book.id,
            "Drag Google's": str(project.folder / "google.json"),
            " is:": "cards",
            "reach YouTube": "relay",
            "Upload-Post key": project.cloud.social["upload-post"].key,
            "Go live": "yes",
            "What now?": "stop",
        } | (script or {})
        self.asked.clear()
        arguments = ("init", "--google", self.folder, *options_for_the_fakes(project), *options)
        return command(*arguments, capsys=self._capsys, clock=project.clock)

    def answer(self, prompt):
        question, usual = prompt
        self.asked.append(question)
        assert len(self.asked) < _MOST_QUESTIONS, self.asked
        answer = next((answer for words, answer in reversed(self.script.items()) if words in question), usual)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        return answer() if callable(answer) else answer

    def times_asked(self, words):
        return sum(words in question for question in self.asked)

    @property
    def settings(self):
        return tomllib.loads((self.folder / "sheetcast.toml").read_text())


@pytest.fixture
def person(serve, monkeypatch, capsys, tmp_path):
    """`person(rows)` gives someone with that sheet, a service account, and Upload-Post for every platform."""
    prompts = SimpleNamespace(
        text=lambda question: (question, ""),
        password=lambda question: (question, ""),
        select=lambda question, choices, default, **how: (question, default or choices[0]),
        checkbox=lambda question, choices, **how: (question, tuple(choices)),
        Choice=lambda title, key, **how: key,
    )

    def person(rows):
        project = serve(rows, set_up=False)
        project.cloud.social["upload-post"].has_every_platform = True
        someone = Person(project, capsys)
        for variable in [name for name in os.environ if name.endswith("_KEY") or name == TOKEN_VARIABLE]:
            monkeypatch.delenv(variable)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
        monkeypatch.setenv("COLUMNS", "1000")
        monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "")  # So that what a sign-in sets is undone.
        monkeypatch.setattr(init, "can_ask", lambda: True)
        monkeypatch.setattr(login, "_has_browser", lambda: False)
        monkeypatch.setattr(conversation, "_WIDEST_LINE", 1000)
        monkeypatch.setattr(conversation, "questionary", prompts)
        monkeypatch.setattr(conversation, "_put", someone.answer)
        return someone

    yield person
    secrets_file.load(tmp_path / "nowhere")
