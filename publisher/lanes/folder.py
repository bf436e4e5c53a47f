"""A lane that releases into a folder, for a person or another program to pick up.

An item is first staged in a hidden folder of its own. Releasing it is one rename, and the hidden folder stays
behind as the receipt, so a file that has been carried away is never delivered again.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from core.adapters import AdapterContext
from core.files import flush, replace_file
from core.model.content import Progress
from core.model.failures import NeedsPerson, Unknown
from core.model.records import MARKER_LENGTH
from publisher.lanes.base import (
    Finding,
    Item,
    Lane,
    LaneSettings,
    Outcome,
    Receipt,
    RemoteStatus,
    Stage,
    Trace,
)

_MEDIA, _NAME = "media.part", "name"


class FolderSettings(LaneSettings):
    kind: Literal["folder"]
    path: str = "published"

    @property
    def destination(self) -> str:
        # As written, so that moving the whole project is not a new destination.
        return f"folder:{os.path.normpath(self.path)}"

    def open(self, name: str, context: AdapterContext) -> Lane:
        return FolderLane(context.folder / Path(self.path).expanduser(), Path(self.path))


class FolderLane(Lane):
    steps = ("thumbnail", "subtitles")

    def __init__(self, folder: Path, shown_as: Path) -> None:
        self._folder, self._staging, self._shown_as = folder, folder / ".sheetcast", shown_as

    def check_account(self) -> str:
        with self._on_disk():
            self._staging.mkdir(parents=True, exist_ok=True)
        return f"writes to {self._shown_as}"

    def prepare(self, item: Item, file: Path) -> str:
        assert item.render
        return f"{item.key}-{item.render.media.sha256[:8]}"

    def submit(
        self, item: Item, file: Path, handle: str, checkpoint: Callable[[], None], progress: Progress, *, resume: bool
    ) -> Receipt:
        with self._on_disk():
            for abandoned in self._staging.glob(f".{handle}.*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=f".{handle}.", dir=self._staging) as parent:
                draft = Path(parent, "item")
                draft.mkdir()
                (shutil.copytree if file.is_dir() else shutil.copyfile)(file, draft / _MEDIA)
                (draft / _NAME).write_text(handle + ("" if file.is_dir() else file.suffix), encoding="utf-8")
                for path in (*draft.rglob("*"), draft):
                    flush(path)
                checkpoint()
                try:
                    # Fails if the item is staged or released already, since its folder is never empty.
                    draft.rename(self._staging / handle)
                    flush(self._staging)
                except OSError as error:
                    raise Unknown(f"Staging it in {self._shown_as} failed ({error.strerror}).") from error
        return Receipt(handle, "")

    def inspect(self, trace: Trace) -> Finding:
        if trace.handle is None:
            return Finding(Outcome.UNKNOWN, f"{self._shown_as} holds no record of it.")
        if self.look(trace.key, trace.handle, "").stage is Stage.MISSING:
            return Finding(Outcome.NEVER_ARRIVED, "It was never staged in the folder.")
        return Finding(Outcome.ARRIVED, "Found staged in the folder.", receipt=Receipt(trace.handle, ""))

    def look(self, key: str, remote_id: str, privacy: str) -> RemoteStatus:
        staged = self._staging / remote_id
        with self._on_disk():
            if not (staged / _NAME).exists():
                by_hand = (self._folder / remote_id).exists()
                stage = Stage.LIVE if by_hand else Stage.MISSING
                return RemoteStatus(
                    remote_id, stage, f"It is not in {self._shown_as}.", url=str(self._shown_as / remote_id)
                )
            at, marker = datetime.fromtimestamp(staged.stat().st_mtime, UTC), remote_id[:MARKER_LENGTH]
            if (staged / _MEDIA).exists():
                return RemoteStatus(remote_id, Stage.READY, at=at, marker=marker)
            url = str(self._shown_as / (staged / _NAME).read_text(encoding="utf-8"))
            return RemoteStatus(remote_id, Stage.LIVE, url=url, at=at, marker=marker)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        with self._on_disk():
            ours = [path for path in self._staging.iterdir() if path.name[:MARKER_LENGTH] in markers]
            return [self.look("", path.name, "") for path in sorted(ours, key=lambda path: path.stat().st_mtime)]

    def do_step(self, step: str, item: Item, remote_id: str, file: Path | None) -> None:
        assert file
        with self._on_disk():
            for earlier in (self._staging / remote_id).glob(f"{step}*"):
                earlier.unlink()
            replace_file(self._staging / remote_id / (step + file.suffix), file.read_bytes())

    def release(self, item: Item, remote_id: str, checkpoint: Callable[[], None]) -> RemoteStatus:
        staged, content = self._staging / remote_id, item.content
        stem = f"{_slug(content.title)}-{item.key}"
        about = {
            "row_id": item.row_id,
            "title": content.title,
            "description": content.description,
            "tags": content.tags,
        }
        with self._on_disk():
            name = stem + Path((staged / _NAME).read_text(encoding="utf-8")).suffix
            checkpoint()
            if (staged / _MEDIA).exists():
                # The media comes last: whoever sees it can rely on what stands beside it.
                replace_file(staged / _NAME, name.encode())
                replace_file(self._folder / f"{stem}.json", json.dumps(about, ensure_ascii=False, indent=2).encode())
                for step in self.steps:
                    for extra in staged.glob(f"{step}*"):
                        extra.replace(self._folder / f"{stem}.{extra.name}")
                with suppress(FileNotFoundError):
                    (staged / _MEDIA).rename(self._folder / name)
                flush(self._folder)
                flush(staged)
        return replace(self.look(item.key, remote_id, ""), switched=True)

    def parse_id(self, text: str) -> str:
        """The name of what stands in the folder, with or without its path."""
        return super().parse_id(Path(text.strip()).name)

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NeedsPerson(f"The folder {self._shown_as} can't be written: {error.strerror}.") from error


def _slug(title: str) -> str:
    words = re.sub(r"[\W_]+", "-", title.casefold()).strip("-")
    return words.encode()[:100].decode(errors="ignore") or "video"
