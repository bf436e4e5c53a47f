"""From unused to used, on both databases."""

import hashlib

import pytest

from sheetcast.running import passes
from tests.support.clip import clip
from tests.support.project import Crash, topics


def test_a_topic_is_claimed_before_its_render_and_used_once_public(start, ledger_url):
    project, during_render = start(topics("Moss"), ledger_url=ledger_url), []
    project.renderer.during = lambda job: during_render.append(project.status("Moss"))

    project.cycle(2)

    (video,) = project.channel.videos
    assert during_render == ["claimed"]
    assert video.privacy_history == ["private", "public"]
    assert video.sha256 == hashlib.sha256(clip("Moss")).hexdigest()
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", f"https://youtu.be/{video.id}")


@pytest.mark.parametrize("call", ["videos.insert", "upload.chunk", "videos.update"])
def test_a_crash_after_a_remote_change_leaves_one_video(start, ledger_url, call):
    project = start(topics("Moss"), ledger_url=ledger_url)
    project.create()

    def die(made, phase):
        if (made.name, phase) == (call, "after"):
            raise Crash

    project.cloud.hook = die
    with project.crashing() as app:
        passes.publish(app, app.chosen_lanes(None))
    project.publish()

    assert project.uploaded() == project.public() == ["Moss"]
    assert project.status("Moss") == "used"
