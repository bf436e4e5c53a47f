import pytest

from sheets.cells.columns import MAX_CELL
from sheets.cells.note_cell import with_our_part


@pytest.mark.parametrize(
    ("cell", "ours", "result"),
    [
        ("", "Mend it.", "[sheetcast] Mend it. [end]"),
        ("ask Ana ", "", "ask Ana "),
        ("before [sheetcast] Old. [end] after", "New.", "before [sheetcast] New. [end] after"),
        ("before [sheetcast] Old.\nMore. [end]after", "", "before after"),
        ("[sheetcast] Unended.\nask Ana", "", "ask Ana"),
        ("", "exit 1 [end] \0oops", "[sheetcast] exit 1 (end) oops [end]"),
    ],
)
def test_only_our_part_of_a_note_changes(cell, ours, result):
    assert with_our_part(cell, ours) == result == with_our_part(result, ours)


def test_a_long_remark_is_never_cut_for_our_sake():
    theirs = "x" * (MAX_CELL - 30)
    note = with_our_part(theirs, "y" * 100)
    assert note.startswith(theirs) and note.endswith("[end]") and len(note) <= MAX_CELL
