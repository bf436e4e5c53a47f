"""One seeded history of lasting trouble: a service stays broken for days while editors work, and is then mended."""

import random
from collections import Counter
from datetime import timedelta

from tests.drill.bounds import LONGEST_WAIT, Bounds
from tests.drill.history import History, tally_of
from tests.drill.meaning import Wish
from tests.drill.outages import OUTAGES, RENDERER, UNAPPROVED, Cost
from tests.drill.scenes import Mix
from tests.drill.tally import BREACH
from tests.drill.timetable import Lane, Slots
from tests.drill.world import Scene, world_on

_WORK = ("insert", "hold", "remark", "retitle", "withdraw", "sort")
# Passes come in bursts, as from cron, with long gaps between them to keep a history cheap.
_MINUTES_TO_THE_NEXT_PASS = (3, 5, 5, 11, 30, 70, 180, 180, 360, 540)
_FIRST_GAPS = (3, 3, 3, 5, 61, 3)


def play(bench, seed, trace=None, outage=None, hours=None):
    """Play one history and return its tally. The seeds take the outages in turn, unless one is named."""
    rng = random.Random(f"lasting {seed}")
    outage = outage or list(OUTAGES)[seed % len(OUTAGES)]
    scene, mix = _draw_scene(rng, outage), Mix(work=rng.sample(_WORK, rng.choice((0, 1, 2))))
    with world_on(bench, scene, seed) as world:
        history = LastingHistory(world, mix, rng, trace, outage)
        history.stay_broken(timedelta(hours=hours or rng.choice((30, 54, 78))))
        left = Counter()
        if not world.judge.findings:
            left = history.mend()
            history.settle()
            history.judge_the_order()
    return tally_of(history, world, left, f"seed {seed} ({outage})")


def _draw_scene(rng, outage):
    """Return a sheet that holds more topics than any bound allows, with the broken lane first."""
    service, buffer = OUTAGES[outage].service, rng.choice((1, 2, 2, 2, 3))
    has_a_broken_lane = service not in (RENDERER, None)
    platforms = [service if has_a_broken_lane else rng.choice(("youtube", "folder"))]
    columns = ["title", "privacy", *(["approved"] if outage == UNAPPROVED else [])]
    if has_a_broken_lane and rng.random() < 0.5:
        platforms.append("folder" if service == "youtube" else rng.choice(("youtube", "folder")))
        columns += rng.choice(([], ["lanes"]))
    lanes = {name: Lane(name, rng.choice((None, Slots(0), Slots(2))), rng.choice(("0s", "3h"))) for name in platforms}
    rows = [[f"t{number}", f"Bed {number:02}", ""] for number in range(1, 2 * buffer + 5)]
    return Scene([["row_id", "topic", "status", *columns], *rows], lanes, buffer=buffer)


class LastingHistory(History):
    def __init__(self, world, mix, rng, trace, outage):
        super().__init__(world, mix, rng, trace)
        self._name, self._outage = outage, OUTAGES[outage]
        self._bounds, self._out_of_turn = None, set()

    def stay_broken(self, span):
        world, clock, rng = self._world, self._clock, self._rng
        self._trace(f"== {self._name}")
        self._release_the_first_row()
        healthy_lane = list(world.lanes)[1] if len(world.lanes) > 1 else None
        self._bounds = Bounds(world, self._outage, healthy_lane)
        self._count_fault(self._name)
        self._outage.switch(world, True)
        world.interfere = self._strike
        ends_at, gaps = clock.now() + span, list(_FIRST_GAPS)
        take_down_at = clock.now() + span * rng.random() / 2
        while clock.now() < ends_at and not self._judge.findings:
            clock.advance(minutes=gaps.pop(0) if gaps else self._minutes_to_the_next_pass())
            self._edit()
            taken_down = None
            if take_down_at and clock.now() >= take_down_at:
                taken_down, take_down_at = self._ask_for_a_take_down(), None
            began_at = clock.now()
            self.run("create")
            self.run("publish")
            self._bounds.judge_the_round(began_at)
            self._note_what_needs_a_person()  # At once, since a row that is then put on hold loses its note.
            if self._outage.cost is not Cost.NOTHING:
                self._out_of_turn |= {*self._bounds.tries, *(row.topic for row in world.sheet.rows() if row.note)}
            if taken_down and taken_down.privacy != "private":
                self._judge.find(BREACH, f"the take-down of {taken_down} had to wait")
        if not self._judge.findings:
            self._bounds.judge_the_outage()

    def mend(self):
        """Mend the service, wait as long as the next try may take, and return what is left for a person."""
        self._outage.switch(self._world, False)
        self._clock.advance(seconds=LONGEST_WAIT.total_seconds())
        return self.calm()

    def judge_the_order(self):
        """Check that rows went out in the order of the sheet, but for those that failed or that an editor moved."""
        if "sort" in self._mix.work or self._name == UNAPPROVED:
            return
        rows = [row for row in self._world.sheet.rows() if row.topic not in self._out_of_turn]
        for lanes in {row["lanes"] for row in rows}:
            in_sheet = [row.topic for row in rows if row["lanes"] == lanes and not row.topic.redos]
            for lane in self._world.lanes.values():
                went = [t for platform, t in self._judge.released if platform == lane.platform and t in in_sheet]
                if went != [topic for topic in in_sheet if topic in went]:
                    self._judge.find(BREACH, f"rows went out of order on {lane.platform}: {went}")

    def _note_what_needs_a_person(self):
        """Only a row that was tried and has failed for good may wait for a person. The others must go by themselves."""
        for row in self._world.sheet.rows():
            if row.topic in self._bounds.tries and self._outage.cost is not Cost.NOTHING and "redo" in row.note:
                row.topic.causes.add("render failed" if self._outage.service == RENDERER else "rejected")

    def _minutes_to_the_next_pass(self):
        """A long gap ends at a slot, if a lane has any, since only there is anything sent."""
        world, now = self._world, self._clock.now()
        minutes = self._rng.choice(_MINUTES_TO_THE_NEXT_PASS)
        timetables = [lane.slots for lane in world.lanes.values() if lane.slots]
        if minutes < 180 or not timetables:
            return minutes
        slot = self._rng.choice(timetables).after(now + timedelta(minutes=minutes - 180), world.zone)
        return (slot - now) / timedelta(minutes=1)

    def _release_the_first_row(self):
        """Give the history something to take down. No other row is rendered before the trouble begins."""
        world = self._world
        world.cloud.youtube.processing_polls, world.platforms.shelf.review = 0, False
        for relay in world.platforms.relays.values():
            relay.slow = False
        if "youtube" not in world.lanes or self._name == UNAPPROVED:
            return
        self._judge.seats.request("youtube", "first")
        world.run("create-one")
        world.run("publish --now --lane youtube")

    def _strike(self, service, name, phase):
        world, outage = self._world, self._outage
        self._watch(service, name, phase)
        topic = world.platforms.topic_in_hand(service, name) if service == outage.service else None
        if topic and phase == "before" and (service, topic) not in self._judge.released:
            self._bounds.note_call(name, topic)
        if not outage.strikes(service, name, phase):
            return None
        return outage.fault(world) if callable(outage.fault) else outage.fault

    def _edit(self):
        for kind in self._mix.work:
            if self._rng.random() < 0.1:
                before = {row.topic: row.topic.wish for row in self._world.sheet.rows()}
                self._work(kind)
                moved = {topic for topic in self._world.sheet.topics if before.get(topic) is not topic.wish}
                self._out_of_turn |= moved
                if kind == "sort":
                    self._bounds.moved_by_editors += 2 * self._world.scene.buffer
                elif kind in ("hold", "insert", "withdraw"):
                    self._bounds.moved_by_editors += 1

    def _ask_for_a_take_down(self):
        """Type `private` and `update` on a row that is out on YouTube. Return its video, if YouTube can obey."""
        if self._outage.strikes("youtube", "videos.update", "before"):
            return None
        for row in self._world.sheet.rows():
            sent = self._judge.released.get(("youtube", row.topic))
            if sent and row.topic.wish is Wish.GO and row["status"] == "used":
                self._editor.type(row, "privacy", "private")
                self._editor.type(row, "status", "update")
                self._count("editor: take down")
                return self._world.platforms.video(sent.id)
        return None
