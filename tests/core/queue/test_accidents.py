"""An accident to the sheet publishes nothing and hides nothing. Ordinary work needs no confirmation."""

import copy

import pytest

from sheetcast.steering import controls
from tests.fakes.workbook import Cell
from tests.publisher.scenes import FOLDER, delivered, put_in_inbox
from tests.support.clip import clip
from tests.support.project import topics

QUESTION = "Should these go out"


def version(project):
    """Returns what restores the spreadsheet as it is now, hidden tab included."""
    saved = [(tab, copy.deepcopy(tab.grid)) for tab in project.book.tabs]

    def restore():
        for tab, grid in saved:
            tab.grid[:] = copy.deepcopy(grid)

    return restore


def clear(project, *columns):
    for row in project.rows():
        for column in columns:
            project.tab.set(row["#"], column, "")


def confirm(project):
    with project.worker() as app:
        return controls.confirm(app)


@pytest.fixture
def lived_in(start):
    """Six rows used by hand, six drafts, and one that sheetcast published."""
    rows = [*([f"Old {n}", "used"] for n in range(6)), *([f"Draft {n}", "hold"] for n in range(6)), ["Moss"]]
    return start([["topic", "status"], *rows], creator={"buffer": 20}).cycle()


@pytest.mark.parametrize("columns", [["status"], ["status", "url"], ["status", "row_id", "url"]])
def test_a_cleared_column_publishes_nothing_and_is_asked_about_once(lived_in, columns):
    clear(lived_in, *columns)
    lived_in.tab.append(["Ferns"])
    assert lived_in.cycle(2).uploaded() == ["Ferns", "Moss"]
    (question,) = lived_in.told(QUESTION)
    assert "Old 0 (row 2)" in question and "Draft 5" in question
    assert all(row["note"] for row in lived_in.rows() if row["status"] != "used")


def test_a_cleared_column_leaves_no_notes_on_the_rows_that_it_published(start):
    project = start([["topic", "status"], ["Moss"], ["Fern"], ["Ivy"], ["Sage"], ["Rose"]], creator={"buffer": 20})
    clear(project.cycle(), "status")
    assert {(row["status"], row["note"]) for row in project.cycle().rows()} == {("used", "")}
    assert len(project.uploaded()) == 5


def test_undoing_the_accident_ends_the_question_and_its_notes(lived_in):
    before = [(row["#"], row["status"]) for row in lived_in.rows()]
    clear(lived_in, "status")
    lived_in.cycle()
    for number, status in before:
        lived_in.tab.set(number, "status", status)
    lived_in.cycle()
    assert not any(row["note"] for row in lived_in.rows()[:-1])
    assert confirm(lived_in).startswith("No row") and lived_in.cycle().uploaded() == ["Moss"]


def test_one_confirmation_publishes_all_that_was_asked_about_and_nothing_twice(lived_in):
    clear(lived_in, "status")
    lived_in.cycle()
    assert "12 row" in confirm(lived_in)
    assert len(lived_in.cycle().public()) == len(set(lived_in.uploaded())) == 13


@pytest.mark.parametrize("between", [[], ["hold"]])
def test_one_old_row_set_back_waits_for_redo(lived_in, between):
    for word in (*between, "unused"):
        lived_in.type("Old 1", "status", word)
        lived_in.cycle()
    assert lived_in.uploaded() == ["Moss"] and "type redo" in lived_in.row("Old 1")["note"]
    lived_in.type("Old 1", "status", "redo")
    assert lived_in.cycle().public() == ["Moss", "Old 1"] and lived_in.row("Old 1")["note"] == ""


def test_a_render_that_was_marked_used_goes_out_only_on_keep(start):
    project = start(topics("Moss"))
    project.create()
    for word in ("used", "unused"):
        project.type("Moss", "status", word)
        assert project.cycle().uploaded() == []
    project.type("Moss", "status", "keep")
    assert project.cycle().public() == project.renderer.rendered == ["Moss"]


def test_ordinary_work_is_never_held(lived_in):
    for n in range(4):
        lived_in.type(f"Draft {n}", "status", "")
    lived_in.type("Draft 4", "status", "unused")
    lived_in.tab.delete_row(2)
    lived_in.tab.append(*([f"New {n}"] for n in range(8)))
    lived_in.tab.insert_column(2, ["Comments"])
    lived_in.tab.sort("topic", descending=True)
    assert len(lived_in.cycle().public()) == 14
    assert not any(row["note"] for row in lived_in.rows()) and not lived_in.told(QUESTION)


def test_a_recurring_topic_may_replace_its_last_row(start):
    project = start([["topic", "day", "status"], ["News", "Monday"]]).cycle()
    project.tab.delete_row(2)
    project.tab.append(["News", "Tuesday"])
    assert project.cycle().public() == ["News", "News"]


def test_a_topic_that_was_replaced_before_its_claim_may_come_again(start):
    project = start([["topic", "status"], ["Moss"]])
    project.type("Moss", "topic", "Ferns")
    project.cycle().tab.append(["Moss"])
    assert project.cycle().public() == ["Ferns", "Moss"]


def test_a_restored_version_publishes_nothing_twice_and_names_what_it_lost(start):
    project = start([["topic", "status"], ["Ivy", "hold"], ["Yew", "unused"]])
    project.tab.append(["Mo"])
    restore = version(project)
    project.type("Mo", "topic", "Moss on walls")
    project.type("Yew", "status", "hold")
    project.tab.append(["Cacti", "hold"])
    project.cycle()

    restore()

    assert project.cycle(2).uploaded() == ["Moss on walls"]
    assert all("older version" in project.row(topic)["note"] for topic in ("Mo", "Yew"))
    (told,) = project.told("has been restored")
    assert "Cacti" in told
    project.tab.append(["Ferns"])
    assert "Ferns" in project.cycle().public()


def test_a_restored_tick_approves_no_later_take(start):
    project = start(topics("Moss", approved=[True]))
    project.create()
    restore = version(project)
    project.type("Moss", "status", "redo")
    project.cycle()
    restore()
    assert project.cycle().uploaded() == [] and "older version" in project.row("Moss")["note"]


@pytest.mark.parametrize("said", ["Sfot", "Soft", "Soft and green"])
def test_a_row_is_known_by_all_that_it_has_said(start, said):
    project = start([["topic", "description", "status"], ["Moss", "Sfot"]])
    project.create()
    project.type("Moss", "description", "Soft")
    project.publish()
    project.type("Moss", "description", "Soft and green")
    project.cycle().tab.delete_row(2)
    project.cycle().tab.append(["Moss", said])
    assert project.cycle().uploaded() == ["Moss"] and project.row("Moss")["note"]


def test_a_renamed_header_does_not_disguise_a_repeat(start):
    project = start([["topic", "Script", "status"], ["Moss", "Soft"]]).cycle()
    project.tab.delete_row(2)
    project.cycle().tab.set(1, "Script", "Narration")
    project.tab.append(["Moss", "Soft"])
    assert project.cycle().uploaded() == ["Moss"] and project.row("Moss")["note"]


def test_a_formula_column_does_not_disguise_a_repeat(start):
    project = start([["topic", "Age", "status"], ["Moss", Cell("1", formula="=NOW()")]]).cycle()
    project.tab.append(["Moss", Cell("2", formula="=NOW()")])
    assert project.cycle().uploaded() == ["Moss"] and "same as row 2" in project.rows()[1]["note"]


@pytest.mark.parametrize(("allowed", "public"), [(False, ["Moss"]), (True, ["Ferns", "Moss"])])
@pytest.mark.parametrize("later", [False, True])
def test_one_file_under_two_names_goes_out_once(start, allowed, public, later):
    project = start([["topic", "file", "status"], ["Moss", "a.mp4"]], sheet={"allow_repeats": allowed})
    for name in ("a.mp4", "b.mp4"):
        put_in_inbox(project, name, clip("The same"))
    project.cycle(later).tab.append(["Ferns", "b.mp4"])
    assert project.cycle(2).uploaded() == public
    assert ("same video as row 2" in project.row("Ferns")["note"]) is not allowed


def test_a_second_row_gets_the_file_if_the_first_is_deleted_unsent(start):
    project = start([["topic", "file", "status"], ["Moss", "a.mp4"], ["Ferns", "a.mp4"]])
    put_in_inbox(project, "a.mp4", clip("The same"))
    project.create()
    cells = project.tab.grid[1]
    project.tab.delete_row(2)
    assert project.cycle().uploaded() == ["Ferns"]
    project.tab.append(cells)
    assert project.cycle().uploaded() == ["Ferns"]


def test_a_new_topic_typed_over_a_used_row_is_remarked_on_until_it_is_made_new(lived_in):
    for old, new in (("Moss", "Cacti"), ("Old 1", "Ivy")):
        lived_in.type(old, "topic", new)
    lived_in.cycle()
    assert 'used for "Moss"' in lived_in.row("Cacti")["note"] and lived_in.told("Ivy")
    for column in ("row_id", "status", "url"):
        lived_in.type("Cacti", column, ""), lived_in.type("Ivy", column, "")
    assert lived_in.cycle().public() == ["Cacti", "Ivy", "Moss"]


@pytest.mark.parametrize("old", ["Moss", "Old 1"])
def test_keep_says_that_a_reworded_row_is_the_same_video(lived_in, old):
    lived_in.type(old, "topic", "A green carpet")
    lived_in.cycle().type("A green carpet", "status", "keep")
    row = lived_in.cycle(2).row("A green carpet")
    assert (row["status"], lived_in.uploaded()) == ("used", ["Moss"])
    assert "title changed" in row["note"] if old == "Moss" else not row["note"]


def test_a_typo_mended_after_the_release_stays_used(start):
    project = start(topics("Mos on walls", title=["Moss"])).cycle()
    project.type("Mos on walls", "topic", "Moss on walls")
    assert (project.cycle().status("Moss on walls"), project.row("Moss on walls")["note"]) == ("used", "")
    project.type("Moss on walls", "status", "")
    assert (project.cycle().status("Moss on walls"), project.uploaded()) == ("used", ["Moss"])


def test_renumbered_ids_mark_nothing_used_and_publish_nothing_twice(start):
    project = start(topics("Part 1")).cycle()
    project.tab.append(["t2", "Part 2"], ["t3", "Part 3"])
    project.create(limit=1)
    project.tab.delete_row(2)
    project.type("Part 2", "row_id", "t1"), project.type("Part 3", "row_id", "t2")
    assert project.cycle(2).uploaded() == ["Part 1"]
    assert all(row["status"] != "used" and row["note"] and not row["url"] for row in project.rows())


def test_a_sort_of_the_topics_alone_is_noticed_on_every_row_that_it_harms(start):
    rows = [["Yew", "used", "a"], ["Moss", "hold", "b"], ["Ivy", "", "c"], ["Ferns", "", "d"]]
    project = start([["topic", "status", "description"], *rows])
    for number, topic in enumerate(["Ferns", "Ivy", "Moss", "Yew"], 2):
        project.tab.set(number, "topic", topic)
    assert project.cycle().uploaded() == []
    assert all(project.row(topic)["note"] for topic in ("Ferns", "Moss", "Yew"))


@pytest.mark.parametrize("status", ["used", ""])
def test_a_link_dragged_down_does_not_pass_for_a_release(start, status):
    project = start(topics("Moss")).cycle()
    project.tab.append({"topic": "Ferns", "status": status, "url": project.row("Moss")["url"]})
    assert project.cycle().row("Ferns")["status"] == status and "another topic" in project.row("Ferns")["note"]
    project.type("Ferns", "url", ""), project.type("Ferns", "status", "")
    assert project.cycle().public() == ["Ferns", "Moss"]


@pytest.mark.parametrize(
    "text", ["https://drive.google.com/file/d/abc/view", "https://example.org/moss", "dQw4w9WgXcQ"]
)
@pytest.mark.parametrize("rendered", [0, 1])
def test_url_text_that_is_no_post_holds_the_row_and_stays(start, text, rendered):
    project = start(topics("Moss"))
    project.create(limit=rendered)
    project.type("Moss", "url", text)
    row = project.cycle().row("Moss")
    assert (project.uploaded(), row["url"]) == ([], text) and row["status"] != "used" and project.told("Moss")


@pytest.mark.parametrize("word", ["claimed", "failed"])
def test_one_of_our_words_dragged_onto_a_waiting_row_is_explained(start, word):
    project = start([["topic", "status"], ["Moss", word]]).cycle()
    assert project.uploaded() == [] and "type unused" in project.row("Moss")["note"]
    project.type("Moss", "status", "unused")
    assert (project.cycle().public(), project.row("Moss")["note"]) == (["Moss"], "")


def test_redo_does_not_give_a_new_topic_the_id_of_one_that_is_partly_out(start):
    lanes = {"lanes": {"copy": FOLDER | {"slots": ["20:00"]}}, "default_lanes": ["main", "copy"]}
    project = start(topics("Moss"), **lanes).cycle()
    project.type("Moss", "topic", "Cacti"), project.type("Cacti", "status", "redo")
    assert project.cycle().renderer.rendered == ["Moss"] and 'already, as "Moss"' in project.row("Cacti")["note"]


def test_a_ticked_row_is_seen_behind_any_number_of_unticked_ones(start):
    rows = [["topic", "status", "approved"], *([f"Idea {n}", "", False] for n in range(1100)), ["Moss", "", True]]
    assert start(rows).cycle().public() == ["Moss"]


def test_rows_sorted_above_the_header_go_on_or_are_told_of(start):
    project = start([["Spring plan"], ["topic", "status"], ["Ferns"], ["Yew"]])
    title, header, ferns, yew = project.tab.grid
    project.tab.grid[:] = [ferns, ["Ivy"], title, header, yew]
    assert project.cycle(2).public() == ["Ferns", "Yew"]
    (told,) = project.told("above the header")
    assert "Ivy" in told and "Spring plan" not in told


@pytest.mark.parametrize("columns", [["status"], ["status", "row_id"]])
def test_rows_that_are_cut_and_come_back_without_their_statuses_are_asked_about(lived_in, columns):
    rows = lived_in.tab.grid[1:]
    del lived_in.tab.grid[1:]
    lived_in.cycle().tab.grid.extend(rows)
    clear(lived_in, *columns)
    assert lived_in.cycle().uploaded() == ["Moss"] and "Draft 5" in lived_in.told(QUESTION)[0]


def test_a_new_column_does_not_disguise_rows_that_have_lost_our_cells(lived_in):
    clear(lived_in, "status", "row_id", "url")
    lived_in.tab.insert_column(2, ["Owner", *["Ann"] * 13])
    assert lived_in.cycle(2).uploaded() == ["Moss"] and len(lived_in.told(QUESTION)) == 1


@pytest.mark.parametrize(
    ("column", "cell"), [("approved", False), ("privacy", "private"), ("publish_at", "2027-02-01")]
)
@pytest.mark.parametrize("on_purpose", [False, True])
def test_a_header_that_is_wiped_releases_nothing_that_its_column_kept_back(start, column, cell, on_purpose):
    project = start(topics("Moss", **{column: [cell]}))
    project.create()
    project.tab.set(1, 4, "")
    assert project.cycle(2).uploaded() == [] and len(project.told(QUESTION)) == 1
    confirm(project) if on_purpose else project.tab.set(1, 4, column)
    assert project.cycle().public() == ["Moss"] * on_purpose and "removed" not in project.row("Moss")["note"]


def test_rows_wait_until_every_lost_column_is_back_whatever_else_is_added(start):
    project = start(topics("Moss", approved=[True], privacy=["private"]))
    project.create()
    project.tab.set(1, 4, ""), project.tab.set(1, 5, "")
    project.cycle().tab.set(1, 4, "approved")
    project.cycle().tab.insert_column(3, ["publish_at"])
    assert project.cycle().uploaded() == []
    project.tab.set(1, 6, "privacy")
    assert (project.cycle().status("Moss"), project.public()) == ("used", [])


@pytest.mark.parametrize("answer", [confirm, lambda project: project.type("Moss", "status", "redo")])
def test_new_rows_wait_for_a_lost_column_until_someone_answers(start, answer):
    project = start(topics("Moss", approved=[False])).cycle()
    project.tab.set(1, 4, "")
    project.cycle().tab.append({"topic": "Yew"})
    assert project.cycle().uploaded() == []
    answer(project)
    project.cycle().tab.append({"topic": "Oak"})
    assert {"Moss", "Oak"} <= set(project.cycle().public())


def test_a_confirmation_does_not_cover_a_held_row_that_was_private(start):
    project = start(topics("Moss", "Ivy", privacy=["", "private"]), lane={"slots": ["09:00"]})
    project.type("Ivy", "status", "hold")
    project.cycle().tab.set(1, 4, "")
    confirm(project)
    project.type("Ivy", "status", "unused")
    assert "removed or renamed" in project.cycle().row("Ivy")["note"]


def test_a_part_does_not_overtake_when_the_series_header_is_wiped(start):
    project = start(topics("One", "Two", series=["Soil", "Soil"]))
    project.type("One", "status", "hold")
    project.cycle().tab.set(1, 4, "")
    assert project.cycle().uploaded() == []


def test_a_time_does_not_shift_when_the_timezone_header_is_wiped(start):
    project = start(topics("Moss", publish_at=["2027-01-04 09:00"], timezone=["America/New_York"])).cycle()
    project.tab.set(1, 5, "")
    project.clock.go_to(9)
    assert project.cycle().public() == []


def test_a_restored_version_does_not_undo_an_edit_unasked(start):
    project = start(topics("Ivy", "Yew", "Oak", privacy=[""] * 3, publish_at=[""] * 3))
    project.create()
    restore = version(project)
    project.type("Ivy", "privacy", "private"), project.type("Yew", "publish_at", "2027-02-01")
    project.create()
    restore()
    assert project.cycle().public() == ["Oak"] and "older version" in project.row("Yew")["note"]


def test_an_old_row_that_is_reworded_as_the_column_is_cleared_is_asked_about_too(lived_in):
    clear(lived_in, "status")
    lived_in.type("Old 1", "topic", "Old 1 (final cut)")
    assert lived_in.cycle(2).uploaded() == ["Moss"] and "was used" in lived_in.row("Old 1 (final cut)")["note"]


def test_unused_filled_down_over_used_rows_lifts_no_hold_unasked(lived_in):
    for row in lived_in.rows():
        lived_in.tab.set(row["#"], "status", "unused")
    assert lived_in.cycle(2).uploaded() == ["Moss"] and "held back" in lived_in.row("Draft 5")["note"]


@pytest.mark.parametrize(("count", "told"), [(4, 0), (5, 1)])
def test_used_filled_down_over_waiting_rows_is_told(start, count, told):
    project = start(topics(*"ABCDE"), lane={"slots": ["09:00"]}).cycle()
    for topic in "ABCDE"[:count]:
        project.type(topic, "status", "used")
    assert len(project.cycle(2).told("These will not go out: A; B")) == told


def test_a_batch_that_goes_out_is_not_taken_for_used_filled_down(start):
    project = start(topics(*"ABCDEF"), creator={"buffer": 9}, lanes={"copy": FOLDER}, default_lanes=["copy"]).cycle(2)
    assert len(delivered(project)) == 6 and not project.told("will not go out")


def test_a_partial_sort_gives_no_topic_another_rows_tick(start):
    project = start(topics("Moss", "Ivy", approved=[True, False]))
    project.tab.set(2, "topic", "Ivy"), project.tab.set(3, "topic", "Moss")
    assert project.cycle().uploaded() == [] and "sorted" in project.row("Ivy")["note"]


def test_undoing_a_partial_sort_frees_the_rendered_rows(start):
    project = start([["topic", "status"], ["Yew", "used"], ["Moss", "hold"], ["Ivy"], ["Ferns"]])
    project.create()
    for order in (["Ferns", "Ivy", "Moss", "Yew"], ["Yew", "Moss", "Ivy", "Ferns"]):
        for number, topic in enumerate(order, 2):
            project.tab.set(number, "topic", topic)
        project.cycle()
    assert project.public() == ["Ferns", "Ivy"]


def test_next_weeks_plan_may_replace_last_weeks_with_the_same_topics(start):
    weekly = ["News", "Tip", "Quiz", "Joke", "Recap"]
    project = start(topics(*weekly, week=["1"] * 5), creator={"buffer": 9}).cycle()
    del project.tab.grid[1:]
    project.tab.append(*({"topic": topic, "week": "2"} for topic in weekly))
    assert project.cycle().public() == sorted(weekly * 2)


def test_a_rendered_row_that_a_link_has_ended_goes_on_saying_so(start):
    project = start(topics("Moss"), lane={"slots": ["09:00"]}).cycle()
    project.type("Moss", "url", "like this: https://youtu.be/aaaaaaaaaaa")
    assert "Counted as used" in project.cycle(2).row("Moss")["note"]


def test_a_part_that_only_reads_used_is_not_overtaken(start):
    project = start(topics("Moss", "One", "Two", series=["", "Soil", "Soil"]))
    project.create(limit=1), project.publish()
    project.type("One", "status", "used"), project.type("One", "url", project.row("Moss")["url"])
    assert project.cycle().public() == ["Moss"]


def test_a_column_that_no_waiting_row_uses_may_be_deleted(start):
    project = start(topics("Moss", privacy=[""]))
    project.tab.delete_column("privacy")
    assert project.cycle().public() == ["Moss"]


def test_a_folders_path_dragged_down_does_not_pass_for_a_release(start):
    project = start(topics("Moss"), lanes={"copy": FOLDER}, default_lanes=["copy"]).cycle()
    project.tab.append({"topic": "Ferns", "status": "used", "url": project.row("Moss")["url"]})
    assert "another topic" in project.cycle().row("Ferns")["note"] and not project.row("Moss")["note"]


def test_a_topic_typed_over_an_old_row_is_not_counted_as_used_for_the_old_link(start):
    project = start([["topic", "status", "url"], ["Old", "used", "https://youtu.be/aaaaaaaaaaa"]])
    project.type("Old", "topic", "Cacti"), project.type("Cacti", "status", "unused")
    assert project.cycle(2).status("Cacti") == "unused" and "another topic" in project.row("Cacti")["note"]
    project.type("Cacti", "url", "")
    assert project.cycle().public() == ["Cacti"]


def test_the_wording_that_a_kept_render_was_made_for_does_not_go_out_again(start):
    project = start(topics("Moss"))
    project.create()
    project.type("Moss", "topic", "A green carpet"), project.type("A green carpet", "status", "keep")
    project.cycle().tab.append({"topic": "Moss"})
    assert project.cycle().uploaded() == ["A green carpet"] and "row 2" in project.row("Moss")["note"]


def test_keep_on_a_finished_row_is_no_leave_to_publish_it_later(lived_in):
    lived_in.type("Old 1", "topic", "A green carpet")
    lived_in.cycle().type("A green carpet", "status", "keep")
    lived_in.cycle(2)
    lived_in.type("A green carpet", "status", ""), lived_in.type("A green carpet", "row_id", "")
    assert lived_in.cycle().uploaded() == ["Moss"]


@pytest.fixture
def partly_out(start):
    """Out in the folder, and waiting for a new render for the channel."""
    project = start(topics("Moss"), lane={"slots": ["20:00"]}, lanes={"copy": FOLDER}, default_lanes=["main", "copy"])
    project.cycle().type("Moss", "status", "redo")
    project.publish()
    return project


def test_a_row_that_is_partly_out_does_not_go_again_when_it_is_retyped(partly_out):
    partly_out.tab.delete_row(2)
    partly_out.cycle().tab.append({"topic": "Moss"})
    assert delivered(partly_out.cycle()) == ["moss"] and "put t1" in partly_out.row("Moss")["note"]


def test_a_topic_typed_over_one_that_is_partly_out_skips_no_lane(partly_out):
    partly_out.type("Moss", "topic", "Cacti")
    assert partly_out.cycle().renderer.rendered == ["Moss"] and '"Moss"' in partly_out.row("Cacti")["note"]


def test_a_typed_over_row_is_freed_though_passes_run_while_its_cells_are_cleared(lived_in):
    lived_in.type("Old 1", "topic", "Cacti")
    for column in ("row_id", "status"):
        lived_in.cycle().type("Cacti", column, "")
    assert lived_in.cycle().public() == ["Cacti", "Moss"]


def test_a_partial_sort_does_not_lift_a_hold(start):
    project = start([["topic", "status"], ["Moss", "hold"], ["Ferns", ""]])
    project.tab.set(2, "topic", "Ferns"), project.tab.set(3, "topic", "Moss")
    assert project.cycle().uploaded() == [] and project.told(QUESTION)
