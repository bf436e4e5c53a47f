"""Comparing the channel with the ledger, and fixing what a person confirms."""

import json

import pytest

from sheetcast.commands import repair as repair_commands
from tests.publisher.scenes import die_at, link, publish_at, video
from tests.support.project import topics


def fixing(app, *, retitle=False, yes=True):
    return repair_commands.audit(app, None, as_json=False, fix=True, retitle=retitle, yes=yes)


def fix(project, **options):
    with project.worker() as app:
        return fixing(app, **options)


@pytest.fixture
def audit(capsys):
    """The exit code, and the ids under each heading that has any."""

    def run(project):
        capsys.readouterr()
        with project.worker() as app:
            code = repair_commands.audit(app, None, as_json=True, fix=False, retitle=False, yes=False)
        found = json.loads(capsys.readouterr().out)["main"]
        lists = {name: items for name, items in found.items() if isinstance(items, list) and items}
        return code, {
            name: [each.get("id") or (each["keep"], each["extra"]) for each in items] for name, items in lists.items()
        }

    return run


def test_missing_private_drifted_and_unknown_videos_are_listed(start, audit):
    project = start(topics(*"ABCD")).cycle(2)
    assert audit(project) == (0, {})
    _, b, c, d = project.channel.videos
    b.privacy, c.snippet["title"] = "private", "Renamed"
    stranger = project.channel.add_video("Stranger")
    remarks = {"private": [b.id], "drifted": [c.id], "unknown": [stranger.id]}
    assert audit(project) == (0, remarks)
    project.channel.remove(d)
    assert audit(project) == (1, remarks | {"missing": [d.id]})


def test_a_video_that_the_listing_leaves_out_is_not_called_missing(start, audit):
    project = start(topics("A"))
    project.cloud.youtube.listing_lags = True
    assert audit(project.cycle()) == (0, {})


def test_duplicates_are_found_across_pages_and_the_merely_similar_are_not(start, audit):
    project = start(topics("A")).cycle()
    ours, add = video(project, "A"), project.channel.add_video
    old = add("Twin", "same")
    for number in range(110):
        add("Twin", f"same {number}")
    twin, marked = add("Twin", "same"), add("Another name", tags=ours.snippet["tags"])
    code, found = audit(project)
    assert (code, set(found["duplicates"])) == (1, {(old.id, twin.id), (ours.id, marked.id)})


def test_a_staged_upload_set_aside_by_redo_is_no_duplicate(start, audit):
    project = start(topics("A"), lane={"slots": ["09:00"], "stage_ahead": "2h"}).cycle()
    project.type("A", "status", "redo")
    project.cycle(2)
    publish_at(project, 9)
    assert (project.uploaded(), audit(project)) == (["A", "A"], (0, {}))


@pytest.mark.parametrize(("retitle", "after"), [(False, ("A", "private")), (True, ("[duplicate] A", "public"))])
def test_a_fix_waits_for_confirmation_and_changes_only_the_newer(start, audit, retitle, after):
    project = start(topics("A")).cycle()
    ours = video(project, "A")
    copy = project.channel.add_video("A", tags=ours.snippet["tags"])
    assert fix(project, retitle=retitle, yes=False) == 1
    assert project.public() == ["A", "A"]
    assert fix(project, retitle=retitle) == 0
    assert [(each.title, each.privacy) for each in (ours, copy)] == [("A", "public"), after]
    assert (audit(project), project.row("A")["url"]) == ((0, {}), link(ours))
    copy.privacy, copy.snippet["title"] = "public", "A"
    assert audit(project)[0] == 1


def test_the_only_public_copy_is_never_the_one_hidden(start):
    project = start(topics("A"))
    project.channel.add_video("A", privacy="private")
    fix(project.cycle())
    assert project.public() == ["A"]


@pytest.mark.parametrize("crash", [None, "before", "after"])
def test_when_our_own_video_is_hidden_the_row_links_to_the_one_kept(start, audit, crash):
    project = start(topics("A"))
    older = project.channel.add_video("A")
    project.cycle()
    if crash:
        die_at(project, "videos.update", crash, doing=fixing)
        project.publish()
    fix(project)
    assert [each.privacy for each in project.channel.videos] == ["public", "private"]
    assert (project.status("A"), project.row("A")["url"]) == ("used", link(older))
    assert audit(project.cycle()) == (0, {})
    project.channel.remove(older)
    assert audit(project) == (1, {"missing": [older.id]})


def test_a_staged_duplicate_that_is_fixed_does_not_go_out_in_its_slot(start):
    project = start(topics("A"), lane={"slots": ["09:00"], "stage_ahead": "2h"})
    project.channel.add_video("A")
    fix(project.cycle())
    publish_at(project, 9)
    assert (project.public(), project.status("A")) == (["A"], "failed")
