import pytest

from creator.renderers.text.backdrop import WHITE, ink_on, light_enough, luminance, palette_around
from creator.renderers.text.direction import from_the_left, right_to_left
from creator.renderers.text.layout import even_runs, wrap
from creator.renderers.text.words import written_words

LINK = "https://brewco.example/deals/autumn-grinder-offer?from=shorts"


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        (f"Go to {LINK} now", f"{LINK} "),
        ("It has 10 000 leaves", "10 000 "),
        ("Pneumonoultramicroscopicsilicovolcanoconiosis is rare", "Pneumonoultramicroscopicsilicovolcanoconiosis "),
        ("面积比前年增长5.7倍，非常惊人。", "5.7"),
        (f"詳しくは{LINK}を見てください", LINK),
        ("苔は根を持たない植物です。", "持たない"),
        ("이끼는 뿌리가 없습니다", "없습니다 "),
    ],
    ids=range(7),
)
def test_no_number_link_or_word_is_cut(text, whole):
    words = written_words(text)
    assert "".join(words).strip() == text and len(words) > 1 and any(whole in word for word in words)


def test_japanese_lines_break_between_words():
    assert wrap("苔は根を持たない植物です。", lambda line: len(line) <= 6) == ["苔は根を", "持たない", "植物です。"]


@pytest.mark.parametrize(
    ("text", "runs_from_the_right", "seen"),
    [
        ("زرت New York أمس", True, [3, 1, 2, 0]),
        ("iPhone 15 هو الأفضل", True, [3, 2, 0, 1]),
        ("اشتريت 15 من Tom & Jerry هنا اليوم", True, [7, 6, 3, 4, 5, 2, 1, 0]),
        ("They all say שלום עליכם to us", False, [0, 1, 2, 4, 3, 5, 6]),
    ],
    ids=range(4),
)
def test_mixed_directions_keep_their_order(text, runs_from_the_right, seen):
    assert right_to_left(text) is runs_from_the_right
    assert [number for number, _ in from_the_left(written_words(text), runs_from_the_right)] == seen


def test_lines_are_even_and_break_at_punctuation():
    words = written_words("Dry for a year? No problem")
    runs = even_runs(words, lambda start, end: len("".join(words[start:end]).strip()), 18)
    assert runs == [range(4), range(4, 6)]


@pytest.mark.parametrize("colour", ["#000000", "#000080", "#e4572e", "#ffff00", "#ffffff"])
def test_words_can_be_read_whatever_the_channel_s_colour(colour):
    def contrast(one, other):
        darker, lighter = sorted([luminance(one), luminance(other)])
        return (lighter + 0.05) / (darker + 0.05)

    assert contrast(ink_on(colour), colour) >= 3 and contrast(light_enough(colour), "#000000") >= 3
    assert contrast(WHITE, palette_around(colour).light) >= 3
