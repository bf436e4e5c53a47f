import pytest

from core.model.post_links import is_post


@pytest.mark.parametrize(
    "link",
    [
        "youtu.be/aaaaaaaaaaa",
        "https://m.youtube.com/watch?app=desktop&v=aaaaaaaaaaa",
        "https://www.tiktok.com/@garden/video/5",
        "https://www.instagram.com/reel/C-x_1/?igsh=MW",
        "https://www.threads.net/@garden/post/C1",
        "https://bsky.app/profile/garden.bsky.social/post/3k",
        "https://vimeo.com/76979871",
    ],
)
def test_the_link_to_one_post_is_known(link):
    assert is_post(link)


@pytest.mark.parametrize(
    "link",
    [
        "https://www.youtube.com/@garden",
        "https://www.tiktok.com/@garden",
        "https://www.instagram.com/garden/",
        "https://www.linkedin.com/pulse/moss-garden",
        "https://lnkd.in/abc",
        "https://vimeo.com/garden",
        "https://nottiktok.com/@a/video/1",
    ],
)
def test_a_profile_or_an_article_is_no_post(link):
    assert not is_post(link)
