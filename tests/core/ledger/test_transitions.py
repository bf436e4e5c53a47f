"""Guarded moves, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

from core.ledger import schema
from core.model.alert import Alert, Kind
from core.model.failures import LeaseLost
from core.model.lanes import Slot
from core.model.states import IntentState, TopicState
from tests.core.ledger.samples import CHANNEL, RENDER, claim, rendered, verified


def together(jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


@pytest.mark.parametrize("known", [False, True], ids=["new", "reset"])
def test_of_racing_workers_one_gets_each_topic(worker, known):
    ids, first = [f"t{n}" for n in range(10)], worker()
    for row_id in ids if known else ():
        first.topics.give_back(first.topics.claim(claim(row_id)), "Given back.")

    def claim_all(ledger):
        return lambda: [row_id for row_id in ids if ledger.topics.claim(claim(row_id))]

    won = together([claim_all(worker()) for _ in range(4)])

    assert sorted(row_id for share in won for row_id in share) == ids


def test_a_lapsed_claim_is_taken_over_and_its_old_holder_cannot_hand_over(worker, clock):
    old, new = worker(), worker()
    stale = old.topics.claim(claim())
    assert new.topics.claim(claim()) is None

    clock.advance(minutes=3)
    assert new.topics.claim(claim())

    with pytest.raises(LeaseLost):
        old.handover.hand_over(stale, RENDER)
    assert (new.topics.get("t1").state, new.intents.of(["t1"])) == (TopicState.RENDERING, [])


def test_renewal_keeps_every_lease_and_exit_frees_them(worker, clock):
    mine, other = worker(), worker()
    (intent,) = rendered(mine, "t2")
    mine.topics.claim(claim())
    with mine.leases.lock("mirror"):
        for _ in range(3):
            clock.advance(seconds=90)
            mine.leases.renew()
        with other.leases.lock("mirror") as held:
            assert not (held or other.topics.claim(claim()) or other.intents.acquire(intent))

        mine.leases.free()
        with other.leases.lock("mirror") as held:
            assert held and other.topics.claim(claim()) and other.intents.acquire(intent)


def test_an_upload_whose_lease_ran_out_is_uncertain_and_its_worker_is_fenced(worker, clock):
    old, new = worker(), worker()
    sending = old.intents.begin(rendered(old)[0], "session", {})
    clock.advance(minutes=3)

    taken = new.intents.acquire(sending)

    assert (taken.state, taken.handle) == (IntentState.UNCERTAIN, "session")
    with pytest.raises(LeaseLost):
        old.intents.seal(sending)
    assert new.intents.of(["t1"])[0].sealed_at is None


def test_a_late_id_is_still_saved_and_a_second_one_is_only_evidence(worker, clock):
    old, new = worker(), worker()
    sending = old.intents.seal(old.intents.begin(rendered(old)[0], "session", {}))
    clock.advance(minutes=3)
    taken = new.intents.acquire(sending)

    old.intents.record_receipt(sending, "first", "", '{"id": "first"}', "It arrived.")
    after = new.intents.record_receipt(taken, "second", "", '{"id": "second"}', "It arrived.")

    assert (after.state, after.remote_id) == (IntentState.SUBMITTED, "first")
    assert [event.raw for event in new.history.of("t1")][-2:] == ['{"id": "first"}', '{"id": "second"}']


def test_of_racing_publishers_one_takes_the_slot_whatever_they_call_it(worker, clock):
    workers = [worker() for _ in range(4)]
    intents = [verified(ledger, rendered(ledger, f"t{n}")[0]) for n, ledger in enumerate(workers)]

    def take(n):
        return lambda: workers[n].intents.take_slot(intents[n], Slot(f"timetable {n}", clock.now()))

    together([take(n) for n in range(4)])

    states = [intent.state for intent in workers[0].intents.ever_on(CHANNEL)]
    assert sorted(states) == [IntentState.RELEASING, *[IntentState.VERIFIED] * 3]


@pytest.mark.parametrize(("minutes_before", "free"), [(11, True), (10, False), (-60, False)])
def test_a_stamp_from_ten_minutes_before_a_slot_fills_it(worker, clock, minutes_before, free):
    ledger = worker()
    ledger.intents.take_slot(verified(ledger, rendered(ledger)[0]), Slot("now"))

    slot = Slot("timetable", clock.now() + timedelta(minutes=minutes_before))

    assert ledger.releases.is_free(CHANNEL, slot) is free


def test_a_worker_that_lost_its_lease_takes_no_slot(worker, clock):
    old = worker()
    ready = verified(old, rendered(old)[0])
    clock.advance(minutes=3)
    worker().intents.acquire(ready)

    with pytest.raises(LeaseLost):
        old.intents.take_slot(ready, Slot("timetable", clock.now()))
    assert old.releases.is_free(CHANNEL, Slot("timetable", clock.now()))


def test_a_topic_is_done_when_its_lanes_finish_at_the_same_moment(worker, clock):
    one, other = worker(), worker()
    for n in range(5):
        first, second = rendered(one, f"t{n}", {CHANNEL: "main", "folder:copies": "copy"})
        one.intents.let_go(second)
        held = [(one, verified(one, first)), (other, verified(other, other.intents.acquire(second)))]

        together([lambda w=w, i=i: w.intents.release(i, "url", clock.now(), {}, "") for w, i in held])

        assert one.topics.get(f"t{n}").state is TopicState.DONE


def test_a_redo_is_refused_whole_while_an_upload_may_be_under_way(worker, clock):
    ledger = worker()
    idle, sending = rendered(ledger, lanes={"folder:copies": "copy", CHANNEL: "main"})
    ledger.intents.begin(sending, "session", {})
    ledger.leases.free()

    with pytest.raises(LeaseLost):
        ledger.handover.redo(ledger.topics.get("t1"))

    assert ledger.topics.get("t1").render == RENDER
    assert [intent.id for intent in ledger.intents.of(["t1"])] == [idle.id, sending.id]


@pytest.mark.parametrize(
    "values",
    [{"state": "submitted"}, {"state": "executing"}, {"state": "sent"}, {"remote_id": "v1"}],
    ids=["no id", "no handle", "no such state", "pending with an id"],
)
def test_the_schema_refuses_an_impossible_intent(worker, values):
    ledger = worker()
    rendered(ledger)

    with pytest.raises(IntegrityError):
        ledger.db.change(update(schema.intents).values(values))


def test_the_schema_refuses_a_second_intent_for_one_destination(worker):
    ledger = worker()
    rendered(ledger)

    with pytest.raises(IntegrityError):
        ledger.intents.add("t1", CHANNEL, "renamed", "ab")
    assert len(ledger.intents.of(["t1"])) == 1


def test_an_alert_is_stored_with_its_change_or_not_at_all(worker):
    ledger = worker()
    topic = ledger.topics.claim(claim())

    with pytest.raises(KeyboardInterrupt), ledger.transaction():
        ledger.topics.fail_pickup(topic, "No output.", "")
        ledger.outbox.add(Alert(Kind.TOPIC_FAILED, {}, "t1"))
        raise KeyboardInterrupt

    assert (ledger.topics.get("t1").state, ledger.outbox.due()) == (TopicState.RENDERING, [])


def test_output_that_a_database_would_refuse_is_kept_as_evidence(worker):
    ledger = worker()

    ledger.topics.fail_pickup(ledger.topics.claim(claim()), "a\0b", "half a pair \ud83c")

    assert (ledger.topics.get("t1").reason, ledger.history.of("t1")[-1].raw) == ("a?b", "half a pair ?")
