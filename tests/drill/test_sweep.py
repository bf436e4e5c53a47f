import pytest

from tests.drill.chains import sweep_chain
from tests.drill.sources import sweep_source
from tests.drill.sweep import SCENES, sweep


# The Creator works alike for every lane, so one scene does for it.
@pytest.mark.parametrize(("scene", "victim"), [("youtube", "create"), *((scene, "publish") for scene in SCENES)])
def test_a_crash_at_any_point_leaves_one_upload_one_release_and_the_right_row(bench, scene, victim):
    crashes = list(sweep(bench, scene, victim, only_after_changes=True))
    assert [finding for crash in crashes for finding in crash.findings] == []
    places = {fault for crash in crashes for fault in crash.faults}
    assert places >= {"crash (ledger)", "crash (sheets)", f"crash ({scene if victim == 'publish' else 'chat'})"}


# A folder's items take the same way as a feed's.
@pytest.mark.parametrize("kind", ["feed", "ideas"])
def test_a_crash_at_any_point_leaves_one_row_for_each_item_of_a_source(bench, kind):
    crashes = list(sweep_source(bench, kind, only_after_changes=True))
    assert [finding for crash in crashes for finding in crash.findings] == []
    assert {fault for crash in crashes for fault in crash.faults} >= {"crash (ledger)", "crash (sheets)"}


def test_a_crash_at_any_point_of_a_chain_pays_again_only_for_a_call_that_was_in_flight(bench):
    crashes = list(sweep_chain(bench, only_after_changes=True))
    assert [finding for crash in crashes for finding in crash.findings] == []
    assert {fault for crash in crashes for fault in crash.faults} >= {"crash (ledger)", "crash (paid service)"}
