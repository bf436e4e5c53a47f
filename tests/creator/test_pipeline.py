"""Paid steps, through the real passes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from core.model.content import Content
from core.model.failures import Transient
from creator.pipeline import Job, StepResult
from sheetcast.running import passes
from tests.support.project import Crash, Inline, topics


class Studio:
    """Writes a script of two scenes, and voices each. `paid` lists the calls."""

    def __init__(self):
        self.paid, self.heard, self.then = [], [], lambda: None

    def __call__(self, job):
        def write(step):
            self.paid.append("script")
            scenes = (job.previous("script")[0], job.feedback) if job.feedback else ("One", "Two")
            return StepResult(scenes, used="812 tokens")

        script = job.step("script", [job.content.topic, job.redos], write).data
        self.heard = [job.step("voice", line, self.voice(line)).file.read_text() for line in script]
        self.then()

    def voice(self, line):
        def run(step):
            self.paid.append(line)
            (step.folder / "voice.wav").write_text(line)
            return StepResult(file=step.folder / "voice.wav")

        return run


def fail():
    raise Transient("The encoder broke.")


@pytest.fixture
def studio():
    return Studio()


@pytest.fixture
def project(start, studio):
    project = start(topics("Moss", comment=[""]))
    project.renderer.during = studio
    return project


def redo(project, feedback):
    with project.worker() as app:
        app.ledger.handover.redo(app.ledger.topics.get("t1"), feedback)


def test_retries_an_edited_comment_and_a_sweep_pay_for_nothing_again(project, studio):
    studio.then = fail
    project.create()
    project.type("Moss", "comment", "Why did it fail?")
    project.clock.time = project.clock.now().replace(year=2200)
    project.publish()
    studio.then = lambda: None

    assert project.cycle().public() == ["Moss"]
    assert (studio.paid, studio.heard) == (["script", "One", "Two"], ["One", "Two"])
    with project.worker() as app:
        assert sum("812 tokens" in event.summary for event in app.ledger.history.of("t1")) == 1


def test_a_step_whose_file_is_gone_is_run_again(project, studio):
    studio.then = fail
    project.create()
    next(path for path in (project.folder / "media").glob("*.wav") if path.read_text() == "Two").unlink()
    project.create()

    assert studio.paid == ["script", "One", "Two", "Two"]


def test_a_plain_redo_asks_afresh(project, studio):
    project.create()
    project.type("Moss", "status", "redo")
    project.create(), project.create()

    assert studio.paid == ["script", "One", "Two"] * 2


def test_a_redo_with_feedback_revises_the_last_take_and_pays_only_for_what_changed(project, studio):
    project.create()
    redo(project, "Three")
    studio.then = fail
    project.create(), project.create()

    assert (studio.paid[3:], studio.heard) == (["script", "Three"], ["One", "Three"])


def test_after_a_crash_a_remote_job_is_polled_and_not_paid_for_again(project):
    found = []

    def start_and_die(step):
        step.checkpoint(remote_job="job-7")
        raise Crash

    project.renderer.during = lambda job: job.step("render", 1, start_and_die)
    with project.crashing() as app:
        passes.create(app, pool=Inline())
    project.renderer.during = lambda job: job.step("render", 1, lambda s: StepResult(found.append(s.record))).data

    assert project.cycle().public() == ["Moss"]
    assert [record.remote_job for record in found] == ["job-7"]


@pytest.mark.parametrize("ledger", [True, False])
def test_threads_that_ask_for_the_same_step_pay_once(project, studio, tmp_path, ledger):
    def speak(job):
        with ThreadPoolExecutor(4) as pool:
            results = pool.map(lambda line: job.step("voice", line, studio.voice(line)), "AABBCCAA")
            studio.heard = [result.file.read_text() for result in results]

    project.renderer.during = speak
    project.create() if ledger else speak(Job("preview", Content("Moss"), tmp_path / "out.mp4"))

    assert (sorted(studio.paid), studio.heard) == (list("ABC"), list("AABBCCAA"))


def test_the_media_is_recorded_with_its_duration_and_shape(project):
    project.create()

    with project.worker() as app:
        media = app.ledger.topics.get("t1").render.media
    assert (media.duration, media.width, media.height) == (1.0, 16, 16)
