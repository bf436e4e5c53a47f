"""The paid steps of renders, each under a hash of its own inputs."""

from dataclasses import asdict, fields, replace
from typing import Any

from sqlalchemy import delete, select, update

from core.ledger.database import Database
from core.ledger.schema import render_steps
from core.ledger.topics import History, Topics
from core.model.content import Media
from core.model.records import SCRIPT_STEP, RenderStep, Topic


class RenderSteps:
    """The steps of one topic that this worker has claimed. A change raises `LeaseLost` once the claim is gone."""

    def __init__(self, db: Database, history: History, topics: Topics, topic: Topic) -> None:
        self._db, self._history, self._topics, self._topic = db, history, topics, topic
        self._own = render_steps.c.row_id == topic.row_id

    def open(self, name: str, input_hash: str) -> RenderStep:
        """Return the step as it was left, or commit a new one."""
        topic, named = self._topic, self._own & (render_steps.c.name == name)
        with self._db.transaction():
            self._topics.fence(topic)
            # Migration 0002 files a job in flight under its row's fingerprint.
            migrated = update(render_steps).where(named, render_steps.c.input_hash == topic.fingerprint)
            self._db.change(migrated.values(input_hash=input_hash))
            new = {"row_id": topic.row_id, "name": name, "input_hash": input_hash, "redos": topic.redos}
            self._db.change(self._db.upsert(render_steps).values(new).on_conflict_do_nothing())
            query = select(*(render_steps.c[field.name] for field in fields(RenderStep)))
            (row,) = self._db.rows(query.where(named, render_steps.c.input_hash == input_hash))
        return replace(RenderStep(*row), file=row.file and Media(**row.file))

    def save(self, step: RenderStep, event: str = "") -> None:
        same = (render_steps.c.name == step.name) & (render_steps.c.input_hash == step.input_hash)
        with self._db.transaction():
            self._topics.fence(self._topic)
            self._db.change(update(render_steps).where(self._own, same).values(asdict(step)))
            if event:
                self._history.add(self._topic.row_id, event)

    def previous(self, name: str) -> Any:
        """Return the data of the last finished step of this name from before the latest redo, if there is one."""
        earlier = render_steps.c.done & (render_steps.c.name == name) & (render_steps.c.redos < self._topic.redos)
        latest = select(render_steps.c.data).where(self._own, earlier).order_by(render_steps.c.id.desc()).limit(1)
        return next((row.data for row in self._db.rows(latest)), None)


def forget_steps(db: Database, row_id: str) -> None:
    """Forget what was paid for, so that it is asked for afresh.

    A finished script stays. No later take reuses it, but a row whose script was copied from it keeps its title.
    """
    is_script = render_steps.c.done & (render_steps.c.name == SCRIPT_STEP)
    db.change(delete(render_steps).where(render_steps.c.row_id == row_id, ~is_script))
