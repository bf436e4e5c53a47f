"""One seeded history: rounds of racing workers under faults, then calm, in which everything must come right."""

import random
from collections import Counter
from datetime import timedelta

from tests.drill.judge import BREACH
from tests.drill.world import EVERY_THREE_HOURS, LEASE, world_on
from tests.fakes.wire import BLOCK, Drop, Reply

_NAMES = ("Moss", "Ferns", "Cacti", "Orchids", "Bulbs")
_LANES = (["youtube"],) * 4 + (["store"],) * 2 + (["folder"], ["youtube", "store"], ["folder", "store"])
_REFUSALS = {
    "youtube": {
        "5xx": Reply(503),
        "429": Reply(429, "rateLimitExceeded"),
        "quota spent": Reply(403, "quotaExceeded"),
    },
    "sheets": {"5xx": Reply(500), "429": Reply(429)},
    "store": {"5xx": Reply(0, "retry"), "quota spent": Reply(0, "wait")},
}
# Faults gather where they can do harm. Any other call weighs 1.
_WEIGHTS = {"read": 0.05, "commit": 0.25, "videos.insert": 4, "upload.last": 8, "videos.update": 4, "prepare": 3}
_WEIGHTS |= {"submit": 8, "spreadsheets.batchUpdate": 2}


def play(bench, seed, trace=None):
    """Returns the history's tally. `trace` is given a line for everything that happens."""
    rng = random.Random(seed)
    names = _NAMES[: rng.choice((1, 2, 2, 2, 3))]
    rows = [
        ["row_id", "topic", "status"],
        *([rng.choice((f"t{n}", f"t{n}", "")), name, ""] for n, name in enumerate(names)),
    ]
    lanes = {
        name: {"slots": rng.choice(("asap", EVERY_THREE_HOURS)), "stage_ahead": rng.choice(("0s", "0s", "3h"))}
        for name in rng.choice(_LANES)
    }
    with world_on(bench, rows, lanes, seed) as world:
        history = History(world, rng, trace or (lambda line: None))
        history.trace(f"{lanes} {rows}")
        history.storm()
        history.calm()
        tally = world.judge.verdict()
    tally.faults = history.faults
    tally.findings = [(kind, f"seed {seed}: {what}") for kind, what in tally.findings]
    return tally


class History:
    def __init__(self, world, rng, trace):
        self._world, self._clock, self._judge, self._rng, self.trace = world, world.clock, world.judge, rng, trace
        self.faults, self._backups = Counter(), []
        # Each history has a mix of its own, since a fault that is always present can hide another.
        kinds = (self._crash, self._pause, self._lose, self._refuse, self._expire, self._jump, self._edit)
        self._kinds = rng.sample(kinds, rng.randint(2, 5))
        self._rate, self._switching = rng.choice((0.015, 0.03, 0.06)), rng.choice((0.02, 0.1, 0.4))
        self._loses_ledger = rng.random() < 0.15
        youtube, shelf = world.cloud.youtube, world.shelf
        world.renderer.padding = rng.choice((0, 0, BLOCK, 2 * BLOCK)) if "youtube" in world.table["lanes"] else 0
        youtube.hash_uploads, youtube.processing_polls = False, rng.choice((0, 0, 0, 4))
        youtube.placeholders, youtube.listing_lags = rng.random() < 0.3, rng.random() < 0.5
        shelf.proves, shelf.lags, shelf.review = rng.random() < 0.7, youtube.listing_lags, rng.random() < 0.3
        self.faults["listing lag"] += youtube.listing_lags

    def storm(self):
        world, rng = self._world, self._rng
        world.interfere = self._interfere
        self._run(*["create"] * rng.choice((1, 1, 2)))
        for _ in range(rng.choice((1, 2, 2, 3))):
            if self._loses_ledger:
                self._backups.append(world.bench.backup())
            for kind in (self._edit, self._expire):
                if kind in self._kinds and rng.random() < 0.5:
                    kind(None, None)
            waiting = any(row["status"] in ("", "unused") for row in world.tab.records())
            self._run(*["publish"] * rng.choice((1, 2, 2)), *["create"] * (waiting or rng.random() < 0.15))
            self._clock.advance(minutes=rng.choice((0, 1, 3, 15, 70, 180)))
            if self._loses_ledger and rng.random() < 0.6:
                self._replace_ledger()

    def calm(self):
        world, clock = self._world, self._clock
        world.interfere = self._watch
        world.cloud.youtube.listing_lags = world.shelf.lags = world.shelf.review = False
        world.cloud.youtube.catch_up()
        world.shelf.catch_up()
        clock.jump(clock.latest - clock.now())
        if self._judge.rows_moved:
            clock.advance(hours=3)
            self._run("create")
        for row in world.rows():
            if row["status"] == "hold":
                self._lift(row["topic"])
        for _ in range(len(self._judge.topics) + 3):
            if not (rows := self._judge.unfinished()):
                return
            clock.advance(hours=3)
            with world.looking() as ledger:
                known = {intent.row_id for intent in ledger.intents.of([row["row_id"] for row in rows])}
            if any(row["row_id"] not in known or row["status"] != "claimed" for row in rows):
                self._run("create")
            self._run("publish")

    def _run(self, *commands):
        late = LEASE.total_seconds() + 10
        delays = [0, *(self._rng.choice((0, 0, late, 6 * late)) for _ in commands[1:])]
        self.faults["racing workers"] += len(commands) > 1
        self.trace(f"== {self._clock.now():%a %H:%M:%S} {commands} {delays}")
        edits = self.faults["rows moved"]
        actors = self._world.run(*commands, delays=delays)
        if len(actors) == 1 and not (actors[0].dead or actors[0].error) and edits == self.faults["rows moved"]:
            self._judge.rows_moved = False
            self._judge.check_rows()
        self.trace(f"   {[actor.error for actor in actors]} {self._world.tab.records()}")
        return actors

    def _watch(self, service, name, phase):
        if service != "ledger" and phase == "after":
            self.trace(f"   {self._clock.current.command} {self._clock.current.app.ledger.db.holder[:3]}: {name}")

    def _interfere(self, service, name, phase):
        rng, fault = self._rng, None
        self._watch(service, name, phase)
        if rng.random() < self._rate * _WEIGHTS.get(name, 1):
            self.trace(
                f" ! {self._clock.current.command} {self._clock.current.app.ledger.db.holder[:3]}, {phase} {name}"
            )
            fault = rng.choice(self._kinds)(service, phase)
        if len(self._clock.actors) > 1 and rng.random() < self._switching:
            self._clock.give_way()
        return fault

    def _count(self, fault):
        self.faults[fault] += 1
        self.trace(f" ! {fault}")

    def _crash(self, service, phase):
        self._count("crash")
        self._world.crash()

    def _pause(self, service, phase):
        self._count("pause past the lease")
        self._clock.freeze(timedelta(minutes=self._rng.choice((3, 3, 15, 50))))

    def _lose(self, service, phase):
        if service == "folder":
            return None
        self._count(
            "ledger unreachable" if service == "ledger" else "lost reply" if phase == "after" else "lost request"
        )
        return Drop()

    def _refuse(self, service, phase):
        if service not in _REFUSALS:
            return None
        # Only a server's error can come after the work was done.
        name = self._rng.choice([*_REFUSALS[service]]) if phase == "before" else "5xx"
        self._count(name)
        return _REFUSALS[service][name]

    def _expire(self, service, phase):
        if not any(not session.expired for session in self._world.cloud.youtube.sessions):
            return None
        self._count("sessions expired")
        self._world.cloud.youtube.expire_sessions()
        return self._lose(service, phase) if service == "youtube" else None

    def _jump(self, service, phase):
        minutes = self._rng.choice((-200, -20, -3, 3, 20, 200))
        self._count("clock jumps forward" if minutes > 0 else "clock jumps back")
        self._clock.jump(timedelta(minutes=minutes))

    def _edit(self, service, phase):
        world, rng, judge = self._world, self._rng, self._judge
        rows, move = world.rows(), rng.choice(("sort", "sort", "insert", "hold", "hold"))
        if move == "hold":
            row = rng.choice(rows)
            if row["status"] == "hold":
                self._lift(row["topic"])
            elif row["status"] != "used":
                self._count("row held")
                world.type(row["topic"], "status", "hold")
                if service is None and not judge.rows_moved:
                    judge.firm_holds.add(row["topic"])
            return
        self._count("rows moved")
        judge.rows_moved = True
        if move == "insert" and len(rows) < len(_NAMES) - 1:
            judge.topics.add(name := _NAMES[len(rows)])
            world.tab.insert_row(rng.randint(2, len(rows) + 1), {"topic": name})
        else:
            world.tab.sort("topic", descending=rows[0]["topic"] < rows[-1]["topic"])

    def _lift(self, topic):
        self.trace(f" ! the hold on {topic} is lifted")
        self._judge.firm_holds.discard(topic)
        self._world.type(topic, "status", "unused")

    def _replace_ledger(self):
        """Cron goes on with the wrong ledger for a while, and then a person rebuilds it."""
        world = self._world
        if self._would_forget():
            return
        kinds, self._kinds = self._kinds, [kind for kind in self._kinds if kind != self._edit]
        backup = self._rng.choice([{}, *self._backups])
        self._count("ledger restored" if backup else "ledger lost")
        world.bench.restore(backup)
        self._run("publish")
        self._rebuild()
        self._kinds = kinds

    def _would_forget(self):
        """A stated limit: a stray write's repair is lost with the ledger."""
        with self._world.looking() as ledger:
            return self._judge.rows_moved and bool(ledger.journals.newest_first())

    def _rebuild(self):
        world = self._world
        for _ in range(2):
            (actor,) = self._run("rebuild")
            if not (actor.dead or actor.error):
                return
        # It refuses while a lease is live, so the person waits.
        self._clock.advance(seconds=(self._clock.latest - self._clock.now() + LEASE).total_seconds() + 1)
        world.interfere = self._watch
        (actor,) = self._run("rebuild")
        world.interfere = self._interfere
        if actor.error:
            self._judge.find(BREACH, f"rebuild refused to work: {actor.error}")
