"""Failures, classed by what must happen next. A message is for a person, and holds no secret."""

from collections.abc import Mapping
from datetime import datetime

from core.model.columns import Column
from core.model.objection import Objection


class Failure(Exception):
    """A foreseen failure. `raw` is the reply that showed it, kept as evidence."""

    def __init__(self, message: str, *, raw: str = "") -> None:
        super().__init__(message)
        self.raw = raw


class Transient(Failure):
    """A fault that may pass, and is tried again a few times. `retry_after` is the wait asked for, in seconds."""

    def __init__(self, message: str, *, retry_after: float = 0, raw: str = "") -> None:
        super().__init__(message, raw=raw)
        self.retry_after = retry_after


class Throttled(Transient):
    """The service did nothing and asks for fewer calls."""


class Invalid(Failure):
    """The input is refused and trying again won't help. With `cell`, the text is what follows "The ... cell"."""

    def __init__(self, text: str, *, cell: Column | None = None, raw: str = "") -> None:
        self.objection = Objection(cell, text)
        super().__init__(self.objection.worded(), raw=raw)


class NeedsCorrection(Invalid):
    """A fault that only the render could find, and that an editor must correct. It holds the row and spends no pickup.

    `is_paid_for` says that it lies in something that was bought, so that row after row could pay for the same fault.
    """

    def __init__(self, text: str, *, is_paid_for: bool = False) -> None:
        super().__init__(text)
        self.is_paid_for = is_paid_for


class Wait(Failure):
    """A quota or limit is spent. It costs no try, and work resumes by itself."""

    def __init__(self, message: str, *, until: datetime | None = None, uploads_only: bool = False, raw: str = ""):
        super().__init__(message, raw=raw)
        self.until = until
        self.uploads_only = uploads_only


class NeedsPerson(Failure):
    """Nothing can go on until someone acts: a sign-in, a wrong account, a full disk."""


class MissingSetting(NeedsPerson):
    """A lane's settings don't say which account, page or board is meant. `init` asks for it.

    `key` is the setting's path below the lane. `choices` has the name of each possible value, where those are known.
    """

    def __init__(self, message: str, *, what: str, key: tuple[str, ...], choices: Mapping[str, str]) -> None:
        super().__init__(message)
        self.what, self.key, self.choices = what, key, choices


class Unknown(Failure):
    """A change may or may not have happened. It is inspected, never repeated."""


class LeaseLost(Failure):
    """Another worker or a person has moved this item on; whoever held it must let go."""


class Misconfigured(Failure):
    """The settings or the command line are wrong."""


class LedgerUnusable(Misconfigured):
    """The ledger's file is damaged, or can't be opened at all. Waiting won't help."""


class LedgerUnavailable(Failure):
    """The database did not answer. The pass ends, since nothing may happen that can't be recorded."""
