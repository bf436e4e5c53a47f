from itertools import pairwise
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from creator.renderers.narrated.captions import moments
from creator.renderers.narrated.look import Look
from creator.renderers.narrated.overlay import Layer, passages
from creator.renderers.narrated.timeline import FPS, Shot, TimedWord
from creator.renderers.narrated.timing import spread
from creator.renderers.text.fonts import font_for
from creator.renderers.text.words import written_words

FONT = font_for("a", "the script", None, "Black")
PHOTO = Path("photo.jpg")
TALL = (180, 320)
LOGO = Image.new("RGBA", (50, 20), "magenta")


def shots(*scenes, picture=PHOTO):
    """Each scene is its headline and its words, and lasts two seconds."""
    made = []
    for number, (headline, say) in enumerate(scenes):
        words = written_words(say)
        timed = spread(words, [1] * len(words), [(2 * number + 0.1, 2 * number + 1)])
        made.append(Shot(picture, None, 2 * FPS, timed, headline))
    return made


def shown(shots, **look):
    """Return the words of each caption in turn."""
    texts = ["".join(moment.caption.words).strip() for moment in moments(shots, Look(TALL, FONT, **look))]
    return [text for before, text in pairwise([None, *texts]) if text != before]


def overlays(shots, look):
    """Yield all that is laid over the footage as one picture, each time that it changes, and for how many frames."""
    for passage in passages(shots, look):
        *steady, changing = passage.layers or [Layer(0, 0, [(Image.new("RGBA", (2, 2)), passage.frames)])]
        for picture, frames in changing.pictures:
            whole = Image.new("RGBA", look.size)
            for left, top, ((still, _),) in steady:
                whole.alpha_composite(still, (left, top))
            whole.alpha_composite(picture, changing[:2])
            yield whole, frames


def pixels_of(colour, picture):
    return sum(
        count
        for count, pixel in picture.getcolors(1 << 16)
        if pixel == Image.new("RGBA", (1, 1), colour).getpixel((0, 0))
    )


def test_the_first_frame_has_the_whole_first_sentence_even_without_captions():
    video = shots(("", "Your moss is far older than your house. Why?"), ("", "Look."))
    assert shown(video) == ["Your moss is far older than your house.", "Why?", "", "Look.", ""]
    assert shown(video, captions="none") == ["Your moss is far older than your house.", ""]


def test_an_opening_headline_is_the_hook_in_place_of_the_sentence():
    assert shown(shots(("Old moss", "It is far older than your house.")))[0] == "It is far older"


def test_a_question_stays_through_a_pause_that_has_no_picture():
    video = shots(("Quiz", "Sharks or trees?"), ("Quiz", ""), ("Quiz", "Sharks."), picture=None)
    assert shown(video) == ["Sharks or trees?", "Sharks."]


def test_the_spoken_word_is_marked_in_its_own_time():
    words = [TimedWord("One ", 0, 0.5), TimedWord("two ", 0.5, 1.5), TimedWord("go. ", 1.5, 1.6)]
    drawn = list(overlays([Shot(PHOTO, None, 60, words)], Look((480, 270), FONT)))
    assert [frames for _, frames in drawn] == [15, 30, 15]
    marks = [ImageChops.subtract(each.getchannel("R"), each.getchannel("B")).getbbox() for each, _ in drawn]
    assert all(one[2] <= other[0] for one, other in pairwise(marks))


def test_the_safe_area_keeps_clear_of_the_apps_buttons():
    left, top, width, height = Look((1080, 1920), FONT).safe_area
    assert left + width <= 0.85 * 1080 and top >= 0.15 * 1920 and top + height <= 0.75 * 1920


@pytest.mark.parametrize("picture", [PHOTO, None], ids=["over a picture", "words alone"])
@pytest.mark.parametrize("size", [TALL, (320, 180), (180, 180)], ids=str)
def test_long_words_cover_neither_the_logo_nor_the_headline_and_are_not_cut_off(size, picture):
    look = Look(size, FONT, heading="Moss", logo=LOGO, captions="boxed")
    headline = "Five surprising things that every gardener gets wrong about moss on walls and roofs"
    video = shots(
        ("", f"A {'W' * 30} hook."), (headline, ""), (headline, f"Q́y {'W' * 70} or Wide Wavy Words."), picture=picture
    )
    drawn = list(overlays(video, look))
    assert sum(frames for _, frames in drawn) == 6 * FPS
    assert len({pixels_of("magenta", each) for each, _ in drawn}) == 1 and pixels_of("magenta", drawn[0][0]) > 100
    with_captions = drawn[-6:]
    heading = next(each for each, _ in overlays(shots((headline, ""), picture=picture), look))
    mask = heading.getchannel("A").point(lambda alpha: 255 * (alpha > 0))
    for each, _ in with_captions:
        assert Image.composite(each, heading, mask) == heading


def test_the_colour_is_that_of_the_headline_and_of_the_box():
    video = shots(("", "Hi."), ("", "Moss grows."), ("Roots", ""))
    plain, boxed = (
        [pixels_of("#003080", each) for each, _ in overlays(video, Look(TALL, FONT, colour="#003080", captions=style))]
        for style in ("plain", "boxed")
    )
    assert plain[-1] > 300 and max(plain[:-1]) == 0 and max(boxed[:-1]) > 200


def test_two_topics_without_pictures_look_different_but_for_the_channel_s_colour():
    one, other = (Look(TALL, FONT, topic).backdrop(TALL, 0) for topic in ("Moss", "Volcanoes"))
    assert one != other
    red, green, blue = Look(TALL, FONT, "Moss", colour="#008000").backdrop(TALL, 0).getpixel((90, 160))
    assert green > 2 * max(red, blue)
