"""`secrets.env`: the keys that are kept beside the settings, read as if they were environment variables.

They are put into this process's environment, where the libraries for buckets and databases look for theirs. Whatever
starts another program must therefore leave out `loaded()`.
"""

import codecs
import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from core.files import keep_out_of_git, replace_file
from core.model.failures import Misconfigured

NAME = "secrets.env"
SHORTEST_SECRET = 8
"""A shorter value is not masked in a text, where it would match ordinary words."""
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NEEDS_NO_QUOTES = re.compile(r"[\w:/.,@+=-]*", re.ASCII)
_loaded: Mapping[str, str] = {}


def load(folder: Path) -> None:
    """Put the folder's keys into the environment, in place of those loaded before. The real environment wins."""
    stored = read(folder)
    _replace_loaded({name: value for name, value in stored.items() if name in _loaded or name not in os.environ})


def loaded() -> Mapping[str, str]:
    """Return the environment variables that came from the file."""
    return _loaded


def real_environment() -> dict[str, str]:
    """Return the environment without what came from the file."""
    return {name: value for name, value in os.environ.items() if name not in _loaded}


@contextmanager
def withheld() -> Iterator[None]:
    """Take the keys out of the environment inside the block, for a library that starts a program such as a browser."""
    keys = _loaded
    _replace_loaded({})
    try:
        yield
    finally:
        _replace_loaded(keys)


def _replace_loaded(keys: Mapping[str, str]) -> None:
    global _loaded
    for name in _loaded.keys() - keys.keys():
        os.environ.pop(name, None)
    _loaded = keys
    os.environ.update(keys)


def read(folder: Path) -> dict[str, str]:
    """Return what the folder's file holds. Of two lines for one name, the later counts."""
    return {name: value for name, value, _ in _entries(folder / NAME) if name}


def save(folder: Path, name: str, value: str) -> None:
    """Add or replace one key, and load it. The other lines stay, and only the file's owner can read it."""
    if not _VARIABLE.fullmatch(name):
        raise Misconfigured("The name of a key may have only letters, digits and underscores.")
    if not value.isprintable():
        raise Misconfigured(f"{name} can't hold a line break or an invisible character. Paste it again.")
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    line = f"{name}={value}" if _NEEDS_NO_QUOTES.fullmatch(value) else f"{name}='{escaped}'"
    entries = list(_entries(folder / NAME))
    # An entry's text begins with the blank lines above it.
    texts = [text.replace(text.strip(), line) if each == name else text for each, _, text in entries]
    lines = "".join(texts).rstrip("\n").split("\n") if entries else []
    if all(each != name for each, _, _ in entries):
        lines.append(line)
    keep_out_of_git(folder, [NAME])
    replace_file(folder / NAME, "\n".join([*lines, ""]).encode(errors="surrogateescape"), mode=0o600)
    load(folder)


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each entry's name, its value and its text as typed. A comment has an empty name."""
    text = _text_of(path)
    if not text:
        return
    from dotenv.parser import parse_stream

    for name, value, (typed, first_line), is_unreadable in parse_stream(io.StringIO(text)):
        is_key = _VARIABLE.fullmatch(name or "") and value is not None and "\0" not in value
        if is_unreadable or (name and not is_key):
            number = first_line + typed.removesuffix(typed.lstrip()).count("\n")
            # The line itself is not shown, since it may well be a key.
            raise Misconfigured(
                f"{NAME} needs correcting: line {number} should read NAME=value, with any quotes closed."
            )
        yield name or "", value or "", typed


def _text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Misconfigured(f"{path} can't be read: {error.strerror}.") from None
    is_from_powershell = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", "replace") if is_from_powershell else data.decode("utf-8-sig", "surrogateescape")
    return text.replace("\r\n", "\n")
