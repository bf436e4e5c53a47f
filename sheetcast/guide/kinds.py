"""The kinds of video: how each is made, where it goes and when."""

import difflib
import re
import tomllib
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from importlib.resources import files
from typing import Any

from pydantic import TypeAdapter, ValidationError

from core.model.failures import Misconfigured
from core.queue.timetable import check_spacing, weekday
from core.settings import PositiveDuration
from publisher.lanes.social.platforms import PLATFORMS
from sheetcast.guide.conversation import Conversation
from sheetcast.guide.draft import Table

ONLY_KIND = "main"
_SHAPES = {"vertical": "Vertical, for phones", "wide": "Wide", "square": "Square"}
_OTHER_NAMES = {"yt": "youtube", "ig": "instagram", "insta": "instagram", "fb": "facebook", "twitter": "x"}
_DAYS_IN_WORDS = {"daily": "", "day": "", "weekdays": "mon-fri", "weekends": "sat,sun"}
_CLOCK = re.compile(r"(\d{1,2})(?:[:.h](\d\d))? ?([ap]m)?")
_TIMES = 'Give a time such as "18:00", with any days before it: "tue,fri 15:00", "mon-fri 9:00, sat 12:00".'


@dataclass(frozen=True)
class VideoKind:
    name: str
    """The word for it in the sheet, which is also the name of its leading lane."""
    recipe: str
    platforms: list[str]
    """The first one leads, and the others follow it."""
    slots: list[str]
    look: Table
    """The shape and length of a narrated video."""


@cache
def _recipes() -> dict[str, Table]:
    return tomllib.loads((files("sheetcast") / "starters" / "recipes.toml").read_text(encoding="utf-8"))


def recipe(name: str) -> Table:
    return deepcopy(_recipes()[name])


def ask_for_kinds(talk: Conversation, names: list[str]) -> list[VideoKind]:
    _share_out_the_recipe(talk, names or [ONLY_KIND])
    kinds: list[VideoKind] = []
    for name in names or [ONLY_KIND]:
        kinds.append(_ask_for_kind(talk, name, name if names else "Each video", kinds[0].recipe if kinds else None))
    return kinds


def _share_out_the_recipe(talk: Conversation, names: list[str]) -> None:
    """Make a recipe that was given for all kinds the answer of each that has none, where it can be changed."""
    if for_all := talk.recall("recipe"):
        for name in names:
            talk.remember(f"{name}.recipe", talk.recall(f"{name}.recipe") or for_all)
        talk.forget("recipe")


def _ask_for_kind(talk: Conversation, name: str, subject: str, usual_recipe: str | None) -> VideoKind:
    choices = {key: each["title"] for key, each in _recipes().items()}
    made = talk.choose(f"{name}.recipe", f"{subject} is:", choices, usual_recipe)
    usual_platform = name.casefold() if name.casefold() in PLATFORMS else "youtube"
    if talk.recall(f"{name}.platforms") is None:
        talk.tell(f"Name any of: {', '.join(sorted(PLATFORMS))}.")
    platforms = talk.ask(f"{name}.platforms", f"{subject} goes to:", _platforms, usual_platform).split(", ")
    slots = talk.ask(f"{name}.slots", f"{subject} goes out at:", _slots, "daily 18:00").split(", ")
    look = {}
    if "narrated" in recipe(made)["creator"]:
        is_long = name.casefold().startswith(("long", "larg", "lang"))
        shapes = _SHAPES
        if any(PLATFORMS[platform].upright_only for platform in platforms):
            shapes, is_long = {"vertical": "Vertical, as a Reel on Facebook must be"}, False
        look["shape"] = talk.choose(f"{name}.shape", f"{subject}'s shape:", shapes, "wide" if is_long else "vertical")
        look["length"] = talk.ask(
            f"{name}.length", f"{subject}'s length:", partial(_length, platforms), "8m" if is_long else "45s"
        )
    return VideoKind(name, made, platforms, [slot.removeprefix("daily ") for slot in slots], look)


def _platforms(typed: str) -> str:
    words = re.findall(r"\w+", re.sub(r"(tik|you|linked) (tok|tube|in)\b", r"\1\2", typed.casefold()))
    names = list(dict.fromkeys(_OTHER_NAMES.get(word, word) for word in words if word != "and"))
    unknown = [name for name in names if name not in PLATFORMS]
    if unknown or not names:
        close = difflib.get_close_matches("".join(unknown[:1]), PLATFORMS, n=1)
        raise Misconfigured(f"Did you mean {close[0]}?" if close else f"Name any of: {', '.join(sorted(PLATFORMS))}.")
    # YouTube leads, since only there can a video be uploaded in private and checked before it shows.
    return ", ".join(sorted(names, key=lambda name: name != "youtube"))


def _slots(typed: str) -> str:
    """Return the times as the settings spell them. A time with no days of its own has those of the one before it."""
    text = re.sub(r"\b(?:at|on)\b", " ", re.sub(r"\band\b|[&;]", ",", typed.casefold()))
    slots, days, read_to = [], "", 0
    for clock in _CLOCK.finditer(text):
        before = " ".join(text[read_to : clock.start()].split()).strip(", ")
        if before:
            days = _days(before)
        slots.append(f"{days} {_time_of(clock)}".strip())
        read_to = clock.end()
    if not slots or text[read_to:].strip():
        raise Misconfigured(_TIMES)
    try:
        check_spacing(slots)
    except ValueError as error:
        raise Misconfigured(f"{error}." if "apart" in str(error) else _TIMES) from None
    return ", ".join(slot if " " in slot else f"daily {slot}" for slot in slots)


def _days(typed: str) -> str:
    """Return days such as "every monday, wed to fri" as the settings spell them: "mon,wed-fri"."""
    text = typed.removeprefix("every ")
    if text in _DAYS_IN_WORDS:
        return _DAYS_IN_WORDS[text]
    spans = re.split(r"[, ]+", re.sub(r" ?- ?| to | through ", "-", text))
    return ",".join("-".join(map(_day, span.split("-", 1))) for span in spans)


def _day(word: str) -> str:
    try:
        return weekday(word.removesuffix("."))[:3]
    except ValueError:
        raise Misconfigured(_TIMES) from None


def _time_of(clock: re.Match[str]) -> str:
    hour, minute, half = int(clock[1]), clock[2], clock[3]
    if (half and not 1 <= hour <= 12) or not (half or minute):  # A bare 6 may mean the evening.
        raise Misconfigured(_TIMES)
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    return f"{hour:02}:{minute or '00'}"


def _length(platforms: list[str], typed: str) -> str:
    text = re.sub(r" ?(s)ec(?:ond)?s?$| ?(m)in(?:ute)?s?$", r"\1\2", typed.casefold())
    read: Callable[[str], Any] = TypeAdapter(PositiveDuration).validate_python
    try:
        length: timedelta = read(text)
    except ValidationError:
        raise Misconfigured('Give a length such as "45s" or "8m".') from None
    for limits in map(PLATFORMS.__getitem__, platforms):
        shortest, longest = limits.seconds
        if not shortest <= length.total_seconds() <= longest:
            raise Misconfigured(f"{limits.name} takes videos of {shortest:g} to {longest:g} seconds.")
    return text
