import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from core.adapters import AdapterContext
from core.clock import Clock
from core.media.fetch import Fetcher
from core.model.content import Content
from creator.renderers import RENDERERS, build_renderer
from creator.renderers.base import Job


class Bench(Clock):
    """Renders one row, and stands in for the ledger and the clock."""

    def __init__(self, folder):
        self.folder, self.checkpoints, self.progress = folder, [], []
        self.time, self.tick = datetime(2027, 1, 1, tzinfo=UTC), timedelta(0)

    def now(self):
        self.time += self.tick
        return self.time

    def sleep(self, seconds):
        self.time += timedelta(seconds=seconds)

    def settings(self, table):
        return RENDERERS[table["renderer"]].model_validate(table, context={"folder": self.folder})

    def checkpoint(self, remote_id):
        self.checkpoints.append(remote_id)

    def render(self, table, topic="Moss", *, remote_id=None, **cells):
        tools = AdapterContext(
            self.folder, self, Fetcher(self.folder / "inbox", None, 1000), frozenset({"HIDDEN"}), 1000, None
        )
        output = Path(tempfile.mkdtemp(dir=self.folder)) / "out.mp4"
        content = Content(topic, **cells).completed(None)
        job = Job("r1", content, output, remote_id, self.checkpoint, lambda *step: self.progress.append(step))
        return build_renderer(self.settings(table), tools).render(job)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
