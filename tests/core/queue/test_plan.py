"""Buffers, timetables that share a channel, series, dates alone, requests and pauses."""

from datetime import timedelta

import pytest

from core.ledger.memos import AGENDA
from core.model.failures import Misconfigured, Transient
from core.queue.forecast import calendar, stock
from core.queue.verdict import Verdict
from sheetcast.steering import pauses
from tests.publisher.scenes import FOLDER, delivered, lose_ledger, make_uncertain, publish_at, rebuild
from tests.support.project import Project, topics


def in_order(project):
    return [video.title for video in project.channel.videos if video.privacy == "public"]


def foretold(project, days=3):
    with project.worker() as app:
        turns = calendar(app.sheet.peek().queue, project.clock.now(), days)
    return [(f"{turn.at:%a %H:%M}", turn.verdict.name if turn.verdict else "", turn.state) for turn in turns]


@pytest.mark.parametrize(("word", "state"), [("keep", "ready"), ("redo", "not rendered")])
def test_a_word_typed_since_the_last_pass_is_foreseen(start, word, state):
    project = start(topics("A", "B", script=["One", "Two"]), lane={"slots": ["09:00"]})
    project.create()
    project.type("A", "script", "Another")
    assert foretold(project.cycle(), 1) == [("Mon 09:00", "B", "ready")]
    project.type("A", "status", word)
    assert foretold(project, 2) == [("Mon 09:00", "A", state), ("Tue 09:00", "B", "ready")]
    project.create(), publish_at(project, 9)
    assert project.public() == ["A"]


def test_a_day_shows_no_more_gaps_than_its_limit_lets_anyone_fill(start):
    project = start(topics("A"), lane={"slots": ["09:00", "15:00"], "max_per_day": 1})
    assert foretold(project, 2) == [("Mon 09:00", "A", "not rendered"), ("Tue 09:00", "", "empty")]


def test_a_date_whose_only_slot_is_another_rows_own_time_is_told_at_once(start):
    project = start(topics("A", "B", publish_at=["2027-01-08 09:00", "2027-01-08"]), lane={"slots": ["09:00"]}).cycle()
    assert "no room left" in project.row("B")["note"] and not project.row("A")["note"]


def test_a_request_does_not_take_the_room_kept_for_a_dated_row(start):
    project = start(topics("A", "B", publish_at=["", "2027-01-04 18:00"]), lane={"slots": ["09:00"], "max_per_day": 1})
    project.create(), project.publish(now=True), publish_at(project, 18)
    assert project.public() == ["B"]


def test_a_part_that_waits_is_not_planned_for_staging(start):
    lane = {"slots": ["09:00", "09:30"], "stage_ahead": "2h"}
    project = start(topics("One", "Two", series=["Soil", "Soil"], publish_at=["", ""]), lane=lane)
    project.create(), project.type("One", "publish_at", "2027-01-04"), project.publish()
    with project.worker() as app:
        assert (project.uploaded(), app.ledger.memos.get(AGENDA)["main"].due) == (["One"], [])


def test_an_outage_changes_no_order(start):
    def fail(job):
        raise Transient("down")

    project = start(topics(*"ABCDEF"), creator={"tries": 1})
    project.renderer.during = fail
    project.cycle(3)
    project.renderer.during = lambda job: None
    project.clock.advance(minutes=5)
    assert in_order(project.cycle(2)) == list("ABCDEF")


def test_a_row_that_is_moved_up_is_rendered_though_the_buffer_is_full(start):
    project = start(topics("A", "B", "C"), lane={"slots": ["09:00"]}, creator={"buffer": 2})
    project.create()
    project.tab.insert_row(2, ["t0", "Urgent"])
    project.create(), publish_at(project, 9)
    assert (project.renderer.rendered, project.public()) == (["A", "B", "Urgent"], ["Urgent"])


def test_an_asap_lane_is_paced_by_the_timetable_beside_it(start):
    rows = topics(*"ABCDE", lanes=["", "", "", "", "copy"])
    lanes = {"lanes": {"copy": FOLDER}, "default_lanes": ["main", "copy"]}
    project = start(rows, lane={"slots": ["20:00"], "buffer": 2}, **lanes).cycle(3)
    assert project.renderer.rendered == ["A", "B", "E"]


def test_a_batch_on_an_asap_lane_is_not_lined_up_again_for_each_release(tmp_path, monkeypatch):
    asked, is_queued_on = [], Verdict.is_queued_on
    monkeypatch.setattr(Verdict, "is_queued_on", lambda row, lane: asked.append(row) or is_queued_on(row, lane))

    def questions_per_row(size):
        names, folder = [f"Topic {number}" for number in range(size)], tmp_path / str(size)
        folder.mkdir()
        project = Project(folder, topics(*names), creator={"workers": size, "buffer": size}).set_up()
        project.create()
        asked.clear()
        project.publish()
        assert project.public() == sorted(names)
        return len(asked) / size

    assert questions_per_row(24) <= questions_per_row(8) + 1


def test_renders_whose_files_are_gone_fill_no_buffer(start):
    project = start(topics("A", "B"), creator={"buffer": 1})
    project.create()
    next((project.folder / "media").glob("*.mp4")).unlink()
    assert project.cycle(2).public() == ["B"] and project.told("missing")


def test_a_lanes_limit_holds_the_row_there_alone(start):
    project = start(topics("Moss", title=["a > b"]), lanes={"copy": FOLDER}, default_lanes=["main", "copy"]).cycle()
    assert (len(delivered(project)), project.uploaded()) == (1, []) and "main: The title" in project.row("Moss")["note"]
    project.type("Moss", "title", "Moss")
    assert project.cycle().public() == project.renderer.rendered == ["Moss"]


def share_channel(project, **slots):
    main = next(iter(project.table["lanes"].values()))
    project.table["lanes"] = {name: main | {"slots": times, "max_per_day": 1} for name, times in slots.items()}
    project.table["default_lanes"] = list(slots)[:1]


def test_lanes_on_one_channel_keep_their_own_slots_and_limits(tmp_path):
    project = Project(tmp_path, topics("S1", "S2", "L1", "L2", "Both", lanes=["", "", "long", "long", "long, short"]))
    share_channel(project, short=["09:00", "10:00"], long=["09:00", "10:00"])
    project.set_up().create()
    publish_at(project, 9), publish_at(project, 10), publish_at(project, 14)
    assert project.uploaded() == ["L1", "S1"] and "same place" in project.row("Both")["note"]
    assert not project.told("missed")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"main": ["09:00"]}, {"renamed": ["09:00"]}),
        ({"main": ["09:00"]}, {"new": ["09:00"], "main": ["15:00"]}),
        ({"main": ["09:00"], "long": ["15:00"]}, {"long": ["09:00"]}),
        ({"main": ["09:00"], "long": ["15:00"]}, {"shorts": ["09:00"], "long": ["15:00"]}),
    ],
    ids=["renamed", "split", "merged", "one of two renamed"],
)
def test_regrouping_lanes_releases_nothing_extra(tmp_path, before, after):
    project = Project(tmp_path, topics("A", "B"))
    share_channel(project, **before)
    project.set_up().create(), publish_at(project, 9)
    share_channel(project, **after)
    project.create(), publish_at(project, 9, 20)
    assert project.uploaded() == ["A"]
    publish_at(project, 9)
    assert project.public() == ["A", "B"]


def test_default_lanes_may_be_empty_but_not_name_one_channel_twice(start):
    project = start(topics("Moss", "Ferns", lanes=["", "main"]), default_lanes=[]).cycle()
    assert project.public() == ["Ferns"] and "lanes cell is blank" in project.row("Moss")["note"]
    share_channel(project, short="asap", long="asap")
    project.table["default_lanes"] = ["short", "long"]
    with pytest.raises(Misconfigured, match="same place"):
        project.settings()


def test_a_part_that_waits_says_for_which_row_and_fills_no_buffer(start):
    project = start(topics("One", "Two", "Three", "Moss", series=["Soil", "soil ", "Soil", ""]), creator={"buffer": 1})
    project.type("One", "status", "hold")
    assert project.cycle(2).renderer.rendered == ["Moss"]
    assert '"One" (row 2)' in project.row("Two")["note"] and not project.told("Two")
    project.type("One", "status", "unused")
    assert in_order(project.cycle(3)) == ["Moss", "One", "Two", "Three"]


def test_a_rendered_part_does_not_overtake_one_that_is_stuck(start):
    project = start(
        topics("One", "Two", "Moss", series=["Soil", "Soil", ""], title=[""] * 3), lane={"slots": ["09:00"]}
    )
    project.create()
    assert project.row("Two")["note"] == ""
    project.type("One", "title", "a > b")
    publish_at(project, 9)
    assert project.uploaded() == ["Moss"]
    project.type("One", "status", "used")
    publish_at(project, 8), publish_at(project, 9)
    assert project.public() == ["Moss", "Two"]


def test_a_date_alone_takes_that_days_first_free_slot(start):
    dates = ["", "2027-01-05", "2027-01-05", "2027-01-05", "2027-01-06"]
    project = start(topics(*"ABCDE", publish_at=dates), lane={"slots": ["mon,tue 09:00", "tue 17:00"]})
    project.create()
    assert [turn[:2] for turn in foretold(project)] == [
        ("Mon 09:00", "A"),
        ("Tue 09:00", "B"),
        ("Tue 17:00", "C"),
        ("Wed 00:00", "E"),
    ]
    assert "no room left" in project.row("D")["note"]


def test_a_date_alone_on_an_asap_lane_is_good_all_day(start):
    project = start(topics("Today", "Tomorrow", "Yesterday", publish_at=["2027-01-04", "2027-01-05", "2027-01-03"]))
    assert project.cycle().public() == ["Today"] and "has passed" in project.row("Yesterday")["note"]


def test_a_daily_limit_keeps_room_for_a_dated_row(start):
    rows = topics("A", "Tonight", publish_at=["", "2027-01-04 20:00"])
    project = start(rows, lane={"slots": ["09:00"], "max_per_day": 1}).cycle()
    for hour in (9, 13, 20):
        publish_at(project, hour)
    assert project.public() == ["Tonight"] and not project.told("missed")


def test_rows_dated_far_ahead_are_not_this_weeks_stock(start):
    rows = topics("A", "B", "C", "D", publish_at=["", *["2027-03-01 10:00"] * 3])
    project = start(rows, lane={"slots": ["09:00"]}, creator={"buffer": 1}).cycle()
    with project.worker() as app:
        queue = app.sheet.peek().queue
    assert stock(queue, queue.lanes["main"], project.clock.now()) == (1, 1) and project.told("three days")


def test_a_key_releases_once_however_late_it_fires_again(start):
    project = start(topics("A", "B", "C"), lane={"slots": ["sun 09:00"]})
    assert project.publish(now=True, key="edit 41").done == 0
    project.create()
    for _ in range(2):
        project.publish(now=True, key="edit 41")
        project.clock.advance(days=1)
    assert project.public() == ["A"]
    project.publish(now=True, key="edit 42")
    assert project.public() == ["A", "B"]


def test_a_pause_of_one_lane_leaves_the_other_and_outlives_the_ledger(start):
    project = start(topics("A", "B", lanes=["main", "copy"]), lanes={"copy": FOLDER}, default_lanes=[])
    with project.worker() as app:
        pauses.pause(app, "main")
    lose_ledger(project), rebuild(project)
    assert (project.cycle().uploaded(), delivered(project)) == ([], ["b"])
    with project.worker() as app:
        pauses.resume(app, "main")
    assert project.cycle().public() == ["A"]


def test_a_pause_with_an_end_is_foreseen_and_ends_by_itself(start):
    project = start(topics("A", "B"), lane={"slots": ["09:00"]}).cycle()
    with project.worker() as app:
        pauses.pause(app, until=project.clock.now() + timedelta(days=1, hours=2))
    assert foretold(project) == [("Mon 09:00", "", "paused"), ("Tue 10:00", "A", "ready"), ("Wed 09:00", "B", "ready")]
    publish_at(project, 9), publish_at(project, 8), publish_at(project, 9)
    assert project.uploaded() == []
    publish_at(project, 10)
    assert project.public() == ["A"]


def test_a_draft_typed_above_a_rendered_part_holds_it_at_once(start):
    project = start(topics("Two", series=["Soil"]))
    project.create()
    project.tab.insert_row(2, {"topic": "One", "status": "hold", "series": "Soil"})
    project.publish()
    assert project.uploaded() == [] and '"One"' in project.row("Two")["note"]


@pytest.mark.parametrize("first", ["", "2027-01-09 10:00"])
def test_a_part_dated_before_the_one_above_it_says_what_it_waits_for(start, first):
    rows = topics("One", "Two", series=["Soil"] * 2, publish_at=[first, "2027-01-04 12:00"])
    assert '"One"' in start(rows, lane={"slots": ["fri 09:00"]}).cycle().row("Two")["note"]


def test_a_forecast_takes_in_what_was_typed_since_the_last_pass(start):
    project = start(topics("A", lanes=["copy"]), lane={"slots": ["09:00"]}, lanes={"copy": FOLDER}, default_lanes=[])
    project.create()
    project.type("A", "lanes", "main")
    project.tab.insert_row(2, {"topic": "New", "lanes": "main"})
    assert [turn[1] for turn in foretold(project, 2)] == ["New", "A"]


def test_a_rendered_part_does_not_overtake_one_that_is_still_to_be_rendered(start):
    project = start(topics("One", "Two", series=["Soil"] * 2), lane={"slots": ["09:00"]})
    project.create()
    project.type("One", "status", "redo")
    publish_at(project, 9)
    assert project.uploaded() == []


def test_a_part_marked_used_holds_up_no_other_though_its_upload_is_in_doubt(start):
    project = make_uncertain(start(topics("One", "Two", series=["Soil"] * 2)), arrived=False)
    assert project.public() == []
    project.type("One", "status", "used")
    assert project.cycle().public() == ["Two"]
