"""CSV as spreadsheets save it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.model.failures import Misconfigured, NeedsPerson, Transient
from sheets.cells.columns import MAX_CELL, Headers
from sheets.tables import csv as csv_table
from sheets.tables import csv_text
from sheets.tables.base import Change
from sheets.tables.csv import CsvTable
from sheets.tables.csv_text import CsvText
from tests.support.project import Project

HEADER = "topic,row_id,status,url,note\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "topics.csv"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, [])
    project.table["sheet"] = {"file": "topics.csv"}
    return project


def table_of(path, data, encoding="utf-8"):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return CsvTable(path, encoding, Headers({}))


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("encoding", "mark", "ending"),
    [
        ("utf-8", "", "\n"),
        ("utf-8", "\ufeff", "\r\n"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\r"),
        ("cp1252", "", "\r\n"),
    ],
)
def test_a_dialect_is_read_and_written_back_byte_for_byte(path, separator, encoding, mark, ending):
    def file(status):
        lines = ["Plan: a, b; c", "", "topic~status~mine", f'"Café, ""au"" lait;\nmoss"~{status}~ 007 ', '"Ferns"~~"x"']
        return (mark + ending.join(lines).replace("~", separator)).encode(encoding)

    table = table_of(path, file("unused"), "utf-8" if mark else encoding)
    assert [cells[0] for cells in table.read().grid[3:]] == ['Café, "au" lait;\nmoss', "Ferns"]
    table.write(Change({3: {1: "claimed"}}))
    assert path.read_bytes() == file("claimed")


cells = st.text(",;\"' \n\r=+-a1é", max_size=6)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=3), cells, st.integers(0, 4))
def test_any_text_reads_back_and_disturbs_no_other_cell(rows, value, column):
    file = io.StringIO(newline="")
    csv.writer(file).writerows([["topic", "status", "mine"], *rows])
    before = CsvText.parse(file.getvalue(), Headers({}))
    after = CsvText.parse(before.changed({1: {column: value}}, None), Headers({}))
    expected = before.grid[1] + [""] * (column - 2)
    expected[column] = value
    assert after.grid[1] == expected and after.records[2:] == before.records[2:]


@pytest.mark.parametrize(
    "text", ["+5 tips", "=see log", "-aB3dE5fG7h", "@a", "\t=1", "3-4", "007", "12e999", "May 4", "$5"]
)
def test_what_a_spreadsheet_would_convert_is_written_as_text(path, text):
    table = table_of(path, "topic,note\nMoss,\n")
    table.read()
    table.write(Change({1: {1: text}}, renders=[[text]]))
    for file, place in ((path, 1), (path.with_name("topics.renders.csv"), 0)):
        assert list(csv.reader(file.read_text("utf-8-sig").splitlines()))[place][place] == f"'{text}"
    assert table.read().grid[1][1] == text


def test_a_single_column_keeps_its_commas(path):
    assert table_of(path, "topic\nMoss, ferns and ivy\n").read().grid[1] == ["Moss, ferns and ivy"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("topic\nCafé\n".encode("cp1252"), r"Line 2 .* encoding = "),
        ("topic\nMoss\n".encode("utf-16-le"), "encoding = "),
        ("topic\nMo\0ss\n", "Line 2 .* NUL"),
        (b"PK\x03\x04", "workbook"),
        ('topic,status\n"Moss,unused\nFerns,unused\n', "line 2 opens a quotation mark"),
        ("topic,status\n" + "x" * (MAX_CELL + 1), "line 2 has a cell of over 50,000"),
        ("topic\n" + "x\n" * 101, "more than 100 rows"),
        ("x" * (2 << 20), "over 1 MiB"),
    ],
    ids=["code page", "unmarked UTF-16", "NUL", "workbook", "open quote", "cell", "rows", "bytes"],
)
def test_a_file_that_cannot_be_read_for_certain_is_refused_with_the_cause(path, monkeypatch, data, words):
    monkeypatch.setattr(csv_text, "MAX_ROWS", 100)
    monkeypatch.setattr(csv_table, "MAX_BYTES", 1 << 20)
    with pytest.raises(NeedsPerson, match=words):
        table_of(path, data).read()


def test_a_missing_or_emptied_file_is_not_an_empty_queue(project, path):
    with pytest.raises(Misconfigured, match="no file"):
        project.create()
    path.write_text(HEADER + "Moss\n")
    project.create()
    project.chat.texts.clear()
    path.write_text("")
    with pytest.raises(Misconfigured, match="no column"):
        project.create()
    assert not project.told("empty")


def test_a_save_between_our_read_and_write_is_kept(project, path, monkeypatch):
    path.write_text(HEADER + "Moss,t1\n")
    write, saves = CsvTable.write, [HEADER + "Ferns,t2,hold\nMoss,t1\n"]

    def editor_first(table, change, echo=()):
        if change.cells and saves:
            path.write_text(saves.pop())
        return write(table, change, echo)

    monkeypatch.setattr(CsvTable, "write", editor_first)
    assert project.cycle().public() == ["Moss"]
    assert path.read_text() == HEADER + f"Ferns,t2,hold\nMoss,t1,used,https://youtu.be/{project.channel.videos[0].id}\n"


@pytest.mark.parametrize("row", ["Moss,t1\n", "Moss\n"])
def test_an_old_copy_saved_over_the_file_republishes_nothing(project, path, row):
    for _ in range(2):
        path.write_text(HEADER + row)
        project.cycle()
    assert project.uploaded() == ["Moss"] and "[sheetcast]" in path.read_text()


def test_an_old_copy_saved_with_a_typo_mended_republishes_nothing(project, path):
    for topic in ("Ivy on wals", "Ivy on walls"):
        path.write_text(f"{HEADER}{topic}\n")
        project.cycle()
    assert project.uploaded() == ["Ivy on wals"] and "older than your last changes" in path.read_text()


def test_a_new_list_saved_over_the_file_goes_out_unasked(project, path):
    for topic in ("Ivy on Monday", "Ivy on Tuesday"):
        path.write_text(f"{HEADER}{topic}\n")
        project.cycle()
    assert project.uploaded() == ["Ivy on Monday", "Ivy on Tuesday"]


def test_an_old_copy_lifts_no_hold(project, path):
    path.write_text(HEADER + "Moss,t1\nIvy,t2\n")
    project.create()
    old = path.read_text()
    path.write_text(old.replace("t2,claimed", "t2,hold"))
    project.publish()
    path.write_text(old)
    assert project.cycle().public() == ["Moss"] and project.told("has been restored")


def test_setup_adds_columns_in_the_files_dialect_and_holds_its_past(project, path):
    path.write_bytes(b"\xef\xbb\xbftopic;mine\r\nOld;1,5\r\n")
    project.set_up()
    path.write_bytes(path.read_bytes() + b"Moss\r\n")
    assert project.cycle().public() == ["Moss"]
    assert path.read_bytes().startswith(b"\xef\xbb\xbftopic;mine;row_id;status;url;note\r\nOld;1,5;r")
    assert ";Moss;main;out;" in path.with_name("topics.renders.csv").read_text()


def test_a_renderers_garbage_does_not_spoil_the_file(project, path):
    def fail(job):
        raise Transient("bad\0byte")

    path.write_text(HEADER + "Moss\n")
    project.renderer.during = fail
    project.create()
    project.renderer.during = lambda job: None
    assert project.cycle().public() == ["Moss"]


def test_a_renders_file_that_cannot_be_replaced_stops_nothing(project, path):
    path.write_text(HEADER + "Moss\n")
    project.create()
    path.with_name("topics.renders.csv").unlink()
    path.with_name("topics.renders.csv").mkdir()
    assert project.cycle().public() == ["Moss"]


@pytest.mark.parametrize("later", ["", 't900,"Ivy, oak",hold\n', 't900,"Ivy,hold\n'])
@pytest.mark.parametrize("rows_below", [5, 1000])
def test_a_stray_quotation_mark_is_pointed_at(path, later, rows_below):
    row = f"t1,{'moss ' * 15},hold\n"
    text = "row_id,topic,status\n" + row * 135 + 't135,"Ferns,hold\n' + row * rows_below + later
    with pytest.raises(NeedsPerson, match="line 137 opens a quotation mark"):
        table_of(path, text).read()


@pytest.mark.parametrize("commas", [csv_text.MAX_COLUMNS, csv_text.MAX_ROW_TEXT + 5])
def test_a_row_with_too_many_columns_is_refused(path, commas):
    with pytest.raises(NeedsPerson, match="line 2 has more than 18,278 columns"):
        table_of(path, "topic,status\n" + "," * commas).read()


def test_a_header_that_was_sorted_far_down_is_found(path):
    text = "Ferns, ivy, oak;hold\n" * 20_000 + "the topic;\ntopic;status\nYew;\n"
    assert Headers({}).layout(table_of(path, text).read().grid).header_row == 20_001


def test_a_persons_file_under_the_name_of_one_of_our_tabs_is_left_alone(project, path):
    theirs, archive = path.with_name("topics.published.csv"), "row_id,topic,status\nold,Ivy,used\n"
    theirs.write_text(archive)
    path.write_text(HEADER + "Moss\n")
    project.cycle(2)
    assert theirs.read_text() == archive
    (ours,) = path.parent.glob("topics.published-*.csv")
    assert "Moss" in ours.read_text(encoding="utf-8-sig")
