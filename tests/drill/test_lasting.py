import pytest

from tests.drill.lasting import play
from tests.drill.safeguards import REMOVALS


@pytest.mark.parametrize("outage", ["every render gets the Creator killed", "blotato answers 503"])
def test_trouble_that_lasts_costs_a_bounded_amount_and_then_everything_goes_out(bench, outage):
    tally = play(bench, 0, outage=outage, hours=25)
    assert tally.findings == []
    assert tally.out > 0


def test_the_drill_notices_a_missing_limit(bench):
    removal = REMOVALS["the limit on a renderer's failures"]
    with removal.patch:
        assert any(removal.harm in what for _, what in removal.findings(bench, 0))
