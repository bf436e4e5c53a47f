"""Destinations. A new kind is a `Lane`, its `LaneSettings`, and a line here."""

from publisher.lanes.base import LaneSettings
from publisher.lanes.command import CommandSettings
from publisher.lanes.folder import FolderSettings
from publisher.lanes.youtube.settings import YouTubeSettings

LANES: dict[str, type[LaneSettings]] = {
    "youtube": YouTubeSettings,
    "folder": FolderSettings,
    "command": CommandSettings,
}
