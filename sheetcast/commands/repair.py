"""The commands that compare the ledger with what is really out, and put it right."""

import json
from collections.abc import Collection
from dataclasses import asdict

import typer

from core.ledger.move import move_ledger as copy_and_retire
from core.model.failures import LeaseLost, Misconfigured, NeedsPerson
from core.wording.common import abridged
from publisher import audit as auditing
from publisher import repair
from publisher.audit import auditable
from publisher.context import ConfiguredLane, one_per_destination
from publisher.rebuild import rebuild as rebuild_ledger
from publisher.rebuild import unsearchable
from sheetcast.running.findings import amiss, not_ours
from sheetcast.terminal import can_ask, printable, say
from sheetcast.wiring import App

_UNKNOWN_SHOWN = 20


def audit(app: App, lane_name: str | None, *, as_json: bool, fix: bool, retitle: bool, yes: bool) -> int:
    if (retitle or yes) and not fix:
        raise Misconfigured("--retitle and --yes go with --fix.")
    if as_json and fix:
        raise Misconfigured("--json and --fix don't go together.")
    lanes = auditing.auditable(app.chosen_lanes(lane_name))
    reports, bad = [], False
    for lane in lanes:
        reports.append(found := auditing.audit(app.publisher, lane))
        if not as_json:
            _print_findings(found)
        for pair in list(found.duplicates) if fix else ():
            proposal = f"Keep {pair.keep}, and {'retitle' if retitle else 'make private'} {pair.extra} ({pair.title})"
            if yes or (can_ask() and typer.confirm(printable(proposal) + "?")):
                auditing.fix(app.publisher, lane, pair, retitle=retitle)
                found.duplicates.remove(pair)
                say(f"Done: {proposal}.")
            elif not can_ask():
                say(f"Proposed: {proposal}. Confirm with --yes.")
        bad |= found.is_bad
    if as_json:
        print(json.dumps({found.lane: asdict(found) for found in reports}, indent=2))
    else:
        compared = {lane.destination for lane in lanes}
        for lane in (lane for lane in app.chosen_lanes(lane_name) if lane.destination not in compared):
            say(
                f"{lane.name}: not compared. It can't list what it holds, so a duplicate or deletion there goes unseen."
            )
    return int(bad)


def _print_findings(found: auditing.Findings) -> None:
    sections = amiss(found) | {title: abridged(lines, _UNKNOWN_SHOWN) for title, lines in not_ours(found).items()}
    say(f"{found.lane}: {found.videos:,} videos on the channel{'.' if sections else ', all as the ledger has them.'}")
    for title, lines in sections.items():
        say("\n  ".join([f"{title}:", *lines]))
    if len(found.unknown) > _UNKNOWN_SHOWN:
        say("--json lists them all.")


def adopt(app: App, lane_name: str | None, row_id: str | None, remote_id: str | None, everything: bool) -> int:
    if bool(row_id) == everything or bool(row_id) != bool(remote_id):
        raise Misconfigured("Give either a ROW_ID and a REMOTE_ID, or --all.")
    # `--all` is for the audit's sake, so it means the account that can be audited.
    among = (everything and auditable(app.lanes.values())) or app.lanes.values()
    lane = _lane_meant(app, lane_name, {lane.destination for lane in among})
    reading = app.sheet.sync(always_write=True)
    if row_id and remote_id:
        say(repair.adopt(app.publisher, lane, app.routing, reading, row_id, remote_id))
        app.sheet.sync(always_write=True)
        return 0
    adopted = failed = 0
    lane.signed_in(app.clock)
    for linked_row, link in repair.adoptable(app.publisher, lane, app.routing, reading):
        try:
            repair.adopt(app.publisher, lane, app.routing, reading, linked_row, link)
            adopted += 1
        except (NeedsPerson, Misconfigured, LeaseLost) as failure:
            row = reading.sheet.by_id[linked_row]
            say(f"Row {row.at + 1}, {row.topic[:60]} ({linked_row}): {failure}")
            failed += 1
    app.sheet.sync(always_write=True)
    say(f"Adopted {adopted}." + f" {failed} could not be; their rows are as they were." * bool(failed))
    return int(bool(failed))


def resolve(
    app: App, lane_name: str | None, row_id: str, remote_id: str | None, *, retry: bool, drop: bool, gone: bool = False
) -> int:
    if bool(remote_id) + retry + drop + gone != 1:
        raise Misconfigured("Give one of --id REMOTE_ID, --retry, --drop and --gone.")
    binding = app.sheet.sync().binding
    intents, served = app.ledger.intents.of([row_id]), {lane.destination for lane in app.lanes.values()}
    # What is bound for a lane that is no longer in the settings can still be dropped.
    orphans = [intent for intent in intents if intent.is_open and intent.destination not in served]
    if drop and (orphan := next((intent for intent in orphans if lane_name in (None, intent.lane)), None)):
        said = repair.resolve_by_drop(app.ledger, orphan.destination, row_id)
    else:
        lane = _lane_meant(app, lane_name, {intent.destination for intent in intents} or served)
        if drop:
            said = repair.drop_unless_queued(app.publisher, lane, binding, row_id)
        elif remote_id:
            said = repair.resolve_with_id(app.publisher, lane, binding, row_id, remote_id)
        else:
            said = (repair.resolve_as_gone if gone else repair.resolve_by_retry)(app.publisher, lane, binding, row_id)
    say(said)
    app.sheet.sync(always_write=True)
    return 0


def _lane_meant(app: App, name: str | None, among: Collection[str]) -> ConfiguredLane:
    """It need not be named where only one account can be meant."""
    accounts = [lane for lane in one_per_destination(app.lanes.values()) if lane.destination in among]
    return accounts[0] if name is None and len(accounts) == 1 else app.lane(name)


def rebuild(app: App) -> int:
    counts = rebuild_ledger(app.publisher, list(app.lanes.values()), app.routing)
    app.sheet.sync()
    say("This is now the sheet's ledger; any other will refuse to work. The current slot counts as filled.")
    say("Found: " + (", ".join(f"{count} {what}" for what, count in counts.items()) or "nothing of this sheet's") + ".")
    for lane in unsearchable(list(app.lanes.values())):
        say(f"{lane.name} can't be searched, so only the sheet tells what is out there. Check its latest posts.")
    if counts["uncertain"]:
        say("A claimed row that was not found may still have gone up. Look, then use `sheetcast resolve` on each.")
    return 0


def move_ledger(app: App, url: str) -> int:
    source, target = app.open_ledger(app.settings.ledger.url), app.open_ledger(url)
    if source.db.engine.url == target.db.engine.url:
        raise Misconfigured("That is the ledger in use. Give an empty database.")
    counts = copy_and_retire(source, target)
    say(f"Moved {counts['topics']:,} topics, {counts['intents']:,} intents and {counts['events']:,} lines of history.")
    say("The old ledger is retired. Put the new address in [ledger] url, or in SHEETCAST_LEDGER_URL.")
    return 0
