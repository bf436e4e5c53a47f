"""A service of paid jobs that speaks as fal, kie.ai, PiAPI and HeyGen do, and the files that its jobs make."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fakes.narration import photo
from tests.support.clip import clip

KEY_HEADERS = {
    "fal": ("Authorization", "Key fal-secret"),
    "kie": ("Authorization", "Bearer kie-secret"),
    "piapi": ("x-api-key", "piapi-secret"),
    "heygen": ("x-api-key", "heygen-secret"),
}
ENVIRONMENT = {f"{service.upper()}_KEY": f"{service}-secret" for service in KEY_HEADERS}


@dataclass(eq=False)
class Job:
    """A job that was paid for. One whose model has `flux` in its name makes a picture, and any other a clip."""

    id: str
    model: str
    body: dict
    link: str
    inputs: list
    """The jobs whose links it was given."""
    error: str
    has_expired: bool = False

    @property
    def is_picture(self):
        return "flux" in self.model


class Jobs:
    """A job fails if its model has a word in `failing`. A service in `unpaid` refuses every start."""

    def __init__(self, url):
        self.url, self.jobs, self.failing, self.unpaid = url, [], set(), set()
        self.seen, self.hook = [], lambda method, path: None
        self.film = lambda job: clip(job.id)

    def table(self, service, **keys):
        """Return the settings that lead to one of the services."""
        return {"preset": service, "url": f"{self.url}/{service}", "key_env": f"{service.upper()}_KEY"} | keys

    def models(self):
        return [job.model for job in self.jobs]

    def expire(self, *jobs):
        for job in jobs or self.jobs:
            job.has_expired = True

    def file_of(self, job):
        return photo("green") if job.is_picture else self.film(job)

    def answer(self, method, path, headers, body):
        """Return a status and a body. `hook` may answer in the service's place."""
        self.seen.append((method, path, headers))
        if instead := self.hook(method, path):
            return instead
        _, service, rest = path.split("/", 2)
        job = self.jobs[int(found[1])] if (found := re.search(r"job(\d+)", rest)) else None
        if rest.startswith("files/"):
            return (404, b"") if job.has_expired or job.error else (200, self.file_of(job))
        header, key = KEY_HEADERS[service]
        if headers.get(header) != key:
            status, reply = 401, {}
        elif method == "POST" and service in self.unpaid:
            status, reply = 402, {}
        else:
            status, reply = getattr(self, f"_{service}")(job or self._start(service, rest, body), rest)
        return (200, {"code": status, "data": None} | reply) if service == "kie" else (status, reply)

    def _start(self, service, path, body):
        model, job_id = body.get("model") or body.get("type") or path, f"job{len(self.jobs)}"
        inputs = [self.jobs[int(number)] for number in re.findall(r"/files/job(\d+)", json.dumps(body))]
        error = "The model gave up." if any(word in model for word in self.failing) else ""
        error = "A file could not be fetched." if any(each.has_expired for each in inputs) else error
        link = f"{self.url}/{service}/files/{job_id}.{'png' if 'flux' in model else 'mp4'}"
        self.jobs.append(Job(job_id, model, body, link, inputs, error))
        return self.jobs[-1]

    def _fal(self, job, path):
        """A model under `now/` is answered at once."""
        if path.endswith("/status") or not ("/requests/" in path or path.startswith("now/")):
            return 200, {"request_id": job.id, "status": "COMPLETED"}
        if job.error:
            return 422 if "fetched" in job.error else 500, {"detail": job.error}
        return 200, {"images": [{"url": job.link}]} if job.is_picture else {"video": {"url": job.link}}

    def _kie(self, job, path):
        task = {"taskId": job.id, "state": "fail" if job.error else "success", "failMsg": job.error}
        return 200, {"data": task | {"resultJson": "" if job.error else json.dumps({"resultUrls": [job.link]})}}

    def _piapi(self, job, path):
        task = {"task_id": job.id, "status": "failed" if job.error else "Completed", "error": {"message": job.error}}
        return 200, {"data": task | {"output": {"image_url" if job.is_picture else "video_url": job.link}}}

    def _heygen(self, job, path):
        video = {"video_id": job.id, "status": "failed" if job.error else "completed", "failure_message": job.error}
        return 200, {"data": video | {"video_url": job.link}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            status, body = self.server.fake.answer(self.command, self.path, self.headers, json.loads(sent or "null"))
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        with suppress(OSError):  # The reader may only have asked whether the file is there.
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.fake, server.lock = Jobs(f"http://127.0.0.1:{server.server_port}"), threading.Lock()
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.fake
        finally:
            server.shutdown()
