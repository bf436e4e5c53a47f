"""Pieces of the long drill, each for a process of the pool. A `url` of None means SQLite."""

import sys
from functools import reduce

from tests.drill.bench import Bench
from tests.drill.history import play
from tests.drill.safeguards import first_catch
from tests.drill.sweep import sweep
from tests.drill.tally import Tally

_SEEDS_TO_CATCH = range(2000)


def crashes(url, scene, victim):
    with Bench(url) as bench:
        return reduce(Tally.add, sweep(bench, scene, victim), Tally())


def histories(url, seeds):
    with Bench(url) as bench:
        return reduce(Tally.add, (play(bench, seed) for seed in seeds), Tally())


def catch(safeguard):
    with Bench() as bench:
        return first_catch(bench, safeguard, _SEEDS_TO_CATCH)


def replay(seed):
    with Bench() as bench:
        return play(bench, seed, lambda line: print(line, file=sys.__stdout__, flush=True))
