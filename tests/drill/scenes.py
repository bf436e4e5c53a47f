"""What a seed decides before a history begins. Each has a mix of its own, since one trouble can hide another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from tests.drill.accidents import ACCIDENTS
from tests.drill.editor import MANY, NAMES, WORK
from tests.drill.faults import FAULTS
from tests.drill.person import BY_THE_BOT, STEERING
from tests.drill.timetable import Lane, Slots
from tests.drill.world import Scene

_PLATFORMS = (["youtube"],) * 5 + (["upload-post"], ["blotato"], ["youtube", "blotato"])
_PLATFORMS += (["store"],) * 2 + (["folder"], ["youtube", "store"], ["folder", "store"])
_LEADERS_AND_FOLLOWERS = (["youtube", "upload-post"], ["youtube", "blotato"], ["youtube", "folder"])
_LEADERS_AND_FOLLOWERS += (["youtube", "store"], ["store", "youtube"], ["folder", "store"])
# The evenings before Berlin's clocks go forward and back.
_CLOCK_CHANGES = (datetime(2027, 3, 27, 22, 10, tzinfo=UTC), datetime(2027, 10, 30, 21, 10, tzinfo=UTC))
_NEED_A_CARD = {"bot press", "bot approve", "bot skip", "bot change", "bot delete"}
_BULK = {"add many", "unhold many"}


@dataclass(frozen=True)
class Mix:
    faults: Sequence = ()
    work: Sequence = ()
    steering: Sequence = ()
    accident: str | None = None
    loses_ledger: bool = False
    platforms: Sequence = ()
    """Empty for any."""
    has_follower: bool = False
    """The second of two platforms follows the first."""


def draw_mix(rng):
    kinds = [kind for kind in WORK if kind not in _BULK or rng.random() < 0.4]
    work = rng.sample([*kinds, "sort", "hold", "hold"], rng.choice((0, 1, 2, 2, 3, 4)))
    steering = rng.sample(STEERING, rng.choice((0, 0, 0, 1, 2)))
    if rng.random() < 0.15:
        steering += [f"bot {kind}" for kind in rng.sample(BY_THE_BOT, 3)]
    accident = rng.choice(ACCIDENTS) if rng.random() < 0.3 else None
    # The memory that tells an accident from a decision is in the ledger, so no history loses both.
    loses_ledger = not accident and rng.random() < 0.15
    faults = rng.sample([*FAULTS, "crash", "lose", "freeze"], rng.choice((0, 2, 3) if accident else (1, 2, 3, 4, 5)))
    return Mix(faults, work, steering, accident, loses_ledger)


def with_a_follower(mix, rng):
    """Large batches run on one lane, so they get none."""
    if _BULK & {*mix.work}:
        return mix
    needs_youtube = bool({"update", "thumbnail"} & {*mix.work})
    platforms = rng.choice([pair for pair in _LEADERS_AND_FOLLOWERS if "youtube" in pair or not needs_youtube])
    return replace(mix, platforms=platforms, has_follower=True)


def draw_scene(rng, mix):
    columns = {column: None for kind in mix.work for column in WORK[kind]}
    columns |= {"approved": None} if _NEED_A_CARD & {*mix.steering} else {}
    columns |= {"file": None} if mix.accident == "file used again" else {}
    lanes = _draw_lanes(rng, mix, several="lanes" in columns)
    default = [name for name in lanes if name != "shorts" and not lanes[name].follows]
    rows = [[name, ""] for name in NAMES[: rng.choice((1, 2, 2, 2, 3))]]
    if "unhold many" in mix.work:
        rows += [[f"Draft {number}", "hold"] for number in range(MANY)]
    if mix.accident:
        rows += [[f"Old film {number}", "used"] for number in range(MANY if "status" in mix.accident else 1)]
        rows += [["Winter plans", "hold"]] * (rng.random() < 0.5)
        rng.shuffle(rows)
    rows = [[rng.choice((f"t{n}", f"t{n}", "")), *row] for n, row in enumerate(rows, 1)]
    scene = Scene([["row_id", "topic", "status", *columns], *rows], lanes, default)
    scene.buffer = 12 if _BULK & {*mix.work} else rng.choice((1, 3, 3, 3))
    scene.has_bot = any(kind.startswith("bot") for kind in mix.steering)
    scene.announces = scene.has_bot and rng.random() < 0.5
    if rng.random() < 0.1:
        scene.zone, scene.start = "Europe/Berlin", rng.choice(_CLOCK_CHANGES)
    return scene


def _draw_lanes(rng, mix, *, several):
    platforms = mix.platforms or rng.choice(_PLATFORMS[-2:] + _PLATFORMS[:2] if several else _PLATFORMS)
    platforms = ["youtube"] if {"update", "thumbnail"} & {*mix.work} and "youtube" not in platforms else platforms
    is_bulk, lanes = bool(_BULK & {*mix.work}), {}
    for name in platforms[:1] if is_bulk else platforms:
        slots = None if is_bulk else rng.choice((None, Slots(0), Slots(2)))
        most = None if is_bulk or rng.random() < 0.88 else rng.choice((1, 2))
        lanes[name] = Lane(name, slots, rng.choice(("0s", "0s", "3h")), most)
    if mix.has_follower:
        leader, follower = platforms
        lanes[follower] = replace(lanes[follower], follows=leader)
    if several and platforms == ["youtube"] and not is_bulk:
        lanes["youtube"] = replace(lanes["youtube"], slots=Slots(0))
        lanes["shorts"] = Lane("youtube", rng.choice((Slots(0), Slots(1, 30))), rng.choice(("0s", "3h")))
    return lanes
