"""The rule for slips, as tables of cases. Each is a sheet, what is done to it between two reads, and the outcome."""

import pytest

from core.model.memory import is_same_topic
from core.queue.problems import Code
from tests.support.quick_sheet import QuickSheet

SOON, LATER, LATEST = "2027-02-01", "2027-02-02", "2027-02-03"
NAMES = ("Moss", "Ferns", "Ivy")
OLD_LINK = "https://youtu.be/aaaaaaaaaaa"


def sheet_with(options=None, **columns):
    """Return a sheet that has been read. Its topics are as many of `NAMES` as the columns have cells."""
    columns = {"topic": NAMES[: max(map(len, columns.values()), default=1)]} | columns
    return QuickSheet([list(columns), *map(list, zip(*columns.values(), strict=True))], **options or {})


def going(sheet):
    return " ".join(verdict.name for verdict in sheet.going())


def asked(sheet):
    return " ".join(verdict.name for verdict in sheet.queue.verdicts if verdict.awaits_confirmation)


def code(sheet, topic):
    problem = next((verdict.problem for verdict in reversed(sheet.queue.verdicts) if verdict.name == topic), None)
    return problem.code if problem and problem.is_noted else None


# A column, what it said, what it says now, and the rows that are asked about.
SLIPS = [
    ("status", ["hold", "hold", ""], ["", "", ""], "Moss Ferns"),
    ("status", ["used", "", ""], ["unused", "", ""], "Moss"),
    ("status", ["used", "used", "hold"], ["unused", "unused", "unused"], "Moss Ferns Ivy"),
    ("status", ["hold", "", ""], ["", "hold", ""], "Moss Ferns"),
    ("status", ["", "hold", ""], ["", "claimed", ""], "Ferns"),
    ("url", [OLD_LINK, "see the plan", "soon"], [OLD_LINK, "", ""], "Ferns Ivy"),
    ("privacy", ["private", "unlisted", "public"], ["", "", "public"], "Moss Ferns"),
    ("privacy", ["public", "private", "public"], ["private", "public", "public"], "Moss Ferns"),
    ("publish_at", [SOON, LATER, ""], ["", "", ""], "Moss Ferns"),
    ("publish_at", [SOON, LATER, LATEST], [SOON, SOON, LATER], "Ferns Ivy"),
    ("lanes", ["copy", "copy", "main"], ["", "", "main"], "Moss Ferns"),
    ("lanes", ["copy", "main", "main"], ["main", "copy", "main"], "Moss Ferns"),
    ("approved", ["TRUE", "FALSE", "TRUE"], ["FALSE", "TRUE", "TRUE"], "Moss Ferns"),
    ("series", ["", "Soil", "Soil"], ["", "", ""], "Ferns Ivy"),
    ("made_for_kids", ["TRUE", "TRUE", ""], ["", "", ""], "Moss Ferns"),
    ("synthetic_media", ["yes", "no", "no"], ["no", "yes", "no"], "Moss Ferns"),
    ("file", ["a.mp4", "b.mp4", ""], ["", "", ""], "Moss Ferns"),
    ("file", ["a.mp4", "b.mp4", "c.mp4"], ["b.mp4", "a.mp4", "c.mp4"], "Moss Ferns"),
    ("Script", ["One", "", "Three"], ["", "One", "Three"], "Moss Ferns"),
    ("title", ["One", "Two", "Three"], ["Two", "One", "Three"], "Moss Ferns"),
]


@pytest.mark.parametrize(("column", "before", "after", "held"), SLIPS)
def test_after_a_slip_each_changed_row_waits_until_it_is_put_back(column, before, after, held):
    sheet = sheet_with(**{column: before})
    were_going = going(sheet)
    assert asked(sheet.fill(column, *after).look().look()) == held
    assert not {*going(sheet).split()} & {*held.split()}
    assert all("looks like a slip" in sheet.cell(name, "note") for name in held.split())
    assert (asked(sheet.fill(column, *before).look()), going(sheet), sheet.told()) == ("", were_going, "")


@pytest.mark.parametrize(("column", "before", "after", "held"), SLIPS)
def test_a_confirmed_slip_counts_as_typed(column, before, after, held):
    sheet = sheet_with(**{column: before}).fill(column, *after).look().confirm()
    assert (asked(sheet), going(sheet)) == ("", going(sheet_with(**{column: after})))


@pytest.mark.parametrize(
    ("column", "before", "after"),
    [
        ("status", ["hold", "hold", "hold"], ["", "hold", "hold"]),
        ("status", ["hold", "hold", "hold"], ["unused", "unused", "unused"]),
        ("status", ["claimed", "", ""], ["unused", "", ""]),
        ("url", ["see the plan", "", ""], ["", "", ""]),
        ("privacy", ["private", "private", "private"], ["public", "public", "public"]),
        ("privacy", ["public", "public", "private"], ["", "", "private"]),
        ("publish_at", [SOON, LATER, ""], [LATER, LATEST, ""]),
        ("publish_at", [SOON, LATER, ""], ["", LATER, ""]),
        ("lanes", ["main", "main", "copy"], ["", "", "copy"]),
        ("approved", ["FALSE", "FALSE", "FALSE"], ["TRUE", "TRUE", "TRUE"]),
        ("Script", ["One", "Two", "Three"], ["Uno", "Dos", "Tres"]),
        ("Owner", ["Ann", "Bo", "Cy"], ["", "", "Ann"]),
        ("topic", NAMES, ["Yew", "Oak", "Elm"]),
    ],
)
def test_with_no_slip_every_change_counts(column, before, after):
    sheet = sheet_with(**{column: before}).fill(column, *after).look()
    assert (asked(sheet), going(sheet), sheet.told()) == ("", going(sheet_with(**{column: after})), "")


@pytest.mark.parametrize(
    ("column", "cell"),
    [("approved", "FALSE"), ("privacy", "private"), ("publish_at", SOON), ("series", "Soil"), ("Script", "One")],
)
def test_a_column_that_goes_lifts_nothing_and_neither_does_an_empty_one_in_its_place(column, cell):
    sheet = sheet_with(**{column: [cell]}).delete_column(column).look()
    assert asked(sheet.add(topic="Yew").look()) == "Moss Yew"
    assert going(sheet.add_column(column).look()) == ""
    assert "Moss" not in asked(sheet.type("Moss", **{column: cell}).look())


def test_rows_are_no_longer_asked_about_once_a_column_is_confirmed_as_gone():
    sheet = sheet_with(approved=["FALSE"]).delete_column("approved").look().confirm()
    assert going(sheet.add(topic="Yew").look()) == "Moss Yew"


def test_a_column_that_keeps_nothing_back_may_go():
    sheet = sheet_with(status=["used", ""], privacy=["private", ""], Owner=["Ann", "Bo"])
    assert going(sheet.delete_column("privacy").delete_column("Owner").add(topic="Yew").look()) == "Ferns Yew"


def test_other_rows_go_on_and_typing_counts_while_a_question_is_open():
    sheet = sheet_with(privacy=["private"] * 3).fill("privacy", "", "").add(topic="Yew").look()
    assert (asked(sheet), going(sheet)) == ("Moss Ferns", "Ivy Yew")
    sheet.type("Ivy", privacy="public").type("Moss", privacy="unlisted").look()
    assert (asked(sheet), going(sheet)) == ("Ferns", "Moss Ivy Yew")


@pytest.mark.parametrize("before", ["", "unused"])
@pytest.mark.parametrize("after", ["", "unused"])
def test_a_hold_that_was_typed_during_one_slip_outlasts_the_next(before, after):
    sheet = sheet_with(status=[before, "", ""], privacy=["", "private", "private"], title=["", "Two", "Three"])
    sheet.fill("privacy", "", "", "").type("Moss", status="hold").look()
    sheet.fill("title", "", "", "").type("Moss", status=after).look()
    assert going(sheet.look()) == "" and "status was hold" in sheet.cell("Moss", "note")


def test_a_hold_does_not_answer_the_question_about_another_cell():
    sheet = sheet_with(privacy=["private"] * 2).fill("privacy", "", "").look().type("Moss", status="hold").look()
    assert "redo" not in sheet.cell("Moss", "note")
    assert going(sheet.type("Moss", status="unused").look()) == ""


@pytest.mark.parametrize("word", ["redo", "keep", "update"])
def test_a_word_that_is_typed_on_purpose_is_no_part_of_a_slip(word):
    sheet = sheet_with(privacy=["private"] * 3).create().fill("privacy", "", "", "").type("Moss", status=word)
    assert asked(sheet.look()) == "Ferns Ivy"


@pytest.mark.parametrize(
    ("topics", "held"),
    [
        (["Ferns", "Moss", "Ivy"], "Ferns Moss"),
        (["Yew", "Moss", "Ferns", "Ivy"], "Yew Moss Ferns Ivy"),
        (["Moss", "Moss", "Moss"], "Moss Moss"),
    ],
)
def test_what_keeps_a_topic_back_follows_its_words(topics, held):
    sheet = sheet_with(status=["hold", "", ""], Script=["One", "Two", "Three"]).fill("topic", *topics).look()
    if "Yew" in topics:  # The last topic lands in a new row with no script, and so is itself.
        assert going(sheet) == ""
    assert asked(sheet) == held
    assert (asked(sheet.fill("topic", *NAMES, "").look()), going(sheet)) == ("", "Ferns Ivy")


@pytest.mark.parametrize("read_between", [False, True])
@pytest.mark.parametrize("status", ["hold", "used"])
def test_a_topic_that_is_cut_and_pasted_without_its_status_is_asked_about(status, read_between):
    sheet = sheet_with(status=[status]).look().delete("Moss")
    if read_between:
        sheet.look()
    assert asked(sheet.add(topic="moss.").look()) == "moss."


def test_a_held_topic_that_is_sorted_beside_used_is_not_taken_to_be_out():
    sheet = sheet_with(status=["", "hold", "used"]).cycle().fill("topic", "Ferns", "Ivy", "Moss").look()
    assert "Ferns" in asked(sheet)
    assert going(sheet.fill("topic", *NAMES).look().type("Ferns", status="unused").look()) == "Ferns"


def test_a_new_column_does_not_disguise_rows_that_have_lost_our_cells():
    sheet = sheet_with({"reads": None}, status=["used", "hold"]).fill("status", "", "").fill("row_id", "", "")
    assert going(sheet.add_column("Owner", "Ann", "Ann").look()) == ""


def test_a_counter_that_went_back_makes_every_change_and_every_new_row_wait():
    sheet = sheet_with(privacy=["private", "", ""]).type("Moss", privacy="").delete("Ivy").add(topic="Yew")
    assert (asked(sheet.look(counter_went_back=True)), going(sheet)) == ("Moss Yew", "Ferns")
    assert "Ivy" in sheet.told()
    assert asked(sheet.type("Yew", status="hold").look()) == "Moss"


def test_a_restored_version_with_the_older_words_of_a_used_row_is_no_next_topic():
    sheet = sheet_with(status=[""]).type("Moss", topic="Mosses").look().type("Mosses", status="used").look()
    sheet.type("Mosses", topic="Moss", status="").look(counter_went_back=True)
    assert (asked(sheet.look()), going(sheet)) == ("Moss", "")


@pytest.mark.parametrize("word", ["redo", "update"])
@pytest.mark.parametrize("columns", [("topic",), ("row_id", "topic"), ("status",)])
def test_a_word_that_a_partial_sort_puts_beside_another_topic_lifts_no_hold(word, columns):
    sheet = sheet_with(status=["", "hold", ""]).create().type("Moss", status=word).look()
    moved = {column: [sheet.cell(name, column) for name in NAMES] for column in columns}
    for column, (moss, ferns, ivy) in moved.items():
        sheet.fill(column, *((ivy, moss, ferns) if column == "status" else (ferns, ivy, moss)))
    assert "Ferns" in asked(sheet.look()) and "Ferns" not in going(sheet)


def test_redo_lifts_a_hold_though_another_rows_redo_has_just_been_carried_out():
    sheet = sheet_with(status=["redo", "hold"]).type("Moss", status="redo").look().type("Ferns", status="redo")
    assert (asked(sheet.look()), going(sheet.look())) == ("", "Moss Ferns")


@pytest.mark.parametrize(("new_id", "held"), [("t7", "Mosses"), ("", "")])
def test_a_reworded_render_becomes_a_new_topic_only_if_its_id_is_cleared(new_id, held):
    sheet = sheet_with().create().type("Moss", topic="Mosses", status="hold").look()
    sheet.type("Mosses", status="unused").look()
    assert asked(sheet.type("Mosses", row_id=new_id).look()) == held


def test_a_value_that_is_shifted_under_the_last_topic_is_a_slip():
    assert asked(sheet_with(privacy=["private"]).fill("privacy", "", "private").look()) == "Moss"


def test_stray_text_that_is_shifted_into_the_status_stops_no_topic_in_silence():
    sheet = sheet_with()
    assert asked(sheet.type("Moss", status=sheet.cell("Moss", "row_id"), row_id="").look()) == "Moss"


def test_an_id_that_is_shifted_into_the_topic_column_is_no_topic():
    sheet = sheet_with()
    assert going(sheet.type("Moss", topic=sheet.cell("Moss", "row_id"), row_id="").look()) == ""
    assert asked(sheet) and "Moss" in sheet.told()


def test_a_hold_is_not_lost_as_its_row_loses_its_id_and_gets_another_script():
    sheet = sheet_with(status=["hold"], Script=["One"])
    assert asked(sheet.type("Moss", row_id="", status="", Script="Stray").look()) == "Moss"


# Our own writes


def test_our_writes_are_neither_a_sign_of_a_slip_nor_caught_in_one():
    sheet = sheet_with(status=["", "hold", "hold"], privacy=["", "private", "private"]).cycle()
    assert going(sheet.type("Ferns", status="unused").look()) == "Ferns"
    sheet.add(topic="Yew").add(topic="Oak", url=OLD_LINK).add(topic="Elm", status="hold").cycle()
    assert asked(sheet.type("Ivy", privacy="", status="").look()) == "Ivy"
    assert sheet.told() == ""


def test_a_tick_that_we_cleared_has_not_moved_to_the_row_that_is_ticked_next():
    sheet = sheet_with(approved=["TRUE", "FALSE"], title=["One", "Two"]).type("Moss", title="Uno").look()
    assert going(sheet.type("Ferns", approved="TRUE").look()) == "Ferns"


# Approval


@pytest.mark.parametrize("is_rendered", [False, True])
@pytest.mark.parametrize(
    ("cells", "stands"),
    [
        ({"title": "Moss cures colds"}, False),
        ({"privacy": "public"}, False),
        ({"lanes": "main, copy"}, False),
        ({"publish_at": SOON}, True),
        ({"Owner": "Bo"}, True),
    ],
)
def test_a_tick_is_for_the_words_privacy_and_lanes_beside_it(cells, stands, is_rendered):
    columns = {"title": ["Moss in May"], "privacy": ["unlisted"], "lanes": [""], "publish_at": [""], "Owner": ["Ann"]}
    sheet = sheet_with(approved=["TRUE"], **columns).create(limit=int(is_rendered)).type("Moss", **cells).look()
    assert (bool(going(sheet)), sheet.cell("Moss", "approved") == "TRUE") == (stands, stands)
    assert ("new approval" in sheet.cell("Moss", "note")) is not stands
    assert going(sheet.type("Moss", approved="TRUE").look()) == "Moss"


def test_a_tick_that_is_typed_along_with_the_words_is_for_them():
    assert going(sheet_with(approved=["FALSE"], title=["One"]).type("Moss", title="Two", approved="TRUE").look())


def test_a_tick_outlives_a_slip_that_is_put_back_and_not_one_that_is_confirmed():
    sheet = sheet_with(approved=["TRUE"] * 2, title=["One", "Two"]).fill("title", "", "").look()
    assert going(sheet.type("Moss", title="One").look().confirm()) == "Moss"


@pytest.mark.parametrize("read_between", [False, True])
def test_a_reused_row_does_not_inherit_a_tick(read_between):
    sheet = sheet_with(approved=["TRUE"]).cycle().type("Moss", topic="Yew")
    if read_between:
        assert code(sheet.look(), "Yew") is Code.TYPED_OVER
    sheet.type("Yew", row_id="", status="", url="").look()
    assert (going(sheet), asked(sheet), sheet.cell("Yew", "approved")) == ("", "", "FALSE")


def test_a_topic_that_is_typed_into_an_emptied_cell_does_not_inherit_a_tick():
    sheet = sheet_with(approved=["TRUE"]).fill("topic", "").look()
    assert going(sheet.fill("topic", "Yew").look()) == ""


def test_a_tick_that_is_typed_while_a_redo_waits_is_not_for_the_next_take():
    sheet = sheet_with(approved=["TRUE"]).create().type("Moss", status="redo").look()
    assert sheet.type("Moss", approved="TRUE").look().cell("Moss", "approved") == "FALSE"


# Which topic a row is


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Why moss has no roots", " why  Moss has no roots.", True),
        ("苔の庭", "苔の庭。", True),
        ("Facts about Iceland", "Facts about Ireland", False),
        ("Rome, part VII", "Rome, part VIII", False),
        ("Learn C", "Learn C++", False),
        ("Moss", "Moss?", False),
        ("A long topic " * 9, "A long topic " * 9 + "too", False),
    ],
)
def test_words_are_the_same_but_for_case_spacing_and_a_full_stop(one, other, is_same):
    assert is_same_topic(one, other) is is_same


@pytest.mark.parametrize("first", ["waiting", "hold", "used", "published", "published and deleted"])
@pytest.mark.parametrize(
    ("cells", "is_new"),
    [
        ({}, False),
        ({"Owner": "Bo", "Script": "One", "title": "Other"}, False),
        ({"Script": "Two"}, True),
        ({"publish_at": SOON}, True),
        ({"file": "b.mp4"}, True),
    ],
)
def test_known_words_are_a_new_topic_only_with_another_date_or_source(first, cells, is_new):
    columns = {"Script": ["One"], "Owner": ["Ann"], "title": [""], "publish_at": [""], "file": [""]}
    sheet = sheet_with(status=[first if first in ("hold", "used") else ""], **columns)
    if "published" in first:
        sheet.cycle().look()
    if "deleted" in first:
        sheet.delete("Moss").look()
    sheet.add(topic="moss.", **cells).look()
    assert ("moss." in going(sheet), "Moss" in going(sheet), asked(sheet)) == (is_new, first == "waiting", "")
    assert is_new or "would go out twice" in sheet.cell("moss.", "note")


def test_a_repeat_goes_ahead_once_it_is_reworded_or_the_first_has_gone_unsent():
    sheet = sheet_with().add(topic="moss").add(topic="MOSS").add(topic="Moss.").look()
    assert going(sheet.delete("Moss").type("Moss.", topic="Yew").look()) == "moss Yew"


def test_allow_repeats_lets_a_topic_come_again():
    assert going(sheet_with({"allow_repeats": True}).cycle().look().add(topic="Moss").look()) == "Moss"


def test_a_topic_is_known_by_every_script_that_it_has_had():
    sheet = sheet_with(Script=["One"]).cycle().type("Moss", Script="Two").look()
    assert going(sheet.add(topic="Moss", Script="One").look()) == ""


def test_a_topic_that_was_replaced_before_its_claim_may_come_again():
    assert going(sheet_with().type("Moss", topic="Yew").look().add(topic="Moss").look()) == "Yew Moss"


def test_next_weeks_plan_may_replace_last_weeks_with_the_same_topics():
    sheet = sheet_with(Script=["One", "Two"]).cycle().delete("Moss").delete("Ferns")
    assert going(sheet.add(topic="Moss", Script="Three").add(topic="Ferns", Script="Four").look()) == "Moss Ferns"


@pytest.mark.parametrize("is_rendered", [False, True])
@pytest.mark.parametrize("place", [1, 2])
@pytest.mark.parametrize("topic", ["Moss", "Yew"])
def test_a_row_that_is_copied_as_a_template_holds_the_copy_alone(topic, place, is_rendered):
    sheet = sheet_with().create(limit=int(is_rendered))
    sheet.grid.insert(place, [topic, *sheet.grid[1][1:]])
    assert (going(sheet.look().look()), asked(sheet)) == ("Moss", "")
    assert [verdict.to_mend.code for verdict in sheet.queue.verdicts if verdict.to_mend] == [Code.REPEATED_ID]


# What is out stays out


@pytest.mark.parametrize("status", ["", "unused", "claimed"])
def test_a_published_row_that_is_set_back_returns_to_used_with_no_question(status):
    sheet = sheet_with().cycle().type("Moss", status=status).look()
    assert (sheet.cell("Moss", "status"), asked(sheet), going(sheet)) == ("used", "", "")
    assert "already gone out" in sheet.cell("Moss", "note")


def test_a_hold_in_between_does_not_hide_that_a_row_was_used():
    sheet = sheet_with(status=["used"]).type("Moss", status="hold").look().type("Moss", status="unused").look()
    assert asked(sheet) == "Moss"
    assert going(sheet.type("Moss", status="redo").look().look()) == "Moss"


def test_a_published_topic_under_a_new_id_is_held_whatever_is_confirmed():
    sheet = sheet_with().cycle().type("Moss", row_id="", status="", url="").look().confirm()
    assert (going(sheet), code(sheet, "Moss")) == ("", Code.LOST_ITS_ID)


def test_an_old_row_that_is_reworded_as_the_column_is_cleared_is_asked_about_too():
    sheet = sheet_with(status=["used"] * 3).fill("status", "", "", "").type("Ivy", topic="Ivy (final cut)")
    assert asked(sheet.look().look()) == "Moss Ferns Ivy (final cut)"


def test_a_typed_over_row_is_freed_though_the_sheet_is_read_while_its_cells_are_cleared():
    sheet = sheet_with(status=["used"], url=[OLD_LINK]).type("Moss", topic="Yew").look()
    for column in ("row_id", "status", "url"):
        assert going(sheet) == "" and sheet.cell("Yew", "note")
        sheet.type("Yew", **{column: ""}).look()
    assert going(sheet) == "Yew"


@pytest.mark.parametrize("old_row", ["stays", "is deleted", "was deleted before"])
@pytest.mark.parametrize("status", ["used", ""])
def test_a_new_row_with_the_words_that_were_typed_over_a_used_one_is_asked_about(status, old_row):
    sheet = sheet_with(status=[status]).cycle().look().type("Moss", topic="Mosses").look()
    if old_row != "stays":
        sheet.delete("Mosses")
    if old_row == "was deleted before":
        sheet.look()
    assert (asked(sheet.add(topic="mosses").look()), going(sheet)) == ("mosses", "")
    assert 'went out as "Moss"' in sheet.cell("mosses", "note")
    assert going(sheet.confirm()) == "mosses"


def test_so_is_one_that_is_read_along_with_the_mended_typo():
    sheet = sheet_with().cycle().look().type("Moss", topic="Mosses").add(topic="mosses").look()
    assert (asked(sheet), going(sheet)) == ("mosses", "")


def test_so_is_a_waiting_row_that_is_reworded_to_them():
    sheet = sheet_with().cycle().look().type("Moss", topic="Mosses").add(topic="Mossess").look()
    assert (asked(sheet.type("Mossess", topic="mosses").look()), going(sheet)) == ("mosses", "")


@pytest.mark.parametrize("read_between", [False, True])
def test_words_that_were_typed_over_a_used_row_by_mistake_may_be_moved_to_a_new_one(read_between):
    sheet = sheet_with().cycle().type("Moss", topic="Yew").look().type("Yew", topic="Moss")
    if read_between:
        sheet.look()
    assert going(sheet.add(topic="Yew").look()) == "Yew"


@pytest.mark.parametrize(
    ("steps", "is_still_asked"),
    [
        ([("Yew", {"topic": "Moss"})], False),
        ([("Yew", {"topic": "Moss", "status": "unused"})], False),
        ([("yew", {"status": "hold"}), ("Yew", {"topic": "Moss"}), ("yew", {"status": "unused"})], False),
        ([("yew", {"topic": "Oak"})], False),
        ([("yew", {"status": "hold"}), ("yew", {"status": "unused"})], True),
        ([("Yew", {"status": "keep"})], True),
        ([("Ferns", {"topic": "YEW"}), ("YEW", {"topic": "Ferns"})], True),
        ([("Ferns", {"topic": "YEW"}), ("Yew", {"topic": "Moss"})], True),
    ],
)
def test_that_question_lasts_as_long_as_a_used_row_has_those_words(steps, is_still_asked):
    sheet = sheet_with(status=["", ""]).cycle().type("Moss", topic="Yew").look().add(topic="yew").look()
    assert asked(sheet) == "yew"
    for topic, cells in steps:
        sheet.type(topic, **cells).look().look()
    assert (bool(asked(sheet)), bool(going(sheet))) == (is_still_asked, not is_still_asked)


def test_a_used_topic_is_remembered_after_its_row_has_become_another_topic():
    sheet = sheet_with(status=["used"]).type("Moss", topic="Yew").look()
    sheet.type("Yew", row_id="", status="").look()
    assert going(sheet.add(topic="Moss").look()) == "Yew"


def test_a_typed_over_row_that_became_a_topic_of_its_own_may_recur():
    sheet = sheet_with(Script=["One"]).cycle().type("Moss", topic="Yew").look()
    sheet.type("Yew", row_id="", status="", url="").cycle()
    assert going(sheet.add(topic="Yew", Script="Two").look()) == "Yew"


@pytest.mark.parametrize("status", ["", "used"])
@pytest.mark.parametrize("first", [{"status": ["used", ""], "url": [OLD_LINK, ""]}, {"status": ["", "hold"]}])
def test_a_link_beside_other_words_never_makes_a_row_used(first, status):
    sheet = sheet_with(**first).cycle()
    sheet.add(topic="Yew", status=status, url=sheet.cell("Moss", "url")).look().look()
    assert sheet.cell("Yew", "status") == status and "another topic" in sheet.cell("Yew", "note")
    assert going(sheet.type("Yew", status="", url="").look()) == "Yew"


def test_topics_of_an_archive_may_share_a_link():
    sheet = sheet_with(status=["used", ""], url=[OLD_LINK] * 2).look()
    assert [sheet.cell(name, "status") for name in NAMES[:2]] == ["used"] * 2 and not sheet.cell("Moss", "note")


# Nothing is lost in silence


def test_a_waiting_topic_that_leaves_the_sheet_or_is_marked_used_is_named_once():
    sheet = sheet_with(status=["", "", "used"]).delete("Moss").delete("Ivy").type("Ferns", status="used")
    assert sheet.look().look().told() == "No longer in the sheet: Moss.\nMarked used: Ferns."


def test_a_topic_that_is_given_its_link_is_not_named():
    assert sheet_with().type("Moss", status="used", url=OLD_LINK).look().told() == ""
