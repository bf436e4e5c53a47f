"""Telling a renderer that is down from topics that it can't render. An outage must cost no topic a pickup."""

from collections.abc import Iterable
from datetime import UTC, datetime

from core.model.failures import Transient
from core.model.records import Topic
from core.queue.verdict import Verdict

OUTAGE = 3
"""This many fresh topics failing in a row is the renderer's fault, not theirs."""
_NEVER = datetime.min.replace(tzinfo=UTC)


class FailureStreak:
    """The renders that have failed in this pass since the last one that worked."""

    def __init__(self, *, renderer_works: bool = False) -> None:
        self.row_ids: list[str] = []
        self._renderer_works = renderer_works
        self._fresh: list[Topic] = []
        self._last = ""

    def add(self, topic: Topic, failure: Transient) -> None:
        self.row_ids.append(topic.row_id)
        self._last = f"the last being {topic.topic[:80]}. {failure}"
        # Once the renderer has worked in this pass, a topic that has failed before has no excuse.
        if not topic.pickups and not (topic.failed_at and self._renderer_works):
            self._fresh.append(topic)

    @property
    def is_outage(self) -> bool:
        return len(self._fresh) > OUTAGE or sum(topic.failed_at is None for topic in self._fresh) == OUTAGE

    @property
    def is_suspicious(self) -> bool:
        """The same topics have failed again. They keep their place, so one other is tried before the pass gives up."""
        return len(self._fresh) >= OUTAGE

    @staticmethod
    def trial_among(waiting: Iterable[Verdict]) -> Verdict | None:
        return min(waiting, key=lambda row: (row.topic and row.topic.failed_at) or _NEVER, default=None)

    def as_failure(self) -> Transient:
        return Transient(f"{len(self.row_ids)} topics in a row failed ({', '.join(self.row_ids)}), {self._last}")
