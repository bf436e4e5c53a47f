"""The media store, which keeps rendered files by their hash until they have gone out, and its temporary folders."""

import fcntl
import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from core.media import files
from core.media.backends import Backend, BucketBackend, FolderBackend
from core.media.files import SUFFIX, disk_failure, safe_suffix, size_in_words
from core.model.content import Media, MediaKind
from core.model.failures import Invalid, NeedsPerson, Transient

MIN_FREE_BYTES = 1 << 30
_PACKED = ".folder.zip"
_KEY = re.compile(rf"[0-9a-f]{{64}}({SUFFIX}|{re.escape(_PACKED)})?")
_SCRATCH_PREFIX = ".sheetcast-scratch-"
_SCRATCH_NAME = re.compile(re.escape(_SCRATCH_PREFIX) + r"[a-z0-9_]{8}")
# A temporary folder is made a moment before it is locked, so a very new one is never swept.
_SCRATCH_GRACE_SECONDS = 60


class MediaMissing(Invalid):
    """The store answers, and has no such file."""


class MediaStore:
    """The store at `url`, which is s3://..., gs://... or a path from `folder`. Nothing is touched until it is used."""

    def __init__(self, url: str, folder: Path) -> None:
        self._backend: Backend
        if "://" in url:
            self._backend = BucketBackend(url)
        else:
            self._backend = FolderBackend((folder / Path(url).expanduser()).absolute())

    def put(self, path: Path, kind: MediaKind) -> Media:
        """Store a copy. Video or audio that lies in one of this store's temporary folders is moved instead."""
        with self.scratch() as scratch, self._on_disk():
            staged = scratch / "staged"
            suffix = _PACKED if path.is_dir() else safe_suffix(path.name)
            try:
                sha256, size = self._stage(path, staged, kind)
            except (FileNotFoundError, PermissionError) as error:
                raise Invalid(f"{path.name} can't be read ({error.strerror}).") from error
            self._backend.place(staged, sha256 + suffix)
        return Media(sha256 + suffix, sha256, size, kind)

    @contextmanager
    def checked(self, media: Media) -> Iterator[Path]:
        """Yield a local path whose size and hash were just verified. It may only be read, and only inside the block."""
        parent = self._backend.scratch_parent
        with ExitStack() as stack:
            try:
                if not parent.is_dir():
                    raise Transient(f"There is no folder at {parent}. Mount it, or create it if it was deleted.")
                # A local file needs no scratch, so it can still go out when the disk is full.
                in_place = isinstance(self._backend, FolderBackend) and not media.key.endswith(_PACKED)
                path = self._verified(media, parent if in_place else stack.enter_context(self.scratch()))
            except OSError as error:
                raise Transient(f"The media in {parent} can't be read ({error.strerror}).") from error
            yield path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield an empty local folder, and remove it afterwards."""
        with ExitStack() as stack:
            with self._on_disk():
                folder = stack.enter_context(_scratch_in(self._backend.scratch_parent))
            yield folder

    def keys(self) -> set[str]:
        """Return the keys of all that is stored."""
        with self._on_disk():
            return set(self._backend.names())

    def link(self, media: Media) -> str:
        """Return the place where a person can watch it, which is a bucket's signed link or a path on this machine."""
        return self._backend.link(media.key)

    def require_space(self) -> None:
        """Refuse to start a render that would fill the disk, which the ledger may share."""
        parent = self._backend.scratch_parent
        with self._on_disk():
            existing = next(place for place in (parent, *parent.parents) if place.exists())
            if shutil.disk_usage(existing).free < MIN_FREE_BYTES:
                _sweep_scratch(parent)
            free = shutil.disk_usage(existing).free
        if free < MIN_FREE_BYTES:
            raise NeedsPerson(
                f"Only {size_in_words(free)} of disk is free at {parent}, "
                f"and rendering needs {size_in_words(MIN_FREE_BYTES)}. Free some space."
            )

    def sweep(self, needed: Collection[str], older_than: datetime) -> int:
        """Remove abandoned temporary folders, and old media whose key isn't `needed`. Return how many media went."""
        needed = set(needed)
        removed = 0
        with self._on_disk():
            _sweep_scratch(self._backend.scratch_parent)
            for key in self._backend.names():
                if key in needed or not _KEY.fullmatch(key):
                    continue
                # Its age is read at the last moment, since another worker may just have stored it again.
                stored_at = self._backend.stored_at(key)
                if stored_at and stored_at < older_than:
                    self._backend.remove(key)
                    removed += 1
        return removed

    def _stage(self, path: Path, staged: Path, kind: MediaKind) -> files.Fingerprint:
        if path.is_dir():
            return files.pack(path, staged)
        if not path.is_file():
            raise Invalid(f"There is no file {path.name}.")
        # A file that is linked from elsewhere is copied, because someone else could still change it.
        is_linked = path.is_symlink() or path.stat().st_nlink > 1
        if kind in ("video", "audio") and not is_linked and _is_scratch(path, self._backend.scratch_parent):
            return files.fingerprint(path.replace(staged))
        with path.open("rb") as source, staged.open("wb") as target:
            return files.copy(source, target)

    def _verified(self, media: Media, scratch: Path) -> Path:
        path = self._backend.local_copy(media.key, scratch) if _KEY.fullmatch(media.key) else None
        if path is None:
            raise MediaMissing(f"The stored {media.kind} is missing from where sheetcast keeps it.")
        if media.key.endswith(_PACKED):
            archive = path
            path = scratch / media.sha256
            files.unpack(archive, path)
        sha256, size = files.fingerprint(path)
        if size != media.size:
            raise Invalid(f"The stored {media.kind} has changed: its size is {size:,} bytes, not {media.size:,}.")
        if sha256 != media.sha256:
            raise Invalid(f"The stored {media.kind} has been changed or damaged since it was made.")
        return path

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise disk_failure(error, self._backend.scratch_parent) from error


@contextmanager
def _scratch_in(parent: Path) -> Iterator[Path]:
    """Yield a temporary folder. It is locked while in use, so that a sweep can tell whether its owner is alive."""
    parent.mkdir(parents=True, exist_ok=True)
    holder = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX, dir=parent))
    try:
        with (holder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (holder / "work").mkdir()
            yield holder / "work"
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def _is_scratch(path: Path, parent: Path) -> bool:
    real = path.resolve()
    base = parent.resolve()
    return base in real.parents and bool(_SCRATCH_NAME.fullmatch(real.relative_to(base).parts[0]))


def _sweep_scratch(parent: Path) -> None:
    """Remove the temporary folders that killed processes left behind."""
    for holder in parent.glob(f"{_SCRATCH_PREFIX}*"):
        # An error means that it is locked, gone already, or another user's.
        with suppress(OSError):
            if not _SCRATCH_NAME.fullmatch(holder.name) or holder.is_symlink():
                continue
            if time.time() - holder.stat().st_mtime > _SCRATCH_GRACE_SECONDS:
                with open(holder / "lock", "a", opener=_without_following) as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(holder)


def _without_following(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)
