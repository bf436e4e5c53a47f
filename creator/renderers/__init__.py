"""The renderers, by the value of `renderer` in `[creator]`."""

from collections.abc import Iterator

from core.adapters import AdapterContext
from core.settings import Kinds
from creator.renderers.base import CreatorSettings, Renderer, RendererCheck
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
    """Return the configured renderer, behind any writer. A row with a `file` cell is fetched instead of rendered."""
    renderer = FileRenderer(settings, context, settings.open(context))
    if not settings.write:
        return renderer
    from creator.writer.words import WritingRenderer

    return WritingRenderer(settings, context.clock, renderer)


def checks_of(settings: CreatorSettings, context: AdapterContext) -> Iterator[RendererCheck]:
    """Yield the checks for `doctor`: that of `[creator.writer]`, and the renderer's own."""
    if settings.writer:
        from creator.writer.chat import ChatModel

        yield "writer", ChatModel(settings.writer, context.clock).check
    yield from settings.checks(context)
