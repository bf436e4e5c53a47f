"""The weekly watch and the heartbeat."""

import json

import pytest
import requests
import responses

from core.model.failures import NeedsPerson
from tests.fakes.cloud import Drop, Reply
from tests.publisher.scenes import lose_ledger, rebuild
from tests.support.project import Project, topics

HEARTBEAT = "http://127.0.0.1:1/ping/s3cret"


def test_a_report_missed_while_the_machine_was_off_is_sent_once(start):
    project, counts = start(topics()), []
    project.clock.go_to(10)
    for days in (0, 6, 17, 0, 4, 1):
        project.clock.advance(days=days)
        project.watch(only_if_due=True)
        counts.append(len(project.told("Weekly report")))
    assert counts == [0, 0, 1, 1, 1, 2]


def test_a_claim_set_by_hand_is_as_old_as_its_first_sighting(start):
    project = start(topics("Moss"))
    project.clock.advance(days=30)
    project.type("Moss", "status", "claimed")
    assert not project.watch().trouble
    project.clock.advance(days=3)
    assert project.watch().trouble and project.told("Moss (row 2), for 3 days")


def test_the_report_lists_what_is_uncertain_held_or_gone(start):
    project = start(topics("Moss", "Fern", "Ivy"))
    project.create(limit=1)
    project.publish()
    project.channel.remove(project.channel.videos[0])
    project.create()
    project.type("Ivy", "status", "hold")
    project.cloud.fail("upload.chunk", Drop())
    project.cloud.fail("upload.ask", Reply(404), times=None)
    project.publish()
    assert project.watch().trouble
    sections = project.told("week's chores")[0].split("\n\n")
    for title, name in (("Needs a person", "Fern"), ("can't go out", "Ivy"), ("missing", "Moss")):
        assert any(title in section and name in section for section in sections)


def test_the_report_lists_all_that_status_says_needs_a_person(serve):
    copy = {"kind": "folder", "slots": "asap", "approval": True}
    project = serve(topics("Moss"), lanes={"copy": copy}, default_lanes=["main", "copy"])
    project.cloud.fail("videos.insert", Reply(400, "invalidVideoMetadata"))
    needs = json.loads(project.cycle().run("status", "--json").out)["needs_a_person"]
    report = project.run("watch").out
    assert "invalidVideoMetadata" in report and all(need[:100] in report for need in needs)


def test_a_report_goes_out_when_the_audit_cannot_run(start):
    project = start(topics())
    project.cloud.fail("youtube", Reply(503), times=None)
    assert project.watch().trouble and project.told("audit of main could not run")


@responses.activate
def test_the_heartbeat_follows_each_pass_that_ran_and_reached_a_person(serve):
    ping = responses.get(HEARTBEAT)
    project = serve(topics("Moss"), watch={"heartbeat": HEARTBEAT})
    project.cycle()
    assert ping.call_count == 2
    project.cloud.fail("telegram", Reply(502))
    project.watch()
    project.cloud.fail("sheets", Reply(403), times=None)
    with pytest.raises(NeedsPerson):
        project.publish()
    assert ping.call_count == 2


@responses.activate
def test_a_heartbeat_that_fails_stops_nothing_and_keeps_its_address_secret(start, caplog):
    responses.get(HEARTBEAT, body=requests.ConnectionError(HEARTBEAT))
    assert start(topics("Moss"), watch={"heartbeat": HEARTBEAT}).cycle().public() == ["Moss"]
    assert "heartbeat" in caplog.text and "s3cret" not in caplog.text


def test_the_report_has_a_line_for_each_video_and_totals_beside_last_weeks(start):
    def report(**views):
        for video in project.channel.videos:
            video.statistics = {"viewCount": str(views[video.title])}
        project.clock.advance(days=6)
        project.watch()
        project.clock.advance(days=1)
        return project.told("Weekly report")[-1]

    project = start(topics("Ivy"), lanes={"site": {"kind": "folder", "follows": "main"}}).cycle()
    report(Ivy=97)
    project.tab.append(["t2", "Fern", "unused"], ["t3", "Moss", "unused"], ["t4", "Cacti", "claimed"])
    project.cycle()
    assert report(Ivy=5000, Moss=4321, Fern=1).splitlines() == [
        "Weekly report: Sun 10 Jan to Sun 17 Jan",
        "2 videos went out.",
        "",
        "YouTube: 2 videos, 4,322 views (last week: 97 views)",
        "site: 2 videos",
        "",
        "Moss · Mon 11 Jan · 4,321 views",
        "Fern · Mon 11 Jan · 1 view",
    ]
    assert "Cacti" in project.told("week's chores")[-1]
    assert any(4321 in line for line in project.book.tab("Published").grid)


def test_a_rendered_row_that_was_deleted_is_mentioned_once_and_is_nothing_amiss(start):
    project = start(topics("Moss"), lane={"slots": ["20:00"]}).cycle()
    project.tab.delete_row(2)
    assert not project.watch().trouble and not project.watch().trouble
    (chores,) = project.told("week's chores")
    assert "Deleted from the sheet" in chores and "- Moss" in chores


def test_the_report_recalls_a_held_row_and_an_endless_pause(serve):
    project = serve(topics("Clay > sand"))
    project.run("pause")
    said = project.run("watch").out
    assert "Clay > sand (row 2" in said and "/resume" in said and "amiss" not in said


def test_the_report_recalls_a_planned_pause_only_once_it_has_begun(serve):
    project = serve(topics())
    project.ask("/pause from 24 January")
    assert "Still paused" not in project.run("watch").out
    project.clock.advance(days=21)
    assert "Still paused" in project.run("watch").out


def test_a_clock_that_was_ahead_does_not_silence_the_report(start):
    project = start(topics())
    project.clock.advance(days=400)
    project.watch(only_if_due=True)
    project.clock.advance(days=-400)
    project.watch(only_if_due=True)
    assert len(project.told("Weekly report")) == 1


def test_the_rows_under_each_unknown_status_are_counted_and_are_nothing_amiss(start):
    statuses = ["draft", "For publishing", "for  publishing", "hold", "Hold.", "used", ""]
    project = start([["topic", "status"], *([f"Topic {n}", status] for n, status in enumerate(statuses))])
    assert not project.watch().trouble
    (section,) = (part for part in project.told("week's chores")[0].split("\n\n") if "know the word" in part)
    assert section.splitlines()[1:] == ['- "For publishing": 2 rows', '- "draft": 1 row']


@pytest.mark.parametrize(("title", "is_out"), [("Why moss has no roots", False), (" MOSS", False), ("Moss", True)])
def test_a_new_video_with_a_rows_title_is_amiss_until_its_link_is_pasted(start, title, is_out):
    project = start(topics("Moss", title=["Why moss has no roots"]))
    project.cycle(int(is_out))
    video = project.channel.add_video(title.strip(), "By another tool")
    assert project.watch().trouble and project.watch().trouble
    assert len(project.told("has a row's title")) == 2 and bool(project.told("Ours is out too")) == is_out
    project.type("Moss", "url", f"{project.row('Moss')['url']} https://youtu.be/{video.id}")
    assert not project.cycle().watch().trouble
    assert len(project.uploaded()) == 1 + is_out and project.status("Moss") == "used"


def test_a_video_from_before_the_setup_or_with_another_title_is_nothing_amiss(tmp_path):
    project = Project(tmp_path, topics("Moss"))
    project.channel.add_video("Moss")
    project.clock.advance(days=1)
    project.set_up().channel.add_video("Our stall at the fair")
    assert not project.watch().trouble


def test_a_rebuilt_ledger_counts_from_our_first_video(start):
    project = start(topics("Moss")).cycle()
    project.clock.advance(days=1)
    project.channel.add_video("Moss", "By another tool")
    project.clock.advance(days=1)
    lose_ledger(project)
    rebuild(project)
    assert project.watch().trouble and project.told("has a row's title")
