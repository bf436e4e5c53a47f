"""The record of what is wrong with each part, and one pass's use of the limit on failures."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from sqlalchemy import bindparam, delete, select

from core.ledger.database import Database
from core.ledger.schema import health
from core.model.health import Condition, Trouble


class Health:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Trouble]:
        rows = self._db.rows(self._db.built_once(lambda: select(health).order_by(health.c.part, health.c.condition)))
        return [Trouble(**{**row._asdict(), "condition": Condition(row.condition)}) for row in rows]

    def get(self, part: str, condition: Condition) -> Trouble | None:
        return next((each for each in self.all() if (each.part, each.condition) == (part, condition)), None)

    def put(self, trouble: Trouble) -> None:
        values = asdict(trouble)
        statement = self._db.upsert(health).values(values)
        self._db.change(statement.on_conflict_do_update(index_elements=["part", "condition"], set_=values))

    def record_stop(self, part: str, reason: str) -> None:
        """Record that the part can't work until a person acts."""
        self.put(Trouble(part, Condition.STOPPED, reason))

    def record_working(self, part: str, *conditions: Condition) -> None:
        """Record that the part is no longer in these conditions or, with none given, in any."""
        statement = self._db.built_once(
            lambda: delete(health).where(health.c.part == bindparam("part"), health.c.condition.in_(bindparam("ended")))
        )
        self._db.change(statement, part=part, ended=conditions or list(Condition))

    @contextmanager
    def changing(self, part: str, condition: Condition) -> Iterator[Trouble]:
        """Yield the record, or an empty one, in a transaction for which others who would change it wait."""
        with self._db.transaction() as connection:
            self._db.one_at_a_time(connection, f"health {part}")
            yield self.get(part, condition) or Trouble(part, condition)


class FailureLimit:
    """The limit on a renderer or destination that keeps failing, as one pass meets it.

    After three different rows in succession have failed, the part is stopped for the rest of the pass. From then on it
    gets one try at a time, after waits that double, until a try succeeds or the settings change.
    """

    def __init__(self, table: Health, db: Database, settings: str) -> None:
        self._health, self._clock, self._settings = table, db.clock, settings
        self.stopped: set[str] = set()
        """The parts on which this pass may begin nothing more."""
        self._before_try: dict[str, Trouble] = {}

    def lift_if_settings_changed(self, parts: Iterable[str]) -> None:
        """Give these parts a fresh start if they have not yet failed under the present settings."""
        own = set(parts)
        for trouble in self._health.all():
            is_ours = trouble.part in own and trouble.condition is Condition.FAILING
            if is_ours and self._settings not in trouble.settings:
                self._health.put(trouble.with_new_settings(self._settings))

    def may_begin(self, part: str) -> bool:
        """Say whether a new item may be begun. On a stopped part, a yes spends its one try.

        The next wait is recorded before the try, so that it holds for other workers, and if this one is killed.
        """
        if part in self.stopped:
            return False
        if not self.has_stopped(part):
            return True
        with self._health.changing(part, Condition.FAILING) as trouble:
            if not trouble.is_serious:
                return True
            self.stopped.add(part)
            if trouble.is_waiting(self._clock.now()):
                return False
            self._before_try[part] = trouble
            self._health.put(trouble.after_try(self._clock.now()))
            return True

    def has_stopped(self, part: str) -> bool:
        trouble = self._health.get(part, Condition.FAILING)
        return trouble is not None and trouble.is_serious

    def record_failure(self, part: str, row_id: str, reason: str) -> Trouble:
        self._before_try.pop(part, None)
        with self._health.changing(part, Condition.FAILING) as before:
            after = before.after_failure(row_id, reason, self._settings)
            self._health.put(after)
        if after.is_serious:
            self.stopped.add(part)
        return after

    def record_success(self, part: str) -> Trouble | None:
        """End the part's run of failures, and return it if there was one."""
        self.stopped.discard(part)
        self._before_try.pop(part, None)
        trouble = self._health.get(part, Condition.FAILING)
        if trouble:
            self._health.record_working(part, Condition.FAILING)
        return trouble

    def give_back_try(self, part: str) -> None:
        """Undo a try that cost nothing and sent nothing, so that the next pass need not wait."""
        before = self._before_try.pop(part, None)
        if before and self.has_stopped(part):
            self.stopped.discard(part)
            self._health.put(before)
