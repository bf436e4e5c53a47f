"""Writing a file so that a crash leaves the old one or the new one, never half."""

import os
import secrets
import stat
from collections.abc import Iterable
from pathlib import Path


def replace_file(path: Path, data: bytes, *, mode: int | None = None) -> None:
    """Write the file in one step, following a symlink. An existing file keeps its permissions unless given `mode`."""
    path = path.resolve()
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
            if mode is not None:
                draft.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    flush(path.parent)


def keep_out_of_git(folder: Path, patterns: Iterable[str]) -> None:
    """Add these lines to the folder's .gitignore, keeping those that it has."""
    path = folder / ".gitignore"
    theirs = path.read_bytes().splitlines() if path.exists() else []
    if missing := [line for line in map(str.encode, patterns) if line not in theirs]:
        replace_file(path, b"\n".join([*theirs, *missing, b""]))


def flush(path: Path) -> None:
    """Make a file's content, or a folder's list of names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
