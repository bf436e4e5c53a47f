"""Sheets as people keep them."""

import pytest

from core.model.failures import Misconfigured
from tests.fakes.workbook import Cell
from tests.sheets.helpers import WRITE, renders, sync
from tests.support.clip import clip
from tests.support.project import topics


@pytest.mark.parametrize(
    "rows",
    [
        [["row_id", "topic", "", "", "status"], ["t1", "Moss", "x", "y"], ["t2", "Ferns"]],
        [["Spring plan"], [], ["Row ID", " Topic", "Status "], ["t1", "Moss", "Unused "], [], ["t2", "Ferns"]],
        [["Topic"], ["topic", "status"], ["Moss"], ["topic", "status"], ["Ferns"]],
    ],
    ids=["unnamed columns", "title and empty rows", "header repeated"],
)
def test_an_untidy_sheet_reads_like_a_clean_one(start, rows):
    project = start(rows).cycle()
    assert project.public() == ["Ferns", "Moss"]
    assert project.status("Moss") == project.status("Ferns") == "used"


def test_two_status_columns_stop_all_writes_and_are_both_named(start):
    project = start(topics("Moss"))
    project.tab.set(1, 8, "Status")
    project.cloud.calls.clear()
    with pytest.raises(Misconfigured, match="C and H"):
        project.create()
    assert not project.calls(WRITE)


def test_columns_are_found_again_after_a_reshuffle(start):
    project = start(topics("Moss"))
    project.create()
    project.tab.grid[:] = [
        ["Row ID", "notes", "Status ", "topic", "sheetcast", "note", "URL"],
        ["t1", "x", "claimed", "Moss"],
    ]
    project.publish()
    assert (project.status("Moss"), project.row("Moss")["notes"]) == ("used", "x")


def test_ids_stay_as_typed(start):
    ids = ["007", "7", "12e999", "13e999"]
    project = start([["row_id", "topic", "status"], *([i, f"Topic {i}"] for i in ids)], creator={"buffer": 4}).cycle()
    assert len(project.public()) == 4
    assert [row["row_id"] for row in project.rows()] == ids


@pytest.mark.parametrize("text", ["+5 repotting tips", "=see log", "-aB3dE5fG7h", "3-4"])
def test_what_we_write_stays_text(start, text):
    project = start(topics(text)).cycle()
    assert project.book.tab("Renders").at(7, 1) == text


@pytest.mark.parametrize("cell", [Cell("4/1/27 10:00", number=46391 + 10 / 24), "2027-01-04 10:00", "4 Jan 2027 10am"])
def test_publish_at_is_read_in_the_sheets_zone(start, cell):
    project = start(topics("Moss", publish_at=[cell]), time_zone="Europe/Berlin")
    project.clock.go_to(8, 59)
    assert project.cycle().public() == []
    project.clock.go_to(9)
    assert project.cycle().public() == ["Moss"]


@pytest.mark.parametrize(("text", "words"), [("03/04/2027", "unambiguous date"), ("2027-01-01 09:00", "has passed")])
def test_a_doubtful_or_missed_date_gets_a_note(start, text, words):
    project = start(topics("Moss", publish_at=[text])).cycle()
    assert project.renderer.rendered == [] and words in project.row("Moss")["note"]
    project.type("Moss", "publish_at", "")
    assert project.cycle().public() == ["Moss"] and project.row("Moss")["note"] == ""


def test_checkboxes_filled_down_are_empty_rows_and_stay_boxes(start):
    project = start(topics("Moss", "Ferns", approved=[False, True]) + [["", "", "", False]] * 200).cycle()
    assert project.public() == ["Ferns"]
    assert sum(bool(row["row_id"]) for row in project.rows()) == 2
    assert [cells[3] for cells in project.tab.grid[1:]] == [False, True] + [False] * 200


def test_a_pasted_fence_is_no_topic(start):
    project = start(topics("```", "🌱 Moss")).cycle()
    assert project.renderer.rendered == ["🌱 Moss"] and "no words" in project.row("```")["note"]


def test_unfinished_formulas_wait(start):
    project = start(topics("#N/A", "Loading...", "#1 garden myth")).cycle()
    assert project.renderer.rendered == ["#1 garden myth"]
    assert all("formula" in project.row(topic)["note"] for topic in ("#N/A", "Loading..."))


@pytest.mark.parametrize("kind", ["link", "chip"])
def test_a_labelled_link_or_chip_gives_its_target(start, kind):
    project = start(topics("Moss", file=[""]))
    file = project.cloud.drive.add("moss.mp4", clip("From Drive"))
    project.type("Moss", "file", Cell("final cut", **{kind: f"https://drive.google.com/file/d/{file.id}/view"}))
    assert project.cycle().public() == ["Moss"] and project.renderer.rendered == []


def test_a_file_name_that_sheets_took_for_an_address_stays_a_name(start):
    project = start(topics("Moss", file=[Cell("intro.mov", link="http://intro.mov/")]))
    sheet = sync(project).sheet
    assert sheet.cells.content(sheet.rows[0]).file == "intro.mov"


def test_the_renders_tab_shows_the_queue_and_a_summary(start):
    project = start(topics("Moss", "Ferns", "#N/A", "Ivy"), lane={"slots": ["09:00"]}, creator={"buffer": 2})
    project.create()
    project.clock.go_to(9)
    project.publish()
    summary, queue = renders(project)
    assert [(line["topic"], line["state"], line["slot"]) for line in queue] == [
        ("Ferns", "rendered", "2027-01-05 09:00"),
        ("Moss", "out", "2027-01-04 09:00"),
    ]
    assert queue[1]["link"] == project.row("Moss")["url"]
    assert "Ferns" in summary["Next releases"] and "#N/A" in summary["Needs a person"]
    assert "2" in summary["Topics left"] and summary["Last checked"].startswith("Mon 04 Jan 2027 09:00")


def test_a_peek_leaves_the_last_read_as_it_was(start):
    project = start(topics("Moss", url=[""]))
    with project.worker() as app:
        project.type("Moss", "url", "https://youtu.be/theirvideo1")
        app.sheet.sync()
        app.sheet.peek()
        assert app.sheet.judge_again().row("t1").word == project.status("Moss") == "used"
