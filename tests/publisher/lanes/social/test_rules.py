from dataclasses import replace

import pytest
from pydantic import ValidationError

from core.model.columns import Column
from core.model.content import Content, Media
from core.model.objection import Objection
from publisher.lanes import LANES
from publisher.lanes.base import Post
from publisher.lanes.social.platforms import PLATFORMS, x_length

REEL = Media("key", "hash", 5_000_000, "video", 30, 1080, 1920)
MOSS = Content("Moss", "Moss")


def lane(platform="tiktok", kind="upload-post", **more):
    names = {LANES[kind].account_key: 42, "platform": platform}
    return LANES[kind].model_validate({"kind": kind, "slots": "asap", "privacy": "public", **names, **more})


def test_the_text_is_the_caption_or_else_title_description_and_hashtags():
    text_of = PLATFORMS["tiktok"].text_of
    content = Content("t", "Moss", "Soft. #Green", tags=("green", "damp places", "#a #b", "हिन्दी", "!", "A"))
    assert text_of(content) == "Moss\n\nSoft. #Green\n\n#dampplaces #a #b #हिन्दी"
    assert text_of(replace(content, caption="Just this")) == "Just this"


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        (lane(), "m" * 2200),
        (lane(), "🌿" * 1100),
        (lane(kind="postiz"), "m" * 2000),
        (lane("x"), "苔" * 140),
        (lane("x"), "https://example.com/" + "long" * 100 + " " + "m" * 256),
        (lane("x", "postiz"), "https://example.com/" + "long" * 20 + " " + "m" * 179),
        (lane("x", "postiz"), "苔" * 140),
    ],
    ids=["letters", "emoji", "postiz", "wide", "link", "link on postiz", "wide on postiz"],
)
def test_text_is_counted_as_the_platform_counts_it(settings, most):
    assert settings.fit(replace(MOSS, caption=most), None).description == most
    assert settings.fit(replace(MOSS, caption=most + "m"), None).cell is Column.CAPTION


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("moss.org", 23),
        ("See moss.org/a/very/long/path/to/a/page.", 28),
        ("(https://moss.org)", 25),
        ("moss.garden", 23),
        ("kim@moss.org, 3.5 cm, e.g. this", 31),
        ("\U0001f468\u200d\U0001f469\u200d\U0001f467", 2),
        ("\U0001f1ef\U0001f1f5\U0001f44d\U0001f3fd\u2764\ufe0f", 6),
    ],
)
def test_x_counts_bare_domains_as_links_and_a_joined_emoji_as_one(text, length):
    assert x_length(text) == length


@pytest.mark.parametrize(("written", "added"), [("", "#a #b #c #d #e"), ("#x #y #a", "#b #c"), ("#x " * 6, "")])
def test_tags_become_hashtags_on_instagram_until_there_are_five(written, added):
    post = lane("instagram").fit(replace(MOSS, description=written, tags=tuple("abcdefgh")), None)
    assert post.description.split() == ["Moss", *written.split(), *added.split()]


@pytest.mark.parametrize(("kind", "most"), [("upload-post", 30), ("blotato", 5)])
def test_too_many_typed_hashtags_name_the_cells_that_they_came_from(kind, most):
    settings = lane("instagram", kind)
    assert isinstance(settings.fit(replace(MOSS, caption="#a " * most), None), Post)
    assert settings.fit(replace(MOSS, caption="#a " * (most + 1)), None).cell is Column.CAPTION
    problem = settings.fit(replace(MOSS, description="#a " * (most + 1)), None)
    assert f"title, description and tags together have {most + 1} hashtags" in problem.text


@pytest.mark.parametrize("rate", [23.976, 30, 60.04])
def test_the_usual_frame_rates_suit_every_platform(rate):
    assert all(isinstance(lane(name).fit(MOSS, replace(REEL, frame_rate=rate)), Post) for name in PLATFORMS)


@pytest.mark.parametrize(
    "settings", [lane("facebook", "postiz"), lane("facebook", options={"facebook_media_type": "VIDEO"})]
)
def test_a_facebook_video_that_is_no_reel_may_be_long_and_wide(settings):
    assert isinstance(settings.fit(MOSS, replace(REEL, duration=3600, width=1920, height=1080)), Post)


@pytest.mark.parametrize(
    ("platform", "change", "words"),
    [
        ("tiktok", {"duration": 2.9}, "3 to 600"),
        ("facebook", {"duration": 91}, "3 to 90"),
        ("instagram", {"size": 300_000_001}, "takes 300"),
        ("instagram", {"width": 3840, "height": 2160}, "1920 at most"),
        ("facebook", {"width": 1920, "height": 1080}, "9:16"),
        ("tiktok", {"width": 320}, "360 pixels"),
        ("tiktok", {"frame_rate": 15}, "15 frames a second, and TikTok takes 23 to 60"),
        ("instagram", {"frame_rate": 120}, "23 to 60"),
        ("facebook", {"frame_rate": 23}, "24 to 60"),
        ("x", {"frame_rate": 120}, "60 at most"),
        ("x", {"kind": "audio"}, "takes a video"),
    ],
)
def test_a_video_outside_the_limits_is_held(platform, change, words):
    assert isinstance(lane(platform).fit(MOSS, REEL), Post)
    assert words in lane(platform).fit(MOSS, replace(REEL, **change)).text


@pytest.mark.parametrize("platform", PLATFORMS)
def test_only_tiktok_and_youtube_take_a_private_row_and_only_youtube_an_unlisted_one(platform):
    for privacy, taken_by in {"private": ("tiktok", "youtube"), "unlisted": ("youtube",)}.items():
        fitted = lane(platform).fit(replace(MOSS, privacy=privacy), None)
        assert fitted.privacy == privacy if platform in taken_by else fitted.cell is Column.PRIVACY


def test_options_cannot_make_a_private_row_public_or_take_its_label_off():
    settings = lane(options={"privacy_level": "FOLLOWER_OF_CREATOR", "is_aigc": False})
    private = settings.fields(Post(privacy="private", synthetic_media=True), {})
    assert private == {"privacy_level": "SELF_ONLY", "is_aigc": True}
    assert settings.fields(Post(privacy="public"), {})["privacy_level"] == "FOLLOWER_OF_CREATOR"


def test_an_ai_label_that_cannot_be_set_is_not_dropped_in_silence():
    synthetic = replace(MOSS, synthetic_media=True)
    assert isinstance(lane("linkedin").fit(synthetic, None), Objection)
    assert isinstance(lane("linkedin", allow_unlabelled=True).fit(synthetic, None), Post)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"platform": "instagram", "privacy": "private"}, "no private posts"),
        ({"platform": "myspace"}, "one of: tiktok"),
        ({"options": {"post_mode": "MEDIA_UPLOAD"}}, "can't have post_mode"),
        ({"url": "http://relay.example.com"}, "https://"),
        ({"key_env": "eyJhbGciOi.abc"}, "not the key itself"),
        ({"platform": "linkedin", "synthetic_media": True}, "no AI label on LinkedIn"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(wrong, words):
    with pytest.raises(ValidationError, match=words):
        lane(**wrong)


def test_two_pages_of_one_account_are_two_destinations():
    assert len({lane("facebook", "blotato", options={"pageId": page}).destination for page in "12"}) == 2


@pytest.mark.parametrize(
    ("platform", "post", "profile"),
    [
        ("tiktok", "https://www.tiktok.com/@a.b/video/73?is_from_webapp=1", "https://www.tiktok.com/@a.b"),
        ("tiktok", "vm.tiktok.com/ZM8abc/", "https://nottiktok.com/@a/video/1"),
        ("instagram", "https://www.instagram.com/reel/C-x_1/?igsh=MW", "https://www.instagram.com/garden/"),
        ("facebook", "https://www.facebook.com/watch/?v=12", "https://www.facebook.com/profile.php?id=12"),
        ("facebook", "https://www.facebook.com/share/r/1Abc/", "https://www.facebook.com/garden"),
        ("x", "https://twitter.com/i/web/status/18", "https://x.com/garden"),
        ("linkedin", "https://www.linkedin.com/posts/garden_moss-72", "https://www.linkedin.com/in/garden"),
    ],
)
def test_a_posts_link_is_told_from_a_profiles(platform, post, profile):
    assert PLATFORMS[platform].is_post(post)
    assert not PLATFORMS[platform].is_post(profile)


@pytest.mark.parametrize(
    ("settings", "text", "shortest", "longest", "size"),
    [
        (lane("tiktok"), 2200, 3, 600, 4_000_000_000),
        (lane("tiktok", "postiz"), 2000, 3, 600, 1 << 30),
        (lane("instagram"), 2200, 3, 900, 300_000_000),
        (lane("facebook", "postiz"), 63_206, 1, 14_400, 1 << 30),
        (lane("facebook", "blotato"), 63_206, 3, 90, 1_000_000_000),
        (lane("x"), 280, 0.5, 140, 512_000_000),
        (lane("linkedin"), 3000, 3, 1800, 500_000_000),
    ],
)
def test_each_limit_is_taken_and_nothing_beyond_it(settings, text, shortest, longest, size):
    def fits(letters=1, **media):
        return isinstance(settings.fit(replace(MOSS, caption="m" * letters), replace(REEL, **media)), Post)

    assert fits(text, duration=shortest, size=size) and fits(duration=longest)
    assert not any([fits(text + 1), fits(duration=shortest - 0.1), fits(duration=longest + 0.1), fits(size=size + 1)])


def test_instagram_takes_twenty_mentions():
    assert isinstance(lane("instagram").fit(replace(MOSS, caption="@a " * 20), None), Post)
    assert "21 @ mentions" in lane("instagram").fit(replace(MOSS, caption="@a " * 21), None).text


@pytest.mark.parametrize(
    ("kind", "labelled"),
    [
        ("upload-post", {"tiktok", "instagram", "facebook", "x", "youtube"}),
        ("postiz", {"tiktok", "x"}),
        ("blotato", {"tiktok", "youtube"}),
    ],
)
def test_where_each_relay_can_set_the_ai_label(kind, labelled):
    synthetic = replace(MOSS, synthetic_media=True)
    assert {name for name in PLATFORMS if isinstance(lane(name, kind).fit(synthetic, None), Post)} == labelled


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        *(("upload-post", name) for name in ("scheduled_date", "add_to_queue", "tiktok_upload_to_draft")),
        *(("blotato", name) for name in ("scheduledTime", "useNextFreeSlot", "isDraft")),
        ("postiz", "content_posting_method"),
    ],
)
def test_options_can_neither_schedule_a_post_nor_send_it_to_the_inbox(kind, option):
    with pytest.raises(ValidationError, match=f"can't have {option}"):
        lane(kind=kind, options={option: "any"})
