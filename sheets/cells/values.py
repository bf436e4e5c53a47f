"""One cell's text as a value: lists, ticks, privacy, language and links."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from core.model.columns import Word
from core.model.text import key, keys, letters, look_up, plain_word, visible
from sheets import vocabulary

_SEPARATORS = ",;|\n，、；｜،"
_QUOTES = '"“”„«»'
_QUOTED = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]")
_LINKED_FORMULA = re.compile(r'=\s*(?:IMAGE|HYPERLINK)\s*\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)
_STATUSES = {word: f"{word},{vocabulary.STATUSES.get(word, word)}" for word in Word}
_ANSWERS = {True: vocabulary.YES, False: vocabulary.NO}


def tags(text: str) -> tuple[str, ...]:
    found = []
    for item in _items(text):
        for part in re.split(f"[{_SEPARATORS}]", item):
            # A hashtag begins a word, so `C# basics` has none; nor has `#1 garden myth`.
            only_hashtags = all(word[0] in "#＃" for word in part.split())
            found += re.split("[#＃]" if only_hashtags else r"(?<!\S)[#＃](?=[^\W\d])", part)
    return _distinct(found)


def playlists(text: str) -> tuple[str, ...]:
    """Ids, links and names. A name that has a comma in it is put in quotes."""
    found = []
    for item in _items(text):
        words = item.split()
        found += words if all("://" in word or re.fullmatch(r"PL[\w-]{11,}", word) for word in words) else [item]
    return _distinct(found)


def lanes(text: str, platforms: Mapping[str, str]) -> tuple[str, ...]:
    """Lane names. A platform stands for the one lane that goes there. `platforms` has each lane's."""
    named = {name.casefold(): name for name in platforms}
    found = []
    for item in _items(text):
        for part in [item] if item.casefold() in named else re.split(r"[+&/]|\s(?:and|und|et|y|e)\s", item):
            there = [name for name, platform in platforms.items() if letters(platform) == letters(part)]
            found.append(named.get(part.strip().casefold()) or (there[0] if len(there) == 1 else part))
    return _distinct(found)


def answer(text: str) -> bool | None:
    """Yes or no; None for anything else."""
    return None if "?" in text else look_up(text, _ANSWERS)


def is_approval(text: str) -> bool:
    # Only a tick may stand beside the word: "approved ❌" is none.
    return key(text).strip("✓✔☑✅👍") in keys(vocabulary.APPROVED) or key(text) in keys(vocabulary.YES)


def is_nothing(text: str) -> bool:
    """Blank, or a way of saying so, such as a dash."""
    return not (plain := key(text)) or plain in keys(vocabulary.NOTHING)


def privacy(text: str) -> str | None:
    return None if "?" in text else look_up(text, vocabulary.PRIVACIES)


def privacy_under(header: str, text: str) -> str:
    """Also for a checkbox headed `Private`. A word that we don't know is left for the lane to refuse."""
    if not text:
        return ""
    headed = next(filter(None, map(privacy, re.findall(r"[^\W_]+", header))), None)
    if headed and (ticked := answer(text)) is not None:
        return headed if ticked else "private" if headed == "public" else ""
    return privacy(text) or text.casefold()


def status(text: str) -> Word | None:
    """What the word commonly means, whatever the settings say."""
    return look_up(text, _STATUSES)


def language(text: str) -> str | None:
    """A code such as `en` or `pt-BR`, from the code or the language's name."""
    if code := re.fullmatch(r"([a-z]{2,3})((?:[-_](?:[a-z]{2}|[a-z]{4}|[0-9]{3})){0,2})", plain_word(text)):
        parts = re.split("[-_]", code[2])[1:]
        return "-".join([code[1], *(part.title() if len(part) == 4 else part.upper() for part in parts)])
    return look_up(text, vocabulary.LANGUAGES)


def formula_link(formula: str) -> str:
    """The address in `=IMAGE("...")` or `=HYPERLINK("...")`, if it is spelled out."""
    return found[1] if (found := _LINKED_FORMULA.match(formula)) else ""


def is_video_id(text: str) -> bool:
    """YouTube's are eleven random characters, unlike `V0000000001` or `Documentary`."""
    return bool(re.fullmatch(r"[\w-]{11}", text, re.ASCII) and re.search("[a-z]", text) and re.search(".[A-Z]", text))


def _items(text: str) -> list[str]:
    """Those of a list, however it is written. What is in double quotes is one item."""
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
    return [_bare(item.strip()) for item in items]


def _bare(item: str) -> str:
    quoted = re.fullmatch(rf"[{_QUOTES}'‘]([^{_QUOTES}]*)[{_QUOTES}'’]", item)
    return quoted[1] if quoted else re.sub(r"^[-*•]\s+", "", item)


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (" ".join(visible(item).split()) for item in items))))
