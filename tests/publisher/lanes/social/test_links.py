"""`LANE_url` columns, and settling a doubt from the sheet."""

import pytest

from core.model.states import IntentState
from tests.fakes.cloud import Drop
from tests.publisher.scenes import lose_ledger, rebuild

SHOP = {"kind": "folder", "slots": ["20:00"]}
OTHER = "https://www.tiktok.com/@garden/video/5"


def with_a_later_lane(project):
    project.table["lanes"]["shop"] = SHOP
    project.configure(default_lanes=["main", "shop"])


@pytest.mark.parametrize(("typed", "stays"), [("", ""), ("tbd", ""), ("ask Kim", "ask Kim ")])
def test_the_column_gets_its_lanes_link_keeps_a_persons_text_and_changes_no_render(social, typed, stays):
    project, service = social("postiz", **{"Main URL": [""], "shop_url": [""]})
    with_a_later_lane(project)
    service.slow = True
    project.cycle()
    project.type("Moss", "Main URL", typed)
    service.finish()
    project.cycle(2)
    row = project.row("Moss")
    assert (row["main_url"], row["shop_url"], row["note"]) == (stays + service.posts[0].url, "", "")
    project.clock.go_to(20)
    project.cycle()
    row = project.row("Moss")
    assert (row["status"], row["main_url"]) == ("used", stays + service.posts[0].url)
    assert (row["shop_url"].startswith("published/moss"), project.renderer.rendered) == (True, ["Moss"])


def test_an_ignored_column_is_left_alone(social):
    project, _ = social("postiz", main_url=[""])
    project.configure(sheet={"ignore": ["main_url"]})
    project.publish()
    assert (project.status("Moss"), project.row("Moss")["main_url"]) == ("used", "")


@pytest.mark.parametrize("typed", [OTHER, "posted"])
def test_what_was_there_first_holds_that_lane(social, typed):
    project, service = social("postiz", main_url=[typed])
    project.publish()
    assert (service.jobs, "main_url is filled in" in project.row("Moss")["note"]) == ([], True)
    project.type("Moss", "main_url", "")
    project.cycle()
    assert len(service.posts) == 1


@pytest.mark.parametrize(
    ("column", "link", "is_accepted"),
    [
        ("url", f"{OTHER}?is_from_webapp=1", True),
        ("url", "vm.tiktok.com/ZM8abc/", False),
        ("main_url", f"{OTHER}?is_from_webapp=1", False),
        ("main_url", "vm.tiktok.com/ZM8abc/", True),
    ],
)
def test_a_pasted_link_settles_a_doubt_and_the_rows_other_lanes_go_on(social, column, link, is_accepted):
    project, service = social("blotato", **{column: [""]})
    with_a_later_lane(project)
    service.ending = "hidden"
    project.cloud.fail("blotato.publish", Drop(), "after", times=int(not is_accepted))
    project.cycle(2)
    assert project.told(f"paste its link into the row's {column} cell")
    project.type("Moss", column, link)
    project.cycle()
    assert (project.intent("t1").state, project.status("Moss")) == (IntentState.RELEASED, "claimed")
    project.clock.go_to(20)
    project.cycle()
    row = project.row("Moss")
    assert (row["status"], row[column].count("tiktok.com"), len(service.jobs)) == ("used", 1, 1)
    assert project.intent("t1", "shop").state is IntentState.RELEASED


def test_another_rows_link_in_the_sheet_settles_nothing(social):
    project, service = social("postiz", "Fern", main_url=[""])
    project.cycle(2)
    project.tab.append({"row_id": "t2", "topic": "Moss", "status": "unused"})
    service.ending = "hidden"
    project.cycle(2)
    project.type("Moss", "main_url", service.jobs[0].url)
    project.cycle()
    assert (project.status("Moss"), "another row's post" in project.row("Moss")["note"]) == ("claimed", True)


def test_after_a_lost_ledger_the_sheets_own_link_settles_its_lane(social):
    project, service = social("blotato")
    with_a_later_lane(project)
    project.cycle(2)
    lose_ledger(project)
    rebuild(project)
    project.cycle()
    assert (project.intent("t1").state, project.status("Moss")) == (IntentState.RELEASED, "claimed")
    assert len(service.jobs) == 1
