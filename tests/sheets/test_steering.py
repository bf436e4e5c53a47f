"""The ledger wins on what has happened, and people on what hasn't."""

import pytest

from core.model.failures import Transient
from sheets.cells.columns import MAX_CELL
from tests.fakes.workbook import Cell
from tests.sheets.helpers import renders, sync
from tests.support.project import topics


@pytest.fixture
def rendered(start):
    project = start(topics("Moss", title=[""]))
    project.create()
    return project


@pytest.mark.parametrize("word", ["hold", "draft"])
def test_a_persons_word_stops_a_release_until_it_is_taken_back(rendered, word):
    rendered.type("Moss", "status", word)
    assert rendered.cycle().uploaded() == [] and rendered.status("Moss") == word
    assert word in renders(rendered)[1][0]["reason"]
    rendered.type("Moss", "status", "unused")
    assert rendered.cycle().public() == rendered.renderer.rendered == ["Moss"]


def test_a_deleted_row_stops_a_release_until_it_is_back(rendered):
    cells = rendered.tab.grid[1]
    rendered.tab.delete_row(2)
    assert rendered.cycle().uploaded() == [] and "no longer in the sheet" in renders(rendered)[1][0]["reason"]
    rendered.tab.append(cells)
    assert rendered.cycle().public() == ["Moss"]


def test_a_title_edited_after_the_render_counts(rendered):
    rendered.type("Moss", "title", "Better")
    assert rendered.cycle().public() == ["Better"]


@pytest.mark.parametrize(("word", "renders_made"), [("redo", ["Moss", "Lichen"]), ("keep", ["Moss"])])
def test_a_topic_changed_after_the_render_waits_for_redo_or_keep(rendered, word, renders_made):
    rendered.type("Moss", "topic", "Lichen")
    assert rendered.cycle().uploaded() == [] and word in rendered.row("Lichen")["note"]
    rendered.type("Lichen", "status", word)
    assert rendered.cycle().public() == ["Lichen"] and rendered.renderer.rendered == renders_made
    assert rendered.row("Lichen")["note"] == ""


def test_redo_works_at_once_on_a_row_that_was_marked_used(rendered):
    rendered.type("Moss", "status", "used")
    sync(rendered)
    rendered.type("Moss", "status", "redo")
    rendered.create()
    assert rendered.renderer.rendered == ["Moss", "Moss"]


def test_keep_without_a_render_says_what_to_type(start):
    project = start([["topic", "status"], ["Moss", "keep"]]).cycle()
    assert project.renderer.rendered == [] and "Type unused" in project.row("Moss")["note"]


@pytest.mark.parametrize("word", ["unused", "", "redo", "claimed"])
def test_a_published_row_set_back_returns_to_used(rendered, word):
    rendered.publish()
    url = rendered.row("Moss")["url"]
    rendered.type("Moss", "status", word)
    rendered.type("Moss", "url", "")
    row = rendered.cycle().row("Moss")
    assert rendered.uploaded() == ["Moss"] and (row["status"], row["url"]) == ("used", url)
    assert "already gone out" in row["note"]


@pytest.mark.parametrize("link", ["https://youtu.be/abc", Cell("watch", link="https://youtu.be/abc")])
@pytest.mark.parametrize("after_render", [False, True])
def test_a_link_in_url_counts_as_used(start, link, after_render):
    project = start(topics("Moss"))
    project.create(limit=int(after_render))
    project.type("Moss", "url", link)
    assert project.cycle().uploaded() == [] and project.status("Moss") == "used"
    assert link in project.tab.grid[1]


@pytest.mark.parametrize(("given", "cleared"), [(True, False), ("Yes", "")])
def test_redo_clears_the_approval(start, given, cleared):
    project = start(topics("Moss", approved=[cleared])).cycle()
    assert project.uploaded() == [] and "Tick approved" in project.row("Moss")["note"]
    project.type("Moss", "approved", given)
    project.type("Moss", "status", "redo")
    project.cycle()
    assert (project.uploaded(), project.renderer.rendered) == ([], ["Moss", "Moss"])
    assert project.tab.at(1, 3) == cleared
    project.type("Moss", "approved", given)
    assert project.cycle().public() == ["Moss"]


def test_a_formula_and_a_note_typed_during_the_render_survive(start):
    formula = Cell("4", formula="=LEN(B2)")
    project = start(topics("Moss", length=[formula], approved=[False]))
    project.renderer.during = lambda job: project.type("Moss", "note", "ask Ana")
    project.cycle()
    assert project.row("Moss")["note"] == "ask Ana [sheetcast] Tick approved to release it. [end]"
    project.type("Moss", "approved", True)
    assert project.cycle().row("Moss")["note"] == "ask Ana" and project.tab.at(1, 3) == formula


def test_a_full_note_cell_blocks_no_write(start):
    project = start(topics("#N/A", "Moss", note=["x" * MAX_CELL, ""])).cycle()
    assert project.public() == ["Moss"] and project.row("#N/A")["note"] == "x" * MAX_CELL


@pytest.mark.parametrize("word", ["redo", "unused"])
def test_a_failed_row_is_tried_again_when_asked(start, word):
    def fail(job):
        raise Transient("no light")

    project = start(topics("Moss"))
    project.renderer.during = fail
    project.cycle(3)
    assert project.status("Moss") == "failed" and "redo" in project.row("Moss")["note"]
    project.renderer.during = lambda job: None
    project.type("Moss", "status", word)
    assert project.cycle().public() == ["Moss"]


@pytest.mark.parametrize("word", ["unused", "used"])
def test_a_copy_with_its_id_is_held_and_the_rest_go_on(rendered, word):
    rendered.publish()
    rendered.tab.append(["t1", "Cacti", word], ["t2", "Ivy"])
    assert rendered.cycle().public() == ["Ivy", "Moss"] and "Rows 2 and 3" in rendered.row("Cacti")["note"]
    rendered.type("Cacti", "row_id", "")
    rendered.type("Cacti", "status", "")
    assert rendered.cycle().public() == ["Cacti", "Ivy", "Moss"]


def test_of_two_new_rows_with_one_id_neither_is_guessed(start):
    project = start([*topics("Moss"), ["t1", "Ferns"]]).cycle()
    assert project.renderer.rendered == [] and all("same row_id" in row["note"] for row in project.rows())


def test_a_taken_id_under_another_topic_is_held(rendered):
    rendered.publish()
    rendered.tab.grid[1] = ["t1", "Cacti", "unused"]
    assert rendered.cycle().uploaded() == ["Moss"]
    assert rendered.status("Cacti") == "unused" and 'belongs to "Moss"' in rendered.row("Cacti")["note"]


@pytest.mark.parametrize(("column", "text"), [("row_id", "2"), ("status", "unused")])
def test_a_formula_in_a_cell_of_ours_is_held_and_kept(start, column, text):
    project, formula = start(topics("Moss", "Ferns")), Cell(text, formula="=A9")
    project.type("Moss", column, formula)
    assert project.cycle().public() == ["Ferns"]
    assert "formula" in project.row("Moss")["note"] and formula in project.tab.grid[1]


@pytest.mark.parametrize(("allowed", "videos"), [(False, 1), (True, 2)])
def test_identical_rows_go_out_once_unless_repeats_are_allowed(start, allowed, videos):
    project = start(topics("Moss", "Moss"), sheet={"allow_repeats": allowed}).cycle(2)
    assert len(project.public()) == videos
    assert ("the same as" in project.rows()[1]["note"]) is not allowed


def test_a_row_like_one_in_the_archive_is_held(start):
    project = start([["topic", "status"], ["Moss", ""], ["Moss", "used"]]).cycle()
    assert project.uploaded() == [] and "the same as" in project.rows()[0]["note"]


def test_a_row_that_lost_its_id_is_told_which_it_had(rendered):
    rendered.tab.grid[1] = ["", "Moss"]
    assert rendered.cycle().uploaded() == [] and "put t1 in its row_id" in rendered.row("Moss")["note"]
    rendered.type("Moss", "row_id", "t1")
    assert rendered.cycle().public() == rendered.renderer.rendered == ["Moss"]


def test_a_claim_by_another_tool_is_told_once_and_its_note_goes_with_it(start):
    project = start(topics("Moss"))
    project.type("Moss", "status", "claimed")
    project.cycle(), project.clock.advance(days=2), project.cycle()
    assert len(project.told("Another tool")) == 1
    project.type("Moss", "status", "used")
    assert project.cycle().row("Moss")["note"] == ""


def test_a_link_that_is_replaced_is_told_until_ours_is_back(start):
    project = start(topics("Moss")).cycle()
    ours = project.row("Moss")["url"]
    project.type("Moss", "url", "https://youtu.be/theirvideo1")
    assert len(project.cycle(2).told("Another tool")) == 1 and project.watch().trouble
    project.type("Moss", "url", f"https://youtu.be/theirvideo1 {ours}")
    assert project.cycle().row("Moss")["note"] == "" and not project.watch().trouble


def test_private_typed_on_a_video_of_any_age_is_answered(start):
    project = start(topics("Moss", privacy=[""])).cycle(2)
    project.clock.advance(days=400)
    project.type("Moss", "privacy", "private")
    assert "Type update" in project.cycle().row("Moss")["note"]


def test_a_held_row_is_told_anew_when_it_is_held_for_another_reason(start):
    project = start(topics("Moss", lanes=["nowhere"], title=["a < b"])).cycle(2)
    project.type("Moss", "lanes", "")
    assert len(project.cycle(2).told("Moss")) == 2
