"""Where the store's files lie: a local folder, or a bucket."""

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
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient

_EXTRAS = {"s3": "s3", "gs": "gcs", "gcs": "gcs"}
_LINK_SECONDS = 3 * 24 * 3600


class Backend(Protocol):
    @property
    def scratch_parent(self) -> Path: ...

    def place(self, staged: Path, key: str) -> None:
        """Keep the scratch file `staged` under `key`: whole or not at all, and over whatever was there."""

    def local_copy(self, key: str, scratch: Path) -> Path | None:
        """None only if the backend answers and has no such file."""

    def names(self) -> list[str]: ...

    def stored_at(self, key: str) -> datetime | None: ...

    def remove(self, key: str) -> None: ...

    def link(self, key: str) -> str: ...


def disk_failure(error: OSError, place: Path) -> Failure:
    lasting = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOTDIR, errno.EEXIST)
    return (NeedsPerson if lasting else Transient)(f"Media can't be kept in {place} ({error.strerror}).")


class FolderBackend:
    def __init__(self, root: Path) -> None:
        # Scratch is on the same file system, so a rename puts a file in place.
        self._root = self.scratch_parent = root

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
        if self._scheme not in _EXTRAS or not self._root:
            raise Misconfigured("`url` in [media] should be a folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX.")

    @property
    def scratch_parent(self) -> Path:
        return Path(tempfile.gettempdir())

    def place(self, staged: Path, key: str) -> None:
        with self._reaching() as files:
            files.put_file(str(staged), f"{self._root}/{key}")

    def local_copy(self, key: str, scratch: Path) -> Path | None:
        with self._reaching() as files:
            try:
                files.get_file(f"{self._root}/{key}", str(scratch / key))
            except FileNotFoundError:
                self._require_bucket()
                return None
        return scratch / key

    def names(self) -> list[str]:
        with self._reaching() as files:
            try:
                entries = files.ls(self._root, detail=True)
            except FileNotFoundError:
                self._require_bucket()
                return []
        return [entry["name"].rpartition("/")[2] for entry in entries if entry["type"] == "file"]

    def stored_at(self, key: str) -> datetime | None:
        with self._reaching() as files, suppress(FileNotFoundError):
            stored: datetime = files.modified(f"{self._root}/{key}")
            return stored if stored.tzinfo else stored.replace(tzinfo=UTC)
        return None

    def remove(self, key: str) -> None:
        with self._reaching() as files, suppress(FileNotFoundError):
            files.rm_file(f"{self._root}/{key}")

    def link(self, key: str) -> str:
        with self._reaching() as files:
            return str(files.sign(f"{self._root}/{key}", expiration=_LINK_SECONDS))

    def _require_bucket(self) -> None:
        """The drivers raise the same error for a missing bucket as for a missing file."""
        if not self._files.exists(self._root.partition("/")[0]):
            raise Transient(f"The bucket of {self._url} doesn't exist, or these credentials can't see it.")

    @contextmanager
    def _reaching(self) -> Iterator[Any]:
        try:
            yield self._files
        except Failure:
            raise
        except Exception as error:  # The drivers' errors share no base class.
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise disk_failure(error, self.scratch_parent) from error
            reason = f"{type(error).__name__}: {str(error).partition('?')[0][:200]}"
            raise Transient(f"The media store {self._url} can't be reached ({reason}).") from error

    @cached_property
    def _files(self) -> Any:
        import fsspec

        # Left alone, botocore signs links with version 2 in older regions, which newer buckets and R2 refuse.
        # And s3fs moves a large file in ten parts at once, each with 50 MiB of memory.
        options = {"config_kwargs": {"signature_version": "s3v4"}, "max_concurrency": 1} if self._scheme == "s3" else {}
        try:
            # No caches: other machines change the bucket.
            return fsspec.filesystem(self._scheme, use_listings_cache=False, skip_instance_cache=True, **options)
        except ImportError as error:
            extra = _EXTRAS[self._scheme]
            raise Misconfigured(f"{self._url} needs sheetcast installed with its `{extra}` extra.") from error
