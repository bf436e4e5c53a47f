"""The context that lanes and renderers are opened with, which gives them no way to the ledger."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from core.clock import Clock
from core.media.fetch import Fetcher

if TYPE_CHECKING:
    from core.remote.google import GoogleAccount


@dataclass(frozen=True)
class AdapterContext:
    folder: Path
    """The folder that holds the settings file."""
    clock: Clock
    fetcher: Fetcher
    hidden_env: frozenset[str]
    """Environment variables that a child program must not inherit."""
    max_bytes: int
    """The largest file that may be fetched or made."""
    google: Callable[[Path, str], "GoogleAccount"]
    """A function that opens the account in a credentials file, for the lane with the given name."""
