"""What the platforms show. An item is known by its footage, so no edit to its words can hide or fake it."""

import hashlib
import json
from typing import NamedTuple

from tests.drill.meaning import Cut
from tests.drill.store import MemoryShelf
from tests.support.clip import clip

RELAYS = ("upload-post", "blotato")
"""The first takes a key of ours, and can be asked about it. The second has none."""


class Sent(NamedTuple):
    platform: str
    cut: Cut
    id: str
    """Its link has this in it."""
    title: str
    times_public: int
    rejected: bool = False


class Platforms:
    def __init__(self, world):
        self._world, self._cuts, self._carried_away = world, {}, []
        self.shelf, self.padding = MemoryShelf(), 0
        self.relays = {name: world.cloud.social[name] for name in RELAYS if name in world.lanes}
        self.films_upright = bool(self.relays)
        """A relay takes only an upright video, and any other platform takes a far smaller one."""

    def film(self, topic, made_from):
        """The bytes of a new cut."""
        cut = Cut(topic, made_from, len(topic.cuts))
        topic.cuts.append(cut)
        topic.is_too_small = not self.films_upright
        footage = clip(f"{topic.name} {cut.number}", self.padding, upright=self.films_upright)
        self._cuts[hashlib.sha256(footage).hexdigest()] = cut
        return footage

    def add_by_hand(self, topic, made_from):
        video = self._world.channel.add_video(topic.name)
        video.sha256 = hashlib.sha256(self.film(topic, made_from)).hexdigest()
        return video

    def sent(self):
        return [*self._on_youtube(), *self._in_the_store(), *self._in_the_folder(), *self._through_relays()]

    def drafted(self):
        """Items that are on their way, where that shows before they are sent."""
        return [("store", self._cuts[sha256].topic) for sha256, _ in self.shelf.drafts.values()]

    def video(self, video_id):
        return self._world.cloud.youtube.known[video_id]

    def topic_in_hand(self, service, name):
        """Return the topic that the current call renders, sends or releases. Any other call gives None."""
        world = self._world
        if service == "renderer":
            return world.topic_in_render
        if name == "prepare":
            words = world.store_request["title"]
        elif name == "submit":
            _, words = self.shelf.drafts[world.store_request["key"]]
        elif name == "upload.last":
            words = world.cloud.youtube.uploads.sessions[world.cloud.calls[-1].query["upload_id"]].video.title
        elif name == "videos.update":
            words = self.video(world.cloud.calls[-1].body["id"]).title
        elif name == "videos.insert" or name.endswith(".publish"):
            words = str(world.cloud.calls[-1].body)
        else:
            return None
        return next(topic for topic in world.sheet.topics if topic.name in words)

    def _on_youtube(self):
        for video in self._world.channel.videos:
            public, rejected = video.privacy_history.count("public"), video.status["uploadStatus"] == "rejected"
            yield Sent("youtube", self._cuts[video.sha256], video.id, video.title, public * (not rejected), rejected)

    def _in_the_store(self):
        for key, sha256, title, rejected in self.shelf.submits:
            yield Sent("store", self._cuts[sha256], key, title, int(not rejected), rejected)

    def _through_relays(self):
        for name, relay in self.relays.items():
            for job in relay.jobs:
                rejected = job.ending == "rejected"
                yield Sent(name, self._cuts[job.sha256], job.url, job.title, int(not rejected), rejected)

    def _in_the_folder(self):
        return self._carried_away

    def carry_away(self):
        """Whoever reads the folder takes each file at once, so a second delivery can't hide behind the first."""
        for file in (self._world.folder / "published").glob("*.mp4"):
            title = json.loads(file.with_suffix(".json").read_bytes())["title"]
            cut = self._cuts[hashlib.sha256(file.read_bytes()).hexdigest()]
            self._carried_away.append(Sent("folder", cut, file.name, title, 1))
            file.unlink()
