"""Which Publisher serves which lanes under `run`.

Every process reads and writes the sheet for itself, so one for each of many lanes would spend Google's quota of calls.
Lanes that come due together therefore share a few. A Publisher that one of its lanes holds up names that lane on its
standard output, and the others then get a new one.
"""

import os
import select
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from core.model.lanes import LaneWork
from sheetcast.running.subprocesses import PassProcess

WARM_UP = timedelta(seconds=20)
"""A Publisher starts this long before a slot, so that at the slot only the switch is left to do."""
MOST_STARTED_TOGETHER = 3
HELD_UP_AFTER_SECONDS = 5


def name_of_pass(lane: str) -> str:
    """Return the name under which the exits of this lane's Publishers are recorded."""
    return f"publish --lane {lane}"


class PublisherProcess(PassProcess):
    """A Publisher that runs once, for these lanes. With `then_at` it waits for that moment."""

    def __init__(self, settings_file: Path, lanes: Sequence[str], then_at: datetime | None) -> None:
        is_shared = len(lanes) > 1
        arguments = [f"--shared={lane}" for lane in lanes] if is_shared else ["--lane", lanes[0]]
        if then_at:
            arguments += ["--then-at", then_at.isoformat()]
        super().__init__(settings_file, "publish", *arguments)
        self.lanes, self.then_at = list(lanes), then_at
        self._stdout = subprocess.PIPE if is_shared else None
        self.want()

    def is_waiting(self, now: datetime) -> bool:
        return self.then_at is not None and now < self.then_at

    def held_up_by(self) -> str | None:
        """Return the lane that holds up the others, if the Publisher has just named one."""
        output = self.process.stdout if self.process else None
        if output is None or not select.select([output], [], [], 0)[0]:
            return None
        named = os.read(output.fileno(), 4096).decode(errors="replace").splitlines()
        return next((lane for lane in named if lane in self.lanes), None)


class Publishers:
    """The Publishers that are running or are about to, and what each lane has tried in this round."""

    def __init__(self, settings_file: Path) -> None:
        self._settings_file = settings_file
        self.processes: list[PublisherProcess] = []
        self._tried: dict[str, set[str]] = defaultdict(set)
        self._woken_for: dict[str, datetime] = {}
        self._killed: set[str] = set()

    def follow(self, agenda: Mapping[str, LaneWork], now: datetime) -> None:
        """Give a Publisher to each lane that has work, or a slot that is near."""
        served = {lane for each in self.processes if not each.is_waiting(now) for lane in each.lanes}
        due, by_moment = [], defaultdict(list)
        for lane, work in agenda.items():
            # What has been tried and is still due waits for the next round.
            if lane not in served and not self._tried[lane].issuperset(work.due):
                self._tried[lane].update(work.due)
                due.append(lane)
            # A slot gets a new process, since the lane's other Publisher may be in the middle of a long upload.
            if work.next_at and work.next_at != self._woken_for.get(lane) and work.next_at - now <= WARM_UP:
                self._woken_for[lane] = work.next_at
                by_moment[work.next_at].append(lane)
        self._share_out(due, None)
        for moment, lanes in by_moment.items():
            self._share_out(lanes, moment)

    def _share_out(self, lanes: Sequence[str], then_at: datetime | None) -> None:
        for first in range(min(len(lanes), MOST_STARTED_TOGETHER)):
            self._add(lanes[first::MOST_STARTED_TOGETHER], then_at)

    def _add(self, lanes: Sequence[str], then_at: datetime | None) -> None:
        self.processes.append(PublisherProcess(self._settings_file, lanes, then_at))

    def relieve_the_held_up(self, now: datetime) -> None:
        for each in list(self.processes):
            if len(each.lanes) > 1 and (slow := each.held_up_by()):
                self._add([lane for lane in each.lanes if lane != slow], each.then_at if each.is_waiting(now) else None)
                each.lanes = [slow]

    def collect_exits(self, now: datetime) -> dict[str, int]:
        """Forget the Publishers that have ended, and return their exit codes by the name of each lane's pass."""
        exits: dict[str, int] = {}
        for each in list(self.processes):
            code = each.collect_exit_code()
            if code is not None and code >= 0:
                exits |= {name_of_pass(lane): code for lane in each.lanes}
            elif code is not None:
                exits[name_of_pass(each.lanes[0])] = code
                self._try_again_after_a_kill(each, now)
        self.processes = [each for each in self.processes if each.is_busy]
        return exits

    def _try_again_after_a_kill(self, killed: PublisherProcess, now: datetime) -> None:
        """Let a lane that was alone wait for the next round. Others go on at once, in halves, to part the culprit."""
        lanes = killed.lanes
        if len(lanes) == 1:
            self._killed.update(lanes)
        else:
            for half in (lanes[::2], lanes[1::2]):
                self._add(half, killed.then_at if killed.is_waiting(now) else None)

    def begin_new_round(self) -> None:
        """Let every lane try again. A killed Publisher runs even with nothing due, so that the heartbeat resumes."""
        self._tried.clear()
        for lane in self._killed:
            self._add([lane], None)
        self._killed.clear()


class HoldUpWatch:
    """Inside a shared Publisher, adds up the time spent on each lane, and names the first that takes too long."""

    def __init__(self, name_it: Callable[[str], None], seconds: float = HELD_UP_AFTER_SECONDS) -> None:
        self._name_it = name_it
        self._seconds_left: dict[str, float] = defaultdict(lambda: seconds)

    @contextmanager
    def working_on(self, lane: str) -> Iterator[None]:
        if self._seconds_left[lane] < 0:
            yield
            return
        began, timer = time.monotonic(), threading.Timer(self._seconds_left[lane], self._name_it, [lane])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            self._seconds_left[lane] -= time.monotonic() - began
