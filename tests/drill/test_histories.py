import pytest

from tests.drill.bench import Bench
from tests.drill.history import play
from tests.drill.safeguards import first_catch
from tests.drill.timetable import Lane
from tests.drill.world import Scene, world_on
from tests.support.project import topics


@pytest.mark.parametrize("first", range(0, 15, 5))
def test_every_topic_goes_out_once_or_a_person_is_told(bench, first):
    assert [finding for seed in range(first, first + 5) for finding in play(bench, seed).findings] == []


def test_the_same_holds_on_postgresql(postgres):
    with Bench(postgres.new_database()) as bench:
        assert play(bench, 40).findings == []


def test_a_seed_gives_the_same_history_again(bench):
    first, again = [], []
    play(bench, 5, first.append)
    play(bench, 5, again.append)
    assert first == again
    assert len(first) > 20


def test_the_drill_notices_a_missing_safeguard(bench):
    assert "share a slot" in first_catch(bench, "the slot's stamp", range(100))[1]


def test_only_the_counter_stops_a_backup_from_just_before_the_checkpoint(bench):
    assert "more than once" in first_catch(bench, "the counter raised after the checkpoint", [0])[1]


def test_a_crashed_worker_commits_and_sends_nothing_more(bench):
    with world_on(bench, Scene(topics("Moss"), {"youtube": Lane("youtube")})) as world:
        at_death = []

        def interfere(service, name, phase):
            if name == "upload.last":
                at_death.extend([bench.backup(), len(world.cloud.calls)])
                world.crash()

        world.run("create")
        world.interfere = interfere
        world.run("publish")
        assert at_death == [bench.backup(), len(world.cloud.calls)]


def test_a_question_that_moves_to_another_id_leaves_no_note_once_it_is_answered(bench):
    assert play(bench, 7200770).findings == []
