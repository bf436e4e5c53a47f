"""A card that shows the editors what is to come. It belongs to no row, so nothing can come of it."""

from alerts.card_layout import lay_out
from core.model.card import Card, Span
from core.wording import card as wording
from sheetcast.running.delivery import platforms
from sheetcast.wiring import App


def send_sample(app: App) -> None:
    lane = app.lanes[app.settings.default_lanes[0]]
    (slot,) = lane.timetable.coming(app.clock.now(), 1)
    names = platforms(app)
    where = ", ".join(names[name] for name in app.headers.context.with_followers([lane.name]))
    buttons = [(label, wording.SAMPLE_PRESS) for label, _ in wording.BUTTONS] if lane.settings.approval else []
    card = Card("", 0, title=wording.SAMPLE_TITLE, words=wording.SAMPLE_WORDS)
    layout = lay_out(card, [], [[Span(f"{app.today().time(slot)} · {where}")]], buttons)
    app.telegram.send(layout.spans, layout.buttons)
