"""What a video goes out with: its words, its settings and its extras."""

from io import BytesIO

import pytest
from PIL import Image

from core.model.content import Content
from publisher.lanes.youtube import rules
from tests.fakes.cloud import Drop, Reply
from tests.publisher.scenes import PNG, die_at, once_after, publish_at, put_in_inbox, video
from tests.support.project import topics

SUBTITLES = b"1\n00:00:00,000 --> 00:00:01,000\nMoss\n"
EXTRAS = ["thumbnails.set", "captions.insert", "playlistItems.insert"]


def test_what_youtube_would_refuse_gets_a_note_before_any_render(start):
    tags = ", ".join(f"garden {number:03}" for number in range(1, 46))
    titles, descriptions = ["a" * 100, "a" * 101, "Clay > sand", "", ""], ["", "", "", "あ" * 1700, ""]
    project = start(topics(*"ABCDE", title=titles, description=descriptions, tags=["", "", "", "", tags])).cycle()
    assert (project.renderer.rendered, project.public()) == (["A"], ["a" * 100])
    for topic, words in zip("BCDE", ["101", "title cell", "5,100 bytes", "600 characters"], strict=True):
        assert words in project.row(topic)["note"]
        assert project.status(topic) == "unused"


def test_the_longest_tags_that_pass_the_check_pass_youtube_too(start):
    tags = [letter * 96 for letter in "abcde"]
    assert rules.check(Content("A", tags=(*tags[1:], "a" * 97)))
    assert start(topics("A", tags=[",".join(tags)])).cycle().public() == ["A"]


@pytest.mark.parametrize(
    "text",
    [
        " -aB3dE5fG7h ",
        "https://youtu.be/-aB3dE5fG7h?si=x",
        "https://www.youtube.com/watch?feature=share&v=-aB3dE5fG7h&t=3",
        "youtube.com/shorts/-aB3dE5fG7h",
        "https://studio.youtube.com/video/-aB3dE5fG7h/edit",
    ],
)
def test_an_id_is_read_from_any_of_its_links(text):
    assert rules.video_id(text) == "-aB3dE5fG7h"


def test_words_go_up_unchanged_and_a_copied_marker_is_left_out(start):
    project = start(topics("苔の庭 🌱 café", description=["一\n二"], tags=["moss, x, sc-0123456789ab"])).cycle()
    (only,) = project.channel.videos
    assert (only.title, only.snippet["description"]) == ("苔の庭 🌱 café", "一\n二")
    assert only.snippet["tags"][0] == "moss"
    assert "sc-0123456789ab" not in only.snippet["tags"]
    assert len(project.calls("videos.update")) == 1


def test_category_and_declarations_are_sent_and_survive_the_switch(start):
    lane = {"category": "Education", "made_for_kids": True, "synthetic_media": True, "notify_subscribers": False}
    sent = video(start(topics("A"), lane=lane).cycle(), "A")
    assert (sent.privacy, sent.snippet["categoryId"], sent.notifies) == ("public", "27", False)
    assert sent.status["selfDeclaredMadeForKids"] is sent.status["containsSyntheticMedia"] is True


def test_an_edit_and_the_switch_keep_what_was_set_in_studio(start):
    project = start(topics("A", title=[""]), lane={"slots": ["09:00"], "stage_ahead": "2h"}).cycle()
    staged = video(project, "A")
    staged.status |= {"license": "creativeCommon", "publicStatsViewable": False, "containsSyntheticMedia": True}
    staged.snippet |= {"defaultAudioLanguage": "de", "defaultLanguage": "de", "categoryId": "10"}
    status, snippet = dict(staged.status), dict(staged.snippet)
    project.type("A", "title", "Better")
    publish_at(project, 9)
    assert staged.status == status | {"privacyStatus": "public"}
    assert staged.snippet == snippet | {"title": "Better"}


@pytest.mark.parametrize(
    ("lane", "cell", "history"),
    [("private", "", ["private"]), ("public", "Private", ["private"]), ("unlisted", "", ["private", "unlisted"])],
)
def test_a_release_need_not_be_public(start, lane, cell, history):
    project = start(topics("A", privacy=[cell]), lane={"privacy": lane}).cycle(2)
    assert (video(project, "A").privacy_history, project.status("A")) == (history, "used")


@pytest.fixture
def dressed(start):
    project = start(topics("Moss", thumbnail=["cover.png"], subtitles=["words.srt"], playlist=[""]))
    put_in_inbox(project, "cover.png", PNG)
    put_in_inbox(project, "words.srt", SUBTITLES)
    project.playlist = project.channel.add_playlist()
    project.type("Moss", "playlist", f"https://www.youtube.com/playlist?list={project.playlist.id}")
    project.create()
    return project


def extras_in_place(project):
    out = video(project, "Moss")
    assert (out.privacy, project.status("Moss")) == ("public", "used")
    tracks = [caption.content for caption in out.captions]
    placed = (out.thumbnail == PNG, tracks == [SUBTITLES], project.playlist.video_ids == [out.id])
    return [call for call, is_there in zip(EXTRAS, placed, strict=True) if is_there]


@pytest.mark.parametrize("call", EXTRAS)
def test_after_a_crash_only_the_unrecorded_extra_is_repeated(dressed, call):
    die_at(dressed, call)
    dressed.publish()
    assert extras_in_place(dressed) == EXTRAS
    assert [len(dressed.calls(other)) for other in EXTRAS if other != call] == [1, 1]


@pytest.mark.parametrize(
    ("call", "fault"), [*((call, Drop()) for call in EXTRAS), ("playlistItems.insert", Reply(404, "playlistNotFound"))]
)
def test_an_extra_that_took_effect_despite_its_reply_is_there_once(dressed, call, fault):
    dressed.cloud.fail(call, fault, "after")
    dressed.publish()
    assert extras_in_place(dressed) == EXTRAS
    assert not dressed.told("was not set")


@pytest.mark.parametrize(
    ("call", "reply", "passes"),
    [
        ("thumbnails.set", Reply(403), 1),
        ("thumbnails.set", Reply(429, "uploadRateLimitExceeded"), 1),
        ("captions.insert", Reply(403, "insufficientPermissions"), 1),
        ("captions.insert", Reply(409, "captionExists"), 3),
        ("playlistItems.insert", Reply(404, "playlistNotFound"), 1),
        ("playlistItems.insert", Reply(500), 3),
    ],
)
def test_a_refused_extra_is_told_and_does_not_hold_the_release(dressed, call, reply, passes):
    dressed.cloud.fail(call, reply, times=None)
    dressed.cycle(passes)
    assert extras_in_place(dressed) == [other for other in EXTRAS if other != call]
    assert len(dressed.told("was not set")) == 1


def test_a_sign_in_that_ends_among_the_extras_loses_none(dressed):
    once_after(dressed, "thumbnails.set", lambda: dressed.cloud.fail("youtube", Reply(401), times=None))
    dressed.publish()
    dressed.cloud.heal()
    dressed.publish()
    assert extras_in_place(dressed) == EXTRAS


def test_subtitles_changed_after_staging_replace_the_track(dressed):
    dressed.table["lanes"]["main"] |= {"slots": ["09:00"], "stage_ahead": "2h"}
    dressed.publish()
    put_in_inbox(dressed, "better.srt", b"better")
    dressed.type("Moss", "subtitles", "better.srt")
    publish_at(dressed, 9)
    assert [caption.content for caption in video(dressed, "Moss").captions] == [b"better"]


@pytest.mark.parametrize(("lane", "cell", "sent"), [("", "", None), ("de", "", "de"), ("de", "pt-BR", "pt-BR")])
def test_a_language_is_sent_only_when_it_is_set(start, lane, cell, sent):
    snippet = video(start(topics("A", language=[cell]), lane={"language": lane}).cycle(), "A").snippet
    assert (snippet.get("defaultAudioLanguage"), snippet.get("defaultLanguage")) == (sent, sent)


def test_cells_override_the_lanes_details_until_the_slot(start):
    rows = topics("A", category=["27 - education"], made_for_kids=["no"], synthetic_media=["yes"])
    project = start(rows, lane={"made_for_kids": True, "slots": ["09:00"], "stage_ahead": "2h"}).cycle()
    staged = video(project, "A")
    assert (staged.snippet["categoryId"], staged.status["selfDeclaredMadeForKids"]) == ("27", False)
    assert staged.status["containsSyntheticMedia"]
    for cell, text in {"category": "Pets and animals", "made_for_kids": "", "synthetic_media": "no"}.items():
        project.type("A", cell, text)
    publish_at(project, 9)
    assert (staged.snippet["categoryId"], staged.status["selfDeclaredMadeForKids"]) == ("15", True)
    assert (staged.privacy, staged.status["containsSyntheticMedia"]) == ("public", False)


def test_an_unknown_category_holds_its_row(start):
    project = start(topics("A", category=["Gardening"])).cycle()
    assert (project.uploaded(), "category cell" in project.row("A")["note"]) == ([], True)


@pytest.mark.parametrize(
    ("cell", "joined", "told"),
    [
        ("spring, PLANTS", ["Spring", "PLANTS"], ""),
        ("Sun, rain", ["Sun, rain"], ""),
        ("Autumn, Spring", ["Spring"], "no playlist called Autumn"),
        ("Twice", [], "2 playlists called Twice"),
    ],
)
def test_playlists_are_found_by_name(start, cell, joined, told):
    project = start(topics("A", playlist=[cell]))
    titles = [*map(str, range(50)), "Spring", "PLANTS", "Sun, rain", "Twice", "Twice"]
    playlists = [project.channel.add_playlist(title) for title in titles]
    assert project.cycle().public() == ["A"]
    assert [each.title for each in playlists if each.video_ids] == joined
    assert [told in text for text in project.told("playlist")] == [True] * bool(told)


@pytest.mark.parametrize("kind", ["WEBP", "PNG"])
def test_a_thumbnail_that_youtube_would_refuse_is_converted(dressed, kind):
    Image.effect_noise((1600, 900), 64).convert("RGBA").save(dressed.folder / "inbox/cover.png", kind)
    dressed.cloud.youtube.max_thumbnail = 1 << 20
    dressed.publish()
    picture = Image.open(BytesIO(video(dressed, "Moss").thumbnail))
    assert (picture.format, picture.size) == ("JPEG", (1280, 720))


@pytest.mark.parametrize(
    ("text", "polls", "why"), [("café".encode("cp1252"), 0, "UTF-8"), (b"a", 0, "read"), (b"a", 2, "read")]
)
def test_subtitles_that_youtube_would_garble_or_cannot_read_are_told_by_name(dressed, text, polls, why):
    put_in_inbox(dressed, "words.srt", text)
    dressed.cloud.youtube.caption_outcome, dressed.cloud.youtube.caption_polls = "failed", polls
    dressed.publish()
    assert (dressed.public(), video(dressed, "Moss").captions) == (["Moss"], [])
    assert [why in text for text in dressed.told("words.srt")] == [True]


@pytest.mark.parametrize("when", ["staged", "switching"])
def test_extras_cleared_before_the_release_do_not_go_out(dressed, when):
    if when == "staged":
        dressed.table["lanes"]["main"] |= {"slots": ["09:00"], "stage_ahead": "2h"}
    else:
        dressed.cloud.fail("videos.update", Reply(403, "quotaExceeded"))
    dressed.publish()
    assert (dressed.uploaded(), dressed.public()) == (["Moss"], [])
    for cell in ("thumbnail", "subtitles", "playlist"):
        dressed.type("Moss", cell, "")
    publish_at(dressed, 9)
    assert (extras_in_place(dressed), video(dressed, "Moss").captions, dressed.told("not set")) == ([], [], [])
