"""Each main safeguard, and how the drill takes it out to show that its absence is noticed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from sqlalchemy import bindparam, update

from alerts.cards import CardKeeper
from core.ledger.health import Health
from core.ledger.intents import Intents
from core.ledger.outbox import Outbox
from core.ledger.releases import Releases
from core.ledger.schema import intents
from core.ledger.topics import Topics
from core.queue import buffer, comparison, slips
from core.queue.identity import Identities
from creator.pipeline import Job
from publisher.lanes.base import Outcome
from publisher.lanes.command import CommandLane
from publisher.lanes.social.blotato import BlotatoLane
from publisher.lanes.youtube.lane import YouTubeLane
from publisher.send import Driver
from sheets.safe.misplaced import Damage
from sheets.sync import SheetSync
from tests.drill import history, lasting
from tests.drill.scenes import Mix
from tests.drill.timetable import Lane
from tests.drill.world import Scene, world_on
from tests.support.project import topics


class Removal(NamedTuple):
    harm: str
    """Words from the finding that its absence must lead to."""
    patch: AbstractContextManager
    mix: Mix | None = None
    """The troubles that it guards against. Histories with these alone show the harm sooner."""
    outage: str | None = None
    """In place of a mix, the lasting trouble that it guards against."""
    story: Callable | None = None
    """In place of a mix, one order of events that random histories too seldom meet."""

    def findings(self, bench, seed):
        if self.story:
            return self.story(bench, seed)
        if self.outage:
            return lasting.play(bench, seed, outage=self.outage).findings
        return history.play(bench, seed, mix=self.mix).findings


def _crash_and_restore_a_backup(bench, seed):
    """The backup is from just before a store's checkpoint, and the worker dies just after it has submitted."""
    with world_on(bench, Scene(topics("Moss"), {"store": Lane("store")}), seed) as world:
        backups = []

        def interfere(service, name, phase):
            if (name, phase) == ("prepare", "before"):
                backups.append(bench.backup())
            if (name, phase) == ("submit", "after"):
                world.crash()

        world.run("create")
        world.interfere = interfere
        world.run("publish")
        world.interfere = lambda *_: None
        bench.restore(backups[0])
        world.clock.advance(minutes=70)
        world.run("publish")
    return list(world.judge.findings)


def _absence_as_proof(lane):
    inspect = lane.inspect

    def hasty(self, trace):
        finding = inspect(self, trace)
        return replace(finding, outcome=Outcome.NEVER_ARRIVED) if finding.outcome is Outcome.UNKNOWN else finding

    return patch.object(lane, "inspect", hasty)


def _unfenced_move(self):
    return update(intents).where(intents.c.id == bindparam("was_id")).values(self._db.held).returning(*self._columns())


def _without_signs(*signs):
    """An accident often shows more than one of the signs of a slip."""
    return patch.multiple(slips, **dict.fromkeys(signs, lambda *_: False))


def _without_remarks():
    remember = comparison.remember

    def trusting(*arguments, **options):
        seen = remember(*arguments, **options)
        return replace(seen, meant={}, has_borrowed_link=False) if seen.status == "used" else seen

    return patch.object(comparison, "remember", trusting)


def _with_a_new_key(request=Releases.request):
    def forgetful(self, asked, **options):
        request(self, asked._replace(key=f"{asked.key} {self._db.holder}"), **options)

    return patch.object(Releases, "request", forgetful)


def _without(owner, name):
    return patch.object(owner, name, lambda *_: None)


def _with_free_lapses(fail_pickup=Topics.fail_pickup):
    def forgiving(self, topic, *reasons, mine=True):
        return fail_pickup(self, topic, *reasons) if mine else topic

    return patch.object(Topics, "fail_pickup", forgiving)


def _never_stopping():
    return patch("core.model.health.ROWS_TO_STOP", 1000)


def _after(accident, *work):
    return Mix(work=work, accident=accident, platforms=["youtube"])


_TWICE = "more than once"
_ON_YOUTUBE, _IN_THE_STORE = {"platforms": ["youtube"]}, {"platforms": ["store"]}
REMOVALS = {
    "the checkpoint before the last step": Removal(
        _TWICE, patch.object(Intents, "seal", Intents.fence), Mix(["expire"], **_ON_YOUTUBE)
    ),
    "absence is not proof": Removal(_TWICE, _absence_as_proof(YouTubeLane), Mix(["expire"], **_ON_YOUTUBE)),
    "replay only on proof": Removal(_TWICE, _absence_as_proof(CommandLane), Mix(["lose", "jump"], **_IN_THE_STORE)),
    "no replay through a relay with no key": Removal(
        _TWICE, _absence_as_proof(BlotatoLane), Mix(["lose", "jump"], platforms=["blotato"])
    ),
    "lease fencing": Removal(
        _TWICE, patch.object(Intents, "_guarded_move", _unfenced_move), Mix(["freeze"], **_ON_YOUTUBE)
    ),
    "the edits of a card": Removal(
        "card", patch.object(CardKeeper, "edits", lambda self: iter(())), Mix(steering=["bot press"], **_ON_YOUTUBE)
    ),
    "the slot's stamp": Removal("share a slot", _without(Releases, "_add"), Mix()),
    "the repair of misplaced writes": Removal(
        "marked used", patch("sheets.safe.journal.find_damage", lambda *_: Damage()), Mix(work=["sort"])
    ),
    "the ledger guard": Removal(
        _TWICE,
        patch("sheets.safe.binding.check", lambda ledger, _: ledger.memos.binding()),
        Mix(["crash"], loses_ledger=True, **_ON_YOUTUBE),
    ),
    "a fresh read before a release": Removal(
        "on hold", patch.object(SheetSync, "is_fresh", lambda _: True), Mix(["freeze"], ["hold"], **_ON_YOUTUBE)
    ),
    "the alert outbox": Removal("stuck", _without(Outbox, "_insert"), Mix(["reject"], **_IN_THE_STORE)),
    "the counter raised after the checkpoint": Removal(
        _TWICE, _without(Driver, "raise_counter"), story=_crash_and_restore_a_backup
    ),
    "the memory of used rows": Removal(
        "marked used or deleted", patch("sheets.sync.record", lambda *_: None), _after("used row set back")
    ),
    "the question after many blanked statuses": Removal(
        "on hold", _without_signs("_was_emptied", "_was_set_back"), _after("status column cleared")
    ),
    "the question after a restored version": Removal(
        "was released", patch("sheets.safe.binding.went_back", lambda *_: False), _after("version restored", "hold")
    ),
    "the question after a partial sort": Removal(
        "on hold",
        _without_signs("_has_parted", "_has_moved", "_was_emptied", "_was_set_back"),
        _after("partial sort", "insert", "insert", "hold"),
    ),
    "the remark on a row that only reads used": Removal(
        "nothing says why", _without_remarks(), _after("topic typed over")
    ),
    "knowing a topic by its words": Removal(_TWICE, _without(Identities, "repeat"), _after("row pasted again")),
    "knowing a file by its hash": Removal(
        _TWICE, patch("core.queue.judge.hold_repeated_files", lambda verdicts, _: verdicts), _after("file used again")
    ),
    "the cells that a render is made from": Removal(
        "stale cut", patch("core.queue.rows.changed_cells", lambda *_: []), Mix(work=["rescript"])
    ),
    "fetching a replaced file again": Removal(
        "stale cut", patch("sheets.replaced.version_of", lambda *_: ""), Mix(work=["recut"])
    ),
    "the order of a series": Removal(
        "earlier part", patch("core.queue.judge.order_series", lambda verdicts, _: verdicts), Mix(work=["series"])
    ),
    "a follower's wait for its leader": Removal(
        "before its leader",
        patch("core.queue.row_lanes._leads", lambda *_: {}),
        Mix(platforms=["youtube", "folder"], has_follower=True),
    ),
    "a request's key": Removal("slot", _with_a_new_key(), Mix(steering=["publish now"], **_ON_YOUTUBE)),
    "the record of paid steps": Removal("paid for twice", _without(Job, "_kept"), Mix(["lose"])),
    "the limit on a renderer's failures": Removal(
        "too many tries", _never_stopping(), outage="the renderer is paid and gives nothing"
    ),
    "the limit on a destination's failures": Removal(
        "too many tries", _never_stopping(), outage="YouTube fails every video"
    ),
    "the limit on renders": Removal(
        "rendered and not out",
        patch.object(buffer._Buffers, "_is_within_limit", lambda *_: True),
        outage="upload-post can't take the videos",
    ),
    "the pickup that a lapsed claim spends": Removal(
        "killed more than", _with_free_lapses(), outage="one row gets the Creator killed"
    ),
    "the end of a problem with its cause": Removal(
        "outlived its cause", _without(Health, "record_working"), outage="YouTube's sign-in is revoked"
    ),
}


def first_catch(bench, safeguard, seeds):
    """Return the first such finding without the safeguard, in a history that is clean with it."""
    removal = REMOVALS[safeguard]
    for seed in seeds:
        with removal.patch:
            findings = [finding for finding in removal.findings(bench, seed) if removal.harm in finding[1]]
        if findings and not removal.findings(bench, seed):
            return findings[0]
    return None
