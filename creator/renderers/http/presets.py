"""Render services as `[creator.http]` tables. The user's `body` and `headers` add to the preset's."""

from collections.abc import Mapping
from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "moneyprinterturbo": {
        "url": "http://127.0.0.1:8080",
        "start": "/api/v1/videos",
        "body": {"video_subject": "${topic}", "voice_name": "en-US-AnaNeural-Female"},  # It has no default voice.
        "id": "data.task_id",
        "poll": "/api/v1/tasks/${id}",
        "done": "data.state == `1`",
        "failed": "data.state == `-1`",
        "error": "data.error",
        "percent": "data.progress",
        "file": "data.videos[0]",
    },
    "creatomate": {
        "url": "https://api.creatomate.com",
        "headers": {"Authorization": "Bearer ${key}"},
        "start": "/v1/renders",
        "id": "[0].id",
        "poll": "/v1/renders/${id}",
        "done": "status == 'succeeded'",
        "failed": "status == 'failed' || status == 'cancelled'",
        "error": "error_message",
        "file": "url",
    },
    "shotstack": {
        "url": "https://api.shotstack.io",
        "headers": {"x-api-key": "${key}"},
        "start": "/edit/v1/render",
        "id": "response.id",
        "poll": "/edit/v1/render/${id}",
        "done": "response.status == 'done'",
        "failed": "response.status == 'failed'",
        "error": "response.error",
        "file": "response.url",
    },
    "json2video": {
        "url": "https://api.json2video.com",
        "headers": {"x-api-key": "${key}"},
        "start": "/v2/movies",
        "id": "project",
        "poll": "/v2/movies?project=${id}",
        "done": "movie.status == 'done'",
        "failed": "movie.status == 'error' || movie.status == 'timeout'",
        "error": "movie.message",
        "file": "movie.url",
    },
    "fal": {
        "url": "https://queue.fal.run",
        "headers": {"Authorization": "Key ${key}"},
        "body": {"prompt": "${topic}"},
        "id": "request_id",
        "done": "status == 'COMPLETED'",
        "failed": "status == 'COMPLETED' && error",
        "error": "error",
        "file": "video.url",
    },
    "kie": {
        "url": "https://api.kie.ai",
        "headers": {"Authorization": "Bearer ${key}"},
        # Two codes are its own: 433 for a key that has reached its cap, and 455 for maintenance.
        "status": "code == `433` && `402` || code == `455` && `503` || code",
        "start": "/api/v1/jobs/createTask",
        "id": "data.taskId",
        "poll": "/api/v1/jobs/recordInfo?taskId=${id}",
        "done": "data.state == 'success'",
        "failed": "data.state == 'fail'",
        "error": "data.failMsg",
        "file": "from_json(data.resultJson).resultUrls[0]",
    },
    "piapi": {
        "url": "https://api.piapi.ai",
        "headers": {"x-api-key": "${key}"},
        "start": "/api/v1/task",
        "id": "data.task_id",
        "poll": "/api/v1/task/${id}",
        "done": "contains(['completed', 'Completed'], data.status)",
        "failed": "contains(['failed', 'Failed', 'cancelled', 'Cancelled'], data.status)",
        "error": "data.error.message",
        "file": "data.output.video_url || data.output.video || data.output.image_url",
    },
    "heygen": {
        "url": "https://api.heygen.com",
        "headers": {"X-Api-Key": "${key}"},
        "start": "/v3/videos",
        "id": "data.video_id",
        "poll": "/v3/videos/${id}",
        "done": "data.status == 'completed'",
        "failed": "data.status == 'failed'",
        "error": "data.failure_message",
        "file": "data.video_url",
    },
}


def with_preset(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return the user's table, completed from the preset that it names."""
    name = table.get("preset")
    if name is None:
        return dict(table)
    if not isinstance(name, str) or name not in PRESETS:
        raise ValueError(f"`preset` should be one of {', '.join(PRESETS)}")
    completed = dict(PRESETS[name])
    if name == "fal":
        completed |= _fal_paths(table.get("start"))
    for key, own in table.items():
        both_are_tables = isinstance(own, dict) and isinstance(completed.get(key), dict)
        completed[key] = completed[key] | own if both_are_tables else own
    return completed


def _fal_paths(start: object) -> dict[str, str]:
    """Return `poll` and `result`. A job is started at the model's whole path, and followed at its first two parts."""
    if not isinstance(start, str):
        raise ValueError('`start` should be the path of a fal.ai model, such as "/fal-ai/veo3/fast"')
    app = "/".join(start.partition("?")[0].split("/")[:3])
    return {"poll": f"{app}/requests/${{id}}/status", "result": f"{app}/requests/${{id}}"}
