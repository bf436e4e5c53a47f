"""One whole pass for each kind of accident. `test_slips.py` has the cases of the rule itself."""

import copy

import pytest

from core.model.failures import Failure
from publisher.rebuild import rebuild
from sheetcast.steering import controls
from tests.fakes.cloud import Reply
from tests.fakes.workbook import Cell
from tests.publisher.scenes import FOLDER, delivered, lose_ledger, put_in_inbox
from tests.support.clip import clip
from tests.support.project import Project, topics

QUESTION = "Should these go out"
PRIVATE = {"privacy": ["private", "private"]}


def version(project):
    """Return a function that restores the spreadsheet as it is now, hidden tab included."""
    saved = [(tab, copy.deepcopy(tab.grid)) for tab in project.book.tabs]

    def restore():
        for tab, grid in saved:
            tab.grid[:] = copy.deepcopy(grid)

    return restore


def clear(project, *columns):
    for row in project.rows():
        for column in columns:
            project.tab.set(row["#"], column, "")


def steer(project, action, *arguments):
    with project.worker() as app:
        return action(app, *arguments)


def open_alert(project, kind):
    return steer(project, lambda app: app.ledger.outbox.open_problems([kind])[0])


def test_a_cleared_column_is_asked_about_once_and_a_confirmation_publishes_nothing_twice(start):
    project = start([["topic", "status"], ["Old", "used"], ["Draft", "hold"], ["Moss"]]).cycle()
    clear(project, "status", "row_id", "url")
    project.tab.append(["Ferns"])
    assert project.cycle(2).uploaded() == ["Ferns", "Moss"]
    (question,) = project.told(QUESTION)
    assert "Old (row 2): status was used" in question and "Draft (row 3): status was hold" in question
    assert "2 rows" in steer(project, controls.confirm)
    assert project.cycle().uploaded() == ["Draft", "Ferns", "Moss", "Old"]


def test_undoing_a_slip_ends_the_question_and_its_notes(start):
    project = start(topics("Moss", "Ivy", **PRIVATE), lane={"slots": ["20:00"]}).cycle()
    clear(project, "privacy")
    assert 'privacy was "private"' in project.cycle().row("Ivy")["note"]
    project.type("Moss", "privacy", "private"), project.type("Ivy", "privacy", "private")
    assert not any(row["note"] for row in project.cycle().rows())
    assert steer(project, controls.confirm).startswith("No row")


@pytest.mark.parametrize("by_button", [False, True])
def test_a_confirmation_covers_only_the_changes_that_were_shown(start, by_button):
    project = start(
        topics("Moss", "Ivy", "Yew", privacy=["private", "private", ""], publish_at=["", *["2027-02-01"] * 2])
    )
    clear(project, "privacy")
    question = open_alert(project.cycle(), "confirm")
    clear(project, "publish_at")
    reply = steer(project, controls.confirm, question.id if by_button else None)
    assert project.cycle().public() == ["Moss"] and "Ivy (row 3)" in reply and "Yew (row 4)" in reply
    steer(project, controls.confirm, question.id)
    assert project.cycle().public() == ["Moss"]


def test_a_slip_just_before_a_release_stops_it(start):
    project = start(topics("Moss", "Ivy", **PRIVATE))
    project.create()

    def slip(call, phase):
        if call.name == "videos.insert":
            project.cloud.hook = None
            project.type("Moss", "privacy", ""), project.type("Ivy", "privacy", ""), project.type("Ivy", "row_id", "")
            project.clock.advance(seconds=10)

    project.cloud.hook = slip
    assert project.cycle().public() == [] and project.told(QUESTION)


def test_an_open_question_outlives_a_lost_ledger(start):
    project = start(topics("Moss", "Ivy", **PRIVATE))
    clear(project, "privacy")
    project.cycle().tab.append({"topic": "Yew"})
    for file in project.folder.glob("sheetcast.db*"):
        file.unlink()
    steer(project, lambda app: rebuild(app.publisher, list(app.lanes.values()), app.routing))
    assert project.cycle().public() == ["Yew"]
    project.type("Moss", "status", "redo")
    assert project.cycle().public() == ["Moss", "Yew"]


def test_a_restored_version_publishes_nothing_twice_undoes_no_edit_and_names_what_it_lost(start):
    project = start([["topic", "status", "approved"], ["Yew", "", True], ["Oak", "", True]])
    project.create()
    project.tab.append(["Mo", "", True])
    restore = version(project)
    project.type("Mo", "topic", "Moss on walls")
    project.type("Yew", "status", "hold"), project.type("Oak", "status", "redo")
    project.tab.append(["Cacti", "hold"])
    project.cycle()

    restore()

    assert project.cycle(2).uploaded() == ["Moss on walls"]
    assert [row["topic"] for row in project.rows() if "looks like a slip" in row["note"]] == ["Yew", "Oak", "Mo"]
    (told,) = project.told("has been restored")
    assert "Cacti" in told
    project.tab.append(["Ferns", "", True])
    assert "Ferns" in project.cycle().public()


@pytest.mark.parametrize("word", ["redo", "keep"])
def test_a_command_that_comes_back_with_an_old_version_lifts_no_hold(start, word):
    project = start(topics("Moss"))
    project.create()
    project.type("Moss", "status", word)
    restore = version(project)
    project.type("Moss", "status", "hold"), project.tab.append({"topic": "Yew"})
    project.cycle()
    restore()
    assert project.cycle(2).public() == ["Yew"] and "status was hold" in project.row("Moss")["note"]
    steer(project, controls.confirm)
    assert project.cycle(2).public() == ["Moss", "Yew"]


def test_a_hold_that_comes_back_with_an_old_version_does_not_hide_that_the_topic_is_out(start):
    project = start(topics("Moss"))
    project.type("Moss", "status", "hold")
    restore = version(project.cycle())
    project.type("Moss", "status", "unused")
    link = project.cycle().row("Moss")["url"]
    restore()
    row = project.cycle(2).row("Moss")
    assert (project.public(), row["status"], row["url"], row["note"]) == (["Moss"], "used", link, "")


def test_an_update_that_comes_back_with_an_old_version_is_not_sent_again(start):
    project = start(topics("Moss", title=["First"])).cycle()
    project.type("Moss", "status", "update")
    restore = version(project)
    project.type("Moss", "title", "Second"), project.tab.append({"topic": "Yew"})
    project.cycle()
    restore()
    assert project.cycle().public() == ["Second", "Yew"] and project.told(QUESTION)
    project.type("Moss", "status", "used")
    assert "slip" not in project.cycle().row("Moss")["note"]


def test_a_slip_in_the_privacy_of_videos_that_are_out_is_asked_about_and_no_update_applies_it(start):
    project = start(topics("Moss", "Ivy", **PRIVATE)).cycle()
    clear(project, "privacy")
    assert "update" not in project.cycle().row("Moss")["note"] and project.told(QUESTION)
    project.type("Moss", "status", "update"), project.type("Ivy", "privacy", "private")
    assert project.cycle().public() == [] and not project.row("Ivy")["note"]
    steer(project, controls.confirm)
    assert project.cycle().public() == ["Moss"] and not project.row("Moss")["note"]


@pytest.mark.parametrize("word", ["keep", "update"])
def test_neither_keep_nor_update_answers_for_the_privacy_of_a_row_that_is_partly_out(start, word):
    lanes = {"lanes": {"copy": FOLDER | {"slots": ["20:00"]}}, "default_lanes": ["main", "copy"]}
    project = start(topics("Moss", "Ivy", **PRIVATE), **lanes).cycle()
    clear(project, "privacy")
    project.cycle().type("Moss", "status", word)
    assert project.cycle().public() == [] and 'privacy was "private"' in project.row("Moss")["note"]
    project.type("Moss", "privacy", "private")
    assert project.cycle().status("Moss") == "claimed" and "slip" not in project.row("Moss")["note"]


def test_a_date_in_another_form_does_not_make_a_repeat_a_new_topic(start):
    project = start(topics("Moss", publish_at=["2027-01-04"])).cycle()
    project.tab.append({"topic": "Moss", "publish_at": "4 January 2027"})
    assert project.cycle().uploaded() == ["Moss"] and "same as row 2" in project.rows()[1]["note"]


def test_an_old_copy_of_a_file_with_its_dates_in_another_form_publishes_nothing_twice(tmp_path):
    path = tmp_path / "topics.csv"
    typed = "row_id,topic,status,publish_at,url,note\n,Moss,,2027-01-04,,\n"
    path.write_text(typed)
    project = Project(tmp_path, topics())
    project.table["sheet"] = {"file": "topics.csv"}
    project.cycle()
    path.write_text(typed.replace("2027-01-04", "4 Jan 2027"))
    assert project.cycle().uploaded() == ["Moss"] and "would go out twice" in path.read_text()


def test_an_old_copy_of_a_file_is_a_slip(tmp_path):
    path = tmp_path / "topics.csv"
    path.write_text("row_id,topic,status,privacy,url,note\nt1,Moss,,,,\nt2,Ivy,,,,\n")
    project = Project(tmp_path, topics())
    project.table["sheet"] = {"file": "topics.csv"}
    project.create(limit=1)
    old = path.read_text()
    path.write_text(old.replace("Ivy,,", "Ivy,,private"))
    project.publish()
    path.write_text(old + ",Yew,,,,\n")
    assert project.cycle().uploaded() == ["Moss"] and "Yew (row 4)" in project.told(QUESTION)[0]


def test_undoing_a_partial_sort_frees_the_rendered_rows(start):
    project = start([["topic", "status"], ["Yew", "used"], ["Moss", "hold"], ["Ivy"], ["Ferns"]])
    project.create()
    for order, public in ((["Ferns", "Ivy", "Moss", "Yew"], []), (["Yew", "Moss", "Ivy", "Ferns"], ["Ferns", "Ivy"])):
        for number, topic in enumerate(order, 2):
            project.tab.set(number, "topic", topic)
        assert project.cycle().public() == public
    assert not any(row["note"] for row in project.rows())


def test_renumbered_ids_mark_nothing_used_and_publish_nothing_twice(start):
    project = start(topics("Part 1")).cycle()
    project.tab.append(["t2", "Part 2"], ["t3", "Part 3"])
    project.create(limit=1)
    project.tab.delete_row(2)
    project.type("Part 2", "row_id", "t1"), project.type("Part 3", "row_id", "t2")
    assert project.cycle(2).uploaded() == ["Part 1"]
    assert all(row["status"] != "used" and row["note"] and not row["url"] for row in project.rows())


def test_a_wiped_header_holds_its_rows_until_it_is_back(start):
    project = start(topics("Moss", publish_at=["2027-01-04 09:00"], timezone=["America/New_York"])).cycle()
    project.tab.set(1, 5, "")
    project.clock.go_to(9)
    assert project.cycle().public() == [] and project.told(QUESTION)
    project.tab.set(1, 5, "timezone")
    project.clock.go_to(14)
    assert project.cycle().public() == ["Moss"]


def test_a_plan_in_date_cells_is_put_off_with_no_question(start):
    days = [Cell(f"2/{day}/2027", number=46418 + day) for day in (1, 2, 3, 4)]
    project = start(topics("Moss", "Ivy", "Yew", publish_at=days[:3])).cycle()
    for topic, day in zip(("Moss", "Ivy", "Yew"), days[1:], strict=True):
        project.type(topic, "publish_at", day)
    assert not project.cycle().told(QUESTION)


def test_formulas_and_a_renamed_header_are_no_slip_and_disguise_no_repeat(start):
    age = [Cell(str(n), formula="=NOW()") for n in range(4)]
    project = start([["topic", "Script", "Age", "status"], ["Moss", "Soft", age[0]], ["Ivy", "Green", age[1]]]).cycle()
    project.tab.set(1, "Script", "Narration")
    project.tab.append(["Moss", "Soft", age[2]], ["Yew", "Old", age[3]])
    assert project.cycle().uploaded() == ["Ivy", "Moss", "Yew"] and "same as row 2" in project.rows()[2]["note"]
    assert not project.told(QUESTION)


def test_a_column_that_is_mapped_as_its_note_asks_is_no_slip(start):
    project = start(topics("Moss", "Ivy", Visibility=["public", "unlisted"])).cycle()
    project.configure(sheet={"columns": {"privacy": "Visibility"}})
    assert project.cycle().uploaded() == ["Ivy", "Moss"]


def test_a_reset_and_a_lost_write_are_no_sign_of_a_slip(start):
    project = start([["topic", "status"], ["Moss"], ["Ivy", "hold"]], creator={"tries": 1})
    project.renderer.during = lambda job: 1 / 0
    project.create()
    project.renderer.during = lambda job: None
    project.type("Ivy", "status", "unused"), project.tab.append(["Yew"])
    project.cloud.hook = lambda call, phase: Reply(403) if call.name == "spreadsheets.batchUpdate" else None
    with pytest.raises(Failure):
        project.create()
    project.cloud.hook = None
    project.type("Yew", "topic", "Oak")
    assert project.cycle().public() == ["Ivy", "Moss", "Oak"]
    assert not project.told(QUESTION) and not project.told("will not go out")


@pytest.mark.parametrize("has_a_column", [False, True])
def test_an_approval_is_for_the_words_that_were_shown(start, has_a_column):
    project = start(topics("Moss", title=["Moss in May"]), lane={"approval": True})
    if not has_a_column:
        project.tab.delete_column("approved")
        project.cycle(), steer(project, controls.confirm)
    first = open_alert(project.cycle(), "approval")
    project.type("Moss", "title", "Moss in June")
    assert "Not approved" in steer(project, controls.approve, "t1", 1)
    assert "Approved" in steer(project, controls.approve, "t1", 1)
    project.type("Moss", "title", "Moss cures colds")
    assert project.cycle().uploaded() == [] and "new approval" in project.row("Moss")["note"]
    assert open_alert(project, "approval").id != first.id and "Moss cures colds" in project.told("for approval")[-1]
    steer(project, controls.approve, "t1", 1)
    assert project.cycle().public() == ["Moss cures colds"]


def test_a_tick_that_lapses_before_the_render_is_cleared_so_that_no_rebuild_revives_it(start):
    project = start([["topic", "status", "title", "approved"], ["Moss", "hold", "Moss in May", True]])
    project.type("Moss", "title", "Moss cures colds")
    project.publish()
    lose_ledger(project)
    steer(project, lambda app: rebuild(app.publisher, list(app.lanes.values()), app.routing))
    project.type("Moss", "status", "unused")
    assert project.cycle().uploaded() == []
    project.type("Moss", "approved", True)
    assert project.cycle().public() == ["Moss cures colds"]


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


def test_a_render_that_was_marked_used_goes_out_only_on_keep(start):
    project = start(topics("Moss"))
    project.create()
    for word in ("used", "unused"):
        project.type("Moss", "status", word)
        assert project.cycle().uploaded() == []
    project.type("Moss", "status", "keep")
    assert project.cycle().public() == project.renderer.rendered == ["Moss"]


def test_the_wording_that_a_kept_render_was_made_for_does_not_go_out_again(start):
    project = start(topics("Moss"))
    project.create()
    project.type("Moss", "topic", "A green carpet"), project.type("A green carpet", "status", "keep")
    project.cycle().tab.append({"topic": "Moss"})
    assert project.cycle().uploaded() == ["A green carpet"] and "row 2" in project.row("Moss")["note"]


def test_a_row_that_is_partly_out_does_not_go_again_when_it_is_retyped(start):
    project = start(topics("Moss"), lane={"slots": ["20:00"]}, lanes={"copy": FOLDER}, default_lanes=["main", "copy"])
    project.cycle().type("Moss", "status", "redo")
    project.publish()
    project.tab.delete_row(2)
    project.cycle().tab.append({"topic": "Moss"})
    assert delivered(project.cycle()) == ["moss"] and "put t1" in project.row("Moss")["note"]


def test_a_folders_path_dragged_down_is_no_release_and_lets_no_part_overtake(start):
    project = start(topics("Moss", series=[""]), lanes={"copy": FOLDER}, default_lanes=["copy"]).cycle()
    project.tab.append({"topic": "One", "series": "Soil", "status": "used", "url": project.row("Moss")["url"]})
    project.tab.append({"topic": "Two", "series": "Soil"})
    assert delivered(project.cycle()) == ["moss"]
    assert "another topic" in project.row("One")["note"] and not project.row("Moss")["note"]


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


def test_a_topic_may_come_again_on_a_lane_that_wants_another_kind_of_video(start):
    lanes = {"copy": FOLDER, "wide": FOLDER | {"path": "wide", "creator": {"command": ["true", "wide"]}}}
    project = start(topics("Moss", "Moss", "Moss", lanes=["wide", "", "copy"]), lanes=lanes, default_lanes=["main"])
    assert [verdict.row_id for verdict in steer(project, lambda app: app.sheet.sync()).queue.waiting] == ["t1", "t2"]


def test_a_lane_that_is_added_to_a_released_row_needs_its_own_tick_and_is_no_slip(start):
    project = start(topics("Moss", lanes=[""], approved=[True]), lanes={"copy": FOLDER}, default_lanes=["main"]).cycle(
        2
    )
    project.type("Moss", "lanes", "main, copy"), project.type("Moss", "status", "update")
    assert delivered(project.cycle(2)) == []
    project.type("Moss", "approved", True)
    assert (delivered(project.cycle()), project.uploaded(), project.told(QUESTION)) == (["moss"], ["Moss"], [])


@pytest.mark.parametrize("is_rendered", [False, True])
@pytest.mark.parametrize(("column", "text"), [("url", ""), ("url", "https://example.org/moss"), ("status", "hold")])
def test_the_note_that_a_link_made_a_row_used_goes_with_its_cause(start, is_rendered, column, text):
    project = start(topics("Moss"))
    if is_rendered:
        project.create()
    project.type("Moss", "url", "https://youtu.be/aaaaaaaaaaa")
    assert "has the link of a post" in project.cycle().row("Moss")["note"]
    project.type("Moss", column, text)
    assert (project.cycle().row("Moss")["note"], project.uploaded()) == ("", [])


@pytest.mark.parametrize("status", ["used", "hold"])
def test_a_row_that_is_stopped_no_longer_says_what_it_waits_for(start, status):
    project = start(topics("Moss", "Ferns", series=["Shade", "Shade"], privacy=["", ""]))
    project.type("Moss", "status", "hold")
    assert "Waiting for" in project.cycle().row("Ferns")["note"]
    project.type("Ferns", "status", status)
    project.type("Ferns", "privacy", "ask Ann")
    assert project.cycle().row("Ferns")["note"] == "" and not project.told("Ferns (row 3)")
