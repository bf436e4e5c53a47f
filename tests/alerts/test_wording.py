import re
from pathlib import Path

import pytest

from alerts import wording
from alerts.text import MAX_TEXT, fit
from alerts.wording import Wording
from core.model.alert import Alert, Kind
from core.model.columns import Column, Names, Status

RUNBOOK = (Path(__file__).parents[2] / "docs" / "runbook.md").read_text(encoding="utf-8")
FACTS = {"topic": "Moss {0}", "lane": "main", "reason": "Why.", "count": 1, "slots": ["09:00"], "sections": {}}


def messages(alerts, **context):
    return wording.messages(alerts, wording.Wording("f" * 16, **context))


def units(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind not in (Kind.WEEKLY, Kind.CHORES, Kind.RELEASED)])
def test_every_kind_has_few_words_and_a_runbook_entry_headed_by_them(kind):
    (message,) = messages([Alert(kind, FACTS | {"source": "news", "on_hold": True}, "t1", id=10**8)])
    assert f"\n### {message.text.partition(':')[0]}\n" in RUNBOOK
    assert "Moss {0}" in message.text and len(message.text) < 330
    for_editors = re.sub("`.*?`", "", message.text)
    assert not re.search(r"\b(t1|id|pass|intent|ledger|lease|marker|session)\b", for_editors)
    assert all(len(data.encode()) <= 64 for _, data in message.buttons)


@pytest.mark.parametrize("noise", ["x", "🌱"])
def test_a_long_failure_fits_and_keeps_the_row_and_the_last_line(noise):
    (message,) = messages([Alert(Kind.RENDER_FAILED, {"topic": "Moss", "reason": noise * 9000 + "\nNo ink"}, "t1")])
    assert units(message.text) <= MAX_TEXT and ": Moss\n" in message.text and "No ink" in message.text


def test_a_summary_keeps_the_number_of_each_row_that_it_lists():
    facts = {"topic": "🌱" * 200, "reason": "y" * 500}
    (message,) = messages(
        [Alert(Kind.ROW_HELD, facts, f"t{n}", id=n) for n in range(40)], number_of=lambda row_id: int(row_id[1:]) + 2
    )
    assert units(message.text) <= MAX_TEXT and len(message.alerts) == 40
    assert all(f"(row {n + 2})" in message.text for n in range(15)) and "25 more" in message.text


def test_a_summary_gives_the_id_for_its_command_where_the_row_is_gone():
    alerts = [Alert(Kind.UNCERTAIN, FACTS, f"t{n}", id=n) for n in range(5)]
    (message,) = messages(alerts, number_of={"t0": 2}.get)
    assert "resolve ROW_ID" in message.text and "t0" not in message.text
    assert all(f"(ROW_ID t{n})" in message.text for n in range(1, 5))


def test_a_long_list_of_chores_loses_no_section():
    sections = {f"Section {n}": ["x" * 200] * 30 for n in range(9)}
    (message,) = messages([Alert(Kind.CHORES, {"sections": sections})])
    assert units(message.text) <= MAX_TEXT and all(title in message.text for title in sections)


def test_a_long_weekly_report_is_sent_whole():
    text = "\n".join(f"Video {n} · Mon 4 Jan · 100 views" for n in range(300))
    (message,) = messages([Alert(Kind.WEEKLY, {"text": text})])
    assert "\n".join([message.text, *message.continued]) == text and units(message.text) <= MAX_TEXT


def test_reminders_of_many_approvals_share_a_message():
    alerts = [Alert(Kind.APPROVAL, FACTS, f"t{n}", id=n, reminder=True) for n in range(5)]
    assert len(list(messages(alerts))) == 1


def test_the_commands_for_the_buttons_are_given_only_where_nobody_can_press():
    for buttons_work in (True, False):
        (message,) = messages([Alert(Kind.STALLED, FACTS, "t1")], buttons_work=buttons_work)
        assert ("sheetcast resolve t1 --lane main --retry" in message.text) != buttons_work


def test_a_command_to_copy_quotes_the_row_id():
    (message,) = messages([Alert(Kind.UNCERTAIN, FACTS, "a b;c")])
    assert "sheetcast resolve 'a b;c' --lane main --id" in message.text


def test_an_alert_has_the_sheets_own_words_and_the_rows_number():
    names = Names({Column.STATUS: "Stand"}, {Status.REDO: "nochmal", Status.KEEP: "behalten"})
    (message,) = messages([Alert(Kind.REFUSED, FACTS, "t1")], names=names, number_of={"t1": 12}.get)
    assert "(row 12)" in message.text and "In its Stand cell, type nochmal" in message.text


def test_half_a_character_does_not_stop_a_message():
    assert fit("a\ud83cb") == "a?b"


def test_an_empty_queue_points_to_ideas_only_where_there_is_a_source_of_them():
    assert Wording(has_ideas=True).advice(Kind.QUEUE_EMPTY) == "Add rows, or send /add or /ideas."
    assert Wording().advice(Kind.QUEUE_LOW).endswith("Add rows, or send /add.")
