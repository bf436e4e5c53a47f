"""What an `update` must not leave untold on YouTube."""

from tests.publisher.scenes import put_in_inbox, video
from tests.support.project import topics


def update(project, column, text):
    project.type("Moss", column, text)
    project.type("Moss", "status", "update")
    project.cycle()


def test_subtitles_left_in_an_earlier_language_are_told_of(start):
    project = start(topics("Moss", subtitles=["words.srt"], language=[""]))
    put_in_inbox(project, "words.srt", b"words")
    update(project.cycle(), "language", "de")
    update(project, "subtitles", "")
    assert project.told("has subtitles in en") and len(video(project, "Moss").captions) == 1
