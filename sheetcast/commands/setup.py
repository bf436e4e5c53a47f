"""`setup`: showing how a sheet is read, agreeing on its words, and making it ours to run."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import typer

from core.model.columns import Column, Status
from core.model.failures import Misconfigured
from core.wording import cells as wording
from core.wording.notes import worded
from sheetcast import settings
from sheetcast.terminal import can_ask, say
from sheetcast.wiring import App
from sheets import setup as sheet_setup
from sheets.cells.columns import Headers, Words, letter
from sheets.read import SheetState
from sheets.recognise.proposals import Proposal, propose
from sheets.recognise.unmapped import ways_out, what_it_seems
from sheets.safe import binding
from sheets.safe.session import SheetSession
from sheets.tables.base import Snapshot

_HELD_ROWS_SHOWN = 10
_WORDS_SHOWN = 20
_MEANINGS = {
    Status.UNUSED: "waiting",
    Status.CLAIMED: "taken by someone",
    Status.USED: "out; left alone",
    Status.FAILED: "failed",
    Status.REDO: "to be rendered again",
    Status.KEEP: "to be released as it is",
    Status.UPDATE: "out; its edits are to be sent",
    Status.HOLD: "left alone",
}


def setup(app: App, *, dry_run: bool, accept: bool, existing: str) -> int:
    """Say how the sheet is read, propose settings for its own headers and words, and add what it lacks."""
    session, existing_word = app.sheet.session, Status(existing)
    snapshot = session.with_retries(lambda: session.read(lambda read: binding.check(app.ledger, read), repair=False))
    proposal = propose(snapshot.grid, session.headers, session.words, snapshot.zone or session.zone)
    proposed_settings = _proposed_settings(app, proposal)
    _print_proposal(proposal, proposed_settings, proposal.columns.get(Column.STATUS, app.headers.names[Column.STATUS]))
    if proposed_settings and _is_accepted(dry_run=dry_run, accept=accept):
        settings.update_file(app.settings.path, ["sheet"], proposed_settings)
        say(f"Written to {app.settings.path.name}.\n")
        updated = App(settings.load(app.settings.path), app.clock)
        with updated.working():
            return _set_up(updated, snapshot, existing_word)
    as_proposed = _session_as_proposed(app, proposal)
    if as_proposed.headers.find_row(snapshot.grid) is None:
        raise Misconfigured(
            f"No column is headed {app.headers.names[Column.TOPIC]!r}. Type that above your topics, or name your own "
            'header under [sheet], such as: columns = { topic = "Idea" }'
        )
    if dry_run:
        _print_dry_run(app, _plan(app, as_proposed, snapshot, existing_word), as_proposed, proposal)
        return 0
    if Column.TOPIC in proposal.columns:
        raise Misconfigured("Nothing was changed: the topic column is needed. Confirm the proposal, or correct it.")
    if proposal and not snapshot.binding:
        unconfirmed = _plan(app, session, snapshot, existing_word)
        _refuse_to_republish(unconfirmed, _plan(app, as_proposed, snapshot, existing_word), proposal)
    if proposal:
        say("Going on without the proposal. Its lines can still be copied into the settings.\n")
    return _set_up(app, snapshot, existing_word)


def _proposed_settings(app: App, proposal: Proposal) -> dict[str, Any]:
    """Return the keys of [sheet] that would change. Each is whole, since whoever copies its line replaces their own."""
    sheet = app.settings.sheet
    values: dict[str, Any] = {}
    if proposal.columns:
        values["columns"] = {column.value: header for column, header in (sheet.columns | proposal.columns).items()}
    if proposal.ignore:
        values["ignore"] = [*sheet.ignore, *proposal.ignore]
    if proposal.words:
        values["words"] = _words_as_proposed(app, proposal)
    return values


def _print_proposal(proposal: Proposal, proposed_settings: dict[str, Any], status_header: str) -> None:
    if proposed_settings:
        say("This sheet has its own headers or words. Proposed for [sheet] in the settings:")
    for key, value in proposed_settings.items():
        say(f"  {settings.as_line(key, value)}")
    for guess in proposal.unsure_columns:
        say(f"{what_it_seems(guess)}. The rows that it would change are held. {ways_out(guess)}")
    for switch in proposal.switches:
        say(wording.what_a_switch_does(switch.header, switch.lanes))
    for header, words in proposal.other_statuses.items():
        say(wording.second_status_column(header, words, status_header))
    for word in proposal.unsure_words:
        say(f"{word!r} can mean published, or only rendered, so its rows are left alone. If it means published,")
        say("add it to words.used; if they are still to go out, to words.unused.")


def _is_accepted(*, dry_run: bool, accept: bool) -> bool:
    """Find out whether the person accepts the proposal. If not, say how they can."""
    if dry_run:
        accept = False
    elif not accept and can_ask():
        accept = typer.confirm("Is that right?")
    if not accept:
        say("To confirm, run `sheetcast setup --accept`, or copy the lines that are right into the settings.\n")
    return accept


def _print_dry_run(app: App, plan: sheet_setup.SetupPlan, session: SheetSession, proposal: Proposal) -> None:
    _describe(plan, session, dry_run=True)
    if headers := sheet_setup.missing_headers(session, plan.sheet, _columns_of_sources(app)):
        say(f"Would also add, for the sources: {', '.join(headers)}.")
    outcome = f"Would publish up to {len(plan.waiting):,} of {len(plan.sheet.rows):,} rows. Nothing was changed."
    say(f"Once the proposal is confirmed: {outcome}" if proposal else outcome)


def _session_as_proposed(app: App, proposal: Proposal) -> SheetSession:
    """Return a session that reads the sheet as it would be read once the proposal was accepted."""
    sheet = app.settings.sheet
    headers = Headers(sheet.columns | proposal.columns, [*sheet.ignore, *proposal.ignore], app.headers.context)
    words = Words(_words_as_proposed(app, proposal))
    return SheetSession(app.table, app.ledger, app.clock, headers, words, app.settings.timezone)


def _words_as_proposed(app: App, proposal: Proposal) -> dict[Any, list[str]]:
    known: dict[Any, list[str]] = app.settings.sheet.words
    return known | {word.value: [*known.get(word, []), *texts] for word, texts in proposal.words.items()}


def _plan(app: App, session: SheetSession, snapshot: Snapshot, existing: Status) -> sheet_setup.SetupPlan:
    unfinished = sheet_setup.is_unfinished(app.ledger, snapshot)
    return sheet_setup.plan_setup(
        session, snapshot, existing=existing, approval=_all_need_approval(app), unfinished=unfinished
    )


def _columns_of_sources(app: App) -> list[Column | str]:
    return [column for source in app.settings.sources.values() for column in source.columns]


def _all_need_approval(app: App) -> bool:
    return all(lane.approval for lane in app.settings.lanes.values())


def _refuse_to_republish(
    unconfirmed: sheet_setup.SetupPlan, proposed: sheet_setup.SetupPlan, proposal: Proposal
) -> None:
    """Stop if rows would go out which, read as the proposal has it, have gone out already."""
    sheet = proposed.sheet
    already_out = {row.at for row in sheet.rows if row.word is Status.USED or sheet.links(row)}
    count = sum(row.at in already_out for row in unconfirmed.waiting)
    if count:
        headers = [proposal.columns[column] for column in (Column.STATUS, Column.URL) if column in proposal.columns]
        raise Misconfigured(
            f"Nothing was changed: {count:,} row(s) would be published that seem to have gone out, going by "
            f"{' and '.join(map(repr, headers))}. If they have, confirm the proposal. "
            f"If not, say so under [sheet]: {settings.as_line('ignore', headers)}"
        )


def _set_up(app: App, snapshot: Snapshot, existing: Status) -> int:
    session, snapshot = app.sheet.session, add_columns_of_sources(app, snapshot)
    _describe(_plan(app, session, snapshot, existing), session, dry_run=False)
    for line in outcome_lines(make_ready(app, existing)):
        say(line)
    return 0


def add_columns_of_sources(app: App, snapshot: Snapshot) -> Snapshot:
    """Add the columns that the sources fill, and return the sheet as it then is."""
    session = app.sheet.session
    if headers := sheet_setup.missing_headers(session, session.sheet(snapshot), _columns_of_sources(app)):
        sheet_setup.add_empty_columns(session, app.ledger, _columns_of_sources(app))
        say(f"Added for the sources: {', '.join(headers)}.")
        return session.with_retries(session.table.read)
    return snapshot


def make_ready(app: App, existing: Status) -> SheetState:
    """Add our columns and formatting, bind the sheet to the ledger, and give every row an id."""
    session = app.sheet.session
    sheet_setup.set_up(session, app.ledger, existing=existing, approval=_all_need_approval(app))
    sheet_setup.apply_formatting(session)
    reading = app.sheet.sync()
    while not all(row.id for row in reading.sheet.rows):
        reading = app.sheet.sync()
    return reading


def outcome_lines(reading: SheetState) -> Iterator[str]:
    """Say which rows are held, and how many would go out."""
    queue = reading.queue
    held = [(verdict.row, verdict.to_mend) for verdict in queue.verdicts if verdict.row and verdict.to_mend]
    for row, problem in held[:_HELD_ROWS_SHOWN]:
        yield f"Held: row {row.number}, {row.topic[:40]}: {worded(problem, queue.names)}"
    waiting = len(queue.waiting) + queue.unexamined
    outcome = f"The sheet is ready. Would publish {waiting:,} of {len(reading.sheet.rows):,} rows."
    yield f"{outcome} Held, each with a note: {len(held):,}." if held else outcome


def _describe(plan: sheet_setup.SetupPlan, session: SheetSession, *, dry_run: bool) -> None:
    """Print how the columns, the status words and the lanes are read."""
    sheet, layout = plan.sheet, plan.sheet.layout
    _describe_columns(plan, session, dry_run=dry_run)
    if plan.statuses:
        say("Status words:")
    for text, count in plan.statuses.most_common(_WORDS_SHOWN):
        say(f"  {count:>6,}  {text[:26] or '(blank)':<26}  {_MEANINGS[sheet.words.meaning(text)]}")
    if len(layout.context.platforms) > 1 and plan.waiting:
        _describe_lanes(plan)
    if plan.existing and sheet.rows:
        say(f"The status column is new, so the rows already there get {plan.existing} (see --existing).")
    if plan.with_link:
        say(f"Other rows that count as used, for their link in {layout.name(Column.URL)}: {plan.with_link:,}.")


def _describe_columns(plan: sheet_setup.SetupPlan, session: SheetSession, *, dry_run: bool) -> None:
    layout = plan.sheet.layout
    roles: dict[int, str] = {index: column for column, index in layout.at.items()}
    roles |= {index: f"the link on {column.lane}" for column, index in layout.lane_urls.items()}
    roles |= {index: f"the text on {lane}" for lane, index in layout.lane_captions.items()}
    say(f"The header is in row {layout.header_row + 1}.")
    for index, text in enumerate(layout.header):
        if text.strip() and roles.get(index) is not Column.WRITE_TOKEN:
            say(f"  {letter(index):>2}  {text.strip()[:30]:<30}  {roles.get(index, 'yours; passed to the renderer')}")
    for column, index in plan.added.items():
        remark = "would be added" if dry_run else "added"
        if column is Column.WRITE_TOKEN:
            remark += ", hidden"
        say(f"  {letter(index):>2}  {session.headers.names[column]:<30}  {remark}")


def _describe_lanes(plan: sheet_setup.SetupPlan) -> None:
    context = plan.sheet.layout.context
    cells = Counter(plan.sheet.text(row, Column.LANES).strip() for row in plan.waiting)
    lanes_of_cell = {text: context.with_followers(context.lanes(text) or context.default_lanes) for text in cells}
    say("Where the waiting rows go:")
    for text, count in cells.most_common(_WORDS_SHOWN):
        lanes = lanes_of_cell[text]
        are_known = lanes and set(lanes) <= context.platforms.keys()
        where = ", ".join(lanes) if are_known else "held: names no lane"
        say(f"  {count:>6,}  {text[:26] or '(no lanes given)':<26}  {where}")
    reached = {lane for lanes in lanes_of_cell.values() for lane in lanes}
    idle = [lane for lane in context.platforms if lane not in reached]
    if idle:
        say(
            f"No waiting row goes to {', '.join(idle)}. Name lanes in the rows' lanes column, or say under [sheet] "
            f"what your own words there stand for, such as: {settings.as_line('lane_words', {'WORD': idle})}"
        )
