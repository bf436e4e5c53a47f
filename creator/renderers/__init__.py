"""The renderers, by the value of `renderer` in `[creator]`."""

from core.adapters import AdapterContext
from creator.renderers.base import CreatorSettings, Renderer
from creator.renderers.cards import CardsRenderer, CardsSettings
from creator.renderers.command import CommandRenderer, CommandSettings
from creator.renderers.file import FileRenderer, FileSettings
from creator.renderers.http_settings import HttpSettings

__all__ = ["RENDERERS", "build_renderer", "secret_names"]

RENDERERS: dict[str, type[CreatorSettings]] = {
    "cards": CardsSettings,
    "file": FileSettings,
    "command": CommandSettings,
    "http": HttpSettings,
}


def build_renderer(settings: CreatorSettings, context: AdapterContext) -> Renderer:
    """The configured renderer, except that a row with a `file` cell is fetched instead."""
    otherwise: Renderer | None = None
    match settings:
        case CardsSettings():
            otherwise = CardsRenderer(settings, context)
        case CommandSettings():
            otherwise = CommandRenderer(settings, context)
        case HttpSettings():
            from creator.renderers.http import HttpRenderer

            otherwise = HttpRenderer(settings, context)
    return FileRenderer(settings, context, otherwise)


def secret_names(settings: CreatorSettings) -> frozenset[str]:
    """The environment variables that hold this renderer's keys, which other programs should not inherit."""
    match settings:
        case CommandSettings():
            return frozenset(settings.pass_env)
        case HttpSettings():
            return frozenset({settings.http.key_env})
    return frozenset()
