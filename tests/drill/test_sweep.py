"""A sample of the drill's crashes. `make drill` makes every one."""

from itertools import cycle

import pytest

from tests.drill.chains import sweep_chain
from tests.drill.sources import sweep_source
from tests.drill.sweep import SCENES, _Changes, sweep


class FewerCommits(_Changes):
    """Counts every change to a service as a point to crash at, but only every fourth change to the ledger."""

    def __init__(self, world):
        super().__init__(world)
        self._is_chosen = cycle([False, False, False, True])

    def has_changed_something(self, service, name):
        return super().has_changed_something(service, name) and (service != "ledger" or next(self._is_chosen))


@pytest.fixture
def fewer_commits(monkeypatch):
    monkeypatch.setattr("tests.drill.sweep._Changes", FewerCommits)


# The Creator works alike for every lane, so one scene does for it.
@pytest.mark.parametrize(("scene", "victim"), [("youtube", "create"), *((scene, "publish") for scene in SCENES)])
def test_a_crash_at_any_point_leaves_one_upload_one_release_and_the_right_row(bench, scene, victim, request):
    if (scene, victim) != ("youtube", "publish"):
        request.getfixturevalue("fewer_commits")
    crashes = list(sweep(bench, scene, victim, only_after_changes=True))
    assert [finding for crash in crashes for finding in crash.findings] == []
    places = {fault for crash in crashes for fault in crash.faults}
    assert places >= {"crash (ledger)", "crash (sheets)", f"crash ({scene if victim == 'publish' else 'chat'})"}


# A folder's items take the same way as a feed's.
@pytest.mark.parametrize("kind", ["feed", "ideas"])
def test_a_crash_at_any_point_leaves_one_row_for_each_item_of_a_source(bench, kind, fewer_commits):
    crashes = list(sweep_source(bench, kind, only_after_changes=True))
    assert [finding for crash in crashes for finding in crash.findings] == []
    assert {fault for crash in crashes for fault in crash.faults} >= {"crash (ledger)", "crash (sheets)"}


def test_a_crash_at_any_point_of_a_chain_pays_again_only_for_a_call_that_was_in_flight(bench, fewer_commits):
    crashes = list(sweep_chain(bench, only_after_changes=True))
    assert [finding for crash in crashes for finding in crash.findings] == []
    assert {fault for crash in crashes for fault in crash.faults} >= {"crash (ledger)", "crash (paid service)"}
