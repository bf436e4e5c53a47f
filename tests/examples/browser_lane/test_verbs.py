"""The example lane's verbs, in a real Chromium."""

import hashlib
import os
import select
import signal
import stat
import threading

import pytest

from tests.examples.browser_lane.store import ACCOUNT, answer_of


def item(store, title, content):
    file = store.folder / "book.mp3"
    file.write_bytes(content)
    return {"key": "k1", "row_id": "r1", "title": title, "fields": {"description": title}, "file": str(file)}


def test_prepare_keeps_one_draft_up_to_date_and_submit_sends_it_once(store, ask):
    neighbour = store.add_draft("k10")
    first = ask("prepare", **item(store, "First", b"first take"))
    title, content = 'Größe <b>"2"</b> & 日本', bytes(range(256)) + b"\r\n\r"
    assert ask("prepare", **item(store, title, content)) == first
    draft = store.drafts[first["id"]]
    assert (draft.title, draft.description, draft.checksum) == (title, title, hashlib.sha256(content).hexdigest())
    assert list(store.drafts.values()) == [neighbour, draft]
    assert store.submissions == 0

    receipt = {"id": draft.id, "url": f"{store.url}/drafts/{draft.id}/status"}
    assert ask("submit", key="k1", id=draft.id) == receipt
    assert ask("submit", key="k1", id=draft.id) == receipt
    assert store.submissions == len(draft.submissions) == 1


def test_a_title_that_the_store_refuses_is_invalid(store, ask):
    answer = ask("prepare", **item(store, "x" * 201, b"take"))
    assert answer["error"] == "invalid"
    assert "title" in answer["detail"]
    assert not store.drafts


def test_only_the_stores_log_proves_nothing_was_submitted(store, ask):
    store.add_draft("twins")
    submitted_twin = store.add_draft("twins", state="live", submissions=["S1"])
    asked = [
        ("fresh", store.add_draft("fresh").id),
        ("lagging", store.add_draft("lagging", submissions=["S2"]).id),
        ("refused", store.add_draft("refused", state="rejected", reason="Too quiet", submissions=["S3"]).id),
        ("twins", ""),
        ("removed", ""),
    ]
    answers = [ask("inspect", key=key, id=draft_id) for key, draft_id in asked]
    assert [answer["state"] for answer in answers] == ["not_submitted", "draft", "rejected", "live", "unknown"]
    assert answers[2]["detail"] == "Too quiet"
    assert answers[3]["id"] == submitted_twin.id


@pytest.mark.parametrize("change", ["account", "reference"])
def test_no_click_when_the_review_page_is_not_ours(store, ask, change):
    def meddle(action, draft):
        if action == "review" and change == "account":
            store.sessions["token"] = "somebody-else"
        elif action == "review":
            draft.reference = "somebody-else"

    store.before = meddle
    answer = ask("submit", key="k1", id=store.add_draft("k1").id)
    assert answer["error"] == "person"
    assert "somebody-else" in answer["detail"]
    assert store.submissions == 0


@pytest.mark.parametrize("fault", ["browser killed", "connection dropped", "signed out"])
def test_a_fault_after_the_click_leaves_one_submission_and_no_answer(store, ask, fault):
    faults = {
        "browser killed": store.kill_browser,
        "connection dropped": lambda: "hang up",
        "signed out": store.sessions.clear,
    }
    store.after_submit.append(faults[fault])
    run_verb = store.ask if fault == "browser killed" else ask
    assert run_verb("submit", key="k1", id=store.add_draft("k1").id) is None
    assert store.submissions == 1


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="waits for the browser in a way that only Linux has")
def test_workers_run_side_by_side_and_a_kill_ends_the_browser_and_spares_the_sign_in(store, ask):
    arrived, finished = threading.Event(), threading.Event()
    store.after_submit.append(lambda: arrived.set() or (finished.wait(60) and "hang up"))
    draft = store.add_draft("k1")
    worker = store.start("submit", key="k1", id=draft.id)
    assert arrived.wait(60)
    with os.fdopen(os.pidfd_open(store.browser_pid)) as browser:
        assert store.ask("account") == {"account": ACCOUNT}
        os.killpg(worker.pid, signal.SIGKILL)
        assert answer_of(worker) is None
        assert select.select([browser], [], [], 30)[0], "the browser outlived the lane"
    finished.set()
    assert ask("inspect", key="k1", id=draft.id)["state"] == "processing"
    assert store.submissions == 1


def test_signed_out_needs_a_person_whose_login_is_kept(store, ask):
    store.sessions.clear()
    assert ask("account")["error"] == "person"

    store.person = ACCOUNT
    with store.start("login") as login:
        assert login.wait(60) == 0
    store.person = None
    assert ask("account") == {"account": ACCOUNT}
    assert stat.S_IMODE((store.folder / "sign-in.json").stat().st_mode) == 0o600
