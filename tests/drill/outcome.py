"""What must hold once the faults have stopped: each row is finished, or a person can tell why not."""

import json
from collections import Counter
from datetime import datetime, timedelta

from tests.drill.meaning import Wish
from tests.drill.messages import IS_REWORDED, IS_UPDATE_OF_REWORDED, is_about_the_render_limit
from tests.drill.tally import BREACH, LOSS

_EARLY = timedelta(minutes=10)
"""A release this long before a slot fills it."""


class Outcome:
    def __init__(self, world):
        self._world, self._sheet, self._judge = world, world.sheet, world.judge
        self.had_faults, self.calm_since = False, None
        self._out_before, self._foretold = set(), None

    def unfinished(self):
        return [row for row in self._sheet.rows() if not self._is_finished(row)]

    def told_of(self, row):
        names = [words for words, topic in self._sheet.by_words.items() if topic is row.topic]
        return [text for text in self._world.messages() if any(name in text for name in names)]

    def is_a_persons(self, row):
        return bool(self._cause(row) and self._is_explained(row))

    def judge_what_is_left(self):
        """Returns how many items wait for a person, by cause."""
        left = Counter()
        self._judge.check_rows()
        for row in self.unfinished():
            topic, cause = row.topic, self._cause(row)
            awaits_approval = not row.said().approved and row["status"] in ("", "unused", "claimed")
            if cause == "series" or awaits_approval or self._waits_for_room(row):
                continue
            if not self._is_explained(row):
                lost = topic.wish is Wish.GO and not self._judge.is_out(topic, row.said())
                self._judge.find(LOSS if lost else BREACH, f"stuck, and nothing says why: {row}")
            elif not cause:
                self._judge.find(BREACH, f"held after ordinary work: {row}")
            elif not self.told_of(row) and cause != "accident":
                self._judge.find(BREACH, f"stuck, and nobody was told: {row}")
            else:
                waiting = [p for p in self._judge.platforms_of(row.said()) if (p, topic) not in self._judge.released]
                left[cause] += len(waiting) if topic.wish is Wish.GO and not topic.done else 0
        return +left

    def judge_the_end(self):
        self._judge.check_rows()
        for row in self.unfinished():
            kind = LOSS if row.topic.wish is Wish.GO and not self._judge.is_out(row.topic, row.said()) else BREACH
            self._judge.find(kind, f"stuck, though a person did all that was asked: {row}")
        for (platform, topic), sent in self._judge.released.items():
            row, is_plain = self._sheet.row_of(topic), not (topic.causes or self._judge.ledger_replaced)
            is_asked = platform == "youtube" and is_plain and row and topic.updated_title == row["title"] != ""
            if is_asked and self._world.platforms.video(sent.id).title != row["title"]:
                self._judge.find(BREACH, f"the update of {topic} was dropped: {row}")

    def expect(self, calendar):
        """Before an undisturbed round that follows another: what must go out in it, by lane."""
        world, now, expected = self._world, self._world.clock.now(), {}
        self._out_before = set(self._judge.released)
        self._foretold = json.loads(calendar) if calendar else None
        rows = [row for row in self.unfinished() if row.topic.wish is Wish.GO]
        if not all(map(self._is_plain, rows)) or any(topic.causes for topic in self._sheet.topics):
            self._foretold = None
            return {}
        for name, lane in world.lanes.items():
            waiting = [
                row.topic
                for row in rows
                if name in row.said().lanes(world.default_lanes)
                and not world.leader_of(name, row.said())
                and (lane.platform, row.topic) not in self._judge.released
                and not row.topic.done
            ]
            if lane.slots and not lane.max_per_day and lane.slots.due(now, world.zone) == now:
                expected[name] = waiting[:1]
        return expected

    def judge_the_round(self, expected):
        world, now = self._world, self._world.clock.now()
        new = [item for item in self._judge.released if item not in self._out_before]
        for name, topics in expected.items():
            platform = world.lanes[name].platform
            # A slow lane's rows are rendered first, so with several the first in line may have no render yet.
            if topics and (platform, topics[0]) not in new and (len(world.lanes) == 1 or not new):
                self._judge.find(BREACH, f"{topics[0]} was first in line on {name}, and missed its slot: {new}")
        for name in (name for name, lane in world.lanes.items() if lane.follows):
            self._judge_the_follower(name, new)
        for entry in self._foretold or ():
            lane = world.lanes[entry["lane"]]
            is_now = entry["at"] and lane.slots and abs(now - datetime.fromisoformat(entry["at"])) <= _EARLY
            if (
                is_now
                and entry["state"] == "ready"
                and (lane.platform, self._sheet.by_words[entry["topic"]]) not in new
            ):
                self._judge.find(BREACH, f"the calendar promised {entry}, and these went out: {new}")

    def _judge_the_follower(self, name, new):
        """A backlog goes one post at a time, and with none a video follows its leader's in the same pass."""
        world, lane = self._world, self._world.lanes[name]
        led = {row.topic: row for row in self._sheet.rows() if world.leader_of(name, row.said())}
        leader = world.lanes[lane.follows].platform
        backlog = {t for t in led if (leader, t) in self._out_before and (lane.platform, t) not in self._out_before}
        if sum((lane.platform, topic) in new for topic in backlog) > 1:
            self._judge.find(BREACH, f"{name} caught up all at once: {new}")
        is_free = not (backlog or lane.max_per_day or any(topic.causes for topic in self._sheet.topics))
        for topic, row in led.items() if is_free else ():
            is_left_behind = (leader, topic) in new and (lane.platform, topic) not in self._judge.released
            if is_left_behind and not row.note:
                self._judge.find(BREACH, f"{topic} went out on {leader}, and {name} did not follow")

    def _waits_for_room(self, row):
        """Say whether the row is unrendered because twice `buffer` videos are not out, and a person knows that."""
        if row["status"] not in ("", "unused") or row.topic.wish is not Wish.GO:
            return False
        others = [other for other in self.unfinished() if other.topic is not row.topic and other["status"] != "failed"]
        # After a rebuild, any row that says claimed may have a video.
        with_a_video = [other for other in others if other.topic.cuts or other["status"] == "claimed"]
        is_full = len(with_a_video) >= 2 * self._world.scene.buffer
        return is_full and any(map(is_about_the_render_limit, self._world.messages()))

    def _is_plain(self, row):
        said = row.said()
        return said.approved and not (row.note or said["publish_at"] or said["series"] or self._cause(row))

    def _is_finished(self, row):
        topic, status = row.topic, row["status"]
        if row.is_in_question:
            return False
        if topic.wish is Wish.GO:
            return status == "used" and "being sent" not in row.note and self._judge.is_out(topic, row.said())
        is_out = topic.wish is Wish.BY_HAND or self._judge.is_out(topic, row.said())
        return status == "used" if is_out and status != "hold" else status == "hold" and topic.wish is Wish.HOLD

    def _is_explained(self, row):
        in_an_accident = "accident" in row.topic.causes
        if in_an_accident and (row["status"] == "hold" or any("header" in text for text in self._world.messages())):
            return True
        return bool(row.note or self.told_of(row))

    def _cause(self, row):
        """Why the row may be waiting, going by what has happened to it. None after ordinary work alone."""
        world, topic, said = self._world, row.topic, row.said()
        date, cuts = said.date(world.zone), topic.cuts
        unfinished_parts = (other for other in self.unfinished() if other["series"] and other.topic is not topic)
        # A used part with other words may be a new part, until somebody answers its note.
        parts = (other for other in self._sheet.rows() if other["series"])
        held_parts = (other for other in parts if other.topic.wish is Wish.HOLD or IS_REWORDED in other.note)
        is_limited = any(lane.max_per_day for lane in world.lanes.values())
        causes = {
            "accident": "accident" in topic.causes,
            "typing that looks like a slip": row.is_in_question and self._judge.typing_looks_like_a_slip,
            "uncertain": self.had_faults and any("resolve" in text for text in self.told_of(row)),
            "a release landed late": self.had_faults and "An earlier take" in row.note,
            "rejected": "rejected" in topic.causes,
            "the lane can't take it": "Change the video" in row.note and topic.is_too_small,
            "render failed": "render failed" in topic.causes and row["status"] == "failed",
            "killed three times": self.had_faults and "was killed while it rendered" in row.note,
            "changed after the render": any(cut.made_from != said.made_from for cut in cuts) and "keep" in row.note,
            "reworded as it went out": row["topic"] != topic.name and IS_REWORDED in row.note,
            "reworded when it was out on some lanes": row["topic"] != topic.name and "still that video" in row.note,
            "reworded and updated at once": row["topic"] != topic.name and IS_UPDATE_OF_REWORDED in row.note,
            "time passed": date
            and "publish_at" in row.note
            and (date <= self.calm_since or not said.approved or said["series"] or is_limited or topic.causes),
            "not approved": not said.approved,
            "series": said["series"] and "series" in row.note and (any(unfinished_parts) or any(held_parts)),
        }
        return next((cause for cause, found in causes.items() if found), None)
