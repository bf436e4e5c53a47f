"""`adopt`: record a video that went up another way."""

from core.model.failures import LeaseLost, Misconfigured, NeedsPerson
from publisher import repair
from publisher.audit import auditable
from sheetcast.commands.lane_meant import lane_meant
from sheetcast.terminal import say
from sheetcast.wiring import App


def adopt(app: App, lane_name: str | None, row_id: str | None, remote_id: str | None, everything: bool) -> int:
    if bool(row_id) == everything or bool(row_id) != bool(remote_id):
        raise Misconfigured("Give either a ROW_ID and a REMOTE_ID, or --all.")
    # `--all` is for the audit's sake, so it means the account that can be audited.
    among = (everything and auditable(app.lanes.values())) or app.lanes.values()
    lane = lane_meant(app, lane_name, {lane.destination for lane in among})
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
