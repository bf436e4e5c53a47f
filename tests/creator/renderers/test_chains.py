from hashlib import sha256

import pytest

from core.model.columns import Column
from core.model.failures import Misconfigured, NeedsPerson, Transient
from creator.pipeline import hash_of
from tests.fakes.jobs import KEY_HEADERS
from tests.support.project import Project, topics

PICTURE = {"name": "picture", "start": "/fal-ai/flux", "body": {"prompt": "${topic}"}, "file": "images[0].url"}


def fal(name, **body):
    return {"name": name, "start": f"/fal-ai/{name}", "body": body}


def at_kie(jobs, **given):
    return jobs.table("kie", name="clip", body={"model": "kling", "input": given or {"url": "${steps.picture}"}})


@pytest.fixture
def chain(tmp_path, jobs):
    """Make a project with one row, whose steps are at fal unless they say otherwise."""

    def make(*steps, **table):
        project = Project(tmp_path, topics("Moss"))
        project.table["creator"] = {"renderer": "http", "http": jobs.table("fal", steps=list(steps)) | table}
        project.renderer = None
        return project

    return make


def came_out(project, jobs):
    return [video.sha256 for video in project.channel.videos] == [sha256(jobs.file_of(jobs.jobs[-1])).hexdigest()]


@pytest.mark.parametrize("service", ["kie", "piapi", "heygen"])
def test_a_preset_needs_only_its_body(bench, jobs, service):
    table = {"renderer": "http", "http": jobs.table(service, body={"model": "kling", "text": "${topic}"})}
    assert bench.render(table).file.read_bytes() == jobs.file_of(jobs.jobs[0])
    assert jobs.jobs[0].body == {"model": "kling", "text": "Moss"}
    jobs.failing = {"kling"}
    with pytest.raises(Transient, match="The model gave up"):
        bench.render(table)


@pytest.mark.parametrize(
    ("code", "failure"), [(402, NeedsPerson), (433, NeedsPerson), (455, Transient), (501, Transient)]
)
def test_a_start_that_is_refused_under_http_200_is_not_counted_as_paid(bench, jobs, code, failure):
    table = {"renderer": "http", "http": jobs.table("kie", body={"model": "kling"})}
    jobs.hook = lambda method, path: (200, {"code": code, "msg": "Not now", "data": None})
    for _ in range(3):
        with pytest.raises(failure, match="Not now"):
            bench.render(table)
    jobs.hook = lambda method, path: None
    assert bench.render(table).file.exists()


def test_a_lone_job_keeps_the_key_that_it_was_always_stored_under(bench, jobs):
    bench.render({"renderer": "http", "http": jobs.table("fal", start="/fal-ai/veo")})
    assert list(bench.steps) == [("render", hash_of([f"{jobs.url}/fal", "/fal-ai/veo", {"prompt": "Moss"}, 0]))]
    assert hash_of(["a", {"z": 1, "b": "é"}]) == sha256(b'["a", {"b": "\\u00e9", "z": 1}]').hexdigest()


def test_a_link_goes_from_one_service_to_another_and_each_key_stays_home(chain, jobs):
    project = chain(PICTURE, at_kie(jobs)).set_up().cycle()
    picture, clip = jobs.jobs
    assert clip.inputs == [picture] and came_out(project, jobs)
    for _, path, headers in jobs.seen:
        assert headers["Authorization"] == KEY_HEADERS[path.split("/")[1]][1]
    assert not any(path.endswith(".png") for _, path, _ in jobs.seen)


def test_a_later_step_that_fails_pays_for_no_earlier_one_again(chain, jobs):
    jobs.failing = {"kling"}
    project = chain(PICTURE, at_kie(jobs)).set_up().cycle()
    assert project.told("The model gave up")
    jobs.failing = set()
    assert came_out(project.cycle(), jobs) and jobs.models() == ["fal-ai/flux", "kling", "kling", "kling"]


def test_a_first_step_that_is_paid_for_in_an_outage_of_a_later_one_is_used_afterwards(chain, jobs):
    jobs.failing = {"kling"}
    project = chain(PICTURE, at_kie(jobs)).set_up()
    project.configure(creator={"tries": 1})
    for name in "ABCDE":
        project.tab.append([name, name, "unused"])
    for _ in range(4):
        project.create()
        project.clock.advance(hours=3)
    # Three rows stop the renderer, and then every second try goes to a row that has not failed.
    assert jobs.models().count("fal-ai/flux") == 5
    jobs.failing = set()
    assert len(project.cycle(2).public()) == jobs.models().count("fal-ai/flux") == 6


def test_only_an_expired_link_that_is_still_needed_is_made_again(chain, jobs):
    steps = (
        PICTURE,
        fal("dawn", url="${steps.picture}"),
        fal("dusk"),
        at_kie(jobs, urls=["${steps.dawn}", "${steps.dusk}"]),
    )
    jobs.unpaid = {"kie"}
    project = chain(*steps).set_up().cycle()
    picture, dawn, dusk = jobs.jobs
    jobs.expire(picture, dusk)
    jobs.unpaid = set()
    assert came_out(project.cycle(), jobs) and jobs.models()[3:] == ["fal-ai/dusk", "kling"]
    assert jobs.jobs[-1].inputs == [dawn, jobs.jobs[3]]


def test_a_link_that_is_made_again_outdates_no_step_that_has_used_it(chain, jobs):
    jobs.unpaid = {"kie"}
    project = chain(PICTURE, fal("dawn", url="${steps.picture}"), at_kie(jobs, urls="${steps.picture} ${steps.dawn}"))
    project.set_up().cycle()
    jobs.expire(jobs.jobs[0])
    project.cycle()
    jobs.unpaid = set()
    assert came_out(project.cycle(), jobs) and jobs.models() == ["fal-ai/flux", "fal-ai/dawn", "fal-ai/flux", "kling"]


def test_a_link_that_expires_as_it_is_passed_on_fails_no_row(chain, jobs):
    jobs.hook = lambda method, path: jobs.expire() if (method, len(jobs.jobs)) == ("POST", 1) else None
    project = chain(PICTURE, fal("clip", url="${steps.picture}")).set_up().cycle()
    assert came_out(project, jobs) and jobs.models() == ["fal-ai/flux", "fal-ai/clip"] * 2


def test_links_that_keep_expiring_cost_a_bounded_amount(chain, jobs):
    jobs.unpaid = {"kie"}
    project = chain(PICTURE, at_kie(jobs)).set_up()
    for _ in range(6):
        project.create()
        jobs.expire()
    assert len(jobs.jobs) == 3 and project.status("Moss") == "unused"
    jobs.unpaid = set()
    project.type("Moss", "status", "redo")
    assert came_out(project.cycle(2), jobs)


def test_an_answer_that_came_at_once_outlives_a_failed_download(chain, jobs):
    now = {"id": "", "start": "/now/flux"}
    project = chain(PICTURE | now, fal("clip", url="${steps.picture}") | now | {"start": "/now/clip"}).set_up()
    jobs.hook = lambda method, path: (503, b"") if path.endswith(".mp4") else None
    project.create()
    jobs.hook = lambda method, path: None
    assert came_out(project.cycle(), jobs) and jobs.models() == ["now/flux", "now/clip"]


def test_a_missing_key_stops_the_chain_before_anything_is_paid(chain, jobs, monkeypatch):
    monkeypatch.delenv("KIE_KEY")
    project = chain(PICTURE, at_kie(jobs)).set_up().cycle()
    assert project.told("KIE_KEY") and not jobs.seen


def test_what_a_step_inherits(chain, jobs):
    own_address = {"name": "again", "url": f"{jobs.url}/fal", "start": "/a", "body": {"a": "${title}"}, "file": "url"}
    steps = (
        fal("merge", urls=[]) | {"headers": {"x": "1"}},
        {"name": "plain", "start": "/a/b"},
        own_address,
        at_kie(jobs, url="${steps.merge}"),
    )
    creator = chain(*steps, body={"seed": 1}, poll_every="9s", percent="done").settings().creator
    merge, plain, again, clip = creator.http.steps.values()
    assert (merge.body, plain.body) == ({"urls": []}, {"prompt": "${topic}", "seed": 1})
    assert (merge.poll, list(merge.headers)) == ("/fal-ai/merge/requests/${id}/status", ["Authorization", "x"])
    assert (again.key_env, again.headers, clip.percent, clip.poll_every.seconds) == ("FAL_KEY", {}, None, 9)
    assert creator.secret_names() == {"FAL_KEY", "KIE_KEY"} and Column.TITLE in creator.made_from().columns


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([PICTURE, {"name": "clip", "preset": "kie", "body": {}}], "the step clip .* needs a `key_env`"),
        ([fal("clip", url="${steps.picture}"), PICTURE], "no earlier step"),
        ([PICTURE, PICTURE], "`name` of its own"),
        ([PICTURE | {"fiel": "url"}], "http.steps.picture.fiel: is not a setting. Did you mean file"),
        ([fal("clip", text="${written.prompt}")], r"`prompt` in \[creator.write\]"),
        ([], "should list the jobs"),
    ],
)
def test_wrong_steps_are_explained(chain, steps, words):
    with pytest.raises(Misconfigured, match=words):
        chain(*steps).settings()
