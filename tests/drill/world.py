"""The real passes, with a point before and after every commit and remote call at which something can go wrong."""

import json
import random
import secrets
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cached_property
from unittest.mock import patch

from core.ledger import Ledger
from core.ledger.database import Database
from core.model.columns import Word
from core.model.failures import Failure, LedgerUnavailable, Transient
from core.process import Finished
from publisher.lanes import folder as folder_lane
from publisher.rebuild import rebuild
from sheetcast import passes
from sheets import setup
from tests.drill import store
from tests.drill.actors import Actor, Scheduler
from tests.drill.judge import Judge
from tests.fakes.wire import BLOCK, Drop, Reply
from tests.support.project import Crash, Inline, Project, Worker

LEASE, STORE_TIMEOUT = timedelta(minutes=2), timedelta(minutes=10)
EVERY_THREE_HOURS = ["0 */3 * * *"]
_COMMANDS = {
    "setup": lambda app: setup.set_up(app.sheet.session, app.ledger, existing=Word.HOLD, approval=False),
    "create": lambda app: passes.create(app, None, Inline()),
    "publish": lambda app: passes.publish(app, app.chosen_lanes(None)),
    "rebuild": lambda app: rebuild(app.publisher, list(app.lanes.values()), app.routing),
}


class WatchedDatabase(Database):
    """A worker that stops just before a transaction leaves what one that dies inside it would."""

    def __init__(self, world):
        super().__init__(world.bench.engine, world.clock, LEASE, server_clock=False)
        self.world = world

    def transaction(self, *, writing=True):
        return super().transaction(writing=writing) if self.world.in_transaction else self._outermost(writing)

    @contextmanager
    def _outermost(self, writing):
        world, name = self.world, "commit" if writing else "read"
        if world.point("ledger", name, "before"):
            raise LedgerUnavailable("The ledger did not answer.")
        world.in_transaction = True
        try:
            with super().transaction(writing=writing) as connection:
                yield connection
        finally:
            world.in_transaction = False
        if writing and world.point("ledger", name, "after"):
            raise LedgerUnavailable("The ledger did not answer.")


class DrillWorker(Worker):
    def __init__(self, world):
        super().__init__(world)
        # At once: Python 3.11 builds a cached property under a lock that would stop every other worker.
        self.ledger = world.ledger()

    def channel(self):
        return self._project


class World(Project):
    """`lanes` gives the further settings of any of `youtube`, `folder` and `store`."""

    def __init__(self, bench, folder, rows, lanes, rng):
        super().__init__(folder, rows)
        self.bench, self.clock, self.shelf = bench, Scheduler(rng), store.MemoryShelf()
        self.cloud.now, self.cloud.hook = lambda: self.clock.true_time, self._at_call
        self.in_transaction = False
        self.interfere = lambda service, name, phase: None
        kinds = {
            "youtube": self.table["lanes"]["main"],
            "folder": {"kind": "folder", "slots": "asap"},
            "store": {"kind": "command", "command": ["store"], "account": "press", "slots": "asap"},
        }
        self.table |= {"lanes": {name: kinds[name] | more for name, more in lanes.items()}, "default_lanes": [*lanes]}
        self.judge = Judge(self)

    @cached_property
    def _settings(self):
        return super().settings()

    def settings(self):
        return self._settings

    def ledger(self):
        """Under a new name. One whose worker has ended is used again, for the statements that it has built."""
        if not self.bench.spare_ledgers:
            with patch("secrets.token_bytes", bytes):  # Whether one was spare must not change the history.
                self.bench.spare_ledgers.append(Ledger(WatchedDatabase(self)))
        ledger = self.bench.spare_ledgers.pop()
        ledger.db.world, ledger.db.clock, ledger.db.holder = self, self.clock, secrets.token_hex(8)
        return ledger

    @contextmanager
    def looking(self):
        ledger = self.ledger()
        yield ledger
        self.bench.spare_ledgers.append(ledger)

    def run(self, *commands, delays=None):
        """Side by side, each from its delay in seconds. Returns the actors, once all have ended."""
        starts = (self.clock.true_time + timedelta(seconds=delay) for delay in delays or [0] * len(commands))
        actors = [Actor(command, DrillWorker(self), start) for command, start in zip(commands, starts, strict=True)]
        self.clock.run(actors, self._perform)
        for actor in actors:
            self.judge.ended(actor)
            self.bench.spare_ledgers.append(actor.app.ledger)
        return actors

    def _perform(self, actor):
        try:
            _COMMANDS[actor.command](actor.app)
        except Failure as failure:
            actor.error = failure
        actor.app.ledger.leases.free()

    def crash(self):
        """Python still runs the worker's `finally` blocks, but each point that they reach raises again."""
        self.clock.current.dead = True
        raise Crash

    def point(self, service, name, phase):
        """Returns a fault for the caller to act out, or None."""
        if (actor := self.clock.current) is None:
            return None
        if actor.dead:
            raise Crash
        assert not self.in_transaction, f"{name} was called inside a transaction"
        if service != "ledger":
            actor.naps = 0
        self.judge.step(actor, service, name, phase)
        return self.interfere(service, name, phase)

    def _at_call(self, call, phase):
        return self.point(call.service, "upload.last" if call.is_last_chunk else call.name, phase)

    def send(self, text, buttons=(), video=None):
        for phase in ("before", "after"):
            if self.point("chat", "send", phase):
                raise Transient("The chat did not answer.")
            if phase == "before":
                self.chat.send(text)

    def run_program(self, argv, request, *, timeout, **_):
        """A program that is still running at its time-out is ended."""
        clock, verb, reply = self.clock, argv[-1], None
        deadline, latest = clock.now() + timeout, clock.latest
        fault = self.point("store", verb, "before")
        if clock.now() >= deadline or clock.latest >= deadline > latest:
            return Finished(-9, True, "", "")
        if isinstance(fault, Reply):
            reply = {"error": fault.reason}
        elif not isinstance(fault, Drop):
            reply = store.answer(verb, request, self.shelf)
            reply = None if self.point("store", verb, "after") else reply
        return Finished(0, False, json.dumps(reply), "") if reply else Finished(1, False, "", "The browser died.")

    def on_disk(self, function):
        def watched(*arguments, **options):
            self.point("folder", function.__name__, "before")
            result = function(*arguments, **options)
            self.point("folder", function.__name__, "after")
            return result

        return watched


@contextmanager
def world_on(bench, rows, lanes, seed=0):
    """Set up and ready. Ids and tokens come from the seed too."""
    tokens = random.Random(f"tokens {seed}")
    with bench.fresh_folder() as folder, ExitStack() as stack:
        world = World(bench, folder, rows, lanes, random.Random(f"turns {seed}"))
        replaced = {
            "secrets.token_bytes": tokens.randbytes,
            "secrets.choice": tokens.choice,
            "core.media.store.MIN_FREE_BYTES": 0,
            "publisher.lanes.youtube.upload.CHUNK": BLOCK,
            "publisher.lanes.command.run_program": world.run_program,
            "publisher.lanes.folder.flush": world.on_disk(folder_lane.flush),
            "publisher.lanes.folder.replace_file": world.on_disk(folder_lane.replace_file),
        }
        for target, replacement in replaced.items():
            stack.enter_context(patch(target, replacement))
        (actor,) = world.run("setup")
        assert actor.error is None, actor.error
        yield world
