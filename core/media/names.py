"""File names and sizes: what is allowed, and how we write them."""

import re
from pathlib import PurePosixPath

from core.model.failures import Invalid

SUFFIX = r"\.[a-z0-9]{1,8}"


def safe_suffix(name: str) -> str:
    """Such as `.mp4`; empty if the name has none that is safe in a path or a key."""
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
