"""The lane that `adopt` or `resolve` is about."""

from collections.abc import Collection

from publisher.context import ConfiguredLane, one_per_destination
from sheetcast.wiring import App


def lane_meant(app: App, name: str | None, among: Collection[str]) -> ConfiguredLane:
    """It need not be named where only one account can be meant."""
    accounts = [lane for lane in one_per_destination(app.lanes.values()) if lane.destination in among]
    return accounts[0] if name is None and len(accounts) == 1 else app.lane(name)
