"""Three relays and Instagram, each with one key and one account, and the platform behind them."""

import hashlib
import html
import re
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

from tests.fakes.wire import Answer, Refusal, multipart

_LINKS = {
    "tiktok": "https://www.tiktok.com/@garden/video/{}",
    "instagram": "https://www.instagram.com/reel/R{}/",
    "facebook": "https://www.facebook.com/reel/{}",
    "x": "https://x.com/garden/status/{}",
    "linkedin": "https://www.linkedin.com/feed/update/urn:li:share:{}",
    "youtube": "https://www.youtube.com/watch?v=video{}",
    "threads": "https://www.threads.com/@garden/post/{}",
    "bluesky": "https://bsky.app/profile/garden.test/post/{}",
    "pinterest": "https://www.pinterest.com/pin/{}",
}
_BOARDS = [{"id": "7001", "name": "Garden"}]


@dataclass(eq=False)
class Job:
    """`ending` is `live`, `rejected`, `hidden` (live, and reported as an error), `inbox` or `retryable`."""

    text: str
    video: bytes = field(repr=False)
    fields: dict
    id: str
    url: str
    ending: str
    state: str = "working"
    at: object = None

    @property
    def title(self):
        return self.text.partition("\n")[0]

    @property
    def sha256(self):
        return hashlib.sha256(self.video).hexdigest()


class Service:
    """While `slow`, no job ends until `finish()`."""

    key, platform, account = "key-0123456789", "tiktok", "42"

    def __init__(self, cloud):
        self._now, self._numbers = cloud.now, count(1001)
        self.jobs, self.ending, self.slow, self.views = [], "live", False, 7
        self.routes = [(verb, f"/{self.name}{path}", f"{self.name}.{name}", verb != "GET", getattr(self, f"_{name}"))
                       for verb, path, name in self.calls]  # fmt: skip

    @property
    def posts(self):
        return [job for job in self.jobs if job.state in ("live", "hidden")]

    def lane(self, url="https://social.test"):
        names = {self.account_key: self.account, "platform": self.platform}
        return {"kind": self.name, "url": f"{url}/{self.name}", "privacy": "public", **names}

    def finish(self):
        self.slow = False
        for job in self.jobs:
            job.state = job.ending if job.state == "working" else job.state

    def handle(self, handler, call, *arguments):
        if call.name != "blotato.upload" and call.headers.get(self.header, "").split()[-1:] != [self.key]:
            raise Refusal(401, "190", f"Unknown key {call.headers.get(self.header)}")
        return handler(call, *arguments)

    def error(self, reply):
        return {"message": reply.message or "No", "error_code": reply.reason}

    def _new_id(self):
        return str(next(self._numbers))

    def _start(self, text, video, fields):
        number, platform = self._new_id(), fields.get("platform[]", self.platform)
        job = Job(text, video, fields, number, _LINKS[platform].format(number), self.ending, at=self._now())
        job.state = "working" if self.slow else self.ending
        self.jobs.append(job)
        return job


def _form(call):
    parts = multipart(call.headers["Content-Type"], call.body)
    form = {}
    for head, body in parts:
        name, value = re.search(r'name="(.*?)"', head)[1], body if "filename=" in head else body.decode()
        form[name] = [*form.get(name, []), value] if name == "tags[]" else value
    return form


class UploadPost(Service):
    name, header, account_key, variable = "upload-post", "Authorization", "profile", "SHEETCAST_UPLOAD_POST_KEY"
    calls = (
        ("GET", "/uploadposts/users", "account"),
        ("GET", "/uploadposts/pinterest/boards", "boards"),
        ("POST", "/upload", "publish"),
        ("GET", "/uploadposts/status", "status"),
        ("GET", "/uploadposts/post-analytics/(.+)", "counts"),
        ("POST", "/uploadposts/posts/(edit|unpublish)", "change"),
    )

    def __init__(self, cloud):
        super().__init__(cloud)
        self.capabilities, self.link_is_late, self.requests, self._keys = ["video_privacy"], False, {}, {}
        self.has_every_platform = False

    def _account(self, call):
        connected = _LINKS if self.has_every_platform else [self.platform]
        account = {"handle": "garden", "capabilities": self.capabilities}
        accounts = dict.fromkeys(_LINKS, "") | dict.fromkeys(connected, account)
        return {"profiles": [{"username": self.account, "social_accounts": accounts}]}

    def _boards(self, call):
        return {"boards": _BOARDS}

    def _publish(self, call):
        form, key = _form(call), call.headers["Idempotency-Key"]
        if key not in self._keys or self._now() - self._keys[key] > timedelta(hours=24):
            text = form["title"]
            if longest := {"facebook": 255, "linkedin": 400, "youtube": 100, "pinterest": 100}.get(form["platform[]"]):
                if len(text.encode("utf-16-le")) > 2 * longest:
                    raise Refusal(400, "", "The title is too long.")
                text = form.get("description", text)
            self._keys[key] = self._now()
            self.requests[form["request_id"]] = self._start(text, form.pop("video"), form)
        return {"success": True, "request_id": form["request_id"]}

    def _status(self, call):
        if not (job := self.requests.get(call.query["request_id"])):
            return Answer.of({"status": "not_found"}, 404)
        link = None if self.link_is_late else job.url
        status, result = {
            "working": ("processing", {}),
            "live": ("completed", {"post_url": link, "platform_post_id": job.id}),
            "deleted": ("completed", {"post_url": link, "platform_post_id": job.id}),
            "inbox": ("completed", {"post_url": "Sent to the app", "fallback_to_inbox": True}),
            "rejected": ("failed", {"success": False, "status": "failed", "error_message": "Too many posts today."}),
            "retryable": ("failed", {"success": False, "status": "retryable", "error_message": "It timed out."}),
            "hidden": ("failed", None),
        }[job.state]
        results = [] if result is None else [{"platform": job.fields["platform[]"], "success": True, **result}]
        return {"status": status, "results": results}

    def _counts(self, call, request_id):
        return {"platforms": {self.platform: {"post_metrics": {"views": self.views, "likes": 2, "comments": 1}}}}

    def _change(self, call, how):
        (job,) = (job for job in self.jobs if job.id == call.body["post_id"])
        if how == "edit":
            job.text = call.body["commentary" if self.platform == "linkedin" else "message"]
        else:
            job.state = "deleted"
        return {"success": True}


class Blotato(Service):
    name, header, account_key, variable = "blotato", "blotato-api-key", "account", "SHEETCAST_BLOTATO_KEY"
    calls = (
        ("GET", "/users/me/accounts", "account"),
        ("GET", r"/users/me/accounts/\d+/subaccounts", "pages"),
        ("POST", "/media/uploads", "sign"),
        ("PUT", "/bucket/(.+)", "upload"),
        ("POST", "/posts", "publish"),
        ("GET", "/posts", "list"),
        ("GET", r"/posts/listed-(\d+)/analytics", "counts"),
        ("GET", r"/posts/([\w-]+)", "status"),
    )

    def __init__(self, cloud):
        super().__init__(cloud)
        self._cloud, self._files, self.rehosts = cloud, {}, False

    def _account(self, call):
        platform = "twitter" if self.platform == "x" else self.platform
        return {"items": [{"id": self.account, "platform": platform, "username": "garden"}]}

    def _pages(self, call):
        return {"items": [{"id": "77", "name": "Garden Page"}]}

    def _sign(self, call):
        name, bucket = self._new_id(), self._cloud.url or "https://bucket.test"
        return {"presignedUrl": f"{bucket}/blotato/bucket/{name}?token=signed", "publicUrl": f"https://cdn.test/{name}"}

    def _upload(self, call, name):
        self._files[f"https://cdn.test/{name}"] = call.body
        return {}

    def _publish(self, call):
        content, target = call.body["post"]["content"], call.body["post"]["target"]
        if self.platform == "instagram" and content["text"].count("#") > 5:
            raise Refusal(422, "", "Too many hashtags.")
        (address,) = content["mediaUrls"]
        job = self._start(content["text"], self._files[address], target | {"media": address})
        return Answer.of({"postSubmissionId": job.id}, 201)

    def _state(self, job, link):
        if job.state in ("rejected", "hidden"):
            return "failed", {"errorMessage": "It timed out."}
        return {"working": ("in-progress", {}), "inbox": ("published", {})}.get(
            job.state, ("published", {link: job.url})
        )

    def _status(self, call, submission):
        (job,) = (job for job in self.jobs if job.id == submission)
        status, more = self._state(job, "publicUrl")
        return {"status": status, **more}

    def _list(self, call):
        """Two to a page."""
        items, start = [], int(call.query.get("cursor", 0))
        for job in reversed(self.jobs):
            (status, more), media = self._state(job, "postUrl"), job.fields["media"] + "-copy" * self.rehosts
            if job.state != "working":
                items.append({"id": f"listed-{job.id}", "mediaUrls": [media], "state": {"type": status, **more}})
        return {"items": items[start : start + 2], "cursor": str(start + 2) if items[start + 2 :] else None}

    def _counts(self, call, listed):
        return {"metrics": {"viewsCount": str(self.views), "likesCount": "2", "commentsCount": "1"}}


class Postiz(Service):
    name, header, account_key, variable = "postiz", "Authorization", "integration", "SHEETCAST_POSTIZ_KEY"
    calls = (
        ("GET", "/integrations", "account"),
        ("POST", r"/integration-trigger/\w+", "boards"),
        ("POST", "/upload", "upload"),
        ("POST", "/posts", "save"),
        ("GET", "/posts", "list"),
        ("GET", r"/analytics/post/(\w+)", "counts"),
    )

    def __init__(self, cloud):
        super().__init__(cloud)
        self._files, self._posts, self.links_to_profile = {}, {}, False
        self.is_business = False

    def delete_queued(self):
        """Do as a person does on Postiz's own page, which also stops the jobs."""
        self._posts = {name: job for name, job in self._posts.items() if not job or job.state != "working"}
        self.jobs = [job for job in self.jobs if job.state != "working"]

    def _account(self, call):
        identifier = {"linkedin": "linkedin-page"}.get(self.platform, self.platform)
        if self.is_business:
            identifier = "tiktok-business"
        return [{"id": self.account, "identifier": identifier, "profile": "garden", "disabled": False}]

    def _boards(self, call):
        return {"output": _BOARDS}

    def _upload(self, call):
        self._files[name := self._new_id()] = _form(call)["file"]
        return {"id": name, "path": f"https://cdn.test/{name}.mp4"}

    def _save(self, call):
        (post,) = call.body["posts"]
        (value,) = post["value"]
        post_id, job = value.get("id") or self._new_id(), None
        if call.body["type"] == "now":
            text = html.unescape("\n".join(re.findall("<p>([^<]*)</p>", value["content"])))
            video, *cover = (self._files[image["id"]] for image in value["image"])
            if self.platform == "pinterest" and not cover:
                raise Refusal(400, "", "A video pin needs a cover picture.")
            pictures = {"cover": cover[0]} if cover else {}
            if thumbnail := post["settings"].get("thumbnail"):
                pictures["thumbnail"] = self._files[thumbnail["id"]]
            job = self._start(text, video, post["settings"] | pictures)
            if self.is_business:
                del job.fields["privacy_level"]
        self._posts[post_id] = job
        return Answer.of([{"postId": post_id}], 201)

    def _list(self, call):
        def shown(job):
            link = "https://www.tiktok.com/@garden" if self.links_to_profile else job.url
            return {
                "working": {"state": "QUEUE"},
                "live": {"state": "PUBLISHED", "releaseURL": link, "releaseId": job.id},
                "inbox": {
                    "state": "PUBLISHED",
                    "releaseURL": "https://www.tiktok.com/messages",
                    "releaseId": "missing",
                },
            }.get(job.state, {"state": "ERROR"})

        return {"posts": [{"id": n, **(shown(job) if job else {"state": "DRAFT"})} for n, job in self._posts.items()]}

    def _counts(self, call, post_id):
        views = "Views" if self.platform in ("tiktok", "instagram") else "Impressions"
        likes = "Reactions" if self.platform == "facebook" else "Likes"
        figures = {views: self.views, likes: 2, "Comments": 1}
        return [{"label": label, "data": [{"total": str(total)}]} for label, total in figures.items()]


class Instagram(Service):
    """`ending` and `slow` act on the container, which is processed before it is published."""

    name, header, account_key, variable = "instagram", "Authorization", "account", "SHEETCAST_INSTAGRAM_TOKEN"
    platform = "instagram"
    calls = (
        ("GET", "/me/accounts", "pages"),
        ("POST", r"/\d+/media", "open"),
        ("POST", r"/bytes/(\d+)", "upload"),
        ("POST", r"/\d+/media_publish", "publish"),
        ("GET", r"/(\d+)/insights", "counts"),
        ("GET", r"/(\w+)", "node"),
        ("DELETE", r"/(\d+)", "delete"),
    )

    def __init__(self, cloud):
        super().__init__(cloud)
        self._cloud, self.containers, self.upload_host = cloud, {}, "https://rupload.facebook.com"
        self.error_subcode = 2207026

    def error(self, reply):
        code, _, subcode = (reply.reason or "2").partition("/")
        return {"error": {"message": reply.message, "code": int(code), "error_subcode": int(subcode or 0)}}

    def _pages(self, call):
        return {"data": [{"instagram_business_account": {"id": self.account, "username": "garden"}}, {"id": "9"}]}

    def _open(self, call):
        self.containers[name := self._new_id()] = {"fields": call.body}
        return {"id": name, "uri": f"{self._cloud.url or self.upload_host}/instagram/bytes/{name}"}

    def _upload(self, call, name):
        assert int(call.headers["file_size"]) == len(call.body)
        self.containers[name] |= {"video": call.body, "status": "ERROR" if self.ending == "rejected" else "FINISHED"}
        return {"success": True}

    def _publish(self, call):
        container = self.containers[call.body["creation_id"]]
        container["status"], fields = "PUBLISHED", container["fields"]
        job = self._start(fields["caption"], container["video"], fields)
        if job.state == "hidden":
            raise Refusal(403, "4/2207051", "Application request limit reached")
        return {"id": job.id}

    def _node(self, call, name):
        if container := self.containers.get(name):
            state = "IN_PROGRESS" if self.slow else container.get("status", "IN_PROGRESS")
            return {"status_code": state, "status": f"Error code {self.error_subcode}" if state == "ERROR" else state}
        if job := next((job for job in self.posts if job.id == name), None):
            return {"permalink": job.url}
        if name != self.account:
            raise Refusal(400, "100/33", "No such object")
        return {"id": name, "username": "garden"}

    def _counts(self, call, name):
        figures = {"views": self.views, "likes": 2, "comments": 1}
        return {"data": [{"name": name, "values": [{"value": value}]} for name, value in figures.items()]}

    def _delete(self, call, name):
        next(job for job in self.posts if job.id == name).state = "deleted"
        return {"success": True}


SERVICES = (UploadPost, Blotato, Postiz, Instagram)
