import pytest

from creator.renderers.narrated.english import ENGLISH_RULES
from creator.renderers.narrated.languages import evident_other_language, unreadable_words
from creator.renderers.narrated.spoken import as_spoken, own_rules
from creator.renderers.narrated.timeline import TimedWord

FORMS = {
    "$5.99, £0.50, €1 or $1.05": "5 dollars 99, 50 pence, 1 euro or 1 dollar and 5 cents",
    "$1.5 million, $2M, a $5 bill": "1.5 million dollars, 2 million dollars, a 5 dollar bill",
    "$10-$15/month or 20€": "10 to 15 dollars per month or 20 euros",
    "In 1847, 1905, 2005 and 1914-18.": "In 18 47, 19 oh 5, 2005 and 19 14 to 18.",
    "The 1990s, your 30s, wait 30s": "The 19 nineties, your thirties, wait 30 seconds",
    "Walk 10-15 km at 5 km/h": "Walk 10 to 15 kilometres at 5 kilometres per hour",
    "1 kg, -5°C, 6 ft, 10-15%": "1 kilogram, minus 5 degrees Celsius, 6 feet, 10 to 15 percent",
    "World War II, Henry VIII, World War I ended": "World War 2, Henry the 8th, World War 1 ended",
    "Dr. Lee of Baker St. saw St. Paul": "Doctor Lee of Baker Street saw Saint Paul",
    "Cats vs. dogs, etc. Then J. K. Rowling": "Cats versus dogs, et cetera. Then J-K Rowling",
    "See https://www.brew.co.uk/big-deals?from=a.": "See brew dot co dot UK slash big dash deals.",
    "At 9:05 a.m. on March 3, 2021": "At 9 oh 5 AM on March 3rd, 20 21",
    "Add 1/2 tsp; rated 9/10; 2x; #1": "Add half a teaspoon; rated 9 out of 10; 2 times; number 1",
    "Pay A$20, €5,99, $.99 or 99p": "Pay 20 Australian dollars, 5 euros 99, 99 cents or 99 pence",
    "The 60s and 90s, for 90s kids": "The sixties and nineties, for nineties kids",
    "½ tsp, 1½ cups, 1/2 cup at 350F": "half a teaspoon, 1 and a half cups, half a cup at 350 degrees Fahrenheit",
    "5K likes, 10m dollars, a 401k, 50-50": "5 thousand likes, 10 million dollars, a 4 oh 1 K, 50 50",
    "3M Americans, 3M units, up to 10M": "3 million Americans, 3 million units, up to 10 million",
    "5m times 3m": "5 metres times 3 metres",
    '6ft 2in, a 6.1" screen, 20 sq. ft': "6 foot 2, a 6.1 inch screen, 20 square feet",
    "On 12/25/2024 or 25.12.2024": "On December 25th, 20 24 or December 25th, 20 24",
}


@pytest.mark.parametrize("written", FORMS)
def test_english_is_spoken_as_a_person_would(written):
    assert as_spoken(written, ENGLISH_RULES).for_the_voice == FORMS[written]


@pytest.mark.parametrize(
    "text",
    [
        "Tell John I called.",
        "Malcolm X had a CD, size XL.",
        "About 1847 people, or 3.14, or 1,999.",
        "Room 2B, seat 14C, run a 5K on 3/4/2024.",
        "Let 2 in. COVID-19 in 4K.",
    ],
)
def test_what_only_looks_like_such_a_form_is_left_alone(text):
    assert as_spoken(text, ENGLISH_RULES).for_the_voice == text


def test_the_channel_s_own_forms_replace_whole_words_before_any_other_rule():
    say = {"Nguyen": "win", "US": "you ess", "gif": "jif", "Le Creuset": "luh croozay", "$5": "a fiver", "苔": "こけ"}
    text = "NGUYEN and Nguyen's US gift gave us a GIF, a Le Creuset, $5 and $50, $5.99. 苔は"
    assert as_spoken(text, [*own_rules(say), *ENGLISH_RULES]).for_the_voice == (
        "win and win's you ess gift gave us a jif, a luh croozay, a fiver and 50 dollars, 5 dollars 99. こけは"
    )


def test_say_keeps_a_name_from_being_read_as_a_number():
    rules = [*own_rules({"3M": "three em"}), *ENGLISH_RULES]
    assert as_spoken("3M makes tape", rules).for_the_voice == "three em makes tape"


def test_a_written_word_lasts_as_long_as_its_spoken_form():
    spoken = as_spoken("Pay $5.99, now.", ENGLISH_RULES)
    heard = [TimedWord(f"{word} ", at, at + 0.5) for at, word in enumerate(spoken.for_the_voice.split())]
    assert spoken.time_written_words(heard) == [("Pay ", 0, 0.5), ("$5.99, ", 1, 3.5), ("now. ", 4, 4.5)]


@pytest.mark.parametrize(
    ("text", "language", "unreadable"),
    [
        ("Moss is мох here", "en", "мох"),
        ("苔 means moss", "en", "苔"),
        ("Café π is 5 µm, in Łódź", "en", ""),
        ("Мох и iPhone", "ru", ""),
        ("苔藓很软", "zh", ""),
        ("Мох", "xx", ""),
    ],
)
def test_words_that_a_voice_can_t_read(text, language, unreadable):
    assert unreadable_words(text, language) == unreadable


@pytest.mark.parametrize(
    ("text", "language", "other"),
    [
        ("Das Moos hat keine Wurzeln, und es ist sehr alt.", "en", "de"),
        ("El musgo no tiene raíces, pero es muy viejo y vive en los muros.", "en", "es"),
        ("El musgo no tiene raíces, pero es muy viejo y vive en los muros.", "es", ""),
        ("La mousse est une plante qui vit sur les murs.", "en", "fr"),
        ("The moss is old, and it has no roots.", "de", "en"),
        ('In German you say "Das ist nicht mein Hund", and that is all.', "en", ""),
        ("Die Hard. Los Angeles. Das Boot.", "en", ""),
        ("La molsa és una planta que es troba en el bosc, con los.", "ca", ""),
    ],
)
def test_a_text_that_is_plainly_in_another_language(text, language, other):
    assert evident_other_language(text, language) == other
