"""Dates and times as people type them."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from sheets.cells.dates import Unreadable, read_coming
from sheets.cells.details import CellDetails
from tests.sheets.grids import content, refusal

BERLIN = ZoneInfo("Europe/Berlin")
APRIL_3 = 46480


def utc(hour, minute=0, day=3):
    return datetime(2027, 4, day, hour, minute, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-04-03T15:00Z", utc(15)),
        ("2027-04-03T15:00:00.000Z", utc(15)),
        ("2027-04-03 15:00+05:00", utc(10)),
        ("2027-04-03 15:00-05:00", utc(20)),
        ("2027-04-03T09:00-10:00", utc(19)),
        ("2027/04/03 15:00", utc(13)),
        ("2027-04-03 15-15", utc(13, 15)),
        ("2027-04-03 15-30", utc(13, 30)),
        ("2027-04-03_15-30-00", utc(13, 30)),
        ("2027-04-03 15.15", utc(13, 15)),
        ("3 April 2027 10.55 am", utc(8, 55)),
        ("3 April 2027 12.05 a. m.", utc(22, 5, day=2)),
        ("April 3rd, 2027 at 12:30\u202fPM", utc(10, 30)),
        ("Sat, 3 Apr 2027 3pm", utc(13)),
        ("3pm 3-Apr-2027", utc(13)),
        ("23.04.2027 15:00", utc(13, day=23)),
        ("4/23/2027 3:00:00 PM", utc(13, day=23)),
        ("3 de abril de 2027 a las 15:00", utc(13)),
        ("sábado, 3 de abril de 2027 às 15h30", utc(13, 30)),
        ("samedi 3 avril 2027 à 15 h 30", utc(13, 30)),
        ("3. April 2027 um 15 Uhr", utc(13)),
        ("２０２７年４月３日 15:00", utc(13)),
        ("\u200e3 April 2027 15:00 GMT+3", utc(12)),
        ("3 April 2027 15:00 (UTC-03:30)", utc(18, 30)),
        ("3 April 2027 15:00 CEST", utc(13)),
        ("2027-04-03 15:00 Asia/Kolkata", utc(9, 30)),
        ("2027-04-03 00:00", utc(22, day=2)),
    ],
)
def test_a_time_with_one_reading(text, expected):
    assert content({"publish_at": text}, zone=BERLIN).publish_at == expected


@pytest.mark.parametrize(
    "text",
    [
        *("03.04.2027", "03/04/2027 15:00", "3/4/27", "April 2027", "3 April", "soon", "tbd", "15:00", "46480"),
        *("2027-04-03 15", "2027-04-03 15.5", "2027-04-03 25:00", "2027-02-30", "2027-04-03 15:00 am", "0001-01-01"),
        *("2027-04-03 09:00-10:00", "2027-04-03 15:00+30", "3 April 2027 15:00 IST", "2027-04-03 15:00 Europe/Nowhere"),
        *("Monday 3 April 2027", "3 jui 2027", "3 April 2027 or 5 April 2027", "13-4 April 2027"),
    ],
)
def test_any_other_is_held_with_what_to_type(text):
    problem = refusal({"publish_at": text}, zone=BERLIN)
    assert problem.cell == "publish_at" and "like" in problem.text


@pytest.mark.parametrize("cell", ["2027-04-03", "3 avril 2027", CellDetails("4/3/2027", number=APRIL_3)])
def test_a_date_alone_names_a_day_and_no_moment(cell):
    read = content({"publish_at": cell})
    assert (read.publish_at, read.publish_on) == (None, date(2027, 4, 3))


@pytest.mark.parametrize(
    ("day", "clock"),
    [
        ("2027-04-03", "15:30"),
        ("2027-04-03 00:00", "3.30 pm"),
        (CellDetails("4/3/2027", number=APRIL_3), CellDetails("3:30:00 PM", number=15.5 / 24)),
        ("", "2027-04-03 15:30"),
        (CellDetails("4/3/2027", number=APRIL_3 + 15.5 / 24), ""),
    ],
)
def test_a_date_column_and_a_time_column(day, clock):
    read = content({"Day": day, "Hour": clock}, columns={"publish_at": "Day", "publish_time": "Hour"})
    assert (read.publish_at, read.publish_on) == (utc(15, 30), None)


@pytest.mark.parametrize(("day", "words"), [("", "needs a date"), ("2027-04-03 09:00", "disagrees")])
def test_a_time_without_its_date_or_against_it_is_held(day, words):
    assert words in refusal({"publish_at": day, "publish_time": "15:30"}).text


@pytest.mark.parametrize(
    ("header", "expected"),
    [("publishAtUTC", utc(15)), ("When (GMT+5:30)", utc(9, 30)), ("When CET", utc(13)), ("Date et heure", utc(13))],
)
def test_a_zone_in_the_header_counts(header, expected):
    assert content({header: "2027-04-03 15:00"}, columns={"publish_at": header}, zone=BERLIN).publish_at == expected


def test_an_abbreviation_in_the_header_must_be_the_sheets_own():
    cells, columns = {"publish_at_IST": "2027-04-03 15:00"}, {"publish_at": "publish_at_IST"}
    assert "publish_at_IST names the time zone IST" in refusal(cells, columns=columns).text
    assert content(cells, columns=columns, zone=ZoneInfo("Asia/Kolkata")).publish_at == utc(9, 30)


def test_a_timezone_cell_counts():
    assert content({"publish_at": "2027-04-03 15:00", "timezone": "America/New_York"}).publish_at == utc(19)
    assert refusal({"publish_at": "2027-04-03 15:00", "timezone": "home"}).cell == "timezone"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tomorrow", "2027-01-01 None"),
        ("tomorrow at 9:30", "2027-01-01 09:30:00"),
        ("Monday", "2027-01-04 None"),
        ("next thu 3 pm", "2027-01-07 15:00:00"),
        ("6 January", "2027-01-06 None"),
        ("Wednesday 6 January 15:00", "2027-01-06 15:00:00"),
        ("Jan 6th", "2027-01-06 None"),
        ("31 Dec 18:00", "2026-12-31 18:00:00"),
        ("15:00", "None 15:00:00"),
    ],
)
def test_the_end_of_a_pause_is_the_next_such_day(text, expected):
    day, clock, _ = read_coming(text, date(2026, 12, 31), BERLIN)
    assert f"{day} {clock}" == expected


@pytest.mark.parametrize("text", ["soon", "next week", "Monday 6 January", "3/4", "30 February", "January"])
def test_an_unclear_end_is_refused(text):
    with pytest.raises(Unreadable):
        read_coming(text, date(2026, 12, 31), BERLIN)
