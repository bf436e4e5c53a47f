"""A writer, two voices, a painter and a stock library, on one loopback server."""

import base64
import io
import json
import math
import threading
import wave
from array import array
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import av
from PIL import Image, ImageColor

RATE = 8000
LETTER, PAUSE = 0.04, 0.24
VOICE_ID = "A" * 20
OPERATIONS = {
    "/v1/chat/completions": "write",
    "/v1/audio/speech": "speak",
    f"/v1/text-to-speech/{VOICE_ID}/with-timestamps": "speak_timed",
    "/v1/images/generations": "paint",
    "/v1/videos/search": "clips",
    "/videos/search": "old_clips",
    "/v1/search": "photos",
    "/file": "file",
    "/v1/models": "models",
    "/v2/voices": "voices",
    f"/v1/voices/{VOICE_ID}": "voice",
}


def script(scenes, **others):
    """`scenes` maps what to show to what to say. The first word of what is shown is its picture's colour."""
    said = [{"say": say, "show": show} for show, say in scenes.items()]
    return {"title": "On moss", "description": "It is green.", "tags": ["moss"], "scenes": said} | others


def completion(content, finish_reason="stop", **message):
    message["content"] = json.dumps(content) if isinstance(content, dict) else content
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": {"total_tokens": 812}}


def letter_times(text):
    """When each character starts, and when the last one ends."""
    times = [0.1]
    for character in text:
        times.append(times[-1] + (PAUSE if character in ",.!?" else LETTER))
    return times


def speech(text, level=8000, hertz=400):
    """A WAV file that sounds while a letter is spoken."""
    times = letter_times(text)
    samples = array("h", bytes(2 * round(times[-1] * RATE)))
    for character, start in zip(text, times, strict=False):
        for n in range(round(start * RATE), round((start + LETTER) * RATE)) if character.isalnum() else ():
            samples[n] = round(level * math.sin(math.tau * hertz * n / RATE))
    return _wav(samples)


def click():
    """A WAV file of one sample."""
    return _wav(array("h", [8000]))


def _wav(samples):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(samples)
    return file.getvalue()


def photo(picture):
    picture = Image.new("RGB", (48, 72), picture) if isinstance(picture, str) else picture
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def clip(*pictures, rate=5, rotation=0):
    with av.open(file := io.BytesIO(), "w", format="mp4") as container:
        pictures = [Image.new("RGB", (48, 72), each) if isinstance(each, str) else each for each in pictures]
        video = container.add_stream("libx264", rate=rate, options={"preset": "ultrafast"})
        video.width, video.height = pictures[0].size
        if rotation:
            video.set_display_rotation(rotation)
        for picture in (*pictures, None):
            container.mux(video.encode(picture and av.VideoFrame.from_image(picture)))
    return file.getvalue()


@dataclass
class Call:
    operation: str
    asked: dict
    headers: dict


class Narration:
    """`hook(call)` may answer in a service's place, with a body, `(status, body)` or `(status, body, headers)`."""

    def __init__(self, url):
        self.url, self.calls, self.hook = url, [], lambda call: None
        self.other_voices = []
        self.script = script({"red wall": "Moss has no roots.", "blue rain": "So it drinks the rain, leaf by leaf."})

    def asked(self, operation):
        return [call.asked for call in self.calls if call.operation == operation]

    def answer(self, call):
        self.calls.append(call)
        return self.hook(call) or getattr(self, f"_{call.operation}")(call.asked)

    def _unknown(self, asked):
        return 404, {"detail": {"status": "voice_not_found"}}

    def _write(self, asked):
        return completion(self.script)

    def _speak(self, asked):
        return speech(asked["input"]) if asked["voice"] in ("low", "high") else (400, {"error": {"param": "voice"}})

    def _speak_timed(self, asked):
        text, times = asked["text"], letter_times(asked["text"])
        timed = {"character_start_times_seconds": times[:-1], "character_end_times_seconds": times[1:]}
        return {"audio_base64": base64.b64encode(speech(text)).decode(), "alignment": {"characters": [*text], **timed}}

    def _paint(self, asked):
        return {"data": [{"b64_json": base64.b64encode(photo(asked["prompt"].split()[0])).decode()}]}

    def _hits(self, asked):
        colour = asked["query"].split()[0].lower()
        return [(colour, n) for n in (1, 2) if colour in ImageColor.colormap]

    def _clips(self, asked):
        def files(colour):
            return [
                {"width": w, "height": 2 * w, "link": f"{self.url}/file?clip={colour}&w={w}"} for w in (900, 40, 90)
            ]

        return {
            "videos": [
                {"duration": 9, "url": f"page/{c}{n}", "user": {"name": f"{c} filmer"}, "video_files": files(c)}
                for c, n in self._hits(asked)
            ]
        }

    _old_clips = _clips

    def _photos(self, asked):
        sizes = {"width": 48, "height": 72, "src": {"original": f"{self.url}/file"}}
        return {"photos": [{"url": f"photo/{c}{n}", "photographer": "A <b>", **sizes} for c, n in self._hits(asked)]}

    def _file(self, asked):
        return clip(asked["clip"], asked["clip"]) if "clip" in asked else photo("yellow")

    def _models(self, asked):
        return {"data": [{"id": "model:latest"}]}

    def _voices(self, asked):
        """Answer with one page of the voices that match `search`."""
        others = [{"voice_id": f"{number:020}", "name": name} for number, name in enumerate(self.other_voices)]
        found = [voice for voice in (*others, self._voice(asked)) if asked.get("search", "") in voice["name"].lower()]
        start = int(asked.get("next_page_token", 0))
        end = start + min(int(asked.get("page_size", 10)), 100)
        has_more = end < len(found)
        return {"voices": found[start:end], "has_more": has_more, "next_page_token": str(end) if has_more else None}

    def _voice(self, asked):
        return {"voice_id": VOICE_ID, "name": "Calm - for stories"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = json.loads(sent) if sent else dict(parse_qsl(address.query))
        answer = self.server.fake.answer(Call(OPERATIONS.get(address.path, "unknown"), asked, dict(self.headers)))
        status, body, headers = (*answer, {})[:3] if isinstance(answer, tuple) else (200, answer, {})
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.fake = Narration(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.fake
        finally:
            server.shutdown()
