"""`/why` and `status WORDS` have an answer for every row."""

from sheetcast.steering import rows as steering_rows
from sheetcast.steering.rows import find_row
from sheets.examined import LOOK_AHEAD
from tests.support.project import topics

LATER = {"slots": ["20:00"]}


def why(project, words, **options):
    with project.worker(**options) as app:
        reading = app.sheet.peek()
        return steering_rows.why(app, reading, find_row(reading, words))


def test_each_kind_of_row_says_when_or_what_to_do(start):
    names = "Moss", "Fern", "Ivy", "Clay > sand", "Oak", "Elm", "Ash"
    project = start(
        topics(*names, publish_at=["", "", "2040-03-01 09:00", *[""] * 4]), lane=LATER, creator={"buffer": 1}
    )
    for name, status in (("Oak", "draft"), ("Elm", "used"), ("Ash", "claimed")):
        project.type(name, "status", status)
    project.cycle()
    assert why(project, "moss") == "It goes out Mon 4 Jan 20:00."
    assert "queued" in why(project, "fern") and "Tue 5 Jan 20:00" in why(project, "fern")
    assert "1 Mar 2040 09:00" in why(project, "ivy") and "title" in why(project, "clay")
    assert '"draft"' in why(project, "oak") and "type unused" in why(project, "ash")
    assert "counts as gone out" in why(project, "elm")
    project.clock.go_to(20)
    assert project.cycle().channel.videos[0].id in why(project, "moss")


def test_a_row_beyond_the_look_ahead_and_one_just_typed_are_explained(start):
    project = start(topics(*(f"Topic {n}" for n in range(LOOK_AHEAD + 9))), lane=LATER)
    assert f"{LOOK_AHEAD + 5} waiting rows above" in why(project, f"topic {LOOK_AHEAD + 5}")
    assert "goes out Wed 17 May 2028" in why(project, f"topic {LOOK_AHEAD - 1}")
    project.tab.set(LOOK_AHEAD + 11, "topic", "Moss")
    assert "It is new" in why(project, "moss")


def test_a_row_that_is_settling_says_until_when(start):
    project = start(topics("Moss"), lane=LATER)
    project.clock.go_to(10)
    project.type("Moss", "topic", "Moss gardens")
    with project.worker(under_run=True) as app:
        app.sheet.sync()
    assert "until 10:02" in why(project, "moss", under_run=True) and "until 10:02" in why(project, "moss")


def test_status_takes_words(serve):
    project = serve(topics("Moss gardens", "Moss walls"), lane=LATER | {"approval": True}).cycle()
    said = project.run("status", "moss", "walls").out
    assert "Moss walls (row 3)" in said and "needs approval" in said
    assert (ended := project.run("status", "moss")).code == 2 and "2 rows fit" in ended.err
