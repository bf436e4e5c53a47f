"""The parts of one render: each shows its own progress, and all stop when the time is up."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar, cast

from core.model.content import Progress
from core.remote.deadline import Deadline
from creator.pipeline import Job

Item = TypeVar("Item")
Made = TypeVar("Made")


class Stages:
    """The runner of a render's parts, such as "Voicing" and "Assembling"."""

    def __init__(self, job: Job, deadline: Deadline) -> None:
        self._job = job
        self.deadline = deadline

    @contextmanager
    def progress(self, label: str) -> Iterator[Progress]:
        """Show one part's progress. Reporting it raises `TimedOut` once the time is up."""
        self.deadline.check()
        with self._job.meter(f"  {label}") as progress:
            yield self.deadline.watching(progress)

    def each(self, label: str, make: Callable[[Item], Made], items: Sequence[Item], at_once: int = 1) -> list[Made]:
        """Return what `make` gives for each item, in order.

        After a failure no further call starts. Calls in flight are paid for, so they finish and are kept.
        """
        if at_once == 1:
            return self._one_by_one(label, make, items)
        stopped = threading.Event()

        def unless_stopped(item: Item) -> Made | None:
            try:
                return None if stopped.is_set() else make(item)
            except BaseException:
                stopped.set()
                raise

        with self.progress(label) as progress, ThreadPoolExecutor(at_once) as pool:
            # The copied context carries the deadline to the other thread's HTTP exchanges.
            calls = [pool.submit(copy_context().run, unless_stopped, item) for item in items]
            try:
                for done, call in enumerate(as_completed(calls), 1):
                    call.result()
                    progress(done, len(calls))
            finally:
                stopped.set()
        return [cast(Made, call.result()) for call in calls]

    def _one_by_one(self, label: str, make: Callable[[Item], Made], items: Sequence[Item]) -> list[Made]:
        """Work in this thread. Memory that another thread has freed, such as Piper's, would not serve the assembly."""
        made = []
        with self.progress(label) as progress:
            for item in items:
                made.append(make(item))
                progress(len(made), len(items))
        return made
