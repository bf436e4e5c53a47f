import gc
import io
from itertools import pairwise
from weakref import WeakSet

import av
import pytest
from av.filter import Graph
from PIL import Image, ImageChops

from core.model.failures import Invalid
from creator.renderers.narrated import filters
from creator.renderers.narrated.assemble import assemble
from creator.renderers.narrated.captions import caption_band, captions
from creator.renderers.narrated.footage import first_picture, footage, numbered
from creator.renderers.narrated.phrases import phrases, subtitles
from creator.renderers.narrated.timeline import FPS, Shot, Speech, TimedWord, lay_out
from creator.renderers.narrated.timing import by_pauses, listen, spread, written_words
from creator.renderers.text.fonts import font_for
from tests.fakes.narration import clip, photo, speech
from tests.support.watching import colour, loudness, pictures

FONT = font_for("a", "the script", None, "Black")


def saved(path, data):
    path.write_bytes(data)
    return path


def spoken(path, text, **sound):
    seconds, spans = listen(saved(path, speech(text, **sound)))
    return Speech(path, seconds, by_pauses(written_words(text), spans))


def timed(text, seconds=3):
    words = written_words(text)
    return spread(words, [1] * len(words), [(0, seconds)])


def halves(size):
    picture = Image.new("RGB", size, "blue")
    picture.paste("red", (0, 0, size[0] // 2, size[1]))
    return picture


def test_the_file_is_as_the_platforms_want_it_and_its_sound_is_even(tmp_path):
    text = "Thisgoesonforoverasecondwithoutanybreak"
    speeches = [spoken(tmp_path / f"{level}.wav", text, level=level) for level in (900, 30000)]
    shots = list(lay_out(speeches, [saved(tmp_path / "a", photo("red")), saved(tmp_path / "b", clip("blue", "blue"))]))
    file, steps = tmp_path / "video.mp4", []
    assemble(shots, (90, 160), FONT, None, file, lambda *step: steps.append(step))
    data, total = file.read_bytes(), sum(shot.frames for shot in shots)
    assert data.index(b"moov") < data.index(b"mdat") and b"elst" not in data[: data.index(b"mdat")]
    with av.open(str(file)) as container:
        video, audio = container.streams
        assert (video.codec.name, video.pix_fmt, video.frames, video.start_time) == ("h264", "yuv420p", total, 0)
        assert (audio.codec.name, audio.profile, audio.sample_rate, audio.channels) == ("aac", "LC", 48_000, 2)
        assert abs(audio.duration * audio.time_base - total / FPS) < 0.05
    assert [colour(each) for each in pictures(file)] == ["red"] * shots[0].frames + ["blue"] * shots[1].frames
    heard = [edge for span in listen(file)[1] for edge in span]
    assert heard == pytest.approx(
        [edge for shot in shots for edge in (shot.words[0].start, shot.words[-1].end)], abs=0.06
    )
    assert [loudness(file, *span) for span in listen(file)[1]] == pytest.approx([-14, -14], abs=1.5)
    assert steps[-1] == (total, total)


def test_short_loud_music_is_looped_well_under_the_voice_and_faded_out(tmp_path):
    shot = Shot(saved(tmp_path / "a", photo("red")), spoken(tmp_path / "s", "A" * 20).file, 4 * FPS, [])
    music, file = saved(tmp_path / "music", speech("m" * 25, level=32000, hertz=900)), tmp_path / "video.mp4"
    assemble([shot], (32, 32), FONT, music, file, lambda *step: None)
    assert loudness(file, 0.2, 0.9) > -15
    assert loudness(file, 1.3, 2.5) == pytest.approx(-32, abs=1.5)
    assert loudness(file, 3.5, 4) < -42


def test_an_mp3_that_was_joined_from_unlike_parts_is_heard_to_its_end(tmp_path):
    def part(rate, layout):
        with av.open(file := io.BytesIO(), "w", format="mp3") as container:
            stream = container.add_stream("mp3", rate=rate, layout=layout)
            for frame in (*av.open(io.BytesIO(speech("a" * 25))).decode(), None):
                container.mux(stream.encode(frame))
        return file.getvalue()

    seconds, spans = listen(saved(tmp_path / "a.mp3", part(44_100, "stereo") + part(22_050, "mono")))
    assert len(spans) == 2 and seconds == pytest.approx(2.2, abs=0.3)


def test_a_still_is_cropped_and_drifts_a_pixel_at_a_time(tmp_path):
    frames = footage(saved(tmp_path / "a", photo(halves((2400, 1080)))), (1080, 1080), 6)
    rows = [bytes(frame.planes[0])[:1080] for frame in frames]
    edges = [sum(luma > 47 for luma in row) for row in rows]
    assert [before - after for before, after in pairwise(edges)] == [1] * 5 and abs(edges[0] - 540) < 8


def test_a_phone_s_photos_and_clips_are_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    halves((96, 48)).save(tmp_path / "a.jpg", exif=exif)
    for file in (tmp_path / "a.jpg", saved(tmp_path / "a.mp4", clip(halves((96, 48)), rotation=-90))):
        picture = first_picture(file, (48, 96))
        assert [colour(picture, at) for at in ((2, 2), (45, 2), (2, 93))] == ["red", "red", "blue"]


@pytest.mark.parametrize("each", [3, 6], ids=["kept in memory", "opened again"])
def test_a_short_clip_keeps_its_pace_and_starts_again(tmp_path, each):
    frames = footage(saved(tmp_path / "a", clip("red", "blue", rate=FPS // each)), (32, 32), 3 * each)
    assert [colour(frame.to_image()) for frame in frames] == ["red"] * each + ["blue"] * each + ["red"] * each


def test_the_filter_graphs_of_finished_scenes_do_not_pile_up(monkeypatch):
    """Left to itself, the garbage collector may not come to them for many videos."""
    graphs = WeakSet()
    monkeypatch.setattr(filters, "Graph", lambda: graphs.add(graph := Graph()) or graph)
    gc.disable()
    try:
        for _ in range(5):
            list(filters.filtered(["null"], numbered([av.VideoFrame(1080, 1920, "yuv420p")])))
        assert len(graphs) <= 3
    finally:
        gc.enable()


@pytest.mark.parametrize("data", [b"words", photo(halves((300, 300)))[:-300], speech("hi")], ids=range(3))
def test_what_is_no_picture_is_named(tmp_path, data):
    with pytest.raises(Invalid, match=r"odd\.png"):
        first_picture(saved(tmp_path / "odd.png", data), (32, 32))


@pytest.mark.parametrize("text", ["A few plain words, and more.", "W" * 70, "Q́y " * 9], ids=range(3))
@pytest.mark.parametrize("size", [(270, 480), (480, 270), (270, 270)], ids=str)
def test_captions_last_as_long_as_the_video_and_are_never_cut_off(size, text):
    band = caption_band(size)
    shown = list(captions([Shot(None, None, 150, timed(text))], band, FONT))
    assert sum(frames for _, frames in shown) == 150 and shown[-1][0].getbbox() is None
    for picture, _ in shown[:-1]:
        left, top, right, bottom = picture.getchannel("A").point(lambda alpha: alpha > 200).getbbox()
        assert min(left, top, band.size[0] - right, band.size[1] - bottom) > 0


def test_captions_keep_clear_of_the_apps_buttons():
    band = caption_band((1080, 1920))
    assert band.left + band.size[0] <= 0.85 * 1080 and 0.15 * 1920 <= band.top <= 0.75 * 1920 - band.size[1]


def test_the_spoken_word_is_marked_in_its_own_time():
    words = [TimedWord("One ", 0, 0.5), TimedWord("two ", 0.5, 1.5), TimedWord("go. ", 1.5, 1.6)]
    shown = list(captions([Shot(None, None, 60, words)], caption_band((480, 270)), FONT))
    assert [frames for _, frames in shown] == [15, 30, 15]
    marks = [ImageChops.subtract(each.getchannel("R"), each.getchannel("B")).getbbox() for each, _ in shown]
    assert all(one[2] <= other[0] for one, other in pairwise(marks))


def test_phrases_are_even_and_end_at_punctuation():
    runs = phrases(timed("Yes, moss grows on the north side. 苔は根を持たない植物です。雨を飲みます。"), 20)
    texts = ["".join(word.text for word in run).strip() for run in runs]
    assert texts[:3] == ["Yes,", "moss grows on", "the north side."]
    assert "".join(texts[3:]) == "苔は根を持たない植物です。雨を飲みます。" and max(map(len, texts[3:])) <= 10


def test_subtitles_are_subrip_and_hold_no_markup():
    shot = Shot(None, None, 1, [TimedWord("<b> ", 3599.9996, 3600.5), TimedWord("{it}. ", 3600.5, 3661.25)])
    assert subtitles([shot]) == "1\n01:00:00,000 --> 01:01:01,250\n‹b› (it).\n\n"
