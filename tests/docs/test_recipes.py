"""The recipes do what they say, and the output that the pages show is what sheetcast prints."""

import pytest

from tests.docs.pages import ROOT, outputs
from tests.sheetcast.served import CHAT, OPERATOR
from tests.support.project import topics

TOPICS = ("Why moss has no roots", "How ferns unroll", "The best garden shears", "What lichen is made of")


@pytest.fixture
def project(serve):
    return serve(topics(*TOPICS, publish_at=["", "", "2027-01-08 12:00", ""]), lane={"slots": ["18:00"]}).cycle()


def shown(page):
    return outputs(ROOT / "docs" / page)


@pytest.mark.parametrize("page", ["recipes.md", "editors.md"])
def test_the_bot_answers_as_shown(project, page):
    exchanges = [block.split("\n", 1) for block in shown(page) if block.startswith("/")]
    assert exchanges
    assert [[asked, project.ask(asked)] for asked, _ in exchanges] == exchanges


@pytest.mark.parametrize(("page", "arguments"), [("lanes.md", ["slots"]), ("runbook.md", ["status", "ferns"])])
def test_a_command_begins_as_the_pages_first_output_does(project, page, arguments):
    assert project.run(*arguments).out.startswith(shown(page)[0])


def test_a_repeat_waits_until_it_has_a_date(project):
    project.ask("/publish ferns")
    project.cycle().tab.set(6, "topic", "How ferns unroll")
    assert "twice" in project.cycle().rows()[-1]["note"]
    project.tab.set(6, "publish_at", "2027-01-15")
    repeat = project.cycle().rows()[-1]
    assert (repeat["status"], repeat["note"]) == ("claimed", "")


def test_someone_who_is_taken_out_of_the_operators_is_not_obeyed(project):
    project.configure(telegram={"operators": [OPERATOR + 1]})
    project.telegram.say(CHAT, OPERATOR, "/publish ferns")
    project.poll()
    assert project.cycle().public() == []


def test_an_old_video_goes_to_a_new_lane_from_a_sheet_that_had_no_lanes_column(project):
    project.ask("/publish ferns")
    project.cycle().configure(lanes={"archive": {"kind": "folder", "path": "archive", "follows": "main"}})
    assert list(project.cycle().folder.glob("archive/*.mp4")) == []
    project.tab.set(1, len(project.tab.rows()[0]) + 1, "lanes")
    project.type("How ferns unroll", "lanes", "main, archive")
    project.type("How ferns unroll", "status", "update")
    assert len(list(project.cycle().folder.glob("archive/how-ferns*.mp4"))) == 1
    assert (project.uploaded(), project.status("How ferns unroll")) == (["How ferns unroll"], "used")
