"""The cells that a render is made from, and which of them have changed since."""

import hashlib
from collections.abc import Mapping

from core.model.columns import Column
from core.model.content import Content, MadeFrom
from core.model.records import Topic
from core.model.text import plain_header
from core.queue.facts import RowFacts

_HEADER = "column "


def sources(row: RowFacts, content: Content, made_from: MadeFrom) -> dict[str, str]:
    """Return a hash of each cell that the row's video is made from. A row with a file is made from that alone."""
    if row.file:
        return {}
    texts = {column.value: repr(getattr(content, column)) for column in made_from.columns}
    texts |= {_HEADER + plain_header(name): "" for name in made_from.headers or ()}
    texts |= {_HEADER + name: content.fields[header] for name, header in _headers(row, content, made_from).items()}
    return {key: hashlib.sha256(ascii(text).encode()).hexdigest()[:16] for key, text in texts.items()}


def changed_cells(row: RowFacts, content: Content, topic: Topic, made_from: MadeFrom) -> list[Column | str]:
    """Return the columns, ours or the editors' own, that have changed since the render. One that is gone has not."""
    if row.file or topic.file:
        return [Column.FILE] if row.file != topic.file else []
    then: Mapping[str, str] = topic.render.made_from if topic.render else {}
    now, headers = sources(row, content, made_from), _headers(row, content, made_from)
    cells: list[Column | str] = [] if row.topic == topic.topic else [Column.TOPIC]
    for key, digest in then.items():
        if key.startswith(_HEADER):
            name = key.removeprefix(_HEADER)
            name = name if name in headers else plain_header(name)
            if name in headers and now[_HEADER + name] != digest:
                cells.append(headers[name])
        elif key != Column.TOPIC and now.get(key, digest) != digest:
            cells.append(Column(key))
    return cells


def is_script_corrected(row: RowFacts, topic: Topic, made_from: MadeFrom) -> bool:
    """Say whether the row has a script, and another one than it was last rendered from."""
    if row.content is None or not made_from.script_header:
        return False
    header = _headers(row, row.content, made_from).get(made_from.script_header)
    if not (header and row.content.fields[header].strip()):
        return False
    if topic.render is None:
        # The last try failed or has yet to be made, and all that is known of it is whether any cell has changed.
        return row.fingerprint != topic.fingerprint
    return header in changed_cells(row, row.content.completed(None), topic, made_from)


def _headers(row: RowFacts, content: Content, made_from: MadeFrom) -> dict[str, str]:
    """Return the headers that the renderer reads, each under a name that it keeps when the editors rename it."""
    if made_from.headers is None:
        return {row.first_names.get(header, header): header for header in row.typed_headers}
    named = {plain_header(row.first_names.get(header, header)): header for header in content.fields}
    named |= {plain_header(header): header for header in content.fields}
    return {name: named[name] for name in map(plain_header, made_from.headers) if name in named}
