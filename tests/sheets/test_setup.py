"""Moving a sheet in."""

import copy
import tomllib

import pytest
import tomlkit

from core.model.failures import Misconfigured, NeedsPerson
from sheetcast.commands import setup as setup_command
from tests.publisher.scenes import rebuild
from tests.sheets.helpers import WRITE, before_next_write
from tests.support.project import Crash, Project, Worker, topics

THEIRS = [
    ["id", "Idea", "caption", "publishing", "YouTube URL"],
    ["1", "Old", "", "Posted", "https://youtu.be/old"],
    ["2", "Unsure", "", "done"],
    ["3", "Linked", "", "", "https://youtu.be/linked"],
    ["4", "Moss", "Soft", "pending"],
]


@pytest.fixture
def new(tmp_path, monkeypatch, capsys):
    """A project with a settings file, and `setup(**options)`, which returns what the command said."""

    def make(rows, **settings):
        project, path = Project(tmp_path, rows, **settings), tmp_path / "sheetcast.toml"

        def reloaded(*_):
            project.table = tomllib.loads(path.read_text())
            return Worker(project)

        def setup(dry_run=False, accept=False, existing="hold"):
            path.write_text(tomlkit.dumps(project.table))
            with project.worker() as app:
                assert setup_command.setup(app, dry_run=dry_run, accept=accept, existing=existing) == 0
            return " ".join(capsys.readouterr().out.split())

        monkeypatch.setattr(setup_command, "App", reloaded)
        project.setup = setup
        return project

    return make


def test_an_accepted_proposal_is_saved_and_publishes_no_archive(new):
    project = new(THEIRS)
    said = project.setup(accept=True)
    assert "'done' can mean published" in said and "Would publish 1 of 4 rows" in said
    assert project.table["sheet"]["words"] == {"unused": ["pending"], "used": ["Posted"]}
    assert project.cycle().public() == ["Moss"] and project.channel.videos[0].snippet["description"] == "Soft"
    assert project.tab.rows()[0] == [*THEIRS[0], "note", "sheetcast"]
    assert [row["publishing"] for row in project.rows()] == ["Posted", "done", "Posted", "Posted"]


def test_a_dry_run_shows_the_sheet_as_proposed_and_changes_nothing(new):
    project = new(THEIRS)
    said = project.setup(dry_run=True, accept=True)
    assert 'topic = "Idea"' in said and "up to 1 of 4 rows" in said
    assert not project.calls(WRITE) and "columns" not in (project.folder / "sheetcast.toml").read_text()


@pytest.mark.parametrize(
    ("rows", "existing", "words"),
    [
        (THEIRS, "hold", "topic column is needed"),
        ([["what"], ["Moss"]], "hold", "No column is headed"),
        ([["topic", "status", "YouTube URL"], ["Old", "", "https://youtu.be/old"]], "hold", "seem to have gone out"),
        ([["topic", "YouTube URL"], ["Old", "https://youtu.be/old"]], "unused", "seem to have gone out"),
        ([["topic", "publishing"], ["Old", "posted"]], "unused", "seem to have gone out"),
    ],
)
def test_setup_stops_where_it_would_have_to_guess(new, rows, existing, words):
    project = new(rows)
    with pytest.raises(Misconfigured, match=words):
        project.setup(existing=existing)
    assert not project.calls(WRITE)


def test_a_header_of_ours_cannot_be_given_away_without_another(tmp_path):
    with pytest.raises(Misconfigured, match="url needs one too"):
        Project(tmp_path, [], sheet={"columns": {"file": "URL"}}).settings()


@pytest.mark.parametrize(("existing", "public"), [("hold", []), ("used", []), ("unused", ["Moss"])])
def test_a_new_status_column_gives_the_old_rows_one_word(new, existing, public):
    project = new([["topic", "url"], ["Old", "https://youtu.be/old"], ["Moss", "", "", "stray remark"]])
    project.setup(existing=existing)
    assert (project.status("Old"), project.status("Moss")) == ("used", existing)
    assert project.tab.rows()[0] == ["topic", "url", "", "", "row_id", "status", "note", "sheetcast"]
    assert project.cycle().public() == public


def test_a_second_setup_changes_nothing(new):
    project = new([["topic"], ["Moss"]], lane={"approval": True})
    project.setup()
    project.tab.append(["Ferns"])
    project.create()
    before = copy.deepcopy((project.tab.grid, project.tab.styling))
    project.setup(existing="used")
    assert (project.tab.grid, project.tab.styling) == before


@pytest.mark.parametrize("phase", ["before", "after"])
@pytest.mark.parametrize("write", [1, 2, 3, 4])
def test_a_crash_half_way_republishes_nothing_and_setup_carries_on(new, write, phase):
    project = new([["topic"], ["Old"], ["Older"]])

    def die(call, now):
        if (call.name, now, len(project.calls(WRITE))) == (WRITE, phase, write):
            raise Crash

    project.cloud.hook = die
    with project.crashing() as app:
        setup_command.setup(app, dry_run=False, accept=False, existing="hold")
    project.setup()
    project.tab.append(["Moss"])
    assert project.cycle().uploaded() == ["Moss"]
    assert project.tab.rows()[0] == ["topic", "row_id", "status", "url", "note", "sheetcast"]


@pytest.mark.parametrize("crash", [False, True])
def test_a_row_inserted_under_setups_write_republishes_nothing(new, crash):
    project = new([["topic"], ["Old"], ["Older"]])

    def die(call, phase):
        raise Crash

    def editor(call):
        project.tab.insert_row(2, ["Oldest"])
        project.cloud.hook = die if crash else None

    before_next_write(project, editor)
    if crash:
        with project.worker() as app, pytest.raises(Crash):
            setup_command.setup(app, dry_run=False, accept=False, existing="hold")
        project.cloud.hook = None
        with pytest.raises(Misconfigured, match="not been set up"):
            project.create()
    project.setup()
    assert project.cycle().uploaded() == [] and {row["status"] for row in project.rows()} == {"hold"}


def looks(project, kind):
    return [request[kind] for request in project.tab.styling if kind in request]


def test_setup_leaves_a_pleasant_sheet(new):
    project = new([["Plan"], ["topic"], ["Moss"]], lane={"approval": True}, sheet={"words": {"used": "posted"}})
    project.setup()
    status, approved = (body["rule"]["condition"] for body in looks(project, "setDataValidation"))
    assert {"userEnteredValue": "posted"} in status["values"] and approved == {"type": "BOOLEAN"}
    assert project.tab.frozen == {"frozenRowCount": 2} and looks(project, "addConditionalFormatRule")
    assert [body["protectedRange"]["warningOnly"] for body in looks(project, "addProtectedRange")] == [True] * 4
    _note_width, hidden = looks(project, "updateDimensionProperties")
    assert project.tab.rows()[1][hidden["range"]["startIndex"]] == "sheetcast"


def test_the_editors_looks_are_not_replaced(new):
    project = new(topics("Moss", approved=["yes"]))
    status = {"startRowIndex": 1, "startColumnIndex": 2, "endColumnIndex": 3}
    project.tab.frozen = {"frozenRowCount": 3}
    project.tab.styling += [
        {"setDataValidation": {"range": status, "rule": {"strict": True}}},
        {"updateCells": {"start": {"rowIndex": 0, "columnIndex": 1}, "rows": [{"values": [{"note": "Ours"}]}]}},
        {"addConditionalFormatRule": {"rule": {"ranges": [status]}}},
    ]
    project.setup()
    assert project.tab.frozen == {"frozenRowCount": 3} and len(looks(project, "setDataValidation")) == 1
    assert [body["start"]["columnIndex"] for body in looks(project, "updateCells")].count(1) == 1
    assert all(body["index"] >= 1 for body in looks(project, "addConditionalFormatRule")[1:])


def test_approval_switched_on_later_gets_its_column(new):
    project = new(topics("Moss"))
    project.setup()
    project.table["lanes"]["main"]["approval"] = True
    project.setup()
    assert project.tab.rows()[0] == ["row_id", "topic", "status", "url", "note", "sheetcast", "approved"]


def test_a_typed_column_of_a_table_keeps_its_own_drop_down(new):
    project = new(topics("Moss"), lane={"approval": True})
    project.tab.make_table(status="DROPDOWN")
    project.setup()
    assert not project.tab.validation(2, "status") and project.tab.validation(2, "approved")
    assert looks(project, "addProtectedRange") and looks(project, "updateDimensionProperties")


def test_rows_behind_a_filter_get_the_drop_down_too(new):
    project = new(topics("Moss", "Ferns"))
    project.tab.filtered_out = {3}
    project.setup()
    assert project.tab.validation(3, "status") == project.tab.validation(2, "status") is not None


def test_the_drop_down_of_an_earlier_setup_learns_a_new_word(new):
    project, update = new(topics("Moss")), {"userEnteredValue": "update"}
    project.setup()
    project.tab.validation(2, "status")["condition"]["values"].remove(update)
    project.setup()
    assert update in project.tab.validation(2, "status")["condition"]["values"]


def test_an_accepted_proposal_adds_to_what_is_ignored(new):
    rows = [["topic", "status", "Category", "Channel", "Visibility"], ["Moss", "", "Gardening", "TV", "Unlisted"]]
    project = new(rows, sheet={"ignore": "Channel"})
    project.setup(accept=True)
    assert project.table["sheet"]["ignore"] == ["Channel", "Category"]
    assert [video.privacy for video in project.cycle().channel.videos] == ["unlisted"]


def test_a_column_in_use_cannot_be_ignored(tmp_path):
    with pytest.raises(Misconfigured, match="'Status', which is in use"):
        Project(tmp_path, [], sheet={"ignore": ["Status"]}).settings()


def test_a_sheet_restored_to_before_its_setup_is_rebuilt_and_repeats_nothing(new):
    project = new([["topic"], ["Moss"]])
    project.setup(existing="unused")
    project.cycle()
    project.tab.grid[:], project.book.tabs[:] = [["topic"], ["Moss"]], [project.tab]
    with pytest.raises(NeedsPerson, match="sheetcast rebuild"):
        project.setup()
    rebuild(project)
    project.tab.append(["Ivy"])
    assert project.cycle().uploaded() == ["Ivy", "Moss"]
