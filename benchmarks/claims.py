"""Claim and finish, on one PostgreSQL server that syncs every commit to disk."""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from threading import Barrier

from benchmarks.measure import TIME_LIMIT, in_turns, require
from benchmarks.table import Line, Scale, Target
from core.clock import Clock
from core.ledger import Ledger
from core.model.content import Media, Render
from core.model.records import Claim
from tests.support.postgres import Postgres, find_programs

PROCESSES = 8
_RENDER = Render(Media("0" * 64 + ".mp4", "0" * 64, 1_000_000, "video"))
_LANES = {"youtube:channel": "main"}


def _open(url: str) -> Ledger:
    return Ledger.open(url, Path(), Clock(), timedelta(minutes=2))


def _work(url: str, count: int, batch: int, barrier: Barrier) -> tuple[float, list[int]]:
    """Tries for every topic, `batch` to a transaction. Returns the seconds that it took, and the topics that it won."""
    wanted = [Claim(str(n), f"Garden question {n}", "", f"{n:064}", _LANES) for n in range(count)]
    finished: list[int] = []
    with closing(_open(url)) as ledger:
        barrier.wait(60)
        began = time.monotonic()
        for start in range(0, count, batch):
            with ledger.transaction():
                won = [topic for claim in wanted[start : start + batch] if (topic := ledger.topics.claim(claim))]
            with ledger.transaction():
                for topic in won:
                    ledger.handover.hand_over(topic, _RENDER)
            finished += (int(topic.row_id) for topic in won)
        return time.monotonic() - began, finished


def claims(scale: Scale) -> Iterator[Line]:
    require(bool(find_programs()), "this row needs PostgreSQL (Debian: apt-get install postgresql)")
    context = multiprocessing.get_context("spawn")
    with Postgres(durable=True) as server, context.Manager() as manager, context.Pool(PROCESSES) as pool:

        def drain(count: int, batches: Sequence[int]) -> tuple[float, int]:
            """With a process for each of `batches`: topics a second, and how many were won twice."""
            url, barrier = server.new_database(), manager.Barrier(len(batches))
            _open(url).close()
            jobs = [(url, count, batch, barrier) for batch in batches]
            results = pool.starmap_async(_work, jobs, chunksize=1).get(TIME_LIMIT)
            won = [number for _, finished in results for number in finished]
            require(set(won) == set(range(count)), "every topic should be claimed")
            return count / max(seconds for seconds, _ in results), len(won) - count

        ((rate, _),) = in_turns(scale.runs, lambda: drain(scale.claims, [1]))
        yield Line("topics claimed and handed over, one process", "a second", rate)
        count = scale.claims // 4
        doubles = sum(drain(count, [batch] * PROCESSES)[1] for batch in (1, 8))
        yield Line(f"double claims, {PROCESSES} processes racing for {count} topics", "", doubles, target=Target(0))
