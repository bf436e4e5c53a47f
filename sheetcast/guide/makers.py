"""What makes the videos: each kind's recipe, with its writer, its voice, its keys and its source of rows."""

from functools import cached_property, partial

from core.model.failures import Misconfigured
from core.remote.service_settings import require_safe_for_a_key
from creator.renderers import checks_of
from creator.service_settings import DEFAULT_URLS
from creator.writer.chat import ChatModel
from sheetcast.guide.conversation import Conversation
from sheetcast.guide.draft import Draft, Table, put
from sheetcast.guide.kinds import VideoKind, recipe

_VOICES = {
    "piper": "Piper: free, on this machine",
    "elevenlabs": "ElevenLabs",
    "openai": "A server that is compatible with OpenAI's speech",
}
_WRITER_KEY, _VOICE_KEY = "SHEETCAST_WRITER_KEY", "SHEETCAST_VOICE_KEY"


def service_address(typed: str) -> str:
    if not typed.startswith(("https://", "http://")) or not set("@?# ").isdisjoint(typed):
        raise Misconfigured("Give the address alone, starting with https://")
    try:
        require_safe_for_a_key(typed)
    except ValueError:
        raise Misconfigured("It should start with https://, or the key would cross the internet unencrypted.") from None
    return typed.rstrip("/")


class Makers:
    """Asks for what the kinds' recipes need. They share one writer and one voice."""

    def __init__(self, talk: Conversation, draft: Draft, *, has_scripts: bool) -> None:
        self._talk, self._draft, self._has_scripts = talk, draft, has_scripts

    def settings(self, kinds: list[VideoKind]) -> tuple[Table, dict[str, Table]]:
        """Return the tables `creator` and `sources`, and what each kind lays over the first, by its name."""
        recipes = {name: self._completed(name) for name in dict.fromkeys(kind.recipe for kind in kinds)}
        sources = {}
        for kind in reversed(kinds):  # A source fills the first kind that has its recipe.
            for name, source in recipes[kind.recipe].get("sources", {}).items():
                sources[name] = source if kind is kinds[0] else source | {"lanes": [kind.name]}
        tables: Table = {"sources": sources} if sources else {}
        creators = {kind.name: _with_look(recipes[kind.recipe]["creator"], kind.look) for kind in kinds}
        if len(recipes) == 1:
            own = {kind.name: {"narrated": kind.look} for kind in kinds if kind.look != kinds[0].look}
            return tables | {"creator": creators[kinds[0].name]}, own
        # What one recipe asks of the writer or of a service must not reach another, so they share only the writer.
        shared: Table = {"renderer": "cards"}
        for name, creator in creators.items():
            shared |= {key: value for key, value in creator.items() if key == "writer"}
            creators[name] = {key: value for key, value in creator.items() if key != "writer"}
        return tables | {"creator": shared}, creators

    def _completed(self, name: str) -> Table:
        chosen = recipe(name)
        creator = chosen["creator"]
        if self._wants_a_writer(chosen):
            creator["writer"] = self._writer
        if "narrated" in creator:
            creator["narrated"]["voice"] = self._voice
        for path, question in chosen.get("asks", {}).items():
            put(chosen, path.split("."), self._talk.ask(path, question, partial(self._check_setting, chosen, path)))
        keys = chosen.get("keys", {})
        for number, (variable, service) in enumerate(keys.items(), 1):
            # The checks try all of a recipe's keys, so they wait for the last.
            check = partial(self._check_creator, creator) if number == len(keys) else str
            self._talk.secret(variable, f"Your {service} key:", check)
        return chosen

    def _wants_a_writer(self, chosen: Table) -> bool:
        if "write" in chosen["creator"] or chosen.get("needs_a_writer"):
            return True
        if "narrated" not in chosen["creator"]:
            return False
        question = "Should a model write the script where the script cell is blank?"
        return not self._has_scripts or self._talk.confirm("writer", question, default=False)

    def _check_setting(self, chosen: Table, path: str, typed: str) -> str:
        put(chosen, path.split("."), typed)
        if path.startswith("sources."):
            with self._draft.app(creator=chosen["creator"], sources=chosen["sources"]) as app:
                for source in app.settings.sources.values():
                    source.check(app.source_context)
        return typed

    def _check_creator(self, creator: Table) -> None:
        with self._draft.app(creator=creator) as app:
            for _, check in checks_of(app.settings.creator, app.adapters):
                check()

    @cached_property
    def _writer(self) -> Table:
        talk = self._talk
        if talk.recall("writer.url") is None:
            talk.tell("A model writes the words. Any server that is compatible with OpenAI's will do, such as Ollama.")
        url = talk.ask("writer.url", "The writer's address:", service_address, DEFAULT_URLS["openai"])

        def check(model: str) -> str:
            with self._draft.app(creator={"renderer": "cards", "writer": {"url": url, "model": "any"}}) as app:
                assert app.settings.creator.writer
                ChatModel(app.settings.creator.writer.model_copy(update={"model": model}), app.clock).check()
            return model

        # A blank name matches every model, so that tries the key alone.
        talk.secret(_WRITER_KEY, "Its key, or Enter if it needs none:", partial(check, ""), optional=True)
        usual = "gpt-4.1-mini" if url == DEFAULT_URLS["openai"] else ""
        return {"url": url, "model": talk.ask("writer.model", "Its model:", check, usual)}

    @cached_property
    def _voice(self) -> Table:
        talk = self._talk
        voice = {"kind": talk.choose("voice", "Which voice reads it?", _VOICES)}

        def check(name: str) -> str:
            self._check_creator({"renderer": "narrated", "narrated": {"voice": voice | {"voice": name}}})
            return name

        if voice["kind"] == "elevenlabs":
            talk.secret(_VOICE_KEY, "Your ElevenLabs key:", str)
        elif voice["kind"] == "openai":
            voice["url"] = talk.ask("voice.url", "The voice's address:", service_address)
            talk.secret(_VOICE_KEY, "The voice's key, or Enter if it needs none:", str, optional=True)
            voice["model"] = talk.ask("voice.model", "The voice's model:")
        usual = "en_US-ljspeech-medium" if voice["kind"] == "piper" else ""
        return voice | {"voice": talk.ask(f"voice.{voice['kind']}", "The voice's name:", check, usual)}


def _with_look(creator: Table, look: Table) -> Table:
    return creator | {"narrated": creator["narrated"] | look} if look else creator
