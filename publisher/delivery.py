"""Taking one intent as far as it can go, with the driver for its kind of lane."""

from typing import NamedTuple

from core.model.records import Intent
from publisher.context import ConfiguredLane, PublisherContext
from publisher.direct import DirectDriver
from publisher.lanes.protocols import DirectLane, StagedLane
from publisher.recheck import Permit
from publisher.send import Result
from publisher.staged import StagedDriver


class Delivered(NamedTuple):
    result: Result
    intent: Intent


def deliver(context: PublisherContext, lane: ConfiguredLane, intent: Intent, permit: Permit) -> Delivered:
    """Raises what stops the whole lane: `Wait`, `NeedsPerson`, `Misconfigured`, `Transient` or `SheetUnreadable`."""
    adapter = lane.adapter
    if isinstance(adapter, DirectLane):
        driver: DirectDriver | StagedDriver = DirectDriver(context, lane, adapter, intent, permit)
    else:
        assert isinstance(adapter, StagedLane)
        driver = StagedDriver(context, lane, adapter, intent, permit)
    return Delivered(driver.deliver(), driver.intent)
