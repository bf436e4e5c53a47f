import errno
import hashlib
import os
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fsspec
import pytest

from core.media import files, store
from core.media.files import files_in
from core.media.store import MediaStore
from core.model.content import Media
from core.model.failures import Invalid, Misconfigured, NeedsPerson, Transient
from tests.core.media.web import serve

HOUR = timedelta(hours=1)
ABSENT = Media("0" * 64 + ".mp4", "0" * 64, 1, "video")


@pytest.fixture(scope="module")
def moto():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(moto, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    settings = {"ENDPOINT_URL": moto, "EC2_METADATA_DISABLED": "true", "DEFAULT_REGION": "us-east-1"}
    for name, value in (settings | {"ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b", "MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    return fsspec.filesystem("s3", skip_instance_cache=True, use_listings_cache=False)


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    """A store, and a way to reach its files behind its back."""
    if request.param == "folder":
        return MediaStore("media", tmp_path), fsspec.filesystem("file"), str(tmp_path / "media")
    storage, bucket = request.getfixturevalue("s3"), uuid.uuid4().hex
    storage.mkdir(bucket)
    return MediaStore(f"s3://{bucket}/renders/", tmp_path), storage, f"{bucket}/renders"


def written(path, content=b"video"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def read(media_store, media):
    with media_store.checked(media) as path:
        return path.read_bytes()


def test_a_file_is_copied_and_keyed_by_hash(place, tmp_path):
    media_store, source = place[0], written(tmp_path / "My clip.MP4")
    media, sha256 = media_store.put(source, "video"), hashlib.sha256(b"video").hexdigest()
    assert media == Media(f"{sha256}.mp4", sha256, 5, "video") and source.exists()
    source.write_bytes(b"edited")
    assert read(media_store, media) == b"video"


@pytest.mark.parametrize(
    ("content", "words"), [(b"vid", "size is 3 bytes"), (b"VIDEO", "changed or damaged"), (None, "missing")]
)
def test_damage_is_named_and_storing_again_repairs_it(place, tmp_path, content, words):
    (media_store, storage, root), source = place, written(tmp_path / "a.mp4")
    media = media_store.put(source, "video")
    storage.pipe_file(f"{root}/{media.key}", content) if content else storage.rm_file(f"{root}/{media.key}")
    with pytest.raises(Invalid, match=words):
        read(media_store, media)
    assert read(media_store, media_store.put(source, "video")) == b"video"


def test_a_folder_is_hashed_by_names_and_contents(place, tmp_path):
    media_store, storage, root = place
    for name in ("one", "two"):
        written(tmp_path / name / "苔.txt"), written(tmp_path / name / "audio/1.mp3")
    media = media_store.put(tmp_path / "one", "folder")
    assert media.size == 10 and media == media_store.put(tmp_path / "two", "folder")
    with media_store.checked(media) as path:
        assert files_in(path) == ["audio/1.mp3", "苔.txt"]
    (tmp_path / "two/苔.txt").rename(tmp_path / "two/moss.txt")
    assert media_store.put(tmp_path / "two", "folder").sha256 != media.sha256
    storage.pipe_file(f"{root}/{media.key}", b"scrap")
    with pytest.raises(Invalid, match="damaged"):
        read(media_store, media)


def test_sweep_takes_only_our_old_unneeded_media(place, tmp_path):
    media_store, storage, root = place
    assert media_store.sweep([], datetime.now(UTC)) == 0
    needed, spare = (media_store.put(written(tmp_path / "a.mp4", content), "video") for content in (b"1", b"2"))
    storage.pipe_file(f"{root}/holiday.mp4", b"theirs")
    assert media_store.sweep([], datetime.now(UTC) - HOUR) == 0
    assert media_store.sweep([needed.key], datetime.now(UTC) + HOUR) == 1
    assert [storage.exists(f"{root}/{name}") for name in (needed.key, "holiday.mp4", spare.key)] == [True, True, False]


def test_storing_again_makes_media_young(tmp_path):
    media_store, source = MediaStore("media", tmp_path), written(tmp_path / "a.mp4")
    os.utime(tmp_path / "media" / media_store.put(source, "video").key, (0, 0))
    media_store.put(source, "video")
    assert media_store.sweep([], datetime.now(UTC) - HOUR) == 0


def test_a_link_inside_a_folder_is_refused(tmp_path):
    written(tmp_path / "book/1.mp3").with_name("link").symlink_to(written(tmp_path / "private"))
    with pytest.raises(Invalid, match="link"):
        MediaStore("media", tmp_path).put(tmp_path / "book", "folder")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_in_scratch_is_copied_not_moved(tmp_path, link):
    media_store, source = MediaStore("media", tmp_path), written(tmp_path / "a.mp4")
    with media_store.scratch() as scratch:
        link(source, scratch / "out.mp4")
        media = media_store.put(scratch / "out.mp4", "video")
    source.write_bytes(b"edited")
    assert read(media_store, media) == b"video"


def test_a_full_disk_leaves_no_half_file(tmp_path, monkeypatch):
    def half(source, target):
        target.write(source.read(2))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "copy", half)
    with pytest.raises(NeedsPerson, match="No space"):
        MediaStore("media", tmp_path).put(written(tmp_path / "a.mp4"), "video")
    assert not list((tmp_path / "media").iterdir())


def test_scratch_of_the_dead_is_swept_and_of_the_living_kept(tmp_path):
    code = (
        "import os, pathlib; from core.media.store import MediaStore\n"
        f"with MediaStore('media', pathlib.Path({str(tmp_path)!r})).scratch(): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3], check=True)
    media_store, root = MediaStore("media", tmp_path), tmp_path / "media"
    with media_store.scratch() as living:
        assert not list(living.iterdir()) and len(list(root.iterdir())) == 2
        for holder in root.iterdir():
            os.utime(holder, (0, 0))
        media_store.sweep([], datetime.now(UTC))
        assert list(root.iterdir()) == [living.parent]
    assert not list(root.iterdir())


def test_a_render_needs_free_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MIN_FREE_BYTES", 1)
    MediaStore("media", tmp_path).require_space()
    monkeypatch.setattr(store, "MIN_FREE_BYTES", 1 << 60)
    with pytest.raises(NeedsPerson, match="free"):
        MediaStore("media", tmp_path).require_space()


@pytest.mark.parametrize("url", ["unmounted/media", "s3://no-such-bucket/renders"])
def test_a_missing_store_is_not_missing_media(s3, tmp_path, url):
    with pytest.raises(Transient):
        read(MediaStore(url, tmp_path), ABSENT)


def test_a_refusing_store_is_not_missing_media(s3, tmp_path, monkeypatch):
    with serve() as site:
        site.answer(f"/bucket/{ABSENT.key}", (403, b"<Error><Code>AccessDenied</Code></Error>"))
        monkeypatch.setenv("AWS_ENDPOINT_URL", site.url)
        with pytest.raises(Transient, match="can't be reached"):
            read(MediaStore("s3://bucket", tmp_path), ABSENT)


@pytest.mark.parametrize(("url", "extra"), [("s3://bucket", "`s3`"), ("gs://bucket", "`gcs`")])
def test_a_missing_driver_names_its_extra(tmp_path, monkeypatch, url, extra):
    def absent(*args, **kwargs):
        raise ImportError

    monkeypatch.setattr(fsspec, "filesystem", absent)
    media_store = MediaStore(url, tmp_path)
    with pytest.raises(Misconfigured, match=extra):
        read(media_store, ABSENT)


def test_other_schemes_are_refused(tmp_path):
    with pytest.raises(Misconfigured, match="s3://"):
        MediaStore("ftp://host/media", tmp_path)


def test_a_link_to_s3_is_signed_with_version_4(s3):
    link = MediaStore("s3://bucket/renders", None).link(ABSENT)
    assert "X-Amz-Signature=" in link and "AWSAccessKeyId" not in link
