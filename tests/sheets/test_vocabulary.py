"""The word lists, and the names that Babel gives."""

import subprocess
import sys
from datetime import UTC, date
from pathlib import Path

import pytest
from babel import Locale

from sheets import vocabulary
from sheets.cells import dates, values


def test_every_two_letter_language_is_known_by_its_english_name():
    names = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    assert len(names) > 180
    assert {code: values.language(name) for code, name in names.items()} == {code: code for code in names}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("svenska", "sv"),
        ("🇸🇪 SWEDISH", "sv"),
        ("Schwedisch", "sv"),
        ("Ελληνικά", "el"),
        ("हिन्दी", "hi"),
        ("cestina", "cs"),
        ("Norsk bokmål", "nb"),
        ("Bengali", "bn"),
        ("Lao", "lo"),
        ("fil", "fil"),
        ("isiNdebele", None),  # The own name of two languages.
        ("Java", None),
        ("Python", None),
        ("Swedeish or so", None),
    ],
)
def test_a_language_by_another_name(text, code):
    assert values.language(text) == code


@pytest.mark.parametrize(
    ("name", "month"), [("Jänner", 1), ("gen", 1), ("mar", 3), ("Mrz", 3), ("juil", 7), ("ago", 8), ("out", 10)]
)
def test_a_month_by_the_start_of_its_name(name, month):
    assert dates.read_when(f"3 {name} 2027", None, UTC).day == date(2027, month, 3)


def test_only_one_abbreviation_could_be_two_months():
    """A further locale must not make a month that is read today ambiguous."""
    months = vocabulary.months()
    assert {a[:3] for a in months for b in months if a[:3] == b[:3] and months[a] != months[b]} == {"jui"}


def test_babel_is_not_loaded_for_codes_and_numbers():
    program = (
        "import sys, datetime; from sheets.cells import dates, values; values.language('pt-BR');"
        "dates.read_when('2027-04-03 15:00', None, datetime.UTC); sys.exit('babel' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], check=True)
