"""The judge of lasting trouble. It counts what is paid, sent, rendered and said, against what the manual promises."""

from collections import Counter
from datetime import timedelta

from tests.drill.meaning import Wish
from tests.drill.messages import (
    is_a_request_for_approval,
    is_a_summary,
    is_about_a_doubt,
    is_about_a_failed_render,
    is_about_a_hold,
    is_about_a_missed_slot,
    is_about_a_stalled_video,
    is_about_a_stop,
    is_about_an_approval_that_is_due,
    is_about_supply,
    is_about_the_render_limit,
    is_about_topics_that_left,
    is_reminder,
    title_of,
)
from tests.drill.outages import RENDERER, Cost, killing_topic
from tests.drill.tally import BREACH

ROWS_TO_STOP = 3
FIRST_WAIT = timedelta(minutes=5)
# The waits double "up to a few hours", which is no less than the first of these and no more than the second.
LEAST_LONGEST_WAIT, LONGEST_WAIT = timedelta(hours=2), timedelta(hours=3)
PICKUPS = 3
# One try may repeat a call that fails, and may make two kinds of call.
_CALLS_IN_A_TRY = 6
_DAY = timedelta(days=1)


class Bounds:
    """The bounds on one outage. A round is one pass of the Creator and one of the Publisher."""

    def __init__(self, world, outage, healthy_lane):
        self._world, self._outage, self._healthy_lane = world, outage, healthy_lane
        self._judge, self._clock = world.judge, world.clock
        self.tries = Counter()
        """For each topic, in how many rounds the broken service was given it."""
        self.moved_by_editors = 0
        """How many videos the editors' holds and reordering may have added to a lane."""
        self._calls = Counter()
        self._next_try_at, self._wait = None, FIRST_WAIT
        self._began_at, self._messages_before = world.clock.now(), len(world.messages())
        self._told = []
        self._out_before, self._filled_slot = set(world.judge.released), None
        if healthy_lane == "youtube" and world.lanes[healthy_lane].slots:  # The first row has gone out there.
            self._filled_slot = world.lanes[healthy_lane].slots.due(self._began_at, world.zone)

    def note_call(self, name, topic):
        if name in (self._outage.counted or [name]):
            self._calls[topic] += 1

    def judge_the_round(self, began_at):
        self._judge_the_tries(began_at)
        self._judge_the_unreleased_videos()
        self._judge_the_new_messages(began_at)
        if self._healthy_lane:
            self._judge_the_healthy_lane(began_at)
        self._calls.clear()
        self._out_before = set(self._judge.released)

    def judge_the_outage(self):
        """Judge the whole of it, just before it is mended."""
        self._judge_the_topics_used_up()
        self._judge_what_was_told()

    def _breach(self, what):
        self._judge.find(BREACH, what)

    def _failed_rows(self):
        failed = {topic for topic, tries in self.tries.items() if tries >= self._outage.tries_to_fail}
        if self._outage.tries_to_fail > 1 and self.moved_by_editors:
            # A kill is found out when its row is next in line, and an editor may have moved or held that.
            failed &= {row.topic for row in self._world.sheet.rows() if row["status"] == "failed"}
        return len(failed)

    def _judge_the_tries(self, began_at):
        had_stopped = self._failed_rows() >= ROWS_TO_STOP
        self.tries.update(self._calls.keys())
        if self._outage.cost is Cost.ONE_ROW:
            killer = killing_topic(self._world)
            # A hold that is typed just after a kill hides that kill.
            if self.tries[killer] > PICKUPS * (1 + killer.redos) + self.moved_by_editors:
                self._breach(f"{killer} got the Creator killed more than {PICKUPS} times")
        if self._outage.cost is not Cost.EACH_TRY or not self._calls:
            return
        if max(self._calls.values()) > _CALLS_IN_A_TRY:
            self._breach(f"too many calls for one row in one pass: {dict(self._calls)}")
        if had_stopped:
            self._judge_a_try_after_the_stop(began_at)
        elif self._failed_rows() > ROWS_TO_STOP:
            self._breach(f"too many tries: more than {ROWS_TO_STOP} rows failed before the stop: {dict(self.tries)}")

    def _judge_a_try_after_the_stop(self, began_at):
        if len(self._calls) > 1:
            self._breach(f"too many tries: a part that has stopped was given {[*self._calls]} in one pass")
        if self._next_try_at and self._clock.now() < self._next_try_at:
            self._breach(f"too many tries: {[*self._calls]} was tried before the wait was over")
        self._next_try_at, self._wait = began_at + self._wait, min(2 * self._wait, LEAST_LONGEST_WAIT)

    def _waiting_rows(self):
        rows = self._world.sheet.rows()
        return [row for row in rows if row.topic.wish is Wish.GO and row["status"] not in ("failed", "used")]

    def _lanes_of(self, row):
        return row.said().lanes(self._world.default_lanes)

    def _is_out_on(self, lane, row):
        return (self._world.lanes[lane].platform, row.topic) in self._judge.released

    def _judge_the_unreleased_videos(self):
        """A row is rendered if any of its lanes has room, so rows that share lanes share those lanes' limits."""
        world = self._world
        rendered = [row for row in self._waiting_rows() if row.topic.cuts]
        out_nowhere = [row for row in rendered if not any(self._is_out_on(lane, row) for lane in world.lanes)]
        for lanes in (*({name} for name in world.lanes), set(world.lanes)):
            videos = [row.topic for row in out_nowhere if lanes.issuperset(self._lanes_of(row))]
            if len(videos) > len(lanes) * 2 * world.scene.buffer + self.moved_by_editors:
                self._breach(f"too many videos are rendered and not out on {sorted(lanes)}: {videos}")

    def _judge_the_healthy_lane(self, began_at):
        world, name = self._world, self._healthy_lane
        lane = world.lanes[name]
        slot = lane.slots.due(began_at, world.zone) if lane.slots else began_at
        if any(platform == lane.platform for platform, _ in self._judge.released.keys() - self._out_before):
            self._filled_slot = slot
        has_lapsed_meanwhile = lane.slots and lane.slots.due(self._clock.now(), world.zone) != slot
        if slot is None or slot == self._filled_slot or has_lapsed_meanwhile:
            return
        for row in self._waiting_rows():
            lanes = self._lanes_of(row)
            # An asap lane draws only the rows that have no lane with slots.
            is_drawn = lane.slots or not any(world.lanes[other].slots for other in lanes)
            if name in lanes and is_drawn and not self._is_out_on(name, row):
                self._breach(f"the healthy lane was starved at {began_at:%a %H:%M}, though it could have had {row}")
                return

    def _judge_the_new_messages(self, began_at):
        for text in self._world.messages()[self._messages_before + len(self._told) :]:
            earlier = [at for at, other in self._told if title_of(other) == title_of(text)]
            if earlier and not self._is_news(text, len(earlier)):
                is_a_day_later = began_at - earlier[-1] >= _DAY - timedelta(hours=1)
                if not (is_reminder(text) and is_a_day_later):
                    self._breach(f"told again, and not as a daily reminder: {text}")
            self._told.append((began_at, text))

    def _is_news(self, text, times_told):
        """Say whether a message whose title has come before may be about something that has happened since."""
        if is_about_a_missed_slot(text) or is_about_a_failed_render(text) or is_a_summary(text):
            return True
        if is_about_a_doubt(text):  # One that was disproved has ended, and the next try may cause another.
            return any(topic.name in text and tries > times_told for topic, tries in self.tries.items())
        if is_about_topics_that_left(text) or is_about_an_approval_that_is_due(text):  # Each topic or slot comes once.
            return all(text != other for _, other in self._told)
        # An editor who makes room or adds a topic can end a problem of the whole queue, or bring one back.
        is_about_the_queue = is_about_the_render_limit(text) or is_about_supply(text) or is_about_a_stop(text)
        # So can one who puts a row on hold and takes it off again, for that row.
        is_about_one_row = is_a_request_for_approval(text) or is_about_a_stalled_video(text) or is_about_a_hold(text)
        days = (self._clock.now() - self._began_at) // _DAY
        return (is_about_the_queue or is_about_one_row) and self.moved_by_editors >= max(1, times_told - days)

    def _judge_the_topics_used_up(self):
        outage = self._outage
        failed = [row.topic for row in self._world.sheet.rows() if row["status"] == "failed"]
        if outage.cost is Cost.ONE_ROW:
            most = 1
        elif outage.cost is not Cost.EACH_TRY:
            most = 0
        elif outage.service == RENDERER:
            most = ROWS_TO_STOP if outage.tries_to_fail > 1 else 0
        else:
            most = len(self.tries)
        if len(failed) > most:
            self._breach(f"too many topics were used up: {failed}")

    def _judge_what_was_told(self):
        world, lasted = self._world, self._clock.now() - self._began_at
        told = [(at, text) for at, text in self._told if not is_about_supply(text)]
        is_felt = bool(self.tries) or self._outage.service != RENDERER
        if self._outage.cost is Cost.ONE_ROW:  # An editor may have held or deleted that row.
            is_felt = self.tries[killing_topic(world)] >= PICKUPS
        is_wanted = any(self._lanes_of(row) != [self._healthy_lane] for row in self._waiting_rows())
        if is_felt and is_wanted and not any(at - self._began_at <= _DAY for at, _ in told):
            self._breach("the trouble lasted a day, and nobody was told")
        # A row may be told of at each of its pickups. Each kind of lasting problem is told once a day.
        rows_in_trouble = len({*self.tries, *(topic for topic in world.sheet.topics if topic.cuts)})
        most = PICKUPS * rows_in_trouble + (3 + rows_in_trouble) * (lasted // _DAY + 1)
        if len(told) > most:
            self._breach(f"too many messages: {Counter(title_of(text) for _, text in told)}")
        missed = sum(is_about_a_missed_slot(text) for _, text in self._told)
        if missed > len(world.lanes) * (lasted // timedelta(hours=3) + 1):
            self._breach("too many messages: a missed slot was told more than once")
