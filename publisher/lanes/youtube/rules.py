"""What YouTube accepts, and what it makes of it. Pure."""

import re
from collections.abc import Iterable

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
        if str(value).strip().casefold() in (number, name.casefold()):
            return number
    raise ValueError(f"should be one of these, or its number: {', '.join(_CATEGORIES.values())}")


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
            f"comes to {length} characters as YouTube counts them, sheetcast's marker included. "
            f"It allows {MAX_TAGS}: remove some tags.",
        )
    if any(len(tag) > MAX_TAG for tag in content.tags):
        return Problem(
            Column.TAGS, f"has a tag of over {MAX_TAG} characters, which YouTube would drop. Put commas between tags."
        )
    if content.privacy and content.privacy not in PRIVACIES:
        return Problem(Column.PRIVACY, f"should say {', '.join(PRIVACIES)}, or nothing.")
    if not all(map(playlist_id, content.playlists)):
        return Problem(Column.PLAYLIST, "should hold a playlist's id or its link, not its name.")
    return None


def own_tags(tags: Iterable[str]) -> list[str]:
    """Without any marker: tags copied from a published video would pass this one off as that."""
    return [tag for tag in tags if not _MARKER.fullmatch(tag)]


def kept_tags(tags: Iterable[str]) -> list[str]:
    """As they come back: trimmed, sorted, and without those that YouTube silently drops."""
    return sorted({tag for tag in map(str.strip, tags) if len(tag) > 1 or (tag and ord(tag) > 255)})


def marker_in(tags: Iterable[str]) -> str:
    return next(filter(_MARKER.fullmatch, tags), "")


def playlist_id(text: str) -> str | None:
    match = re.search(r"[?&]list=([\w-]+)", text, re.ASCII) or re.fullmatch(
        r"((?:PL|UU|FL|OL)[\w-]{4,})", text, re.ASCII
    )
    return match[1] if match else None


def watch_url(video_id: str) -> str:
    return f"https://youtu.be/{video_id}"


def video_id(text: str) -> str | None:
    linked = r"(?:youtu\.be/|youtube(?:-nocookie)?\.com/(?:\S*[?&]v=|(?:shorts|live|embed|video)/))([\w-]+)"
    match = re.search(linked, text, re.ASCII) or re.fullmatch(r"([\w-]+)", text.strip(), re.ASCII)
    return match[1] if match else None
