"""Renders, Calendar and Published."""

import json

from sheets import setup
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


def looks(tab, kind):
    return [request[kind] for request in tab.styling if kind in request]


def test_each_tab_has_one_frozen_header_and_real_times_in_the_projects_zone(start):
    project = start(topics("Moss", "Fern"), lane=LATER, timezone="Asia/Tokyo").cycle()
    project.publish(now=True)
    for title, header in (("Renders", "slot"), ("Calendar", "when"), ("Published", "time")):
        tab = project.book.tab(title)
        assert tab.frozen == {"frozenRowCount": 1}
        times = [row[tab.grid[0].index(header)] for row in tab.grid if "Fern" in row or "Moss" in row]
        assert times and all(cell.number > 46_000 for cell in times)
    assert lines(project, "Calendar")[1][0] == "2027-01-04 20:00"


def test_tabs_with_the_seven_frozen_rows_of_an_older_version_get_todays_look_once(start):
    project = start(topics("Moss"), lane=LATER)
    renders = project.book.tab("Renders")
    renders.frozen, renders.styling = {"frozenRowCount": 7}, []
    project.create()
    wrapped = len(looks(renders, "repeatCell"))
    project.publish(now=True)
    assert renders.frozen == {"frozenRowCount": 1} and len(looks(renders, "repeatCell")) == wrapped > 0


def test_setup_wraps_the_notes_and_keeps_its_own_list_of_lanes_up_to_date(start):
    def format_it():
        with project.worker() as app:
            setup.apply_formatting(app.sheet.session)
        rule = project.tab.validation(2, "lanes")
        return [value["userEnteredValue"] for value in rule["condition"]["values"]], rule["strict"]

    project = start(topics("Moss", lanes=[""]), default_lanes=["main"])
    assert format_it() == (["main"], False)
    project.configure(lanes={"site": {"kind": "folder", "slots": "asap"}}, sheet={"lane_words": {"All": ["site"]}})
    assert format_it() == (["All", "main", "site"], False)
    (wrap,) = looks(project.tab, "repeatCell")
    assert wrap["cell"] == {"userEnteredFormat": {"wrapStrategy": "WRAP"}}

    del project.tab.validation(2, "lanes")["inputMessage"]  # It is now the editors' own list.
    project.configure(lanes={"more": {"kind": "folder", "path": "more", "slots": "asap"}})
    assert format_it() == (["All", "main", "site"], False)


def test_a_video_and_its_followers_share_a_line_of_the_calendar(start):
    lanes = {name: {"kind": "folder", "path": name, "follows": "main"} for name in ("a", "b")}
    project = start(topics("Moss", "Fern", "Ivy"), lane=LATER | {"approval": True}, lanes=lanes, creator={"buffer": 1})
    planned = [line[1:3] for line in lines(project.cycle(), "Calendar")[1:5]]
    assert planned == [*(["main, a, b", topic] for topic in ("Moss", "Fern", "Ivy")), ["main", "*** NO TOPIC ***"]]
