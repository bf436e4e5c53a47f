"""Cells as people type them."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.clock import Clock
from core.media.fetch import Fetcher
from core.model.columns import Column, Word
from core.model.failures import Invalid
from sheets.cells.details import CellDetails
from sheets.recognise.proposals import propose
from tests.fakes.workbook import Cell
from tests.sheets.grids import content, headers, holds, refusal, sheet_of
from tests.sheets.helpers import cycle_despite_failures, sync
from tests.support.clip import clip
from tests.support.project import topics

LIST = "https://www.youtube.com/playlist?list="


@pytest.mark.parametrize(
    "text",
    [
        *(f"moss{between}shade plants" for between in (",", "，", "、", "; ", " | ", "\n", "\r\n")),
        "#moss #shade plants",
        "#moss, #shade plants, moss,",
        '"moss", "shade plants"',
        '"moss" "shade plants"',
        "“moss”, “shade plants”",
        '"moss, shade plants"',
        'moss, "shade plants"',
        '["moss", "shade\\u0020plants"]',
        "['moss', 'shade plants']",
        "- moss\n- shade  plants\u200b",
    ],
)
def test_tags_are_told_apart(text):
    assert content({"tags": text}).tags == ("moss", "shade plants")


def test_signs_that_belong_to_a_tag_stay():
    tags = ("C# basics", "R&D", "bees' nests", '12" pots', "#1 garden myth")
    assert content({"tags": ", ".join(tags)}).tags == tags
    assert content({"tags": "#moss#ivy #2027"}).tags == ("moss", "ivy", "2027")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Spring walks; PLANTS", ("Spring walks", "PLANTS")),
        (f"{LIST}PLa {LIST}PLb", (f"{LIST}PLa", f"{LIST}PLb")),
        ("PLaaaaaaaaaaaaaaaa PLbbbbbbbbbbbbbbbb", ("PLaaaaaaaaaaaaaaaa", "PLbbbbbbbbbbbbbbbb")),
        ('"Moss, ferns and ivy", Spring', ("Moss, ferns and ivy", "Spring")),
        (CellDetails("one, two", link=f"{LIST}PLa {LIST}PLb"), (f"{LIST}PLa", f"{LIST}PLb")),
        (CellDetails("Spring, Shade", link=f"{LIST}PLb"), ("Spring", "Shade")),
        ("n/a", ()),
    ],
)
def test_playlists(cell, expected):
    assert content({"playlist": cell}).playlists == expected


@pytest.mark.parametrize(
    ("column", "text", "expected"),
    [
        ("privacy", "Não listado", "unlisted"),
        ("privacy", "🔒 Privé", "private"),
        ("privacy", "ÖFFENTLICH.", "public"),
        ("privacy", "public?", "public?"),
        ("privacy", "not public", "not public"),
        ("language", "pt_br", "pt-BR"),
        ("language", "Español", "es"),
        ("made_for_kids", "Sí", True),
        ("made_for_kids", "Not made for kids", False),
        ("made_for_kids", "", None),
        ("synthetic_media", CellDetails("IGAZ", ticked=True), True),
        ("category", " 27 ", "27"),
        ("lanes", "YouTube + TikTok", ("main", "clips")),
        ("lanes", "Shade and main", ("shade", "main")),
        ("lanes", "Facebook", ("Facebook",)),
        ("title", "\u200b\u2800", ""),
        ("title", "\ufeffA family \U0001f468\u200d\U0001f467 ❤️", "A family \U0001f468\u200d\U0001f467 ❤️"),
        ("title", "\x1b[32mMoss\x1b[0m", "Moss"),
        ("description", "one\r\ntwo\0", "one\ntwo"),
        ("thumbnail", '=IMAGE("https://example.org/a.png", 1)', "https://example.org/a.png"),
        (
            "thumbnail",
            CellDetails("", True, formula='=image("https://example.org/a.png")'),
            "https://example.org/a.png",
        ),
        ("thumbnail", CellDetails("", True, formula='=IF(A1, "", "")'), ""),
    ],
)
def test_a_cell_is_read_as_meant(column, text, expected):
    assert getattr(content({column: text}), column) == expected


@pytest.mark.parametrize(
    ("column", "text"),
    [
        *(("topic", text) for text in ("\u200b", "\u3164", "\u2060 \ufe0f", "```", "#¡REF!", "Cargando...")),
        ("privacy", "#N/A"),
        ("language", "Klingon"),
        ("made_for_kids", "maybe"),
        ("made_for_kids", "yes?"),
        ("thumbnail", CellDetails("", True, formula="=IMAGE(C2)")),
        ("thumbnail", CellDetails("", True, formula='=IMAGE("https://example.org/" & C2)')),
    ],
)
def test_a_cell_that_cannot_be_read_holds_its_row(column, text):
    assert refusal({column: text}).cell == column


def test_a_row_of_totals_is_no_topic():
    rows = {"topic": ["Total:", "SUMME", "Total", "Total eclipse"], "Cost": ["$1,200.50", "75", "", "75"]}
    assert ["looks like a sum" in reason for reason in holds(rows)] == [True, True, False, False]


def test_a_checkbox_headed_private_is_a_privacy():
    read = [content({"Private?": box}, columns={"privacy": "Private?"}).privacy for box in ("TRUE", "FALSE")]
    assert read == ["private", ""]


def test_a_caption_is_the_description_only_where_there_is_no_such_column():
    assert content({"caption": "Soft"}).description == "Soft"
    assert content({"caption": "Soft", "description": ""}).description == ""
    assert content({"Caption": "Soft"}, columns={"description": "Caption"}).description == "Soft"


@pytest.mark.parametrize(
    ("text", "approved"),
    [
        ("Aprobado ✅", True),
        ("Sim", True),
        ("✔️", True),
        ("approved?", False),
        ("not approved", False),
        ("ok ❌", False),
    ],
)
def test_approval(text, approved):
    sheet = sheet_of({"approved": [text]})
    assert sheet.cells.is_approved(sheet.rows[0]) is approved


@pytest.mark.parametrize(
    ("text", "word", "meant"),
    [
        *((text, Word.UNUSED, None) for text in ("unused.", "un-used", "Unused!", "\u200b", "To-Do")),
        *((text, Word.HOLD, "to do") for text in ("unsued", "unsed", "unused?", "not used", "pendiente")),
        *((text, Word.HOLD, "redo") for text in ("rdeo", "reddo")),
        *((text, Word.HOLD, None) for text in ("draft", "paused", "ready", "done", "usde", "posted", "-", "✅")),
        ("used.", Word.USED, None),
    ],
)
def test_a_status_is_read_as_meant_or_remarked_on(text, word, meant):
    sheet = sheet_of({"status": [text]}, words={"unused": ["to do"]})
    problem = sheet.cells.status_problem(sheet.rows[0])
    assert sheet.rows[0].word is word
    assert f"Type {meant} if" in problem.text if meant else problem is None


def test_a_picture_formula_is_seen_though_its_cell_reads_as_empty(start):
    project = start(topics("Moss", thumbnail=[Cell("", formula='=IMAGE("https://example.org/a.png")')]))
    sheet = sync(project).sheet
    assert sheet.cells.content(sheet.rows[0]).thumbnail == "https://example.org/a.png"


PIECES = [
    *(
        "2027",
        "04",
        "3",
        "15",
        "30",
        "99",
        "9999",
        "0",
        "٣",
        "²",
        "April",
        "Mon",
        "pm",
        "T",
        "Z",
        "UTC",
        "IST",
        "Asia/",
    ),
    *("https://", "youtu.be/", "www.", "drive.google.com/", '=IMAGE("', "..", "moss.mp4", "yes", "private", "main"),
    *"-+:./\\,;|#\"'[]()<>&=? \n\0\u200b\u202a\ud800",
]
ANY_TEXT = st.text(max_size=12) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
NUMBERS = st.none() | st.floats() | st.floats(0, 200_000)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(ANY_TEXT, NUMBERS, ANY_TEXT)
def test_any_text_in_any_column_is_read_or_refused(tmp_path_factory, text, number, other):
    fetcher = Fetcher(tmp_path_factory.getbasetemp() / "inbox", None, 1000, Clock())
    cell, dated = CellDetails(text, number=number, formula=other), {"publish_at": ["2027-04-03 15:00"]}
    for header in (*Column, "Date", "Time", "Video URL", "Platforms", "Review", f"x {other}"):
        sheet = sheet_of(dated | {header: [cell]})
        for row in sheet.rows:
            sheet.cells.status_problem(row), sheet.cells.is_approved(row), sheet.cells.needs_details(row)
            with suppress(Invalid):
                read = sheet.cells.content(row)
                "".join([read.title, read.description, *read.tags, *read.playlists, read.file]).encode()
                if read.file and not fetcher.problem(read.file):
                    assert "https://" in read.file.lower() or "www." in read.file.lower()
    propose(sheet.grid, headers(), sheet.words, sheet.zone)


def test_a_drive_api_that_is_off_fails_no_row(start):
    project = start(topics("Moss", file=[""]))
    project.type("Moss", "file", f"https://drive.google.com/open?id={project.cloud.drive.add('a.mp4', clip('a')).id}")
    project.cloud.drive.enabled = False
    for _ in range(4):
        cycle_despite_failures(project)
    assert project.status("Moss") == "unused" and project.told("Drive API")
    project.cloud.drive.enabled = True
    assert project.cycle().public() == ["Moss"]
