"""Single cases of editing under a write. test_editor_property.py combines them at random."""

import pytest

from sheetcast import passes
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


def test_a_crash_straight_after_a_stray_write_is_made_good(start, ledger_url):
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


def test_a_stray_on_a_checkbox_leaves_a_checkbox(start):
    project = start([["row_id", "topic", "mine", "status"], ["t1", "Moss", True]])
    before_next_write(project, lambda call: project.tab.insert_column(1, ["new"]))
    assert project.cycle().public() == ["Moss"] and project.tab.at(1, 3) is True


def test_a_renamed_tab_is_followed(start):
    project = start(topics("Moss"))
    project.tab.rename("Ana's plan")
    project.renderer.during = lambda job: project.tab.rename("Plan!2027")
    assert project.cycle().public() == ["Moss"] and project.status("Moss") == "used"


def test_a_repair_that_strays_onto_a_new_row_does_not_lend_it_the_id(start):
    project = start(topics("Moss"))
    project.tab.append({"topic": "Ferns"})
    inserts = [(2, {"topic": "Ivy"}), (3, {"topic": "Orchids"})]

    def insert(call, phase):
        if inserts and phase == "before" and writes_topics(call, project):
            project.tab.insert_row(*inserts.pop(0))

    project.cloud.hook = insert
    assert project.cycle(2).public() == ["Ferns", "Ivy", "Moss", "Orchids"]
    assert [row["topic"] for row in project.rows() if row["row_id"] == "t1"] == ["Moss"]
