"""Taking one intent as far as it can go, with the driver for its kind of lane."""

from typing import NamedTuple

from core.model.records import Intent
from publisher.context import ConfiguredLane, PublisherContext
from publisher.courier import Courier, Result
from publisher.recheck import Goal, Permit


class Delivered(NamedTuple):
    result: Result
    intent: Intent


def deliver(context: PublisherContext, lane: ConfiguredLane, intent: Intent, permit: Permit) -> Delivered:
    """Raises what stops the whole lane: `Wait`, `NeedsPerson`, `Misconfigured`, `Transient` or `SheetUnreadable`."""
    slot_for = None if permit.goal is Goal.FINISH else permit._slot_for
    courier = Courier(context, lane, permit._recheck, intent, slot_for)
    return Delivered(courier.deliver(), courier.intent)
