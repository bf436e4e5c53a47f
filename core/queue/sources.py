"""The cells that a render is made from, and which of them have changed since."""

import hashlib
from collections.abc import Mapping

from core.model.columns import Column, Names
from core.model.content import Content, MadeFrom
from core.model.records import Topic
from core.model.text import plain_header
from core.queue.facts import RowFacts

_HEADER = "column "


def sources(row: RowFacts, content: Content, made_from: MadeFrom) -> dict[str, str]:
    """A hash of each. A row with a file is made from that alone."""
    if row.file:
        return {}
    texts = {column.value: repr(getattr(content, column)) for column in made_from.columns}
    if made_from.headers is None:
        texts |= {_HEADER + header: text for header, text in row.own_cells.items()}
    else:
        named = set(map(plain_header, made_from.headers))
        texts |= {_HEADER + header: text for header, text in content.fields.items() if plain_header(header) in named}
    return {key: hashlib.sha256(ascii(text).encode()).hexdigest()[:16] for key, text in texts.items()}


def changed_cells(row: RowFacts, content: Content, topic: Topic, made_from: MadeFrom) -> list[Column | str]:
    """Our columns, and the headers of the editors' own. A column that has come or gone since is no change."""
    if row.file or topic.file:
        return [Column.FILE] if row.file != topic.file else []
    then: Mapping[str, str] = topic.render.made_from if topic.render else {}
    now = sources(row, content, made_from)
    changed = [key for key, digest in then.items() if key != Column.TOPIC and now.get(key, digest) != digest]
    cells = [key.removeprefix(_HEADER) if key.startswith(_HEADER) else Column(key) for key in changed]
    return [Column.TOPIC, *cells] if row.topic != topic.topic else cells


def headers_of(cells: list[Column | str], names: Names) -> list[str]:
    return [names[cell] if isinstance(cell, Column) else cell for cell in cells]
