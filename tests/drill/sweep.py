"""Crashing a pass at each of its points in turn, and running it again."""

from collections import Counter
from datetime import timedelta
from itertools import count

from tests.drill.platforms import RELAYS
from tests.drill.tally import BREACH, LOSS, Tally
from tests.drill.timetable import Lane, Slots
from tests.drill.world import Scene, world_on
from tests.fakes.wire import BLOCK
from tests.support.project import topics

_WITHOUT_AN_ID_AND_WITH_ONE = [["row_id", "topic", "status"], ["", "Moss", ""], ["t2", "Ferns", "unused"]]
SCENES = {
    "youtube": Scene(_WITHOUT_AN_ID_AND_WITH_ONE, {"youtube": Lane("youtube", Slots())}),
    "folder": Scene([["row_id", "topic", "status"], ["", "Moss", ""]], {"folder": Lane("folder")}),
    "upload-post": Scene(topics("Moss"), {"upload-post": Lane("upload-post", Slots())}),
    "store": Scene(topics("Moss"), {"store": Lane("store", Slots())}),
}
_LONGEST_TIMEOUT = timedelta(minutes=30)
PASSES = ("create", "publish")


def sweep(bench, scene, victim, *, only_after_changes=False):
    """Yield a tally for each crash.

    Dying before a step, or after one that changed nothing, leaves what dying after the last change does. With
    `only_after_changes` those crashes are left out, which needs SQLite.
    """
    for number in count():
        if (tally := _crash_once(bench, scene, victim, number, only_after_changes)) is None:
            return
        yield tally


class _Changes:
    """Tells whether the step that has just ended changed the ledger or a service."""

    def __init__(self, world):
        self._world, self._ledger_changes = world, None

    def has_changed_something(self, service, name):
        if service == "ledger":
            before = self._ledger_changes
            self._ledger_changes = self._world.bench.connection.connection.driver_connection.total_changes
            return before != self._ledger_changes
        if service == "store":
            return name in ("prepare", "submit")
        if service in ("sheets", "drive", "youtube", *RELAYS):
            return self._world.cloud.calls[-1].mutates
        return True


def crash_at(world, number, only_after_changes):
    """Have the world's worker die at the point with this number. The list that is returned then says where."""
    points, changes, died_at = count(), _Changes(world), []

    def interfere(service, name, phase):
        if only_after_changes and not (phase == "after" and changes.has_changed_something(service, name)):
            return
        if name != "read" and next(points) == number:
            died_at.append((service, f"{phase} {name}"))
            world.crash()

    world.interfere = interfere
    return died_at


def _crash_once(bench, scene, victim, number, only_after_changes):
    with world_on(bench, SCENES[scene]) as world:
        world.platforms.padding = BLOCK if scene == "youtube" else 0
        world.clock.advance(minutes=61)
        for command in PASSES[: PASSES.index(victim)]:
            world.run(command)
        died_at = crash_at(world, number, only_after_changes)
        world.run(victim)
        if not died_at:
            return None
        world.clock.advance(seconds=_LONGEST_TIMEOUT.total_seconds() + 1)
        for command in PASSES[PASSES.index(victim) :]:
            world.run(command)
        _expect_the_first_row_alone(world, scene)
    service, place = died_at[0]
    findings = [
        (kind, f"{scene}: {victim} died {place} (point {number}): {what}") for kind, what in world.judge.findings
    ]
    return Tally(1, len(world.judge.released), Counter(), Counter([f"crash ({service})"]), findings)


def _expect_the_first_row_alone(world, scene):
    judge, first, *rest = world.judge, *world.tab.records()
    if (scene, world.sheet.by_words["Moss"]) not in judge.released:
        judge.find(LOSS, "the first row is not out")
    if not (first["status"] == "used" and first["row_id"] and first["url"]):
        judge.find(BREACH, f"the first row reads {first}")
    if len(judge.released) > 1 or len(world.channel.videos) > 1 or any(row["status"] != "claimed" for row in rest):
        judge.find(BREACH, f"the second row did not wait for its slot: {rest}")
