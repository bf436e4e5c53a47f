"""A folder of finished videos, on Drive or in the inbox."""

import hashlib
import os
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from core.media import drive
from core.model.columns import Column
from core.model.failures import NeedsPerson
from core.model.items import LONGEST_TOPIC, Listing, SourceItem
from core.remote.deadline import Deadline
from core.wording import sources as wording
from creator.sources.base import ListedSourceSettings, SourceContext, one_line

_VIDEO_ENDINGS = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".flv", ".3gp", ".mts")
_TIME_TO_LIST = timedelta(minutes=2)
# Far longer than the clocks of a file server and of this machine should differ by.
_SURELY_AT_REST = timedelta(hours=1)
_SAMPLE_BYTES = 128 << 10


def _check_path(path: str) -> str:
    path = path.strip()
    if "://" in path and drive.linked_folder(path):
        return path
    within = PurePosixPath(path.replace("\\", "/"))
    if not path or ":" in path or within.is_absolute() or ".." in within.parts:
        raise ValueError('should be the link to a Drive folder, or the name of a folder within the inbox, like "drop"')
    return str(within)


class FolderSourceSettings(ListedSourceSettings):
    fills: ClassVar[tuple[Column | str, ...]] = (Column.FILE,)
    keys_are_its_own: ClassVar[bool] = False
    drops_old_items: ClassVar[bool] = False

    kind: Literal["folder"]
    path: Annotated[str, AfterValidator(_check_path)] = Field(
        description="the link to a Drive folder, or the name of a folder within the inbox"
    )

    @property
    def address(self) -> str:
        on_drive = drive.linked_folder(self.path)
        return f"drive {on_drive.id}" if on_drive else f"inbox {self.path}"

    def read(self, context: SourceContext) -> Listing:
        if on_drive := drive.linked_folder(self.path):
            return _read_drive_folder(on_drive, context)
        return _read_inbox_folder(self.path, context)


def _has_a_video_ending(name: str) -> bool:
    return name.lower().endswith(_VIDEO_ENDINGS)


def _topic_of(name: str) -> str:
    """Return a file's name less its ending. On Drive a name need not have one, as `Dr. Moss` shows."""
    return one_line(name.rpartition(".")[0] if _has_a_video_ending(name) else name, LONGEST_TOPIC)


def _read_drive_folder(folder: drive.DriveFile, context: SourceContext) -> Listing:
    if context.drive is None:
        raise NeedsPerson(wording.DRIVE_NEEDS_CREDENTIALS)
    with Deadline(context.clock, _TIME_TO_LIST, "Listing the folder"):
        entries = drive.list_folder(context.drive(), folder)
    items = []
    for entry in sorted(entries, key=lambda entry: (entry.created, entry.name)):
        has_no_type = entry.mime_type == "application/octet-stream"
        is_video = entry.mime_type.startswith("video/") or (has_no_type and _has_a_video_ending(entry.name))
        if is_video and not entry.name.startswith("."):
            topic = _topic_of(entry.name)
            # Some programs make an empty file first, and upload its content afterwards.
            is_usable = bool(topic) and entry.size != 0
            items.append(SourceItem(f"drive {entry.file.id}", topic, entry.file.link, is_usable=is_usable))
    return Listing(items)


def _read_inbox_folder(path: str, context: SourceContext) -> Listing:
    if not (context.inbox / path).exists():
        path = path.removeprefix(f"{context.inbox.name}/")  # As in a `file` cell, the inbox's own name may be given.
    folder = context.inbox / path
    try:
        if not (folder.is_dir() and folder.resolve().is_relative_to(context.inbox.resolve())):
            raise NeedsPerson(wording.folder_is_not_in_the_inbox(path))
        videos = [file for file in sorted(folder.iterdir()) if _is_a_video_file(file)]
    except OSError as error:
        raise NeedsPerson(wording.cannot_be_read(path, error.strerror or "")) from error
    items, fault = [], ""
    for file in videos:
        cell = str(PurePosixPath(path, file.name))
        try:
            items.append(_item_of(file, cell, context))
        except OSError as error:  # It may be locked while it is copied, or just have been renamed.
            fault = wording.cannot_be_read(cell, error.strerror or "")
    return Listing(items, fault)


def _is_a_video_file(file: Path) -> bool:
    # A name that is not valid text could not be written in a cell.
    is_nameable = file.name.encode(errors="replace").decode() == file.name
    is_plain = file.is_file() and not file.is_symlink()
    return _has_a_video_ending(file.name) and not file.name.startswith(".") and is_nameable and is_plain


def _item_of(file: Path, cell: str, context: SourceContext) -> SourceItem:
    """Know a file by its size and by samples of its bytes, which outlast a new name and a move to another disk."""
    with file.open("rb") as opened:
        facts, digest = os.fstat(opened.fileno()), hashlib.sha256()
        for start in (0, facts.st_size // 2, max(0, facts.st_size - _SAMPLE_BYTES)):
            opened.seek(start)
            digest.update(opened.read(_SAMPLE_BYTES))
    # A copy may keep the old time of modification, and may have its full size from the start. Its ctime still moves.
    is_at_rest = context.clock.now().timestamp() - facts.st_ctime > _SURELY_AT_REST.total_seconds()
    topic = _topic_of(file.name)
    return SourceItem(
        f"file {facts.st_size} {digest.hexdigest()}",
        topic,
        cell,
        is_usable=bool(topic and facts.st_size),
        version="" if is_at_rest else str(facts.st_ctime_ns),
    )
