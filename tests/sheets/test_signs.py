"""What cells show under a header in any language: days to come, videos, switches and dividers."""

from datetime import UTC

import pytest

from sheets.cells.columns import Words
from sheets.recognise.proposals import propose
from tests.sheets.grids import CONTEXT, headers, holds, sheet_of

VIDEO, DRIVE = "https://youtu.be/aB3dE5fG7h0", "https://drive.google.com/file/d/abc/view"


def held(cells, **settings):
    return [bool(reason) for reason in holds(cells, **settings)]


def proposal(cells):
    return propose(sheet_of(cells).grid, headers(), Words({}), UTC)


@pytest.mark.parametrize(
    "day",
    [
        *("21.02.2027", "01.02.2027", "21.02.27", "2/21/27", "21.02.2027 в 10:00", "21 февраля 2027 г."),
        *("2027年2月21日(日) 10時", "2027년 2월 21일", "2027. 2. 21. 오후 3:00", "٢١/٠٢/٢٠٢٧", "21 Şubat 2027"),
        *("Feb 21, 2027", "2027-01-04 18:00", "Sat, Feb 20", "20 Feb 10:00", "2月20日"),
    ],
)
def test_a_day_to_come_holds_its_row_alone(day):
    assert held({"Когда": [day, "2026-12-01", "", "скоро"]}) == [True, False, False, False]


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-04",
        "Dec 20",
        "3 mins",
        "12.12.30",
        "1.2.30",
        "10-20-30",
        "2028",
        "INV-2027-03-04",
        "Ask the client again on 2027-03-04 about it",
    ],
)
def test_other_numbers_are_no_day_to_come(text):
    assert held({"メモ": [text]}) == [False]


def test_a_header_explains_cells_away_by_its_name_and_not_by_its_instructions():
    days = {header: ["2027-02-20"] for header in ("Deadline", "Event date", "Instagram date")}
    assert held(days | {"Link (inspiration)": [VIDEO]}) == [False]
    assert held({"TikTok date": ["2027-02-20"]}) == held({"Video - a link or a prompt": [DRIVE]}) == [True]


def test_the_other_dates_show_whether_the_day_or_the_month_comes_first():
    assert held({"Kiedy": ["01/02/2027", "25/12/2026"]}) == [True, False]
    assert held({"Kiedy": ["01/02/2027", "12/25/2026"]}) == [False, False]


def test_a_day_to_come_is_seen_after_many_that_are_past():
    assert held({"投稿予定日": [*["2026-12-01"] * 40, "2027-02-01"]}) == [*[False] * 40, True]


@pytest.mark.parametrize("link", [VIDEO, DRIVE, f"{DRIVE}, {DRIVE}2", "https://example.org/moss.mp4"])
def test_a_link_to_a_video_holds_its_row_among_other_cells(link):
    assert held({"動画": [link, "未定", "撮影中"]}) == [True, False, False]


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Photo", DRIVE), ("資料", "https://www.dropbox.com/s/a/moss.pdf?dl=0"), ("メモ", f"Like {VIDEO} but calmer")],
)
def test_other_links_hold_nothing(header, cell):
    assert held({header: [cell, ""]}) == [False, False]


@pytest.mark.parametrize(
    ("header", "stop", "go"),
    [
        *((header, "true", "false") for header in ("Draft", "is_draft", "Do not post?", "下書き", "Skip YouTube")),
        *((header, "FALSE", "TRUE") for header in ("Youtube", "Post to YT", "YouTubeに投稿", "Active", "main")),
        *(("Черновик", "да", "нет"), ("Hold", "x", ""), ("YouTube", "", "x"), ("YouTube", "0", "1")),
        ("TikTok", "yes", "no"),
    ],
)
def test_a_switch_holds_the_rows_that_it_disagrees_with(header, stop, go):
    cells = {header: [stop, go]}
    stopped, free = holds(cells)
    assert f"The {header} cell" in stopped and not free
    assert held(cells, ignore=[header]) == [False, False]
    assert not proposal(cells) and [switch.header for switch in proposal(cells).switches] == [header]


def test_a_row_whose_lanes_agree_with_the_platforms_columns_goes_ahead():
    cells = {"YouTube": ["no", "yes", "no"], "TikTok": ["yes"] * 3, "lanes": ["clips", "main, clips", "main, clips"]}
    assert held(cells) == [False, False, True]


def test_a_platforms_column_speaks_for_a_follower_too(monkeypatch):
    monkeypatch.setitem(CONTEXT.leaders, "clips", "main")
    assert held({"TikTok": ["no", "yes"]}) == [True, False]


@pytest.mark.parametrize(
    "header", ["Shortener", "Short", "Instagram", "Draft written", "YouTube monetized", "Skip Instagram", "Folder"]
)
def test_another_yes_or_no_column_holds_nothing(header):
    assert held({header: ["true", "false"]}) == [False, False]


def test_a_count_of_nothing_is_no_switch():
    assert held({"YouTube 再生数": ["0", "0"]}) == [False, False]


@pytest.mark.parametrize("topic", ["--- MARCH ---", "==Week 2==", "*** 春 ***", "🌱", "???", "——— Q2 ———"])
def test_a_divider_is_a_topic_only_beside_another_cell(topic):
    alone, beside_a_checkbox, with_a_script = holds({"topic": [topic] * 3, "script": ["", "FALSE", "Moss is soft."]})
    assert "divider" in alone and beside_a_checkbox and not with_a_script


@pytest.mark.parametrize("topic", ["*Moss*", "- Moss -", "**Moss** or **ivy**", "--force explained", "苔", "42"])
def test_a_topic_with_dashes_or_stars_is_no_divider(topic):
    assert held({"topic": [topic]}) == [False]


def test_a_second_column_of_status_words_is_asked_about_and_holds_nothing():
    cells = {"status": ["", ""], "Production": ["done", "pending"]}
    assert proposal(cells).other_statuses == {"Production": ["done", "pending"]} and held(cells) == [False, False]
