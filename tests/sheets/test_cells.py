"""Cells as people type them."""

from contextlib import suppress
from random import Random

import pytest

from core.clock import Clock
from core.media.fetch import Fetcher
from core.model.columns import Column, Status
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
        *((text, Status.UNUSED, None) for text in ("unused.", "un-used", "Unused!", "\u200b", "To-Do")),
        *((text, Status.HOLD, "to do") for text in ("unsued", "unsed", "unused?", "not used", "pendiente")),
        *((text, Status.HOLD, "redo") for text in ("rdeo", "reddo")),
        *((text, Status.HOLD, None) for text in ("draft", "paused", "ready", "done", "usde", "posted", "-", "✅")),
        ("used.", Status.USED, None),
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
    *("2027", "04", "3", "15", "30", "99", "9999", "0", "٣", "²", "April", "Mon", "pm", "T", "Z", "UTC", "IST"),
    *("Asia/", "https://", "youtu.be/", "www.", "drive.google.com/", '=IMAGE("', "..", "moss.mp4"),
    *("yes", "private", "main"),
    *"-+:./\\,;|#\"'[]()<>&=? \n\0\u200b\u202a\ud800",
]
NUMBERS = [None, None, 0.0, -1.0, 0.5, 46480.625, 199_999.9, 1e308, float("inf"), float("nan")]


def any_text(random):
    if random.random() < 0.3:
        return "".join(
            chr(random.randrange(random.choice([0x80, 0x3000, 0x20000]))) for _ in range(random.randrange(13))
        )
    return "".join(random.choices(PIECES, k=random.randrange(13)))


def test_any_text_in_any_column_is_read_or_refused(tmp_path):
    random, fetcher = Random(1), Fetcher(tmp_path / "inbox", None, 1000, Clock())
    cells = [CellDetails(any_text(random), number=random.choice(NUMBERS), formula=any_text(random)) for _ in range(300)]
    # Which column is guessed at depends on its other cells, so each cell has a sheet of its own under those headers.
    sheets = [{column: cells} for column in Column]
    for cell in cells:
        sheets += [{header: [cell]} for header in ("Date", "Time", "Video URL", "Platforms", "Review")]
        sheets.append({f"x {cell.formula}": [cell]})
    for columns in sheets:
        (in_column,) = columns.values()
        sheet = sheet_of({"publish_at": ["2027-04-03 15:00"] * len(in_column)} | columns)
        for row in sheet.rows:
            sheet.cells.status_problem(row), sheet.cells.is_approved(row), sheet.cells.needs_details(row)
            with suppress(Invalid):
                read = sheet.cells.content(row)
                "".join([read.title, read.description, *read.tags, *read.playlists, read.file]).encode()
                if read.file and not fetcher.problem(read.file):
                    assert "https://" in read.file.lower() or "www." in read.file.lower()
        if sheet.layout.unknown:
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
