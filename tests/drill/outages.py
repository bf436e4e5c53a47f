"""The ways in which a service stays broken for days."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from core.model.failures import NeedsPerson
from tests.drill.platforms import RELAYS
from tests.fakes.wire import Drop, Reply

RENDERER = "renderer"
_SWITCH = ("videos.update",)


class Cost(Enum):
    """What the trouble costs, which decides what is promised about it."""

    EACH_TRY = auto()
    """A try pays for something or sends something, so the tries are limited."""
    NOTHING = auto()
    """A try is free, so it may come in every pass. No row may be used up."""
    RENDERS = auto()
    """Nothing fails, and videos pile up."""
    ONE_ROW = auto()
    """One row is at fault, and the others must get past it."""


@dataclass(frozen=True)
class Outage:
    """One service's lasting trouble. It answers the `calls`, or with none named every call, with the `fault`."""

    service: str | None
    cost: Cost
    fault: Drop | Reply | Callable | None = None
    """An answer, or a function of the world that is run in its place."""
    calls: Sequence[str] = ()
    phase: str = "before"
    switch: Callable = lambda world, is_broken: None
    """Breaks and mends what is not a matter of single calls."""
    counted: Sequence[str] = ()
    """The calls that count as a try, where the others succeed."""
    tries_to_fail: int = 1
    """How many tries it takes to know that a row has failed."""

    def strikes(self, service, name, phase):
        is_named = not self.calls or name in self.calls
        return self.fault is not None and is_named and (service, phase) == (self.service, self.phase)


def killing_topic(world):
    """Return the topic that gets the Creator killed, where only one does: the first that is rendered in the outage."""
    return world.sheet.topics[1 if "youtube" in world.lanes else 0]


def _kill(world):
    world.crash()


def _kill_on_one_row(world):
    if world.topic_in_render is killing_topic(world):
        world.crash()


def _refuse_for_credit(_world):
    raise NeedsPerson("The voice service has no credit left.")


def _reject_in_the_store(world):
    # While the store lags, nobody can know of a refusal.
    world.platforms.shelf.rejects_next, world.platforms.shelf.lags = True, False


def _processing_ends_as(outcome):
    def switch(world, is_broken):
        world.cloud.youtube.outcome = outcome if is_broken else "processed"

    return switch


def _lock_videos_private(world, is_broken):
    world.cloud.youtube.locked_private = is_broken


def _film_too_small(world, is_broken):
    world.platforms.films_upright = not is_broken


def _of_relay(relay):
    post, look = f"{relay}.publish", (f"{relay}.status", f"{relay}.list")
    return {
        f"{relay} answers 503": Outage(relay, Cost.EACH_TRY, Reply(503), [post]),
        f"{relay} answers 403": Outage(relay, Cost.EACH_TRY, Reply(403, message="Upgrade your plan."), [post]),
        f"{relay} loses its replies": Outage(relay, Cost.EACH_TRY, Drop(), [post, *look], "after"),
        f"{relay} refuses the key": Outage(relay, Cost.NOTHING, Reply(401)),
        f"{relay} has no quota left": Outage(relay, Cost.NOTHING, Reply(429), [post]),
        f"{relay} can't take the videos": Outage(relay, Cost.RENDERS, switch=_film_too_small),
    }


UNAPPROVED = "approvals never come"
OUTAGES = {
    "the renderer fails": Outage(RENDERER, Cost.EACH_TRY, Reply(0), ["render"]),
    "the renderer is paid and gives nothing": Outage(RENDERER, Cost.EACH_TRY, Reply(0), ["pay"], "after"),
    "the renderer has no credit": Outage(RENDERER, Cost.NOTHING, _refuse_for_credit, ["pay"]),
    "every render gets the Creator killed": Outage(RENDERER, Cost.EACH_TRY, _kill, ["render"], tries_to_fail=3),
    "one row gets the Creator killed": Outage(RENDERER, Cost.ONE_ROW, _kill_on_one_row, ["render"]),
    "YouTube answers 503 to everything": Outage("youtube", Cost.EACH_TRY, Reply(503)),
    "YouTube opens no upload": Outage("youtube", Cost.EACH_TRY, Reply(503), ["videos.insert"]),
    "YouTube finishes no upload": Outage("youtube", Cost.EACH_TRY, Reply(503), ["upload.last"]),
    "YouTube refuses every video": Outage("youtube", Cost.EACH_TRY, Reply(400, "invalidTitle"), ["videos.insert"]),
    "YouTube fails every video": Outage("youtube", Cost.EACH_TRY, switch=_processing_ends_as(("failed", "codec"))),
    "YouTube releases no video": Outage("youtube", Cost.EACH_TRY, Reply(503), _SWITCH, counted=_SWITCH),
    "YouTube keeps every video private": Outage("youtube", Cost.EACH_TRY, switch=_lock_videos_private, counted=_SWITCH),
    "YouTube's sign-in is revoked": Outage("youtube", Cost.NOTHING, Reply(401)),
    "YouTube's quota is spent": Outage("youtube", Cost.NOTHING, Reply(403, "quotaExceeded")),
    "YouTube's uploads are spent": Outage(
        "youtube", Cost.NOTHING, Reply(400, "uploadLimitExceeded"), ["videos.insert"]
    ),
    "the store's browser dies": Outage("store", Cost.EACH_TRY, Drop(), ["submit"]),
    "the store asks to try again": Outage("store", Cost.EACH_TRY, Reply(0, "retry"), ["submit"]),
    "the store rejects every book": Outage("store", Cost.EACH_TRY, _reject_in_the_store, ["submit"]),
    "the store's sign-in has ended": Outage("store", Cost.NOTHING, Reply(0, "person")),
    **{name: outage for relay in RELAYS for name, outage in _of_relay(relay).items()},
    UNAPPROVED: Outage(None, Cost.RENDERS),
}
