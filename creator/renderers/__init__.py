"""The renderers, by the value of `renderer` in `[creator]`."""

from core.adapters import AdapterContext
from creator.renderers.base import CreatorSettings, Renderer
from creator.renderers.cards import CardsSettings
from creator.renderers.command import CommandSettings
from creator.renderers.file import FileRenderer, FileSettings
from creator.renderers.http_settings import HttpSettings
from creator.renderers.narrated.settings import NarratedSettings

RENDERERS: dict[str, type[CreatorSettings]] = {
    "cards": CardsSettings,
    "narrated": NarratedSettings,
    "file": FileSettings,
    "command": CommandSettings,
    "http": HttpSettings,
}


def build_renderer(settings: CreatorSettings, context: AdapterContext) -> Renderer:
    """The configured renderer, except that a row with a `file` cell is fetched instead."""
    return FileRenderer(settings, context, settings.open(context))
