"""Runs sheetcast and its baselines side by side, and prints the figures as a Markdown table."""

import argparse
import logging
import os
import platform
import sys
import time

from benchmarks import claims, history, sheet_work, under_run, uploads, video
from benchmarks.table import HEADER, Scale

ROWS = {
    "calls": sheet_work.calls,
    "lanes": under_run.lanes,
    "rest": under_run.rest,
    "day": under_run.day,
    "crowd": under_run.crowd,
    "idle": sheet_work.idle,
    "create": sheet_work.create,
    "wide": sheet_work.wide,
    "upload": uploads.upload,
    "claims": claims.claims,
    "slot": uploads.slot,
    "quota": sheet_work.quota,
    "history": history.history,
    "video": video.video,
}
FULL = Scale(
    3,
    (10_000, 100_000),
    wide=(1000, 500),
    mebibytes=(128, 1024),
    claims=1000,
    burst=500,
    years=50,
    video=30,
    period=300,
    rounds=288,
)
QUICK = Scale(
    1,
    (1000, 10_000),
    wide=(200, 100),
    mebibytes=(16, 128),
    claims=320,
    burst=100,
    years=5,
    video=5,
    period=30,
    rounds=30,
)


def machine() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="small sizes and few runs, to see that it works")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    logging.basicConfig(level=logging.ERROR)
    load, started = os.getloadavg()[0], time.monotonic()
    print(HEADER, flush=True)
    for name in options.rows or ROWS:
        began = time.monotonic()
        for line in ROWS[name](QUICK if options.quick else FULL):
            print(line, flush=True)
        print(f"{name} took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    sizes = " Quick sizes: the targets are meant for the full ones." if options.quick else ""
    print(f"\nMachine: {machine()}; load {load:.1f} at the start.{sizes}")
    print(f"Took {time.monotonic() - started:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
