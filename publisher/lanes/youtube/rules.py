"""The words, categories and languages that YouTube accepts, and the form of its links. Nothing here does I/O."""

import re
from collections.abc import Iterable
from functools import lru_cache

from core.model.columns import Column
from core.model.content import Content
from core.model.lanes import AUDIENCES
from core.model.objection import Objection
from core.model.records import MARKER_LENGTH, MARKER_PREFIX
from publisher.lanes.base import Post

MAX_TITLE = 100
MAX_DESCRIPTION_BYTES = 5000
_MAX_ALL_TAGS = 500
_MAX_ONE_TAG = 100
PRIVACIES = tuple(reversed(AUDIENCES))
_MARKER = re.compile(rf"{MARKER_PREFIX}[0-9a-f]{{{MARKER_LENGTH - len(MARKER_PREFIX)}}}")
_PLAYLIST_LINK = re.compile(r"[?&]list=([\w-]+)|/playlist/([\w-]+)", re.ASCII)
_PLAYLIST_ID = re.compile(r"(?:PL|UU|FL|OL)[\w-]{11,}", re.ASCII)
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


def playlist_id(text: str) -> str:
    """Return the id of a playlist that is given by its link or its id, and a blank for a name."""
    if link := _PLAYLIST_LINK.search(text):
        return link[1] or link[2]
    return text if _PLAYLIST_ID.fullmatch(text) else ""


def category_id(value: object) -> str:
    """Return the number of a category that is given by its number, its name or both. Raise `ValueError` for others."""
    given = _comparable(str(value))
    for number, full_name in _CATEGORIES.items():
        name = _comparable(full_name)
        if given in (number, name, number + name, name + number):
            return number
    raise ValueError(f"should be one of these, or its number: {', '.join(_CATEGORIES.values())}")


@lru_cache
def _comparable(name: str) -> str:
    return re.sub(r"\band\b|\W", "", name.casefold())


def language_code(text: str) -> str:
    """Return a language's code as YouTube writes it, such as pt-BR for pt_br. Raise `ValueError` if it is no code."""
    if text and not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,2}", text):
        raise ValueError("should be a language's code, such as en, de or pt-BR")
    language, dash, variant = text.replace("_", "-").partition("-")
    is_country = len(variant) == 2
    return language.lower() + dash + (variant.upper() if is_country else variant)


def channel_id(text: str) -> str:
    """Return a channel's id, which may be given in its link. Raise `ValueError` for anything else."""
    channel = text.strip().rstrip("/").rpartition("/")[2]
    if not channel.startswith("UC"):
        raise ValueError("should be the channel's id, which starts with UC")
    return channel


def as_post(content: Content, defaults: Post, *, has_marker: bool = True) -> Post | Objection:
    """Return the row as YouTube takes it, with `defaults` where a cell is blank, or why it would be refused."""
    if objection := check(content, has_marker=has_marker):
        return objection
    try:
        category = category_id(content.category) if content.category else defaults.category
    except ValueError as error:
        return Objection(Column.CATEGORY, f"{error}. If the column is your own, add it to `ignore` under [sheet].")
    try:
        language = language_code(content.language) or defaults.language
    except ValueError as error:
        return Objection(Column.LANGUAGE, f"{error}.")
    return Post(
        title=content.title,
        description=content.description,
        tags=tuple(own_tags(content.tags)),
        privacy=content.privacy or defaults.privacy,
        category=category,
        language=language,
        made_for_kids=defaults.made_for_kids if content.made_for_kids is None else content.made_for_kids,
        synthetic_media=defaults.synthetic_media if content.synthetic_media is None else content.synthetic_media,
    )


def check(content: Content, *, has_marker: bool = True) -> Objection | None:
    """Return the reason why YouTube would refuse this title, description or tags."""
    texts = {Column.TITLE: content.title, Column.DESCRIPTION: content.description, Column.TAGS: "".join(content.tags)}
    for cell, text in texts.items():
        if "<" in text or ">" in text:
            return Objection(cell, "needs a text without < or >, which YouTube refuses.")
    length = len(content.title)
    if length > MAX_TITLE:
        return Objection(
            Column.TITLE, f"needs a title of at most {MAX_TITLE} characters; YouTube refuses this one of {length}."
        )
    size = len(content.description.encode())
    if size > MAX_DESCRIPTION_BYTES:
        return Objection(
            Column.DESCRIPTION, f"takes {size:,} bytes, and YouTube allows {MAX_DESCRIPTION_BYTES:,}. Shorten it."
        )
    return _check_tags(content.tags, has_marker=has_marker)


def _check_tags(tags: tuple[str, ...], *, has_marker: bool) -> Objection | None:
    length = sum(map(_tag_length, own_tags(tags))) + (MARKER_LENGTH if has_marker else 0)
    if length > _MAX_ALL_TAGS:
        marker = ", a tag of sheetcast's included" if has_marker else ""
        return Objection(
            Column.TAGS,
            f"comes to {length} characters as YouTube counts them{marker}. "
            f"It allows {_MAX_ALL_TAGS}: remove some tags.",
        )
    if any(len(tag) > _MAX_ONE_TAG for tag in tags):
        return Objection(
            Column.TAGS,
            f"has a tag of over {_MAX_ONE_TAG} characters, which YouTube would drop. Put commas between tags.",
        )
    return None


def _tag_length(tag: str) -> int:
    """Count a tag as YouTube does: with the comma after it, and in quotes if it has a space."""
    return len(f'"{tag}",' if " " in tag else f"{tag},")


def own_tags(tags: Iterable[str]) -> list[str]:
    """Return the tags without any marker. Tags copied from a published video would pass this one off as that."""
    return [tag for tag in tags if not _MARKER.fullmatch(tag)]


def kept_tags(tags: Iterable[str]) -> list[str]:
    """Return the tags as YouTube gives them back: trimmed, sorted, and without those that it silently drops."""
    trimmed = {tag.strip() for tag in tags}
    return sorted(tag for tag in trimmed if not _is_dropped(tag))


def _is_dropped(tag: str) -> bool:
    is_one_latin_character = len(tag) == 1 and ord(tag) <= 255
    return not tag or is_one_latin_character


def marker_in(tags: Iterable[str]) -> str:
    """Return the tag by which sheetcast knows a video, or a blank if it has none."""
    return next(filter(_MARKER.fullmatch, tags), "")


def watch_url(video_id: str) -> str:
    return f"https://youtu.be/{video_id}"


def video_id(text: str) -> str | None:
    """Return the id in any form of a video's link, or the text itself if it could be an id."""
    linked = r"(?:youtu\.be/|youtube(?:-nocookie)?\.com/(?:\S*[?&]v=|(?:shorts|live|embed|video)/))([\w-]+)"
    match = re.search(linked, text, re.ASCII) or re.fullmatch(r"([\w-]+)", text.strip(), re.ASCII)
    return match[1] if match else None
