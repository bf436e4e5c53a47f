"""Which slot is due, by the clock alone."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from core.queue.timetable import Timetable, as_cron, check_spacing

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("now", "due"),
    [("08:59:59", None), ("09:00", "09:00"), ("11:00", "09:00"), ("11:00:01", None), ("13:30", "13:00")],
)
def test_due_is_the_latest_past_slot_within_catch_up(now, due):
    def at(time):
        return time and datetime.fromisoformat(f"2027-01-04T{time}+01:00")

    assert Timetable(["09:00", "12:00", "13:00"], BERLIN, timedelta(hours=2)).due(at(now)) == at(due)


@pytest.mark.parametrize("slot", ["02:30", "30 2 * * *"])
@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2027-03-27", ["27 02:30+0100", "28 03:00+0200", "29 02:30+0200"]),
        ("2027-10-30", ["30 02:30+0200", "31 02:30+0200", "01 02:30+0100"]),
    ],
)
def test_a_skipped_time_fires_after_the_gap_and_a_repeated_one_once(slot, start, expected):
    coming = Timetable([slot], BERLIN, timedelta(hours=3)).coming(datetime.fromisoformat(f"{start}T00:00Z"), 3)
    assert [f"{moment.astimezone(BERLIN):%d %H:%M%z}" for moment in coming] == expected


def test_a_time_named_twice_is_one_slot():
    monday = datetime(2027, 1, 4, tzinfo=UTC)
    timetable = Timetable(["09:00", "mon 09:00"], UTC, timedelta(hours=3))
    assert timetable.between(monday, monday + timedelta(days=1)) == [monday.replace(hour=9)]


@pytest.mark.parametrize(
    ("slot", "cron"),
    [
        ("9:05", "5 9 * * *"),
        ("Mon-Fri 15:00", "0 15 * * 1,2,3,4,5"),
        ("sat-mon, wed 23:59", "59 23 * * 0,1,3,6"),
        ("Mondays, tues - thurs 9:00", "0 9 * * 1,2,3,4"),
    ],
)
def test_days_and_times_are_read(slot, cron):
    assert as_cron(slot) == cron


@pytest.mark.parametrize(
    "slot", ["24:00", "9", "noon", "someday 09:00", "monthly 09:00", "mon wed 09:00", "0 9 31 2 *", "* * * * * *", ""]
)
def test_an_unreadable_slot_is_named(slot):
    with pytest.raises(ValueError, match="should read like"):
        as_cron(slot)


@pytest.mark.parametrize(
    "slots", [["09:00", "09:10"], ["23:55", "00:01"], ["*/5 * * * *"], ["*/15 * * * *", "sat 09:05"]]
)
def test_slots_that_one_release_would_fill_together_are_refused(slots):
    with pytest.raises(ValueError, match="ten minutes apart"):
        check_spacing(slots)
