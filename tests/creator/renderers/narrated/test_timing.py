import pytest

from creator.renderers.narrated.timing import by_pauses, by_units, listen
from creator.renderers.text.words import written_words
from tests.fakes.narration import letter_times, speech


def test_words_are_timed_by_the_pauses_of_a_voice_that_tells_nothing(tmp_path):
    text = "Yes, it takes an extraordinarily long time. Wait! Then it all grows back, a bit."
    starts = [letter_times(text)[at] for at in range(len(text)) if at == 0 or text[at - 1] == " "]
    (file := tmp_path / "speech").write_bytes(speech(text))
    assert [word.start for word in by_pauses(written_words(text), listen(file)[1])] == pytest.approx(starts, abs=0.08)


def test_a_slow_clause_does_not_shift_the_next():
    words = by_pauses(written_words("Well now, that was quick enough."), [(0, 1.3), (2, 3.2)])
    assert (words[1].end, words[2].start, words[-1].end) == pytest.approx((1.3, 2, 3.2))


def test_a_breath_between_words_is_not_taken_for_the_comma():
    words = by_pauses(written_words("One two six ten, and then more."), [(0, 0.9), (1.05, 1.6), (2, 3.2)])
    assert (words[3].end, words[4].start) == pytest.approx((1.6, 2))


def test_a_word_starts_after_the_pause_that_the_voice_counts_in_it():
    units = [(0, 0.2), (0.2, 0.3), (0.3, 0.9), (0.9, 1)]
    assert by_units(["a, ", "but "], [1, 3], units, [(0, 0.3), (0.8, 1)]) == [("a, ", 0, 0.2), ("but ", 0.8, 1)]
