"""The sheet and the card in the README are what sheetcast makes."""

import re

from tests.docs.pages import ROOT, outputs
from tests.publisher.scenes import publish_at
from tests.support.project import topics

README = ROOT / "README.md"
TOPICS = ("Why moss has no roots", "How ferns unroll", "What lichen is made of")


def test_the_sheet_and_the_card_are_real(serve):
    project = serve(topics(*TOPICS, approved=["yes", "", ""]), lane={"slots": ["18:00"]}, creator={"buffer": 1})
    project.renderer.during = lambda job: {
        "description": "A frond opens from the base up.",
        "tags": ("ferns", "garden"),
    }
    (card,) = project.cycle().cards("How ferns")
    assert [card.text] == outputs(README)
    assert card.file and list(card.buttons) == ["Approve", "Change", "Skip"]

    publish_at(project, 18)
    for row in project.rows():
        link = re.sub(r"(https://youtu.be/).+", r"`\1...`", row["url"])
        line = f"| {row['topic']} | {row['status']} | {link} | {row['note']} |".replace("  ", " ")
        assert line in README.read_text(encoding="utf-8")
