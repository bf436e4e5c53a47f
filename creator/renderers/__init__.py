"""The renderers, by the value of `renderer` in `[creator]`."""

from core.adapters import AdapterContext
from core.settings import Kinds
from creator.renderers.base import CreatorSettings, Renderer
from creator.renderers.file import FileRenderer

RENDERERS = Kinds[CreatorSettings](
    {
        "cards": "creator.renderers.cards:CardsSettings",
        "narrated": "creator.renderers.narrated:NarratedSettings",
        "file": "creator.renderers.file:FileSettings",
        "command": "creator.renderers.command:CommandRendererSettings",
        "http": "creator.renderers.http:HttpSettings",
    }
)


def build_renderer(settings: CreatorSettings, context: AdapterContext) -> Renderer:
    """Return the configured renderer, except that a row with a `file` cell is fetched instead."""
    return FileRenderer(settings, context, settings.open(context))
