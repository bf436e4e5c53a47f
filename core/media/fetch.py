"""What a cell points at. Editors reach the inbox, Drive and the public web, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from core.media import drive as drive_links
from core.media.addresses import url_problem
from core.media.hashing import files_in
from core.media.names import require_within
from core.model.content import Progress
from core.model.failures import Invalid

if TYPE_CHECKING:
    from core.remote.google import GoogleAccount

_LINK = re.compile(r"[a-z][a-z0-9+.:-]*://", re.IGNORECASE)


class Fetcher:
    """`drive` gives the account that reads Drive links; None if there are no Google credentials."""

    def __init__(self, inbox: Path, drive: Callable[[], GoogleAccount] | None, max_bytes: int) -> None:
        self._inbox, self._drive, self._max_bytes = inbox, drive, max_bytes

    def problem(self, cell: str) -> str | None:
        """Why the cell can't be used, as a phrase to follow the column's name. Uses no network."""
        cell = cell.strip()
        if not _LINK.match(cell):
            return self._inbox_problem(cell)
        if problem := url_problem(cell):
            return problem
        if not drive_links.is_drive_link(cell):
            return None
        no_account = None if self._drive else "is a Drive link, which needs Google `credentials` in [sheet]"
        return drive_links.link_problem(cell) or no_account

    def fetch(
        self, cell: str, into: Path, *, max_bytes: int | None = None, progress: Progress = lambda done, total: None
    ) -> Path:
        """A link is downloaded to a new file in the folder `into`. What is in the inbox is returned in place."""
        cell, limit = cell.strip(), self._max_bytes if max_bytes is None else min(max_bytes, self._max_bytes)
        if problem := self.problem(cell):
            raise Invalid(f"The cell {problem}.")
        if not _LINK.match(cell):
            return self._from_inbox(cell, limit)
        if self._drive and drive_links.is_drive_link(cell) and (file := drive_links.linked_file(cell)):
            return drive_links.download(self._drive(), file, into, limit, progress)
        from core.media.download import follow, save_link

        return save_link(follow(cell), into, limit, progress)

    def _inbox_problem(self, cell: str) -> str | None:
        try:
            path, inbox = (self._inbox / cell).resolve(), self._inbox.resolve()
            if path == inbox:
                return "names no file"
            # Asked first, so that the answer never tells what exists elsewhere.
            if inbox not in path.parents:
                return "points outside the inbox folder"
            if not (path.is_file() or path.is_dir()):
                return "names a file that is not in the inbox folder"
        except (OSError, ValueError, RuntimeError):
            return "is not a path that can be read in the inbox folder"
        return None

    def _from_inbox(self, cell: str, limit: int) -> Path:
        path = (self._inbox / cell).resolve()
        try:
            files = [path / name for name in files_in(path)] if path.is_dir() else [path]
            require_within(sum(file.stat().st_size for file in files), limit)
        except OSError as error:
            raise Invalid(f"{path.name} in the inbox can't be read ({error.strerror}).") from error
        return path
