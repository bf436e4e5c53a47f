"""A backup that was taken in the middle of a batch, whose pass then died."""

import shutil

import pytest

from sheetcast.running import passes
from tests.support.project import Crash, topics

NAMES = [f"Part {number}" for number in range(9)]


def restored_in_a_batch(start, backup_at="videos.insert"):
    """The backup knows of six videos, and eight are out."""
    project = start(topics(*NAMES), creator={"buffer": 9})
    project.create()
    ledger, backup = project.folder / "sheetcast.db", project.folder / "backup.db"

    def back_up(call, phase):
        if (call.name, phase, len(project.channel.videos)) == (backup_at, "before", 6):
            shutil.copy(ledger, backup)
        if (call.name, phase, len(project.channel.videos)) == ("videos.insert", "before", 8):
            raise Crash

    project.cloud.hook = back_up
    with project.crashing() as app:
        passes.publish(app, app.chosen_lanes(None))
    backup.replace(ledger)
    return project


@pytest.mark.parametrize("backup_at", ["videos.insert", "upload.chunk"])
def test_it_passes_for_the_ledger_and_still_repeats_nothing(start, backup_at):
    project = restored_in_a_batch(start, backup_at)
    project.cloud.youtube.expire_sessions()
    project.publish()
    assert project.uploaded() == project.public() == NAMES
    assert {project.status(name) for name in NAMES} == {"used"}
    searches = len(project.calls("playlistItems.list"))
    project.publish()
    assert len(project.calls("playlistItems.list")) == searches


def test_an_upload_that_was_cut_off_is_not_taken_for_the_video(start):
    project = restored_in_a_batch(start)
    cut_off = project.channel.videos[-1]
    cut_off.size, cut_off.privacy = cut_off.size - 1, "private"
    project.publish()
    assert (project.public(), cut_off.privacy) == (NAMES, "private")


def test_a_batch_that_ends_leaves_nothing_to_look_for(start):
    project = start(topics(*NAMES), creator={"buffer": 9}).cycle(2)
    assert (project.public(), project.calls("playlistItems.list")) == (NAMES, [])
