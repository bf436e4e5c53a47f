from fractions import Fraction

import av
import pytest

from core.media.probe import probe
from core.media.remux import as_mp4
from core.model.failures import Invalid

RATE, SAMPLE_RATE = 24, 48000


def film(path, *, cut=0, codec="libx264", options=None):
    """Two seconds with sound. The first `cut` frames are hidden by an edit list, as a phone's trim hides them."""
    with av.open(str(path), "w", options=options) as container:
        video = container.add_stream(codec, rate=RATE, width=64, height=32, pix_fmt="yuv420p")
        sound = container.add_stream("aac", rate=SAMPLE_RATE, layout="mono") if codec == "libx264" else None
        for number in range(2 * RATE):
            frame = av.VideoFrame(64, 32, "yuv420p")
            for plane in frame.planes:
                plane.update(bytes([number]) * plane.buffer_size)
            frame.pts, frame.time_base = number - cut, Fraction(1, RATE)
            container.mux(video.encode(frame))
        container.mux(video.encode())
        if sound:
            samples = av.AudioFrame("fltp", "mono", 2 * SAMPLE_RATE)
            samples.planes[0].update(bytes(samples.planes[0].buffer_size))
            samples.sample_rate, samples.pts = SAMPLE_RATE, 0
            container.mux([*sound.encode(samples), *sound.encode()])
    return path


def pictures(path):
    with av.open(str(path)) as container:
        return [(frame.time, bytes(frame.planes[0])[0]) for frame in container.decode(video=0)]


@pytest.fixture
def scratch(tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    return lambda: folder


def test_a_plain_copy_has_its_index_first_no_edit_list_and_the_same_pictures_in_time(tmp_path, scratch):
    source = film(tmp_path / "in.mp4")
    assert b"elst" in source.read_bytes()
    copy = as_mp4(source, scratch, plain=True)
    data = copy.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert b"elst" not in data
    assert [shade for _, shade in pictures(copy)] == [shade for _, shade in pictures(source)]
    with av.open(str(copy)) as container:
        assert abs(pictures(copy)[0][0] - next(container.decode(audio=0)).time) < 0.1
    assert as_mp4(copy, pytest.fail, plain=True) == copy


def test_any_mp4_will_do_where_it_need_not_be_plain(tmp_path):
    source = film(tmp_path / "in.mp4")
    assert as_mp4(source, pytest.fail, plain=False) == source


@pytest.mark.parametrize("name", ["in.mkv", "in.mov", "in.ts"])
def test_other_containers_become_mp4(tmp_path, scratch, name):
    copy = as_mp4(film(tmp_path / name), scratch, plain=False)
    assert copy.read_bytes()[4:11] == b"ftypiso"
    assert len(pictures(copy)) == 2 * RATE
    assert probe(copy).duration == pytest.approx(2, abs=0.2)


def test_what_a_person_trimmed_off_stays_hidden(tmp_path, scratch):
    source = film(tmp_path / "in.mp4", cut=RATE)
    assert len(pictures(source)) == RATE
    assert pictures(as_mp4(source, scratch, plain=True)) == pictures(source)


def test_a_phones_upright_video_stays_upright(tmp_path, scratch):
    data = bytearray(film(tmp_path / "in.mp4").read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = b"".join(n.to_bytes(4, signed=True) for n in (0, 1 << 16, 0, -1 << 16, 0))
    (source := tmp_path / "phone.mp4").write_bytes(data)
    copy = probe(as_mp4(source, scratch, plain=True))
    assert (copy.width, copy.height) == (32, 64)


def test_a_codec_that_mp4_cannot_hold_is_refused_with_advice(tmp_path, scratch):
    with pytest.raises(Invalid, match="Export it as H"):
        as_mp4(film(tmp_path / "in.flv", codec="flv"), scratch, plain=False)
