import shutil
from datetime import timedelta

import av
import pytest
from PIL import ImageChops
from pydantic import ValidationError

from core.media.probe import probe
from core.model.failures import Invalid, NeedsPerson, Transient
from creator.renderers.cards.design import HEIGHT, MAX_PAGES, WIDTH, _reading_time, design
from creator.renderers.text import fonts

CARDS = {"renderer": "cards"}


@pytest.fixture(autouse=True)
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "SYSTEM_FOLDERS", ())


@pytest.fixture(autouse=True)
def brief_cards(monkeypatch):
    """Encoding seconds of 720p is most of these tests' work, and a few frames show the same."""
    monkeypatch.setattr("creator.renderers.cards.design._reading_time", lambda text: 0.125)
    monkeypatch.setattr("creator.renderers.cards.video._FADE_FRAMES", 2)


def test_a_card_stays_long_enough_to_be_read():
    assert [_reading_time(text) for text in ("Moss", "m" * 170)] == [4, 11.5]


def test_cards_make_a_real_video(bench):
    file = bench.render(CARDS, "Café crème à Łódź, Tiếng Việt", description="Привет. Γειά σου.").file
    assert probe(file).kind == "video"
    assert file.read_bytes().index(b"moov") < file.read_bytes().index(b"mdat")
    with av.open(str(file)) as container:
        video, audio = container.streams
        assert (video.codec.name, video.width, video.height, video.pix_fmt) == ("h264", 1280, 720, "yuv420p")
        assert audio.codec.name == "aac"
        assert abs(video.duration * video.time_base - audio.duration * audio.time_base) < 0.1
        assert next(container.decode(video)).to_image().convert("L").getextrema()[1] > 230
    assert bench.progress == sorted(bench.progress) and bench.progress[-1][0] == bench.progress[-1][1]


@pytest.mark.parametrize("text", ["W" * 100, "a few words " * 5000, "x" * 50_000, "line\n" * 900], ids=range(4))
def test_any_text_stays_inside_the_frame(text):
    deck = design(text, text, None)
    assert 2 <= len(deck.cards) <= 1 + MAX_PAGES
    for card in deck.cards:
        left, top, right, bottom = ImageChops.difference(card.picture, deck.backdrop).getbbox()
        assert min(left, top, WIDTH - right, HEIGHT - bottom) >= 64


def test_emoji_are_left_out():
    assert design("Moss 🌱 👩🏽‍🌾 ❤️ 🇩🇪 at 5 °C", "🌱", None).cards == design("Moss at 5 °C", "", None).cards
    assert fonts.drawable("5 °C ©", None) == "5 °C ©"
    with pytest.raises(Invalid, match="The title cell"):
        design("🌱", "", None)


@pytest.mark.parametrize("cell", ["title", "description"])
def test_characters_in_no_font_are_refused(bench, cell):
    with pytest.raises(Invalid, match=f"the {cell}.*苔.*`font`"):
        bench.render(CARDS, **{cell: "苔の庭"})


def test_a_system_font_stands_in(tmp_path, monkeypatch):
    regular = fonts.font_for("a", "title", None, "Regular")
    installed = shutil.copy(regular, tmp_path / "Installed.ttf")
    (tmp_path / "Bad.ttf").write_text("not a font")
    monkeypatch.setattr(fonts, "SYSTEM_FOLDERS", (str(tmp_path),))
    # The italic has no Cyrillic.
    monkeypatch.setattr(fonts, "_bundled", lambda weight: regular.with_name("SourceSansPro-It.ttf"))
    assert fonts.font_for("Мох", "title", None, "Bold") == installed


def test_the_font_setting(bench, tmp_path):
    table, font = CARDS | {"font": "own.ttf"}, tmp_path / "own.ttf"
    with pytest.raises(ValidationError, match=r"own\.ttf"):
        bench.settings(table)
    font.write_text("not a font")
    with pytest.raises(NeedsPerson, match="`font`"):
        bench.render(table)
    shutil.copy(fonts.font_for("a", "title", None, "Regular"), font)
    assert bench.render(table).file.read_bytes() != bench.render(CARDS).file.read_bytes()


def test_the_time_out_holds(bench):
    bench.tick = timedelta(seconds=1)
    with pytest.raises(Transient, match="timed out"):
        bench.render(CARDS | {"timeout": "3s"}, description="More")
