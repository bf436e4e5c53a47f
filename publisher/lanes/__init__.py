"""Destinations. A new kind is a `StagedLane` or a `DirectLane`, its `LaneSettings`, and a line here."""

from publisher.lanes.command import CommandSettings
from publisher.lanes.folder import FolderSettings
from publisher.lanes.settings import LaneSettings
from publisher.lanes.social.blotato import BlotatoSettings
from publisher.lanes.social.instagram import InstagramSettings
from publisher.lanes.social.postiz import PostizSettings
from publisher.lanes.social.upload_post import UploadPostSettings
from publisher.lanes.youtube.settings import YouTubeSettings

LANES: dict[str, type[LaneSettings]] = {
    "youtube": YouTubeSettings,
    "folder": FolderSettings,
    "command": CommandSettings,
    "upload-post": UploadPostSettings,
    "blotato": BlotatoSettings,
    "postiz": PostizSettings,
    "instagram": InstagramSettings,
}
