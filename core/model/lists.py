"""Showing the start of a list that may be long."""

from collections.abc import Sequence


def abridged(lines: Sequence[str], most: int, *, of: int | None = None) -> list[str]:
    """The first `most`, and then a line that counts the rest. `of` is how many there are, if not all are given."""
    shown = lines[:most]
    left_out = (len(lines) if of is None else of) - len(shown)
    return [*shown, f"and {left_out:,} more"] if left_out > 0 else [*shown]
