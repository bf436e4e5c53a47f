"""Asking a person, checking each answer at once, and remembering it for the next run."""

import json
import os
import re
import shutil
import sys
import termios
import textwrap
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

import questionary
from prompt_toolkit.application import get_app_session
from prompt_toolkit.input.typeahead import clear_typeahead

from core import secrets_file
from core.files import replace_file
from core.model.failures import Invalid, Misconfigured, NeedsPerson
from sheetcast.guide import ANSWERS_FILE
from sheetcast.settings import TOKEN, TOKEN_VARIABLE
from sheetcast.terminal import printable, say

BACK = "back"
_REFUSALS = (Misconfigured, NeedsPerson, Invalid)
"""A check raises one of these for a wrong answer. Any other failure, such as an outage, says nothing against it."""
_YES_OR_NO = {"yes": "Yes", "no": "No"}
_NO_CHOICE = "\0"
"""The key of a menu's way out, which no header or name of the user's can be."""
_WIDEST_LINE = 110
_LONGEST_ANSWER = 2000


class GoThroughAgain(Exception):
    """The steps are to be gone through from the first, since an answer has been taken back or a fault mended."""


class StopForNow(Exception):
    """The person wants to carry on another time."""


class Conversation:
    """The questions of one run. Each has a name, under which its answer is saved or can be given beforehand."""

    def __init__(self, folder: Path, given: Mapping[str, str]) -> None:
        self._folder, self._file = folder, folder / ANSWERS_FILE
        self._answers = self._saved_answers()
        self._answers |= given
        self.unused_answers = set(given)
        """The names of the answers that were given beforehand, and that no question has wanted so far."""
        self._changeable: dict[str, str] = {}
        self._taken_back: set[str] = set()
        self._shown: set[str] = set()
        self._save()

    def tell(self, text: str) -> None:
        """Say something, unless it has been said in this run."""
        if text not in self._shown:
            self._shown.add(text)
            self.warn(text)

    def warn(self, text: str) -> None:
        """Say something, however often it has been said."""
        width = min(shutil.get_terminal_size().columns, _WIDEST_LINE) - 1
        for line in text.split("\n"):
            indent = " " * (2 + len(line) - len(line.lstrip()))
            wrapper = textwrap.TextWrapper(width, "  ", indent, break_long_words=False, break_on_hyphens=False)
            say(wrapper.fill(line))

    def heading(self, title: str) -> None:
        if title not in self._shown:
            self._shown.add(title)
            say(f"\n{title}")

    def ask(self, name: str, question: str, check: Callable[[str], str] = str, default: str = "") -> str:
        """Ask for a line of text. `check` returns the answer as it is to be kept, or raises what is wrong with it."""

        def checked(text: str) -> str:
            if not text or len(text) > _LONGEST_ANSWER or not text.isprintable():
                raise Misconfigured("This needs an answer of one line.")
            return check(text)

        shown_default = f" [{default}]" if default else ""
        return self._answer(name, question, lambda: self.line(f"{question}{shown_default}") or default, checked)

    def choose(self, name: str, question: str, choices: Mapping[str, str], default: str | None = None) -> str:
        """Ask for one of the keys of `choices`, showing their values."""

        def prompt() -> str:
            answer = self.pick(question, {**choices, _NO_CHOICE: "(Change an earlier answer)"}, default)
            if answer == _NO_CHOICE:
                self._go_back()
            return answer

        return self._answer(name, question, prompt, _one_of(choices), choices)

    def confirm(self, name: str, question: str, *, default: bool) -> bool:
        def prompt() -> str:
            return "yes" if self.agree(question, default=default) else "no"

        return self._answer(name, question, prompt, _one_of(_YES_OR_NO), _YES_OR_NO) == "yes"

    def once(self, name: str, label: str, find_out: Callable[[], str], check: Callable[[str], str] = str) -> str:
        """Return the outcome of a step that takes more than a question, and go through it only if none is saved."""
        return self._answer(name, label, find_out, check, shows_answer=False)

    def secret(self, variable: str, question: str, check: Callable[[], object], *, optional: bool = False) -> None:
        """See to it that the variable holds a key that passes the check. It is kept in secrets.env alone."""
        if secrets_file.real_environment().get(variable):
            self.tell(f"{variable} is set in the environment, so that key is used. A service needs it in secrets.env.")
            check()
            return
        os.environ.pop(variable, None)  # A blank one would win over the file.
        secrets_file.load(self._folder)
        is_saved = variable in os.environ and variable not in self._taken_back
        while True:
            try:
                if not is_saved:
                    key = self._typed(questionary.password(question))
                    secrets_file.save(self._folder, variable, _checked_key(variable, key, optional=optional))
                    self._taken_back.discard(variable)
                check()
                break
            except _REFUSALS as refusal:
                if is_saved:
                    self.warn(f"The key that is saved in {secrets_file.NAME} was tried first.")
                # The advice to set the variable and restart is for someone who is not being asked for it.
                sentences = re.split(r"(?<=\.) ", str(refusal))
                self.warn(" ".join(each for each in sentences if variable not in each) or "That key is refused.")
                is_saved = False
        self._changeable[variable] = question
        if os.environ[variable]:
            self.tell(f"Saved in {secrets_file.NAME}, as {variable}.")

    def recall(self, name: str) -> str | None:
        """Return a saved answer, or one that was given beforehand, without asking."""
        self.unused_answers.discard(name)
        return self._answers.get(name)

    def remember(self, name: str, answer: str) -> None:
        self._answers[name] = answer
        self._save()

    def forget(self, name: str) -> None:
        self._answers.pop(name, None)
        self._save()

    def make_final(self, *patterns: str) -> None:
        """Stop offering to change the answers whose names fit these patterns, such as `topic.*`."""
        for name in list(self._changeable):
            if any(fnmatchcase(name, pattern) for pattern in patterns):
                del self._changeable[name]

    def begin(self) -> None:
        """Start from the first step, with no question passed yet."""
        self._changeable.clear()

    def end(self) -> None:
        self._file.unlink(missing_ok=True)

    # These ask without remembering.

    def line(self, question: str) -> str:
        return self._typed(questionary.text(printable(question)))

    def agree(self, question: str, *, default: bool) -> bool:
        # The library's own `confirm` goes by the last y or n that is pressed, so "not yet" would be a yes.
        while True:
            typed = self.line(f"{question} [{'Y/n' if default else 'y/N'}]").casefold()
            if typed in ("", "y", "yes", "n", "no"):
                return typed.startswith("y") if typed else default
            self.warn("Type yes or no.")

    def pick(self, question: str, choices: Mapping[str, str], default: str | None = None) -> str:
        options = [questionary.Choice(printable(title), key) for key, title in choices.items()]
        menu = questionary.select(printable(question), options, default, instruction="(↑ ↓, Enter)", use_jk_keys=False)
        return str(_put(menu))

    def tick(self, question: str, choices: Mapping[str, str]) -> list[str]:
        """Ask for at least one of the choices, all of which start ticked."""
        options = [questionary.Choice(printable(title), key, checked=True) for key, title in choices.items()]
        menu = questionary.checkbox(
            question, options, instruction="(Space unticks, Enter)", validate=lambda ticked: bool(ticked) or "Tick one."
        )
        return list(_put(menu))

    def offer_ways_on(self, again: str) -> NoReturn:
        """Ask what to do where the steps can't go on. `again` names the choice that changes no answer."""
        choices = {"again": again, "change": "Change an answer", "stop": "Stop for now"}
        if not self._changeable:
            del choices["change"]
        match self.pick("What now?", choices):
            case "change":
                self._go_back()
            case "stop":
                raise StopForNow
        raise GoThroughAgain

    def _go_back(self) -> NoReturn:
        choices = dict(reversed(self._changeable.items())) | {_NO_CHOICE: "None of them"}
        name = self.pick("Which answer?", choices)
        self._taken_back.add(name)
        self.forget(name)
        raise GoThroughAgain

    def _typed(self, question: questionary.Question) -> str:
        text = str(_put(question)).strip()
        if text.casefold() == BACK:
            self._go_back()
        return text

    def _answer(
        self,
        name: str,
        question: str,
        prompt: Callable[[], str],
        check: Callable[[str], str],
        titles: Mapping[str, str] | None = None,
        *,
        shows_answer: bool = True,
    ) -> str:
        saved = self.recall(name)
        while True:
            try:
                answer = check(prompt() if saved is None else saved)
                break
            except _REFUSALS as refusal:
                self.warn(str(refusal))
                saved = None
        if answer != self._answers.get(name):
            self.remember(name, answer)
        line = f"{question} {(titles or {}).get(answer, answer)}" if shows_answer else question
        self._changeable[name] = line
        if saved is not None and shows_answer:
            self.tell(line)
        self._shown.add(line)
        return answer

    def _saved_answers(self) -> dict[str, str]:
        try:
            return {name: str(answer) for name, answer in json.loads(self._file.read_bytes()).items()}
        except FileNotFoundError:
            return {}
        except (ValueError, AttributeError):
            raise Misconfigured(f"{self._file} is damaged. Delete it, and the questions start again.") from None

    def _save(self) -> None:
        # A feed's address may hold a secret.
        replace_file(self._file, json.dumps(self._answers, indent=2).encode(), mode=0o600)


def _put(question: questionary.Question) -> Any:
    """Put the question. What was typed before it showed, such as the rest of a pasted file, is no answer to it."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    clear_typeahead(get_app_session().input)
    return question.unsafe_ask()


def _one_of(choices: Mapping[str, str]) -> Callable[[str], str]:
    def check(answer: str) -> str:
        if answer not in choices:
            raise Misconfigured(f"The answer should be one of: {', '.join(choices)}.")
        return answer

    return check


def _checked_key(variable: str, key: str, *, optional: bool) -> str:
    """Refuse what can't be this key, so that whatever else was on the clipboard is sent to no service."""
    if not key and not optional:
        raise Misconfigured(f"Paste the key, or type {BACK} to change an earlier answer.")
    if "://" in key or not key.isascii() or len(key.split()) > 1 or len(key) > _LONGEST_ANSWER:
        raise Misconfigured("That doesn't look like a key. Copy the key alone, and paste it again.")
    if TOKEN.fullmatch(key) and variable != TOKEN_VARIABLE:
        raise Misconfigured("That looks like a Telegram bot's token, which comes later.")
    return key
