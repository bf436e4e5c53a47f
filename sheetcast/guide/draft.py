"""The settings while they are being worked out, and the commented file that they become."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from core.files import replace_file
from sheetcast import settings
from sheetcast.wiring import App

Table = dict[str, Any]
# No other command looks for this name, so nothing can go out before the person has said yes.
_DRAFT_FILE = ".init.toml"
_UNTIL_CHOSEN = {"creator": {"renderer": "cards"}, "lanes": {"main": {"kind": "folder", "slots": "asap"}}}
_ORDER = ("timezone", "default_lanes", "sheet", "sources", "creator", "lanes", "telegram", "endpoints")
_LONGEST_INLINE_TABLE = 100
_INTRODUCTION = "# Edit this as you like, and check it with `sheetcast doctor`. Keys are in secrets.env."
_COMMENTS = {
    "default_lanes": "for a row that names no kind of video",
    "[sheet]": "where the topics are",
    "columns": "your headers for sheetcast's columns",
    "ignore": "columns that only look like sheetcast's",
    "words": "your words in the status column",
    "[creator]": "how a video is made",
    "slots": "when a video goes out",
    "follows": "goes out together with that lane",
    "approval": "each video waits until someone approves it",
    "synthetic_media": "sets the platform's AI label",
    "allow_unlabelled": "no AI label can be set here",
    "creator": "what differs from [creator]",
    "operators": "who may command the bot",
    "announce": "a card with the links of each video that goes out",
}


class Draft:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.table: Table = {}

    @contextmanager
    def app(self, **tables: Any) -> Iterator[App]:
        """Open the settings so far, with these tables in the place of their own, as any command would."""
        path = self.folder / _DRAFT_FILE
        replace_file(path, as_text(_UNTIL_CHOSEN | self.table | tables).encode(), mode=0o600)
        try:
            loaded = settings.load(path, finding_channel=True)
        finally:
            path.unlink()
        with closing(App(loaded)) as app:
            yield app

    def save_as(self, path: Path) -> None:
        replace_file(path, as_text(self.table).encode())


def put(table: Table, path: list[str] | tuple[str, ...], value: Any) -> None:
    """Set a value below a table, making the tables on the way to it."""
    *parents, key = path
    for name in parents:
        table = table.setdefault(name, {})
    table[key] = value


def as_text(table: Table) -> str:
    ordered = {key: table[key] for key in _ORDER if key in table}
    return "\n".join([_INTRODUCTION, *_lines(ordered, ())]) + "\n"


def _lines(table: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[str]:
    """Yield the table's own keys, and then the tables below it that get a header."""
    below = {key: value for key, value in table.items() if _gets_a_header(value, path)}
    for key, value in table.items():
        if key not in below:
            yield _commented(f"{_dotted(key)} = {_inline(value)}", key)
    for key, value in below.items():
        name = _dotted(*path, key)
        header = f"[[{name}]]" if isinstance(value, list) else f"[{name}]"
        for inner in value if isinstance(value, list) else [value]:
            if not all(_gets_a_header(each, (*path, key)) for each in inner.values()):
                yield from ("", _commented(header, header))
            yield from _lines(inner, (*path, key))


def _gets_a_header(value: Any, path: tuple[str, ...]) -> bool:
    is_list_of_tables = isinstance(value, list) and any(isinstance(each, dict) for each in value)
    if not isinstance(value, dict):
        return is_list_of_tables
    return path in ((), ("lanes",), ("sources",), ("creator",)) or len(_inline(value)) > _LONGEST_INLINE_TABLE


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_dotted(key)} = {_inline(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return str(tomlkit.item(value).as_string())


def _dotted(*keys: str) -> str:
    return ".".join(tomlkit.key(str(key)).as_string() for key in keys)


def _commented(line: str, about: str) -> str:
    return f"{line:<28}  # {_COMMENTS[about]}" if about in _COMMENTS else line
