"""`setup`: showing how a sheet is read, agreeing on its words, and making it ours to run."""

from collections import Counter
from contextlib import nullcontext
from typing import Any

import typer

from core.model.columns import Column, Word
from core.model.failures import Misconfigured
from sheetcast import settings
from sheetcast.terminal import can_ask, say
from sheetcast.wiring import App
from sheets import setup as sheet_setup
from sheets.cells.columns import Headers, Words, letter
from sheets.recognise.proposals import Proposal, propose
from sheets.recognise.unmapped import ways_out, what_it_seems
from sheets.safe import binding
from sheets.safe.session import SheetSession
from sheets.tables.base import Snapshot

_MEANINGS = {
    Word.UNUSED: "waiting",
    Word.CLAIMED: "taken by someone",
    Word.USED: "out; left alone",
    Word.FAILED: "failed",
    Word.REDO: "to be rendered again",
    Word.KEEP: "to be released as it is",
    Word.UPDATE: "out; its edits are to be sent",
    Word.HOLD: "left alone",
}


def setup(app: App, *, dry_run: bool, accept: bool, existing: str) -> int:
    if (agreed := _look_it_over(app, Word(existing), dry_run=dry_run, accept=accept)) is None:
        return 0
    with nullcontext() if agreed is app else agreed.working():
        return _set_up(agreed, Word(existing))


def _look_it_over(app: App, word: Word, *, dry_run: bool, accept: bool) -> App | None:
    """Says how the sheet is read. Returns the app with the settings that were agreed, or None for a dry run."""
    session = app.sheet.session
    snapshot = session.with_retries(lambda: session.read(lambda read: binding.check(app.ledger, read), repair=False))
    proposal = propose(snapshot.grid, session.headers, session.words, snapshot.zone or session.zone)
    if _agree(app, proposal, dry_run=dry_run, accept=accept):
        app = App(settings.load(app.settings.path), app.clock)
        _describe(_plan(app, app.sheet.session, snapshot, word), app.sheet.session, dry_run=False)
        return app
    proposed = _as_proposed(app, proposal)
    if proposed.headers.find_row(snapshot.grid) is None:
        raise Misconfigured(
            f"No column is headed {app.headers.names[Column.TOPIC]!r}. Type that above your topics, or name your own "
            'header under [sheet], such as: columns = { topic = "Idea" }'
        )
    if dry_run:
        plan = _plan(app, proposed, snapshot, word)
        _describe(plan, proposed, dry_run=True)
        once = "Once the proposal is confirmed: " * bool(proposal)
        say(f"{once}Would publish up to {len(plan.waiting):,} of {len(plan.sheet.rows):,} rows. Nothing was changed.")
        return None
    if Column.TOPIC in proposal.columns:
        raise Misconfigured("Nothing was changed: the topic column is needed. Confirm the proposal, or correct it.")
    if proposal and not snapshot.binding:
        _refuse_to_republish(_plan(app, session, snapshot, word), _plan(app, proposed, snapshot, word), proposal)
    if proposal:
        say("Going on without the proposal. Its lines can still be copied into the settings.\n")
    _describe(_plan(app, session, snapshot, word), session, dry_run=False)
    return app


def _as_proposed(app: App, proposal: Proposal) -> SheetSession:
    sheet = app.settings.sheet
    headers = Headers(sheet.columns | proposal.columns, [*sheet.ignore, *proposal.ignore], app.headers.context)
    words = Words(_words(app, proposal))
    return SheetSession(app.table, app.ledger, app.clock, headers, words, app.settings.timezone)


def _words(app: App, proposal: Proposal) -> dict[Any, list[str]]:
    known: dict[Any, list[str]] = app.settings.sheet.words
    return known | {word.value: [*known.get(word, []), *texts] for word, texts in proposal.words.items()}


def _plan(app: App, session: SheetSession, snapshot: Snapshot, existing: Word) -> sheet_setup.SetupPlan:
    unfinished = sheet_setup.is_unfinished(app.ledger, snapshot)
    return sheet_setup.plan_setup(
        session, snapshot, existing=existing, approval=_all_need_approval(app), unfinished=unfinished
    )


def _all_need_approval(app: App) -> bool:
    return all(lane.approval for lane in app.settings.lanes.values())


def _refuse_to_republish(
    unconfirmed: sheet_setup.SetupPlan, proposed: sheet_setup.SetupPlan, proposal: Proposal
) -> None:
    sheet = proposed.sheet
    out = {row.at for row in sheet.rows if row.word is Word.USED or sheet.links(row)}
    if count := sum(row.at in out for row in unconfirmed.waiting):
        doubted = [column for column in (Column.STATUS, Column.URL) if column in proposal.columns]
        raise Misconfigured(
            f"Nothing was changed: {count:,} row(s) would be published that seem to have gone out, going by "
            f"{' and '.join(repr(proposal.columns[column]) for column in doubted)}. "
            "If they have, confirm the proposal. "
            f"If not, say so under [sheet]: {settings.as_line('ignore', [proposal.columns[c] for c in doubted])}"
        )


def _agree(app: App, proposal: Proposal, *, dry_run: bool, accept: bool) -> bool:
    """Returns whether the settings were changed."""
    sheet = app.settings.sheet
    # Each line is whole, since whoever copies it replaces the line that they have.
    values: dict[str, Any] = {
        "columns": proposal.columns and {ours.value: text for ours, text in (sheet.columns | proposal.columns).items()},
        "ignore": proposal.ignore and [*sheet.ignore, *proposal.ignore],
        "words": proposal.words and _words(app, proposal),
    }
    values = {key: value for key, value in values.items() if value}
    if values:
        say("This sheet has its own headers or words. Proposed for [sheet] in the settings:")
        say("\n".join(f"  {settings.as_line(key, value)}" for key, value in values.items()))
    for guess in proposal.unsure_columns:
        say(f"{what_it_seems(guess)}. The rows that it would change are held. {ways_out(guess)}")
    for word in proposal.unsure_words:
        say(f"{word!r} can mean published, or only rendered, so its rows are left alone. If it means published,")
        say("add it to words.used; if they are still to go out, to words.unused.")
    if not values:
        return False
    if dry_run or not (accept or (can_ask() and typer.confirm("Is that right?"))):
        say("To confirm, run `sheetcast setup --accept`, or copy the lines that are right into the settings.\n")
        return False
    settings.update_file(app.settings.path, ["sheet"], values)
    say(f"Written to {app.settings.path.name}.\n")
    return True


def _set_up(app: App, existing: Word) -> int:
    session = app.sheet.session
    sheet_setup.set_up(session, app.ledger, existing=existing, approval=_all_need_approval(app))
    sheet_setup.apply_formatting(session)
    reading = app.sheet.sync()
    while not all(row.id for row in reading.sheet.rows):
        reading = app.sheet.sync()
    queue = reading.queue
    held = [(verdict.row, verdict.to_mend) for verdict in queue.verdicts if verdict.row and verdict.to_mend]
    for row, problem in held[:10]:
        say(f"Held: row {row.number}, {row.topic[:40]}: {problem.worded(queue.names)}")
    more = f" Held, each with a note: {len(held):,}." * bool(held)
    waiting = len(queue.waiting) + queue.unexamined
    say(f"The sheet is ready. Would publish {waiting:,} of {len(reading.sheet.rows):,} rows.{more}")
    return 0


def _describe(plan: sheet_setup.SetupPlan, session: SheetSession, *, dry_run: bool) -> None:
    sheet, layout = plan.sheet, plan.sheet.layout
    roles: dict[int, str] = {index: column for column, index in layout.at.items()}
    roles |= {index: f"the link on {column.lane}" for column, index in layout.lane_urls.items()}
    say(f"The header is in row {layout.header_row + 1}.")
    for index, text in enumerate(layout.header):
        if text.strip() and roles.get(index) is not Column.WRITE_TOKEN:
            say(f"  {letter(index):>2}  {text.strip()[:30]:<30}  {roles.get(index, 'yours; passed to the renderer')}")
    for column, index in plan.added.items():
        how = ("would be added" if dry_run else "added") + ", hidden" * (column is Column.WRITE_TOKEN)
        say(f"  {letter(index):>2}  {session.headers.names[column]:<30}  {how}")
    if plan.statuses:
        say("Status words:")
    for text, count in plan.statuses.most_common(20):
        say(f"  {count:>6,}  {text[:26] or '(blank)':<26}  {_MEANINGS[sheet.words.meaning(text)]}")
    if len(layout.context.platforms) > 1 and plan.waiting:
        _describe_lanes(plan)
    if plan.existing and sheet.rows:
        say(f"The status column is new, so the rows already there get {plan.existing} (see --existing).")
    if plan.with_link:
        say(f"Other rows that count as used, for their link in {layout.name(Column.URL)}: {plan.with_link:,}.")


def _describe_lanes(plan: sheet_setup.SetupPlan) -> None:
    project = plan.sheet.layout.context
    cells = Counter(plan.sheet.text(row, Column.LANES).strip() for row in plan.waiting)
    routes = {text: project.lanes(text) or project.default_lanes for text in cells}
    say("Where the waiting rows go:")
    for text, count in cells.most_common(20):
        known = routes[text] and set(routes[text]) <= project.platforms.keys()
        where = ", ".join(routes[text]) if known else "held: names no lane"
        say(f"  {count:>6,}  {text[:26] or '(no lanes given)':<26}  {where}")
    if idle := [lane for lane in project.platforms if not any(lane in route for route in routes.values())]:
        say(
            f"No waiting row goes to {', '.join(idle)}. Name lanes in the rows' lanes column, or say under [sheet] "
            f"what your own words there stand for, such as: {settings.as_line('lane_words', {'WORD': idle})}"
        )
