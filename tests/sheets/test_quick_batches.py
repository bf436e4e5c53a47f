"""In a quick batch the rows are not judged again for each video, and no safeguard is lost by that."""

from itertools import count

import pytest

from core.ledger.memos import PAUSES
from core.model.lanes import Pause
from sheets.read import QueueReader
from tests.fakes.cloud import Drop
from tests.support.project import topics

NAMES = [f"Topic {number}" for number in range(8)]


@pytest.fixture
def project(start):
    return start(topics(*NAMES), creator={"buffer": len(NAMES)})


def test_the_rows_are_judged_a_few_times_however_many_there_are(project, monkeypatch):
    reads, read = [], QueueReader.read
    monkeypatch.setattr(QueueReader, "read", lambda *arguments: reads.append(1) or read(*arguments))
    project.create()
    assert len(reads) <= 4
    reads.clear()
    project.publish()
    assert len(reads) <= 4 and project.public() == NAMES and {project.status(name) for name in NAMES} == {"used"}


def test_each_claim_is_in_the_sheet_before_its_render(project):
    seen = []
    project.renderer.during = lambda job: seen.append([row["status"] for row in project.rows()])
    project.create()
    assert seen == [["claimed"] * (n + 1) + ["unused"] * (len(NAMES) - n - 1) for n in range(len(NAMES))]


def test_a_hold_typed_during_the_batch_is_not_written_over(project):
    project.renderer.during = lambda job: project.type("Topic 3", "status", "hold") if job.row_id == "t3" else None
    project.create()
    assert project.status("Topic 3") == "hold" and project.renderer.rendered == NAMES[:3] + NAMES[4:]


def test_a_pause_during_the_batch_ends_it(project):
    def pause(job):
        if job.row_id == "t3":
            with project.worker() as app:
                app.ledger.memos.put(PAUSES, [Pause()])

    project.renderer.during = pause
    project.create()
    assert project.renderer.rendered == NAMES[:3]


def test_a_slow_batch_shows_its_progress_after_every_video(project):
    project.create()
    shown = []

    def slowly(call, phase):
        if (call.name, phase) == ("videos.insert", "before"):
            shown.append(sum(row["status"] == "used" for row in project.rows()))
            project.clock.sleep(6)

    project.cloud.hook = slowly
    project.publish()
    assert len(shown) == len(NAMES) and all(used >= sent - 1 for sent, used in enumerate(shown))


@pytest.mark.parametrize("lost", range(6))
def test_a_row_that_is_inserted_just_as_a_call_is_lost_confuses_no_claim(start, lost):
    project, calls = start(topics("Moss", "Ferns")), count()

    def lose_one(call, phase):
        return Drop() if (call.service, phase) == ("sheets", "before") and next(calls) == lost else None

    def insert_a_row(job):
        if job.row_id == "t1":
            project.tab.grid.insert(2, ["", "Yew"])
            project.cloud.hook = lose_one

    project.renderer.during = insert_a_row
    project.create()
    assert sorted(project.renderer.rendered) == ["Ferns", "Moss", "Yew"]
    assert [row["status"] for row in project.rows()] == ["claimed"] * 3
