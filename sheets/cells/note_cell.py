"""The `note` cell, which editors share with us. Our part stands between two marks, and all else in it is theirs."""

import re

from sheets.cells.columns import MAX_CELL

_START, _END = "[sheetcast] ", " [end]"
# Without its end mark, ours runs to the end of its line.
_OURS = re.compile(rf"{re.escape(_START)}(?:(?s:.*?){re.escape(_END)}|.*)")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def has_our_part(cell: str) -> bool:
    return _START in cell


def with_our_part(cell: str, ours: str) -> str:
    """Return the whole cell with our part replaced, or taken out if `ours` is empty."""
    old = _OURS.search(cell)
    if not old and not ours:
        return cell
    before, after = (cell[: old.start()], cell[old.end() :]) if old else (cell, "")
    # A renderer's error may hold anything, and one such cell would have every later write or read refused.
    room = MAX_CELL - len(before) - len(after) - len(f" {_START}{_END} ")
    text = _UNPRINTABLE.sub("", ours).replace(_END, " (end)")[: max(0, room)].strip()
    marked = f"{_START}{text}{_END}" if text else ""
    return " ".join(filter(None, (before.rstrip(), marked, after.lstrip())))
