"""`preview`: render one topic to a file. It touches neither the sheet nor the ledger, and keeps no paid step."""

import secrets
import shutil
import tempfile
from pathlib import Path

from core.clock import retry
from core.media.probe import probe
from core.model.content import Content, split_list
from core.model.failures import Invalid, Misconfigured
from core.model.lanes import LaneRules
from core.model.text import plain_header
from core.wording.common import listed
from creator.pipeline import Job
from creator.render import refusal
from creator.renderers import build_renderer
from sheetcast.terminal import say
from sheetcast.wiring import App


def preview(app: App, topic: str, cells: list[str], target: Path, lane_words: str | None = None) -> int:
    row = _row_from_options(topic, cells)
    lanes = _lanes_meant(app, lane_words)
    creator = app.settings.creator_for(lanes[0].name if lanes else "")
    if target.is_dir() or not target.parent.is_dir():
        raise Misconfigured(f"--output should name a file in a folder that exists, and {target} is not one.")
    renderer = build_renderer(creator, app.adapters)
    with tempfile.TemporaryDirectory() as scratch:
        with app.meter(f"Rendering {row.topic[:40]}") as progress:
            job = Job(
                f"preview-{secrets.token_hex(4)}",
                row.completed(None),
                Path(scratch, "video.mp4"),
                progress=progress,
                meter=app.meter,
                check=lambda content: refusal(lanes, content),
                typed=row,
            )
            try:
                # One job for every try, so that a second try pays only for what the first did not get.
                output = retry(lambda: renderer.render(job), app.clock, tries=creator.tries)
            except Invalid as refused:
                raise Invalid(f'{refused} A preview takes its cells as --cell "HEADER=TEXT".') from refused
        probe(output.file)
        saved = [_save(file, target) for file in (output.file, output.thumbnail, output.subtitles) if file]
    words = row.completed(output)
    shown = {"Title": words.title, "Description": words.description, "Caption": words.caption}
    for name, text in (shown | {"Tags": ", ".join(words.tags)}).items():
        if text:
            say(f"{name}: {text}")
    if output.script:
        say(f"Script:\n{output.script}")
    say(f"Wrote {', '.join(map(str, saved))}")
    return 0


def _lanes_meant(app: App, words: str | None) -> list[LaneRules]:
    """Return the lanes that the words name, or else the default ones, and the followers that get the same video."""
    names = app.routing.default if words is None else [lane.name for lane in app.chosen_lanes(words)]
    lanes = [app.routing.lanes[name] for name in names]
    if len({lane.video for lane in lanes}) > 1:
        raise Misconfigured(f"{listed(names)} want different kinds of video. Name one of them with --lane.")
    followers = [each for lane in lanes for each in app.routing.followers(lane) if each.video == lane.video]
    return lanes + followers


def _row_from_options(topic: str, cells: list[str]) -> Content:
    """Build a row from the topic and each --cell "HEADER=TEXT"."""
    if not topic.strip():
        raise Misconfigured("The topic is blank.")
    fields = {"topic": topic.strip()}
    for cell in cells:
        header, equals, text = cell.partition("=")
        if not equals or not header.strip():
            raise Misconfigured(f'--cell should read like "script=What to say", and not {cell[:60]!r}.')
        fields[header.strip()] = text.strip()
    text_of = {plain_header(header): text for header, text in fields.items()}
    return Content(
        text_of["topic"],
        title=text_of.get("title", ""),
        description=text_of.get("description", ""),
        caption=text_of.get("caption", ""),
        tags=split_list(text_of.get("tags", "")),
        file=text_of.get("file", ""),
        language=text_of.get("language", ""),
        fields=fields,
    )


def _save(made: Path, target: Path) -> Path:
    """Copy what the renderer made to the target's name, keeping its own suffix. Returns the copy."""
    if made.is_dir():
        return Path(shutil.copytree(made, target.with_suffix(""), dirs_exist_ok=True))
    return Path(shutil.copyfile(made, target.with_suffix(made.suffix)))
