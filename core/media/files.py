"""Media as files on disk: their names, sizes and hashes, and a folder packed as one file."""

import errno
import hashlib
import os
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from core.model.failures import Failure, Invalid, NeedsPerson, Transient

Fingerprint = tuple[str, int]
"""The SHA-256 of a file or folder, and its size in bytes."""
SUFFIX = r"\.[a-z0-9]{1,8}"
_LASTING_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOTDIR, errno.EEXIST)


def safe_suffix(name: str) -> str:
    """Return the name's suffix, such as `.mp4`, or a blank if it has none that is safe in a path or a key."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if re.fullmatch(SUFFIX, suffix) else ""


def size_in_words(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >= 1 << shift:
            return f"{size / (1 << shift):.4g} {unit}"
    return f"{size} bytes"


def require_within(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise Invalid(f"The file is larger than the limit of {size_in_words(max_bytes)}.")


def disk_failure(error: OSError, place: Path) -> Failure:
    """Return the failure for an error in writing to `place`. A full or read-only disk needs a person."""
    message = f"Media can't be kept in {place} ({error.strerror})."
    return NeedsPerson(message) if error.errno in _LASTING_DISK_ERRORS else Transient(message)


def fingerprint(path: Path) -> Fingerprint:
    if path.is_dir():
        return _folder_fingerprint({name: fingerprint(path / name) for name in files_in(path)})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest(), file.tell()


def files_in(folder: Path) -> list[str]:
    """Return the relative path of every file below `folder`. Refuse a link, which could lead to any file at all."""
    names = []
    for entry in sorted(folder.iterdir()):
        if entry.is_symlink() or not (entry.is_file() or entry.is_dir()):
            raise Invalid(f"The folder {folder.name} holds {entry.name}, which is a link or not a plain file.")
        if entry.is_dir():
            names += [f"{entry.name}/{name}" for name in files_in(entry)]
        else:
            names.append(entry.name)
    return names


def pack(folder: Path, archive: Path) -> Fingerprint:
    """Write `folder` as one uncompressed ZIP file, which any store can keep atomically."""
    entries = {}
    with zipfile.ZipFile(archive, "w") as packed:
        for name in files_in(folder):
            try:
                name.encode()
            except UnicodeEncodeError:
                raise Invalid(f"The folder {folder.name} holds a file whose name isn't UTF-8: {name!a}.") from None
            with (folder / name).open("rb") as source, packed.open(name, "w", force_zip64=True) as target:
                entries[name] = copy(source, target)
    return _folder_fingerprint(entries)


def unpack(archive: Path, folder: Path) -> None:
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(folder)
    except (zipfile.BadZipFile, EOFError, NotImplementedError) as error:
        raise Invalid("The stored folder is damaged.") from error


def copy(source: IO[bytes], target: IO[bytes]) -> Fingerprint:
    """Copy a file, and return the fingerprint of the bytes that were written, even if the source changes meanwhile."""
    digest = hashlib.sha256()
    size = 0
    while chunk := source.read(1 << 20):
        digest.update(chunk)
        size += target.write(chunk)
    return digest.hexdigest(), size


def _folder_fingerprint(entries: dict[str, Fingerprint]) -> Fingerprint:
    """Combine the fingerprints of a folder's files with their names."""
    lines = (os.fsencode(f"{sha256} {size} {name}\0") for name, (sha256, size) in sorted(entries.items()))
    return hashlib.sha256(b"".join(lines)).hexdigest(), sum(size for _, size in entries.values())
