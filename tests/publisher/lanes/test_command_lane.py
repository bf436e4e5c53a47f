"""The command lane. The tests that take `real_program` start it as a process."""

import json
from pathlib import Path

import pytest

from core.model.states import IntentState
from core.process import run_program
from publisher.lanes import command
from publisher.lanes.command import CommandLane
from tests.fakes.cloud import Reply
from tests.publisher.lanes.store import LANE, Store, run_in_this_process
from tests.publisher.scenes import adopt, lose_ledger, publish_at, rebuild, resolve
from tests.support.project import topics


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "run_program", run_in_this_process)
    return Store(tmp_path)


@pytest.fixture
def real_program(store, monkeypatch):
    monkeypatch.setattr(command, "run_program", run_program)


@pytest.fixture
def selling(start, store):
    return lambda rows=None, **lane: start(rows or topics("Moss"), lanes={"main": LANE | lane})


def error(name):
    return {"says": json.dumps({"error": name, "detail": "the reason"})}


def test_an_item_is_prepared_submitted_once_and_inspected(selling, store, real_program):
    project = selling(topics("Moss", isbn=["007"])).cycle(2)
    assert [verb for verb, _ in store["asked"]] == ["account", "prepare", "submit", "inspect"]
    (request,), (key,) = store.asked("prepare"), store["submits"]
    assert (request["row_id"], request["title"], request["fields"]["isbn"]) == ("t1", "Moss", "007")
    assert Path(request["file"]).is_absolute()
    assert store.asked("submit") == store.asked("inspect") == [{"key": key, "id": f"book-{key}"}]
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", f"https://store.example.test/book-{key}")


@pytest.mark.parametrize("verb", ["account", "prepare", "submit", "inspect"])
@pytest.mark.parametrize("name", ["retry", "invalid", "wait", "person"])
def test_an_error_answer_changes_nothing_and_only_a_refused_item_fails(selling, store, verb, name):
    store.set(faults={verb: [error(name)]})
    project = selling().cycle()
    project.publish()
    refused = name == "invalid" and verb in ("prepare", "submit")
    assert (project.status("Moss"), len(store["submits"])) == (("failed", 0) if refused else ("used", 1))
    passing = name == "retry" or (name, verb) == ("invalid", "inspect")
    assert len(project.told("the reason")) == (0 if passing else 1)


@pytest.mark.parametrize(
    "fault",
    [{"says": ""}, {"says": '{"id": '}, {"says": "[]"}, {"says": '{"id": null}'}, error("odd"), {"exits": 3}],
)
def test_a_garbled_submit_is_settled_by_inspection(selling, store, fault):
    store.set(faults={"submit": [fault | {"acts": True}]})
    assert (selling().cycle().status("Moss"), len(store.asked("submit"))) == ("used", 1)


def test_a_submit_that_hangs_is_ended_and_not_repeated(selling, store, real_program):
    store.set(faults={"submit": [{"acts": True, "hangs": 600}]})
    assert (selling(timeout="2s").cycle().status("Moss"), len(store.asked("submit"))) == ("used", 1)


def test_a_replay_needs_not_submitted_and_the_time_out_to_have_run(selling, store):
    store.set(faults={"submit": [{"exits": 1}]})
    project = selling().cycle()
    project.clock.advance(minutes=9)
    assert project.cycle().intent("t1").state is IntentState.UNCERTAIN
    project.clock.advance(minutes=2)
    assert project.cycle().status("Moss") == "used"
    first, second = store.asked("submit")
    assert first == second
    assert len(store["submits"]) == 1


@pytest.mark.parametrize("state", ["draft", "unknown", "something new"])
def test_no_other_state_allows_a_replay(selling, store, state):
    store.set(faults={"submit": [{"exits": 1}]}, unseen=state)
    project = selling(topics("Moss", "Fern")).cycle()
    project.clock.advance(hours=5)
    project.cycle()
    assert (project.status("Moss"), project.status("Fern"), len(store.asked("submit"))) == ("claimed", "used", 2)
    assert len(project.told("resolve t1")) == 1
    resolve(project, "t1", retry=True)
    assert project.cycle().status("Moss") == "used"


def test_an_uncertain_submit_keeps_its_slot(selling, store):
    store.set(faults={"submit": [{"exits": 1}]}, unseen="unknown")
    selling(topics("Moss", "Fern"), slots=["08:00"]).cycle(2)
    assert len(store.asked("submit")) == 1


def test_a_review_of_days_is_looked_at_once_a_pass_and_its_end_fills_no_slot(selling, store):
    store.set(verdict="processing")
    project = selling(topics("Moss", "Fern"), slots=["mon,thu 08:00"]).cycle()
    for looks in (2, 3):
        project.clock.advance(days=1)
        assert not project.publish().trouble
        assert len(store.asked("inspect")) == looks
    assert (project.status("Moss"), project.told("Moss")) == ("claimed", [])
    store.decide("live")
    project.clock.advance(hours=1)
    publish_at(project, 8)
    assert (project.status("Moss"), len(store["submits"])) == ("used", 2)


@pytest.fixture
def sent_again(selling, store):
    """Rejected after days of review, and then redone."""
    store.set(verdict="processing")
    project = selling().cycle()
    project.clock.advance(days=3)
    store.decide("rejected", "too quiet")
    assert project.cycle(2).status("Moss") == "failed"
    assert (len(project.told("too quiet")), len(store["submits"])) == (1, 1)
    store.set(detail="")
    project.type("Moss", "status", "redo")
    return project.cycle(2)


def test_a_later_rejection_is_told_and_redo_uses_a_new_key(sent_again, store):
    first, second = store["submits"]
    assert second == f"{first}-2"


def test_a_rebuild_follows_the_attempt_that_is_in_review(sent_again, store):
    lose_ledger(sent_again)
    rebuild(sent_again)
    assert sent_again.cycle().status("Moss") == "claimed"
    store.decide("live")
    assert (sent_again.cycle().status("Moss"), len(store["submits"])) == ("used", 2)


@pytest.mark.parametrize("found_by", ["the rebuild", "a later look", "a person"])
def test_redo_waits_for_a_review_that_began_under_a_lost_ledger(selling, store, found_by):
    store.set(verdict="processing" if found_by == "the rebuild" else "draft")
    project = selling().cycle()
    lose_ledger(project)
    rebuild(project)
    store.decide("processing")
    if found_by == "a person":
        resolve(project, "t1", f"book-{store['submits'][0]}")
    project.publish()
    project.type("Moss", "status", "redo")
    assert "redo waits" in project.cycle(2).row("Moss")["note"]
    store.decide("live")
    assert (project.cycle(2).status("Moss"), len(store["submits"])) == ("used", 1)


def test_a_review_that_a_rebuild_finds_is_followed_though_the_row_has_left_that_lane(start, store):
    store.set(verdict="processing")
    project = start(topics("Moss", lanes=["main, store"]), lanes={"store": LANE}, default_lanes=["main"]).cycle()
    project.type("Moss", "lanes", "main")
    lose_ledger(project)
    rebuild(project)
    store.decide("live")
    row = project.cycle(2).row("Moss")
    assert row["status"] == "used" and "store.example.test" in row["url"]


@pytest.mark.parametrize(("redos", "by_hand"), [(1, False), (3, True)])
def test_what_was_sent_after_a_redo_is_found_again_when_the_ledger_is_lost(selling, store, redos, by_hand):
    store.set(verdict="processing")
    project = selling()
    project.create()
    for _ in range(redos):
        project.type("Moss", "status", "redo"), project.create()
    project.publish()
    lose_ledger(project)
    rebuild(project)
    store.decide("live")
    assert (project.cycle().intent("t1").state is IntentState.UNCERTAIN) is by_hand
    if by_hand:
        resolve(project, "t1", f"book-{store['submits'][0]}")
    assert (project.cycle().status("Moss"), len(store["submits"])) == ("used", 1)


def test_a_rebuild_asks_the_store_about_a_row_that_failed_on_another_lane(start, store):
    project = start(topics("Moss"), lanes={"store": LANE}, default_lanes=["main", "store"])
    project.cloud.fail("videos.insert", Reply(400, "invalidTitle"))
    assert project.cycle().status("Moss") == "failed"
    lose_ledger(project)
    rebuild(project)
    resolve(project, "t1", retry=True, lane="main")
    project.cycle(2)
    assert (project.public(), len(store["submits"]), project.status("Moss")) == (["Moss"], 1, "used")


def test_adopt_all_passes_over_links_of_another_lane(start, store):
    project = start(topics("Moss"), lanes={"store": LANE}, default_lanes=["store"]).cycle()
    assert adopt(project, lane="main") == 0


@pytest.mark.parametrize(
    ("given", "remote_id"), [("https://store.example.test/books/B07/?ref=a/b", "B07"), ("10.1/abc", "10.1/abc")]
)
def test_an_id_is_taken_from_a_link_and_otherwise_as_typed(selling, store, given, remote_id):
    store.set(unseen="live")
    project = selling()
    adopt(project, "t1", given)
    assert (project.intent("t1").remote_id, project.cycle().status("Moss")) == (remote_id, "used")


@pytest.mark.parametrize(("lane", "words"), [({"account": "other"}, "'acme'"), ({"command": ["./none"]}, "./none")])
def test_a_wrong_account_or_missing_program_stops_the_lane(selling, store, real_program, lane, words):
    project = selling(**lane).cycle(2)
    assert (len(project.told(words)), project.status("Moss"), store.asked("prepare")) == (1, "claimed", [])


def test_the_program_sees_only_the_secrets_passed_to_it(start, store, real_program, monkeypatch):
    for name in ("SHEETCAST_SECRET", "OURS_SECRET", "THEIRS_SECRET"):
        monkeypatch.setenv(name, "hunter2-hunter2")
    store.set(faults={"prepare": [{"says": "Wrong password hunter2-hunter2", "exits": 1}] * 3})
    other = LANE | {"account": "other", "pass_env": ["THEIRS_SECRET"]}
    lanes = {"main": LANE | {"pass_env": ["OURS_SECRET"]}, "other": other}
    project = start(topics("Moss"), lanes=lanes, default_lanes=["main"]).cycle()
    assert {"SHEETCAST_SECRET", "OURS_SECRET", "THEIRS_SECRET"} & set(store["environment"]) == {"OURS_SECRET"}
    assert "Wrong password $OURS_SECRET" in project.row("Moss")["note"]


@pytest.mark.parametrize(
    ("privacies", "sent"), [(["public"], ["public"]), (["unlisted", "private"], ["private", "unlisted"])]
)
def test_a_row_is_handed_over_only_with_a_privacy_that_the_program_honours(selling, store, privacies, sent):
    project = selling(topics("Moss", "Fern", privacy=["private", ""]), privacies=privacies).cycle()
    assert [request["privacy"] for request in store.asked("prepare")] == sent
    assert ("privacy cell" in project.row("Moss")["note"]) == ("private" not in sent)


@pytest.mark.parametrize(("column", "drafts", "submits"), [("age", 2, 1), ("title", 3, 0)])
def test_a_cell_that_keeps_changing_holds_it_only_if_it_goes_out(selling, store, monkeypatch, column, drafts, submits):
    project, draft = selling(topics("Moss", **{column: ["0"]}), timeout="1h"), CommandLane.draft

    def slowly(*arguments):
        project.clock.advance(seconds=10)
        project.type("Moss", column, f"at {project.clock.now():%M:%S}")
        return draft(*arguments)

    monkeypatch.setattr(CommandLane, "draft", slowly)
    project.configure(creator={"reads": []})
    project.cycle()
    assert (len(store.asked("prepare")), len(store["submits"])) == (drafts, submits)


def test_two_stores_with_one_account_name_each_get_the_topic(start, store):
    lanes = {"main": LANE | {"store": "north"}, "other": LANE | {"store": "south"}}
    project = start(topics("Moss"), lanes=lanes, default_lanes=list(lanes)).cycle()
    assert (len(store["submits"]), project.status("Moss")) == (2, "used")
