"""Crashing the Creator at each point while it takes in a feed, a Drive folder or ideas."""

from collections import Counter
from contextlib import ExitStack
from itertools import count
from unittest.mock import patch

from tests.drill.meaning import Wish
from tests.drill.sweep import crash_at
from tests.drill.tally import BREACH, DUPLICATE, LOSS, Tally
from tests.drill.timetable import Lane, Slots
from tests.drill.world import Scene, world_on
from tests.fakes.feed import Feed
from tests.fakes.narration import completion

KINDS = ("feed", "folder", "ideas")
_SCENE = Scene([["row_id", "topic", "status", "file", "source"]], {"folder": Lane("folder", Slots())})
_TOPICS = ("Moss", "Ferns")


def sweep_source(bench, kind, *, only_after_changes=False):
    """Yield a tally for each crash."""
    for number in count():
        with world_on(bench, _SCENE) as world, ExitStack() as stack:
            source = _Source(world, kind, stack)
            died_at = crash_at(world, number, only_after_changes)
            world.run("create")
            if not died_at:
                return
            source.expect_each_row_once()
        service, place = died_at[0]
        findings = [(sort, f"{kind}: died {place} (point {number}): {what}") for sort, what in world.judge.findings]
        yield Tally(1, 0, Counter(), Counter([f"crash ({service})"]), findings)


class _Source:
    """A source that holds two items, and what must be true of them after a crash."""

    def __init__(self, world, kind, stack):
        self._world, self._kind = world, kind
        self._paid = 0
        self._feed, drive = Feed(), world.cloud.drive
        folder = drive.add_folder("Finished")
        for topic in _TOPICS:
            world.sheet.new_topic(topic, Wish.HOLD)
            self._feed.add(topic)
            drive.add(f"{topic}.mp4", b"video", parent=folder)
        tables = {
            "feed": self._feed.source(existing=True),
            "folder": {
                "kind": "folder",
                "path": f"https://drive.google.com/drive/folders/{folder.id}",
                "existing": True,
            },
            "ideas": {"kind": "ideas", "brief": "Plants"},
        }
        writer = {"url": "https://writer.example/v1", "model": "model"}
        world.configure(sources={kind: tables[kind]}, creator={"writer": writer})
        vars(world).pop("_settings")
        stack.enter_context(patch("creator.sources.feed._download", lambda *_: (self._feed.xml(), "")))
        stack.enter_context(patch("creator.writer.chat.ChatModel._post", self._write))

    def _write(self, *_):
        self._world.point("writer", "pay", "before")
        self._paid += 1
        self._world.point("writer", "pay", "after")
        return completion({"topics": _TOPICS})

    def _rows(self):
        return Counter(row["topic"] for row in self._world.sheet.rows())

    def expect_each_row_once(self):
        world, judge = self._world, self._world.judge
        were_stored = self._are_ideas_stored()
        world.clock.advance(minutes=10)
        world.run("create")
        if self._paid > 1:
            judge.find(DUPLICATE, "the writer was paid twice in a day")
        if self._kind == "ideas" and not were_stored:
            world.clock.advance(days=1)  # A request that was cut off counts as that day's.
            world.run("create")
        for topic in _TOPICS:
            if self._rows()[topic] != 1:
                judge.find(DUPLICATE if self._rows()[topic] else LOSS, f"{topic} has {self._rows()[topic]} rows")
            if not any(topic in text for text in world.messages()):
                judge.find(LOSS, f"nobody was told of {topic}")
        for row in world.sheet.rows():
            if row["status"] != "hold" or row.note:
                judge.find(BREACH, f"a new row reads {row}")
            world.sheet.delete(row)
        world.run("create")
        if self._rows():
            judge.find(DUPLICATE, "a deleted row came back")

    def _are_ideas_stored(self):
        ledger = self._world.ledger()
        self._world.bench.spare_ledgers.append(ledger)
        return bool(ledger.source_items.every_topic())
