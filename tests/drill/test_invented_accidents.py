from tests.drill import slips, slips_in_passes


def test_few_accidents_do_harm_and_little_ordinary_work_is_asked_about():
    rates = slips.measure(range(2000))
    assert rates.harms.total() <= 0.02 * rates.accidents and rates.questions <= 0.05 * rates.spells, str(rates)


def test_the_judge_finds_the_harm_that_the_rule_prevents(monkeypatch):
    for sign in ("_was_emptied", "_has_moved", "_has_parted", "_was_set_back"):
        monkeypatch.setattr(f"core.queue.slips.{sign}", lambda *_: False)
    assert sum(bool(slips.accident(seed)[1]) for seed in range(100)) >= 8


def test_an_operator_can_settle_an_accident_in_whole_passes():
    tallies = [slips_in_passes.play(seed) for seed in range(3)]
    assert [finding for tally in tallies for finding in tally.findings] == []
    assert any("accident that drew a question" in tally.faults for tally in tallies)
