"""Several lanes at once, and the folder lane."""

import io
import json
import shutil
import wave
from pathlib import Path

import pytest

from sheetcast.running import passes
from tests.fakes.cloud import Reply
from tests.publisher.scenes import (
    FOLDER,
    PNG,
    adopt,
    delivered,
    link,
    make_uncertain,
    publish_at,
    put_in_inbox,
    resolve,
    video,
)
from tests.support.clip import clip
from tests.support.project import Crash, topics

BOTH = {"lanes": {"copy": FOLDER}, "default_lanes": ["main", "copy"]}


def sound():
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000))
    return buffer.getvalue()


def test_a_row_chooses_its_lanes_and_is_used_once_out_on_all(start):
    project = start(topics("A", "B", "C", lanes=["", "Copy", "main"]), lane={"slots": ["09:00"]}, **BOTH).cycle()
    assert delivered(project) == ["a", "b"]
    assert [project.status(topic) for topic in "ABC"] == ["claimed", "used", "claimed"]
    publish_at(project, 9)
    assert (project.public(), project.status("A")) == (["A"], "used")
    assert link(video(project, "A")) in project.row("A")["url"].split()


@pytest.mark.parametrize("reply", [Reply(401), Reply(403, "quotaExceeded"), Reply(500)])
def test_a_blocked_lane_stops_no_other(start, reply):
    project = start(topics(*"ABCD"), **BOTH)
    project.cloud.fail("youtube", reply, times=None)
    assert delivered(project.cycle(2)) == list("abcd")
    project.cloud.heal()
    project.clock.advance(minutes=6)
    assert project.cycle().public() == list("ABCD")
    assert delivered(project) == list("abcd")


def test_redo_after_a_refusal_on_one_lane_leaves_the_other_alone(start):
    project = start(topics("A"), **BOTH)
    project.cloud.youtube.outcome = ("rejected", "length")
    assert project.cycle().status("A") == "failed"
    project.cloud.youtube.outcome = "processed"
    project.type("A", "status", "redo")
    project.cycle(2)
    assert (project.public(), delivered(project), project.status("A")) == (["A"], ["a"], "used")


def test_renaming_or_adding_a_lane_republishes_nothing(start):
    project = start(topics("A", "B"), lane={"slots": ["08:00", "15:00"]}).cycle()
    project.table["lanes"] = {"renamed": project.table["lanes"]["main"], "copy": FOLDER}
    project.configure(default_lanes=["renamed", "copy"])
    assert project.cycle().public() == ["A"]
    publish_at(project, 15)
    assert project.uploaded() == project.public() == ["A", "B"]
    assert delivered(project) == ["b"], "only the row that was not yet used"


def test_a_corrected_channel_id_lets_waiting_items_go(start):
    project = start(topics("A"), lane={"channel": "UCmistyped"}).cycle()
    assert project.told("UCmistyped")
    project.table["lanes"]["main"]["channel"] = project.channel.id
    assert project.cycle().public() == project.renderer.rendered == ["A"]
    project.clock.advance(days=2)
    assert len(project.cycle().told("UCmistyped")) == 1


def test_a_row_no_longer_waits_for_a_lane_that_was_removed(start):
    project = start(topics("A"), lane={"slots": ["15:00"]}, **BOTH).cycle()
    project.table |= {"lanes": {"copy": FOLDER}, "default_lanes": ["copy"]}
    assert (project.cycle().status("A"), project.uploaded()) == ("used", [])


def test_an_upload_in_doubt_on_a_lane_that_was_removed_is_held_until_dropped(start):
    project = make_uncertain(start(topics("A"), **BOTH), arrived=False)
    project.table |= {"lanes": {"copy": FOLDER}, "default_lanes": ["copy"]}
    assert "no longer in the settings" in project.cycle().row("A")["note"]
    resolve(project, "t1", drop=True)
    assert (project.status("A"), project.uploaded()) == ("used", [])


def test_audio_and_folders_go_only_where_the_lane_takes_them(start):
    rows = topics("Song", "Book", "Wrong", file=["song.wav", "book", "song.wav"], lanes=["copy", "copy", "main"])
    project = start(rows, **BOTH)
    put_in_inbox(project, "song.wav", sound())
    put_in_inbox(project, "book/one/chapter.wav", sound())
    project.cycle()
    assert (project.folder / project.row("Song")["url"]).read_bytes() == sound()
    assert (project.folder / project.row("Book")["url"] / "one/chapter.wav").read_bytes() == sound()
    assert not project.calls("videos.insert")
    assert "audio" in project.row("Wrong")["note"]


def test_a_folder_gets_the_media_with_its_words_and_extras_under_a_safe_name(start):
    project = start(topics("../苔 Moss/.", tags=["green"], thumbnail=["cover.png"]), lanes={"main": FOLDER})
    put_in_inbox(project, "cover.png", PNG)
    media = project.folder / project.cycle().row("t1", "row_id")["url"]
    assert (media.parent, delivered(project)) == (project.folder / "published", ["苔-moss"])
    assert media.read_bytes() == clip("../苔 Moss/.")
    assert media.with_suffix(".thumbnail.png").read_bytes() == PNG
    about = {"row_id": "t1", "title": "../苔 Moss/.", "description": "", "tags": ["green"], "privacy": "public"}
    assert json.loads(media.with_suffix(".json").read_bytes()) == about


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("source", ["item", "media.part"])
def test_a_file_carried_away_after_a_crash_is_never_delivered_again(start, monkeypatch, source, moved):
    project, rename, carried = start(topics("Moss"), lanes={"main": FOLDER}), Path.rename, []
    project.create()

    def die(path, target):
        if moved or path.name != source:
            rename(path, target)
        if path.name == source:
            raise Crash

    with project.crashing() as app, monkeypatch.context() as patch:
        patch.setattr(Path, "rename", die)
        passes.publish(app, app.chosen_lanes(None))
    for _ in range(3):
        carried += delivered(project)
        for path in project.folder.glob("published/moss*"):
            path.unlink()
        project.publish()
    assert (carried, project.status("Moss")) == (["moss"], "used")


def test_a_title_corrected_after_a_crash_parts_no_video_from_what_stands_beside_it(start, monkeypatch):
    project, rename = start(topics("Moss", title=["Mos"], thumbnail=["a.png"]), lanes={"main": FOLDER}), Path.rename
    project.configure(creator={"reads": []})
    put_in_inbox(project, "a.png", PNG)
    project.create()

    def die(path, target):
        if path.name == "media.part":
            raise Crash
        rename(path, target)

    with project.crashing() as app, monkeypatch.context() as patch:
        patch.setattr(Path, "rename", die)
        passes.publish(app, app.chosen_lanes(None))
    project.type("Moss", "title", "Moss")
    media = project.folder / project.cycle().row("Moss")["url"]
    assert sorted(project.folder.glob("published/m*")) == [
        media.with_suffix(suffix) for suffix in (".json", ".mp4", ".thumbnail.png")
    ]
    assert json.loads(media.with_suffix(".json").read_bytes())["title"] == "Moss"


def test_a_folder_removed_whole_gets_nothing_again(start):
    project = start(topics("Moss"), lanes={"main": FOLDER}).cycle()
    shutil.rmtree(project.folder / "published")
    project.type("Moss", "status", "unused")
    assert (delivered(project.cycle()), project.status("Moss")) == ([], "used")


def test_a_folder_that_cannot_be_written_waits_for_a_person(start):
    project = start(topics("Moss"), lanes={"main": FOLDER})
    (project.folder / "published").write_text("a file in the way")
    assert project.cycle().told("can't be written")
    (project.folder / "published").unlink()
    assert delivered(project.cycle()) == ["moss"]


def test_a_file_put_in_the_folder_by_hand_can_be_adopted(start):
    project = start(topics("Moss"), lanes={"main": FOLDER})
    (project.folder / "published").mkdir()
    (project.folder / "published/mine.mp4").touch()
    adopt(project, "t1", "published/mine.mp4")
    assert (delivered(project.cycle()), project.row("Moss")["url"]) == (["mine.mp4"], "published/mine.mp4")
