"""A feed's entries become rows once, and a feed that is broken stops nothing."""

import pytest

from core.model.failures import Misconfigured
from sheetcast.running import passes
from tests.docs.pages import CODE_BLOCK, ROOT
from tests.fakes.cloud import Drop
from tests.support.project import Crash, Project, topics

EMPTY = [["row_id", "topic", "status", "source"]]


def listed(project):
    return [row["topic"] for row in project.rows() if row["topic"]]


def test_only_new_entries_get_rows_and_the_manual_shows_their_message(serve, feed):
    feed.add("Old hedges")
    project = serve(EMPTY, sources={"news": feed.source()}).cycle()
    feed.add("Moss drinks the fog", description="<p>It is <b>soft</b>.</p>")
    feed.add("Ferns unroll")
    assert listed(project.cycle(2)) == ["Moss drinks the fog", "Ferns unroll"] and project.renderer.rendered == []
    assert project.row("Moss drinks the fog")["source"] == "https://news.example/2\nIt is soft."
    (message,) = project.sent("New in the sheet")
    assert ("text", message.text + "\n") in CODE_BLOCK.findall((ROOT / "docs/sources.md").read_text(encoding="utf-8"))


def test_a_row_does_not_return_after_a_rewording_a_new_name_or_a_new_address(start, feed):
    moss = feed.add("Moss")
    feed.add("Ferns")
    project = start(EMPTY, sources={"news": feed.source(existing=True)})
    project.create()
    del project.tab.grid[1:]
    moss["title"] = "A green carpet"
    project.table["sources"] = {"renamed": feed.source(existing=True)}
    project.create()
    feed.add("Ivy")
    project.table["sources"] = {"renamed": feed.source("/moved")}
    project.create()
    assert listed(project) == ["Ivy"]


def test_another_feed_under_the_same_name_and_with_the_same_ids_starts_afresh(start, feed):
    feed.add("Moss")
    project = start(EMPTY, sources={"news": feed.source()})
    project.create()
    feed.entries = []
    for title in ("Old cars", "Old trains"):
        feed.add(title)
    project.table["sources"] = {"news": feed.source("/other")}
    project.create()
    feed.add("New boats")
    project.create()
    assert listed(project) == ["New boats"]


def test_an_entry_whose_id_keeps_changing_gets_one_row(start, feed):
    moss = feed.add("Moss")
    project = start(EMPTY, sources={"news": feed.source(existing=True)})
    project.create()
    moss["guid"] = "another"
    project.create()
    assert listed(project) == ["Moss"]


def test_a_flood_comes_twenty_at_a_time_even_after_it_has_left_the_feed(tmp_path, ledger_url, feed):
    names = [feed.add(f"Story {number}")["title"] for number in range(25)]
    project = Project(tmp_path, EMPTY, ledger_url=ledger_url, sources={"news": feed.source(existing=True)}).set_up()
    project.create()
    assert listed(project) == names[:20]
    feed.entries = []
    project.create()
    assert listed(project) == names


def test_a_lost_reply_adds_no_second_row(start, feed):
    feed.add("Moss")
    project = start(EMPTY, sources={"news": feed.source(existing=True)})

    def lose_the_reply(call, phase):
        if phase == "after" and "insertDimension" in str(call.body):
            project.cloud.hook = None
            return Drop()
        return None

    project.cloud.hook = lose_the_reply
    project.create()
    assert project.cloud.hook is None and listed(project) == ["Moss"] and len(project.told("Moss")) == 1


@pytest.mark.parametrize("was_seen", [True, False])
def test_a_row_that_is_deleted_after_a_kill_returns_only_if_no_pass_saw_it_and_then_on_hold(start, feed, was_seen):
    feed.add("Moss")
    project = start(EMPTY, sources={"news": feed.source(existing=True)})

    def die_after_the_write(call, phase):
        if phase == "after" and "insertDimension" in str(call.body):
            raise Crash

    project.cloud.hook = die_after_the_write
    with project.crashing() as app:
        passes.create(app, None)
    if was_seen:
        project.publish()
    del project.tab.grid[1:]
    project.create()
    assert [row["status"] for row in project.rows()] == ([] if was_seen else ["hold"])
    del project.tab.grid[1:]
    assert listed(project.cycle()) == []


def test_a_broken_feed_is_told_once_and_its_problem_ends_with_it(start, feed):
    feed.add("Old hedges")
    feed.answer = (200, b"<html><body>Hello</body></html>", {})
    project = start(topics("Moss", source=[""]), sources={"news": feed.source("/feed?key=secret")}).cycle(2)
    (told,) = project.told("source")
    assert project.public() == ["Moss"] and "is no RSS or Atom feed" in told and "secret" not in told
    feed.answer = None
    assert not project.create().trouble and listed(project) == ["Moss"]


def test_a_passing_fault_is_told_only_if_it_lasts_and_ends_when_the_source_is_removed(start, feed):
    feed.answer = (503, b"", {})
    project = start(EMPTY, sources={"news": feed.source()})
    assert project.create().trouble and not project.told("503")
    assert project.create().trouble and project.told("503")
    project.table["sources"] = {}
    project.clock.advance(days=2)
    assert not project.create().trouble and len(project.told("503")) == 1


def test_a_first_reading_that_is_cut_off_does_not_count(start, feed):
    for title in ("Old hedges", "Old walls"):
        feed.add(title)
    feed.answer = (200, feed.xml().partition(b"Old hedges")[0], {})
    project = start(EMPTY, sources={"news": feed.source()})
    project.create()
    feed.answer = None
    project.create()
    assert listed(project) == []


def test_entries_wait_for_the_columns_that_setup_adds(serve, feed):
    feed.add("Moss")
    project = serve(topics(), sources={"news": feed.source(existing=True, lanes=["main"])}).cycle()
    assert listed(project) == [] and project.sent("a column headed source and lanes")
    assert "Would also add, for the sources: source, lanes." in project.run("setup", "--dry-run").out
    project.run("setup")
    assert project.cycle().row("Moss")["lanes"] == "main"
    assert "ok   source news: can be read, and holds 1 item" in project.run("doctor").out


def test_after_a_lost_ledger_no_deleted_row_returns_though_existing_is_set(serve, feed):
    for title in ("Moss", "Ferns"):
        feed.add(title)
    project = serve(EMPTY, sources={"news": feed.source(existing=True)}).cycle()
    del project.tab.grid[1]
    project.configure(ledger={"url": "sqlite:///new.db"})
    assert project.run("rebuild").code == 0
    project.create()
    feed.add("Ivy")
    assert listed(project.cycle()) == ["Ferns", "Ivy"] and project.sent("no row for 1 item of the source news")


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ({"kind": "feed", "url": "feed.xml"}, "url: should be the address"),
        ({"kind": "folder", "path": "../secrets"}, "path: should be the link"),
        ({"kind": "folder", "path": "https://example.org/videos"}, "path: should be the link"),
        ({"kind": "folder", "path": "drop", "lanes": ["mian"]}, "lanes: should list lanes from: main"),
        ({"kind": "ideas", "brief": "Plants"}, r"needs a \[creator.writer\]"),
        ({"kind": "rss"}, "should be one of: folder, feed, ideas"),
    ],
)
def test_wrong_settings_are_named(tmp_path, source, why):
    with pytest.raises(Misconfigured, match=why):
        Project(tmp_path, EMPTY, sources={"one": source}).settings()
