from pathlib import Path

import pytest

from alerts import wording
from alerts.text import MAX_TEXT, fit, parts
from core.model.alert import Alert, Kind
from core.model.columns import Column, Names, Status

RUNBOOK = (Path(__file__).parents[2] / "docs" / "runbook.md").read_text(encoding="utf-8")
FACTS = {"topic": "Moss {0}", "lane": "main", "reason": "Why.", "count": 1, "slots": ["09:00"], "sections": {}}


def messages(alerts, **context):
    return wording.messages(alerts, wording.Wording("f" * 16, **context))


def units(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_has_words_and_a_runbook_entry_headed_by_them(kind):
    (message,) = messages([Alert(kind, FACTS | {"source": "news", "on_hold": True}, "t1", id=10**8)])
    assert f"\n### {message.text.partition(':')[0]}\n" in RUNBOOK
    assert kind is Kind.WEEKLY or "Moss {0} (id t1)" in message.text
    assert all(len(data.encode()) <= 64 for _, data in message.buttons)


@pytest.mark.parametrize("noise", ["x", "🌱"])
def test_a_long_failure_fits_and_keeps_the_row_and_the_last_line(noise):
    (message,) = messages([Alert(Kind.RENDER_FAILED, {"topic": "Moss", "reason": noise * 9000 + "\nNo ink"}, "t1")])
    assert units(message.text) <= MAX_TEXT and "Moss (id t1)" in message.text and "No ink" in message.text


def test_a_summary_keeps_the_id_of_each_row_that_it_lists():
    facts = {"topic": "🌱" * 200, "reason": "y" * 500}
    (message,) = messages([Alert(Kind.ROW_HELD, facts, f"t{n}", id=n) for n in range(40)])
    assert units(message.text) <= MAX_TEXT and len(message.alerts) == 40
    assert all(f"(id t{n})" in message.text for n in range(15)) and "25 more" in message.text


def test_a_long_weekly_report_loses_no_section():
    sections = {f"Section {n}": ["x" * 200] * 30 for n in range(9)}
    (message,) = messages([Alert(Kind.WEEKLY, {"sections": sections})])
    assert units(message.text) <= MAX_TEXT and all(title in message.text for title in sections)


def test_each_approval_has_its_own_message_but_their_reminders_share_one():
    for reminder, count in ((False, 5), (True, 1)):
        alerts = [Alert(Kind.APPROVAL, FACTS, f"t{n}", id=n, reminder=reminder) for n in range(5)]
        assert len(list(messages(alerts))) == count


def test_a_command_to_copy_quotes_the_row_id():
    (message,) = messages([Alert(Kind.UNCERTAIN, FACTS, "a b;c")])
    assert "sheetcast resolve 'a b;c' --lane main --id" in message.text


def test_an_alert_has_the_sheets_own_words_and_the_rows_number():
    names = Names({Column.STATUS: "Stand"}, {Status.REDO: "nochmal", Status.KEEP: "behalten"})
    (message,) = messages([Alert(Kind.REFUSED, FACTS, "t1")], names=names, number_of={"t1": 12}.get)
    assert "(row 12, id t1)" in message.text and "In its Stand cell, type nochmal" in message.text


def test_words_too_long_for_a_caption_are_sent_whole_before_the_video():
    words = "🌱" * 5000
    (message,) = messages([Alert(Kind.APPROVAL, FACTS, "t1")], proposal=lambda alert: words)
    assert words in "".join(message.before) and units(message.text) < 1000
    assert all(units(part) <= MAX_TEXT for part in parts(words))


def test_every_release_of_a_batch_has_its_link():
    alerts = [Alert(Kind.RELEASED, FACTS | {"reason": f"https://youtu.be/{n}x"}, f"t{n}") for n in range(40)]
    text = "".join(message.text for message in messages(alerts))
    assert all(text.count(f"https://youtu.be/{n}x") == 1 for n in range(40))


def test_half_a_character_does_not_stop_a_message():
    assert fit("a\ud83cb") == "a?b"
