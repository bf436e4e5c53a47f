"""What the README shows is what sheetcast prints."""

from tests.docs.pages import CODE_BLOCK, ROOT
from tests.support.project import topics

TOPICS = ("Why moss has no roots", "How ferns unroll", "Ivy and old walls", "What lichen is made of")


def test_the_calendar_and_the_request_for_approval_are_real(serve):
    rows = topics(*TOPICS, lanes=["", "", "long", ""], approved=["yes", "", "", ""])
    project = serve(rows, set_up=False, default_lanes=["shorts"], creator={"buffer": 1})
    youtube = project.table["lanes"].pop("main")
    project.configure(lanes={"shorts": youtube | {"slots": ["18:00"]}, "long": youtube | {"slots": ["wed 12:00"]}})
    project.renderer.during = lambda job: {
        "description": "A frond opens from the base up.",
        "tags": ("ferns", "garden"),
    }
    (request,) = project.set_up().cycle().cards("How ferns")

    blocks = CODE_BLOCK.findall((ROOT / "README.md").read_text(encoding="utf-8"))
    calendar, approval = (text for language, text in blocks if language == "text")
    assert project.ask("/calendar").startswith(calendar)
    assert request.text == approval.strip()
    assert request.file and list(request.buttons) == ["Approve", "Change", "Skip"]
