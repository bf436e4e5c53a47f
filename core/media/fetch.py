"""Fetching the file that a cell points at. Editors can reach the inbox, Drive and the public web, and nothing else."""

from __future__ import annotations

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from core.clock import Clock
from core.media import drive as drive_links
from core.media.addresses import url_problem
from core.media.files import files_in, require_within
from core.model.content import Progress, no_progress
from core.model.failures import Invalid
from core.remote.deadline import Deadline, current_deadline

if TYPE_CHECKING:
    from core.remote.google import GoogleAccount

_LINK = re.compile(r"[a-z][a-z0-9+.:-]*://", re.IGNORECASE)
_BARE_LINK = re.compile(r"(?:www\.[\w.-]+|(?:drive|docs)\.google\.com|dropbox\.com)/", re.IGNORECASE)
# Windows puts direction marks and quotes round a copied path, and chat apps put brackets round a link.
_DIRECTION_MARKS = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_WRAPPED = re.compile("[\"'`<\u2018\u201c\u201e\xab](.+)[\"'`>\u2019\u201c\u201d\xbb]", re.DOTALL)

# Outside a render, which has a `timeout` of its own, these end a download however slowly its bytes come.
_TIME_FOR_MEDIA = timedelta(minutes=30)
_TIME_FOR_A_SMALL_FILE = timedelta(minutes=5)


class Fetcher:
    """The reader of `file`, `thumbnail` and `subtitles` cells.

    `drive` gives the account that reads Drive links, and is None if there are no Google credentials.
    """

    def __init__(self, inbox: Path, drive: Callable[[], GoogleAccount] | None, max_bytes: int, clock: Clock) -> None:
        self._inbox = inbox
        self._drive = drive
        self._max_bytes = max_bytes
        self._clock = clock

    def problem(self, cell: str) -> str | None:
        """Return why the cell can't be used, as a phrase that follows the column's name. This uses no network."""
        cell = _unwrapped(cell)
        if not _LINK.match(cell):
            return self._inbox_problem(cell)
        if re.search(r"\shttps?://", cell):
            return "has more than one link"
        if problem := url_problem(cell):
            return problem
        if not drive_links.is_drive_link(cell):
            return None
        if problem := drive_links.link_problem(cell):
            return problem
        return None if self._drive else "is a Drive link, which needs Google `credentials` in [sheet]"

    def fetch(self, cell: str, into: Path, *, max_bytes: int | None = None, progress: Progress = no_progress) -> Path:
        """Download a link to a new file in the folder `into`, or return the path of what is in the inbox.

        `max_bytes` is for a small file such as a thumbnail, which also gets less time.
        """
        cell = self._usable(cell)
        limit = self._max_bytes if max_bytes is None else min(max_bytes, self._max_bytes)
        if not _LINK.match(cell):
            path = self._in_inbox(cell)
            require_within(sum(facts.st_size for facts in _stat_all(path).values()), limit)
            return path
        from core.media.download import follow, save_link

        file = _drive_file(cell)
        with self._deadline(_TIME_FOR_MEDIA if max_bytes is None else _TIME_FOR_A_SMALL_FILE):
            if file and self._drive:
                return drive_links.download(self._drive(), file, into, limit, progress)
            return save_link(follow(_download_link(cell)), into, limit, progress)

    def version(self, cell: str) -> str:
        """Return a text that changes when the file or folder behind the cell is replaced. It is blank for a web link.

        It can also change for the same bytes, as when a file is copied over itself. This fails as `fetch` does.
        """
        cell = self._usable(cell)
        if not _LINK.match(cell):
            files = _stat_all(self._in_inbox(cell)).items()
            # A copy can keep a file's size and its time of modification, but not its ctime.
            listing = [(name, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns) for name, facts in files]
            return hashlib.sha256(ascii(listing).encode()).hexdigest()[:32]
        file = _drive_file(cell)
        if file and self._drive:
            with self._deadline(_TIME_FOR_A_SMALL_FILE):
                return drive_links.version(self._drive(), file)
        return ""

    def _deadline(self, time_allowed: timedelta) -> AbstractContextManager[object]:
        """Return a deadline for a download, unless the caller has set one."""
        return nullcontext() if current_deadline() else Deadline(self._clock, time_allowed, "The download")

    def _usable(self, cell: str) -> str:
        if problem := self.problem(cell):
            raise Invalid(f"The cell {problem}.")
        return _unwrapped(cell)

    def _inbox_problem(self, cell: str) -> str | None:
        try:
            path = self._in_inbox(cell)
            inbox = self._inbox.resolve()
            if path == inbox:
                return "names no file"
            # This is asked first, so that the answer never tells what exists elsewhere.
            if inbox not in path.parents:
                return "points outside the inbox folder"
            if not (path.is_file() or path.is_dir()):
                return "names a file that is not in the inbox folder"
        except (OSError, ValueError, RuntimeError):
            return "is not a path that can be read in the inbox folder"
        return None

    def _in_inbox(self, cell: str) -> Path:
        """Return the path that the cell names, which may lie outside the inbox or not exist."""
        inbox = self._inbox.resolve()
        slashed = cell.replace("\\", "/")
        # A whole path, as copied on the editor's own machine, counts from the inbox's name on.
        _, _, below_inbox = f"/{slashed}".partition(f"/{self._inbox.name}/")
        for name in filter(None, (cell, slashed, below_inbox)):
            path = (inbox / name).resolve()
            found = _spelled_on_disk(inbox, path) if inbox in path.parents else None
            if found:
                return found
        return (inbox / slashed).resolve()


def _unwrapped(cell: str) -> str:
    """Return a pasted path or link without the marks that came with it, and with any missing https://."""
    cell = _DIRECTION_MARKS.sub("", cell).strip()
    if wrapped := _WRAPPED.fullmatch(cell):
        cell = wrapped[1].strip()
    return f"https://{cell}" if _BARE_LINK.match(cell) else cell


def _drive_file(link: str) -> drive_links.DriveFile | None:
    return drive_links.linked_file(link) if drive_links.is_drive_link(link) else None


def _download_link(link: str) -> str:
    """Return the link to the file itself. Dropbox serves a web page unless its link says `dl=1`."""
    parts = urlsplit(link)
    if parts.hostname not in ("dropbox.com", "www.dropbox.com"):
        return link
    kept = [pair for pair in parts.query.split("&") if pair.partition("=")[0] not in ("", "dl", "raw")]
    return parts._replace(query="&".join([*kept, "dl=1"])).geturl()


def _spelled_on_disk(inbox: Path, path: Path) -> Path | None:
    """Return the one entry of the inbox that differs from `path` only in capitals or in the encoding of accents."""
    if path.exists():
        return path
    folder = _spelled_on_disk(inbox, path.parent) if path != inbox else None
    if not (folder and folder.is_dir() and folder.is_relative_to(inbox)):
        return None
    names = {name: unicodedata.normalize("NFC", name) for name in os.listdir(folder)}  # noqa: PTH208
    wanted = unicodedata.normalize("NFC", path.name)
    alike = [name for name in names if names[name] == wanted]
    alike = alike or [name for name in names if names[name].casefold() == wanted.casefold()]
    return (folder / alike[0]).resolve() if len(alike) == 1 else None


def _stat_all(path: Path) -> dict[str, os.stat_result]:
    try:
        if path.is_dir():
            return {name: (path / name).stat() for name in files_in(path)}
        return {"": path.stat()}
    except OSError as error:
        raise Invalid(f"{path.name} in the inbox can't be read ({error.strerror}).") from error
