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

from tests.drill import history, jobs, lasting, slips, slips_in_passes, sources, sweep
from tests.drill.outages import OUTAGES
from tests.drill.processes import run_fleet
from tests.drill.safeguards import REMOVALS
from tests.drill.tally import BREACH, DUPLICATE, LOSS, Tally
from tests.support.postgres import Postgres, find_programs

PARTS = ("sweep", "histories", "lasting", "slips", "safeguards", "kills")
_BATCH, _LASTING_BATCH, _FINDINGS_SHOWN = 50, 5, 20


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.drill", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--histories", type=int, default=3000)
    parser.add_argument("--lasting", type=int, default=5 * len(OUTAGES), help="histories of lasting trouble")
    parser.add_argument("--slips", type=int, default=10_000, help="invented accidents; a fiftieth in whole passes")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--postgres-share", type=float, default=0.05, help="of the histories (default: 0.05)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--items", type=int, help="for real processes (default: 100, or 2000 with --scale)")
    parser.add_argument("--scale", action="store_true", help="only the big run: 8 workers on PostgreSQL")
    parser.add_argument("--replay", type=int, metavar="SEED", help="only this history, step by step, on SQLite")
    parser.add_argument("--replay-lasting", type=int, metavar="SEED", help="the same for lasting trouble")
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


def simulate(options, pool, new_database, name):
    """Yield the tally of each simulated part on one kind of database."""

    def play_all(title, play, count, batch):
        seeds = share_of_seeds(options, count, name)
        batches = (seeds[at : at + batch] for at in range(0, len(seeds), batch))
        work = [pool.submit(jobs.histories, new_database(), play, some) for some in batches]
        if work:
            yield report(f"{title} {seeds[0]} to {seeds[-1]}, {name}", (job.result() for job in work))

    if "sweep" in options.only:
        work = [pool.submit(jobs.crashes, new_database(), *case) for case in product(sweep.SCENES, sweep.PASSES)]
        work += [pool.submit(jobs.crashes_of_a_source, new_database(), kind) for kind in sources.KINDS]
        work.append(pool.submit(jobs.crashes_of_a_chain, new_database()))
        yield report(f"Crash sweep, {name}", (job.result() for job in work))
    if "histories" in options.only:
        yield from play_all("Histories", history.play, options.histories, _BATCH)
    if "lasting" in options.only:
        yield from play_all("Lasting trouble", lasting.play, options.lasting, _LASTING_BATCH)


def share_of_seeds(options, count, database):
    seeds = range(options.first_seed, options.first_seed + count)
    on_sqlite = round(count * (1 - options.postgres_share))
    return seeds[:on_sqlite] if database == "SQLite" else seeds[on_sqlite:]


def invent_accidents(options, pool):
    """Print the two rates of the rule for slips, and return the tally of the accidents in whole passes."""
    seeds = range(options.first_seed, options.first_seed + options.slips)
    rates = reduce(slips.Rates.add, pool.map(slips.measure, (seeds[at : at + 500] for at in range(0, len(seeds), 500))))
    print(f"\nInvented accidents and ordinary work, seeds {seeds[0]} to {seeds[-1]}\n{rates}", flush=True)
    return report("Invented accidents in whole passes", pool.map(slips_in_passes.play, seeds[::50]))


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
        tally, counted = run_fleet(items, commands, kills, 300 + 5 * items, server)
        calls.update(counted)
        yield tally

    tally = report(f"{title}, {items:,} topics on two lanes, {len(commands)} workers", run())
    print(f"  calls: {calls['sheets']:,} to Sheets, {calls['youtube']:,} to YouTube", flush=True)
    return tally


def run_parts(options, pool, server):
    """Return the tallies, and how many removed safeguards went unnoticed."""
    if options.scale:
        items = options.items or 2000
        return [kill("Scale, PostgreSQL", items, ["create"] * 2 + ["publish"] * 6, items / 10, server)], 0
    tallies = [
        *simulate(options, pool, lambda: None, "SQLite"),
        *simulate(options, pool, server.new_database, "PostgreSQL"),
    ]
    if "slips" in options.only:
        tallies.append(invent_accidents(options, pool))
    missed = remove_safeguards(pool) if "safeguards" in options.only else 0
    if "kills" in options.only:
        items = options.items or 100
        for name, ledger in (("SQLite", None), ("PostgreSQL", server)):
            tallies.append(kill(f"Real kills, {name}", items, ["create", "publish"] * 2, items / 2, ledger))
    return tallies, missed


def main():
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server and the workers are stopped too.
    # The order of a set must not differ between a run and its replay.
    os.environ["PYTHONHASHSEED"] = "0"
    with ExitStack() as stack:
        pool = ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"), logging.disable)
        stack.callback(pool.shutdown, cancel_futures=True)
        for play, seed in ((history.play, options.replay), (lasting.play, options.replay_lasting)):
            if seed is not None:
                return bool(report("Replay", [pool.submit(jobs.replay, play, seed).result()]).findings)
        if not find_programs():
            return "The drill needs PostgreSQL's programs (Debian: apt-get install postgresql)."
        with Postgres() as server:
            tallies, missed = run_parts(options, pool, server)
    total = reduce(Tally.add, tallies, Tally())
    print(f"\nIn all: {summary(total)}; safeguards not caught: {missed}")
    return bool(total.findings or missed)


if __name__ == "__main__":
    sys.exit(main())
