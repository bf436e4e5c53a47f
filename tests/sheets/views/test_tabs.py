"""Renders, Calendar and Published."""

import json

from tests.support.project import topics

LATER = {"slots": ["20:00"]}


def lines(project, tab):
    return project.book.tab(tab).rows()


def test_the_calendar_has_each_slot_and_dated_release_and_its_gaps(serve):
    dates = ["", "2027-01-06 08:00", ""]
    project = serve(topics("Moss", "Ivy", "Fern", publish_at=dates), lane=LATER, creator={"buffer": 1}).cycle()
    coming = json.loads(project.run("calendar", "--json").out)
    assert coming[0] == {
        "at": "2027-01-04T20:00:00+00:00",
        "lane": "main",
        "row_id": "t1",
        "topic": "Moss",
        "state": "ready",
    }
    assert [(entry["row_id"], entry["state"]) for entry in coming[1:4]] == [
        ("t3", "not rendered"),
        ("t2", "ready"),
        (None, "empty"),
    ]
    assert [line[3] for line in lines(project, "Calendar")[1:]] == [entry["state"] for entry in coming] and len(
        coming
    ) == 15
    assert project.ask("/calendar") == project.run("calendar").out.strip() and "NO TOPIC" in project.ask("/calendar")


def test_a_lane_without_slots_shows_only_its_dated_rows(start):
    project = start(topics("Moss", "Fern", "Ivy", publish_at=["", "", "2027-01-09 08:00"]), lane={"max_per_day": 1})
    assert [line[2] for line in lines(project, "Calendar")[1:]] == ["Ivy"]


def test_renders_shows_the_words_that_would_go_out(start):
    project = start(topics("Moss", tags=["damp, green"]), lane=LATER)
    project.renderer.during = lambda job: {"title": "Secrets of moss", "description": "=1+1"}
    assert lines(project.cycle(), "Renders")[7][7:] == ["Secrets of moss", "=1+1", "", "damp, green"]


def test_idle_passes_write_nothing_as_time_goes_by(start):
    more = {name: {"kind": "folder", "path": name, "slots": slots} for name, slots in (("a", "asap"), ("b", ["21:00"]))}
    project = start(topics("Moss", "Fern"), lane=LATER, lanes=more, default_lanes=["main", "a", "b"]).cycle(2)
    before = len(project.calls("sheets"))
    for _ in range(3):
        project.clock.advance(minutes=61)
        project.cycle()
    assert [call.name for call in project.calls("sheets")[before:] if call.mutates] == []
    assert [line[1:3] for line in lines(project, "Published")[1:]] == [["Fern", "a"], ["Moss", "a"]]
