"""The cells that a render is made from, and which of them have changed since."""

import hashlib
from collections.abc import Mapping

from core.model.columns import Column
from core.model.content import Content, MadeFrom
from core.model.lanes import LaneRules
from core.model.records import Topic
from core.model.text import plain_header
from core.queue.facts import Policy, RowFacts
from core.queue.problems import Problem
from core.queue.row_lanes import named_lanes

_HEADER = "column "
_MADE_FOR = "made for lanes"
_LANES_AS_TYPED = "lanes as typed"


def record_of_cells(row: RowFacts, content: Content, policy: Policy) -> dict[str, str]:
    """Return what the row's video is made from: a hash of each cell, and its lanes. A `file` is all that it needs."""
    if row.file:
        return {}
    lanes = _lanes_of(row, policy)
    made_for = {_MADE_FOR: ",".join(lane.name for lane in lanes), _LANES_AS_TYPED: _lanes_as_typed(row)}
    return _hashes(row, content, made_from_of(row, policy)) | made_for


def made_from_of(row: RowFacts, policy: Policy) -> MadeFrom:
    """Return the cells that this row's renderer reads."""
    if not any(lane.made_from for lane in policy.routing.lanes.values()):
        return policy.made_from
    lanes = _lanes_of(row, policy)
    return (lanes[0].made_from if lanes else None) or policy.made_from


def _hashes(row: RowFacts, content: Content, made_from: MadeFrom) -> dict[str, str]:
    texts = {column.value: repr(getattr(content, column)) for column in made_from.columns}
    texts |= {_HEADER + plain_header(name): "" for name in made_from.headers or ()}
    texts |= {_HEADER + name: content.fields[header] for name, header in _headers(row, content, made_from).items()}
    return {key: hashlib.sha256(ascii(text).encode()).hexdigest()[:16] for key, text in texts.items()}


def changed_cells(row: RowFacts, content: Content, topic: Topic, policy: Policy) -> list[Column | str]:
    """Return the columns, ours or the editors' own, that have changed since the render. One that is gone has not."""
    if row.file or topic.file:
        return [Column.FILE] if row.file != topic.file else []
    then: Mapping[str, str] = topic.render.made_from if topic.render else {}
    made_from = made_from_of(row, policy)
    now, headers = _hashes(row, content, made_from), _headers(row, content, made_from)
    cells: list[Column | str] = [] if row.topic == topic.topic else [Column.TOPIC]
    for key, digest in then.items():
        if key.startswith(_HEADER):
            name = key.removeprefix(_HEADER)
            name = name if name in headers else plain_header(name)
            if name in headers and now[_HEADER + name] != digest:
                cells.append(headers[name])
        elif key != Column.TOPIC and now.get(key, digest) != digest:
            cells.append(Column(key))
    if _has_moved_to_another_kind(row, topic, then, policy):
        cells.append(Column.LANES)
    return cells


def is_script_corrected(row: RowFacts, topic: Topic, policy: Policy) -> bool:
    """Say whether the row has a script, and another one than it was last rendered from."""
    made_from = made_from_of(row, policy)
    if row.content is None or not made_from.script_header:
        return False
    header = _headers(row, row.content, made_from).get(made_from.script_header)
    if not (header and row.content.fields[header].strip()):
        return False
    if topic.render is None:
        # The last try failed or has yet to be made, and all that is known of it is whether any cell has changed.
        return topic.awaits_correction or row.fingerprint != topic.fingerprint
    return header in changed_cells(row, row.content.completed(None), topic, policy)


def _has_moved_to_another_kind(row: RowFacts, topic: Topic, then: Mapping[str, str], policy: Policy) -> bool:
    """Say whether an editor has put a rendered row on a lane that wants another kind of video than it was made as.

    Both kinds are taken from the settings of today, and the cell must have changed, so new settings hold no video.
    """
    if _MADE_FOR in then:
        names, is_retyped = then[_MADE_FOR].split(","), then[_LANES_AS_TYPED] != _lanes_as_typed(row)
    else:  # Version 0.2 kept no record of the cell.
        names, is_retyped = list(topic.lanes.values()), row.fingerprint != topic.fingerprint
    if not is_retyped or topic.render is None:
        return False
    made_as = {lane.video for name, lane in policy.routing.lanes.items() if name in names}
    return bool(made_as) and any(lane.video not in made_as for lane in _lanes_of(row, policy))


def _lanes_of(row: RowFacts, policy: Policy) -> list[LaneRules]:
    lanes = named_lanes(row.lanes, policy.routing)
    return [] if isinstance(lanes, Problem) else lanes


def _lanes_as_typed(row: RowFacts) -> str:
    return ",".join(sorted(word.casefold() for word in row.lane_words))


def _headers(row: RowFacts, content: Content, made_from: MadeFrom) -> dict[str, str]:
    """Return the headers that the renderer reads, each under a name that it keeps when the editors rename it."""
    if made_from.headers is None:
        return {row.first_names.get(header, header): header for header in row.typed_headers}
    named = {plain_header(row.first_names.get(header, header)): header for header in content.fields}
    named |= {plain_header(header): header for header in content.fields}
    return {name: named[name] for name in map(plain_header, made_from.headers) if name in named}
