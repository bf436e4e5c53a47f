"""What lanes and renderers are opened with. It has no way to the ledger."""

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
    """Where the settings file is."""
    clock: Clock
    fetcher: Fetcher
    hidden_env: frozenset[str]
    """Environment variables that a child program must not inherit."""
    max_bytes: int
    google: Callable[[Path, str], "GoogleAccount"]
    """The account in a credentials file, for the lane with this name."""
