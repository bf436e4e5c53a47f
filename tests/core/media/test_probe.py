import os
import random
import struct

import av
import pytest
from PIL import Image

from core.media.probe import Probed, probe
from core.model.failures import Invalid
from tests.core.media.web import serve

SOUND = {".mp3": "libmp3lame", ".m4a": "aac", ".flac": "flac", ".wav": "pcm_s16le"}


def make(path, *, cover=False, **options):
    """Six seconds of noise, as sound or pictures by the suffix."""
    noise = random.Random(1).randbytes
    with av.open(str(path), "w", options=options) as container:
        if path.suffix in SOUND:
            stream = container.add_stream(SOUND[path.suffix], rate=16000, layout="mono")
            if cover:
                art = container.add_stream("png", width=8, height=8, pix_fmt="rgb24")
                art.disposition = av.stream.Disposition.attached_pic.value
                container.mux(art.encode(av.VideoFrame(8, 8, "rgb24")) + art.encode(None))
            frame = av.AudioFrame(format="s16", layout="mono", samples=96000)
            frame.planes[0].update(noise(192000))
            frame.sample_rate, frame.pts = 16000, 0
            container.mux(stream.encode(frame))
        else:
            stream = container.add_stream("libx264", rate=10, width=32, height=32, options={"g": "10"})
            for _ in range(60):
                container.mux(stream.encode(av.VideoFrame.from_image(Image.frombytes("RGB", (32, 32), noise(3072)))))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", {}),
        ("a.avi", {}),
        *((f"a{suffix}", {}) for suffix in SOUND),
    ],
)
def test_a_whole_file_passes_and_a_truncated_one_does_not(tmp_path, name, options):
    path = make(tmp_path / name, **options)
    assert probe(path).kind == ("audio" if path.suffix in SOUND else "video")
    os.truncate(path, path.stat().st_size * 6 // 10)
    with pytest.raises(Invalid, match="truncated"):
        probe(path)


@pytest.mark.parametrize(
    ("name", "options", "kind"),
    [("a.mkv", {"live": "1"}, "video"), ("a.ts", {}, "video"), ("a.mp3", {"write_xing": "0"}, "audio")],
)
def test_a_file_need_not_state_its_length(tmp_path, name, options, kind):
    assert probe(make(tmp_path / name, **options)).kind == kind


def test_a_huge_trailing_free_box_is_skipped(tmp_path):
    path = make(tmp_path / "a.mp4")
    size = path.stat().st_size
    with path.open("ab") as file:
        file.write((1 << 30).to_bytes(4, "big") + b"free")
        file.truncate(size + (1 << 30))
    assert probe(path).kind == "video"


def test_an_end_of_zeros_does_not_play(tmp_path):
    path = make(tmp_path / "a.mp4", movflags="faststart")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(Invalid, match="doesn't play"):
        probe(path)


def test_cover_art_is_no_video(tmp_path):
    assert probe(make(tmp_path / "a.mp3", cover=True)).kind == "audio"


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "AVIF"])
def test_a_still_image_is_refused(tmp_path, kind):
    Image.new("RGB", (64, 64)).save(tmp_path / "a.mp4", kind)
    with pytest.raises(Invalid, match="still image"):
        probe(tmp_path / "a.mp4")


def test_missing_empty_and_folder(tmp_path):
    with pytest.raises(Invalid, match="no file"):
        probe(tmp_path / "a.mp4")
    (tmp_path / "a.mp4").touch()
    for path in (tmp_path / "a.mp4", tmp_path):
        with pytest.raises(Invalid, match="empty"):
            probe(path)
    (tmp_path / "notes.txt").write_text("words")
    assert probe(tmp_path).kind == "folder"


def test_a_playlist_opens_nothing_else(tmp_path):
    make(tmp_path / "other.ts")
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{}\n#EXT-X-ENDLIST\n"
    with serve() as site:
        lists = {
            "a.mp4": "ffconcat version 1.0\nfile other.ts\n",
            "b.m3u8": hls.format("other.ts"),
            "c.m3u8": hls.format(f"{site.url}/other.ts"),
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(Invalid, match="doesn't play"):
                probe(tmp_path / name)
    assert not site.seen


def test_the_duration_and_the_shape_are_those_that_a_player_shows(tmp_path):
    path = tmp_path / "a.mp4"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=2, width=64, height=32)
        for _ in range(6):
            container.mux(stream.encode(av.VideoFrame(64, 32, "yuv420p")))
        container.mux(stream.encode())
    assert probe(path) == Probed("video", 3.0, 64, 32, 2.0)

    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)  # A quarter turn.
    path.write_bytes(data)
    assert probe(path) == Probed("video", 3.0, 32, 64, 2.0)
    assert probe(make(tmp_path / "a.wav")) == Probed("audio", 6.0)
