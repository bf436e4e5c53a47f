"""After the release: `update`, take-downs and view counts."""

import pytest

from core.model.columns import Column
from core.model.failures import NeedsPerson
from core.model.posted import Counts
from publisher import audit as auditing
from sheetcast.commands import repair as repair_commands
from tests.fakes.cloud import Reply
from tests.fakes.sheets import Cell
from tests.publisher.scenes import FOLDER, PNG, adopt, delivered, die_at, publish_at, put_in_inbox, set_paused, video
from tests.support.project import topics

CELLS = ("title", "description", "tags", "thumbnail", "subtitles", "playlist", "privacy")


def ask(project, **cells):
    for column, text in (cells | {"status": "update"}).items():
        project.type("Moss", column, text)


def update(project, **cells):
    ask(project, **cells)
    project.publish()


def audit(project):
    with project.worker() as app:
        return repair_commands.audit(app, None, as_json=False, fix=False, retitle=False, yes=False)


@pytest.fixture
def out(start):
    project = start(topics("Moss", **{cell: [""] for cell in CELLS}))
    project.spring, project.shade = project.channel.add_playlist("Spring"), project.channel.add_playlist("Shade")
    put_in_inbox(project, "cover.png", PNG)
    put_in_inbox(project, "words.srt", b"words")
    project.type("Moss", "playlist", "Spring")
    (project.video,) = project.cycle().channel.videos
    return project


def test_a_frozen_workers_late_update_does_not_undo_a_newer_one(out):
    def freeze(call, phase):
        if (call.name, phase) == ("videos.update", "before"):
            out.cloud.hook = None
            out.clock.advance(hours=1)
            update(out, title="Best", privacy="private")
            assert (out.video.title, out.video.privacy) == ("Best", "private")

    out.cloud.hook = freeze
    update(out, title="Better")
    out.publish()
    assert (out.video.title, out.video.privacy, out.row("Moss")["note"]) == ("Best", "private", "")


def test_the_note_on_an_update_is_cleared_though_the_pass_that_wrote_it_died(out):
    ask(out, title="Better")
    die_at(out, "spreadsheets.batchUpdate", "after")
    assert "being sent" in out.row("Moss")["note"]
    out.publish()
    assert (out.video.title, out.row("Moss")["note"]) == ("Better", "")


def test_the_note_on_an_update_is_cleared_though_its_row_gets_another_id(out):
    ask(out, title="Better")
    out.create()
    out.type("Moss", "row_id", "t9")
    assert (out.cycle().video.title, out.row("Moss")["note"]) == ("Better", "")


EVERYTHING = {
    "title": "Better",
    "tags": "green",
    "thumbnail": "cover.png",
    "subtitles": "words.srt",
    "playlist": "Shade",
}


def assert_all_applied(out):
    (only,) = out.channel.videos
    assert (only.title, only.thumbnail, [track.content for track in only.captions]) == ("Better", PNG, [b"words"])
    assert [tag[:3] for tag in only.snippet["tags"]] == ["gre", "sc-"]
    assert (out.spring.video_ids, out.shade.video_ids, out.status("Moss")) == ([], [only.id], "used")


def test_what_changed_in_the_sheet_is_sent_and_what_changed_on_the_platform_stays(out, capsys):
    out.video.snippet["description"], out.video.privacy = "Chapters by hand", "private"
    update(out, **EVERYTHING)
    assert_all_applied(out)
    assert (out.video.snippet["description"], out.video.privacy) == ("Chapters by hand", "private")
    audit(out)
    assert ") description\n" in capsys.readouterr().out


@pytest.mark.parametrize("phase", ["before", "after"])
@pytest.mark.parametrize("call", ["videos.update", "captions.insert", "playlistItems.insert", "playlistItems.delete"])
def test_an_update_is_safe_to_kill(out, call, phase):
    ask(out, **EVERYTHING)
    die_at(out, call, phase)
    out.publish()
    assert_all_applied(out)


def test_a_change_that_may_have_gone_through_can_be_taken_back(out):
    ask(out, privacy="private")
    die_at(out, "videos.update")
    update(out, privacy="")
    assert out.video.privacy_history == ["private", "public", "private", "public"]


def test_a_take_down_waits_for_no_bad_title_and_the_audit_accepts_it(out, capsys):
    update(out, privacy="private", title="Clay > sand")
    assert (out.video.privacy, out.video.title) == ("private", "Moss")
    assert len(out.told("without < or >")) == 1
    assert audit(out) == 0
    assert "all as the ledger has them" in capsys.readouterr().out


def test_an_update_sends_a_file_that_was_replaced_under_its_name_and_no_other(out):
    update(out, thumbnail="cover.png", subtitles="words.srt")
    put_in_inbox(out, "words.srt", b"better words")
    out.cloud.calls.clear()
    update(out)
    update(out)
    assert [track.content for track in out.video.captions] == [b"better words"]
    assert len(out.calls("captions.update")) == 1 and not out.calls("thumbnails.set")


def test_a_file_that_has_gone_since_it_was_sent_holds_up_no_update(out):
    update(out, thumbnail="cover.png")
    (out.folder / "inbox" / "cover.png").unlink()
    update(out, title="Better")
    assert (out.video.title, out.video.thumbnail, out.row("Moss")["note"]) == ("Better", PNG, "")


def test_a_replaced_file_that_was_refused_goes_with_the_next_update(out):
    update(out, thumbnail="cover.png")
    put_in_inbox(out, "cover.png", PNG + b" anew")
    out.cloud.fail("thumbnails.set", Reply(403, "forbidden"))
    update(out)
    assert out.video.thumbnail == PNG and "thumbnail" in out.row("Moss")["note"]
    update(out)
    assert (out.video.thumbnail, out.row("Moss")["note"]) == (PNG + b" anew", "")


def test_cleared_subtitles_come_off(out):
    update(out, subtitles="words.srt")
    update(out, subtitles="")
    assert out.video.captions == []


def test_an_outage_loses_no_update_and_is_told_once(out):
    out.cloud.fail("videos.update", Reply(503), times=None)
    ask(out, privacy="private")
    for _ in range(5):
        assert out.publish().trouble
    out.cloud.heal()
    out.publish()
    assert (out.video.privacy, len(out.told("not gone through"))) == ("private", 1)


def test_a_lane_that_cannot_edit_says_so_of_its_own_cells_only(start):
    rows = topics("Moss", title=[""], category=[""])
    project = start(rows, lanes={"copy": FOLDER}, default_lanes=["main", "copy"]).cycle()
    update(project, title="Better", category="Education")
    assert video(project, "Better").snippet["categoryId"] == "27"
    assert "by hand: title." in project.row("Moss")["note"]
    (told,) = project.told("by hand")
    assert "copy" in told and "by hand: title." in told


def test_an_adopted_video_takes_the_filled_cells_but_is_never_shown_more_widely(start):
    project = start(topics("Moss", title=[""], description=[""], privacy=["public"]))
    theirs = project.channel.add_video("Their title", "Old", privacy="private")
    adopt(project, "t1", theirs.id)
    update(project, description="New")
    assert (theirs.title, theirs.snippet["description"], theirs.privacy) == ("Their title", "New", "private")
    assert project.told("stays private")


def test_only_a_video_that_is_gone_can_be_acknowledged_and_it_is_not_sent_again(out):
    def acknowledge():
        with out.worker() as app:
            repair_commands.resolve(app, None, "t1", None, retry=False, drop=False, gone=True)

    with pytest.raises(NeedsPerson, match="still there"):
        acknowledge()
    out.channel.remove(out.video)
    assert audit(out) == 1
    acknowledge()
    assert (audit(out), out.cycle().uploaded()) == (0, [])


def look_back(project):
    project.watch(only_if_due=True)
    with project.worker() as app:
        return [release.counts for release in app.ledger.followups.published()]


def test_views_are_counted_once_a_day_and_a_failure_keeps_the_last(out):
    out.video.statistics = {"viewCount": 3_000_000_000, "commentCount": 5}
    assert look_back(out) == [Counts()]
    out.clock.advance(days=1)
    assert look_back(out) == [Counts(3_000_000_000, None, 5)]
    out.video.statistics["commentCount"] = 6
    out.clock.advance(hours=23)
    assert look_back(out)[0].comments == 5
    out.clock.advance(hours=1)
    out.cloud.fail("youtube", Reply(403, "quotaExceeded"), times=None)
    assert look_back(out)[0].comments == 5


def test_views_cost_one_call_for_fifty_videos(start):
    names = [f"Topic {number}" for number in range(51)]
    project = start(topics(*names, url=[""] * 51))
    for name in names:
        project.type(name, "url", f"https://youtu.be/{project.channel.add_video(name).id}")
    adopt(project)
    before = len(project.calls("videos.list"))
    with project.worker() as app:
        auditing.look_back(app.publisher, list(app.lanes.values()))
    assert len(project.calls("videos.list")) - before == 2


def test_subtitles_that_fail_after_the_release_are_told_once(start):
    project = start(topics("Moss", subtitles=["words.srt"]))
    put_in_inbox(project, "words.srt", b"words")
    project.cloud.youtube.caption_outcome, project.cloud.youtube.caption_polls = "failed", 3
    assert (project.cycle().public(), project.told("subtitles")) == (["Moss"], [])
    for _ in range(3):
        look_back(project)
        project.clock.advance(days=1)
    assert len(project.cycle().told("subtitles failed")) == 1


def test_a_renders_credits_go_out_once_and_outlive_an_update(start):
    project = start(topics("Moss", description=["Old"]))
    project.renderer.during = lambda job: {"credits": "Photo: a library"}
    assert video(project.cycle(), "Moss").snippet["description"] == "Old\n\nPhoto: a library"
    update(project, description="New")
    assert video(project, "Moss").snippet["description"] == "New\n\nPhoto: a library"


def test_private_beside_a_hold_is_told_what_takes_the_video_down(out):
    out.type("Moss", "status", "hold")
    assert out.cycle().row("Moss")["note"] == ""
    out.type("Moss", "privacy", "private")
    assert "privacy changed after it went out. Type update" in out.cycle().row("Moss")["note"]
    assert (out.public(), out.status("Moss")) == (["Moss"], "hold")
    update(out)
    assert (out.public(), out.status("Moss"), out.row("Moss")["note"]) == ([], "used", "")


@pytest.mark.parametrize("word", ["hold", "used"])
def test_private_on_a_stopped_row_that_is_partly_out_is_told_what_takes_it_down(start, word):
    later = {"later": FOLDER | {"slots": ["20:00"]}}
    project = start(topics("Moss", privacy=[""]), lanes=later, default_lanes=["main", "later"]).cycle()
    project.type("Moss", "status", word)
    assert project.cycle().row("Moss")["note"] == ""
    project.type("Moss", "privacy", "private")
    assert "privacy changed after it went out. Type update" in project.cycle().row("Moss")["note"]
    update(project)
    publish_at(project, 20)
    assert (project.public(), project.status("Moss"), project.row("Moss")["note"]) == ([], word, "")
    assert delivered(project) == []


def test_an_edit_is_noted_and_not_sent_until_update_is_typed(out):
    out.type("Moss", "title", "Better")
    assert "title changed after it went out. Type update" in out.cycle().row("Moss")["note"]
    writes = len([call for call in out.cloud.calls if call.mutates])
    assert len([call for call in out.cycle().cloud.calls if call.mutates]) == writes
    assert (out.public(), out.status("Moss")) == (["Moss"], "used")
    set_paused(out, True)
    update(out)
    assert (out.public(), out.status("Moss"), out.row("Moss")["note"]) == (["Better"], "used", "")


@pytest.mark.parametrize("ending", ["typed back", "30 days"])
def test_the_note_goes_when_it_no_longer_holds(out, ending):
    out.type("Moss", "title", "Better")
    out.publish()
    out.type("Moss", "title", "") if ending == "typed back" else out.clock.advance(days=31)
    assert out.cycle().row("Moss")["note"] == ""


def test_an_old_row_gets_no_note_and_can_still_be_updated(out):
    out.clock.advance(days=31)
    out.type("Moss", "title", "Better")
    assert out.cycle().row("Moss")["note"] == ""
    update(out)
    assert out.public() == ["Better"]


def test_a_mended_topic_is_the_new_title(out):
    out.type("Moss", "status", "update")
    out.type("Moss", "topic", "MOSS")
    assert (out.cycle().uploaded(), out.status("MOSS")) == (["MOSS"], "used")


@pytest.mark.parametrize("answer", ["keep", "used"])
def test_a_topic_typed_over_updates_nothing_until_it_is_kept(out, answer):
    out.type("Moss", "status", "update")
    out.type("Moss", "topic", "Ferns")
    assert (out.cycle(2).uploaded(), "nothing was changed" in out.row("Ferns")["note"]) == (["Moss"], True)
    out.type("Ferns", "status", answer)
    assert ("has not gone out" in out.cycle().row("Ferns")["note"]) == (answer == "used")
    out.type("Ferns", "status", "update")
    assert out.cycle().uploaded() == ["Ferns" if answer == "keep" else "Moss"]


@pytest.mark.parametrize("names", [("Moss", "Fern"), ("Tips", "Tips")])
def test_a_renumbered_row_never_updates_the_other_video(start, names):
    project = start(topics(*names, title=["First", "Second"], week=["1", "2"])).cycle()
    for number, row_id in ((2, "t2"), (3, "t1")):
        project.tab.set(number, "row_id", row_id)
    project.tab.set(2, "title", "Better")
    project.tab.set(2, "status", "update")
    assert project.cycle(2).uploaded() == ["First", "Second"]
    assert "nothing was changed" in project.row("Better", "title")["note"]


def test_a_link_behind_a_label_is_no_edit(start):
    project = start(topics("Moss", playlist=[""], comments=[""]))
    address = f"https://www.youtube.com/playlist?list={project.channel.add_playlist().id}"
    project.type("Moss", "playlist", Cell("Our list", link=address))
    project.cycle().type("Moss", "comments", "went well")
    assert project.cycle(2).row("Moss")["note"] == ""


def test_a_row_that_is_out_on_one_lane_is_updated_there_and_waits_for_the_other(start):
    later = {"copy": FOLDER | {"slots": ["15:00"]}}
    project = start(topics("Moss", description=[""]), lanes=later, default_lanes=["main", "copy"]).cycle()
    project.type("Moss", "description", "New")
    assert project.cycle().row("Moss")["note"].count("main: description changed") == 1
    update(project)
    assert (video(project, "Moss").snippet["description"], project.status("Moss")) == ("New", "claimed")
    publish_at(project, 15)
    assert (project.status("Moss"), project.row("Moss")["note"]) == ("used", "")


def test_update_waits_on_a_row_that_cannot_be_read(start):
    project = start(topics("Moss", title=[""], made_for_kids=[""])).cycle()
    update(project, title="Better", made_for_kids="perhaps")
    assert (project.status("Moss"), "made_for_kids" in project.row("Moss")["note"]) == ("update", True)
    project.type("Moss", "made_for_kids", "")
    assert project.cycle().public() == ["Better"]


def test_update_on_a_row_that_went_out_another_way_is_answered(start):
    project = start([["topic", "status"], ["Moss", "used"]])
    update(project)
    assert (project.status("Moss"), "no record" in project.cycle().row("Moss")["note"]) == ("used", True)


def test_an_edit_is_still_noted_on_the_thirtieth_day(out):
    out.clock.advance(days=29, hours=23)
    out.type("Moss", "title", "Better")
    assert "title changed after it went out" in out.cycle().row("Moss")["note"]


def test_an_update_that_was_stored_before_a_column_existed_is_applied(start):
    project = start(topics("Moss", title=["Mos"])).cycle()
    with project.worker() as app:
        app.ledger.followups.ask_update(project.intent("t1"), {Column.TITLE: "Moss"})
    assert project.cycle().public() == ["Moss"]
    with project.worker() as app:
        assert app.ledger.followups.waiting() == []
