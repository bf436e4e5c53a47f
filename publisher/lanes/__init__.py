"""The kinds of lane. A new kind needs a `StagedLane` or a `DirectLane`, its `LaneSettings`, and a line here."""

from core.settings import Kinds
from publisher.lanes.settings import LaneSettings

LANES = Kinds[LaneSettings](
    {
        "youtube": "publisher.lanes.youtube.settings:YouTubeSettings",
        "folder": "publisher.lanes.folder:FolderSettings",
        "command": "publisher.lanes.command:CommandSettings",
        "upload-post": "publisher.lanes.social.upload_post:UploadPostSettings",
        "blotato": "publisher.lanes.social.blotato:BlotatoSettings",
        "postiz": "publisher.lanes.social.postiz:PostizSettings",
        "instagram": "publisher.lanes.social.instagram:InstagramSettings",
    }
)
