"""The choice of a font that has every character of a text, so that no box is ever published in place of one."""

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
    """Return the text without emoji, invisible characters, and ornaments that the font lacks."""
    text = _EMOJI.sub("", unicodedata.normalize("NFC", text))
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    characters = set(text) - {"\n", *_JOINERS}
    invisible = {character for character in characters if unicodedata.category(character) in ("Cc", "Cf", "Cs")}
    ornaments = {character for character in characters if unicodedata.category(character) == "So"}
    dropped = invisible | _missing_from(_first_choice(chosen, "Regular"), ornaments)
    kept = "".join(character for character in text if character not in dropped)
    return _LOOSE_JOINERS.sub("", kept).strip()


def font_for(text: str, what: str, chosen: Path | None, weight: Weight) -> Path:
    """Return the chosen or bundled font, or else an installed one that has every character of the text.

    `what` names the text in a message, as in "the title".
    """
    if _NEEDS_SHAPING.search(text) and not features.check("raqm"):
        raise Invalid(f"The letters of {what} can't be drawn until the FriBiDi library (libfribidi) is installed.")
    needed = {character for character in text if not character.isspace() and character not in _JOINERS}
    first_choice = _first_choice(chosen, weight)
    missing = _missing_from(first_choice, needed)
    if not missing:
        return first_choice
    for path in _fallbacks(weight):
        with suppress(OSError):
            # Trying one character first rules most fonts out cheaply.
            if not _missing_from(path, {max(missing)}) and not _missing_from(path, needed):
                return path
    raise Invalid(
        f"No font here has all the characters of {what}, such as {' '.join(sorted(missing)[:5])}. "
        "Set `font` in [creator] to a font file that has them."
    )


def can_draw(text: str, font: Path) -> bool:
    """Tell whether this font will do for the text."""
    is_unshaped = _NEEDS_SHAPING.search(text) and not features.check("raqm")
    return not is_unshaped and not _missing_from(font, set(text) - {" ", *_JOINERS})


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
    """Yield the fonts to try, starting with those that look most like the bundled one."""

    def unlikeness(path: Path) -> tuple[bool, bool, bool, int]:
        name = path.stem.lower()
        has_odd_style = bool(re.search("italic|oblique|mono|condensed|narrow|light|thin|black", name))
        has_wrong_weight = ("bold" in name) == (weight == "Regular")
        return has_odd_style, "sans" not in name, has_wrong_weight, len(name)

    yield _bundled(weight)
    yield from sorted(_installed(SYSTEM_FOLDERS), key=unlikeness)


@cache
def _installed(folders: tuple[str, ...]) -> list[Path]:
    paths = (path for folder in folders for path in Path(folder).expanduser().rglob("*.[otOT][tT][fcFC]"))
    # Apple's LastResort has a labelled box for every character.
    return sorted(path for path in paths if "lastresort" not in path.name.lower())


def _missing_from(path: Path, characters: set[str]) -> set[str]:
    """Return the characters that the font lacks. A font draws the same box for each of them."""
    font = ImageFont.truetype(path, 24, layout_engine=ImageFont.Layout.BASIC)

    def shape(character: str) -> tuple[object, bytes]:
        return font.getbbox(character), bytes(font.getmask(character))

    box = shape(_IN_NO_FONT)
    return {character for character in characters if shape(character) == box}
