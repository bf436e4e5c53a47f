"""Pictures that a service paints."""

import base64
import logging
import re
from pathlib import Path

from core.model.failures import Invalid, Transient
from creator.renderers.narrated.footage import showable
from creator.renderers.narrated.script import Scene
from creator.renderers.narrated.service import NarrationService, RefusedByService
from creator.renderers.narrated.timeline import Size

log = logging.getLogger("sheetcast")


class Painter:
    """A server that is compatible with OpenAI's images."""

    def __init__(self, service: NarrationService, size: Size) -> None:
        self._service = service
        self._size = "1024x1024" if size[0] == size[1] else "1024x1536" if size[0] < size[1] else "1536x1024"

    def request(self, scene: Scene, topic: str) -> dict[str, str]:
        subject = scene.show or f"{topic}: {scene.say}"
        prompt = f"{subject}\n\nOne striking picture of this, with its subject in the middle and no lettering."
        return {"model": self._service.settings.model or "", "prompt": prompt, "size": self._size}

    def paint(self, request: dict[str, str], folder: Path) -> Path | None:
        """None if the service won't paint this subject."""
        try:
            reply = self._service.post("/images/generations", request)
        except RefusedByService as refused:
            if not re.search("moderation|safety|content_policy", refused.raw):
                raise
            log.warning("A scene gets a drawn background. %s", refused)
            return None
        try:
            painted = reply["data"][0]
            if painted.get("b64_json"):
                (file := folder / "picture.png").write_bytes(base64.b64decode(painted["b64_json"]))
            else:
                file = self._service.download(painted["url"], folder)
            return showable(file)
        except (LookupError, TypeError, AttributeError, ValueError, Invalid) as error:
            raise Transient(f"The answer of {self._service.host} holds no picture that can be used.") from error
