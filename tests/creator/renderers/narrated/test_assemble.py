import gc
import io
from itertools import pairwise
from weakref import WeakSet

import av
import pytest
from av.filter import Graph
from PIL import Image

from core.model.failures import Invalid
from creator.renderers.narrated import filters
from creator.renderers.narrated.assemble import assemble
from creator.renderers.narrated.footage import first_picture, footage, frames_of
from creator.renderers.narrated.framing import numbered
from creator.renderers.narrated.look import Look
from creator.renderers.narrated.phrases import phrases, subtitles
from creator.renderers.narrated.script import Scene
from creator.renderers.narrated.timeline import FPS, Shot, Speech, TimedWord, lay_out
from creator.renderers.narrated.timing import by_pauses, listen, spread
from creator.renderers.text.fonts import font_for
from creator.renderers.text.words import written_words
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
    files = [saved(tmp_path / "a", photo("red")), saved(tmp_path / "b", clip("blue", "blue"))]
    shots = list(lay_out([Scene(text)] * 2, speeches, files))
    file, steps = tmp_path / "video.mp4", []
    assemble(shots, Look((90, 160), FONT), None, file, lambda *step: steps.append(step))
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
    assemble([shot], Look((32, 32), FONT), music, file, lambda *step: None)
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
    frames = frames_of(saved(tmp_path / "a", photo(halves((1600, 1080)))), (1080, 1080), 6)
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
    frames = frames_of(saved(tmp_path / "a", clip("red", "blue", rate=FPS // each)), (32, 32), 3 * each)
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


@pytest.mark.parametrize("kind", ["still", "clip"])
def test_a_wide_picture_keeps_its_sides_in_a_tall_frame_over_its_own_blur(tmp_path, kind):
    wide = Image.new("RGB", (300, 200), "lime")
    wide.paste("red", (0, 0, 70, 200))
    wide.paste("blue", (230, 0, 300, 200))
    picture = first_picture(saved(tmp_path / "a", photo(wide) if kind == "still" else clip(wide)), (90, 160))
    assert [colour(picture, (x, 85)) for x in (4, 45, 85)] == ["red", "lime", "blue"]
    assert picture.getpixel((45, 4)) == pytest.approx((0, 150, 0), abs=15)


@pytest.mark.parametrize(("ink", "is_ground_light"), [("black", True), ("white", False)])
def test_a_transparent_picture_stands_whole_on_a_ground_that_shows_it(tmp_path, ink, is_ground_light):
    drawing = Image.new("RGBA", (400, 100))
    for left in (0, 340):
        drawing.paste(ink, (left, 0, left + 60, 100))
    picture = first_picture(saved(tmp_path / "a", photo(drawing)), (90, 160)).convert("L")
    assert [picture.getpixel((x, 75)) > 128 for x in (2, 14, 45, 76)] == [is_ground_light, not is_ground_light] * 2


def test_a_clip_plays_on_when_it_comes_back(tmp_path):
    long, still = saved(tmp_path / "a", clip("red", "lime", "blue", rate=10)), saved(tmp_path / "b", photo("yellow"))
    shots = [Shot(picture, None, 3, []) for picture in (long, long, still, long, still, long)]
    seen = [colour(frame.to_image()) for frame in footage(shots, Look((32, 48), FONT))]
    assert seen[::3] == ["red", "lime", "yellow", "blue", "yellow", "red"]


@pytest.mark.parametrize(("transfer", "codes"), [(18, (520, 368, 427)), (16, (460, 439, 477))], ids=["HLG", "PQ"])
def test_an_hdr_clip_keeps_its_colours(tmp_path, transfer, codes):
    """The codes are those of RGB 40, 180, 40 in ten bits of BT.2020."""
    with av.open(str(file := tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "ultrafast"})
        stream.width, stream.height, stream.pix_fmt = 32, 32, "yuv420p10le"
        context = stream.codec_context
        context.colorspace, context.color_primaries, context.color_range, context.color_trc = 9, 9, 1, transfer
        frame = av.VideoFrame(32, 32, "yuv420p10le")
        for plane, code in zip(frame.planes, codes, strict=True):
            plane.update(code.to_bytes(2, "little") * (plane.buffer_size // 2))
        container.mux([*stream.encode(frame), *stream.encode()])
    assert first_picture(file, (32, 32)).getpixel((16, 16)) == pytest.approx((40, 180, 40), abs=14)


def test_a_pause_is_silent_and_as_long_as_was_asked(tmp_path):
    said = spoken(tmp_path / "s", "Aaaaaaaa")
    shots = list(lay_out([Scene("A"), Scene("", silence=1), Scene("A")], [said, None, said], [None] * 3))
    assemble(shots, Look((32, 32), FONT), None, file := tmp_path / "video.mp4", lambda *step: None)
    (_, end), (start, _) = listen(file)[1]
    assert start - end == pytest.approx(1.3, abs=0.1) and start == pytest.approx(shots[2].words[0].start, abs=0.06)


def test_a_caption_never_parts_a_number_from_its_unit():
    runs = phrases(timed("Walk with Dr. Lee for 15 km in 10 000 steps"), 9)
    texts = ["".join(word.text for word in run).strip() for run in runs]
    assert {"Dr. Lee", "for 15 km", "in 10 000"} <= set(texts)


def test_a_subtitle_that_starts_in_latin_letters_can_still_run_from_the_right():
    assert "\n\u200fiPhone 15 هو الأفضل\n" in subtitles([Shot(None, None, 1, timed("iPhone 15 هو الأفضل"))])


def test_phrases_are_even_and_end_at_punctuation():
    runs = phrases(timed("Yes, moss grows on the north side. 苔は根を持たない植物です。雨を飲みます。"), 20)
    texts = ["".join(word.text for word in run).strip() for run in runs]
    assert texts[:3] == ["Yes,", "moss grows", "on the north side."]
    assert texts[3:] == ["苔は根を持たない", "植物です。", "雨を飲みます。"]


def test_subtitles_are_subrip_and_hold_no_markup():
    shot = Shot(None, None, 1, [TimedWord("<b> ", 3599.9996, 3600.5), TimedWord("{it}. ", 3600.5, 3661.25)])
    assert subtitles([shot]) == "1\n01:00:00,000 --> 01:01:01,250\n‹b› (it).\n\n"
