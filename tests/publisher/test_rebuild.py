"""The guard that keeps a sheet to one ledger, and `rebuild` as the way out."""

import shutil
from dataclasses import replace

import pytest

from core.ledger.memos import BINDING
from core.model.failures import NeedsPerson
from core.model.lanes import Request
from core.model.states import IntentState
from publisher import rebuild as rebuilding
from sheetcast.commands import repair as repair_commands
from sheetcast.steering import pauses
from tests.publisher.scenes import FOLDER, delivered, die_at, link, lose_ledger, publish_at, rebuild, resolve, video
from tests.support.project import Crash, Project, topics


def assert_refuses(project):
    before = len(project.cloud.calls)
    for work in (project.create, project.publish):
        with pytest.raises(NeedsPerson, match=r"rebuild.*PostgreSQL"):
            work()
    assert not any(call.mutates for call in project.cloud.calls[before:])


def back_up(project):
    shutil.copy(project.folder / "sheetcast.db", project.folder / "backup.db")


def restore_backup(project):
    shutil.copy(project.folder / "backup.db", project.folder / "sheetcast.db")


def use_second_ledger(project):
    project.configure(ledger={"url": "sqlite:///second.db"})


def use_copied_spreadsheet(project):
    copy = project.cloud.sheets.copy(project.book)
    project.tab = copy.tab("Topics")
    project.configure(sheet={"spreadsheet": copy.id})


@pytest.fixture
def running(start):
    """A went out at 09:00, after the backup. B has not been taken."""
    project = start(topics("A", "B"), lane={"slots": ["09:00", "15:00"]})
    project.create(limit=1)
    back_up(project)
    publish_at(project, 9)
    return project


def test_what_a_rebuild_could_not_find_needs_a_person_at_once(start):
    project = start(topics("A"), lane={"slots": ["09:00"]})
    project.create()
    lose_ledger(project)
    rebuild(project)
    assert (
        "records of it were lost" in dict(row[:2] for row in project.book.tab("Renders").rows()[:5])["Needs a person"]
    )


def steer(project, verb):
    with project.worker() as app:
        getattr(pauses, verb)(app)


@pytest.mark.parametrize(
    ("before_backup", "since", "after_restoring", "stays_paused"),
    [
        ("pause", "resume", None, False),
        ("resume", "pause", None, True),
        ("pause", "pause", None, True),
        ("resume", "resume", "pause", True),
        ("pause", "pause", "resume", False),
    ],
)
def test_after_a_restore_the_last_word_on_a_pause_stands(running, before_backup, since, after_restoring, stays_paused):
    steer(running, before_backup)
    back_up(running)
    steer(running, since)
    with running.worker() as app:
        app.sheet.sync(always_write=True)
    restore_backup(running)
    if after_restoring:
        steer(running, after_restoring)
    rebuild(running)
    running.create()
    publish_at(running, 15)
    assert running.public() == (["A"] if stays_paused else ["A", "B"])


def test_a_late_write_that_sets_the_counter_back_lets_no_backup_pass(start):
    project = start(topics("A", "B"), lane={"slots": ["09:00"]})
    project.create()

    def freeze(call, phase):
        if (call.name, phase) == ("spreadsheets.batchUpdate", "before"):
            project.cloud.hook = None
            back_up(project)
            publish_at(project, 9)

    project.cloud.hook = freeze
    with project.worker() as app:
        app.sheet.sync(always_write=True)
    assert project.public() == ["A"]
    restore_backup(project)
    assert_refuses(project)


@pytest.mark.parametrize("mishap", [lose_ledger, restore_backup, use_second_ledger, use_copied_spreadsheet])
def test_the_wrong_ledger_refuses_until_rebuilt_and_then_repeats_nothing(running, mishap):
    mishap(running)
    running.type("A", "url", "")
    running.type("A", "status", "unused")
    assert_refuses(running)
    rebuild(running)
    assert running.cycle().uploaded() == ["A"]
    publish_at(running, 15)
    assert running.uploaded() == running.public() == ["A", "B"]
    assert (running.status("A"), running.row("A")["url"]) == ("used", link(video(running, "A")))


def test_what_went_out_since_the_backup_is_known_by_its_link_while_the_listing_lags(start):
    project = start(topics("A"), lane={"slots": ["09:00"]})
    project.cloud.youtube.listing_lags = True
    project.create()
    back_up(project)
    publish_at(project, 9)
    restore_backup(project)
    rebuild(project)
    project.cycle()
    assert project.intent("t1").state is IntentState.RELEASED
    assert project.row("A")["note"] == "" and not project.told("will not go out")


def test_a_post_that_a_rebuild_cannot_look_up_is_not_said_to_have_been_given_up(start):
    project = start(topics("A"), lane={"slots": ["09:00"]})
    project.create()
    back_up(project)
    publish_at(project, 9)
    project.channel.videos.clear()
    restore_backup(project)
    rebuild(project)
    project.cycle()
    assert project.status("A") == "used" and project.uploaded() == [] and not project.told("will not go out")


def restore_and_rebuild(project):
    restore_backup(project)
    rebuild(project)
    project.cycle(2)


def edit(project, words, **cells):
    number = project.row(words)["#"]
    for column, text in cells.items():
        project.tab.set(number, column, text)
    project.cycle(2)


def test_a_take_down_works_though_the_backup_has_the_video_as_private(start):
    project = start(topics("A", privacy=["public"])).cycle()
    edit(project, "A", privacy="private", status="update")
    back_up(project)
    edit(project, "A", privacy="public", status="update")
    restore_and_rebuild(project)
    assert project.public() == ["A"]
    edit(project, "A", privacy="private", status="update")
    assert (project.public(), project.status("A"), project.row("A")["note"]) == ([], "used", "")


def test_the_take_in_a_backup_does_not_go_out_on_a_later_takes_tick(start):
    project = start(topics("A", approved=["FALSE"]), lane={"slots": ["09:00"]}).cycle()
    back_up(project)
    edit(project, "A", status="redo")
    edit(project, "A", approved="TRUE")
    restore_and_rebuild(project)
    resolve(project, "t1", retry=True)
    publish_at(project, 9)
    assert project.public() == [] and "needs a new approval" in project.row("A")["note"]


def test_a_topic_that_has_replaced_the_backups_is_not_said_to_be_unpublished(start):
    project = start(topics("A"), lane={"slots": ["09:00"]}).cycle()
    back_up(project)
    edit(project, "A", topic="B", status="redo")
    publish_at(project, 9)
    restore_and_rebuild(project)
    assert (project.public(), project.status("B"), project.row("B")["note"]) == (["B"], "used", "")


def test_a_row_that_was_archived_since_the_backup_is_not_named_as_lost(start):
    project = start(topics("A", "B"))
    back_up(project)
    project.cycle(2).tab.delete_row(2)
    project.cycle()
    restore_and_rebuild(project)
    assert project.public() == ["A", "B"] and not project.told("will not go out")


@pytest.mark.parametrize("mishap", [lose_ledger, restore_backup])
def test_a_row_that_was_held_as_a_repeat_is_asked_about_after_a_rebuild(start, mishap):
    project = start(topics("A"))
    back_up(project)
    project.cycle().tab.append({"topic": "A"})
    project.cycle().tab.delete_row(2)
    assert "would go out twice" in project.cycle().row("A")["note"]
    mishap(project)
    rebuild(project)
    assert project.cycle(2).public() == ["A"] and project.told("Should these go out")


def test_a_rebuild_locks_the_first_ledger_out(running):
    use_second_ledger(running)
    rebuild(running)
    running.configure(ledger={"url": "sqlite:///sheetcast.db"})
    assert_refuses(running)


def test_a_rebuild_fills_the_current_slot_though_it_finds_no_release(start):
    project = start(topics("A"), lane={"slots": ["07:30"]})
    lose_ledger(project)
    rebuild(project)
    assert project.cycle().uploaded() == []


def test_a_request_in_a_backup_is_not_met_a_second_time(start):
    project = start(topics("A", "B"), lane={"slots": ["15:00"]})
    project.create(limit=1)
    with project.worker() as app:
        app.ledger.releases.request(Request("asked", app.lane(None).destination, "main", None))
    back_up(project)
    project.publish()
    restore_backup(project)
    rebuild(project)
    assert project.cycle().public() == ["A"]


def test_a_claimed_row_that_is_not_found_is_uncertain_until_it_shows_or_a_person_says(start):
    project = start(topics("A", "B"))
    project.create()
    project.cloud.youtube.listing_lags = True
    die_at(project, "upload.chunk")
    lose_ledger(project)
    rebuild(project)
    project.cycle()
    assert {project.intent(row_id).state for row_id in ("t1", "t2")} == {IntentState.UNCERTAIN}
    project.cloud.youtube.catch_up()
    resolve(project, "t2", retry=True)
    assert project.cycle(2).uploaded() == project.public() == ["A", "B"]


@pytest.fixture
def staged(start):
    project = start(topics("A", description=[""]), lane={"slots": ["09:00"], "stage_ahead": "2h"})
    project.renderer.during = lambda job: {"title": "Made up", "description": "By the renderer", "tags": ("moss",)}
    project.cycle()
    lose_ledger(project)
    return project


@pytest.mark.parametrize("edit", ["", "By an editor"])
def test_a_staged_video_goes_out_in_its_slot_with_the_renderers_words(staged, edit):
    rebuild(staged)
    staged.type("A", "description", edit)
    assert staged.cycle().public() == []
    publish_at(staged, 9)
    assert staged.uploaded() == staged.public() == ["Made up"]
    snippet = video(staged, "Made up").snippet
    assert (snippet["description"], snippet["tags"][0]) == (edit or "By the renderer", "moss")


@pytest.mark.parametrize("word", ["hold", "used"])
def test_a_staged_video_whose_row_was_stopped_is_neither_released_nor_called_out(staged, word):
    staged.type("A", "status", word)
    rebuild(staged)
    publish_at(staged, 9)
    assert (staged.public(), staged.status("A"), staged.row("A")["url"]) == ([], word, "")


def test_a_video_hidden_after_its_release_is_not_made_public_again(running):
    video(running, "A").privacy = "private"
    lose_ledger(running)
    rebuild(running)
    running.type("A", "status", "claimed")
    publish_at(running, 15)
    assert running.public() == []


@pytest.mark.parametrize("mishap", [lose_ledger, restore_backup])
@pytest.mark.parametrize("where", ["searching", "recording", "binding"])
def test_a_rebuild_that_dies_leaves_a_ledger_that_refuses_and_can_be_rebuilt(running, monkeypatch, mishap, where):
    def die(*_, **__):
        raise Crash

    mishap(running)
    if where == "searching":
        die_at(running, "playlistItems.list", doing=repair_commands.rebuild)
    else:
        with running.crashing() as app, monkeypatch.context() as patch:
            patch.setattr(
                *((rebuilding, "_latest_pauses") if where == "recording" else (app.sheet.session, "write")), die
            )
            repair_commands.rebuild(app)
    assert_refuses(running)
    rebuild(running)
    running.cycle()
    publish_at(running, 15)
    assert running.uploaded() == running.public() == ["A", "B"]


def test_the_ledger_of_an_unrelated_sheet_is_not_rebuilt(running):
    other = running.cloud.sheets.create({"Topics": topics("X")})
    running.configure(sheet={"spreadsheet": other.id})
    with pytest.raises(NeedsPerson, match="unrelated"):
        rebuild(running)


def test_a_csv_and_a_folder_are_rebuilt_from_the_receipts(tmp_path):
    sheet = tmp_path / "topics.csv"
    sheet.write_text("row_id,topic,status\nt1,Moss,unused\n")
    project = Project(tmp_path, [["topic"]], lanes={"main": FOLDER})
    project.table["sheet"] = {"file": "topics.csv"}
    project.set_up()
    project.create()
    claimed = sheet.read_bytes()
    project.publish()
    next(tmp_path.glob("published/*.mp4")).unlink()
    sheet.write_bytes(claimed)
    lose_ledger(project)
    assert_refuses(project)
    rebuild(project)
    assert delivered(project.cycle()) == []
    assert "t1,Moss,used" in sheet.read_text()


def test_another_ledger_is_refused_though_its_counter_fits(start):
    project = start(topics("A"))
    with project.worker() as app:
        app.ledger.memos.put(BINDING, replace(app.ledger.memos.binding(), ledger="another"))
    assert_refuses(project)
