"""The commands that compare the ledger with what is really out, and put it right."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict

import typer

from core.ledger.upkeep import move_ledger as copy_and_retire
from core.model.failures import LeaseLost, Misconfigured, NeedsPerson
from core.model.records import Intent
from core.wording.common import abridged
from creator.intake.listings import prepare_sources_for_rebuild
from publisher import audit as auditing
from publisher import repair
from publisher.context import ConfiguredLane, one_per_destination
from publisher.rebuild import rebuild as rebuild_ledger
from publisher.rebuild import unsearchable
from sheetcast.running.channels import amiss, not_ours
from sheetcast.terminal import can_ask, printable, say
from sheetcast.wiring import App

_UNKNOWN_SHOWN = 20


def audit(app: App, lane_name: str | None, *, as_json: bool, fix: bool, retitle: bool, yes: bool) -> int:
    """Compare each channel with the ledger, and with `fix` offer to deal with its duplicates."""
    if (retitle or yes) and not fix:
        raise Misconfigured("--retitle and --yes go with --fix.")
    if as_json and fix:
        raise Misconfigured("--json and --fix don't go together.")
    chosen = app.chosen_lanes(lane_name)
    lanes = auditing.auditable(chosen)
    reports = []
    for lane in lanes:
        found = auditing.audit(app.publisher, lane)
        reports.append(found)
        if not as_json:
            _print_findings(found)
        if fix:
            _offer_fixes(app, lane, found, retitle=retitle, yes=yes)
    if as_json:
        print(json.dumps({found.lane: asdict(found) for found in reports}, indent=2))
    else:
        _name_lanes_not_compared(chosen, lanes)
    return int(any(found.is_bad for found in reports))


def _offer_fixes(app: App, lane: ConfiguredLane, found: auditing.AuditReport, *, retitle: bool, yes: bool) -> None:
    """Fix each duplicate that the person agrees to, and take it out of the findings."""
    remedy = "retitle" if retitle else "make private"
    for pair in list(found.duplicates):
        proposal = f"Keep {pair.keep}, and {remedy} {pair.extra} ({pair.title})"
        if not (yes or can_ask()):
            say(f"Proposed: {proposal}. Confirm with --yes.")
        elif yes or typer.confirm(printable(proposal) + "?"):
            auditing.fix(app.publisher, lane, pair, retitle=retitle)
            found.duplicates.remove(pair)
            say(f"Done: {proposal}.")


def _name_lanes_not_compared(chosen: list[ConfiguredLane], compared: list[ConfiguredLane]) -> None:
    destinations = {lane.destination for lane in compared}
    why = "It can't list what it holds, so a duplicate or deletion there goes unseen."
    for lane in chosen:
        if lane.destination not in destinations:
            say(f"{lane.name}: not compared. {why}")


def _print_findings(found: auditing.AuditReport) -> None:
    sections = amiss(found) | {title: abridged(lines, _UNKNOWN_SHOWN) for title, lines in not_ours(found).items()}
    total = f"{found.lane}: {found.videos:,} videos on the channel"
    say(f"{total}." if sections else f"{total}, all as the ledger has them.")
    for title, lines in sections.items():
        say("\n  ".join([f"{title}:", *lines]))
    if len(found.unknown) > _UNKNOWN_SHOWN:
        say("--json lists them all.")


def adopt(app: App, lane_name: str | None, row_id: str | None, remote_id: str | None, everything: bool) -> int:
    """Record a video that went up another way, or with `everything` each one whose link is in the sheet."""
    if everything and not (row_id or remote_id):
        return _adopt_all(app, lane_name)
    if everything or not (row_id and remote_id):
        raise Misconfigured("Give either a ROW_ID and a REMOTE_ID, or --all.")
    lane = _lane_meant(app, lane_name, {lane.destination for lane in app.lanes.values()})
    reading = app.sheet.sync(always_write=True)
    say(repair.adopt(app.publisher, lane, app.routing, reading, row_id, remote_id))
    app.sheet.sync(always_write=True)
    return 0


def _adopt_all(app: App, lane_name: str | None) -> int:
    # `--all` is for the audit's sake, so it means the account that can be audited.
    candidates = auditing.auditable(app.lanes.values()) or app.lanes.values()
    lane = _lane_meant(app, lane_name, {lane.destination for lane in candidates})
    refusals = []

    def report(refusal: str) -> None:
        refusals.append(refusal)
        say(refusal)

    adopted = adopt_linked_rows(app, lane, report)
    if refusals:
        say(f"Adopted {adopted}. {len(refusals)} could not be; their rows are as they were.")
        return 1
    say(f"Adopted {adopted}.")
    return 0


def adopt_linked_rows(app: App, lane: ConfiguredLane, report: Callable[[str], None]) -> int:
    """Adopt each row that has a new link, and return how many were. `report` is told of each that can't be."""
    reading = app.sheet.sync(always_write=True)
    lane.signed_in(app.clock)  # A sign-in that has ended is reported once, and not for every row.
    adopted = 0
    for row_id, link in repair.adoptable(app.publisher, lane, app.routing, reading):
        try:
            repair.adopt(app.publisher, lane, app.routing, reading, row_id, link)
            adopted += 1
        except (NeedsPerson, Misconfigured, LeaseLost) as failure:
            row = reading.sheet.by_id[row_id]
            report(f"Row {row.at + 1}, {row.topic[:60]} ({row_id}): {failure}")
    app.sheet.sync(always_write=True)
    return adopted


def resolve(
    app: App, lane_name: str | None, row_id: str, remote_id: str | None, *, retry: bool, drop: bool, gone: bool = False
) -> int:
    """Record a person's decision about an item that sheetcast can't settle by itself."""
    if [bool(remote_id), retry, drop, gone].count(True) != 1:
        raise Misconfigured("Give one of --id REMOTE_ID, --retry, --drop and --gone.")
    state = app.sheet.sync()
    binding, intents = state.binding, app.ledger.intents.of([row_id])
    removed = _destination_of_removed_lane(app, intents, lane_name)
    if drop and removed:
        say(repair.resolve_by_drop(app.ledger, removed, row_id))
    else:
        destinations = {each.destination for each in intents} or {lane.destination for lane in app.lanes.values()}
        lane = _lane_meant(app, lane_name, destinations)
        if remote_id:
            say(repair.resolve_with_id(app.publisher, lane, app.routing, state, row_id, remote_id))
        elif retry:
            say(repair.resolve_by_retry(app.publisher, lane, binding, row_id))
        elif drop:
            say(repair.drop_unless_queued(app.publisher, lane, binding, row_id))
        else:
            say(repair.resolve_as_gone(app.publisher, lane, binding, row_id))
    app.sheet.sync(always_write=True)
    return 0


def _destination_of_removed_lane(app: App, intents: Iterable[Intent], lane_name: str | None) -> str | None:
    """Find a destination that the row is still bound for, though the settings no longer have a lane to it."""
    in_settings = {lane.destination for lane in app.lanes.values()}
    for intent in intents:
        if intent.is_open and intent.destination not in in_settings and lane_name in (None, intent.lane):
            return intent.destination
    return None


def _lane_meant(app: App, name: str | None, destinations: Collection[str]) -> ConfiguredLane:
    """Return the named lane. No word, or one for several lanes, will do if only one has one of these destinations."""
    lanes = [lane for lane in one_per_destination(app.chosen_lanes(name)) if lane.destination in destinations]
    return lanes[0] if len(lanes) == 1 else app.lane(name)


def rebuild(app: App) -> int:
    """Make this ledger the sheet's ledger, from what the sheet and the platforms show."""
    prepare_sources_for_rebuild(app.ledger, app.settings.sources)
    counts = rebuild_ledger(app.publisher, list(app.lanes.values()), app.routing)
    app.sheet.sync()
    say("This is now the sheet's ledger; any other will refuse to work. The current slot counts as filled.")
    found = ", ".join(f"{count} {what}" for what, count in counts.items()) or "nothing of this sheet's"
    say(f"Found: {found}.")
    for lane in unsearchable(list(app.lanes.values())):
        say(f"{lane.name} can't be searched, so only the sheet tells what is out there. Check its latest posts.")
    if counts["uncertain"]:
        say("A claimed row that was not found may still have gone up. Look, then use `sheetcast resolve` on each.")
    return 0


def move_ledger(app: App, url: str) -> int:
    """Copy the ledger into the empty database at `url`, and retire the old one."""
    source, target = app.open_ledger(app.settings.ledger.url), app.open_ledger(url)
    if source.db.engine.url == target.db.engine.url:
        raise Misconfigured("That is the ledger in use. Give an empty database.")
    counts = copy_and_retire(source, target)
    say(f"Moved {counts['topics']:,} topics, {counts['intents']:,} intents and {counts['events']:,} lines of history.")
    say("The old ledger is retired. Put the new address in [ledger] url, or in SHEETCAST_LEDGER_URL.")
    return 0
