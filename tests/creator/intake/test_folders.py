"""A folder's videos become rows once, on Drive and in the inbox."""

from datetime import UTC, datetime

import pytest

from tests.support.clip import clip
from tests.support.project import ROBOT, Project

EMPTY = [["row_id", "topic", "status", "file"]]


def listed(project):
    return sorted(row["topic"] for row in project.rows() if row["topic"])


def with_drive_folder(start, **more):
    project = start(EMPTY)
    folder = project.cloud.drive.add_folder("Finished", in_shared_drive=True)
    link = f"https://drive.google.com/drive/u/0/folders/{folder.id}?usp=sharing"
    project.configure(sources={"drop": {"kind": "folder", "path": link} | more})
    return project, project.cloud.drive, folder


@pytest.fixture
def inbox(tmp_path):
    """A project whose clock agrees with the times of its files, and its folder."""
    project = Project(tmp_path, EMPTY, sources={"drop": {"kind": "folder", "path": "drop"}})
    project.clock.time = datetime.now(UTC)
    (folder := tmp_path / "inbox/drop").mkdir(parents=True)
    project.set_up().create()
    return project, folder


def two_passes(project):
    project.create()
    project.clock.advance(minutes=2)
    project.create()
    return listed(project)


def test_each_video_in_a_drive_folder_goes_out_once(start):
    project, drive, folder = with_drive_folder(start, existing=True, status="unused")
    drive.page_size = 2
    moss = drive.add("Moss.MP4", clip("Moss"), parent=folder)
    drive.add_shortcut(moss, parent=folder)
    drive.add_shortcut(drive.add("Dr. Fern", clip("Fern"), resource_key="0-key"), parent=folder)
    drive.add("Bad take.mp4", b"x", parent=folder, trashed=True)
    drive.add("Invoice.pdf", b"x", "application/pdf", parent=folder)
    drive.add("Uploading.mp4", b"", parent=folder)
    drive.add("Below.mp4", b"x", parent=drive.add_folder("Drafts", parent=folder))
    assert project.cycle().public() == ["Dr. Fern", "Moss"]
    moss.name = "Posted.mp4"
    assert listed(project.cycle()) == ["Dr. Fern", "Moss"] and project.renderer.rendered == []


def test_a_folder_that_is_not_shared_is_broken_and_not_empty(start):
    project, drive, folder = with_drive_folder(start)
    drive.add("Old.mp4", b"x", parent=folder)
    folder.readable = False
    assert project.create().trouble and project.told(f"folder doesn't exist or is not shared. Share it with {ROBOT}")
    folder.readable = True
    assert not project.create().trouble and listed(project) == []


def test_a_video_that_an_editor_has_linked_gets_no_second_row(start):
    project, drive, folder = with_drive_folder(start, existing=True)
    moss = drive.add("Moss.mp4", b"x", parent=folder)
    project.tab.grid.append(["", "Typed", "hold", f"https://drive.google.com/open?id={moss.id}"])
    project.create()
    assert listed(project) == ["Typed"] and not project.told("New in the sheet")


def test_a_file_waits_while_it_grows_and_is_known_under_a_new_name(inbox):
    project, folder = inbox
    for name in (".Moss.mp4", "Moss.mp4.part", "Notes.txt"):
        (folder / name).write_bytes(b"x")
    for size in (0, 0, 10, 20):
        (folder / "Moss.mp4").write_bytes(b"m" * size)
        project.create()
        project.clock.advance(minutes=2)
    assert listed(project) == []
    assert two_passes(project) == ["Moss"] and project.row("Moss")["file"] == "drop/Moss.mp4"
    (folder / "Moss.mp4").rename(folder / "Posted.mp4")
    assert two_passes(project) == ["Moss"]


def test_a_file_that_is_saved_again_keeps_its_row(inbox):
    project, folder = inbox
    for take in (b"first", b"second"):
        (folder / "Moss.mp4").write_bytes(take)
        assert two_passes(project) == ["Moss"]


@pytest.mark.parametrize(("lanes", "status"), [("main, later", "claimed"), ("main", "used"), ("main", "hold")])
def test_a_new_file_under_the_name_of_one_that_is_out_on_any_lane_gets_a_row(inbox, lanes, status):
    project, folder = inbox
    project.configure(
        lanes={"later": {"kind": "folder", "path": "copies", "slots": ["09:00"]}},
        default_lanes=lanes.split(", "),
        sources={"drop": {"kind": "folder", "path": "drop", "status": "unused"}},
    )
    (folder / "Today.mp4").write_bytes(clip("Moss"))
    two_passes(project)
    project.publish("main")
    if status == "hold":
        project.type("Today", "status", "hold")
    assert (project.public(), project.status("Today")) == (["Today"], status)

    (folder / "Today.mp4").write_bytes(clip("Ferns"))

    assert two_passes(project) == ["Today", "Today"] and len(project.told("New in the sheet")) == 2
    # It may be only a new cut of the same video, so it waits for an editor.
    project.publish("main")
    assert project.public() == ["Today"] and project.rows()[1]["status"] == "hold"


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_new_file_under_the_name_of_a_retitled_video_waits_for_an_editor(inbox, is_deleted):
    project, folder = inbox
    project.configure(sources={"drop": {"kind": "folder", "path": "drop", "status": "unused"}})
    (folder / "final.mp4").write_bytes(clip("Moss"))
    two_passes(project)
    project.type("final", "topic", "Moss")
    assert project.cycle(2).public() == ["Moss"]
    if is_deleted:
        del project.tab.grid[1:]

    (folder / "final.mp4").write_bytes(clip("Ferns"))
    two_passes(project)

    assert project.cycle().public() == ["Moss"] and project.status("final") == "hold"
    assert len(project.told("drop/final.mp4 has the name of a video that is already out")) == 1
    project.type("final", "status", "unused")
    project.type("final", "topic", "Ferns")
    assert sorted(project.cycle(2).public()) == ["Ferns", "Moss"]


@pytest.mark.parametrize("lanes", [["main"], ["main", "later"]])
def test_a_typed_row_that_goes_out_while_the_source_waits_still_stands_for_its_file(inbox, lanes):
    project, folder = inbox
    project.configure(lanes={"later": {"kind": "folder", "path": "copies", "slots": ["09:00"]}}, default_lanes=lanes)
    (folder / "moss.mp4").write_bytes(clip("Moss"))
    project.tab.append(["", "Why moss", "", "drop/moss.mp4"])
    assert project.cycle().public() == ["Why moss"]
    assert two_passes(project) == ["Why moss"] and not project.told("New in the sheet")


def test_the_path_may_begin_with_the_inbox(inbox):
    project, folder = inbox
    project.configure(sources={"drop": {"kind": "folder", "path": "inbox/drop/"}})
    project.create()
    (folder / "Moss.mp4").write_bytes(b"moss")
    assert two_passes(project) == ["Moss"] and project.row("Moss")["file"] == "drop/Moss.mp4"


def test_a_missing_folder_is_broken(inbox):
    project, folder = inbox
    folder.rmdir()
    assert project.create().trouble and project.told("The inbox has no folder drop")
