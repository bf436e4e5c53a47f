"""What these lanes do alike: pick the account, ready the file, take a person's link, and read a relay's silence."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Generic, TypeVar

from core.clock import Clock
from core.media.remux import as_mp4
from core.model.failures import Failure, Misconfigured, NeedsPerson, Unknown, Wait
from core.model.posted import Counts
from publisher.lanes.base import Receipt, Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Countable, DirectLane
from publisher.lanes.social.api import Api
from publisher.lanes.social.reply import Reply
from publisher.lanes.social.settings import NOT_CHOSEN, SocialSettings

S = TypeVar("S", bound=SocialSettings)
PATIENCE = timedelta(hours=1)
"""How long a relay may take over a post or its link. Some never say that they have lost one."""


class SocialLane(DirectLane, Countable, Generic[S]):
    has_review = False

    def __init__(self, settings: S, clock: Clock, api: type[Api] = Api) -> None:
        super().__init__(clock, settings.timeout)
        self.settings, self.api, self.platform = settings, api(settings, clock), settings.limits.name

    @abstractmethod
    def follow(self, ref: Ref) -> RemoteStatus:
        """How a post stands that has the service's own id."""

    @abstractmethod
    def count(self, ref: Ref) -> Counts: ...

    def converted(self, file: Path, scratch: Callable[[], Path]) -> Path:
        return as_mp4(file, scratch, plain=self.settings.limits.plain_mp4)

    def parse_id(self, text: str) -> str:
        """A link is its own id. No relay can look one up, so it is taken on the person's word."""
        if not self.settings.limits.is_post(link := text.strip()):
            raise Misconfigured(f"That is no link to one post on {self.platform}. Open the post, and copy its link.")
        return link if "://" in link else f"https://{link}"

    def look(self, ref: Ref) -> RemoteStatus:
        return RemoteStatus(ref.id, Stage.LIVE, url=ref.id) if is_link(ref) else self.follow(ref)

    def counts(self, refs: Sequence[Ref]) -> Mapping[str, Counts]:
        """Each costs a call, so what was counted before a limit is kept. One post's trouble stops no other."""
        found: dict[str, Counts] = {}
        trouble = []
        for ref in refs:
            try:
                if (counts := self.count(ref)) != Counts():
                    found[ref.id] = counts
            except Failure as failure:
                trouble.append(failure)
                if isinstance(failure, Wait) or len(trouble) > 3 + len(found):
                    break
        if trouble and not found:
            raise trouble[0]
        return found

    def not_connected(self, reachable: Mapping[str, str]) -> NeedsPerson:
        """`reachable` describes each account that the key has on this platform, by its id."""
        key, service = self.settings.account_key, self.settings.service
        ours = getattr(self.settings, key)
        wrong = (
            "" if ours.startswith(NOT_CHOSEN) else f'This key reaches no {self.platform} account as {key} "{ours}". '
        )
        if not reachable:
            return NeedsPerson(f"{wrong}Connect the {self.platform} account in {service}, or check the key.")
        choices = ", or ".join(f'{key} = "{name}" ({who})' for name, who in reachable.items())
        return NeedsPerson(f"{wrong}Put the right one in the lane's settings: {choices}.")

    def receipt(self, remote_id: Reply, reply: Reply) -> Receipt:
        if not remote_id.text:
            raise Unknown(f"{self.api.name} answered without the post's id.", raw=reply.raw)
        return Receipt(remote_id.text, "", reply.raw)

    def is_overdue(self, ref: Ref) -> bool:
        return ref.sealed_at is None or self.clock.now() - ref.sealed_at > self.timeout + PATIENCE

    def is_private(self, ref: Ref) -> bool:
        return (ref.privacy or self.settings.privacy) == "private"

    def working(self, ref: Ref, reply: Reply) -> RemoteStatus:
        if self.is_overdue(ref):
            return self.doubtful(
                ref, reply, f"{self.api.name} took it over an hour ago, and has not said that it is out."
            )
        return RemoteStatus(ref.id, Stage.PROCESSING, f"{self.api.name} is posting it.", reply.raw)

    def doubtful(self, ref: Ref, reply: Reply, why: str) -> RemoteStatus:
        return RemoteStatus(ref.id, Stage.DOUBTFUL, f"{why} Look for it on {self.platform}.", reply.raw)

    def in_inbox(self, ref: Ref, reply: Reply) -> RemoteStatus:
        why = "It went to the inbox of the TikTok app, and is not out until someone posts it from there."
        return RemoteStatus(ref.id, Stage.DOUBTFUL, why, reply.raw)


def is_link(ref: Ref) -> bool:
    return "://" in ref.id
