"""Whether a voice of one language can read a text. Piper would spell out letters that it doesn't know."""

import unicodedata
from functools import cache

from creator.renderers.text.words import written_words

# How Unicode's names for the letters begin, where that is not the name of the writing system.
_LETTERS_OF_WRITING = {
    "Hans": {"CJK", "IDEOGRAPHIC"},
    "Hant": {"CJK", "IDEOGRAPHIC"},
    "Jpan": {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA"},
    "Kore": {"CJK", "HANGUL"},
}
_SAME_LANGUAGE = {"nb": "no", "nn": "no", "iw": "he", "cmn": "zh"}
_MOST_WORDS_QUOTED = 4


def language_name(code: str) -> str:
    from babel import Locale

    return str(Locale("en").languages.get(_plain_code(code), code))


def is_same_language(one: str, other: str) -> bool:
    return _plain_code(one) == _plain_code(other)


def unreadable_words(text: str, language: str) -> str:
    """Return the first few words that a voice of that language can't read, or a blank if it can read them all.

    Every voice can say names in Latin letters, and a single Greek letter such as π.
    """
    own_letters = _letters_of(language)
    if not own_letters:
        return ""
    unreadable = []
    for word in written_words(unicodedata.normalize("NFKC", text)):
        kinds = [_kind_of(letter) for letter in word if unicodedata.category(letter) in ("Lu", "Ll", "Lo")]
        foreign = [kind for kind in kinds if kind not in own_letters and kind != "LATIN"]
        if foreign and foreign != ["GREEK"]:
            unreadable.append(word)
    return "".join(unreadable[:_MOST_WORDS_QUOTED]).strip()


def _plain_code(code: str) -> str:
    language = code.replace("_", "-").partition("-")[0].lower()
    return _SAME_LANGUAGE.get(language, language)


@cache
def _letters_of(language: str) -> set[str]:
    """Return the kinds of letters that the language is written in, or none if it is not known."""
    from babel import Locale
    from babel.core import get_global

    likely = get_global("likely_subtags").get(_plain_code(language))
    if not likely:
        return set()
    _, writing, *_ = likely.split("_")
    return _LETTERS_OF_WRITING.get(writing) or {str(Locale("en").scripts.get(writing, "")).upper()}


def _kind_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
