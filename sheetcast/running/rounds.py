"""The regular round, in a thread of the loop. Starting Python would cost many times what an idle round does."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from core.model.failures import Failure
from core.queue.buffer import next_claims
from sheetcast.running import passes
from sheetcast.running.last_resort import telling_if_the_ledger_fails
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
_SECONDS_TO_FINISH = 5


class Round:
    """The passes of `publish --look` and of a `create` that has nothing to render. It neither renders nor uploads.

    It has an `app` of its own, and closes it, so that it remembers no more of the last round than a command would.
    """

    def __init__(self, app: App, *, with_creator: bool, when_over: Callable[[], None]) -> None:
        self._app, self._with_creator, self._when_over = app, with_creator, when_over
        self._thread = threading.Thread(target=self.run, daemon=True)
        self.is_over = False
        self.has_rows_to_render = False
        self.has_run_the_creator = False

    def start(self) -> None:
        self._thread.start()

    def run(self) -> None:
        app = self._app
        try:
            with _logging_failures(), telling_if_the_ledger_fails(app), app.working():
                with _logging_failures(), telling_if_the_ledger_fails(app):
                    passes.publish(app, [])
                if self._with_creator:
                    self._run_the_creator_unless_it_would_render()
        finally:
            self.is_over = True
            self._when_over()

    def _run_the_creator_unless_it_would_render(self) -> None:
        app, reading = self._app, self._app.last_reading()
        if reading and next(next_claims(reading.queue, app.clock.now()), None):
            self.has_rows_to_render = True
        else:
            self.has_run_the_creator = True
            passes.create(app, limit=0)

    def stop(self) -> None:
        """Wait a little for the round to end, and otherwise give up its leases, since the process is about to end."""
        if not self.is_over:
            self._thread.join(_SECONDS_TO_FINISH)
        if not self.is_over:
            with suppress(Failure):  # They run out by themselves.
                self._app.ledger.leases.free()


@contextmanager
def _logging_failures() -> Iterator[None]:
    try:
        yield
    except (Failure, OSError) as failure:
        log.error("%s", failure)
    except Exception:
        log.exception("A round failed unexpectedly. The loop goes on.")
