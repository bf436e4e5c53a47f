"""Every settings sample works when it is pasted where its first line says, into the settings that `init` writes."""

import re
import tomllib

import pytest

from sheetcast import settings
from tests.docs.pages import CODE_BLOCK, PAGES, ROOT
from tests.sheetcast.served import command

# The tutorial quotes a file that `init` wrote, and its own test compares the two.
SAMPLES = [
    sample
    for page in PAGES
    if page != ROOT / "docs/going-live.md"
    for language, sample in CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
    if language == "toml"
]


def pasted(sample, starter):
    instruction = sample.splitlines()[0]
    if instruction == "# This is a whole sheetcast.toml.":
        return sample
    if instruction == "# Add this at the end of sheetcast.toml.":
        return starter + sample
    where = re.fullmatch(r"# (Add these lines under|Put this in place of) (\[[\w.]+)\].*", instruction)
    assert where, "a sample's first line must say where it goes"
    how, header = where.groups()
    tables = re.split(r"^(?=\[)", starter, flags=re.MULTILINE)
    (place,) = (number for number, table in enumerate(tables) if table.startswith(f"{header}]"))
    if how == "Add these lines under":
        tables[place] = tables[place].replace("\n", f"\n{sample}", 1)
    else:
        tables[place] = sample
    if f"any {header}.NAME]" in instruction:
        tables = [table for table in tables if not table.startswith(f"{header}.")]
    return "".join(tables)


@pytest.mark.parametrize("options", [[], ["--narrated"], ["--google", "--sheet", "s" * 44, "--timezone", "UTC"]])
def test_every_pasted_sample_is_accepted(options, tmp_path, capsys):
    assert command("init", tmp_path, *options, capsys=capsys).code == 0
    path = tmp_path / "sheetcast.toml"
    starter = path.read_text(encoding="utf-8").replace("UC-filled-in-by-login", "UC" + "a" * 22)
    assert SAMPLES
    for sample in SAMPLES:
        settings.parse(tomllib.loads(pasted(sample, starter)), path)
