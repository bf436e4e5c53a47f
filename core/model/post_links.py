"""Telling the link to one post from a link to a profile, an article or a file."""

import re

_POSTS = {
    "youtube": r"youtu\.be/\S|youtube(-nocookie)?\.com/(\S*[?&]v=|shorts/|live/|embed/|video/)\S",
    "tiktok": r"tiktok\.com/(@[^/\s]*/(video|photo)/\d|t/\w)|v[mt]\.tiktok\.com/\w",
    "instagram": r"instagram\.com/([\w.]+/)?(p|reels?|tv|share)/[\w-]",
    "facebook": r"fb\.watch/[\w-]|facebook\.com/(([^/\s]+/)?(reel|videos|posts|share)/\w"
    r"|(watch/?|\w+\.php)\?(v|story_fbid)=)",
    "x": r"(x|twitter)\.com/[\w/]+/status/\d",
    "linkedin": r"linkedin\.com/(feed/update|posts)/\w",
    "threads": r"threads\.(net|com)/@[^/\s]+/post/\w",
    "bluesky": r"bsky\.app/profile/[^/\s]+/post/\w",
    "vimeo": r"vimeo\.com/(\w+/)*\d",
    "dailymotion": r"dailymotion\.com/video/\w",
    "rumble": r"rumble\.com/(embed/)?v\w",
    "pinterest": r"pinterest\.(com|(com?\.)?[a-z]{2})/pin/\w",
    "twitch": r"twitch\.tv/(videos|\w+/clip)/\w|clips\.twitch\.tv/\w",
}
"""How the link to a post begins on each platform, after the scheme and any subdomain."""
_ANY = "|".join(_POSTS.values())
_SHORTENED = {"linkedin": r"|lnkd\.in/\w"}
"""Shortened links can lead anywhere, so they count only where a post on that platform is expected."""


def is_post(link: str, platform: str | None = None) -> bool:
    """Return whether the link leads to one post on the platform, or on any platform if none is given."""
    start = _POSTS[platform] + _SHORTENED.get(platform, "") if platform else _ANY
    return bool(re.fullmatch(rf"(https?://)?([\w-]+\.)*({start})\S*", link, re.IGNORECASE))
