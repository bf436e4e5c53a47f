"""View counts, `update` and take-downs."""

import pytest

from core.model.posted import Counts
from publisher.context import ref_of
from tests.fakes.cloud import Reply
from tests.publisher.scenes import lose_ledger, rebuild
from tests.support.social import KINDS


def counts(project, *row_ids):
    with project.worker() as app:
        refs = [ref_of(app.ledger.memos.binding(), intent) for intent in app.ledger.intents.of(row_ids)]
        return list(app.lane(None).adapter.counts(refs).values())


def update(project, **cells):
    for column, text in (cells | {"status": "update"}).items():
        project.type("Moss", column, text)
    project.publish()
    assert project.status("Moss") == "used"


@pytest.mark.parametrize(("kind", "platform"), [*((kind, None) for kind in KINDS), ("postiz", "facebook")])
def test_views_are_counted(social, kind, platform):
    project, _ = social(kind, platform=platform)
    project.publish()
    assert counts(project, "t1") == [Counts(7, 2, 1)]


def test_one_post_that_cannot_be_counted_stops_no_other(social):
    project, _ = social("instagram", "Moss", "Fern")
    project.publish()
    project.cloud.fail("instagram.counts", Reply(400, "100/33"))
    assert counts(project, "t1", "t2") == [Counts(7, 2, 1)]


def test_update_changes_the_text_where_the_service_can(social):
    project, service = social("upload-post", platform="linkedin", description=[""], tags=["green"])
    project.publish()
    update(project, description="Soft.")
    assert [post.text for post in service.jobs] == ["Moss\n\nSoft.\n\n#green"]


def test_an_update_of_a_post_whose_render_is_not_on_record_keeps_its_first_line(social):
    project, service = social("upload-post", platform="linkedin", description=[""])
    project.cloud.fail("upload-post.status", Reply(503), times=None)
    project.cycle()
    project.cloud.heal()
    lose_ledger(project)
    rebuild(project)
    update(project.cycle(2), description="Soft.")
    assert [post.text for post in service.jobs] == ["Moss\n\nSoft."]


@pytest.mark.parametrize("kind", KINDS)
def test_update_says_what_to_change_by_hand_and_by_default_deletes_nothing(social, kind):
    project, service = social(kind, caption=["Mos"], privacy=[""])
    project.publish()
    update(project, caption="Moss", privacy="private")
    assert [post.text for post in service.posts] == ["Mos"]
    assert "by hand: caption, privacy" in project.row("Moss")["note"]


@pytest.mark.parametrize(("kind", "platform"), [("upload-post", "x"), ("instagram", "instagram")])
def test_a_take_down_deletes_where_that_is_allowed_and_cannot_be_undone(social, kind, platform):
    project, service = social(kind, platform=platform, privacy=[""], lane={"may_delete": True})
    project.publish()
    update(project, privacy="public")
    assert len(service.posts) == 1
    update(project, privacy="private")
    assert (service.posts, project.row("Moss")["note"]) == ([], "")
    update(project, privacy="public")
    assert (len(service.jobs), "can't be brought back" in project.row("Moss")["note"]) == (1, True)


def test_a_post_that_upload_post_could_delete_stays_without_may_delete(social):
    project, service = social("upload-post", platform="x", privacy=[""])
    project.publish()
    update(project, privacy="private")
    assert len(service.posts) == 1 and "by hand: privacy" in project.row("Moss")["note"]


def test_update_changes_the_text_on_facebook(social):
    page = {"options": {"facebook_page_id": "7"}}
    project, service = social("upload-post", platform="facebook", caption=["Mos"], lane=page)
    project.publish()
    update(project, caption="Moss")
    assert [post.text for post in service.jobs] == ["Moss"]
