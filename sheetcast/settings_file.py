"""Changing the settings file for a person, keeping their comments and layout."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from core.files import replace_file


def update(path: Path, table: Sequence[str], values: Mapping[str, Any]) -> None:
    """A value that is a mapping is merged into the inline table of that name."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    section: Any = document
    for name in table:
        section = section[name]
    for key, value in values.items():
        if isinstance(value, Mapping):
            section.setdefault(key, tomlkit.inline_table()).update(value)
        else:
            section[key] = value
    replace_file(path, tomlkit.dumps(document).encode())


def as_line(key: str, value: Mapping[str, Any] | list[str]) -> str:
    if not isinstance(value, Mapping):
        return f"{key} = {tomlkit.item(value).as_string()}"
    table = tomlkit.inline_table()
    table.update(value)
    return f"{key} = {table.as_string()}"
