"""Each main safeguard, and how the drill takes it out to show that its absence is noticed."""

from dataclasses import replace
from unittest.mock import patch

from sqlalchemy import bindparam, update

from core.ledger.intents import Intents
from core.ledger.outbox import Outbox
from core.ledger.releases import Releases
from core.ledger.schema import intents
from publisher.lanes.base import Outcome
from publisher.lanes.command import CommandLane
from publisher.lanes.youtube.lane import YouTubeLane
from sheets.safe.misplaced import Damage
from sheets.sync import SheetSync
from tests.drill.history import play


def _absence_as_proof(lane):
    inspect = lane.inspect

    def hasty(self, trace):
        finding = inspect(self, trace)
        return replace(finding, outcome=Outcome.NEVER_ARRIVED) if finding.outcome is Outcome.UNKNOWN else finding

    return patch.object(lane, "inspect", hasty)


def _unfenced_move(self):
    return update(intents).where(intents.c.id == bindparam("was_id")).values(self._db.held).returning(*self._columns)


# Each with words from the finding that its absence must lead to.
REMOVALS = {
    "the checkpoint before the last step": ("more than once", patch.object(Intents, "seal", Intents.fence)),
    "absence is not proof": ("more than once", _absence_as_proof(YouTubeLane)),
    "replay only on proof": ("more than once", _absence_as_proof(CommandLane)),
    "lease fencing": ("more than once", patch.object(Intents, "_move", property(_unfenced_move))),
    "the slot's stamp": ("share a slot", patch.object(Releases, "_add", lambda *_: None)),
    "the repair of misplaced writes": ("marked used", patch("sheets.safe.journal.find_damage", lambda *_: Damage())),
    "the ledger guard": ("more than once", patch("sheets.binding.check", lambda ledger, _: ledger.memos.binding())),
    "a fresh read before a release": ("on hold", patch.object(SheetSync, "fresh", SheetSync.latest)),
    "the alert outbox": ("stuck", patch.object(Outbox, "add", lambda *_: None)),
}


def first_catch(bench, safeguard, seeds):
    """The first such finding without the safeguard, in a history that is clean with it."""
    harm, removal = REMOVALS[safeguard]
    for seed in seeds:
        with removal:
            findings = [finding for finding in play(bench, seed).findings if harm in finding[1]]
        if findings and not play(bench, seed).findings:
            return findings[0]
    return None
