"""The lanes: one for each kind of video, and one that follows it for each further platform."""

from functools import cached_property

from core.clock import retry
from core.model.failures import MissingSetting, NeedsPerson
from publisher.lanes import LANES
from publisher.lanes.social.platforms import PLATFORMS
from publisher.lanes.social.settings import SocialSettings
from sheetcast.guide import google
from sheetcast.guide.conversation import Conversation
from sheetcast.guide.draft import Draft, Table, put
from sheetcast.guide.kinds import VideoKind, recipe
from sheetcast.guide.makers import service_address

_RELAYS = {"upload-post": "Upload-Post", "blotato": "Blotato", "postiz": "Postiz"}
_WAYS_TO_YOUTUBE = {
    "directly": "Directly, with thumbnails, playlists and corrections. It needs an OAuth client",
    "relay": "Through a relay, with no OAuth client",
}


def ask_for_lanes(talk: Conversation, draft: Draft, kinds: list[VideoKind], creators: dict[str, Table]) -> Table:
    """Return the table `lanes`. `creators` has what each kind lays over `[creator]`, if anything."""
    platforms = list(dict.fromkeys(platform for kind in kinds for platform in kind.platforms))
    connector = _Connector(talk, draft, platforms)
    accounts = {platform: connector.connect(platform) for platform in platforms}
    lanes: Table = {}
    taken = {kind.name.casefold() for kind in kinds}
    for kind in kinds:
        labels = {platform: _ai_label(talk, kind, platform, accounts[platform]) for platform in kind.platforms}
        leader, *followers = kind.platforms
        lanes[kind.name] = accounts[leader] | labels[leader] | {"slots": kind.slots}
        if kind.name in creators:
            lanes[kind.name]["creator"] = creators[kind.name]
        for platform in followers:
            is_shared = platform in taken or sum(platform in other.platforms for other in kinds) > 1
            name = f"{kind.name}-{platform}" if is_shared else platform
            lanes[name] = accounts[platform] | labels[platform] | {"follows": kind.name}
    return lanes


def _relay_settings(kind: str) -> type[SocialSettings]:
    model = LANES[kind]
    assert issubclass(model, SocialSettings)
    return model


def _ai_label(talk: Conversation, kind: VideoKind, platform: str, account: Table) -> Table:
    """Return the keys that label a generated video as such."""
    if not recipe(kind.recipe).get("synthetic_media"):
        return {}
    if account["kind"] not in _RELAYS or platform in _relay_settings(account["kind"]).ai_labels:
        return {"synthetic_media": True}
    name = PLATFORMS[platform].name
    question = f"{_RELAYS[account['kind']]} can set no AI label on {name}. Post there without one?"
    if not talk.confirm(f"{platform}.unlabelled", question, default=False):
        raise NeedsPerson(f"Then take {name} out of the answer that says where these videos go.")
    return {"synthetic_media": True, "allow_unlabelled": True}


class _Connector:
    """Finds the account on each platform. All that need a relay share one."""

    def __init__(self, talk: Conversation, draft: Draft, platforms: list[str]) -> None:
        self._talk, self._draft, self._platforms = talk, draft, platforms

    def connect(self, platform: str) -> Table:
        """Return the keys of a lane to the account on this platform, once it has answered."""
        is_direct = platform == "youtube" and self._reaches_youtube_directly()
        lane = google.youtube_lane(self._talk, self._draft) if is_direct else self._through_the_relay(platform)
        while True:
            try:
                self._talk.tell(f"{PLATFORMS[platform].name}: {self._diagnose(lane)}.")
                return lane
            except MissingSetting as missing:
                put(lane, missing.key, self._ask_for(missing, platform))

    def _reaches_youtube_directly(self) -> bool:
        if self._talk.recall("google-file") == google.CLIENT_FILE and self._talk.recall("youtube") is None:
            return True
        return self._talk.choose("youtube", "How should it reach YouTube?", _WAYS_TO_YOUTUBE) == "directly"

    def _through_the_relay(self, platform: str) -> Table:
        return self._relay | {"platform": platform, "privacy": "public"}

    @cached_property
    def _relay(self) -> Table:
        talk = self._talk
        kind = talk.choose("relay", "Which relay posts for you?", _RELAYS)
        fields, relay = _relay_settings(kind).model_fields, {"kind": kind}
        if kind == "postiz" or talk.recall(f"{kind}.url"):
            url = talk.ask(f"{kind}.url", "The address of its API:", service_address, fields["url"].default)
            if url != fields["url"].default:
                relay["url"] = url

        def check_key() -> None:
            try:
                self._diagnose(relay | {"platform": self._platforms[-1], "privacy": "public"})
            except MissingSetting:
                return  # The key was accepted.

        talk.secret(fields["key_env"].default, f"Your {_RELAYS[kind]} key:", check_key)
        return relay

    def _diagnose(self, lane: Table) -> str:
        with self._draft.app(lanes={"main": lane | {"slots": "asap"}}) as app:
            return retry(app.lanes["main"].adapter.diagnose, app.clock)

    def _ask_for(self, missing: MissingSetting, platform: str) -> str:
        name, what = f"{platform}.{missing.key[-1]}", f"{PLATFORMS[platform].name} {missing.what}"
        if len(missing.choices) == 1:
            return next(iter(missing.choices))
        if missing.choices:
            choices = {value: f"{title} ({value})" for value, title in missing.choices.items()}
            return self._talk.choose(name, f"Which {what}?", choices)
        if missing.key[0] != "options":
            raise missing
        return self._talk.ask(name, f"The id of your {what}:")
