"""The long drill. It exits 0 only if it finds no breach, and notices each safeguard that it takes out."""

import argparse
import logging
import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import reduce
from itertools import product

from tests.drill import jobs, sweep
from tests.drill.processes import run_fleet
from tests.drill.safeguards import REMOVALS
from tests.drill.tally import BREACH, DUPLICATE, LOSS, Tally
from tests.support.postgres import Postgres, find_programs

PARTS = ("sweep", "histories", "safeguards", "kills")
_BATCH, _FINDINGS_SHOWN = 50, 20


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.drill", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--histories", type=int, default=3000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--postgres-share", type=float, default=0.05, help="of the histories (default: 0.05)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--items", type=int, help="for real processes (default: 100, or 2000 with --scale)")
    parser.add_argument("--scale", action="store_true", help="only the big run: 8 workers on PostgreSQL")
    parser.add_argument("--replay", type=int, metavar="SEED", help="only this history, step by step, on SQLite")
    return parser.parse_args()


def report(title, tallies):
    started = time.monotonic()
    tally = reduce(Tally.add, tallies, Tally())
    print(f"\n{title}: {tally.runs:,} run(s) in {time.monotonic() - started:,.0f} s")
    for fault, times in sorted(tally.faults.items()):
        print(f"  {times:>9,}  {fault}")
    for cause, items in tally.left.most_common():
        print(f"  {items:>9,}  left for a person: {cause}")
    print(f"  {summary(tally)}", flush=True)
    for kind, what in tally.findings[:_FINDINGS_SHOWN]:
        print(f"  {kind.upper()}: {what}", flush=True)
    return tally


def summary(tally):
    return (
        f"out: {tally.out:,}; left for a person: {tally.left.total():,}; duplicates: {tally.count(DUPLICATE)}; "
        f"silent losses: {tally.count(LOSS)}; other breaches: {tally.count(BREACH)}"
    )


def simulate(options, pool, server):
    """Yields each part's tally."""
    split = options.first_seed + round(options.histories * (1 - options.postgres_share))
    shares = {
        "SQLite": range(options.first_seed, split),
        "PostgreSQL": range(split, options.first_seed + options.histories),
    }
    for name, seeds in shares.items():

        def database(name=name):
            return server.new_database() if name == "PostgreSQL" else None

        if "sweep" in options.only:
            work = [pool.submit(jobs.crashes, database(), *case) for case in product(sweep.SCENES, sweep.PASSES)]
            yield report(f"Crash sweep, {name}", (job.result() for job in work))
        if "histories" in options.only and seeds:
            work = [
                pool.submit(jobs.histories, database(), seeds[n : n + _BATCH]) for n in range(0, len(seeds), _BATCH)
            ]
            yield report(f"Histories {seeds[0]} to {seeds[-1]}, {name}", (job.result() for job in work))


def remove_safeguards(pool):
    """Returns how many went unnoticed."""
    print("\nWith one safeguard taken out", flush=True)
    missed = 0
    for name, finding in zip(REMOVALS, pool.map(jobs.catch, REMOVALS), strict=True):
        print(f"  {name}: " + (f"caught ({finding[0]}, {finding[1][:90]})" if finding else "NOT CAUGHT"), flush=True)
        missed += not finding
    return missed


def kill(title, items, commands, kills, server):
    calls = {}

    def run():
        tally, counted = run_fleet(items, commands, kills, 300 + 2 * items, server)
        calls.update(counted)
        yield tally

    tally = report(f"{title}, {items:,} topics on two lanes, {len(commands)} workers", run())
    print(f"  calls: {calls['sheets']:,} to Sheets, {calls['youtube']:,} to YouTube", flush=True)
    return tally


def main():
    options, tallies, missed = parse(), [], 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server and the workers are stopped too.
    # The order of a set must not differ between a run and its replay.
    os.environ["PYTHONHASHSEED"] = "0"
    with ExitStack() as stack:
        pool = ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"), logging.disable)
        stack.callback(pool.shutdown, cancel_futures=True)
        if options.replay is not None:
            return bool(report("Replay", [pool.submit(jobs.replay, options.replay).result()]).findings)
        if not find_programs():
            return "The drill needs PostgreSQL's programs (Debian: apt-get install postgresql)."
        with Postgres() as server:
            if options.scale:
                items = options.items or 2000
                tallies.append(kill("Scale, PostgreSQL", items, ["create"] * 2 + ["publish"] * 6, items / 10, server))
            else:
                tallies += simulate(options, pool, server)
                if "safeguards" in options.only:
                    missed = remove_safeguards(pool)
                for name, ledger in (("SQLite", None), ("PostgreSQL", server)) if "kills" in options.only else ():
                    items = options.items or 100
                    tallies.append(kill(f"Real kills, {name}", items, ["create", "publish"] * 2, items / 2, ledger))
    total = reduce(Tally.add, tallies, Tally())
    print(f"\nIn all: {summary(total)}; safeguards not caught: {missed}")
    return bool(total.findings or missed)


if __name__ == "__main__":
    sys.exit(main())
