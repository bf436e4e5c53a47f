"""Every link between the pages resolves, and nothing in docs/ is out of reach."""

import re

import pytest

from tests.docs.pages import PAGES, ROOT, prose, sections


def links(page):
    for target in re.findall(r'(?:\]\(|src=")([^)"]+)', prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in sections(to))]
    assert broken == []


def test_the_readme_links_to_every_page_and_every_image_is_shown():
    manual = {page for page in PAGES if not page.is_relative_to(ROOT / "examples")}
    assert manual - {to for to, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}
    assert {*PAGES, *ROOT.glob("docs/images/*")} - {to for page in PAGES for to, _ in links(page)} == {
        ROOT / "README.md"
    }


def test_the_pages_that_code_and_examples_name_exist():
    folders = ("sheetcast", "creator", "publisher", "sheets", "alerts", "core", "benchmarks", "examples")
    files = (
        file for folder in folders for kind in ("py", "toml", "y*ml") for file in ROOT.glob(f"{folder}/**/*.{kind}")
    )
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", file.read_text(encoding="utf-8"))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
