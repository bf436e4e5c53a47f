"""`init`: the files that a new project starts from, or at a terminal the conversation that writes them."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from zoneinfo import available_timezones

import tomlkit

from core.files import keep_out_of_git, replace_file
from core.model.failures import Misconfigured
from sheetcast.guide import ANSWERS_FILE, WENT_LIVE
from sheetcast.settings import NO_SHEET
from sheetcast.terminal import can_ask, say

_NEXT_FOR_GOOGLE = """\
Next, in that folder (the page "Setting up by hand" has each step):
  1. Save a service account's key as google.json, and an OAuth client's file as client.json.
  2. Save your Telegram bot's token in telegram.token.
  3. sheetcast login     signs in to YouTube, and fills in the channel's id
  4. sheetcast doctor    names the address to share the sheet with, and finds the chat's id
  5. sheetcast setup     shows how it reads the sheet, and adds its columns
  6. sheetcast run"""


def init(
    folder: Path, *, google: bool, narrated: bool, sheet: str | None, timezone: str | None, answers: list[str]
) -> int:
    """Write starter settings into the folder, and without `google` a sheet of sample topics.

    With `google` and a terminal, or where a conversation was left off, the settings come from a person's answers.
    """
    settings, topics, saved = folder / "sheetcast.toml", folder / "topics.csv", folder / ANSWERS_FILE
    is_guided = can_ask() and (google or saved.exists())
    has_a_question_left = is_guided and saved.exists() and f'"{WENT_LIVE}"'.encode() in saved.read_bytes()
    if settings.exists() and not has_a_question_left:
        raise Misconfigured(f"{settings} already exists, and was left as it is.")
    if sheet and not google:
        raise Misconfigured("--sheet goes with --google.")
    if answers and not is_guided:
        raise Misconfigured("--answer goes with --google, at a terminal.")
    if timezone and timezone not in available_timezones():
        raise Misconfigured(f"{timezone!r} is not a time zone. It should read like Europe/Berlin or America/New_York.")
    given = _given_answers(answers, sheet=sheet, timezone=timezone)
    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    keep_out_of_git(folder, _starter("gitignore").splitlines())
    if is_guided:
        from sheetcast.guide.steps import guide

        if narrated:
            given.setdefault("recipe", "narrated")
        return guide(settings, given)
    if not google and not topics.exists():
        # With a byte order mark, a spreadsheet opens the file as UTF-8 and saves it so.
        replace_file(topics, _starter("narrated.csv" if narrated else "topics.csv").encode("utf-8-sig"))
    replace_file(settings, _starter_settings(sheet, timezone, google=google, narrated=narrated).encode())
    say(f"Wrote {settings}.")
    _say_next_steps(topics, google=google, narrated=narrated)
    return 0


def _given_answers(options: list[str], **with_own_options: str | None) -> dict[str, str]:
    given = {name: answer.strip() for name, answer in with_own_options.items() if answer}
    for option in options:
        name, equals, answer = option.partition("=")
        if not equals:
            raise Misconfigured("--answer should read NAME=ANSWER, such as approval=yes.")
        given[name.strip()] = answer.strip()
    return given


def _starter_settings(sheet: str | None, timezone: str | None, *, google: bool, narrated: bool) -> str:
    return _starter("google.toml" if google else "local.toml").format(
        creator=_starter("narrated.toml" if narrated else "cards.toml").rstrip(),
        timezone=tomlkit.string(timezone or "UTC").as_string(),
        sheet=tomlkit.string((sheet or NO_SHEET).strip()).as_string(),
    )


def _say_next_steps(topics: Path, *, google: bool, narrated: bool) -> None:
    if narrated and not find_spec("piper"):
        say("Its voice needs Piper, which is GPL and so comes separately: pip install 'piper-tts[alignment]'")
        say("If sheetcast was installed with pipx, that is: pipx inject sheetcast 'piper-tts[alignment]'")
    if narrated and google:
        say("Give the sheet a script column with what each video says, or set a writer in the settings.")
    say(_NEXT_FOR_GOOGLE if google else f"Topics are in {topics}. Next, in that folder: sheetcast run --once")


def _starter(name: str) -> str:
    return (files("sheetcast") / "starters" / name).read_text(encoding="utf-8")
