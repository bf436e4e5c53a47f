import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from core.adapters import AdapterContext
from core.clock import Clock
from core.media.fetch import Fetcher
from core.model.content import Content
from core.model.records import RenderStep
from creator.pipeline import Job, NoRecords
from creator.renderers import RENDERERS, build_renderer


class Bench(Clock, NoRecords):
    """Renders one row, and stands in for the ledger and the clock."""

    def __init__(self, folder):
        self.folder, self.steps, self.checkpoints, self.progress = folder, {}, [], []
        self.time, self.tick = datetime(2027, 1, 1, tzinfo=UTC), timedelta(0)

    def now(self):
        self.time += self.tick
        return self.time

    def sleep(self, seconds):
        self.time += timedelta(seconds=seconds)

    def settings(self, table):
        return RENDERERS[table["renderer"]].model_validate(table, context={"folder": self.folder})

    def open(self, name, input_hash):
        return self.steps.setdefault((name, input_hash), RenderStep(name, input_hash))

    def save(self, step, event=""):
        """`checkpoints` lists each change of the remote job. A finished step is not kept."""
        key = step.name, step.input_hash
        if step.remote_job != self.steps[key].remote_job:
            self.checkpoints.append(step.remote_job)
        self.steps[key] = RenderStep(*key) if step.done else step

    def render(self, table, topic="Moss", *, feedback="", **cells):
        tools = AdapterContext(
            self.folder, self, Fetcher(self.folder / "inbox", None, 5000, self), frozenset({"HIDDEN"}), 5000, None
        )
        output = Path(tempfile.mkdtemp(dir=self.folder)) / "out.mp4"
        row = Content(topic, **cells)
        job = Job(
            "r1",
            row.completed(None),
            output,
            lambda *step: self.progress.append(step),
            feedback=feedback,
            records=self,
            typed=row,
        )
        return build_renderer(self.settings(table), tools).render(job)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
