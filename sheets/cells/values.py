"""One cell's text as a value: lists, ticks, privacy, language and links."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from core.model.columns import Status
from core.model.text import letters_only, lookup_key, plain_word, visible
from sheets import vocabulary

_SEPARATORS = ",;|\n，、；｜،"
_QUOTES = '"“”„«»'
_QUOTED = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]")
_LINKED_FORMULA = re.compile(r'=\s*(?:IMAGE|HYPERLINK)\s*\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)
_AMOUNT = re.compile(r"\W{0,3}\d[\d\W]*")
_RULE = r"[-=*–—─━═]"
_WRAPPED = re.compile(rf"{_RULE}{{2,}}+(?:(?!{_RULE}{{2}}).)+{_RULE}{{2,}}")
_LONGEST_DIVIDER = 300
_LANGUAGE_CODE = re.compile(r"([a-z]{2,3})((?:[-_](?:[a-z]{2}|[a-z]{4}|[0-9]{3})){0,2})")


def tags(text: str) -> tuple[str, ...]:
    """Return the tags in a list or in a run of hashtags."""
    found = []
    for item in _items(text):
        for part in re.split(f"[{_SEPARATORS}]", item):
            # A hashtag begins a word, so `C# basics` has none; nor has `#1 garden myth`.
            only_hashtags = all(word[0] in "#＃" for word in part.split())
            found += re.split("[#＃]" if only_hashtags else r"(?<!\S)[#＃](?=[^\W\d])", part)
    return _distinct(found)


def playlists(text: str) -> tuple[str, ...]:
    """Return the ids, links and names in a list. A name that has a comma in it is put in quotes."""
    found = []
    for item in _items(text):
        words = item.split()
        if all("://" in word or re.fullmatch(r"PL[\w-]{11,}", word) for word in words):
            found += words
        else:
            found.append(item)
    return _distinct(found)


def lanes(text: str, platforms: Mapping[str, str]) -> tuple[str, ...]:
    """Return the lanes that a list names. `platforms` says where each lane goes."""
    names = {name.casefold(): name for name in platforms}
    found = []
    for item in _items(text):
        parts = [item] if item.casefold() in names else re.split(r"[+&/]|\s(?:and|und|et|y|e)\s", item)
        for part in parts:
            found.append(names.get(part.strip().casefold()) or _only_lane_to(part, platforms) or part)
    return _distinct(found)


def _only_lane_to(typed: str, platforms: Mapping[str, str]) -> str | None:
    """Return the lane that a platform's name stands for, which it does if no other lane goes there."""
    going_there = [name for name, platform in platforms.items() if letters_only(platform) == letters_only(typed)]
    return going_there[0] if len(going_there) == 1 else None


def answer(text: str) -> bool | None:
    """Return True for a yes, False for a no, and None for anything else."""
    if "?" in text:
        return None
    meaning = vocabulary.look_up(text, vocabulary.meanings("answer"))
    return None if meaning is None else meaning == "yes"


def is_approval(text: str) -> bool:
    typed = lookup_key(text)
    # Only a tick may stand beside the word: "approved ❌" is none.
    return typed.strip("✓✔☑✅👍") in vocabulary.keys("approved") or vocabulary.meanings("answer").get(typed) == "yes"


def is_nothing(text: str) -> bool:
    """Return whether the text is blank, or a way of saying so, such as a dash."""
    typed = lookup_key(text)
    return not typed or typed in vocabulary.keys("nothing")


def is_row_of_totals(topic: str, cells: Iterable[str]) -> bool:
    """Return whether a row is labelled as a total and has a number in it, as the last row of a table often does."""
    return lookup_key(topic) in vocabulary.keys("totals") and any(map(_AMOUNT.fullmatch, cells))


def is_divider(text: str) -> bool:
    """Return whether a text has no letter or digit, or is wrapped as `--- MARCH ---` is."""
    return not any(map(str.isalnum, text)) or bool(_WRAPPED.fullmatch(text[:_LONGEST_DIVIDER]))


def privacy(text: str) -> str | None:
    """Return `public`, `unlisted` or `private`, or None if the text is none of them."""
    return None if "?" in text else vocabulary.look_up(text, vocabulary.meanings("privacy"))


def privacy_under(header: str, text: str) -> str:
    """Return the privacy in a cell, which may be a checkbox under a header such as `Private`.

    A word that we don't know is returned too, for the lane to refuse.
    """
    if not text:
        return ""
    in_header = next(filter(None, map(privacy, re.findall(r"[^\W_]+", header))), None)
    ticked = answer(text)
    if in_header is None or ticked is None:
        return privacy(text) or text.casefold()
    if ticked:
        return in_header
    return "private" if in_header == "public" else ""


def status(text: str) -> Status | None:
    """Return what the word commonly means as a status, whatever the settings say."""
    meaning = vocabulary.look_up(text, vocabulary.meanings("status"))
    return Status(meaning) if meaning else None


def language(text: str) -> str | None:
    """Return a code such as `en` or `pt-BR`, from the code or the language's name."""
    code = _LANGUAGE_CODE.fullmatch(plain_word(text))
    if not code:
        return vocabulary.language_named(text)
    # Names such as Lao and Twi are as short as a code, but a code is not written with one capital.
    may_be_a_name = len(text) == 3 and text.istitle()
    if may_be_a_name and (named := vocabulary.english_language_named(text)):
        return named
    script_and_region = re.split("[-_]", code[2])[1:]
    return "-".join([code[1], *(part.title() if len(part) == 4 else part.upper() for part in script_and_region)])


def formula_link(formula: str) -> str:
    """Return the address in `=IMAGE("...")` or `=HYPERLINK("...")`, if it is spelled out."""
    return found[1] if (found := _LINKED_FORMULA.match(formula)) else ""


def is_video_id(text: str) -> bool:
    """Return whether the text is eleven random characters, as on YouTube, unlike `V0000000001` or `Documentary`."""
    return bool(re.fullmatch(r"[\w-]{11}", text, re.ASCII) and re.search("[a-z]", text) and re.search(".[A-Z]", text))


def _items(text: str) -> list[str]:
    """Return the items of a list, however it is written. What is in double quotes is one item."""
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError, RecursionError):
            listed = json.loads(text)
            if all(isinstance(item, str) for item in listed):
                return list(listed)
        text = text[1:-1]
    pieces = _QUOTED.split(text)
    if not any(piece.strip(f"{_SEPARATORS} ") for piece in pieces[::2]):
        return pieces[1::2]
    items = re.findall(rf' *"[^"]*" *(?![^{_SEPARATORS}])|[^{_SEPARATORS}]+', text)
    return [_without_quotes_or_bullet(item.strip()) for item in items]


def _without_quotes_or_bullet(item: str) -> str:
    quoted = re.fullmatch(rf"[{_QUOTES}'‘]([^{_QUOTES}]*)[{_QUOTES}'’]", item)
    return quoted[1] if quoted else re.sub(r"^[-*•]\s+", "", item)


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (" ".join(visible(item).split()) for item in items))))
