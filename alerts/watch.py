"""The weekly report: what went out and how it did, then what has been quietly waiting for a person. Pure."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo

from alerts.text import MAX_TEXT, bulleted, fit, units
from core.ledger.followups import Published
from core.model.alert import Alert, Kind

Sections = Mapping[str, Sequence[str]]
_LISTED = 15


def weekly_alert(released: Sequence[Published], findings: Sections, remarks: Sections, zone: tzinfo) -> Alert:
    """`remarks` are worth a mention, and are nothing amiss."""
    best_first = sorted(released, key=lambda release: -(release.counts.views or 0))
    views = sum(release.counts.views or 0 for release in released)
    title = f"Went out ({len(released):,}{f', with {views:,} views' * bool(views)})"
    sections = {title: [_release(release, zone) for release in best_first], **findings, **remarks}
    kept = {title: list(lines) for title, lines in sections.items() if lines}
    return Alert(Kind.WEEKLY, {"sections": kept, "released": len(released), "all_well": not any(findings.values())})


def report(alert: Alert) -> str:
    sections: dict[str, list[str]] = alert.facts["sections"]
    lines = ["Weekly watch" + ": no video went out." * (alert.facts.get("released") == 0)]
    for title, items in sections.items():
        # Each section has an equal share of the message, so that a long one can't push another out.
        share, shown = (MAX_TEXT - 100) // len(sections) - units(title) - 30, [fit(i, 240) for i in items[:_LISTED]]
        while len(shown) > 1 and units("\n- ".join(shown)) > share:
            shown.pop()
        lines += ["", f"{title}:", *bulleted(shown, _LISTED, of=len(items))]
    return fit("\n".join([*lines, *["", "Nothing is stuck or amiss."] * alert.facts.get("all_well", False)]))


def _release(release: Published, zone: tzinfo) -> str:
    counts = (f"{n:,} {what[:-1] if n == 1 else what}" for what, n in release.counts._asdict().items() if n is not None)
    return ", ".join([f"{release.topic[:80]} on {release.lane}", f"{release.at.astimezone(zone):%a %d %b}", *counts])
