"""Temporary folders that tell by a lock whether their owner is still alive."""

import fcntl
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".sheetcast-scratch-"
_NAME = re.compile(re.escape(_PREFIX) + r"[a-z0-9_]{8}")
# A folder is made a moment before it is locked.
_GRACE_SECONDS = 60


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    holder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with (holder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (holder / "work").mkdir()
            yield holder / "work"
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def is_scratch(path: Path, parent: Path) -> bool:
    real, base = path.resolve(), parent.resolve()
    return base in real.parents and bool(_NAME.fullmatch(real.relative_to(base).parts[0]))


def sweep_scratch(parent: Path) -> None:
    """Remove what killed processes left behind."""
    for holder in parent.glob(f"{_PREFIX}*"):
        # An error means that it is locked, gone already, or another user's.
        with suppress(OSError):
            if not _NAME.fullmatch(holder.name) or holder.is_symlink():
                continue
            if time.time() - holder.stat().st_mtime > _GRACE_SECONDS:
                with open(holder / "lock", "a", opener=_without_following) as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(holder)


def _without_following(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)
