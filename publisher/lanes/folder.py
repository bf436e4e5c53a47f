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
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from core.adapters import AdapterContext
from core.files import flush, replace_file
from core.model.columns import Column
from core.model.content import Content, Media, Progress
from core.model.failures import NeedsPerson, Unknown
from core.model.posted import Cells
from core.model.records import MARKER_LENGTH
from publisher.lanes.base import (
    Files,
    Finding,
    Item,
    Outcome,
    OwnTracks,
    Post,
    Receipt,
    Ref,
    RemoteStatus,
    Stage,
    Trace,
)
from publisher.lanes.protocols import Lane, Searchable, StagedLane
from publisher.lanes.settings import LaneSettings

# The files in an item's hidden folder: its media until the release, and the name that the media gets then.
_MEDIA = "media.part"
_NAME = "name"
_EXTRAS = (Column.THUMBNAIL, Column.SUBTITLES)


class FolderSettings(LaneSettings):
    staged = True

    kind: Literal["folder"]
    path: str = "published"

    @property
    def cells(self) -> Collection[Column]:
        return (*super().cells, *_EXTRAS)

    @property
    def destination(self) -> str:
        # The path counts as it is written, so that moving the whole project is not a new destination.
        return f"folder:{os.path.normpath(self.path)}"

    def fit(self, content: Content, media: Media | None) -> Post:
        return Post(content.title, content.description, content.tags, content.privacy or "public")

    def open(self, name: str, context: AdapterContext) -> Lane:
        return FolderLane(context.folder / Path(self.path).expanduser(), Path(self.path))


class FolderLane(StagedLane, Searchable):
    def __init__(self, folder: Path, shown_as: Path) -> None:
        self._folder = folder
        self._staging = folder / ".sheetcast"
        self._shown_as = shown_as

    def check_account(self) -> str:
        with self._on_disk():
            self._staging.mkdir(parents=True, exist_ok=True)
        return f"writes to {self._shown_as}"

    def open_upload(self, item: Item, file: Path) -> str:
        assert item.render
        return f"{item.key}-{item.render.media.sha256[:8]}"

    def upload(self, handle: str, file: Path, seal: Callable[[], None], progress: Progress, *, resume: bool) -> Receipt:
        with self._on_disk():
            for abandoned in self._staging.glob(f".{handle}.*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=f".{handle}.", dir=self._staging) as parent:
                draft = Path(parent, "item")
                _write_draft(draft, file, handle)
                seal()
                try:
                    # This fails if the item is staged or released already, since its folder is never empty.
                    draft.rename(self._staging / handle)
                    flush(self._staging)
                except OSError as error:
                    raise Unknown(f"Copying it to {self._shown_as} failed ({error.strerror}).") from error
        return Receipt(handle, "")

    def inspect(self, trace: Trace) -> Finding:
        if trace.handle is None:
            return Finding(Outcome.UNKNOWN, f"{self._shown_as} holds no record of it.")
        if self.look(Ref(trace.handle)).stage is Stage.MISSING:
            return Finding(Outcome.NEVER_ARRIVED, "It never reached the folder.")
        return Finding(Outcome.ARRIVED, "It is in the folder, ready to go out.", receipt=Receipt(trace.handle, ""))

    def look(self, ref: Ref) -> RemoteStatus:
        staged = self._staging / ref.id
        with self._on_disk():
            if not (staged / _NAME).exists():
                was_put_there_by_hand = (self._folder / ref.id).exists()
                stage = Stage.LIVE if was_put_there_by_hand else Stage.MISSING
                return RemoteStatus(ref.id, stage, f"It is not in {self._shown_as}.", url=str(self._shown_as / ref.id))
            at = datetime.fromtimestamp(staged.stat().st_mtime, UTC)
            marker = ref.id[:MARKER_LENGTH]
            if (staged / _MEDIA).exists():
                return RemoteStatus(ref.id, Stage.READY, at=at, marker=marker)
            url = str(self._shown_as / (staged / _NAME).read_text(encoding="utf-8"))
            return RemoteStatus(ref.id, Stage.LIVE, url=url, at=at, marker=marker)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        with self._on_disk():
            ours = [path for path in self._staging.iterdir() if path.name[:MARKER_LENGTH] in markers]
            return [self.look(Ref(path.name)) for path in sorted(ours, key=lambda path: path.stat().st_mtime)]

    def edit(self, ref: Ref, item: Item, was: Cells, files: Files, tracks: OwnTracks) -> None:
        """Stage the thumbnail or the subtitles. The words are written only at the release."""
        for extra in was.keys() & _EXTRAS:
            with self._on_disk():
                for earlier in (self._staging / ref.id).glob(f"{extra}*"):
                    earlier.unlink()
                if file := files(extra):
                    replace_file(self._staging / ref.id / (extra + file.suffix), file.read_bytes())

    def publish(self, ref: Ref, item: Item, may_go: Callable[[], None]) -> RemoteStatus:
        staged = self._staging / ref.id
        with self._on_disk():
            name = Path((staged / _NAME).read_text(encoding="utf-8"))
            # A release that was cut short keeps its name under any new title, since its extras may stand there.
            is_first_try = name.stem == ref.id
            stem = f"{_slug(item.post.title)}-{item.key}" if is_first_try else name.stem
            if (staged / _MEDIA).exists():
                may_go()
                self._release(staged, item, stem, name.suffix)
        return self.look(ref)

    def _release(self, staged: Path, item: Item, stem: str, suffix: str) -> None:
        """Move an item into the folder. The media comes last, so whoever sees it can rely on what stands beside it."""
        name = stem + suffix
        replace_file(staged / _NAME, name.encode())
        about = {"row_id": item.row_id, **item.post.as_json()}
        replace_file(self._folder / f"{stem}.json", json.dumps(about, ensure_ascii=False, indent=2).encode())
        for extra in _EXTRAS:
            for file in staged.glob(f"{extra}*"):
                file.replace(self._folder / f"{stem}.{file.name}")
        with suppress(FileNotFoundError):
            (staged / _MEDIA).rename(self._folder / name)
        flush(self._folder)
        flush(staged)

    def parse_id(self, text: str) -> str:
        """Return the name of a file in the folder, which a person may give with or without its path."""
        return super().parse_id(Path(text.strip()).name)

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NeedsPerson(f"The folder {self._shown_as} can't be written: {error.strerror}.") from error


def _write_draft(draft: Path, media: Path, handle: str) -> None:
    """Make an item's hidden folder under a temporary name, and see that all of it has reached the disk."""
    draft.mkdir()
    if media.is_dir():
        shutil.copytree(media, draft / _MEDIA)
        name = handle
    else:
        shutil.copyfile(media, draft / _MEDIA)
        name = handle + media.suffix
    (draft / _NAME).write_text(name, encoding="utf-8")
    for path in (*draft.rglob("*"), draft):
        flush(path)


def _slug(title: str) -> str:
    """Turn a title into the start of a file's name."""
    words = re.sub(r"[\W_]+", "-", title.casefold()).strip("-")
    return words.encode()[:100].decode(errors="ignore") or "video"
