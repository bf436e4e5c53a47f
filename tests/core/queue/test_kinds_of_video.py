"""Lanes that want videos or texts of their own."""

from dataclasses import replace

import pytest

from core.model.columns import Column, Names
from core.model.content import LaneCaption
from core.model.objection import Objection
from core.queue.account import account
from core.queue.made_from import record_of_cells
from core.queue.problems import Code
from core.queue.verdict import RowAction
from core.wording.rows import note
from tests.core.queue.cases import RENDER, codes, intent, judged, lane, row, topic

LANES = [lane(), lane("site", "folder:site"), lane("long", "folder:long", video="long")]


@pytest.mark.parametrize(
    ("cells", "is_held"),
    [
        ({"lanes": ("main", "site")}, False),
        ({"lanes": ("main", "long")}, True),
        ({"lanes": ("main", "long"), "file": "moss.mp4"}, False),
    ],
)
def test_a_row_whose_lanes_want_different_videos_is_held_before_its_render(cells, is_held):
    queue = judged([row(**cells)], lanes=LANES)
    assert codes(queue.verdicts[0]) == ([Code.DIFFERENT_VIDEOS] if is_held else [])
    assert bool(queue.waiting) is not is_held


def after_render(then, now, *, status="claimed", default=("main",), lanes=LANES):
    before = row(lanes=then)
    made_from = record_of_cells(before, before.content, judged([], lanes=LANES, default=["main"]).policy)
    made = topic("rendered", render=replace(RENDER, made_from=made_from))
    return judged([row(status=status, lanes=now)], [made], [intent("pending")], lanes=lanes, default=default).verdicts[
        0
    ]


@pytest.mark.parametrize(
    ("then", "now", "settings", "waits"),
    [
        ((), ("site",), {}, False),
        ((), ("long",), {}, True),
        (("main",), ("main", "long"), {}, True),
        (("long",), (), {}, True),
        ((), (), {"default": ["long"]}, False),
        (("main",), ("main",), {"lanes": [lane(video="main")]}, False),
    ],
)
def test_only_an_editors_move_to_another_kind_of_video_waits_for_redo_or_keep(then, now, settings, waits):
    assert codes(after_render(then, now, **settings)).count(Code.CHANGED_AFTER_RENDER) == waits


def test_keep_takes_the_video_for_its_new_lane():
    verdict = after_render((), ("long",), status="keep")
    assert verdict.action is RowAction.KEEP
    kept = topic("rendered", render=replace(RENDER, made_from=verdict.claim.made_from))
    (verdict,) = judged([row(status="claimed", lanes=("long",))], [kept], [intent("pending")], lanes=LANES).verdicts
    assert verdict.problem is None and verdict.action is RowAction.FOLLOW


def test_a_note_about_a_lanes_own_text_names_its_column():
    refusing = lane(check=lambda content, media: Objection(Column.CAPTION, "is too long. Shorten it."))
    (verdict,) = judged([row(lane_captions={"main": LaneCaption("Main caption", "x")})], lanes=[refusing]).verdicts
    assert note(account(verdict), Names()) == "The Main caption cell is too long. Shorten it."
