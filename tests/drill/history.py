"""One seeded history: racing workers among faults and people, then calm, then a person who settles what is left."""

import random
from collections import Counter
from datetime import timedelta

from tests.drill.accidents import Accidents
from tests.drill.cards import judge_the_cards
from tests.drill.editor import Editor
from tests.drill.faults import Faults
from tests.drill.ledgers import LEASE
from tests.drill.meaning import Wish
from tests.drill.messages import is_about_supply
from tests.drill.outcome import Outcome
from tests.drill.person import Operator
from tests.drill.scenes import draw_mix, draw_scene, with_a_follower
from tests.drill.tally import BREACH, Tally
from tests.drill.world import world_on
from tests.fakes.wire import BLOCK

# Faults gather where they can do harm. Any other call weighs 1.
_WEIGHTS = {"read": 0.03, "commit": 0.2, "videos.insert": 4, "upload.last": 8, "videos.update": 4, "prepare": 3}
_WEIGHTS |= {"submit": 8, "spreadsheets.batchUpdate": 2, "pay": 3, "render": 4}
_WEIGHTS |= {"upload-post.publish": 8, "blotato.publish": 8, "blotato.upload": 3}
_SENDS = ("videos.insert", "prepare", "videos.update")
_COMMANDS_LAPSE_AFTER = timedelta(hours=3)
_MOST_VISITS = 6
_ONE_WITH_A_FOLLOWER_IN = 5


def play(bench, seed, trace=None, mix=None):
    """Returns the history's tally. `trace` is given a line for everything that happens."""
    rng = random.Random(seed)
    if mix is None:
        mix = with_a_follower(draw_mix(rng), rng) if seed % _ONE_WITH_A_FOLLOWER_IN == 1 else draw_mix(rng)
    scene = draw_scene(rng, mix)
    with world_on(bench, scene, seed) as world:
        history = History(world, mix, rng, trace)
        history.storm()
        left = history.calm()
        history.settle()
    return tally_of(history, world, left, f"seed {seed}")


def tally_of(history, world, left, label):
    findings = [(kind, f"{label}: {what}") for kind, what in world.judge.findings]
    counted = {"word typed into a cell being written": world.judge.retyped, "wait for a lock": world.lock_waits}
    history.happened.update(counted | {"deadlock": world.deadlocks})
    return Tally(1, len(world.judge.released), left, +history.happened, findings)


class History:
    def __init__(self, world, mix, rng, trace):
        self._world, self._clock, self._judge, self._mix, self._rng = world, world.clock, world.judge, mix, rng
        self._tracing, self._trace = bool(trace), trace or (lambda line: None)
        self.happened, self._backups = Counter(), []
        self._rate, self._switching = rng.choice((0.015, 0.03, 0.06)), rng.choice((0.02, 0.1, 0.4))
        youtube, shelf = world.cloud.youtube, world.platforms.shelf
        world.platforms.padding = rng.choice((0, 0, 0, BLOCK, 2 * BLOCK)) if "youtube" in world.lanes else 0
        youtube.processing_polls = rng.choice((0, 0, 0, 0, 3))
        youtube.placeholders, youtube.listing_lags = rng.random() < 0.3, rng.random() < 0.5
        shelf.proves, shelf.lags, shelf.review = rng.random() < 0.7, youtube.listing_lags, rng.random() < 0.3
        for relay in world.platforms.relays.values():
            relay.slow, relay.rehosts = shelf.review, not shelf.proves
        self.happened["a lane that follows"] += mix.has_follower
        self.happened["listing lag"] += youtube.listing_lags
        self.happened["clock change for summer or winter"] += world.scene.zone != "UTC"
        self._editor, self._outcome = Editor(world, rng, self._trace), Outcome(world)
        self._faults, self._accidents = Faults(world, rng, self._count_fault), Accidents(world, self._editor, rng)
        self._operator, self.told_of = Operator(world, self._editor, rng, self), self._outcome.told_of
        self._accident, self._edits_in_passes = mix.accident, True
        self._trace(f"{mix}\n{world.scene}\n{world.sheet.rows()}")

    def storm(self):
        world, rng, mix = self._world, self._rng, self._mix
        world.interfere, world.between_statements = self._interfere, self._switch
        self._accidents.remember(seen=False)
        self.run(*["create"] * rng.choice((1, 1, 2)))
        rounds = rng.choice((2, 2, 3) if mix.accident else (1, 2, 2, 3))
        for left in reversed(range(rounds)):
            if mix.loses_ledger:
                self._backups.append(world.bench.backup())
            self._between_passes()
            if self._accident and left < rounds - 1 and (left == 0 or rng.random() < 0.6):
                self._have_the_accident()
            waiting = any(row["status"] in ("", "unused", "redo") for row in world.sheet.rows())
            beside, self._operator.beside_next = self._operator.beside_next, []
            publishers = ["publish"] * (1 if beside else rng.choice((1, 1, 2, 2)))
            self.run(*beside, *publishers, *["create"] * (waiting or rng.random() < 0.15))
            self._clock.advance(minutes=rng.choice((0, 1, 3, 15, 70, 180)))
            if mix.loses_ledger and rng.random() < 0.6:
                self._replace_ledger()

    def calm(self):
        """Returns how many items are left for a person, by cause."""
        world, clock = self._world, self._clock
        world.interfere, world.between_statements = self._watch, lambda: None
        world.cloud.youtube.listing_lags, world.cloud.youtube.processing_polls = False, 0
        shelf = world.platforms.shelf
        shelf.lags = shelf.review = shelf.rejects_next = False
        world.cloud.youtube.catch_up()
        shelf.catch_up()
        for relay in world.platforms.relays.values():
            relay.ending = "live"
            relay.finish()
        clock.jump(clock.latest - clock.now())
        if self._outcome.had_faults:
            clock.advance(minutes=61)
        self._operator.resume()
        if world.signed_out:
            self._sign_in_again()
        if self._rng.random() < 0.7:
            self._editor.work("unhold many")
        self._outcome.calm_since = clock.now()
        self._run_until_quiet()
        return self._outcome.judge_what_is_left()

    def settle(self):
        sheet = self._world.sheet
        visits, out_before = 0, len(self._judge.released)
        # A lane releases one video at each slot, so a visit after which one has gone out was not in vain.
        while visits < _MOST_VISITS + len(self._judge.released) - out_before:
            visits += 1
            held = any(row.topic.wish is Wish.HOLD for row in sheet.rows())
            if self._judge.findings or not (held or self._outcome.unfinished() or self._accidents.vanished):
                break
            self._trace("== a person settles what is left")
            self._operator.settle(self._accidents)
            self._run_until_quiet()
        if not self._judge.findings:
            self._outcome.judge_the_end()
        if not self._judge.findings:
            self._let_days_pass()
            # Only now has there surely been a pass since the last crash.
            judge_the_cards(self._world, was_disturbed=self._outcome.had_faults)

    def _let_days_pass(self):
        """Every open problem has a daily reminder, so a day without one shows that none is open."""
        if self._world.scene.has_bot:
            self.run("poll")
        if not (messages := self._messages_a_day_later()):
            return
        # A row that is finished may still have a question in its note, and a doubt outlasts its row.
        self._operator.settle(self._accidents)
        self._operator.answer_doubts_without_a_row(messages)
        self.run("publish")
        for text in self._messages_a_day_later():
            self._judge.find(BREACH, f"a problem has outlived its cause: {text}")

    def _messages_a_day_later(self):
        self._clock.advance(hours=25)
        told_before = len(self._world.messages())
        self.run("publish")
        return [text for text in self._world.messages()[told_before:] if not is_about_supply(text)]

    def run(self, *commands):
        late = LEASE.total_seconds() + 10
        delays = [0, *(self._rng.choice((0, 0, late, 6 * late)) for _ in commands[1:])]
        self.happened["racing workers"] += len(commands) > 1
        self._trace(f"== {self._clock.now():%a %H:%M:%S} {commands} {delays}")
        before = self.happened.total()
        self._editor.has_typed = False
        actors = self._world.run(*commands, delays=delays)
        if commands in (("create",), ("publish",)) and not actors[0].error and before == self.happened.total():
            self._judge.rows_moved = self._judge.is_accident_unread = False
            self._judge.check_rows()
            if self._accident:
                self._accidents.remember(seen=True)
        else:
            self._editor.has_typed = True
        if self._tracing:
            self._trace("\n   ".join(map(str, ["", [(a.error, a.printed) for a in actors], *self._world.sheet.rows()])))
        return actors

    def insist(self, command):
        """A person runs it again until it has worked."""
        (actor,) = self.run(command)
        if actor.dead or actor.error:
            (actor,) = self._undisturbed(command)
        if actor.error:
            self._judge.find(BREACH, f"{command} refused to work: {actor.error}")

    def hear(self, text):
        """The bot is polled, and gets the update again. Returns whether nothing went wrong."""
        self._trace(f" ! to the bot: {text}")
        before = self.happened.total()
        self.run("poll")
        if is_disturbed := before != self.happened.total():
            self._undisturbed("poll")
        # A command seems to be hours old to a machine whose clock is that far ahead, and is answered as lapsed.
        seems_old = self._clock.now() - self._clock.true_time >= _COMMANDS_LAPSE_AFTER
        return not (is_disturbed or seems_old)

    def _undisturbed(self, *commands):
        """Some commands refuse while a lease is live, so the person waits."""
        world, clock = self._world, self._clock
        clock.advance(seconds=(clock.latest - clock.now() + LEASE).total_seconds() + 1)
        saved = world.interfere, world.signed_out
        world.interfere, world.signed_out = self._watch, set()
        actors = self.run(*commands)
        world.interfere, world.signed_out = saved
        return actors

    def _between_passes(self):
        rng, mix = self._rng, self._mix
        if self._accident:
            self._accidents.remember(seen=False)
        for kind in mix.work:
            if rng.random() < 0.5:
                self._work(kind)
        for kind in mix.steering:
            if rng.random() < 0.6 and self._operator.steer(kind):
                self._count(f"operator: {kind}")
        if "expire" in mix.faults and rng.random() < 0.5:
            self._faults.strike("expire", None, None)

    def _work(self, kind):
        if self._editor.work(kind):
            self._count(f"editor: {kind}")

    def _have_the_accident(self):
        """What no pass has ever seen can't be saved from one."""
        if self._editor.has_typed:
            self._undisturbed("create")
        if not self._editor.has_typed and self._accidents.happen(self._accident):
            self._count(f"accident: {self._accident}")
            self._trace("\n   ".join(map(str, ["", *self._world.sheet.rows()])))
            self._accident, self._judge.is_accident_unread = None, True

    def _run_until_quiet(self):
        world, outcome, idle, is_first = self._world, self._outcome, 0, True
        is_limited = any(lane.max_per_day for lane in world.lanes.values())
        while rows := outcome.unfinished() or (is_first and self._judge.rows_moved and world.sheet.rows()):
            dates = [date for row in rows if (date := row.said().date(world.zone)) and date > self._clock.now()]
            patience = 1 + is_limited + (0 if all(map(outcome.is_a_persons, rows)) else len(world.lanes))
            if idle >= patience and not dates:
                return
            before = self._state()
            self._go_to_the_next_turn(dates, is_idle=idle > 0, is_limited=is_limited)
            self._round(rows, judged=not is_first, is_idle=idle > 0)
            idle, is_first = idle + 1 if before == self._state() and self._clock.now() not in dates else 0, False

    def _state(self):
        rows = [(row["row_id"], row["status"], row["url"]) for row in self._world.sheet.rows()]
        return len(self._judge.released), rows

    def _go_to_the_next_turn(self, dates, *, is_idle, is_limited):
        world, now = self._world, self._clock.now()
        if is_idle and (dates or is_limited):
            now = min([*dates, *[now.astimezone(world.zone).replace(hour=23, minute=59)] * is_limited])
        # A release in the ten minutes before a slot fills it.
        soon = now + timedelta(minutes=11)
        slots = [lane.slots.after(soon, world.zone) for lane in world.lanes.values() if lane.slots]
        turn = min([*dates, *(slots or [now + timedelta(minutes=70)])])
        self._clock.advance(seconds=(turn - self._clock.now()).total_seconds())

    def _round(self, rows, *, judged, is_idle):
        asks = judged and self._rng.random() < 0.3
        # A Creator with nothing to do is left out, for speed. One that died leaves a claim with no video behind it.
        may_lack_a_video = is_idle or any(row["status"] != "claimed" or "render" in row.note for row in rows)
        if not judged or self._editor.has_typed or may_lack_a_video:
            self.run("create")
        calendar = self._world.run("calendar --json")[0].printed if asks else None
        expected = self._outcome.expect(calendar) if judged else None
        self.run("publish")
        if judged:
            self._outcome.judge_the_round(expected)

    def _sign_in_again(self):
        world = self._world
        world.refused_calls.clear()
        self.run("publish")
        for service in world.refused_calls:
            if not any(name in text for text in world.messages() for name in self._lanes_on(service)):
                self._judge.find(BREACH, f"the sign-in to {service} has ended, and nobody was told")
        world.signed_out = set()

    def _lanes_on(self, platform):
        return [name for name, lane in self._world.lanes.items() if lane.platform == platform]

    def _watch(self, service, name, phase):
        if self._tracing and service != "ledger" and phase == "after":
            told = f" {self._world.messages()[-1:]}" if name in ("send", "sendMessage") else ""
            self._trace(f"   {self._clock.current}: {name}{told}")

    def _interfere(self, service, name, phase):
        rng, mix, fault = self._rng, self._mix, None
        self._watch(service, name, phase)
        kinds = [*mix.faults, *mix.work[:2] * self._edits_in_passes]
        if kinds and rng.random() < self._rate * _WEIGHTS.get(name, 1):
            self._trace(f" ! {self._clock.current}, {phase} {name}")
            if (kind := rng.choice(kinds)) in mix.faults:
                fault = self._faults.strike(kind, service, phase)
            elif self._clock.current.command[0] in ("create", "publish"):
                self._work(rng.choice(mix.work))
        if mix.loses_ledger and name in _SENDS and phase == "before":
            self._backups.append(self._world.bench.backup())
        self._switch()
        return fault

    def _switch(self):
        if len(self._clock.actors) > 1 and self._rng.random() < self._switching:
            self._clock.give_way()

    def _count(self, what):
        self.happened[what] += 1
        self._trace(f" ! {what}")

    def _count_fault(self, fault):
        self._outcome.had_faults = True
        self._count(fault)

    def _replace_ledger(self):
        """Cron goes on with the wrong ledger for a while, and then a person rebuilds it."""
        world = self._world
        # A stated limit: the repair of a misplaced write, and a pause that the sheet doesn't show yet, are lost too.
        if self._judge.rows_moved or (self._judge.paused and self._editor.has_typed):
            self._undisturbed("publish")
        backup = self._rng.choice([{}, *self._backups, *self._backups[-1:]])
        self._count_fault("ledger restored" if backup else "ledger lost")
        self._judge.ledger_replaced, self._edits_in_passes = True, False
        self._judge.seats.forget_requests()
        world.bench.restore(backup)
        self.run("publish")
        self.insist("rebuild")
        self._edits_in_passes = True
