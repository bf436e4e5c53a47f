"""A YouTube channel as its owner sees it, and the rules for a video's metadata."""

from dataclasses import dataclass, field
from datetime import datetime

from tests.fakes.wire import Refusal, make_id

PRIVACIES = ("private", "unlisted", "public")


def checked_snippet(given):
    title, description, tags = given.get("title") or "", given.get("description") or "", given.get("tags") or []
    if not title.strip() or len(title) > 100 or {"<", ">"} & set(title):
        raise Refusal(400, "invalidTitle", "The request metadata specifies an invalid or empty video title.")
    if len(description.encode()) > 5000 or {"<", ">"} & set(description):
        raise Refusal(400, "invalidDescription", "The request metadata specifies an invalid video description.")
    if sum(len(tag) + 2 * (" " in tag) for tag in tags) + len(tags) - 1 > 500 or {"<", ">"} & set("".join(tags)):
        raise Refusal(400, "invalidTags", "The request metadata specifies invalid video keywords.")
    category = str(given.get("categoryId", "22"))
    if not (category.isdecimal() and 1 <= int(category) <= 44):
        raise Refusal(400, "invalidCategoryId", "The snippet.categoryId property specifies an invalid category ID.")
    kept = {tag for tag in map(str.strip, tags) if 1 < len(tag) <= 100 or (len(tag) == 1 and ord(tag) > 255)}
    snippet = {name: given[name] for name in ("defaultLanguage", "defaultAudioLanguage") if name in given}
    snippet |= {"title": title, "description": description, "categoryId": category}
    return snippet | ({"tags": sorted(kept)} if kept else {})


def checked_status(given, privacy, was_public=False):
    """The writable fields; `privacy` stands where none is given."""
    names = ("embeddable", "publicStatsViewable", "license", "selfDeclaredMadeForKids", "containsSyntheticMedia")
    status = {name: given[name] for name in (*names, "publishAt") if given.get(name) is not None}
    status["privacyStatus"] = given.get("privacyStatus", privacy)
    if status["privacyStatus"] not in PRIVACIES:
        raise Refusal(400, "invalidVideoMetadata", "The request metadata is invalid.")
    if "publishAt" in status and (was_public or given.get("privacyStatus") != "private"):
        raise Refusal(400, "invalidPublishAt", "The request metadata specifies an invalid scheduled publishing time.")
    return {"license": "youtube"} | status


@dataclass(eq=False)
class Caption:
    id: str
    language: str
    name: str
    content: bytes
    outcome: str = "serving"
    polls: int = 0
    """Listings for which it still says `syncing`."""


@dataclass
class Playlist:
    id: str
    title: str
    video_ids: list = field(default_factory=list)


class Video:
    def __init__(self, channel, video_id, snippet, status):
        self.channel, self.id, self.snippet, self.status = channel, video_id, snippet, status
        self.uploaded_at = self.published_at = channel.now()
        self.privacy_history = [status["privacyStatus"]]
        self.sha256 = self.size = self.thumbnail = None
        self.captions, self.statistics = [], {"viewCount": 0, "likeCount": 0, "commentCount": 0}
        self.notifies = True
        self.reads = 0

    def __repr__(self):
        return f"<Video {self.id} {self.title!r} {self.privacy}>"

    @property
    def title(self):
        return self.snippet["title"]

    @property
    def privacy(self):
        due = self.status.get("publishAt")
        if due and datetime.fromisoformat(due) <= self.channel.now():
            self.privacy = "public"
        return self.status["privacyStatus"]

    @privacy.setter
    def privacy(self, privacy):
        if privacy == "public" and "public" not in self.privacy_history:
            self.published_at = self.channel.now()
        if privacy != "private":
            self.status.pop("publishAt", None)
        if privacy != self.privacy_history[-1]:
            self.privacy_history.append(privacy)
        self.status["privacyStatus"] = privacy


class Channel:
    def __init__(self, youtube, account, now):
        self._youtube, self.account, self.now = youtube, account, now
        self.id = make_id("UC", account, 24)
        self.uploads_id = "UU" + self.id[2:]
        self.long_uploads = "allowed"
        self.videos, self.playlists = [], {}

    def add_video(self, title, description="", tags=(), privacy="public", id=None):
        """One that went up another way: processed, and listed at once."""
        snippet = checked_snippet({"title": title, "description": description, "tags": tags})
        video = self.draft(snippet, checked_status({}, privacy), id)
        video.status["uploadStatus"], video.size = "processed", 1_000_000
        self.videos.append(video)
        return video

    def draft(self, snippet, status, video_id=None):
        """A video that has an id but is not on the channel yet."""
        status = {"uploadStatus": "uploaded", "embeddable": True, "publicStatsViewable": True} | status
        video = Video(self, video_id or self._youtube.new_id("v", 11), snippet, status)
        self._youtube.known[video.id] = video
        return video

    def remove(self, video):
        self._youtube.known.pop(video.id)
        if video in self.videos:
            self.videos.remove(video)

    def add_playlist(self, title="Untitled"):
        playlist = Playlist(self._youtube.new_id("PL", 34), title)
        self.playlists[playlist.id] = playlist
        return playlist
