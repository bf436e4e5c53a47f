"""The words that people type: the lists in vocabulary.toml, and Babel's names of months, weekdays and languages.

Each source is loaded when it is first needed. Words are compared by their `lookup_key`.
"""

import pickle
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, Literal

from core.model.text import letters_only, lookup_key

if TYPE_CHECKING:
    from babel import Locale

ListName = Literal[
    "about_something_else",
    "approved",
    "between_date_parts",
    "categories",
    "header_padding",
    "locales",
    "more_locales",
    "not_approved",
    "nothing",
    "platforms",
    "published_or_rendered",
    "totals",
    "zones",
]
TableName = Literal["answer", "language", "month", "platform", "privacy", "status"]


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads(files("sheets").joinpath("vocabulary.toml").read_text(encoding="utf-8"))


@cache
def words(name: ListName) -> tuple[str, ...]:
    """Return one of the lists under `[words]`, as it is written."""
    return tuple(_file()["words"][name])


@cache
def keys(name: ListName) -> frozenset[str]:
    """Return the lookup keys of one of the lists under `[words]`."""
    return frozenset(map(lookup_key, words(name)))


@cache
def meanings(name: TableName) -> Mapping[str, str]:
    """Return what each word of a table means, by the word's lookup key."""
    return {lookup_key(word): meaning for meaning, listed in _file()[name].items() for word in listed}


def look_up(text: str, table: Mapping[str, str]) -> str | None:
    """Return what the text means in a table of lookup keys, with or without an emoji beside it."""
    return table.get(lookup_key(text)) or table.get(letters_only(text))


def header_entries() -> Iterator[dict[str, Any]]:
    """Yield each `[[header]]` table, with the shared lists spelled out."""
    for entry in _file()["header"]:
        parts = ("names", "hints", "padding", "unless")
        yield entry | {part: tuple(_spelled_out(entry.get(part, ()))) for part in parts}


@cache
def switch_words(name: Literal["stop", "go", "padding", "not_a_destination"]) -> tuple[str, ...]:
    """Return one of the lists under `[switch]`, as it is written."""
    return tuple(_file()["switch"][name])


def _spelled_out(listed: Iterable[str]) -> Iterator[str]:
    for word in listed:
        if word.startswith("$"):
            yield from _spelled_out(_file()["shared"][word[1:]])
        else:
            yield word


@cache
def months() -> Mapping[str, int]:
    """Return the number of each month by the lookup key of its full name.

    Babel's abbreviations are left out. Whoever reads a date matches the start of these names instead, and so sees
    when an abbreviation could be two months.
    """
    named = {name: number for locale in _locales() for number, name in locale.months["format"]["wide"].items()}
    further = {name: int(number) for name, number in meanings("month").items()}
    return {lookup_key(name): number for name, number in named.items()} | further


@cache
def months_anywhere() -> frozenset[tuple[str, int]]:
    """Return pairs of a month's lookup key and its number, in more languages. One name may have two numbers."""
    from babel import Locale

    names = (Locale.parse(name).months["format"]["wide"] for name in words("more_locales"))
    further = {(lookup_key(name), number) for named in names for number, name in named.items()}
    return frozenset({*months().items(), *further})


@cache
def weekdays() -> Mapping[str, int]:
    """Return the number of each weekday, counted from Monday as 1, by the lookup key of its full name."""
    return {
        # Portuguese is often written without this ending, which is dropped from what is typed too.
        lookup_key(name.removesuffix("-feira")): number + 1
        for locale in _locales()
        for number, name in locale.days["format"]["wide"].items()
    }


def language_named(text: str) -> str | None:
    """Return the ISO 639-1 code of the language with this name, in one of our locales or in that language itself."""
    return (
        look_up(text, meanings("language"))
        or english_language_named(text)
        or look_up(text, _languages_in_our_locales())
        or look_up(text, _languages_by_own_name())
    )


def english_language_named(text: str) -> str | None:
    return look_up(text, _languages_in_english())


@cache
def _languages_in_english() -> Mapping[str, str]:
    from babel import Locale

    return _codes_by_name(Locale("en").languages.items())


@cache
def _languages_in_our_locales() -> Mapping[str, str]:
    return _codes_by_name(pair for locale in _locales() for pair in locale.languages.items())


@cache
def _languages_by_own_name() -> Mapping[str, str]:
    from babel import localedata

    own_names = {}
    for code in filter(localedata.exists, _languages_in_english().values()):
        # `Locale` keeps all that it loads, which for every language comes to 100 MiB. So Babel's files are read here.
        with open(localedata.resolve_locale_filename(code), "rb") as file:  # noqa: PTH123
            own_names[code] = pickle.load(file)["languages"].get(code, "")
    return _codes_by_name(own_names.items())


def _codes_by_name(names: Iterable[tuple[str, str]]) -> Mapping[str, str]:
    """Turn pairs of a code and a name into a table of two-letter codes, without the names that two languages share."""
    codes = defaultdict(set)
    for code, name in names:
        if len(code) == 2 and name:
            codes[lookup_key(name)].add(code)
    return {name: found.pop() for name, found in codes.items() if len(found) == 1}


@cache
def _locales() -> list["Locale"]:
    from babel import Locale

    return [Locale.parse(name) for name in words("locales")]
