"""Quotas, outages, and parts of ours that someone removed."""

import pytest

from core.model.content import Media, Render
from core.model.failures import Failure, Misconfigured, NeedsPerson, Throttled
from sheets.examined import LOOK_AHEAD
from sheets.safe.binding import WrongLedger
from tests.fakes.cloud import Reply
from tests.sheets.helpers import READ, WRITE, cycle_despite_failures, renders, sync
from tests.support.project import ROBOT, Project, topics


def names(count):
    return [f"Topic {number}" for number in range(count)]


def test_429s_delay_the_sheet_but_never_repeat_an_upload(start):
    project = start(topics("Moss"))
    project.cloud.fail(READ, Reply(429), times=2)
    began = project.clock.now()
    project.create()
    project.cloud.hook = lambda call, _: Reply(429) if call.name == WRITE and project.channel.videos else None
    with pytest.raises(Failure, match="quota"):
        project.publish()
    assert (project.clock.now() - began).total_seconds() < 120 and project.status("Moss") == "claimed"
    project.cloud.hook = None
    assert project.cycle().uploaded() == ["Moss"] and project.status("Moss") == "used"


@pytest.mark.parametrize("status", [403, 404, 429, 500, 503])
def test_an_unreadable_sheet_is_not_an_empty_one(start, status):
    project = start(topics("Moss", "Ferns"))
    project.create(limit=1)
    project.chat.texts.clear()
    project.clock.advance(minutes=5)
    project.cloud.fail("sheets", Reply(status), times=None)
    began = project.clock.now()
    cycle_despite_failures(project)
    assert (project.clock.now() - began).total_seconds() < 30
    assert (project.renderer.rendered, project.uploaded()) == (["Moss"], [])
    assert len(project.chat.texts) <= 1 and not project.told("empty")
    project.cloud.heal()
    assert project.cycle().public() == ["Ferns", "Moss"]


@pytest.mark.parametrize(
    ("fact", "value", "words"),
    [("shared", False, "not shared"), ("read_only", True, "Editor"), ("is_xlsx", True, "xlsx")],
)
def test_a_sheet_out_of_reach_names_the_address_to_share_with(start, fact, value, words):
    project = start(topics("Moss"))
    setattr(project.book, fact, value)
    with pytest.raises(NeedsPerson, match=words) as refusal:
        project.create()
    assert ROBOT in str(refusal.value) and project.renderer.rendered == []


def test_a_quota_that_others_spent_is_not_waited_out(start):
    project = start(topics("Moss"))
    project.cloud.sheets.quota_per_minute, began = 0, project.clock.now()
    with pytest.raises(Throttled):
        project.create()
    assert (project.clock.now() - began).total_seconds() < 10


def test_128_topics_keep_pace_with_the_quota_at_under_a_call_each(start):
    project = start(topics(*names(128)))
    project.cloud.sheets.quota_per_minute = 15
    project.cloud.calls.clear()
    render = Render(Media("key", "0" * 64, 1, "video"))

    # The Creator's loop for eight workers, with renders that take no time.
    with project.worker() as app:
        queue = app.sheet.sync().queue
        while waiting := queue.waiting[:8]:
            with app.ledger.transaction():
                for verdict in waiting:
                    app.ledger.handover.hand_over(app.ledger.topics.claim(verdict.claim), render)
            queue = app.sheet.sync().queue
    calls = project.calls("sheets")
    assert any(call.status == 429 for call in calls) and len(calls) < 64
    assert {row["status"] for row in project.rows()} == {"claimed"}


def test_call_budgets(start):
    def spent(one_pass):
        project.cloud.calls.clear()
        one_pass()
        return project.calls("sheets")[2:]

    project = start(topics("Moss", "Ferns"), lane={"slots": ["09:00"]}, creator={"buffer": 1})
    project.clock.go_to(9)
    assert len(spent(project.create) + spent(project.publish)) <= 12
    assert project.public() == ["Moss"]
    project.create()
    project.clock.advance(minutes=5)
    for one_pass in (project.create, project.publish):
        calls = spent(one_pass)
        assert len(calls) <= 2 and not any(call.mutates for call in calls)


@pytest.mark.parametrize("blocker", [["#N/A", ""], ["Old", "https://youtu.be/old"]], ids=["held", "archive"])
def test_more_rows_than_the_look_ahead_keep_no_topic_waiting(start, blocker):
    rows = [[*blocker, "", str(number)] for number in range(LOOK_AHEAD + 20)]
    project = start([["topic", "url", "status", "n"], *rows, ["Moss"]], sheet={"allow_repeats": True})
    assert project.cycle().public() == ["Moss"]


def test_waiting_rows_beyond_the_look_ahead_are_counted_and_an_archive_is_not(start):
    archive = [[f"Old {number}", "", "https://youtu.be/old"] for number in range(4 * LOOK_AHEAD + 5)]
    queue = sync(start([["topic", "status", "url"], *archive, *([name] for name in names(LOOK_AHEAD + 7))])).queue
    assert len(queue.waiting) + queue.unexamined == LOOK_AHEAD + 7


def test_more_changes_than_one_write_holds_all_arrive(start, monkeypatch):
    monkeypatch.setattr("sheets.sync.ROWS_PER_WRITE", 5)
    project = start(topics())
    project.tab.append(*({"topic": name, "url": "https://youtu.be/old"} for name in names(22)), {"topic": "Moss"})
    assert project.cycle(2).public() == ["Moss"]
    assert all(row["row_id"] and row["status"] == "used" for row in project.rows())
    assert len({row["row_id"] for row in project.rows()}) == 23


@pytest.mark.parametrize("mid_pass", [False, True])
def test_a_deleted_renders_tab_comes_back(start, mid_pass):
    project = start(topics("Moss"))
    if mid_pass:
        project.renderer.during = lambda job: project.book.delete_tab("Renders")
    else:
        project.book.delete_tab("Renders")
    assert project.cycle().public() == ["Moss"] and renders(project)[1][0]["state"] == "out"


def test_a_users_own_renders_tab_is_left_alone(tmp_path):
    project = Project(tmp_path, topics("Moss"))
    theirs = project.book.add_tab("Renders", [["my", "notes"]])
    project.set_up().cycle()
    assert theirs.rows() == [["my", "notes"]] and renders(project)[1][0]["topic"] == "Moss"


@pytest.mark.parametrize("column", ["url", "note", "sheetcast"])
def test_a_deleted_column_of_ours_comes_back_once(start, column):
    project = start(topics("Moss"))
    project.tab.delete_column(column)
    assert project.cycle().public() == ["Moss"] and project.row("Moss")["url"]
    assert sorted(project.tab.rows()[0]) == ["note", "row_id", "sheetcast", "status", "topic", "url"]


@pytest.mark.parametrize("column", ["row_id", "status", "topic"])
def test_without_a_column_that_cannot_be_guessed_nothing_is_done(start, column):
    project = start(topics("Moss"))
    project.tab.delete_column(column)
    with pytest.raises(Misconfigured, match=column):
        project.create()
    assert project.renderer.rendered == []


def lose_hidden_tab(project):
    project.book.delete_tab("sheetcast")


def lose_ledger(project):
    project.configure(ledger={"url": "sqlite:///other.db"})


def copy_spreadsheet(project):
    project.configure(sheet={"spreadsheet": project.cloud.sheets.copy(project.book).id})


def restore_backup(project):
    ledger = project.folder / "sheetcast.db"
    backup = ledger.read_bytes()
    project.publish()
    ledger.write_bytes(backup)


@pytest.mark.parametrize("mishap", [lose_hidden_tab, lose_ledger, copy_spreadsheet, restore_backup])
def test_a_sheet_and_ledger_that_do_not_match_refuse_to_work(start, mishap):
    project = start(topics("Moss", "Ferns"))
    project.create(limit=1)
    mishap(project)
    project.cloud.calls.clear()
    for one_pass in (project.create, project.publish):
        with pytest.raises(WrongLedger, match=r"rebuild.*PostgreSQL"):
            one_pass()
    assert not any(call.mutates for call in project.cloud.calls)
