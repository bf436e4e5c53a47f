"""Seeing past what doesn't count in typed text: case, accents, punctuation and characters that don't show."""

import re
import unicodedata
from functools import lru_cache

_MARKS = "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
"""Invisible marks that pasting leaves at the ends of a text. Inside it, some scripts need them."""
_SPACES = " \t\r\n\xa0\u2009\u202f\u3000"
_UNSEEN = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0"
    "\U000e0000-\U000e01ef]"
)
_CONTROLS = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_ACCENTS = re.compile("[\u0300-\u036f]")


def visible(text: str) -> str:
    """Return the text trimmed and without control characters, or an empty text if none of it shows."""
    text = re.sub("\r\n?|[\v\f]", "\n", _CONTROLS.sub("", text)).strip().strip(_SPACES + _MARKS)
    return text if _UNSEEN.sub("", text).strip() else ""


def plain_word(text: str) -> str:
    """Return the text in lower case, with single spaces and without characters that don't show."""
    return " ".join(_UNSEEN.sub("", unicodedata.normalize("NFKC", text)).casefold().split())


@lru_cache(256)  # Every read asks about the same few headers, many times over.
def plain_header(text: str) -> str:
    """Return what a header is compared by: `Publish at:` gives `publish_at`."""
    return re.sub(r"[\s_\-]+", "_", plain_word(text)).strip("_:*?") if text else ""


def unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", plain_word(text)))


def lookup_key(text: str) -> str:
    """Return what a word is looked up by: `Não listado.` and `nao_listado` have one key. A question mark counts."""
    return re.sub(r"[\s_\-\u2010-\u2015.,;:!/&'\"\u2018-\u201e]+", "", unaccented(text[:200]))


def letters_only(text: str) -> str:
    """Return the lookup key without emoji or other signs."""
    return re.sub(r"\W+", "", lookup_key(text))
