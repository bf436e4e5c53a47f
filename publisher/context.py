"""A lane as the Publisher works it: its settings, its timetable, and the adapter once it is needed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from core.clock import Clock, retry
from core.ledger import Ledger
from core.media.fetch import Fetcher
from core.media.store import MediaStore
from core.model.content import Content, Render
from core.model.objection import Objection
from core.model.posted import cells_of
from core.model.records import Binding, Intent
from core.model.report import Meter, no_meter
from core.queue.timetable import Timetable
from publisher.lanes.base import Item, Ref, RemoteStatus, operation_key
from publisher.lanes.protocols import Lane
from publisher.lanes.settings import LaneSettings
from sheets.sync import SheetSync


@dataclass
class ConfiguredLane:
    name: str
    settings: LaneSettings
    timetable: Timetable
    opener: Callable[[], Lane]
    checked: bool = False

    @property
    def destination(self) -> str:
        return self.settings.destination

    @cached_property
    def adapter(self) -> Lane:
        return self.opener()

    def signed_in(self, clock: Clock) -> Lane:
        """Return the adapter once its account is checked, as it must be before any change or any evidence."""
        if not self.checked:
            retry(self.adapter.check_account, clock)
            self.checked = True
        return self.adapter

    def look(self, ref: Ref, clock: Clock) -> RemoteStatus:
        """Ask the platform how a video or post stands, and ask again after a passing fault."""
        adapter = self.signed_in(clock)
        return retry(lambda: adapter.look(ref), clock)

    def item(self, binding: Binding, intent: Intent, content: Content, render: Render | None) -> Item | Objection:
        """Return the row as it would go out on this lane, or the reason why the lane can't take it."""
        content = content.on_lane(self.name)
        post = self.settings.fit(content.completed(render), render.media if render else None)
        if isinstance(post, Objection):
            return post
        marker = binding.marker(intent.row_id)
        key = operation_key(marker, intent.attempt)
        return Item(intent.row_id, key, marker, post, cells_of(content, render), render, content.fields)


@dataclass(frozen=True)
class PublisherContext:
    """What the Publisher works with."""

    ledger: Ledger
    sheet: SheetSync
    store: MediaStore
    fetcher: Fetcher
    clock: Clock
    meter: Meter = no_meter
    announce: bool = False
    settings_hash: str = ""


def one_per_destination(lanes: Iterable[ConfiguredLane]) -> list[ConfiguredLane]:
    """Return the first lane of each account."""
    first: dict[str, ConfiguredLane] = {}
    return [lane for lane in lanes if first.setdefault(lane.destination, lane) is lane]


def ref_of(binding: Binding, intent: Intent, privacy: str = "") -> Ref:
    """Return all that a lane needs to find this intent's video or post again."""
    key = operation_key(binding.marker(intent.row_id), intent.attempt)
    return Ref(intent.remote_id or "", key, intent.handle, intent.sealed_at, privacy, intent.url)
