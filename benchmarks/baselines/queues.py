"""Two job queues on PostgreSQL. A worker calls `ready` once connected, and `done` with each job's number."""

import asyncio
from collections.abc import Callable

import procrastinate
import psycopg
from procrastinate.types import JSONDict

_TAKE = """
UPDATE jobs SET state = 'doing'
WHERE id = (SELECT id FROM jobs WHERE state = 'todo' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id
"""


def fill_bare(url: str, count: int) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE jobs (id integer PRIMARY KEY, state text NOT NULL)")
        connection.execute("CREATE INDEX ON jobs (id) WHERE state = 'todo'")
        connection.execute("INSERT INTO jobs SELECT n, 'todo' FROM generate_series(0, %s::integer) n", [count - 1])
        connection.execute("ANALYZE")


def work_bare(url: str, ready: Callable[[], None], done: Callable[[int], None]) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        ready()
        while job := connection.execute(_TAKE).fetchone():
            connection.execute("UPDATE jobs SET state = 'done' WHERE id = %s", job)
            done(job[0])


def _app(url: str, done: Callable[[int], None]) -> procrastinate.App:
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url, min_size=2, max_size=4))

    @app.task(name="job")
    async def job(number: int) -> None:
        done(number)

    return app


def fill_procrastinate(url: str, count: int) -> None:
    with _app(url, lambda _: None).open() as app:
        app.schema_manager.apply_schema()
        jobs: list[JSONDict] = [{"number": number} for number in range(count)]
        app.tasks["job"].batch_defer(*jobs)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("ANALYZE procrastinate_jobs")


def work_procrastinate(url: str, ready: Callable[[], None], done: Callable[[int], None]) -> None:
    async def work() -> None:
        async with _app(url, done).open_async() as app:
            ready()
            await app.run_worker_async(wait=False, listen_notify=False, install_signal_handlers=False)

    asyncio.run(work())
