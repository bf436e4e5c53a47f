"""`audit`: compare each channel with the ledger."""

import json
from dataclasses import asdict

import typer

from core.model.failures import Misconfigured
from core.wording.common import abridged
from publisher import audit as auditing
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
