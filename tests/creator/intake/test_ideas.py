"""The writer is asked for ideas when they are needed, and at most once a day unless a person asks."""

import json

import pytest

from tests.fakes import narration
from tests.support.project import topics

IDEAS = ["Lichen", "Cacti", "Bamboo"]


@pytest.fixture(scope="module")
def services():
    with narration.serve() as fake:
        yield fake


@pytest.fixture
def writer(services):
    services.calls.clear()
    answer(services, {"topics": IDEAS})
    return services


def answer(writer, content):
    writer.hook = lambda call: narration.completion(content)


def settings(writer, slots=("08:00",)):
    return {
        "lane": {"slots": list(slots) or "asap"},
        "creator": {"writer": {"url": f"{writer.url}/v1", "model": "model"}},
        "sources": {"ideas": {"kind": "ideas", "brief": "Odd plants"}},
    }


def listed(project):
    return [row["topic"] for row in project.rows() if row["topic"]]


def test_a_button_takes_its_idea_off_hold_once(serve, writer):
    project = serve(topics(), **settings(writer, ["20:00"])).cycle()
    (message,) = project.sent("New ideas")
    assert list(message.buttons) == IDEAS
    project.press(message, "Cacti")
    assert [project.status(idea) for idea in IDEAS] == ["hold", "unused", "hold"]
    project.type("Cacti", "status", "hold")
    project.press(message, "Cacti")
    assert project.status("Cacti") == "hold"


def test_no_more_come_while_any_is_on_hold_and_none_comes_twice(start, writer):
    project = start(topics("Moss"), **settings(writer)).cycle()
    project.channel.videos[0].statistics = {"viewCount": "120"}
    project.watch()
    project.clock.advance(days=2)
    project.create()
    assert len(writer.calls) == 1
    del project.tab.grid[2:]
    answer(writer, {"topics": ["moss!", "LICHEN", "Ivy", "ivy", 7, "..."]})
    project.create()
    assert listed(project) == ["Moss", "Ivy"]
    shown = json.loads(writer.calls[-1].asked["messages"][1]["content"])
    assert shown == {"recent_topics": [{"topic": "Moss", "views": 120}]}


def test_a_failure_counts_as_the_days_request_and_is_no_problem_once_the_queue_is_full(start, writer):
    answer(writer, "Here are some ideas!")
    project = start(topics(), **settings(writer)).cycle(2)
    assert len(writer.calls) == len(project.told("holds no topics")) == 1
    project.clock.advance(hours=25)
    assert project.create().trouble and len(writer.calls) == 2
    project.tab.grid += [["", f"Topic {number}"] for number in range(5)]
    project.clock.advance(hours=25)
    assert not project.create().trouble and len(writer.calls) == 2


def test_an_asap_lane_asks_only_on_request_and_a_request_that_comes_twice_pays_once(serve, writer):
    project = serve(topics(), **settings(writer, slots=())).cycle()
    assert writer.calls == [] and "/ideas" in project.ask("/help")
    project.telegram.say(-1001, 7, "/ideas")
    project.poll_and_crash()
    project.create()
    project.poll()
    assert listed(project.cycle()) == IDEAS and len(writer.calls) == 1
    project.ask("/ideas")
    assert project.cycle().sent("only topics that the sheet has already had")


def test_ideas_without_a_source_says_what_to_set_up(serve):
    project = serve(topics())
    assert 'kind = "ideas"' in project.ask("/ideas") and "/ideas" not in project.ask("/help")


def test_a_video_that_was_skipped_stops_no_ideas(start, writer):
    answer(writer, {"topics": ["Lichen"]})
    project = start(topics(), **settings(writer))
    project.create()
    project.type("Lichen", "status", "unused")
    project.create()
    project.type("Lichen", "status", "hold")
    answer(writer, {"topics": ["Cacti"]})
    project.clock.sleep(25 * 3600)
    project.create()
    assert project.renderer.rendered == ["Lichen"] and listed(project) == ["Lichen", "Cacti"]
