"""Taking over a sheet that has its own words for statuses and for where a video goes."""

import pytest

from core.model.failures import Misconfigured

ROWS = [
    ["Idea", "Format", "Production Status", "Clips Link"],
    ["Moss", "Short", "Posted", ""],
    ["Ivy", "Short", "To Do", ""],
    ["Fern", "Long", "To Do", ""],
]
LANES = {name: {"kind": "folder", "path": name, "slots": "asap"} for name in ("clips", "long")}


def team(serve, rows=ROWS, **sheet):
    return serve(rows, set_up=False, lanes=LANES, default_lanes=["main"], sheet=sheet)


def test_a_word_of_the_editors_sends_a_row_to_several_lanes(serve):
    project = team(serve, lane_words={"short": ["main", "clips"]})
    said = " ".join(project.run("setup", "--dry-run").out.split())
    assert 'lanes = "Format", status = "Production Status"' in said
    assert "Clips Link the link on clips" in said
    assert "1 Short main, clips 1 Long long" in said

    columns = {"topic": "Idea", "lanes": "Format", "status": "Production Status"}
    project.configure(sheet={"columns": columns, "words": {"unused": ["To Do"], "used": ["Posted"]}})
    project.set_up().cycle()
    assert project.public() == ["Ivy"]
    assert "clips/ivy" in project.row("Ivy", "idea")["clips_link"]
    assert [path.name[:4] for path in (project.folder / "long").glob("*.mp4")] == ["fern"]


def test_setup_names_the_lanes_that_no_row_would_reach(serve):
    assert "No waiting row goes to clips, long." in team(serve).run("setup", "--dry-run").out


def test_a_proposed_line_keeps_what_the_settings_have(serve):
    said = team(serve, columns={"topic": "Idea"}, words={"used": ["Posted"]}).run("setup", "--dry-run").out
    assert 'columns = {topic = "Idea", status = "Production Status"}' in said
    assert 'words = {used = ["Posted"], unused = ["To Do"]}' in said


@pytest.mark.parametrize(
    "rows",
    [
        [["Idea", "Production Status"], ["Moss", "done"]],
        [["Idea", "TikTok Status"], ["Moss", "Posted"]],
        [["Idea", "Production Status", "Publishing Status"], ["Moss", "Posted", "Pending"]],
    ],
)
def test_the_status_of_something_else_is_not_proposed(serve, rows):
    said = team(serve, rows).run("setup", "--dry-run").out
    (proposed,) = (line for line in said.splitlines() if "columns = " in line)
    assert rows[0][1] not in proposed and f"Does the {rows[0][1]} column say" in said


@pytest.mark.parametrize(("words", "why"), [({"Short": ["clisp"]}, "main, clips, long"), ({"Long": "main"}, "Rename")])
def test_lane_words_must_be_clear(serve, words, why):
    with pytest.raises(Misconfigured, match=why):
        team(serve, lane_words=words).settings()


def test_a_channels_past_is_proposed_as_url_though_its_header_names_a_lane(serve):
    rows = [["Idea", "Status", "Main URL"], ["Moss", "Posted", "https://youtu.be/dQw4w9WgXcQ"]]
    assert 'url = "Main URL"' in team(serve, rows).run("setup", "--dry-run").out


def test_setup_asks_about_a_second_status_and_names_a_switch(serve):
    rows = [["topic", "status", "Production", "Draft"], ["Moss", "", "done", "true"]]
    said = " ".join(team(serve, rows).run("setup", "--dry-run").out.split())
    assert "Does the Production column say whether a video has gone out?" in said
    assert "The Draft column seems to say whether a row may go out" in said


def test_followers_are_shown_with_their_leader(serve):
    lanes = {"clips": {"kind": "folder", "path": "clips", "follows": "main"}}
    said = serve([["topic", "status"], ["Moss"]], set_up=False, lanes=lanes).run("setup", "--dry-run").out
    assert "main, clips" in said and "No waiting row goes" not in said
