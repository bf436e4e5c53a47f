"""Finds a font that has every character of a text, so that no box is ever published in place of one."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

from PIL import ImageFont, features

from core.model.failures import Invalid, NeedsPerson

Weight = Literal["Regular", "Bold", "Black"]
SYSTEM_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
)
_EMOJI = re.compile("[\U0001f000-\U0001faff\ufe00-\ufe0f\u20e3]")
_JOINERS = "\u200c\u200d"
_LOOSE_JOINERS = re.compile(rf"(?<!\S)[{_JOINERS}]+|[{_JOINERS}]+(?!\S)")
# Hebrew, Arabic, and the scripts of South and South-East Asia: unshaped, their letters come out in the wrong order.
_NEEDS_SHAPING = re.compile("[\u0590-\u109f\u1780-\u17ff]")
_IN_NO_FONT = "\U0010ffff"


def drawable(text: str, chosen: Path | None) -> str:
    """`text` without emoji, invisible characters, and ornaments that the font lacks."""
    text = _EMOJI.sub("", unicodedata.normalize("NFC", text))
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    kinds = {character: unicodedata.category(character) for character in set(text) - {"\n", *_JOINERS}}
    dropped = {character for character, kind in kinds.items() if kind in ("Cc", "Cf", "Cs")}
    dropped |= _lacking(_first_choice(chosen, "Regular"), {c for c, kind in kinds.items() if kind == "So"})
    return _LOOSE_JOINERS.sub("", "".join(character for character in text if character not in dropped)).strip()


def font_for(text: str, what: str, chosen: Path | None, weight: Weight) -> Path:
    if _NEEDS_SHAPING.search(text) and not features.check("raqm"):
        raise Invalid(f"The letters of {what} can't be drawn until the FriBiDi library (libfribidi) is installed.")
    needed = {character for character in text if not character.isspace() and character not in _JOINERS}
    first = _first_choice(chosen, weight)
    if not (lacking := _lacking(first, needed)):
        return first
    for path in _fallbacks(weight):
        with suppress(OSError):
            # One character first: it rules most fonts out cheaply.
            if not _lacking(path, {max(lacking)}) and not _lacking(path, needed):
                return path
    raise Invalid(
        f"No font here has all the characters of {what}, such as {' '.join(sorted(lacking)[:5])}. "
        "Set `font` in [creator] to a font file that has them."
    )


def _first_choice(chosen: Path | None, weight: Weight) -> Path:
    if chosen is None:
        return _bundled(weight)
    try:
        ImageFont.truetype(chosen, 24)
    except OSError as error:
        raise NeedsPerson(f"`font` in [creator] should be a TrueType or OpenType font: {chosen} is not.") from error
    return chosen


def _bundled(weight: Weight) -> Path:
    return Path(str(files("font_source_sans_pro"))) / "files" / f"SourceSansPro-{weight}.ttf"


def _fallbacks(weight: Weight) -> Iterator[Path]:
    def unlikeness(path: Path) -> tuple[bool, bool, bool, int]:
        name = path.stem.lower()
        odd = bool(re.search("italic|oblique|mono|condensed|narrow|light|thin|black", name))
        return odd, "sans" not in name, ("bold" in name) == (weight == "Regular"), len(name)

    yield _bundled(weight)
    yield from sorted(_installed(SYSTEM_FOLDERS), key=unlikeness)


@cache
def _installed(folders: tuple[str, ...]) -> list[Path]:
    paths = (path for folder in folders for path in Path(folder).expanduser().rglob("*.[otOT][tT][fcFC]"))
    # Apple's LastResort has a labelled box for every character.
    return sorted(path for path in paths if "lastresort" not in path.name.lower())


def _lacking(path: Path, characters: set[str]) -> set[str]:
    """A font draws the same box for every character that it lacks."""
    font = ImageFont.truetype(path, 24, layout_engine=ImageFont.Layout.BASIC)

    def shape(character: str) -> tuple[object, bytes]:
        return font.getbbox(character), bytes(font.getmask(character))

    box = shape(_IN_NO_FONT)
    return {character for character in characters if shape(character) == box}
