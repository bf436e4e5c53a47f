"""An editor moves things at the worst moments. Nothing is lost, and no wrong row is marked."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from core.model.failures import Failure
from sheetcast.running import passes
from tests.fakes.cloud import Drop
from tests.sheets.helpers import cycle_despite_failures, deliver, writes_topics
from tests.support.project import Crash, Inline, Project

ROWS = [
    ["topic", "mine", "row_id", "status", "url", "note"],
    ["Moss", "m", "t1", "unused"],
    ["Held", "h", "t2", "hold", "", "ask Ana"],
    ["Ferns", "f"],
    ["Archive", "a", "t3", "used", "https://youtu.be/old"],
    ["Ivy", "i", "t4", "", "", "autumn"],
    ["Draft", "d", "", "draft"],
]
MOVES = ["sort", "sort_down", "insert", "delete", "copy", "rename", "title", "column"]
moves = st.tuples(st.sampled_from(MOVES), st.integers(0, 7))
FATES = ["lands", "crash", "reply lost", "late", "later"]
turns = st.lists(st.tuples(st.none() | moves, st.sampled_from(FATES)), min_size=1, max_size=5)


class Editor:
    """Takes one turn at each write of ours, repairs included: a move just before it, then the write's fate."""

    def __init__(self, project, script):
        self.project, self.tab, self.script = project, project.tab, list(script)
        self.rows = {cells[0]: dict(zip(ROWS[0], [*cells, "", "", "", ""], strict=False)) for cells in ROWS[1:]}
        self.deleted, self.titles, self.made = set(), 0, 0
        self.fate, self.delayed = None, []

    def hook(self, call, phase):
        if not writes_topics(call, self.project):
            return None
        if phase == "after":
            fate, self.fate = self.fate, None
            if fate == "crash":
                raise Crash
            return Drop() if fate == "reply lost" else None
        if not self.script:
            return None
        move, self.fate = self.script.pop(0)
        if move:
            self.move(*move)
        if self.fate in ("late", "later"):
            self.delayed.append((self.fate, call))
            self.fate = None
            return Drop()
        return None

    def let_through(self, fate):
        for call in [call for held, call in self.delayed if held == fate]:
            deliver(self.project, call)
        self.delayed = [entry for entry in self.delayed if entry[0] != fate]

    def move(self, kind, number):
        tab, self.made = self.tab, self.made + 1
        first = self.titles + 2
        at = first + number % max(1, len(tab.grid) - first + 1)
        topic = next((text for text in tab.grid[at - 1] if text in self.rows), None)
        if kind in ("sort", "sort_down"):
            header = tab.grid[first - 2]
            column = header.index("topic") if "topic" in header else 0
            below = tab.grid[first - 1 :]
            tab.grid[first - 1 :] = sorted(below, key=lambda c: c[column : column + 1], reverse=kind == "sort_down")
        elif kind == "insert":
            tab.insert_row(at, self.new_row(f"New {self.made}"))
        elif kind == "copy" and topic:
            # Pasted at the end, as a start for another topic.
            name = f"Copy {self.made}"
            tab.append([name if text == topic else text for text in tab.grid[at - 1]])
        elif kind == "delete" and topic:
            tab.delete_row(at)
            self.deleted.add(topic)
        elif kind == "rename":
            tab.rename(f"Plan's {self.made}")
        elif kind == "title":
            tab.insert_row(1, ["Spring plan"])
            self.titles += 1
        elif kind == "column":
            tab.insert_column(2 + number % 6, [""] * self.titles + [f"extra {self.made}"])

    def new_row(self, topic):
        self.rows[topic] = dict.fromkeys(ROWS[0], "") | {"topic": topic}
        return [topic]


def run_passes(project, editor):
    for one_pass in (create, publish):
        project.cloud.hook = editor.hook
        with project.crashing() as app:
            with suppress(Failure):
                one_pass(app)
            raise Crash  # Its work is done, so this is as good an end as any.
        editor.let_through("late")


def create(app):
    passes.create(app, None, Inline())


def publish(app):
    passes.publish(app, app.chosen_lanes(None))


# Each history runs whole passes, so the quick tests play only those listed here. `make drill` adds generated ones.
GENERATED = int(os.environ.get("EDITOR_EXAMPLES", "0"))


@settings(
    max_examples=max(1, GENERATED),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate] if GENERATED else [Phase.explicit],
)
@given(quiet_writes=st.integers(0, 5), script=turns)
@example(quiet_writes=0, script=[(("insert", 2), "crash")])
@example(quiet_writes=0, script=[(("delete", 7), "reply lost"), (("copy", 2), "crash")])
@example(quiet_writes=1, script=[(("title", 1), "lands"), (("sort_down", 1), "reply lost")])
@example(quiet_writes=2, script=[(("column", 2), "reply lost"), (("column", 7), "late")])
@example(quiet_writes=3, script=[(("insert", 2), "later"), (("title", 7), "reply lost"), (("sort_down", 7), "crash")])
@example(quiet_writes=1, script=[(("delete", 5), "late"), (("title", 0), "late"), (("column", 1), "later")])
@example(quiet_writes=1, script=[(("insert", 7), "late"), (("title", 1), "crash"), (("sort", 2), "late")])
@example(quiet_writes=3, script=[(("title", 3), "reply lost"), (("column", 6), "crash"), (("copy", 4), "reply lost")])
@example(
    quiet_writes=2,
    script=[
        (("delete", 6), "reply lost"),
        (("column", 7), "lands"),
        (("sort", 7), "crash"),
        (("column", 7), "late"),
        (None, "crash"),
    ],
)
@example(
    quiet_writes=0,
    script=[(("copy", 1), "late"), (("column", 6), "late"), (None, "later"), (("sort_down", 0), "later")],
)
@example(quiet_writes=0, script=[(("copy", 2), "late"), (("column", 3), "reply lost"), (("insert", 5), "later")])
@example(
    quiet_writes=0,
    script=[
        (("copy", 2), "late"),
        (("insert", 3), "late"),
        (("copy", 7), "reply lost"),
        (("column", 0), "later"),
        (None, "late"),
    ],
)
@example(quiet_writes=3, script=[(("insert", 0), "later"), (("insert", 7), "crash")])
def test_nothing_is_lost_and_no_wrong_row_is_marked(quiet_writes, script):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), ROWS[:1], creator={"buffer": 20, "workers": 2}).set_up()
        project.tab.append(*ROWS[1:])
        editor = Editor(project, [(None, "lands")] * quiet_writes + script)
        for _ in range(len(script) + 1):
            if editor.script:
                run_passes(project, editor)
        editor.let_through("later")
        project.cloud.hook = None
        cycle_despite_failures(project)
        check(project, editor)


def check(project, editor):
    videos = {video.title: f"https://youtu.be/{video.id}" for video in project.channel.videos}
    assert project.uploaded() == sorted(videos), "a topic was uploaded twice"
    grid = project.tab.rows()
    visible = grid[editor.titles].index("sheetcast")
    assert ["".join(cells[:visible]) for cells in grid[: editor.titles]] == ["Spring plan"] * editor.titles
    # A new column's name is lost if a write hits it before any read has seen it.
    assert [name for name in grid[editor.titles] if name and not name.startswith("extra")] == [*ROWS[0], "sheetcast"]
    rows = [row for row in project.rows() if not row["topic"].startswith("Copy")]
    assert sorted(row["topic"] for row in rows if row["topic"]) == sorted(editor.rows.keys() - editor.deleted)
    ids = [row["row_id"] for row in project.rows()]
    for row in rows:
        assert not any(text for name, text in row.items() if not name or name.startswith("extra"))
        if not (typed := editor.rows.get(row["topic"])):
            assert not any(row[name] for name in ROWS[0]), "an empty row was marked"
            continue
        assert row["mine"] == typed["mine"]
        assert row["row_id"] and typed["row_id"] in ("", row["row_id"])
        assert row["note"].partition("[sheetcast]")[0].strip() == typed["note"]
        if typed["status"] not in ("", "unused"):
            assert (row["status"], row["url"]) == (typed["status"], typed["url"])
            assert row["topic"] not in videos
        elif ids.count(row["row_id"]) > 1 and row["topic"] not in videos:
            assert "same row_id" in row["note"]
        else:
            assert (row["status"], row["url"]) == ("used", videos.get(row["topic"]))
