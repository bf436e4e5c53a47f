"""Making text fit Telegram's limits, which are counted in UTF-16 units."""

from collections.abc import Sequence

from core.wording.common import abridged

MAX_TEXT = 4000
MAX_CAPTION = 1000


def units(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2


def fit(text: str, limit: int = MAX_TEXT) -> str:
    """Cut from the middle, since the row comes first and the advice last."""
    encoded = text.encode("utf-16-le", errors="replace")
    if len(encoded) <= 2 * limit:
        return encoded.decode("utf-16-le")
    half = (limit // 2 - 3) * 2
    return " ... ".join(part.decode("utf-16-le", errors="ignore") for part in (encoded[:half], encoded[-half:]))


def clipped(text: str, limit: int) -> str:
    """Cut from the end, and show that something is missing."""
    encoded = text.encode("utf-16-le", errors="replace")
    if len(encoded) <= 2 * limit:
        return encoded.decode("utf-16-le")
    return encoded[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore") + "…" if limit > 0 else ""


def parts(text: str) -> list[str]:
    """Split a text into as many messages as it takes, between lines where that can be done."""
    found, half = [""], MAX_TEXT // 2
    for line in text.splitlines(keepends=True):
        for piece in (line[at : at + half] for at in range(0, len(line), half)):
            if units(found[-1] + piece) > MAX_TEXT:
                found.append("")
            found[-1] += piece
    return [part.strip() for part in found if part.strip()]


def bulleted(items: Sequence[str], most: int = 15, *, of: int | None = None) -> list[str]:
    return abridged([f"- {item}" for item in items], most, of=of)
