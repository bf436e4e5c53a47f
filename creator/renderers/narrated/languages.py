"""Whether a voice of one language can read a text. Piper would spell out letters that it doesn't know."""

import re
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
# These languages share their letters, so only their words tell them apart.
_COMMONEST_WORDS = {
    "en": "the a and of to in is are was it that this you your for with on not have has what how why they we no do as",
    "de": "der die das den dem und ist sind nicht ein eine keine es mit für von zu auf ich du sie wir hat sehr auch in",
    "es": "el la los las un una y es son que de del en no por para con pero muy más se su tiene este esta como a",
    "fr": "le la les un une des et est sont que qui de du en pas pour avec dans sur vous nous il elle ce très a on",
    "it": "il lo la gli le un una e è sono che di del della non per con ma molto più si questo anche come ha in a",
    "nl": "de het een en is zijn niet geen van voor met op dat dit ik je wij ze heeft maar ook heel wat die in we",
    "pt": "o a os as um uma e é são que de do da em no na não por para com mas muito mais se você tem este como",
}
_LEAST_WORDS_TO_TELL = 4
_TIMES_AS_MANY_TO_TELL = 4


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


def evident_other_language(text: str, language: str) -> str:
    """Return the code of another language that the text is plainly in, or else a blank.

    It takes several of that language's commonest words and few of this one's, so names and quotations don't count.
    """
    own = _plain_code(language)
    if own not in _COMMONEST_WORDS:
        return ""
    words = set(re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower()))
    found = {code: len(words.intersection(commonest.split())) for code, commonest in _COMMONEST_WORDS.items()}
    likeliest = max(found, key=found.__getitem__)
    is_evident = found[likeliest] >= max(_LEAST_WORDS_TO_TELL, _TIMES_AS_MANY_TO_TELL * found[own])
    return likeliest if is_evident else ""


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
