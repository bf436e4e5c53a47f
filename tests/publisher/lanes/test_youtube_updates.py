"""Our own subtitle track follows the row's language, and a person's track is never touched."""

import pytest

from publisher import edits
from tests.fakes.channel import Caption
from tests.fakes.cloud import Reply
from tests.publisher.scenes import die_at, once_after, put_in_inbox, video
from tests.support.project import topics


@pytest.fixture
def waiting(start):
    project = start(topics("Moss", subtitles=["words.srt"], language=[""]))
    put_in_inbox(project, "words.srt", b"words")
    return project


@pytest.fixture
def out(waiting):
    return waiting.cycle()


def ask(project, **cells):
    for column, text in (cells | {"status": "update"}).items():
        project.type("Moss", column, text)


def update(project, **cells):
    ask(project, **cells)
    project.publish()


def tracks(project):
    return {track.language: track.content for track in video(project, "Moss").captions}


def add_by_hand(project, language):
    video(project, "Moss").captions.append(Caption(f"by-hand-{language}", language, "", b"by hand"))


def test_our_track_moves_to_the_corrected_language_and_a_persons_stays(out):
    add_by_hand(out, "fr")
    update(out, language="de")
    assert (tracks(out), out.row("Moss")["note"]) == ({"de": b"words", "fr": b"by hand"}, "")
    update(out, subtitles="")
    assert (tracks(out), out.told("subtitles")) == ({"fr": b"by hand"}, [])


@pytest.mark.parametrize(
    ("call", "phase", "finally_in"),
    [
        ("videos.update", "after", "de"),
        ("captions.delete", "before", "de"),
        ("captions.delete", "after", "en"),
        ("captions.insert", "before", "de"),
        ("captions.insert", "after", "de"),
        ("captions.insert", "after", "fr"),
    ],
)
def test_a_move_is_safe_to_kill_and_to_change_again(out, call, phase, finally_in):
    ask(out, language="de")
    die_at(out, call, phase)
    update(out, language=finally_in)
    assert tracks(out) == {finally_in: b"words"}


def test_a_persons_track_in_the_new_language_is_kept_and_told(out):
    add_by_hand(out, "de")
    update(out, language="de")
    assert tracks(out) == {"de": b"by hand"}
    assert "already has subtitles in de" in out.row("Moss")["note"]


def test_a_track_that_a_person_put_in_the_place_of_ours_stays(out):
    video(out, "Moss").captions.clear()
    add_by_hand(out, "en")
    update(out, language="de")
    assert tracks(out) == {"en": b"by hand", "de": b"words"}


def test_a_track_that_a_person_added_after_ours_was_refused_stays(out):
    out.cloud.fail("captions.insert", Reply(403, "quotaExceeded"))
    update(out, language="de")
    add_by_hand(out, "de")
    out.publish()
    assert tracks(out) == {"de": b"by hand"}


def test_a_track_from_before_ids_were_kept_moves_too(out):
    with out.worker() as app:
        app.ledger.memos.forget(edits._OWN_TRACKS, f"{out.intent('t1').destination} {video(out, 'Moss').id}")
    update(out, language="de")
    assert tracks(out) == {"de": b"words"}


def test_a_language_corrected_just_before_the_release_moves_the_track(waiting):
    def correct():
        waiting.type("Moss", "language", "de")
        waiting.clock.advance(seconds=10)

    once_after(waiting, "captions.insert", correct)
    waiting.cycle()
    assert (tracks(waiting), waiting.public()) == ({"de": b"words"}, ["Moss"])
