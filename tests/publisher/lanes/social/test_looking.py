"""`doctor`, `audit` and `rebuild` on these lanes."""

import pytest

from core.model.failures import NeedsPerson
from core.model.states import IntentState
from publisher.lanes import LANES
from sheetcast.commands import repair as repair_commands
from tests.publisher.scenes import lose_ledger, rebuild
from tests.support.social import KINDS


def diagnosis(project):
    with project.worker() as app:
        try:
            return app.lane(None).adapter.diagnose()
        except NeedsPerson as failure:
            return f"FIX {failure}"


@pytest.mark.parametrize("kind", KINDS)
def test_doctor_lists_the_accounts_for_a_lane_that_names_none_and_changes_nothing(social, kind):
    project, service = social(kind)
    assert "as garden" in diagnosis(project)
    lane = project.table["lanes"]["main"]
    del lane[service.account_key]
    lane |= LANES[kind].stand_ins(lane)
    assert f'{service.account_key} = "42" (garden)' in diagnosis(project)
    assert not [call for call in project.calls(kind) if call.mutates]


@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_right_account_on_another_platform_is_the_wrong_one(social, kind):
    project, service = social(kind)
    service.platform = "x"
    assert diagnosis(project).startswith("FIX This key reaches no TikTok account")


@pytest.mark.parametrize("key", ["", "two words"])
def test_a_missing_or_garbled_key_names_its_variable(social, monkeypatch, key):
    project, service = social("postiz")
    monkeypatch.setenv(service.variable, key)
    assert diagnosis(project).startswith(f"FIX Set the environment variable {service.variable}")


def test_facebook_needs_its_page(social):
    project, _ = social("blotato", platform="facebook")
    assert 'pageId = "77" (Garden Page)' in diagnosis(project)


def test_audit_and_rebuild_say_what_they_cannot_know(social, capsys):
    project, _ = social("blotato")
    with project.worker() as app:
        assert repair_commands.audit(app, None, as_json=False, fix=False, retitle=False, yes=False) == 0
    assert "main: not compared" in capsys.readouterr().out
    rebuild(project)
    assert "main can't be searched" in capsys.readouterr().out


def test_after_a_rebuild_a_row_that_failed_on_one_lane_is_doubted_on_the_other(social):
    project, service = social("instagram", "Fern")
    project.table["lanes"]["shop"] = {"kind": "folder", "slots": "asap"}
    project.tab.append({"row_id": "t2", "topic": "Moss", "status": "failed"})
    project.configure(default_lanes=["main", "shop"])
    lose_ledger(project)
    rebuild(project)
    assert project.intent("t2").state is IntentState.UNCERTAIN
    project.type("Moss", "status", "redo")
    project.cycle(2)
    assert not service.jobs
