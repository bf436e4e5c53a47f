"""What YouTube accepts, and what it makes of it. Pure."""

import re
from collections.abc import Iterable
from functools import lru_cache

from core.model.columns import Column
from core.model.content import Content
from core.model.problem import Problem
from core.model.records import MARKER_LENGTH, MARKER_PREFIX

MAX_TITLE, MAX_DESCRIPTION_BYTES, MAX_TAGS, MAX_TAG = 100, 5000, 500, 100
PRIVACIES = ("public", "unlisted", "private")
_MARKER = re.compile(rf"{MARKER_PREFIX}[0-9a-f]{{{MARKER_LENGTH - len(MARKER_PREFIX)}}}")
_CATEGORIES = {
    "1": "Film & Animation",
    "2": "Autos & Vehicles",
    "10": "Music",
    "15": "Pets & Animals",
    "17": "Sports",
    "19": "Travel & Events",
    "20": "Gaming",
    "22": "People & Blogs",
    "23": "Comedy",
    "24": "Entertainment",
    "25": "News & Politics",
    "26": "Howto & Style",
    "27": "Education",
    "28": "Science & Technology",
    "29": "Nonprofits & Activism",
}


def category_id(value: object) -> str:
    for number, name in _CATEGORIES.items():
        if _letters(str(value)) in (number, _letters(name), number + _letters(name), _letters(name) + number):
            return number
    raise ValueError(f"should be one of these, or its number: {', '.join(_CATEGORIES.values())}")


@lru_cache
def _letters(name: str) -> str:
    return re.sub(r"\band\b|\W", "", name.casefold())


def language_code(text: str) -> str:
    if text and not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,2}", text):
        raise ValueError("should be a language's code, such as en, de or pt-BR")
    language, dash, rest = text.replace("_", "-").partition("-")
    return language.lower() + dash + (rest.upper() if len(rest) == 2 else rest)


def check(content: Content) -> Problem | None:
    for cell, text in (("title", content.title), ("description", content.description), ("tags", "".join(content.tags))):
        if "<" in text or ">" in text:
            return Problem(Column(cell), "needs a text without < or >, which YouTube refuses.")
    if (length := len(content.title)) > MAX_TITLE:
        return Problem(
            Column.TITLE, f"needs a title of at most {MAX_TITLE} characters; YouTube refuses this one of {length}."
        )
    if (size := len(content.description.encode())) > MAX_DESCRIPTION_BYTES:
        return Problem(
            Column.DESCRIPTION, f"takes {size:,} bytes, and YouTube allows {MAX_DESCRIPTION_BYTES:,}. Shorten it."
        )
    # A tag with a space is counted with its quotes, and every tag with the comma after it.
    if (length := sum(len(tag) + 2 * (" " in tag) + 1 for tag in own_tags(content.tags)) + MARKER_LENGTH) > MAX_TAGS:
        return Problem(
            Column.TAGS,
            f"comes to {length} characters as YouTube counts them, a tag of sheetcast's included. "
            f"It allows {MAX_TAGS}: remove some tags.",
        )
    if any(len(tag) > MAX_TAG for tag in content.tags):
        return Problem(
            Column.TAGS, f"has a tag of over {MAX_TAG} characters, which YouTube would drop. Put commas between tags."
        )
    return None


def own_tags(tags: Iterable[str]) -> list[str]:
    """Without any marker: tags copied from a published video would pass this one off as that."""
    return [tag for tag in tags if not _MARKER.fullmatch(tag)]


def kept_tags(tags: Iterable[str]) -> list[str]:
    """As they come back: trimmed, sorted, and without those that YouTube silently drops."""
    return sorted({tag for tag in map(str.strip, tags) if len(tag) > 1 or (tag and ord(tag) > 255)})


def marker_in(tags: Iterable[str]) -> str:
    return next(filter(_MARKER.fullmatch, tags), "")


def watch_url(video_id: str) -> str:
    return f"https://youtu.be/{video_id}"


def video_id(text: str) -> str | None:
    linked = r"(?:youtu\.be/|youtube(?:-nocookie)?\.com/(?:\S*[?&]v=|(?:shorts|live|embed|video)/))([\w-]+)"
    match = re.search(linked, text, re.ASCII) or re.fullmatch(r"([\w-]+)", text.strip(), re.ASCII)
    return match[1] if match else None
