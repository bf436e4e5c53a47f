"""`doctor --live` on the fakes, with each assumption broken in turn."""

import copy
import re

import pytest

from sheets.tables.google_rehearsal import TAB_ID, TITLE
from tests.fakes import channel, sheets, sheets_batch, youtube
from tests.fakes.cloud import Reply
from tests.fakes.telegram import ANONYMOUS_ADMIN
from tests.fakes.wire import Refusal
from tests.sheetcast.served import CHAT
from tests.support.project import topics


@pytest.fixture
def project(serve):
    return serve(topics("Moss"))


def results(ended, result):
    return [line for line in ended.out.splitlines() if line.startswith(result)]


def state(project):
    return [(tab.title, copy.deepcopy(tab.grid)) for tab in project.book.tabs]


def test_it_leaves_one_private_video_that_it_names_and_nothing_else(project):
    before = state(project)

    ended = project.run("doctor", "--live", "--yes")

    (video,), (message,) = project.channel.videos, project.telegram.messages
    assert ended.code == 0 and len(results(ended, "ok")) == 13, ended.text
    assert video.privacy_history == ["private"] and video.id in ended.out and message.buttons
    assert len(project.calls("upload.chunk")) >= 2 and len(project.cloud.youtube.sessions) == 1
    assert state(project) == before
    assert "upload_id" not in ended.text and project.telegram.token not in ended.text


def test_repeated_it_names_the_earlier_video_and_upsets_no_audit_slot_or_bot(project):
    project.configure(lanes={"main": project.table["lanes"]["main"] | {"slots": ["08:00"], "max_per_day": 1}})
    project.run("doctor", "--live", "--yes")
    ended = project.run("doctor", "--live", "--yes")

    assert ended.code == 0 and all(video.id in ended.out for video in project.channel.videos)
    assert project.press(project.telegram.messages[0], "Try me")
    assert project.cycle().public() == ["Moss"] and project.run("audit").code == 0


def test_without_a_yes_it_only_says_what_it_would_do(project, monkeypatch):
    project.cloud.calls.clear()
    ended = project.run("doctor", "--live")
    assert ended.code == 2 and "scratch tab" in ended.out and "private video" in ended.out and "--yes" in ended.err

    monkeypatch.setattr("sheetcast.commands.doctor_live.can_ask", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question: False)
    assert project.run("doctor", "--live").code == 0 and project.cloud.calls == []


def test_the_tab_of_a_killed_rehearsal_is_removed_by_the_next(project):
    before = state(project)
    project.book.add_tab(TITLE, [["left over"] * 9]).id = TAB_ID

    assert project.run("doctor", "--live", "--yes").code == 0
    assert state(project) == before


def test_with_its_tab_deleted_under_it_it_writes_to_no_other(project):
    before = state(project)

    def delete(call, phase):
        if call.name == "spreadsheets.get" and phase == "before" and project.book.tabs[-1].id == TAB_ID:
            project.book.delete_tab(TITLE)

    project.cloud.hook = delete
    ended = project.run("doctor", "--live", "--yes")

    assert ended.code == 1 and results(ended, "STOPPED  sheet") and state(project) == before


def test_nothing_is_uploaded_to_the_wrong_channel_and_the_other_parts_go_on(project):
    project.table["lanes"]["main"]["channel"] = "UCsomebodyelse"

    ended = project.run("doctor", "--live", "--yes")

    assert ended.code == 1 and results(ended, "STOPPED  lane main")
    assert project.cloud.youtube.sessions == [] and project.telegram.messages


def wrap(patch, owner, name, change):
    """`change` is given the result and then the arguments, and returns the new result."""
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments, **options: change(real(*arguments, **options), *arguments))


def no_echo(project, patch):
    wrap(patch, sheets.Sheets, "handle", lambda answer, *_: {k: v for k, v in answer.items() if "updated" not in k})


def text_is_parsed(project, patch):
    wrap(patch, sheets_batch, "_entered", lambda value, _: 7 if value == "007" else value)


def checkbox_is_text(project, patch):
    wrap(patch, sheets_batch, "_entered", lambda value, _: "WAHR" if value is True else value)


def hidden_rows_are_skipped(project, patch):
    real = sheets_batch.Batch.write

    def write(batch, tab, row, column, value):
        if not (tab.at(row, 0) == "hidden" and any("setBasicFilter" in request for request in tab.styling)):
            real(batch, tab, row, column, value)

    patch.setattr(sheets_batch.Batch, "write", write)


def first_tab_is_not_echoed(project, patch):
    def unnamed(answer, service, handler, call, *_):
        return {"valueRanges": [{"dataFilters": [{}]}]} if "dataFilters" in call.query.get("fields", "") else answer

    wrap(patch, sheets.Sheets, "handle", unnamed)


def sign_in_lacks_drive(project, patch):
    project.table["sheet"]["credentials"] = "youtube.json"
    project.cloud.fail("drive", Reply(403, "insufficientPermissions"))


def broken_upload_is_forgotten(project, patch):
    project.cloud.fail("upload.ask", Reply(404))


def finished_upload_is_forgotten(project, patch):
    def expire(call, phase):
        if call.name == "upload.ask" and project.channel.videos:
            project.cloud.youtube.expire_sessions()

    project.cloud.hook = expire


def uploads_are_unlisted(project, patch):
    def unlist(call, phase):
        if call.name == "videos.insert":
            call.body["status"]["privacyStatus"] = "unlisted"

    project.cloud.hook = unlist


def listing_lags(project, patch):
    project.cloud.youtube.listing_lags = True


def size_differs(project, patch):
    wrap(patch, youtube.YouTube, "resource", lambda video, *_: video | {"fileDetails": {"fileSize": "9"}})


def description_is_shorter(project, patch):
    def checked(given):
        if len(given.get("description", "")) > 4000:
            raise Refusal(400, "invalidDescription", "Too long.")
        return channel.checked_snippet(given)

    patch.setattr(youtube, "checked_snippet", checked)


def track_needs_a_name(project, patch):
    project.cloud.fail("captions.insert", Reply(400, "invalidMetadata"))


@pytest.mark.parametrize(
    ("breach", "point"),
    [
        (no_echo, "a write returns"),
        (text_is_parsed, "text is read back"),
        (checkbox_is_text, "checkbox"),
        (hidden_rows_are_skipped, "filter hides"),
        (first_tab_is_not_echoed, "id 0"),
        (sign_in_lacks_drive, "Drive and YouTube"),
        (broken_upload_is_forgotten, "broke off"),
        (finished_upload_is_forgotten, "asked again"),
        (uploads_are_unlisted, "private until"),
        (listing_lags, "by its marker"),
        (size_differs, "file's size"),
        (description_is_shorter, "5,000 bytes"),
        (track_needs_a_name, "empty name"),
    ],
)
def test_an_assumption_that_is_false_is_named(project, monkeypatch, breach, point):
    before = state(project)
    breach(project, monkeypatch)

    ended = project.run("doctor", "--live", "--yes")

    assert ended.code == 1 and any(point in line for line in results(ended, "FALSE")), ended.text
    assert state(project) == before and [video.privacy for video in project.channel.videos] == ["private"]


def test_answers_that_nothing_relies_on_are_noted_and_fail_nothing(project, monkeypatch):
    project.table["sheet"]["credentials"] = "youtube.json"
    monkeypatch.setattr(youtube, "checked_snippet", lambda given: given)
    wrap(monkeypatch, youtube.YouTube, "resource", lambda video, *_: video | {"fileDetails": {}})
    wrap(monkeypatch, sheets, "shown", lambda text, cell: "WAHR" if cell is True else text)

    ended = project.run("doctor", "--live", "--yes")

    assert ended.code == 0, ended.text
    for line in ("noted .*Characters", "noted .*size .*Not so far", "ok .*WAHR", "ok .*Drive and YouTube"):
        assert re.search(line, ended.out)


def test_a_refused_message_fails_it(project):
    project.cloud.fail("sendMessage", Reply(403))
    ended = project.run("doctor", "--live", "--yes")
    assert ended.code == 1 and results(ended, "STOPPED  telegram")


def test_plain_doctor_neither_offers_nor_accepts_an_id_that_strangers_share(project):
    project.table["telegram"] = {}
    project.telegram.say(CHAT, ANONYMOUS_ADMIN, "/start")
    offered = project.run("doctor").out
    assert f"chat = {CHAT}" in offered and "Remain anonymous" in offered and "operators = " not in offered

    project.table["telegram"] = {"chat": CHAT, "operators": [ANONYMOUS_ADMIN]}
    assert re.search(f"FIX +telegram.*{ANONYMOUS_ADMIN}", project.run("doctor").out)
