import random

import av
import pytest

from core.media.smaller import smaller_copy
from core.model.failures import Invalid


def noise(path, seconds):
    """Sixty frames a second that don't compress, turned as a phone turns them, with stereo sound."""
    dice = random.Random(1)
    with av.open(str(path), "w") as file:
        video, sound = file.add_stream("mpeg4", rate=60), file.add_stream("pcm_s16le", rate=48_000, layout="stereo")
        video.width, video.height, video.bit_rate = 161, 91, 5_000_000
        video.set_display_rotation(90)
        for n in range(60 * seconds):
            picture, samples = av.VideoFrame(161, 91, "yuv420p"), av.AudioFrame("s16", "stereo", 800)
            for plane in (*picture.planes, *samples.planes):
                plane.update(dice.randbytes(plane.buffer_size))
            picture.pts, samples.pts, samples.sample_rate = n, 800 * n, 48_000
            file.mux(sound.encode(samples) + video.encode(picture))
    return path


@pytest.mark.parametrize(("most", "whole"), [(150_000, True), (40_000, False)])
def test_the_copy_fits_and_plays_upright_with_its_sound(tmp_path, most, whole):
    cut = smaller_copy(noise(tmp_path / "big.mov", 5), copy := tmp_path / "copy.mp4", most)
    assert (cut is None) == whole and (not whole or copy.stat().st_size <= most)
    with av.open(str(copy)) as file:
        assert [stream.codec_context.name for stream in file.streams] == ["h264", "aac"]
        assert file.duration / av.time_base == pytest.approx(cut or 5, abs=0.3)
        assert next(file.decode(video=0)).rotation == 90


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (file := tmp_path / "a.mp4").write_text("no")
    with pytest.raises(Invalid):
        smaller_copy(file, tmp_path / "copy.mp4", 10_000)
