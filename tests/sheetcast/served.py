"""A project whose fakes are served on loopback, driven through the command line and the real Telegram library."""

import logging
import ssl
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache

import pytest
import tomlkit
import typer
from cryptography.hazmat.primitives import serialization

from core.clock import Clock
from core.ledger.memos import Memos
from core.model.failures import Transient
from sheetcast import bot, cli
from sheetcast.settings import TOKEN_VARIABLE
from tests.support.engines import quick_engine
from tests.support.project import ROBOT, Crash, Project

CHAT, OPERATOR, STRANGER = -1001, 7, 666
# Every client loads the same certificates and checks the same RSA key, which would be a quarter of a test's time.
_LOADED_ONCE = [
    (ssl, "create_default_context", cache(ssl.create_default_context)),
    (serialization, "load_pem_private_key", cache(serialization.load_pem_private_key)),
]
_built_once = cache(typer.main.get_command)


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


def command(*arguments, capsys, clock=None):
    """The command in this process. An exception that a user would see as a traceback fails the test."""
    capsys.readouterr()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["sheetcast", *map(str, arguments)])
        patch.setattr("core.interrupts.stop_on_signals", nullcontext)
        patch.setattr("sheetcast.wiring.Clock", lambda: clock or Clock())
        patch.setattr("core.ledger.open_engine", quick_engine)
        patch.setattr("typer.main.get_command", _built_once)
        patch.setattr(sys, "stdout", sys.stdout)
        patch.setattr(sys, "stderr", sys.stderr)
        patch.setattr(logging.root, "handlers", [])
        patch.setattr(logging.root, "level", logging.root.level)
        cli.main()
    return Ended(ended.value.code, *capsys.readouterr())


class Served(Project):
    def __init__(self, folder, rows, capsys, **settings):
        super().__init__(folder, rows, **{"telegram": {"chat": CHAT, "operators": [OPERATOR]}} | settings)
        self.telegram, self._capsys = self.cloud.telegram, capsys

    @contextmanager
    def serving(self, monkeypatch):
        for patch in _LOADED_ONCE:
            monkeypatch.setattr(*patch)
        with self.cloud.serve():
            monkeypatch.setenv(TOKEN_VARIABLE, self.telegram.token)
            self.configure(endpoints={"google": self.cloud.url, "telegram": self.cloud.url})
            self.cloud.service_account(self.folder / "google.json", ROBOT)
            self.cloud.sign_in(self.folder / "youtube.json")
            yield self

    def save(self):
        (path := self.folder / "sheetcast.toml").write_text(tomlkit.dumps(self.table))
        return path

    def run(self, *arguments):
        return command(*arguments, "--config", self.save(), capsys=self._capsys, clock=self.clock)

    def break_renderer(self, reason="exit code 1: out of ink"):
        def fail(job):
            raise Transient(reason)

        self.renderer.during = fail

    def sent(self, words=""):
        return [message for message in self.telegram.messages if words in message.text]

    def cards(self, words=""):
        """Returns the messages that ask for an approval now."""
        return [message for message in self.sent(words) if "Approve" in message.buttons]

    def poll(self):
        """Returns the bot's answers."""
        before = len(self.telegram.messages)
        with self.worker() as app:
            bot.poll(app)
        return self.telegram.messages[before:]

    def poll_and_crash(self):
        """After the update is carried out, and before it is confirmed."""
        put = Memos.put

        def die(memos, memo, *rest):
            if memo.name.startswith("bot "):
                raise Crash
            put(memos, memo, *rest)

        with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
            patch.setattr(Memos, "put", die)
            self.poll()

    def ask(self, text, reply_to=None, user=OPERATOR):
        self.telegram.say(CHAT, user, text, reply_to)
        return self.poll()[-1].text

    def press(self, message, label, times=1):
        for _ in range(times):
            self.telegram.press(message, label, OPERATOR)
        return self.poll()


@pytest.fixture
def serve(tmp_path, monkeypatch, capsys, request):
    """`serve(rows, **settings)` gives a served project that has been set up."""

    def serve(rows, *, set_up=True, **settings):
        project = Served(tmp_path, rows, capsys, **settings)
        serving = project.serving(monkeypatch)
        serving.__enter__()
        request.addfinalizer(lambda: serving.__exit__(None, None, None))
        return project.set_up() if set_up else project

    return serve
