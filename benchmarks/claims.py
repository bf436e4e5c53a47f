"""Claim and finish, on one PostgreSQL server that syncs every commit to disk."""

import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from threading import Barrier

from benchmarks.baselines import queues
from benchmarks.measure import TIME_LIMIT, in_turns, require
from benchmarks.table import Line, Scale, Target
from core.clock import Clock
from core.ledger import Ledger
from core.model.content import Media, Render
from core.model.records import Claim
from tests.support.postgres import Postgres, find_programs

PROCESSES = 8
Work = Callable[[str, Callable[[], None], Callable[[int], None]], None]
Fill = Callable[[str, int], None]
_RENDER = Render(Media("0" * 64 + ".mp4", "0" * 64, 1_000_000, "video"))
_LANES = {"youtube:channel": "main"}
# By name, topics to a transaction.
_WAYS = {
    "topic by topic": 1,
    "8 to a transaction, as with `workers = 8`": 8,
}


def _open(url: str) -> Ledger:
    return Ledger.open(url, Path(), Clock(), timedelta(minutes=2))


def _fill_ledger(url: str, _count: int) -> None:
    """Only the schema: topics wait in the sheet, and enter the ledger as they are claimed."""
    _open(url).close()


def _work_ledger(numbers: range, batch: int, url: str, ready: Callable[[], None], done: Callable[[int], None]) -> None:
    wanted = [Claim(str(n), f"Garden question {n}", "", f"{n:064}", _LANES) for n in numbers]
    with closing(_open(url)) as ledger:
        ready()
        for start in range(0, len(wanted), batch):
            with ledger.transaction():
                won = [topic for claim in wanted[start : start + batch] if (topic := ledger.topics.claim(claim))]
            with ledger.transaction():
                for topic in won:
                    ledger.handover.hand_over(topic, _RENDER)
            for topic in won:
                done(int(topic.row_id))


def _worker(work: Work, url: str, barrier: Barrier) -> tuple[float, list[tuple[float, int]]]:
    """When it started, and when it finished which job. The monotonic clock is the same in every process."""
    began: list[float] = []
    jobs: list[tuple[float, int]] = []

    def ready() -> None:
        barrier.wait(60)
        began.append(time.monotonic())

    work(url, ready, lambda number: jobs.append((time.monotonic(), number)))
    return began[0], jobs


def claims(scale: Scale) -> Iterator[Line]:
    require(bool(find_programs()), "this row needs PostgreSQL (Debian: apt-get install postgresql)")
    context = multiprocessing.get_context("spawn")
    with Postgres(durable=True) as server, context.Manager() as manager, context.Pool(PROCESSES) as pool:
        yield from _compare(scale, partial(_drain, server, pool, manager.Barrier))


def _drain(
    server: Postgres, pool: Pool, new_barrier: Callable[[int], Barrier], count: int, fill: Fill, works: Sequence[Work]
) -> tuple[float, int]:
    """Jobs a second, and how many were done twice."""
    url, barrier = server.new_database(), new_barrier(len(works))
    fill(url, count)
    results = pool.starmap_async(_worker, [(work, url, barrier) for work in works], chunksize=1).get(TIME_LIMIT)
    jobs = [job for _, finished in results for job in finished]
    require({number for _, number in jobs} == set(range(count)), "every job should be done")
    return count / (max(jobs)[0] - min(began for began, _ in results)), len(jobs) - count


def _compare(scale: Scale, drain: Callable[[int, Fill, Sequence[Work]], tuple[float, int]]) -> Iterator[Line]:
    count, twice_as_fast = scale.claims, Target(2, on_ratio=True, at_least=True)
    for workers in (1, PROCESSES):
        # Creators choose their rows in turn, under the mirror lease, so each has topics of its own.
        shares = [range(first, count, workers) for first in range(workers)]
        ours = [[partial(_work_ledger, share, way) for share in shares] for way in _WAYS.values()]
        library, bare, *mine = in_turns(
            scale.runs,
            partial(drain, count, queues.fill_procrastinate, [queues.work_procrastinate] * workers),
            partial(drain, count, queues.fill_bare, [queues.work_bare] * workers),
            *(partial(drain, count, _fill_ledger, works) for works in ours),
        )
        work = f"claim and finish, {workers} worker(s)"
        for name, (rate, _) in zip(_WAYS, mine, strict=True):
            yield Line(f"{work}, {name}; against Procrastinate", "/s", rate, library[0], twice_as_fast)
        yield Line(f"{work}, topic by topic; against the bare loop", "/s", mine[0][0], bare[0])
    count //= 4
    races = ([partial(_work_ledger, range(count), batch)] * PROCESSES for batch in (1, 8))
    doubles = sum(drain(count, _fill_ledger, works)[1] for works in races)
    yield Line(f"double claims, {PROCESSES} processes racing for the same {count} topics", "", doubles, None, Target(0))
