"""Following a note to the letter never publishes the wrong thing. Each way that a note offers is taken in turn."""

import json
import re
import sys

import pytest

from core.model.columns import Column, Names
from core.model.failures import NeedsCorrection
from core.queue.account import account
from core.queue.problems import Code, OtherRow, Problem
from core.wording.notes import rests_on_memory, worded
from publisher import repair
from tests.core.queue.test_accidents import steer
from tests.fakes import narration
from tests.fakes.workbook import Cell
from tests.publisher.scenes import FOLDER, delivered, make_uncertain, put_in_inbox, resolve
from tests.support.clip import clip
from tests.support.social import connect

LINK = "https://youtu.be/aaaaaaaaaaa"
CLEAR_OURS = {"row_id": "", "status": "", "url": ""}
TWO_LANES = {"lanes": {"copy": FOLDER}, "default_lanes": ["main"]}
PARTLY = {"lanes": {"copy": FOLDER | {"slots": ["20:00"]}}, "default_lanes": ["main", "copy"]}
WIDE = {"lanes": {"copy": FOLDER | {"creator": {"command": ["true", "wide"]}}}, "default_lanes": ["main"]}
COLUMNS = ["topic", "status", "row_id", "url", "title", "privacy", "publish_at", "lanes", "file", "copy_url"]
COLUMNS += ["main_caption"]
ASKS_FOR_SOMETHING = re.compile(r"\b(type|clear|put|give|change|delete|reword|keep one|add|tick|press|mend)\b", re.I)


def create(project):
    project.create()


def cycle(project):
    project.cycle()


def copy_the_row(project):
    project.tab.append(list(project.tab.grid[-1]))


def add(**cells):
    return lambda project: project.tab.append(cells)


def drag_its_link_to(**cells):
    return lambda project: project.tab.append({"url": project.rows()[-1]["url"], **cells})


def use_only_files(project):
    project.table["creator"] = {"renderer": "file"}


def put_files_in_the_inbox(project):
    for name in ("a.mp4", "b.mp4"):
        put_in_inbox(project, name, clip(name))


def lose_the_video(project):
    for file in (project.folder / "media").rglob("*.mp4"):
        file.unlink()


def fail_three_times(project):
    project.renderer.during = lambda job: 1 / 0
    for _ in range(3):
        project.create()
    project.renderer.during = lambda job: None


def have_the_render_hold_it(project):
    def object_to_it(job):
        raise NeedsCorrection("Its link is dead.")

    project.renderer.during = object_to_it
    project.create()
    project.renderer.during = lambda job: None


def have_it_refused(project):
    project.cloud.youtube.outcome = "rejected", "copyright"
    project.cycle()
    project.cloud.youtube.outcome = "processed"


def give_it_up(project):
    project.create()
    steer(
        project, lambda app: repair.drop_unless_queued(app.publisher, app.lanes["main"], app.sheet.sync().binding, "t1")
    )


def give_up_the_copy(project):
    project.create()
    resolve(project, "t1", drop=True, lane="copy")


def publish_and_touch_the_row(project):
    """Only an edit has a finished row judged again."""
    project.cycle().type("Moss", "title", "Moss")


def send_the_copy_after_all(project):
    resolve(project, "t1", retry=True, lane="copy")


def remove_the_lane_main(project):
    project.table |= {"lanes": {"copy": FOLDER}, "default_lanes": ["copy"]}


def lose_the_answer_and_then_the_lane(project):
    lanes = project.table["lanes"]
    make_uncertain(project, arrived=True)
    remove_the_lane_main(project)
    project.lanes_as_they_were = lanes


def put_the_lane_back(project):
    project.configure(lanes=project.lanes_as_they_were, default_lanes=["main", "copy"])
    project.cloud.youtube.catch_up()


def drop_it(project):
    project.cycle()
    resolve(project, "t1", drop=True)


def add_a_relay_to_youtube(project):
    relay = connect(project, project.monkeypatch, "upload-post").lane()
    project.configure(lanes={"relay": relay | {"platform": "youtube", "slots": "asap"}}, default_lanes=["main"])


def name_the_relays_own_channel(project):
    project.table["lanes"]["relay"]["channel"] = "UC" + "b" * 22


def have_a_title_written_that_only_a_folder_takes(project):
    with narration.serve() as models:
        models.script = {"title": "Moss " * 30}
        writer = {"url": f"{models.url}/v1", "model": "model"}
        program = [sys.executable, "-Sc", f"print({json.dumps({'file': 'ready.mp4'})!r})"]
        (project.folder / "ready.mp4").write_bytes(clip("Moss"))
        project.configure(creator={"command": program, "writer": writer, "write": {"title": "Long"}})
        project.renderer = None
        project.create()


def case(code, steps, *ways, **settings):
    """The row is the last in the sheet, and begins as Moss. A step types cells into it, or is a function.

    Each way is what the note says to type, and then all the videos that have been shown to the public.
    """
    return [pytest.param(code, steps, *way, settings, id=f"{code.name}-{number}") for number, way in enumerate(ways)]


CASES = [
    *case(Code.OBJECTION, [{"title": "a < b"}], ({"title": "Better"}, ["Better"])),
    *case(Code.NO_LANE, [], ({"lanes": "copy"}, ["moss"]), lanes={"copy": FOLDER}, default_lanes=[]),
    *case(Code.UNKNOWN_LANE, [{"lanes": "cpoy"}], ({"lanes": "copy"}, ["moss"]), **TWO_LANES),
    *case(
        Code.DIFFERENT_VIDEOS,
        [{"lanes": "main, copy"}],
        ({"lanes": "main"}, ["Moss"]),
        **WIDE,
    ),
    *case(
        Code.TIME_PASSED,
        [{"publish_at": "2026-01-01 09:00"}],
        ({"publish_at": ""}, ["Moss"]),
        ({"publish_at": "2027-02-01"}, []),
    ),
    *case(
        Code.PRIVATE_AND_DATED,
        [{"privacy": "private", "publish_at": "2027-02-01"}],
        ({"privacy": "public"}, []),
        ({"status": "keep"}, []),
    ),
    *case(Code.UNCLEAR_URL, [{"url": "see the plan"}], ({"url": ""}, ["Moss"]), ({"status": "used"}, [])),
    *case(
        Code.FILLED_LANE_URL,
        [{"lanes": "copy", "copy_url": "done"}],
        ({"copy_url": ""}, ["moss"]),
        ({"status": "used"}, []),
        **TWO_LANES,
    ),
    *case(Code.ID_IS_A_FORMULA, [{"row_id": Cell("3", formula="=ROW()")}], ({"row_id": ""}, ["Moss"])),
    *case(Code.ID_TOO_LONG, [{"row_id": "x" * 101}], ({"row_id": ""}, ["Moss"])),
    *case(Code.STATUS_IS_A_FORMULA, [{"status": Cell("unused", formula="=A1")}], ({"status": ""}, ["Moss"])),
    *case(Code.REPEATED_ID, [copy_the_row], (CLEAR_OURS, ["Moss"]), (CLEAR_OURS | {"topic": "Yew"}, ["Moss", "Yew"])),
    *case(Code.REPEATED_ID, [{"status": "hold"}, cycle, {"row_id": "held", "status": "unused"}], (CLEAR_OURS, [])),
    *case(
        Code.ID_OF_A_WAITING_TOPIC,
        [create, {"status": "hold"}, cycle, {"topic": "Yew", "status": "unused"}],
        (CLEAR_OURS, ["Yew"]),
        ({"status": "redo"}, ["Yew"]),
        ({"status": "keep"}, ["Yew"]),
    ),
    *case(
        Code.ID_OF_A_RELEASED_TOPIC,
        [cycle, {"topic": "Yew", "status": "unused"}],
        (CLEAR_OURS, ["Moss", "Yew"]),
        ({"status": "keep"}, ["Moss"]),
    ),
    *case(Code.LOST_ITS_ID, [cycle, CLEAR_OURS], ({"row_id": "t1"}, ["Moss"]), ({"topic": "Yew"}, ["Moss", "Yew"])),
    *case(
        Code.PARTLY_OUT,
        [cycle, {"topic": "Yew"}],
        ({"topic": "Moss"}, ["Moss"]),
        ({"status": "keep"}, ["Moss"]),
        (CLEAR_OURS, ["Moss", "Yew"]),
        **PARTLY,
    ),
    *case(Code.SAME_AS_ANOTHER_ROW, [cycle, add(topic="moss.")], ({"topic": "Yew"}, ["Moss", "Yew"])),
    *case(
        Code.SAME_FILE,
        [put_files_in_the_inbox, {"file": "a.mp4"}, cycle, add(topic="Yew", file="a.mp4")],
        ({"file": "b.mp4", "status": "redo"}, ["Moss", "Yew"]),
    ),
    *case(Code.TYPED_OVER, [cycle, {"topic": "Yew"}], (CLEAR_OURS, ["Moss", "Yew"]), ({"status": "keep"}, ["Moss"])),
    *case(
        Code.TYPED_OVER, [{"status": "used"}, cycle, {"topic": "Yew"}], (CLEAR_OURS, ["Yew"]), ({"status": "keep"}, [])
    ),
    *case(
        Code.BORROWED_LINK,
        [cycle, drag_its_link_to(topic="Yew")],
        ({"url": ""}, ["Moss", "Yew"]),
        ({"status": "used"}, ["Moss"]),
    ),
    *case(
        Code.BORROWED_LINK_MARKED_USED,
        [cycle, drag_its_link_to(topic="Yew", status="used")],
        ({"url": "", "status": "unused"}, ["Moss", "Yew"]),
        ({"status": "keep"}, ["Moss"]),
    ),
    *case(
        Code.SLIP,
        [{"privacy": "private", "title": "Party"}, create, {"privacy": "", "title": ""}],
        ({"privacy": "private", "title": "Party"}, []),
        ({"status": "redo"}, ["Moss"]),
    ),
    *case(
        Code.SLIP, [{"status": "used"}, cycle, {"status": ""}], ({"status": "used"}, []), ({"status": "redo"}, ["Moss"])
    ),
    *case(Code.NOTHING_TO_KEEP, [{"status": "keep"}], ({"status": "unused"}, ["Moss"])),
    *case(
        Code.ALREADY_OUT,
        [cycle, {"status": "unused"}],
        ([add(topic="Yew")], ["Moss", "Yew"]),
        ([add(topic="Moss")], ["Moss"]),
    ),
    *case(Code.FOREIGN_CLAIM, [{"status": "claimed"}], ({"status": "used"}, []), ({"status": "unused"}, ["Moss"])),
    *case(Code.FOREIGN_FAILURE, [{"status": "failed"}], ({"status": "unused"}, ["Moss"])),
    *case(Code.FOREIGN_FAILURE, [create, {"status": "failed"}], ({"status": "unused"}, ["Moss"])),
    *case(
        Code.CHANGED_AFTER_RENDER,
        [create, {"topic": "Yew"}],
        ({"status": "redo"}, ["Yew"]),
        ({"status": "keep"}, ["Yew"]),
    ),
    *case(Code.FAILED_FOR_GOOD, [fail_three_times], ({"status": "redo"}, ["Moss"]), creator={"tries": 1}),
    *case(
        Code.AWAITS_CORRECTION,
        [have_the_render_hold_it],
        ({"status": "redo"}, ["Moss"]),
        ({"title": "Better"}, ["Better"]),
    ),
    *case(Code.NEEDS_APPROVAL, [], ({"approved": True}, ["Moss"]), lane={"approval": True}),
    *case(Code.REFUSED, [have_it_refused], ({"status": "redo"}, ["Moss"]), ({"status": "keep"}, [])),
    *case(Code.DROPPED, [give_it_up], ({"status": "redo"}, ["Moss"])),
    *case(
        Code.DROPPED_WHEN_OUT,
        [{"lanes": "main, copy"}, give_up_the_copy, publish_and_touch_the_row],
        ([send_the_copy_after_all, {"status": "keep"}], ["Moss", "moss"]),
        **TWO_LANES,
    ),
    *case(Code.LINK_REPLACED, [cycle, {"url": LINK}], ({"url": ""}, ["Moss"])),
    *case(Code.EDITED, [cycle, {"title": "Better"}], ({"status": "update"}, ["Better"])),
    *case(Code.NOT_OUT_YET, [{"status": "update"}], ({"status": "unused"}, ["Moss"]), ({"status": "hold"}, [])),
    *case(
        Code.UPDATE_OF_ANOTHER_TOPIC,
        [cycle, {"topic": "Yew", "status": "update"}],
        ([{"status": "keep"}, cycle, {"status": "update"}], ["Yew"]),
        (CLEAR_OURS, ["Moss", "Yew"]),
    ),
    *case(Code.UPDATE_OF_ANOTHER_LINK, [cycle, {"url": LINK, "status": "update"}], ({"status": "used"}, ["Moss"])),
    *case(
        Code.SAME_DESTINATION,
        [{"lanes": "copy, again"}],
        ({"lanes": "copy"}, ["moss"]),
        lanes={"copy": FOLDER, "again": FOLDER},
        default_lanes=["main"],
    ),
    *case(
        Code.FOLLOWER_NEEDS_A_TIME,
        [{"lanes": "copy"}],
        ({"lanes": "main, copy"}, ["Moss", "moss"]),
        ({"publish_at": "2027-02-01 09:00"}, []),
        lanes={"copy": {"kind": "folder", "path": "published", "follows": "main"}},
    ),
    *case(
        Code.DAY_IS_FULL,
        [{"publish_at": "2027-02-01"}, add(topic="Yew", publish_at="2027-02-01")],
        ({"publish_at": "2027-02-02"}, []),
        ({"publish_at": ""}, []),
        lane={"slots": ["20:00"]},
    ),
    *case(Code.NO_RECORD_TO_UPDATE, [{"status": "used"}, cycle, {"status": "update"}], ({"status": "update"}, [])),
    *case(Code.NO_FILE, [use_only_files], ([put_files_in_the_inbox, {"file": "a.mp4"}], ["Moss"])),
    *case(Code.OBJECTION_TO_LANE_CAPTION, [{"main_caption": "a < b"}], ({"main_caption": "Soft"}, ["Moss"])),
    *case(
        Code.UPDATE_SENDS_IT, [cycle, {"lanes": "main, copy"}], ({"status": "update"}, ["Moss", "moss"]), **TWO_LANES
    ),
    *case(
        Code.VIDEO_NOT_KEPT,
        [cycle, lose_the_video, {"lanes": "main, copy"}],
        ([put_files_in_the_inbox, {"file": "a.mp4", "status": "update"}], ["Moss", "moss"]),
        **TWO_LANES,
    ),
    *case(
        Code.HAS_LINK,
        [{"lanes": "main, copy", "url": LINK}],
        ({"url": "", "lanes": "copy", "status": "redo"}, ["moss"]),
        **TWO_LANES,
    ),
    *case(
        Code.LANE_GONE,
        [lose_the_answer_and_then_the_lane],
        ([put_the_lane_back], ["Moss", "moss"]),
        ([drop_it], ["moss"]),
        lanes={"copy": FOLDER},
        default_lanes=["main", "copy"],
    ),
    *case(
        Code.NO_LANE_TO_UPDATE, [cycle, remove_the_lane_main, {"title": "Better", "status": "update"}], ([], ["Moss"])
    ),
    *case(
        Code.MAYBE_SAME_CHANNEL,
        [add_a_relay_to_youtube, {"lanes": "main, relay"}],
        ({"lanes": "main"}, ["Moss"]),
        ([name_the_relays_own_channel], ["Moss"]),
    ),
    *case(
        Code.OBJECTION_TO_WRITTEN_WORDS,
        [{"lanes": "copy"}, have_a_title_written_that_only_a_folder_takes, {"lanes": "main"}],
        ({"title": "Better"}, ["Better"]),
        **TWO_LANES,
    ),
]


def take(project, steps):
    for step in [steps] if isinstance(steps, dict) else steps:
        if callable(step):
            step(project)
        else:
            for column, value in step.items():
                project.tab.set(project.rows()[-1]["#"], column, value)


@pytest.mark.parametrize(("code", "steps", "way", "public", "settings"), CASES)
def test_each_way_that_a_note_offers_does_what_it_says(start, monkeypatch, code, steps, way, public, settings):
    project = start([COLUMNS, ["Merger", "hold", "held"], ["Moss", "", "t1"]], **settings)
    project.monkeypatch = monkeypatch  # A step that connects a relay needs it.
    take(project, steps)
    if code in (Code.SAME_FILE, Code.NEEDS_APPROVAL):  # These notes come with the render.
        project.create()
    readings = (steer(project, lambda app: app.sheet.sync()) for _ in range(2))  # A new row may first need its id.
    row = account(next(filter(None, (reading.verdict_of(reading.sheet.rows[-1]) for reading in readings))))
    assert code in [problem.code for problem in (row.problem, *map(row.noted_on, row.lanes)) if problem]
    take(project, way)
    assert [*project.cycle().public(), *delivered(project)] == public
    assert not project.told("Should these go out") or code in (Code.SLIP, Code.REPEATED_ID)


def note_for(code):
    facts = {"text": "x", "other": OtherRow("t9", 7, "y"), "lanes": ["a"], "cells": ["b"], "numbers": [2, 3]}
    return worded(Problem(code, Column.FILE, **facts), Names())


def test_every_note_that_asks_for_something_is_followed():
    asking = {code for code in Code if ASKS_FOR_SOMETHING.search(note_for(code))}
    assert asking - {case.values[0] for case in CASES} == set()


def test_a_rebuild_knows_by_its_note_each_row_that_only_the_lost_ledger_held():
    held_from_memory = {code for code in Code if rests_on_memory(note_for(code))}
    assert held_from_memory == {
        Code.SLIP,
        Code.LOST_ITS_ID,
        Code.SAME_AS_ANOTHER_ROW,
        Code.SAME_FILE,
        Code.ID_OF_A_RELEASED_TOPIC,
    }
