"""The verdict on a row, as tables of cases on `judge`."""

from dataclasses import FrozenInstanceError
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from core.model.columns import AT_REST, Column, Names, Status
from core.queue.account import account
from core.queue.buffer import next_claims, shortages
from core.queue.facts import LaneCell
from core.queue.problems import Code, OtherRow, Problem
from core.queue.verdict import RowAction
from core.wording.notes import worded
from tests.core.queue.cases import LINK, NOW, OTHER_LINK, RENDER, codes, intent, judged, lane, row, topic

PAST, SOON = NOW - timedelta(days=1), NOW + timedelta(hours=5)
RENDERED = topic("rendered"), intent("pending")
STAGED = topic("rendered"), intent("verified", remote_id="v")
DONE = topic("done"), intent("released")
REFUSED = topic("failed", render=RENDER), intent("failed", reason="No.")
UNRENDERABLE = (topic("failed", reason="No ink."),)
CLOSED = topic("closed"), intent("pending")


def verdict_on(facts, ledger=(), **options):
    return judged([facts], ledger[:1], ledger[1:], **options).verdicts[0]


@pytest.mark.parametrize(
    ("facts", "ledger", "code"),
    [
        (row(status="hold"), (), Code.STOPPED_BY_STATUS),
        (row(status="claimed"), (), Code.FOREIGN_CLAIM),
        (row(status="failed"), (), Code.FOREIGN_FAILURE),
        (row(status="keep"), (), Code.NOTHING_TO_KEEP),
        (row(status="update"), (), Code.NOT_OUT_YET),
        (row(status="update"), RENDERED, Code.NOT_OUT_YET),
        (row(status="update"), STAGED, Code.NOT_OUT_YET),
        (row(status="update", url=OTHER_LINK), (), Code.NO_RECORD_TO_UPDATE),
        (row(url=OTHER_LINK), (), Code.HAS_LINK),
        (row(url="https://example.org/moss"), (), Code.UNCLEAR_URL),
        (row(lanes=("nowhere",)), (), Code.UNKNOWN_LANE),
        (row(title="a < b"), (), Code.OBJECTION),
        (row(publish_at=PAST), (), Code.TIME_PASSED),
        (row(publish_at=SOON, privacy="private"), (), Code.PRIVATE_AND_DATED),
        (row(facts={"lane_urls": {"main": LaneCell("main_url", "done")}}), (), Code.FILLED_LANE_URL),
        (row(facts={"source_problem": Problem(Code.NO_FILE)}), (), Code.NO_FILE),
        (row("Ferns", "claimed"), RENDERED, Code.CHANGED_AFTER_RENDER),
        (row("Ferns"), RENDERED, Code.ID_OF_A_WAITING_TOPIC),
        (row("Ferns"), CLOSED, Code.ID_OF_A_WAITING_TOPIC),
        (row("Ferns"), DONE, Code.ID_OF_A_RELEASED_TOPIC),
        (row("Ferns", "update"), DONE, Code.UPDATE_OF_ANOTHER_TOPIC),
        (row(status="update", url=OTHER_LINK), DONE, Code.UPDATE_OF_ANOTHER_LINK),
        (row(status="used", url=OTHER_LINK), DONE, Code.LINK_REPLACED),
        (row("Ferns", "redo"), (topic("rendered"), intent("released")), Code.PARTLY_OUT),
        (row(status="failed"), RENDERED, Code.FOREIGN_FAILURE),
        (row(status="failed"), UNRENDERABLE, Code.FAILED_FOR_GOOD),
        (row(status="failed", url=OTHER_LINK), UNRENDERABLE, Code.HAS_LINK),
        (row(status="failed", url=OTHER_LINK), REFUSED, Code.HAS_LINK),
        (row(), DONE, Code.ALREADY_OUT),
    ],
)
def test_a_row_that_is_neither_claimed_nor_released(facts, ledger, code):
    verdict = verdict_on(facts, ledger)
    assert codes(verdict) == [code]
    assert not verdict.claimable_at and not verdict.may_go("youtube:1")


@pytest.mark.parametrize(
    ("facts", "ledger", "status", "action"),
    [
        (row(), (), None, None),
        (row(status="redo"), (), Status.UNUSED, None),
        (row(status="keep", publish_at=SOON, privacy="private"), (), Status.UNUSED, RowAction.KEEP_PRIVATE),
        (row(status="claimed"), (topic("waiting", shown_in_sheet=False),), Status.UNUSED, None),
        (row(), (topic("rendering", leased=True),), Status.CLAIMED, None),
        (row(status="hold"), (topic("rendering"),), None, RowAction.ABANDON),
        (row(), RENDERED, Status.CLAIMED, None),
        (row(status="redo"), RENDERED, None, RowAction.REDO),
        (row("Ferns", "keep"), RENDERED, None, RowAction.KEEP),
        (row(status="used"), RENDERED, None, RowAction.CLOSE),
        (row(status="used"), (topic("rendered"), intent("uncertain")), None, None),
        (row(status="claimed", url=OTHER_LINK), RENDERED, Status.USED, None),
        (row(), CLOSED, None, RowAction.REOPEN),
        (row(), UNRENDERABLE, None, RowAction.REDO),
        (row(), REFUSED, Status.FAILED, None),
        (row(status="keep"), REFUSED, None, RowAction.KEEP),
        (row(status="failed", url=OTHER_LINK), UNRENDERABLE, Status.USED, None),
        (row(status="claimed"), (topic("done", shown_in_sheet=False), intent("released")), Status.USED, None),
        (row(status="redo"), DONE, Status.USED, None),
    ],
)
def test_what_the_sheet_is_to_show_and_the_ledger_to_do(facts, ledger, status, action):
    verdict = verdict_on(facts, ledger)
    assert (verdict.status_to_write, verdict.action) == (status, action)


@pytest.mark.parametrize("words", ["Moss", "Ferns"])
@pytest.mark.parametrize("status", [word.value for word in Status if word not in AT_REST])
@pytest.mark.parametrize("ledger", [(), (topic("waiting"),), RENDERED, STAGED, DONE, REFUSED, UNRENDERABLE, CLOSED])
def test_no_status_leaves_a_row_waiting_without_a_note(words, status, ledger):
    verdict = verdict_on(row(words, status), ledger)
    row_account = account(verdict)
    problems = [verdict.problem, *map(row_account.noted_on, row_account.lanes)]
    is_rewritten = verdict.status_to_write not in (None, status)
    goes_on = verdict.action or verdict.claimable_at or verdict.may_go("youtube:1") or is_rewritten
    assert goes_on or any(problem and problem.is_noted for problem in problems)


OLD = NOW - timedelta(days=400)


@pytest.mark.parametrize(
    ("cells", "released", "changed"),
    [
        ({}, intent("released"), []),
        ({"title": "New"}, intent("released"), [Column.TITLE]),
        ({"title": "New"}, intent("released", changed_at=OLD), []),
        ({"title": "New", "privacy": "private"}, intent("released", changed_at=OLD), [Column.PRIVACY]),
        ({"privacy": "private"}, intent("released", cells_sent={}), [Column.PRIVACY]),
        ({"privacy": "public", "title": "New"}, intent("released", cells_sent={}), []),
        ({"privacy": "private"}, intent("released", cells_sent={}, metadata_seen={"privacy": "private"}), []),
    ],
)
def test_which_edits_of_a_released_row_get_a_note(cells, released, changed):
    verdict = verdict_on(row(status="used", url=LINK, **cells), (topic("done"), released))
    assert [cell for problem in verdict.lane_problems.values() for cell in problem.cells] == changed


@pytest.mark.parametrize("url", [LINK, f"{OTHER_LINK} {LINK}", "", "see the plan"])
def test_a_released_row_with_its_own_link_or_none_is_left_alone(url):
    assert codes(verdict_on(row(status="used", url=url), DONE)) == []


@pytest.mark.parametrize(
    ("earlier", "posts_again"),
    [
        (intent("released", url="https://www.tiktok.com/@a/video/1"), False),
        (intent("released", url=""), False),
        (intent("uncertain"), False),
        (intent("released", url="https://www.instagram.com/reel/a"), True),
        (intent("released", url="published/moss.mp4"), True),
        (intent("dropped"), True),
    ],
)
def test_a_relay_under_a_new_name_takes_the_place_of_one_that_has_left_the_settings(earlier, posts_again):
    lanes = [lane("tiktok", "blotato:1", platform="tiktok")]
    verdict = verdict_on(row(status="claimed"), (topic("rendered"), earlier), lanes=lanes)
    assert ("blotato:1" in verdict.lanes) is posts_again


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row(), row("Ferns", number=3)], [[Code.REPEATED_ID]] * 2),
        ([row(series="a"), row("Ferns", id="t2", number=3, series="A")], [[], []]),
        (
            [row(status="hold", series="a"), row("Ferns", id="t2", number=3, series="a")],
            [[Code.STOPPED_BY_STATUS], [Code.EARLIER_PART]],
        ),
        (
            [row(publish_on=SOON.date()), row("Ferns", id="t2", number=3, publish_on=SOON.date())],
            [[], [Code.DAY_IS_FULL]],
        ),
    ],
)
def test_rows_against_one_another(rows, expected):
    assert list(map(codes, judged(rows, slots=["23:00"]).verdicts)) == expected


def dated(day, hour=None):
    """The hour is in UTC, as a cell's reader gives it."""
    if hour is None:
        return {"publish_on": date(2027, 1, day)}
    return {"publish_at": datetime(2027, 1, day, hour, tzinfo=UTC)}


@pytest.mark.parametrize(
    ("zone", "first", "second", "waits"),
    [
        ("America/Los_Angeles", dated(10), dated(10, 3), True),
        ("America/Los_Angeles", dated(10, 3), dated(10), False),
        ("Asia/Tokyo", dated(9, 22), dated(10), True),
        ("Asia/Tokyo", dated(9), dated(9, 22), False),
        ("UTC", dated(10), dated(10, 3), True),
        ("UTC", dated(10), dated(10), False),
        ("UTC", dated(10, 3), dated(10, 4), False),
        ("UTC", dated(10, 4), dated(10, 3), True),
    ],
)
def test_a_part_is_said_to_wait_unless_the_one_above_is_surely_due_first(zone, first, second, waits):
    rows = [row(series="a", **first), row("Ferns", id="t2", number=3, series="a", **second)]
    later = judged(rows, slots=["18:00", "20:00"], zone=ZoneInfo(zone)).verdicts[1]
    assert codes(later) == ([Code.EARLIER_PART] if waits else [])


def test_a_lanes_cell_must_name_lanes_that_go_to_different_places():
    lanes = [lane("long"), lane("short")]
    assert codes(verdict_on(row(), lanes=lanes, default=[])) == [Code.NO_LANE]
    assert codes(verdict_on(row(lanes=("long", "SHORT")), lanes=lanes, default=[])) == [Code.SAME_DESTINATION]


@pytest.mark.parametrize(
    ("channel", "expected"), [("", [Code.MAYBE_SAME_CHANNEL]), ("UC1", [Code.MAYBE_SAME_CHANNEL]), ("UC2", [])]
)
def test_two_youtube_lanes_must_be_known_to_differ(channel, expected):
    lanes = [lane(youtube_channel="UC1"), lane("relay", "postiz:1", platform="youtube", youtube_channel=channel)]
    assert codes(verdict_on(row(lanes=("main", "relay")), lanes=lanes, default=[])) == expected
    assert codes(verdict_on(row(lanes=("relay",)), lanes=lanes, default=[])) == []
    moved = row(status="claimed", lanes=("relay",))
    assert codes(verdict_on(moved, (topic("rendered"), intent("released")), lanes=lanes, default=[])) == expected


def test_a_topic_whose_row_has_gone_still_has_a_verdict():
    (verdict,) = judged([], RENDERED[:1], RENDERED[1:]).verdicts
    assert codes(verdict) == [Code.ROW_GONE]
    with pytest.raises(FrozenInstanceError):
        verdict.problem = None


def test_a_failed_row_needs_a_person_until_a_link_settles_it():
    assert account(verdict_on(row(status="failed"), REFUSED)).has_failed
    assert not account(verdict_on(row(status="used", url=OTHER_LINK), REFUSED)).has_failed


def queue_of(letters, buffer, **cells):
    """One row a letter: w waits, r is rendered, u is rendered and unapproved, x the lane can't take, h is held."""
    rows, topics, intents = [], [], []
    for number, letter in enumerate(letters):
        name = str(number)
        status = {"w": "unused", "h": "hold"}.get(letter, "claimed")
        title = "<" if letter == "x" else ""
        rows.append(row(name, status, id=name, number=number + 2, approved=letter != "u", title=title, **cells))
        if letter != "w":
            topics.append(topic("rendered", name, id=name))
            intents.append(intent("pending", row_id=name, id=number))
    return judged(rows, topics, intents, slots=["23:00"], buffer=buffer)


@pytest.mark.parametrize(
    ("letters", "claimed", "is_short"),
    [
        ("wwww", [0, 1], False),
        ("rwww", [1], False),
        ("xxxww", [3], False),
        ("xxxxww", [], True),
        ("wxxxx", [], True),
        ("uuuuw", [], True),
        ("xxxrw", [], False),
        ("hhhhww", [4, 5], False),
        ("wrrrr", [0], False),
    ],
)
def test_the_buffer_and_the_limit_on_rendered_videos(letters, claimed, is_short):
    queue = queue_of(letters, buffer=2)
    assert [int(verdict.row_id) for verdict in next_claims(queue, NOW)] == claimed
    assert bool(shortages(queue, NOW)) is is_short


def test_a_part_whose_render_has_failed_is_said_to_wait_for_a_held_earlier_one():
    rows = [row("A", "hold", id="a", series="Soil"), row("B", id="b", number=3, series="Soil")]
    failed = topic("waiting", "B", id="b", reason="No ink.", failed_at=PAST)
    told = account(judged(rows, [failed], []).verdicts[1])
    assert (told.problem, told.noted_on(told.lanes[0]).code) == (None, Code.EARLIER_PART)


@pytest.mark.parametrize(("title", "is_short"), [("", False), ("<", True)])
def test_an_upload_that_broke_off_ends_a_shortage_only_if_its_row_lets_it_go_on(title, is_short):
    rows = [row("A", "claimed", id="a", title=title), row("B", "claimed", id="b", title="<"), row("C", id="c")]
    topics = [topic("rendered", "A", id="a"), topic("rendered", "B", id="b")]
    intents = [intent("uncertain", row_id="a", id=1), intent("pending", row_id="b", id=2)]
    assert bool(shortages(judged(rows, topics, intents, slots=["23:00"], buffer=1), NOW)) is is_short


@pytest.mark.parametrize(("letters", "claimed"), [("wxrrr", [0]), ("wwxrrr", [0, 1]), ("xrrrw", [])])
def test_the_later_parts_of_a_series_keep_no_earlier_one_from_its_render(letters, claimed):
    queue = queue_of(letters, buffer=2, series="Soil")
    assert [int(verdict.row_id) for verdict in next_claims(queue, NOW)] == claimed


@pytest.mark.parametrize("code", Code)
def test_every_code_has_a_sentence_that_leaves_a_persons_text_as_it_is(code):
    facts = {"text": "{0}.", "other": OtherRow("t9", 7, "{x}"), "lanes": ["a"], "cells": ["{y}"], "numbers": [2, 3]}
    names = Names({Column.STATUS: "{Stand}"}, {Status.REDO: "nochmal"})
    sentence = worded(Problem(code, Column.FILE, **facts), names)
    assert sentence.endswith(".") and " redo" not in sentence and "status" not in sentence
