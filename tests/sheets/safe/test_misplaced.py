"""Single cases of editing under a write. test_editor_property.py combines them at random."""

import json
import zlib

import pytest

from sheetcast.running import passes
from tests.fakes.cloud import Drop
from tests.sheets.helpers import before_next_write, deliver, sync, writes_topics
from tests.support.project import Crash, topics


@pytest.mark.parametrize("move", [lambda tab: tab.sort("topic"), lambda tab: tab.delete_row(2)], ids=["sort", "delete"])
def test_rows_moved_during_a_render_change_only_the_right_row(start, move):
    project = start([["topic", "status"], ["Old", "used"], ["Moss"], ["Ferns"], ["Ivy"]])
    project.renderer.during = lambda job: move(project.tab)
    project.create(limit=1)
    project.publish()
    assert [project.status(name) for name in ("Moss", "Ferns", "Ivy")] == ["used", "unused", "unused"]


def test_a_crash_straight_after_a_misplaced_write_is_made_good(start, ledger_url):
    project = start([*topics("Moss"), ["t2", "Ferns", "hold"]], ledger_url=ledger_url)
    project.create()

    def editor(call, phase):
        if writes_topics(call, project):
            if phase == "after":
                raise Crash
            project.tab.sort("topic")

    project.cloud.hook = editor
    with project.crashing() as app:
        passes.publish(app, app.chosen_lanes(None))
    assert project.status("Ferns") == "used"
    with project.worker() as app:
        assert app.sheet.peek().sheet.by_id["t2"].word == "hold"
    sync(project)
    assert (project.status("Moss"), project.status("Ferns"), project.row("Ferns")["url"]) == ("used", "hold", "")


@pytest.fixture
def delay():
    """Holds back the next write to the topics, and gives it to `deliver` later."""

    def hold_back(project):
        calls = []
        before_next_write(project, lambda call: calls.append(call) or Drop())
        return calls

    return hold_back


def test_an_id_that_lands_late_does_not_replace_the_one_in_use(start, delay):
    project = start(topics())
    project.tab.append({"topic": "Moss"})
    held_back = delay(project)
    project.create()
    in_use = project.row("Moss")["row_id"]
    deliver(project, *held_back)
    assert project.row("Moss")["row_id"] != in_use
    assert project.cycle().public() == ["Moss"] and project.row("Moss")["row_id"] == in_use


def test_a_claim_that_lands_late_does_not_lift_a_hold(start, delay):
    project = start(topics("Moss"))
    held_back = delay(project)
    project.create()
    project.type("Moss", "status", "hold")
    sync(project)
    deliver(project, *held_back)
    assert project.cycle().uploaded() == [] and project.status("Moss") == "hold"


def test_a_write_that_never_lands_is_forgotten(start, delay):
    project = start(topics("Moss"))
    delay(project)
    project.cycle().clock.advance(hours=2)
    sync(project)
    with project.worker() as app:
        assert app.ledger.journals.newest_first() == []


def test_a_misplaced_write_on_a_checkbox_leaves_a_checkbox(start):
    project = start([["row_id", "topic", "mine", "status"], ["t1", "Moss", True]])
    before_next_write(project, lambda call: project.tab.insert_column(1, ["new"]))
    assert project.cycle().public() == ["Moss"] and project.tab.at(1, 3) is True


def test_a_renamed_tab_is_followed(start):
    project = start(topics("Moss"))
    project.tab.rename("Ana's plan")
    project.renderer.during = lambda job: project.tab.rename("Plan!2027")
    assert project.cycle().public() == ["Moss"] and project.status("Moss") == "used"


def test_a_repair_that_lands_on_a_new_row_does_not_lend_it_the_id(start):
    project = start(topics("Moss"))
    project.tab.append({"topic": "Ferns"})
    inserts = [(2, {"topic": "Ivy"}), (3, {"topic": "Orchids"})]

    def insert(call, phase):
        if inserts and phase == "before" and writes_topics(call, project):
            project.tab.insert_row(*inserts.pop(0))

    project.cloud.hook = insert
    assert project.cycle(2).public() == ["Ferns", "Ivy", "Moss", "Orchids"]
    assert [row["topic"] for row in project.rows() if row["row_id"] == "t1"] == ["Moss"]


def test_a_repair_that_lands_on_another_empty_row_leaves_no_word_behind(start):
    project = start(topics("Moss", "Ferns"))
    moves = [lambda tab: tab.insert_row(3, []), lambda tab: tab.insert_row(3, [])]

    def editor(call, phase):
        if moves and phase == "before" and writes_topics(call, project):
            moves.pop()(project.tab)

    project.type("Moss", "status", "hold")
    project.cloud.hook = editor
    project.cycle()
    assert [row["status"] for row in project.rows()] == ["hold", "", "", "used"]


def test_two_columns_inserted_around_a_late_write_keep_none_of_it(start, delay):
    project = start(topics("Moss"))
    held_back = delay(project)
    project.create()
    project.tab.insert_column(3, ["Owner"])
    sync(project)
    deliver(project, *held_back)
    project.tab.insert_column(2, ["Season"])
    project.cycle()
    row = project.row("Moss")
    assert (row["owner"], row["season"], row["status"], row["note"]) == ("", "", "used", "")


def test_a_row_reworded_as_it_gets_its_id_goes_out(start):
    project = start(topics())
    project.tab.append({"topic": "Mos"})
    before_next_write(project, lambda call: project.tab.set(2, "topic", "Moss"))
    assert project.cycle().public() == ["Moss"]


def test_the_journal_of_version_0_1_is_repaired_from(start):
    """It has a claim that hit Ferns, and above that the repair, which hit Ivy and comes with the damaged tab."""
    project = start([*topics("Moss"), ["t2", "Ferns", "hold"], ["t3", "Ivy", "draft"]])
    header = project.tab.rows()[0]
    at = {name: column for column, name in enumerate(header)}
    status, token = at["status"], at["sheetcast"]

    def entry(name, word):
        cells = [[1, [[status, word], [token, f"{name}.1"]]]]
        return name, zlib.compress(json.dumps([project.tab.rows(), 0, at, cells, False]).encode())

    with project.worker() as app:
        for name, word, descending, row in (("w1", "claimed", False, "Ferns"), ("w2", "hold", True, "Ivy")):
            app.ledger.journals.add(*entry(name, word))
            project.tab.sort("row_id" if descending else "topic", descending)
            assert project.row(row)["#"] == 2
            project.type(row, "status", word)
            project.type(row, "sheetcast", f"{name}.1")
    sync(project)
    assert [project.status(name) for name in ("Moss", "Ferns", "Ivy")] == ["unused", "hold", "draft"]
