"""`setup`: showing how a sheet is read, agreeing on its words, and making it ours to run."""

from typing import Any

import typer

from core.model.failures import Misconfigured
from sheetcast import settings, settings_file
from sheetcast.terminal import can_ask, say
from sheetcast.wiring import App
from sheets import binding
from sheets import setup as sheet_setup
from sheets.columns import Column, Word, letter
from sheets.proposals import Proposal, propose
from sheets.tables.base import Snapshot

_MEANINGS = {
    Word.UNUSED: "waiting",
    Word.CLAIMED: "taken by someone",
    Word.USED: "out; never published again",
    Word.FAILED: "failed",
    Word.REDO: "to be rendered again",
    Word.KEEP: "to be released as it is",
    Word.HOLD: "not ours; left alone",
}


def setup(app: App, *, dry_run: bool, accept: bool, existing: str) -> int:
    desk = app.mirror.desk
    snapshot = desk.patiently(desk.table.read)
    binding.check(app.ledger, snapshot)
    proposal = propose(snapshot.grid, app.settings.sheet.columns, desk.words)
    if _agree(app, proposal, dry_run=dry_run, accept=accept):
        app = App(settings.load(app.settings.path), app.clock)
        with app.working():
            return _set_up(app, snapshot, Word(existing), dry_run=dry_run)
    if Column.TOPIC in proposal.columns:
        raise Misconfigured("Nothing was changed: the topic column is needed. Confirm the proposal, or correct it.")
    if app.headers.find_row(snapshot.grid) is None:
        raise Misconfigured(
            f"No column is headed {app.headers.names[Column.TOPIC]!r}. Type that above your topics, or name your own "
            'header under [sheet], such as: columns = { topic = "Idea" }'
        )
    if (
        Column.URL in proposal.columns
        and not snapshot.binding
        and not dry_run
        and _would_republish(app, snapshot, proposal)
    ):
        raise Misconfigured(
            f"Nothing was changed: rows with a link under {proposal.columns[Column.URL]!r} would be published. "
            'If those have gone out, confirm the proposal. If not, say so under [sheet]: columns = { url = "url" }'
        )
    return _set_up(app, snapshot, Word(existing), dry_run=dry_run)


def _would_republish(app: App, snapshot: Snapshot, proposal: Proposal) -> bool:
    sheet, header = app.mirror.desk.sheet(snapshot), proposal.columns[Column.URL]
    return Column.STATUS in sheet.layout.at and any(
        r.word is Word.UNUSED and sheet.fields(r).get(header) for r in sheet.rows
    )


def _agree(app: App, proposal: Proposal, *, dry_run: bool, accept: bool) -> bool:
    """Returns whether the settings were changed."""
    known: dict[Any, list[str]] = app.settings.sheet.words
    values: dict[str, dict[str, Any]] = {
        "columns": {column.value: header for column, header in proposal.columns.items()},
        "words": {word.value: [*known.get(word, []), *texts] for word, texts in proposal.words.items()},
    }
    values = {key: value for key, value in values.items() if value}
    if values:
        say("This sheet has its own headers or words. Proposed for [sheet] in the settings:")
        say("\n".join(f"  {settings_file.as_line(key, value)}" for key, value in values.items()))
    for word in proposal.unsure:
        say(f"{word!r} can mean published, or only rendered, so its rows are left alone. If it means published,")
        say("add it to words.used; if they are still to go out, to words.unused.")
    if not values:
        return False
    if dry_run or not (accept or (can_ask() and typer.confirm("Is that right?"))):
        say("To confirm, run `sheetcast setup --accept`, or copy the lines that are right into the settings.\n")
        return False
    settings_file.update(app.settings.path, ["sheet"], values)
    say(f"Written to {app.settings.path.name}.\n")
    return True


def _set_up(app: App, snapshot: Snapshot, existing: Word, *, dry_run: bool) -> int:
    desk, approval = app.mirror.desk, all(lane.approval for lane in app.settings.lanes.values())
    plan = sheet_setup.plan_setup(desk, snapshot, existing=existing, approval=approval)
    _describe(plan, dry_run)
    if dry_run:
        say(f"Would publish up to {plan.waiting:,} of {len(plan.sheet.rows):,} rows. Nothing was changed.")
        return 0
    sheet_setup.set_up(desk, app.ledger, existing=existing, approval=approval)
    sheet_setup.dress(desk)
    board = app.mirror.sync()
    while not all(row.id for row in board.sheet.rows):
        board = app.mirror.sync()
    held = [entry for entry in board.entries if entry.problem]
    for entry in held[:10]:
        say(f"Held: row {entry.row.at + 1 if entry.row else '?'}, {entry.name[:40]}: {entry.problem}")
    waiting = len(board.waiting) + board.unexamined
    more = f" {len(held):,} are held, each with a note." * bool(held)
    say(f"The sheet is ready. Would publish {waiting:,} of {len(board.sheet.rows):,} rows.{more}")
    return 0


def _describe(plan: sheet_setup.Plan, dry_run: bool) -> None:
    sheet, layout = plan.sheet, plan.sheet.layout
    roles = {index: column for column, index in layout.at.items()}
    say(f"The header is in row {layout.header_row + 1}.")
    for index, text in enumerate(layout.header):
        if text.strip() and roles.get(index) is not Column.STAMP:
            say(f"  {letter(index):>2}  {text.strip()[:30]:<30}  {roles.get(index, 'yours; passed to the renderer')}")
    for column, index in plan.added.items():
        how = ("would be added" if dry_run else "added") + ", hidden" * (column is Column.STAMP)
        say(f"  {letter(index):>2}  {column:<30}  {how}")
    if plan.statuses:
        say("Status words:")
    for text, count in plan.statuses.most_common(20):
        say(f"  {count:>6,}  {text[:26] or '(blank)':<26}  {_MEANINGS[sheet.words.meaning(text)]}")
    if plan.existing and sheet.rows:
        say(f"The status column is new, so the rows already there get {plan.existing} (see --existing).")
    if plan.with_link:
        say(f"{plan.with_link:,} other rows have a link in {layout.name(Column.URL)}, and count as used.")
