"""The limits of each platform, whichever service carries a post there, and the text that a row becomes."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from core.model import post_links
from core.model.columns import Column
from core.model.content import Content, Media
from core.model.objection import Objection
from publisher.lanes.youtube import rules as youtube

MB = 1_000_000
_REEL_SHAPE = 9 / 16
_SHAPE_SLACK = 0.01

_X_LINK_LENGTH = 23
_X_WIDE_CHARACTER = re.compile("[^\u0000-\u10ff\u2000-\u200d\u2010-\u201f\u2032-\u2037]")
_X_LINK = re.compile(
    r"""
    (?: https?://\S+
      | (?<![\w@#$./-]) (?:[a-z0-9-]+\.)+ (?P<ending>[a-z]{2,}) (?![\w@-]) (?:/\S*)?  # A bare domain.
    )
    (?<![.,;:!?)'"])  # Punctuation after a link is not part of it.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COMMON_ENDINGS = ("com", "org", "net", "edu", "gov", "info", "io", "co", "app", "dev")
_PICTURE = "[\u00a9\u00ae\u203c-\u3299\U0001f000-\U0001faff][\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = re.compile(
    "[\U0001f1e6-\U0001f1ff]{2}"  # A flag.
    "|[0-9#*]\ufe0f?\u20e3"  # A key cap.
    f"|{_PICTURE}(?:\u200d{_PICTURE})*"  # Pictures, each with its skin tone or variant, that are joined into one.
)


def utf16_length(text: str) -> int:
    """Count the text as most platforms do, for which an emoji is two characters or more."""
    return len(text.encode("utf-16-le", "replace")) // 2


def x_length(text: str) -> int:
    """Count the text as X does: 23 for a link, and 2 for a whole emoji or a wide character."""
    text = unicodedata.normalize("NFC", text)
    text = _X_LINK.sub(lambda link: "x" * _x_link_length(link), text)
    text = _EMOJI.sub(lambda emoji: "xx" if len(emoji[0]) > 1 else emoji[0], text)
    return len(text) + len(_X_WIDE_CHARACTER.findall(text))


def _x_link_length(link: re.Match[str]) -> int:
    if link["ending"] is None or link["ending"].lower() in _COMMON_ENDINGS:
        return _X_LINK_LENGTH
    # X knows over a thousand endings. This may or may not be one, so it counts as the longer of the two readings.
    return max(_X_LINK_LENGTH, len(link[0]))


def _count_hashtags(text: str) -> int:
    return len(re.findall(r"#\w", text))


@dataclass(frozen=True)
class Platform:
    """The text and the video that one platform takes. A limit of None is no limit."""

    name: str
    longest_text: int
    seconds: tuple[float, float]
    largest_file: int | None = None
    frame_rates: tuple[int, float] = (0, math.inf)
    text_length: Callable[[str], int] = utf16_length
    most_hashtags: int | None = None
    hashtags_added_up_to: int | None = None
    """The number of hashtags in a text at which no more of the row's tags are added to it."""
    most_mentions: int | None = None
    shortest_side: int = 0
    widest: int | None = None
    upright_only: bool = False
    shapes: tuple[float, float] = (0, math.inf)
    """The least and the most that the width may be, for a height of 1."""
    longest_title: int | None = None
    """A platform with this limit takes a title apart from the text."""
    shortest_title: int = 0
    privacies: tuple[str, ...] = ("public",)
    plain_mp4: bool = False
    """Whether the file must have its index first, and no edit list."""

    def with_files_up_to(self, size: int) -> "Platform":
        """Return these limits for a relay that takes no file above this size."""
        return replace(self, largest_file=min(self.largest_file or size, size))

    def is_post(self, link: str) -> bool:
        return post_links.is_post(link, self.name.lower())

    def text_of(self, content: Content) -> str:
        """Return the caption, or else the title unless that goes apart, the description, and the tags as hashtags."""
        if content.caption:
            return content.caption
        title = "" if self.longest_title else content.title
        written = f"{title} {content.description}"
        hashtags = _new_hashtags(content.tags, written)
        if self.hashtags_added_up_to is not None:
            room = max(0, self.hashtags_added_up_to - _count_hashtags(written))
            hashtags = hashtags[:room]
        paragraphs = (title, content.description, " ".join(hashtags))
        return "\n\n".join(filter(None, paragraphs))

    def text_problem(self, text: str, content: Content) -> Objection | None:
        """Return why the platform would refuse this text, which was made from `content`."""
        measures = (
            (self.text_length(text), self.longest_text, "characters"),
            (_count_hashtags(text), self.most_hashtags, "hashtags"),
            (len(re.findall(r"(?<!\w)@\w", text)), self.most_mentions, "@ mentions"),
        )
        for count, most, unit in measures:
            if most is None or count <= most:
                continue
            excess = f"{count:,} {unit} as {self.name} counts them, and it takes {most:,}."
            if content.caption:
                return Objection(Column.CAPTION, f"has {excess} Shorten it.")
            advice = "Shorten them, or type a shorter text in a caption column."
            cells = "description and tags" if self.longest_title else "title, description and tags"
            return Objection(None, f"The {cells} together have {excess} {advice}")
        return None

    def title_problem(self, title: str) -> Objection | None:
        """Return why the platform would refuse this title, if it takes one."""
        length = self.text_length(title)
        if self.longest_title and length > self.longest_title:
            limit = f"at most {self.longest_title} characters; {self.name} refuses this one of {length}."
            return Objection(Column.TITLE, f"needs a title of {limit}")
        if length < self.shortest_title:
            return Objection(
                Column.TITLE, f"needs a title of at least {self.shortest_title} characters for {self.name}."
            )
        return None

    def media_problem(self, media: Media | None) -> Objection | None:
        """Return why the platform would refuse this video."""
        fault = next(self._faults(media), None) if media else None
        if fault is None:
            return None
        return Objection(None, f"{fault} Change the video, or leave this lane out of the row's lanes.")

    def _faults(self, media: Media) -> Iterator[str]:
        takes = f"and {self.name} takes"
        shortest, longest = self.seconds
        if media.duration is not None and not shortest <= media.duration <= longest:
            yield f"The video lasts {media.duration:,.1f} seconds, {takes} {shortest:g} to {longest:,g}."
        if self.largest_file and media.size > self.largest_file:
            yield f"The video is {media.size / MB:,.1f} MB, {takes} {self.largest_file // MB:,}."
        slowest, fastest = self.frame_rates
        # Rounded, since film runs at 23.976 and a phone's average can be a little over 60.
        if media.frame_rate and not slowest <= round(media.frame_rate) <= fastest:
            rates = f"{slowest} to {fastest}" if slowest else f"{fastest} at most"
            yield f"The video has {media.frame_rate:.4g} frames a second, {takes} {rates}."
        if media.width and media.height:
            for shape in self._shapes_missed(media.width, media.height):
                yield f"The video is {media.width}x{media.height}, {takes} {shape}."

    def _shapes_missed(self, width: int, height: int) -> Iterator[str]:
        if self.upright_only and abs(width / height - _REEL_SHAPE) > _SHAPE_SLACK:
            yield "only the upright shape 9:16"
        narrowest, widest = self.shapes
        if not narrowest - _SHAPE_SLACK <= width / height <= widest + _SHAPE_SLACK:
            yield f"shapes from 1:{1 / narrowest:g} to {widest:g}:1"
        if min(width, height) < self.shortest_side:
            yield f"{self.shortest_side} pixels or more each way"
        if self.widest and width > self.widest:
            yield f"a width of {self.widest} at most"


PLATFORMS = {
    "tiktok": Platform(
        "TikTok",
        longest_text=2200,
        seconds=(3, 600),
        largest_file=4000 * MB,
        frame_rates=(23, 60),
        shortest_side=360,
        privacies=("public", "private"),
    ),
    "instagram": Platform(
        "Instagram",
        longest_text=2200,
        seconds=(3, 900),
        largest_file=300 * MB,
        frame_rates=(23, 60),
        most_hashtags=30,
        # Instagram's app is going down to five, and its API may follow.
        hashtags_added_up_to=5,
        most_mentions=20,
        widest=1920,
        plain_mp4=True,
    ),
    "facebook": Platform(
        "Facebook",
        longest_text=63206,
        seconds=(3, 90),
        frame_rates=(24, 60),
        shortest_side=540,
        upright_only=True,
        plain_mp4=True,
    ),
    "x": Platform(
        "X",
        longest_text=280,
        seconds=(0.5, 140),
        largest_file=512 * MB,
        frame_rates=(0, 60),
        text_length=x_length,
    ),
    "linkedin": Platform("LinkedIn", longest_text=3000, seconds=(3, 1800), largest_file=500 * MB),
    "youtube": Platform(
        "YouTube",
        longest_text=youtube.MAX_DESCRIPTION_BYTES,
        seconds=(0, 12 * 3600),
        longest_title=youtube.MAX_TITLE,
        privacies=youtube.PRIVACIES,
    ),
    "threads": Platform("Threads", longest_text=500, seconds=(0, 300)),
    "bluesky": Platform("Bluesky", longest_text=300, seconds=(0, 180), largest_file=100 * MB),
    "pinterest": Platform(
        "Pinterest", longest_text=500, seconds=(4, 900), largest_file=2000 * MB, shapes=(0.5, 1.91), longest_title=100
    ),
}
FACEBOOK_PAGE_VIDEO = Platform("Facebook", longest_text=63206, seconds=(1, 4 * 3600), plain_mp4=True)
"""The limits of an ordinary video on a Page. Those under "facebook" in `PLATFORMS` are for a Reel."""


def _new_hashtags(tags: tuple[str, ...], written: str) -> list[str]:
    """Turn tags into hashtags, leaving out repeats and those that the written text already has."""
    seen = {_hashtag(word).casefold() for word in re.findall(r"#([^\s#]+)", written)}
    hashtags = []
    for tag in tags:
        for hashtag in map(_hashtag, tag.split("#")):
            if hashtag != "#" and hashtag.casefold() not in seen:
                seen.add(hashtag.casefold())
                hashtags.append(hashtag)
    return hashtags


def _hashtag(words: str) -> str:
    # Letters, marks and numbers are kept. A pattern's \w would leave out the vowel signs of Hindi and Thai.
    return "#" + "".join(sign for sign in words if sign == "_" or unicodedata.category(sign)[0] in "LMN")
