"""What the mirror relies on, from both tables."""

import pytest

from core.model.records import Binding
from sheets.tables.base import Change
from tests.support.project import Project

ROWS = [["topic", "status"], ["Moss", "unused"], [], ["苔の庭 🌱", "hold"]]


@pytest.fixture(params=["google", "csv"])
def table(request, tmp_path):
    project = Project(tmp_path, ROWS)
    if request.param == "csv":
        (tmp_path / "topics.csv").write_text("\n".join(map(",".join, ROWS)), encoding="utf-8")
        project.table["sheet"] = {"file": "topics.csv"}
    with project.worker() as app:
        app.table.read()
        yield app.table


def test_a_new_table_has_its_rows_and_no_past(table):
    snapshot = table.read()
    assert (snapshot.grid, snapshot.binding, snapshot.has_renders) == (ROWS, None, False)


@pytest.mark.parametrize("text", ["=see log", "+5 tips", "3-4", "007", 'a,"b"\nc', "'=x", " x"])
def test_text_reads_back_and_other_cells_stay(table, text):
    table.write(Change({1: {1: text}}))
    assert table.read().grid == [ROWS[0], ["Moss", text], *ROWS[2:]]


def test_it_grows_to_the_right(table):
    table.write(Change({1: {30: True}}))
    assert table.read().grid[1] == [*ROWS[1], *[""] * 28, "TRUE"]


@pytest.mark.parametrize("at", [2, 4])
def test_an_inserted_row_overwrites_nothing(table, at):
    table.write(Change({at: {0: "Ivy", 1: "unused"}}, insert_row=at))
    assert table.read().grid == [*ROWS[:at], ["Ivy", "unused"], *ROWS[at:]]


def test_the_binding_and_renders_are_kept_beside_the_topics(table):
    for counter in (1, 2):
        binding = Binding("ledger", table.read().identity, "seed", counter, "nonce")
        table.write(Change(binding=binding, renders=[["line"]] * 300 * counter))
    snapshot = table.read()
    assert (snapshot.grid, snapshot.binding, snapshot.has_renders) == (ROWS, binding, True)


def test_it_looks_behind_the_rows_asked_for(table):
    assert [[cell.text for cell in row] for row in table.read_details([1, 3], 1)] == [ROWS[1], ROWS[3]]


def test_further_tabs_are_written_in_the_same_call_and_then_known(table):
    assert table.read().tabs == set()
    table.write(Change(tabs={"Calendar": [["when", *"abcdefghij"], ["Monday"]]}))
    assert table.read().tabs == {"Calendar"}
    before = table.calls
    table.write(Change({1: {1: "used"}}, renders=[["line"]], tabs={"Calendar": [["when"]] * 300, "Published": []}))
    assert table.calls - before <= 1
    assert table.read().tabs == {"Calendar", "Published"}


def test_a_tab_of_the_editors_with_the_same_name_is_left_alone(tmp_path):
    project = Project(tmp_path, ROWS)
    theirs = project.book.add_tab("Calendar", [["Holidays"]])
    with project.worker() as app:
        assert app.table.read().tabs == set()
        app.table.write(Change(tabs={"Calendar": [["when"], ["Monday"]]}))
    assert theirs.rows() == [["Holidays"]] and project.book.tabs[-1].rows() == [["when"], ["Monday"]]
