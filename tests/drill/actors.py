"""Workers as threads that pass a baton, so that one runs at a time and a seed decides the order."""

import threading
from datetime import timedelta

from core.clock import Clock
from tests.support.clock import MONDAY
from tests.support.project import Crash

_LONGEST_OVERSLEEP = 45
_MOST_TURNS = 20_000


def _taken_lock():
    (lock := threading.Lock()).acquire()
    return lock


class Actor:
    """One run of one command, given as its arguments. `saw` is what the rows said when it last read them."""

    def __init__(self, command, app, starts_at):
        self.command, self.app, self.wakes_at = command, app, starts_at
        self.dead = self.done = self.frozen = self.just_woke = False
        self.error = self.read_at = self.connection = None
        self.saw, self.typed_before, self.naps, self.printed = {}, 0, 0, ""
        self.baton = _taken_lock()

    def __repr__(self):
        return f"{' '.join(self.command)} {self.app.ledger.db.holder[:3]}"


class Scheduler(Clock):
    """`true_time` only goes forward, and is the platforms'. The workers read `now`, which can jump."""

    def __init__(self, rng, start=MONDAY):
        self._rng, self._baton = rng, _taken_lock()
        self.true_time = self.latest = start
        self.skew, self.actors, self.current = timedelta(0), [], None

    def now(self):
        return self.true_time + self.skew

    def advance(self, **amount):
        self.true_time += timedelta(**amount)
        self.latest = max(self.latest, self.now())

    def jump(self, amount):
        self.skew += amount
        self.advance()
        for actor in self.actors:
            actor.read_at = None

    def sleep(self, seconds):
        """A worker that polls oversleeps more each time, which spares hundreds of identical polls."""
        actor = self.current
        overslept = min(seconds * 8 ** min(actor.naps, 5), _LONGEST_OVERSLEEP)
        actor.naps += 1
        self.give_way(timedelta(seconds=max(seconds, overslept)))

    def freeze(self, span):
        """As a stopped process: its leases are not renewed either."""
        actor = self.current
        actor.frozen = actor.just_woke = True
        self.give_way(span)
        actor.frozen = False

    def give_way(self, span=timedelta(0)):
        actor = self.current
        actor.wakes_at = self.true_time + span
        self._baton.release()
        actor.baton.acquire()
        if actor.dead:
            raise Crash

    def run(self, actors, perform):
        """Until every actor has ended."""
        self.actors = list(actors)
        for actor in actors:
            threading.Thread(target=self._live, args=(actor, perform), daemon=True).start()
        turns = 0
        while self.actors:
            if (wait := min(actor.wakes_at for actor in self.actors) - self.true_time) > timedelta(0):
                self._pass_time(wait)
            self.current = self._rng.choice([actor for actor in self.actors if actor.wakes_at <= self.true_time])
            if (turns := turns + 1) > _MOST_TURNS:
                self.current.dead, self.current.error = True, TimeoutError("it never ends")
            self.current.baton.release()
            self._baton.acquire()
            self.actors, self.current = [actor for actor in self.actors if not actor.done], None

    def _pass_time(self, span):
        self.advance(seconds=span.total_seconds())
        for actor in self.actors:
            if not actor.frozen and span.total_seconds() > 1:
                actor.app.ledger.leases.renew()

    def _live(self, actor, perform):
        actor.baton.acquire()
        try:
            perform(actor)
        except Crash:
            pass
        except Exception as error:
            actor.error = error
        finally:
            actor.done = True
            self._baton.release()
