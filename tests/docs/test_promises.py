"""What the pages about lanes and for editors promise, where no test of a single part shows it."""

from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from core.ledger.followups import LATEST
from tests.docs.pages import ROOT
from tests.publisher.lanes.store import LANE, Store
from tests.publisher.scenes import FOLDER, PNG, delivered, publish_at, put_in_inbox, set_paused, video
from tests.support.project import topics

LATER = {"slots": ["20:00"]}


def test_update_works_during_a_pause_and_takes_no_slot(start):
    project = start(topics("Moss", "Fern", title=["", ""]), lane={"slots": ["08:00", "09:00"]}).cycle()
    set_paused(project, True)
    project.type("Moss", "title", "Better")
    project.type("Moss", "status", "update")
    publish_at(project, 9)
    assert (project.public(), project.status("Moss")) == (["Better"], "used")
    set_paused(project, False)
    assert project.cycle().public() == ["Better", "Fern"]


def test_update_sends_the_language_and_the_declarations(start):
    cells = {"language": "de", "made_for_kids": "yes", "synthetic_media": "yes"}
    project = start(topics("Moss", **{cell: [""] for cell in cells})).cycle()
    for cell, text in (cells | {"status": "update"}).items():
        project.type("Moss", cell, text)
    out = video(project.cycle(), "Moss")
    assert (out.snippet["defaultLanguage"], out.privacy) == ("de", "public")
    assert out.status["selfDeclaredMadeForKids"] and out.status["containsSyntheticMedia"]


def test_a_thumbnail_cleared_after_it_was_set_becomes_a_frame_of_the_video(start):
    project = start(topics("Moss", thumbnail=["cover.png"]))
    put_in_inbox(project, "cover.png", PNG)
    assert video(project.cycle(), "Moss").thumbnail == PNG
    project.type("Moss", "thumbnail", "")
    project.type("Moss", "status", "update")
    assert Image.open(BytesIO(video(project.cycle(), "Moss").thumbnail)).format == "JPEG"


@pytest.mark.parametrize("kind", ["GIF", "BMP", "TIFF"])
def test_each_listed_type_of_thumbnail_is_taken(start, kind):
    project, name = start(topics("Moss", thumbnail=[f"cover.{kind}"])), f"cover.{kind}"
    Image.new("RGB", (64, 36)).save(put_in_inbox(project, name, b""), kind)
    assert Image.open(BytesIO(video(project.cycle(), "Moss").thumbnail)).size == (64, 36)


@pytest.mark.parametrize(("cell", "track"), [("", "en"), ("de", "de")])
def test_subtitles_are_in_the_rows_language_or_else_in_english(start, cell, track):
    project = start(topics("Moss", subtitles=["words.srt"], language=[cell]))
    put_in_inbox(project, "words.srt", b"words")
    assert [caption.language for caption in video(project.cycle(), "Moss").captions] == [track]


def test_doctor_says_that_a_channel_is_not_verified(serve):
    project = serve(topics("Moss"))
    assert "verif" not in project.run("doctor").out
    project.channel.long_uploads = "eligible"
    assert "verif" in project.run("doctor").out


def test_a_folders_media_appears_after_all_that_stands_beside_it(start, monkeypatch):
    project, rename, beside = start(topics("Moss", thumbnail=["cover.png"]), lanes={"main": FOLDER}), Path.rename, []
    put_in_inbox(project, "cover.png", PNG)

    def watch(source, target):
        if Path(target).suffix == ".mp4" and Path(target).parent.name == "published":
            beside.extend(sorted(path.suffix for path in Path(target).parent.glob("moss-*")))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", watch)
    assert (delivered(project.cycle()), beside) == (["moss"], [".json", ".png"])


def test_a_direct_lane_is_sent_nothing_before_its_slot(start, tmp_path):
    store = Store(tmp_path)
    project = start(topics("Moss"), lanes={"main": LANE | {"slots": ["09:00"], "stage_ahead": "2h"}}).cycle()
    assert store.asked("prepare") == []
    publish_at(project, 9)
    assert len(store["submits"]) == 1


def test_retry_is_tried_three_times_and_again_in_the_next_pass(start, tmp_path):
    store = Store(tmp_path)
    store.set(faults={"prepare": [{"says": '{"error": "retry"}'}] * 4})
    project = start(topics("Moss"), lanes={"main": LANE}).cycle()
    assert len(store.asked("prepare")) == 3
    assert project.cycle().status("Moss") == "used"


def test_typing_in_our_tabs_has_no_effect(start):
    project = start(topics("Moss", "Fern"), lane={"slots": ["08:00", "09:00"]}).cycle()
    for tab, header in (("Calendar", "state"), ("Calendar", "topic"), ("Published", "topic"), ("Renders", "state")):
        project.book.tab(tab).set(2, header, "hold")
    publish_at(project, 9)
    assert project.public() == ["Fern", "Moss"]
    assert [line[1] for line in project.book.tab("Published").rows()[1:]] == ["Fern", "Moss"]


def test_pause_resume_and_publish_may_each_name_a_lane(serve):
    lanes = {"copy": FOLDER | LATER}
    project = serve(topics("Moss"), lane=LATER, lanes=lanes, default_lanes=["main", "copy"]).cycle()
    for command in ("/pause copy", "/pause main", "/resume copy", "/publish copy"):
        project.ask(command)
    assert (delivered(project.cycle()), project.public()) == (["moss"], [])
    publish_at(project, 20)
    assert project.public() == []


def test_the_pages_give_the_number_of_releases_that_are_counted_and_shown():
    for page in ("editors.md", "platforms.md"):
        assert f"last {LATEST} releases" in (ROOT / "docs" / page).read_text(encoding="utf-8")
