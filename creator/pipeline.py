"""A render as paid steps. Each result is kept as it arrives, so no crash, retry or other machine pays for it again."""

import hashlib
import json
import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from core.media.store import MediaStore
from core.model.columns import Names
from core.model.content import Content, Progress, no_progress
from core.model.failures import Invalid
from core.model.objection import Objection
from core.model.records import RenderStep
from core.model.report import Meter, no_meter


@dataclass(frozen=True)
class StepResult:
    data: Any = None
    """Any JSON value. It comes back as JSON reads it, the first time too."""
    file: Path | None = None
    used: str = ""
    """What it cost, such as "812 tokens". It goes into the topic's history, and does not come back."""


class StepRecords(Protocol):
    """Where one topic's steps are kept. `open` and `save` commit, and raise `LeaseLost` if it is no longer ours."""

    def open(self, name: str, input_hash: str) -> RenderStep: ...

    def save(self, step: RenderStep, event: str = "") -> None: ...

    def previous(self, name: str) -> Any: ...


class NoRecords:
    """The records of a render that has no ledger, which keep nothing."""

    def open(self, name: str, input_hash: str) -> RenderStep:
        return RenderStep(name, input_hash)

    def save(self, step: RenderStep, event: str = "") -> None:
        pass

    def previous(self, name: str) -> Any:
        return None


class Step:
    """A step that is being run."""

    def __init__(self, records: StepRecords, record: RenderStep, folder: Path) -> None:
        self._records, self.record = records, record
        self.folder = folder
        """An empty folder that is the step's own until the job ends."""

    def checkpoint(self, *, remote_job: str | None, unanswered: int = 0) -> None:
        """Commit how far a remote job has come. The next run of this step finds it in `record`."""
        self.record = replace(self.record, remote_job=remote_job, unanswered=unanswered)
        self._records.save(self.record)


def hash_of(inputs: Any) -> str:
    """Return what a step with these inputs is kept under. Ledgers hold these hashes, so this must never change."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Job:
    """One try of one render. `Job(row_id, content, output)` needs no ledger, and keeps nothing."""

    row_id: str
    content: Content
    """The row, with its title filled in, and with any written words in its blank cells."""
    output: Path
    """A path that ends in `.mp4`, in an empty folder that is the job's own and is removed afterwards."""
    progress: Progress = no_progress
    meter: Meter = no_meter
    """A way to open a further progress display, for one part of the work."""
    check: Callable[[Content], Objection | None] = lambda content: None
    """Why a lane of this row would refuse these words."""
    names: Names = field(default_factory=Names)
    feedback: str = ""
    """The text given with the last redo."""
    redos: int = 0
    """The number of redos, which no retry raises. Among a step's inputs, it makes every redo run that step again."""
    records: StepRecords = field(default_factory=NoRecords)
    store: MediaStore | None = None
    typed: Content | None = None
    """The row as the editors typed it, where that is not `content`."""
    written: Mapping[str, str] = field(default_factory=dict)
    """A text for each key of `[creator.write]`."""
    _locks: dict[tuple[str, str], threading.Lock] = field(default_factory=dict, repr=False)
    _results: dict[tuple[str, str], StepResult] = field(default_factory=dict, repr=False)

    @property
    def cells(self) -> Content:
        """The row with nothing filled in."""
        return self.typed or self.content

    def with_words(self, content: Content, written: Mapping[str, str]) -> "Job":
        """Return the same job, with its finished steps, once its words are written."""
        return replace(self, content=content, typed=self.cells, written=written)

    def step(
        self,
        name: str,
        inputs: Any,
        run: Callable[[Step], StepResult],
        is_usable: Callable[[StepResult], bool] = lambda result: True,
    ) -> StepResult:
        """Return the usable result that is kept for these inputs (any JSON value), or else call `run` and keep its own.

        A plain redo forgets the steps, and one with feedback or a corrected script forgets none. Several threads may
        call this.
        """
        key = name, hash_of(inputs)
        with self._locks.setdefault(key, threading.Lock()):
            known = self._results.get(key)
            if known and is_usable(known):
                return known
            folder = Path(tempfile.mkdtemp(prefix="step-", dir=self.output.parent))
            step = Step(self.records, self.records.open(*key), folder)
            kept = None if known else self._kept(step)
            self._results[key] = kept if kept and is_usable(kept) else self._keep(step, run(step))
            return self._results[key]

    def has_finished(self, name: str, inputs: Any) -> bool:
        return self.records.open(name, hash_of(inputs)).done

    def previous(self, name: str) -> Any:
        """Return the data of the last step of this name from before the redo, or None. No retry changes it."""
        return self.records.previous(name)

    def _kept(self, step: Step) -> StepResult | None:
        record = step.record
        if record.done and not record.file:
            return StepResult(record.data)
        if record.file and self.store:
            # A file that is gone or damaged is made again.
            with suppress(Invalid), self.store.checked(record.file) as stored:
                return StepResult(record.data, Path(shutil.copyfile(stored, step.folder / record.file.key)))
        return None

    def _keep(self, step: Step, result: StepResult) -> StepResult:
        data = json.loads(json.dumps(result.data))
        file = self.store.put(result.file, "attachment") if self.store and result.file else None
        event = f"Finished the step {step.record.name}" + (f", which used {result.used}." if result.used else ".")
        self.records.save(replace(step.record, done=True, data=data, file=file), event)
        return StepResult(data, result.file)
