import hashlib
import json

import pytest

from core.media import addresses, download
from core.media.fetch import Fetcher
from core.model.failures import Invalid, NeedsPerson, Transient
from core.remote.google import SHEET_SCOPES, GoogleAccount
from tests.core.media.web import PRIVATE, PUBLIC, SlowLineClock, public_site, serve
from tests.support.clock import FakeClock

ROBOT = "robot@example.iam.gserviceaccount.com"


@pytest.fixture
def into(tmp_path):
    (tmp_path / "into").mkdir()
    return tmp_path / "into"


@pytest.fixture
def fetcher(tmp_path):
    (tmp_path / "inbox" / "book").mkdir(parents=True)
    (tmp_path / "inbox" / "book" / "one.mp3").write_bytes(b"chapter")
    (tmp_path / "private.mp4").write_bytes(b"private")
    (tmp_path / "inbox" / "link.mp4").symlink_to(tmp_path / "private.mp4")
    return Fetcher(tmp_path / "inbox", None, 1000, FakeClock())


@pytest.fixture
def site(tmp_path, monkeypatch):
    with public_site(tmp_path, monkeypatch) as site:
        yield site


@pytest.fixture
def drive(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    keys = {"refresh_token": "r", "client_id": "c", "client_secret": "s", "client_email": ROBOT}
    (tmp_path / "google.json").write_text(json.dumps(keys))
    with serve() as site:
        site.answer("/token", {"access_token": "token", "expires_in": 3600})
        account = GoogleAccount(tmp_path / "google.json", SHEET_SCOPES, site.url, "sheetcast login")
        site.fetcher = Fetcher(tmp_path / "inbox", lambda: account, 1000, FakeClock())
        yield site


def described(content, **facts):
    checksum = hashlib.md5(content).hexdigest()
    return {
        "name": "Ivy.MOV",
        "mimeType": "video/quicktime",
        "size": str(len(content)),
        "md5Checksum": checksum,
    } | facts


def test_the_inbox_is_used_in_place(fetcher, tmp_path, into):
    assert fetcher.fetch(" book/one.mp3 ", into) == tmp_path / "inbox/book/one.mp3"
    assert fetcher.fetch("book", into) == tmp_path / "inbox/book"
    with pytest.raises(Invalid, match="limit of 3 bytes"):
        fetcher.fetch("book", into, max_bytes=3)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("../private.mp4", "outside"),
        ("../absent.mp4", "outside"),
        ("{}/private.mp4", "outside"),
        ("link.mp4", "outside"),
        (".", "no file"),
        ("absent.mp4", "not in the inbox"),
        ("a\0b", "not a path"),
        ("file://{}/private.mp4", "https://"),
    ],
)
def test_a_cell_reaches_no_other_file(fetcher, tmp_path, into, cell, words):
    assert words in fetcher.problem(cell.format(tmp_path))
    with pytest.raises(Invalid, match=words):
        fetcher.fetch(cell.format(tmp_path), into)


def test_google_links_that_cannot_work(fetcher):
    assert "credentials" in fetcher.problem("https://drive.google.com/file/d/abc/view")
    assert "folder" in fetcher.problem("https://drive.google.com/drive/u/0/folders/abc")
    assert "not to a file" in fetcher.problem("https://docs.google.com/document/d/abc/edit")


@pytest.mark.parametrize(
    ("path", "headers", "suffix"),
    [
        ("/a.MP4?signature=x", {}, ".mp4"),
        ("/get.php", {"Content-Type": "image/png"}, ".png"),
        ("/get", {"Content-Disposition": 'attachment; filename="../../en.srt"'}, ".srt"),
    ],
)
def test_a_link_is_followed_and_saved(fetcher, site, into, path, headers, suffix):
    site.answer("/short", (302, b"", {"Location": path}))
    site.answer(path, (200, b"media", headers))
    saved = fetcher.fetch(f"{site.url}/short", into)
    assert (saved.parent, saved.suffix, saved.read_bytes()) == (into, suffix, b"media")
    assert site.seen[-1].headers["Host"] == site.url.removeprefix("https://")


@pytest.mark.parametrize(
    ("answer", "failure", "words"),
    [
        ((404, b""), Invalid, "404"),
        ((503, b""), Transient, "503"),
        (None, Transient, "did not answer"),
        ((200, b"half", {"Content-Length": 8}), Transient, "broke off"),
        ((200, b"", {"Content-Length": 1001}), Invalid, "limit"),
        ((200, b"x" * 1001, {"Content-Length": None}), Invalid, "limit"),
        ((200, b"<p>", {"Content-Type": "text/html; charset=utf-8"}), Invalid, "web page"),
        ((302, b"", {"Location": "/a.mp4?secret"}), Invalid, "redirects more"),
        ((302, b"", {"Location": "https://[oops"}), Invalid, "not valid"),
    ],
)
def test_a_failed_download_leaves_nothing(fetcher, site, into, answer, failure, words):
    site.answer("/a.mp4", answer)
    with pytest.raises(failure, match=words) as caught:
        fetcher.fetch(f"{site.url}/a.mp4?secret", into)
    assert "secret" not in str(caught.value) and not list(into.iterdir())


@pytest.mark.parametrize(("start", "words"), [("https://inside.test", "private"), ("http://cdn.test", "https://")])
def test_every_hop_is_guarded(fetcher, site, into, start, words):
    site.answer("/a.mp4", (302, b"", {"Location": site.url.replace("https://cdn.test", start) + "/inside"}))
    with pytest.raises(Invalid, match=words):
        fetcher.fetch(f"{site.url}/a.mp4", into)
    assert len(site.seen) == 1


def test_the_checked_address_is_used_with_no_proxy_or_netrc(fetcher, site, into, tmp_path, monkeypatch):
    answers = [[PUBLIC], [PRIVATE]]
    monkeypatch.setattr(addresses, "resolve", lambda host: answers.pop(0))
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    site.answer("/a.mp4", b"media")
    with serve() as proxy:
        monkeypatch.setenv("https_proxy", proxy.url)
        assert fetcher.fetch(f"{site.url}/a.mp4", into).read_bytes() == b"media"
    assert answers == [[PRIVATE]] and "Authorization" not in site.seen[0].headers


def test_the_certificate_must_name_the_host(fetcher, site, into):
    with pytest.raises(Transient, match="SSLError"):
        fetcher.fetch(site.url.replace("cdn.test", "other.cdn.test") + "/a.mp4", into)
    assert not site.seen


@pytest.mark.parametrize(
    "link",
    [
        "drive.google.com/file/d/1a-B_c/view?usp=sharing&",
        "drive.google.com/file/u/0/d/1a-B_c?",
        "drive.google.com/open?id=1a-B_c&",
        "drive.google.com/uc?export=download&id=1a-B_c&",
        "drive.usercontent.google.com/download?id=1a-B_c&",
    ],
)
def test_every_form_of_drive_link(drive, into, link):
    drive.answer("/drive/v3/files/1a-B_c", described(b"ivy"), b"ivy")
    saved = drive.fetcher.fetch(f"https://{link}resourcekey=0-k", into)
    assert (saved.suffix, saved.read_bytes()) == (".mov", b"ivy")
    for request in drive.seen[1:]:
        assert request.headers["X-Goog-Drive-Resource-Keys"] == "1a-B_c/0-k"
        assert "supportsAllDrives=true" in request.path


def test_a_download_ends_at_its_deadline_though_bytes_keep_coming(site, tmp_path, into):
    site.answer("/cover.png", bytes(1 << 20))
    fetcher = Fetcher(tmp_path / "inbox", None, 1 << 30, SlowLineClock())
    with pytest.raises(Transient, match="timed out after 300 s"):
        fetcher.fetch(f"{site.url}/cover.png", into, max_bytes=2 << 20)
    assert not list(into.iterdir())


def test_a_shortcut_leads_to_its_target(drive, into):
    drive.answer("/drive/v3/files/short", {"shortcutDetails": {"targetId": "real", "targetResourceKey": "k"}})
    drive.answer("/drive/v3/files/real", described(b"ivy"), b"ivy")
    assert drive.fetcher.fetch("https://drive.google.com/open?id=short", into).read_bytes() == b"ivy"
    assert drive.seen[-1].headers["X-Goog-Drive-Resource-Keys"] == "real/k"


@pytest.mark.parametrize(
    ("answer", "failure", "words"),
    [
        ((404, {}), Invalid, ROBOT),
        ((403, {"error": {"errors": [{"reason": "userRateLimitExceeded"}]}}), Transient, "just now"),
        ((403, {"error": {"errors": [{"reason": "accessNotConfigured"}]}}), NeedsPerson, "Drive API"),
        (described(b"ivy", trashed=True), Invalid, "trash"),
        ({"mimeType": "application/vnd.google-apps.folder"}, Invalid, "folder"),
        (described(b"x" * 1001), Invalid, "limit"),
        (described(b"oak"), Transient, "checksum"),
    ],
)
def test_drive_refusals(drive, into, answer, failure, words):
    drive.answer("/drive/v3/files/abc", answer, b"ivy")
    with pytest.raises(failure, match=words):
        drive.fetcher.fetch("https://drive.google.com/open?id=abc", into)
    assert not list(into.iterdir())


@pytest.mark.parametrize(
    "cell",
    [
        "book\\fouge\u0300re.mp3",
        "book/foug\u00e8re.mp3",
        '"book/foug\u00e8re.mp3"',
        "\u201cBook/Foug\u00e8re.MP3\u201d",
        "\u202abook/foug\u00e8re.mp3\u202c",
        '\u202a"C:\\Users\\editor\\videos\\inbox\\book\\foug\u00e8re.mp3"',
        "inbox/book/foug\u00e8re.mp3",
    ],
)
def test_a_pasted_name_finds_its_file(fetcher, tmp_path, into, cell):
    (tmp_path / "inbox/book/fouge\u0300re.mp3").write_bytes(b"fern")
    assert fetcher.fetch(cell, into).read_bytes() == b"fern"


@pytest.mark.parametrize("cell", ["..\\private.mp4", '"../private.mp4"', "C:\\inbox\\..\\private.mp4", "LINK.mp4"])
def test_a_pasted_name_stays_inside_the_inbox(fetcher, into, cell):
    with pytest.raises(Invalid, match="inbox"):
        fetcher.fetch(cell, into)


def test_a_name_that_fits_two_files_is_neither(fetcher, tmp_path):
    (tmp_path / "inbox/book/One.mp3").write_bytes(b"other")
    assert "not in the inbox" in fetcher.problem("book/ONE.mp3")


@pytest.mark.parametrize("start", ["https://www.", "www.", "<https://www."])
def test_a_dropbox_link_asks_for_the_file(fetcher, site, into, monkeypatch, start):
    asked, follow = [], download.follow
    site.answer("/moss.mp4", b"moss")
    monkeypatch.setattr(download, "follow", lambda link: asked.append(link) or follow(f"{site.url}/moss.mp4"))
    fetcher.fetch(f"{start}dropbox.com/scl/fi/a/moss.mp4?rlkey=k1&dl=0" + ">" * start.startswith("<"), into)
    assert asked == ["https://www.dropbox.com/scl/fi/a/moss.mp4?rlkey=k1&dl=1"]


@pytest.mark.parametrize("cell", ["book", "book/one.mp3"])
def test_the_version_of_what_is_in_the_inbox_changes_with_it(fetcher, tmp_path, cell):
    first = fetcher.version(cell)
    assert fetcher.version(cell) == first
    (tmp_path / "inbox/book/one.mp3").write_bytes(b"a longer chapter")
    assert fetcher.version(cell) != first


def test_the_version_of_a_drive_file_follows_its_bytes(drive):
    drive.answer("/drive/v3/files/abc", described(b"ivy"), described(b"ivy", name="Renamed.mov"), described(b"oak"))
    first, renamed, replaced = (drive.fetcher.version("https://drive.google.com/open?id=abc") for _ in range(3))
    assert first == renamed != replaced
    assert drive.fetcher.version("https://example.org/ivy.mp4") == ""
