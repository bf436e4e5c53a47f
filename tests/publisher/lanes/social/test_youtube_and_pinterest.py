"""The platforms that take more than one text."""

from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image
from pydantic import ValidationError

from core.model.columns import Column
from core.model.content import Content
from tests.fakes.narration import photo
from tests.publisher.lanes.social.test_rules import MOSS, REEL, lane
from tests.support.social import KINDS

RELAYS = KINDS[:3]
BOARDS = {"upload-post": "pinterest_board_id", "blotato": "boardId", "postiz": "board"}
PLAYLIST = "PL0123456789abcdef"
SUBTITLES = b"1\n00:00:00,000 --> 00:00:01,000\nMoos\n"
ON_YOUTUBE = {
    "upload-post": {"privacyStatus": "unlisted", "selfDeclaredMadeForKids": "true", "tags[]": ["green", "wet walls"]},
    "blotato": {"privacyStatus": "unlisted", "isMadeForKids": True, "shouldNotifySubscribers": True},
    "postiz": {
        "type": "unlisted",
        "selfDeclaredMadeForKids": "yes",
        "tags": [{"value": tag, "label": tag} for tag in ("green", "wet walls")],
    },
}


@pytest.mark.parametrize("kind", RELAYS)
def test_youtube_gets_its_own_words_privacy_and_declaration(social, kind):
    cells = {
        "title": "On moss",
        "description": "Soft & green.\nOld.",
        "caption": "For the others",
        "privacy": "unlisted",
    }
    cells |= {"tags": "green, wet walls", "made_for_kids": "yes"}
    project, service = social(kind, platform="youtube", **{name: [text] for name, text in cells.items()})
    project.cycle(2)
    (post,) = service.posts
    assert (
        post.text == cells["description"] and post.fields.items() >= (ON_YOUTUBE[kind] | {"title": "On moss"}).items()
    )
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", post.url) and not project.calls("youtube")


@pytest.fixture
def extras(tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox" / "moss.png").write_bytes(photo("red"))
    (tmp_path / "inbox" / "moss.srt").write_bytes(SUBTITLES)
    playlists = f"https://www.youtube.com/playlist?list={PLAYLIST}, Garden tips"
    return {"thumbnail": ["moss.png"], "subtitles": ["moss.srt"], "playlist": [playlists], "language": ["de"]}


@pytest.mark.parametrize(
    ("kind", "sent", "left_out"),
    [
        (
            "upload-post",
            {
                "youtube_playlist_id": PLAYLIST,
                "youtube_subtitle_file_0": SUBTITLES,
                "youtube_subtitle_language_0": "de",
            },
            ["playlist"],
        ),
        ("blotato", {"playlistIds": [PLAYLIST]}, ["thumbnail", "subtitles", "playlist"]),
        ("postiz", {}, ["subtitles", "playlist"]),
    ],
)
def test_an_extra_is_sent_or_else_told_once(social, extras, kind, sent, left_out):
    project, service = social(kind, platform="youtube", **extras)
    project.cycle(3)
    (post,) = service.posts
    (told,) = project.told("YouTube Studio")
    assert post.fields.items() >= sent.items() and post.url in told
    assert [cell for cell in extras if f"The {cell} cell" in told] == left_out
    assert ("Garden tips" in told) is (kind != "postiz")
    if "thumbnail" not in left_out:
        assert Image.open(BytesIO(post.fields["thumbnail"])).size == (48, 72)
    project.type("Moss", "subtitles", "ferns.srt")
    assert "subtitles" in project.cycle().row("Moss")["note"]


@pytest.mark.parametrize("kind", ["upload-post", "postiz"])
def test_a_thumbnail_that_is_no_picture_can_be_corrected_before_anything_is_sent(social, extras, kind):
    project, service = social(kind, platform="youtube", thumbnail=["moss.srt"])
    assert project.cycle().told("The thumbnail cell can't be used") and not service.jobs
    project.type("Moss", "thumbnail", "moss.png")
    project.type("Moss", "status", "keep")
    assert project.cycle(2).status("Moss") == "used" and len(service.posts) == 1
    assert not project.told("YouTube Studio")


@pytest.mark.parametrize(
    ("kind", "cells", "held_for"),
    [
        ("postiz", {"synthetic_media": True}, Column.SYNTHETIC_MEDIA),
        ("postiz", {"title": "M"}, Column.TITLE),
        ("blotato", {"synthetic_media": True, "tags": ("<" * 600,), "category": "Mine", "caption": "m" * 9000}, None),
        ("blotato", {"description": "a > b"}, Column.DESCRIPTION),
        ("upload-post", {"title": "🌿" * 51}, Column.TITLE),
        ("upload-post", {"category": "Mine"}, Column.CATEGORY),
        ("upload-post", {"tags": tuple(f"{number:099}" for number in range(5))}, None),
    ],
)
def test_only_what_a_relay_would_send_or_must_declare_holds_a_row(kind, cells, held_for):
    assert getattr(lane("youtube", kind).fit(replace(MOSS, **cells), REEL), "cell", None) is held_for


@pytest.mark.parametrize("kind", RELAYS)
def test_a_pin_has_its_title_apart_and_goes_to_its_board(social, kind):
    options = {"options": {BOARDS[kind]: 7001}}
    project, service = social(kind, platform="pinterest", lane=options, description=["Soft."], tags=["green"])
    project.cycle(2)
    (pin,) = service.posts
    assert (pin.text, pin.fields["title"], pin.fields[BOARDS[kind]]) == ("Soft.\n\n#green", "Moss", "7001")
    assert project.intent("t1").destination.endswith(":7001") and project.row("Moss")["url"] == pin.url


@pytest.mark.parametrize("kind", RELAYS)
def test_a_lane_with_no_board_says_what_to_add(social, kind):
    project, service = social(kind, platform="pinterest")
    project.cycle()
    assert project.told("boardId" if kind == "blotato" else f'{BOARDS[kind]} = "7001" (Garden)') and not service.jobs


def test_postiz_gets_the_thumbnail_as_a_cover_or_else_a_frame(social, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox" / "moss.png").write_bytes(photo("red"))
    options = {"options": {"board": "7001"}}
    project, service = social("postiz", "Moss", "Ferns", platform="pinterest", lane=options, thumbnail=["moss.png", ""])
    project.cycle(3)
    assert [Image.open(BytesIO(pin.fields["cover"])).size for pin in service.posts] == [(48, 72), (540, 960)]


@pytest.mark.parametrize(("platform", "most"), [("threads", 500), ("bluesky", 300), ("pinterest", 500)])
def test_the_longest_text(platform, most):
    fitted = (lane(platform).fit(Content("Moss", "Moss", caption="m" * length), REEL) for length in (most, most + 1))
    assert [getattr(each, "cell", None) for each in fitted] == [None, Column.CAPTION]


def test_pinterest_takes_no_extreme_shape():
    assert "from 1:2 to 1.91:1" in lane("pinterest").fit(MOSS, replace(REEL, width=900)).text


@pytest.mark.parametrize(
    ("platform", "keys", "words"),
    [
        ("youtube", {"options": {"privacyStatus": "public"}}, "can't have privacyStatus"),
        ("youtube", {"channel": "@garden"}, "starts with UC"),
        ("threads", {"made_for_kids": True}, "only for YouTube"),
        ("tiktok", {"privacy": "unlisted"}, "no unlisted posts"),
    ],
)
def test_wrong_settings_are_explained(platform, keys, words):
    with pytest.raises(ValidationError, match=words):
        lane(platform, **keys)


@pytest.mark.parametrize("kind", RELAYS)
def test_followers_know_who_sees_a_video_on_youtube(kind):
    audience = lane("youtube", kind, privacy="private").audience
    assert (audience(""), audience("unlisted")) == ("private", "unlisted")
