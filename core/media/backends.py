"""The places where the media store can keep its files: a local folder, or a bucket."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from core.files import flush
from core.media.files import disk_failure
from core.model.failures import Failure, Misconfigured, Transient

_EXTRAS_BY_SCHEME = {"s3": "s3", "gs": "gcs", "gcs": "gcs"}
_LINK_SECONDS = 3 * 24 * 3600


class Backend(Protocol):
    """A flat set of files, each under its key."""

    @property
    def scratch_parent(self) -> Path:
        """The local folder in which temporary folders are made."""

    def place(self, staged: Path, key: str) -> None:
        """Keep the temporary file `staged` under `key`, whole or not at all, and over whatever was there."""

    def local_copy(self, key: str, scratch: Path) -> Path | None:
        """Return a local path to the file. Return None only if the backend answers and has no such file."""

    def names(self) -> list[str]:
        """Return the names of all its files, which may include some that are not ours."""

    def stored_at(self, key: str) -> datetime | None:
        """Return the time when the file was last stored, or None if it is gone."""

    def remove(self, key: str) -> None:
        """Delete the file, if it is there."""

    def link(self, key: str) -> str:
        """Return a link or a path at which a person can open the file."""


class FolderBackend:
    def __init__(self, root: Path) -> None:
        self._root = root
        # Temporary folders are on the same file system, so that a rename puts a file in place.
        self.scratch_parent = root

    def place(self, staged: Path, key: str) -> None:
        os.utime(staged)
        flush(staged)
        staged.replace(self._root / key)
        flush(self._root)

    def local_copy(self, key: str, scratch: Path) -> Path | None:
        return self._root / key if (self._root / key).is_file() else None

    def names(self) -> list[str]:
        return [path.name for path in self._root.glob("*") if path.is_file()]

    def stored_at(self, key: str) -> datetime | None:
        with suppress(FileNotFoundError):
            return datetime.fromtimestamp((self._root / key).stat().st_mtime, UTC)
        return None

    def remove(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)

    def link(self, key: str) -> str:
        return str(self._root / key)


class BucketBackend:
    def __init__(self, url: str) -> None:
        self._url = url
        self._scheme, _, path = url.partition("://")
        self._root = path.strip("/")
        if self._scheme not in _EXTRAS_BY_SCHEME or not self._root:
            raise Misconfigured("`url` in [media] should be a folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX.")

    @property
    def scratch_parent(self) -> Path:
        return Path(tempfile.gettempdir())

    def place(self, staged: Path, key: str) -> None:
        with self._connected() as bucket:
            bucket.put_file(str(staged), f"{self._root}/{key}")

    def local_copy(self, key: str, scratch: Path) -> Path | None:
        with self._connected() as bucket:
            try:
                bucket.get_file(f"{self._root}/{key}", str(scratch / key))
            except FileNotFoundError:
                self._require_bucket()
                return None
        return scratch / key

    def names(self) -> list[str]:
        with self._connected() as bucket:
            try:
                entries = bucket.ls(self._root, detail=True)
            except FileNotFoundError:
                self._require_bucket()
                return []
        return [entry["name"].rpartition("/")[2] for entry in entries if entry["type"] == "file"]

    def stored_at(self, key: str) -> datetime | None:
        with self._connected() as bucket, suppress(FileNotFoundError):
            stored: datetime = bucket.modified(f"{self._root}/{key}")
            return stored if stored.tzinfo else stored.replace(tzinfo=UTC)
        return None

    def remove(self, key: str) -> None:
        with self._connected() as bucket, suppress(FileNotFoundError):
            bucket.rm_file(f"{self._root}/{key}")

    def link(self, key: str) -> str:
        with self._connected() as bucket:
            return str(bucket.sign(f"{self._root}/{key}", expiration=_LINK_SECONDS))

    def _require_bucket(self) -> None:
        """Raise if the bucket is missing, for which the drivers give the same error as for a missing file."""
        if not self._file_system.exists(self._root.partition("/")[0]):
            raise Transient(f"The bucket of {self._url} doesn't exist, or these credentials can't see it.")

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """Yield the bucket's file system, and turn its errors into our own failures."""
        try:
            yield self._file_system
        except Failure:
            raise
        except Exception as error:  # The drivers' errors share no base class.
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise disk_failure(error, self.scratch_parent) from error
            reason = f"{type(error).__name__}: {str(error).partition('?')[0][:200]}"
            raise Transient(f"The media store {self._url} can't be reached ({reason}).") from error

    @cached_property
    def _file_system(self) -> Any:
        import fsspec

        options: dict[str, Any] = {}
        if self._scheme == "s3":
            # Left alone, botocore signs links with version 2 in older regions, which newer buckets and R2 refuse.
            options["config_kwargs"] = {"signature_version": "s3v4"}
            # Left alone, s3fs moves a large file in ten parts at once, each with 50 MiB of memory.
            options["max_concurrency"] = 1
        try:
            # Nothing is cached, because other machines change the bucket.
            return fsspec.filesystem(self._scheme, use_listings_cache=False, skip_instance_cache=True, **options)
        except ImportError as error:
            extra = _EXTRAS_BY_SCHEME[self._scheme]
            raise Misconfigured(f"{self._url} needs sheetcast installed with its `{extra}` extra.") from error
