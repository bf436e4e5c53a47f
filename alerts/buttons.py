"""What a button carries: its action, its alert, and the ledger in which that alert's id means something."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

Buttons = Sequence[tuple[str, str]]
"""Labels and their data."""


class Action(StrEnum):
    UNCLAIM = "release"
    REDO = "redo"
    KEEP = "keep"
    APPROVE = "approve"
    ASK_RETRY = "retry?"
    RETRY = "retry"
    ASK_DROP = "drop?"
    DROP = "drop"
    CONFIRM = "confirm"


class Press(NamedTuple):
    action: Action
    alert_id: int
    ledger: str

    @property
    def data(self) -> str:
        return f"{self.action}:{self.alert_id}:{self.ledger}"


def read_press(data: str) -> Press | None:
    found = re.fullmatch(r"([a-z?]+):(\d{1,9})(?::(\w*))?", data, re.ASCII)
    return Press(Action(found[1]), int(found[2]), found[3] or "") if found and found[1] in list(Action) else None
