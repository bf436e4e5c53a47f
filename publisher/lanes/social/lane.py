"""The work that the relays and Instagram share: choosing the account, taking a person's link, and following a post."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Generic, TypeVar

from core.clock import Clock
from core.media.remux import as_mp4
from core.model.failures import Failure, Misconfigured, MissingSetting, NeedsPerson, Unknown, Wait
from core.model.posted import Counts
from publisher.lanes.base import Receipt, Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Countable, DirectLane
from publisher.lanes.social.api import LooseJson, SocialApi
from publisher.lanes.social.settings import NOT_CHOSEN, SocialSettings

SettingsT = TypeVar("SettingsT", bound=SocialSettings)
# After this a person is told, because some relays never say that they have lost a post.
_USUAL_TIME_TO_POST = timedelta(hours=1)
# Blotato calls a post that it has lost "in progress" for ever, and a person can't cancel one there or on Upload-Post.
_LONGEST_TIME_IN_A_QUEUE = timedelta(days=3)
_SPARE_FAILED_COUNTS = 3


class SocialLane(DirectLane, Countable, Generic[SettingsT]):
    """A lane to one account, through a relay or straight to Instagram."""

    has_review = False

    def __init__(self, settings: SettingsT, clock: Clock, api_class: type[SocialApi] = SocialApi) -> None:
        super().__init__(clock, settings.timeout)
        self.settings = settings
        self.api = api_class(settings, clock)
        self.platform = settings.limits.name

    @abstractmethod
    def follow(self, ref: Ref) -> RemoteStatus:
        """Ask for the state of a post that has the service's own id."""

    @abstractmethod
    def count(self, ref: Ref) -> Counts:
        """Ask for one post's views, likes and comments."""

    def converted(self, file: Path, scratch: Callable[[], Path]) -> Path:
        return as_mp4(file, scratch, plain=self.settings.limits.plain_mp4)

    def parse_id(self, text: str) -> str:
        """Return a link as its own id. No relay can look a link up, so it is taken on the person's word."""
        link = text.strip()
        if not self.settings.limits.is_post(link):
            raise Misconfigured(f"That is no link to one post on {self.platform}. Open the post, and copy its link.")
        return link if "://" in link else f"https://{link}"

    def look(self, ref: Ref) -> RemoteStatus:
        if is_link(ref):
            return RemoteStatus(ref.id, Stage.LIVE, url=ref.id)
        return self.follow(ref)

    def counts(self, refs: Sequence[Ref]) -> Mapping[str, Counts]:
        """Count the posts one by one, until a limit is spent or most calls fail. Keep what was counted by then."""
        found: dict[str, Counts] = {}
        failures = []
        for ref in refs:
            try:
                counts = self.count(ref)
            except Failure as failure:
                failures.append(failure)
                if isinstance(failure, Wait) or len(failures) > len(found) + _SPARE_FAILED_COUNTS:
                    break
                continue
            if counts != Counts():
                found[ref.id] = counts
        if failures and not found:
            raise failures[0]
        return found

    def not_connected(self, reachable: Mapping[str, str]) -> NeedsPerson:
        """Return the failure for an account that the key doesn't reach. `reachable` names those that it does, by id."""
        setting = self.settings.account_key
        account = getattr(self.settings, setting)
        if reachable:
            choices = ", or ".join(f'{setting} = "{name}" ({who})' for name, who in reachable.items())
            advice = f"Put the right one in the lane's settings: {choices}."
        else:
            advice = f"Connect the {self.platform} account in {self.settings.service}, or check the key."
        if account.startswith(NOT_CHOSEN):
            return MissingSetting(advice, what="account", key=(setting,), choices=reachable)
        return NeedsPerson(f'This key reaches no {self.platform} account as {setting} "{account}". {advice}')

    def no_board(self, option: str, boards: LooseJson) -> NeedsPerson:
        """Return the failure for a lane to Pinterest that names no board, with any that the relay lists."""
        return self.no_option("board", option, boards)

    def no_option(self, what: str, option: str, listed: LooseJson) -> NeedsPerson:
        """Return the failure for a lane whose `options` name no page or board, with any that the relay lists."""
        names = {each["id"].text: each["name"].text for each in listed}
        choices = ", or ".join(f'{option} = "{value}" ({name})' for value, name in names.items())
        advice = f"Put the id of the {self.platform} {what} in the lane's `options`: {choices or option}."
        return MissingSetting(advice, what=what, key=("options", option), choices=names)

    def ignores_privacy(self, remedy: str) -> NeedsPerson:
        """Return the failure for a connection that would show a private post to everyone."""
        return NeedsPerson(
            "This connection to TikTok can't post privately: it would go out public, so it is not sent. "
            f"{remedy}, or make the privacy public."
        )

    def receipt(self, remote_id: LooseJson, answer: LooseJson) -> Receipt:
        if not remote_id.text:
            raise Unknown(f"{self.api.name} answered without the post's id.", raw=answer.raw)
        return Receipt(remote_id.text, "", answer.raw)

    def is_overdue(self, ref: Ref) -> bool:
        return ref.sealed_at is None or self.clock.now() - ref.sealed_at > self.timeout + _USUAL_TIME_TO_POST

    def is_private(self, ref: Ref) -> bool:
        return (ref.privacy or self.settings.privacy) == "private"

    def queued(self, ref: Ref, answer: LooseJson, advice: str = "") -> RemoteStatus:
        """Return the status of a post that the relay says it will still send."""
        if not self.is_overdue(ref):
            return RemoteStatus(ref.id, Stage.PROCESSING, f"{self.api.name} is posting it.", answer.raw, is_queued=True)
        detail = f"{self.api.name} is late with it and may still post it, so don't post it yourself. {advice}"
        return RemoteStatus(ref.id, Stage.DOUBTFUL, detail.strip(), answer.raw, is_queued=True)

    def in_progress(self, ref: Ref, answer: LooseJson) -> RemoteStatus:
        """Return the status of a post that the relay is working on, which is believed for some days."""
        if ref.sealed_at and self.clock.now() - ref.sealed_at > _LONGEST_TIME_IN_A_QUEUE:
            return self.doubtful(ref, answer, f"{self.api.name} took it days ago, and has not said that it is out.")
        return self.queued(ref, answer)

    def not_listed(self, ref: Ref, answer: LooseJson) -> RemoteStatus:
        """Return the status of a post that the relay accepted, and now says nothing of."""
        if self.is_overdue(ref):
            why = f"{self.api.name} took it over an hour ago, and has not said that it is out."
            return self.doubtful(ref, answer, why)
        return RemoteStatus(ref.id, Stage.PROCESSING, f"{self.api.name} is posting it.", answer.raw)

    def doubtful(self, ref: Ref, answer: LooseJson, why: str) -> RemoteStatus:
        return RemoteStatus(ref.id, Stage.DOUBTFUL, f"{why} Look for it on {self.platform}.", answer.raw)

    def in_inbox(self, ref: Ref, answer: LooseJson) -> RemoteStatus:
        why = "It went to the inbox of the TikTok app, and is not out until someone posts it from there."
        return RemoteStatus(ref.id, Stage.DOUBTFUL, why, answer.raw)


def is_link(ref: Ref) -> bool:
    """Tell whether a post is known only by a link, which the service can't be asked about."""
    return "://" in ref.id
