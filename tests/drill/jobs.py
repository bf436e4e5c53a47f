"""Pieces of the long drill, each for a process of the pool. A `url` of None means SQLite."""

import sys
from functools import reduce

from tests.drill.bench import Bench
from tests.drill.chains import sweep_chain
from tests.drill.safeguards import REMOVALS, first_catch
from tests.drill.sources import sweep_source
from tests.drill.sweep import sweep
from tests.drill.tally import Tally

_SEEDS_TO_CATCH = range(2000)
# Nearly every history of an outage shows the harm, and each costs far more.
_SEEDS_TO_CATCH_IN_AN_OUTAGE = range(20)


def crashes(url, scene, victim):
    with Bench(url) as bench:
        return reduce(Tally.add, sweep(bench, scene, victim), Tally())


def crashes_of_a_source(url, kind):
    with Bench(url) as bench:
        return reduce(Tally.add, sweep_source(bench, kind), Tally())


def crashes_of_a_chain(url):
    with Bench(url) as bench:
        return reduce(Tally.add, sweep_chain(bench), Tally())


def histories(url, play, seeds):
    with Bench(url) as bench:
        return reduce(Tally.add, (play(bench, seed) for seed in seeds), Tally())


def catch(safeguard):
    seeds = _SEEDS_TO_CATCH_IN_AN_OUTAGE if REMOVALS[safeguard].outage else _SEEDS_TO_CATCH
    with Bench() as bench:
        return first_catch(bench, safeguard, seeds)


def replay(play, seed):
    with Bench() as bench:
        return play(bench, seed, lambda line: print(line, file=sys.__stdout__, flush=True))
