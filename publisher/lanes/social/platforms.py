"""What each platform takes, whichever service carries it there. Pure."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from core.model import post_links
from core.model.columns import Column
from core.model.content import Content, Media
from core.model.problem import Problem

_MB = 1_000_000
_X_LINK_LENGTH = 23
_X_WIDE = re.compile("[^\u0000-\u10ff\u2000-\u200d\u2010-\u201f\u2032-\u2037]")
_REEL_SHAPE, _SHAPE_SLACK = 9 / 16, 0.01


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _x_weight(text: str) -> int:
    text = re.sub(r"https?://\S+", "x" * _X_LINK_LENGTH, unicodedata.normalize("NFC", text))
    return len(text) + len(_X_WIDE.findall(text))


@dataclass(frozen=True)
class Platform:
    name: str
    text: int
    seconds: tuple[float, float]
    size: int | None = None
    length: Callable[[str], int] = _utf16_units
    hashtags: int | None = None
    mentions: int | None = None
    shortest_side: int = 0
    widest: int | None = None
    upright_only: bool = False
    privacies: tuple[str, ...] = ("public",)
    plain_mp4: bool = False
    """It wants the index first, and no edit list."""

    def is_post(self, link: str) -> bool:
        return post_links.is_post(link, self.name.lower())

    def text_problem(self, text: str, content: Content) -> Problem | None:
        for count, most, what in (
            (self.length(text), self.text, "characters"),
            (len(re.findall(r"#\w", text)), self.hashtags, "hashtags"),
            (len(re.findall(r"(?<!\w)@\w", text)), self.mentions, "@ mentions"),
        ):
            if most is not None and count > most:
                excess = f"{count:,} {what} as {self.name} counts them, and it takes {most:,}."
                if content.caption:
                    return Problem(Column.CAPTION, f"has {excess} Shorten it.")
                advice = "Shorten them, or type a shorter text in a caption column."
                return Problem(None, f"The title, description and tags together have {excess} {advice}")
        return None

    def media_problem(self, media: Media | None) -> Problem | None:
        fault = next(self._faults(media), None) if media else None
        return Problem(None, f"{fault} Change the video, or leave this lane out of the row's lanes.") if fault else None

    def _faults(self, media: Media) -> Iterator[str]:
        (shortest, longest), takes = self.seconds, f"and {self.name} takes"
        if media.duration is not None and not shortest <= media.duration <= longest:
            yield f"The video lasts {media.duration:,.1f} seconds, {takes} {shortest:g} to {longest:,g}."
        if self.size and media.size > self.size:
            yield f"The video is {media.size / _MB:,.1f} MB, {takes} {self.size // _MB:,}."
        if media.width and media.height:
            picture = f"The video is {media.width}x{media.height}, {takes}"
            if self.upright_only and abs(media.width / media.height - _REEL_SHAPE) > _SHAPE_SLACK:
                yield f"{picture} only the upright shape 9:16."
            if min(media.width, media.height) < self.shortest_side:
                yield f"{picture} {self.shortest_side} pixels or more each way."
            if self.widest and media.width > self.widest:
                yield f"{picture} a width of {self.widest} at most."


PLATFORMS = {
    "tiktok": Platform(
        "TikTok",
        text=2200,
        seconds=(3, 600),
        size=4000 * _MB,
        shortest_side=360,
        privacies=("public", "private"),
    ),
    "instagram": Platform(
        "Instagram",
        text=2200,
        seconds=(3, 900),
        size=300 * _MB,
        hashtags=30,
        mentions=20,
        widest=1920,
        plain_mp4=True,
    ),
    "facebook": Platform(
        "Facebook",
        text=63206,
        seconds=(3, 90),
        shortest_side=540,
        upright_only=True,
        plain_mp4=True,
    ),
    "x": Platform("X", text=280, seconds=(0.5, 140), size=512 * _MB, length=_x_weight),
    "linkedin": Platform("LinkedIn", text=3000, seconds=(3, 1800), size=500 * _MB),
}


def text_of(content: Content) -> str:
    """The caption; else the title, the description, and those tags that are not yet hashtags in them."""
    if content.caption:
        return content.caption
    written = f"{content.title} {content.description}"
    seen = {_hashtag(word).casefold() for word in re.findall(r"#([^\s#]+)", written)} | {"#"}
    hashtags = []
    for hashtag in (_hashtag(part) for tag in content.tags for part in tag.split("#")):
        if hashtag.casefold() not in seen:
            seen.add(hashtag.casefold())
            hashtags.append(hashtag)
    return "\n\n".join(filter(None, (content.title, content.description, " ".join(hashtags))))


def _hashtag(words: str) -> str:
    # Not \w, which leaves out the vowel signs of Hindi and Thai.
    return "#" + "".join(sign for sign in words if sign == "_" or unicodedata.category(sign)[0] in "LMN")
