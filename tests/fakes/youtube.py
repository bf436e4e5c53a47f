"""YouTube Data v3."""

import json
from itertools import count

from tests.fakes.channel import Caption, Channel, checked_snippet, checked_status
from tests.fakes.wire import Answer, Refusal, error_with_reasons, make_id, masked, multipart, parse_mask, timestamp
from tests.fakes.youtube_uploads import PATH, Uploads


class YouTube:
    name = "youtube"
    error = staticmethod(error_with_reasons)

    def __init__(self, cloud):
        self._cloud, self._serial = cloud, count()
        self.channels, self.known, self.lagging = {}, {}, set()
        self.uploads = Uploads(cloud, self)
        self.hash_uploads = True
        self.processing_polls = 0
        self.outcome = "processed"
        self.max_thumbnail = 50 << 20
        self.caption_outcome, self.caption_polls = "serving", 0
        self.locked_private = self.listing_lags = self.placeholders = False
        api = "/youtube/v3/"
        self.routes = [
            ("GET", api + "channels", "channels.list", False, self._list_channels),
            ("GET", api + "videos", "videos.list", False, self._list_videos),
            ("PUT", api + "videos", "videos.update", True, self._update_video),
            ("POST", PATH, "videos.insert", True, self.uploads.open),
            ("PUT", PATH, "upload.chunk", True, self.uploads.chunk),
            ("GET", api + "playlistItems", "playlistItems.list", False, self._list_items),
            ("POST", api + "playlistItems", "playlistItems.insert", True, self._insert_item),
            ("DELETE", api + "playlistItems", "playlistItems.delete", True, self._delete_item),
            ("GET", api + "playlists", "playlists.list", False, self._list_playlists),
            ("DELETE", api + "captions", "captions.delete", True, self._delete_caption),
            ("POST", f"/upload{api}thumbnails/set", "thumbnails.set", True, self._set_thumbnail),
            ("GET", api + "captions", "captions.list", False, self._list_captions),
            ("POST", f"/upload{api}captions", "captions.insert", True, self._insert_caption),
            ("PUT", f"/upload{api}captions", "captions.update", True, self._update_caption),
        ]

    def channel(self, account="main"):
        """Made on first use. Until then the account has no channel."""
        if account not in self.channels:
            self.channels[account] = Channel(self, account, lambda: self._cloud.now())
        return self.channels[account]

    @property
    def sessions(self):
        """Every upload ever opened, oldest first."""
        return list(self.uploads.sessions.values())

    def expire_sessions(self):
        for session in self.sessions:
            session.expired = True

    def catch_up(self):
        self.lagging.clear()

    def new_id(self, prefix, length):
        return make_id(prefix, next(self._serial), length)

    def handle(self, handler, call):
        result = handler(call)
        return masked(result, parse_mask(call.query.get("fields", ""))) if isinstance(result, dict) else result

    def own_channel(self, call):
        if call.account not in self.channels:
            raise Refusal(401, "youtubeSignupRequired", "Unauthorized")
        return self.channels[call.account]

    def parts(self, call):
        if not call.query.get("part"):
            raise Refusal(400, "missingRequiredParameter", "Required parameter: part")
        return [part.strip() for part in call.query["part"].split(",")]

    def locked(self, status):
        if self.locked_private:
            status.pop("publishAt", None)
            status["privacyStatus"] = "private"
        return status

    def resource(self, video, parts, echo=False):
        """`echo`: the answer to a write, the only place where the synthetic media declaration shows."""
        status = {"privacyStatus": video.privacy} | video.status
        if not echo:
            status.pop("containsSyntheticMedia", None)
        processing = {"uploaded": "processing", "failed": "failed"}.get(status["uploadStatus"], "succeeded")
        whole = {
            "snippet": video.snippet | {"channelId": video.channel.id, "publishedAt": timestamp(video.published_at)},
            "status": status,
            "statistics": {name: str(count) for name, count in video.statistics.items()},
            "processingDetails": {"processingStatus": processing},
            "fileDetails": {} if video.size is None else {"fileSize": str(video.size)},
        }
        return {"kind": "youtube#video", "id": video.id} | {part: whole[part] for part in parts if part in whole}

    def _visible(self, call, video_id):
        video = self.known.get(video_id)
        if not video or (video.size is None and not self.placeholders):
            return None
        return video if video.channel.account == call.account or video.privacy != "private" else None

    def _own_video(self, call, video_id):
        if not (video := self._visible(call, video_id)):
            raise Refusal(404, "videoNotFound", "The video cannot be found.")
        if video.channel.account != call.account:
            raise Refusal(403, "forbidden", "The request is not authorized for this video.")
        return video

    def _list_channels(self, call):
        parts, channel = self.parts(call), self.channels.get(call.account)
        if not call.flag("mine"):
            raise Refusal(400, "missingRequiredParameter", "No filter selected.")
        if not channel:
            return {"pageInfo": {"totalResults": 0}}
        whole = {
            "snippet": {"title": f"Channel of {channel.account}"},
            "contentDetails": {"relatedPlaylists": {"uploads": channel.uploads_id}},
            "status": {"longUploadsStatus": channel.long_uploads},
        }
        item = {"id": channel.id} | {part: whole[part] for part in parts if part in whole}
        return {"pageInfo": {"totalResults": 1}, "items": [item]}

    def _list_videos(self, call):
        ids, parts, items = call.query.get("id", "").split(","), self.parts(call), []
        if len(ids) > 50:
            raise Refusal(400, "invalidFilters", "The request specifies an invalid filter parameter.")
        for video in filter(None, (self._visible(call, video_id) for video_id in dict.fromkeys(ids))):
            self._process(video)
            if video.channel.account != call.account and {"processingDetails", "fileDetails"} & set(parts):
                raise Refusal(403, "forbidden", "The request is not properly authorized to access video file details.")
            items.append(self.resource(video, parts))
        return {"items": items}

    def _process(self, video):
        """Processing ends at a read, with whatever `outcome` is by then."""
        if video.size is None or video.status["uploadStatus"] != "uploaded":
            return
        video.reads += 1
        if video.reads > self.processing_polls:
            state, reason = (self.outcome, None) if isinstance(self.outcome, str) else self.outcome
            video.status["uploadStatus"] = state
            if reason:
                video.status["rejectionReason" if state == "rejected" else "failureReason"] = reason

    def _update_video(self, call):
        body, parts = call.body or {}, self.parts(call)
        video = self._own_video(call, body.get("id"))
        if (body.keys() & {"snippet", "status"}) - set(parts):
            raise Refusal(400, "unexpectedPart", "The part parameter does not fit the request.")
        snippet = video.snippet
        if "snippet" in parts:
            kept = {name: snippet[name] for name in ("defaultLanguage",) if name in snippet}
            snippet = (
                kept | {"defaultAudioLanguage": "en-US"} | checked_snippet({"categoryId": ""} | body.get("snippet", {}))
            )
        if "status" in parts:
            given = checked_status(body.get("status", {}), video.privacy, "public" in video.privacy_history)
            video.status.pop("publishAt", None)
            video.status |= {"embeddable": False, "publicStatsViewable": False} | self.locked(given)
            video.privacy = given["privacyStatus"]
        video.snippet = snippet
        return self.resource(video, parts, echo=True)

    def _playlist(self, call, playlist_id):
        for channel in self.channels.values():
            if playlist_id in channel.playlists:
                if call.mutates and channel.account != call.account:
                    raise Refusal(403, "playlistItemsNotAccessible", "The request is not authorized for this playlist.")
                return channel.playlists[playlist_id]
        raise Refusal(404, "playlistNotFound", "The playlist cannot be found.")

    def _uploaded_ids(self, call, channel):
        videos = [video for video in channel.videos if video not in self.lagging]
        if self.placeholders:
            videos += [each.video for each in self.sessions if each.video.channel is channel and not each.final]
        videos.sort(key=lambda video: video.uploaded_at)
        return [video.id for video in reversed(videos) if self._visible(call, video.id)][:20_000]

    def _list_items(self, call):
        playlist_id, parts = call.query.get("playlistId"), self.parts(call)
        owner = next((channel for channel in self.channels.values() if channel.uploads_id == playlist_id), None)
        ids = (owner and self._uploaded_ids(call, owner)) or self._playlist(call, playlist_id).video_ids
        if "videoId" in call.query:
            ids = [video_id for video_id in ids if video_id == call.query["videoId"]]
        return _page(call, ids, lambda position, video_id: self._item(playlist_id, position, video_id, parts))

    def _list_playlists(self, call):
        playlists = list(self.own_channel(call).playlists.values())
        return _page(call, playlists, lambda _, playlist: {"id": playlist.id, "snippet": {"title": playlist.title}})

    def _delete_item(self, call):
        playlist_id, _, video_id = call.query["id"].partition(".")
        if video_id not in (playlist := self._playlist(call, playlist_id)).video_ids:
            raise Refusal(404, "playlistItemNotFound", "The playlist item cannot be found.")
        playlist.video_ids.remove(video_id)
        return Answer(204)

    def _item(self, playlist_id, position, video_id, parts):
        snippet = {"playlistId": playlist_id, "position": position, "title": "Deleted video"}
        snippet["resourceId"] = {"kind": "youtube#video", "videoId": video_id}
        whole = {"snippet": snippet, "contentDetails": {"videoId": video_id}}
        if video := self.known.get(video_id):
            snippet |= {"title": video.title, "description": video.snippet["description"]}
            snippet["publishedAt"] = timestamp(video.uploaded_at)
            whole["status"] = {"privacyStatus": video.privacy}
            whole["contentDetails"]["videoPublishedAt"] = timestamp(video.published_at)
        return {"id": f"{playlist_id}.{video_id}"} | {part: whole[part] for part in parts if part in whole}

    def _insert_item(self, call):
        snippet, parts = (call.body or {}).get("snippet", {}), self.parts(call)
        playlist, resource = self._playlist(call, snippet.get("playlistId")), snippet.get("resourceId", {})
        if resource.get("kind") != "youtube#video":
            raise Refusal(400, "invalidResourceType", "The resource's kind is not supported.")
        if not (video := self._visible(call, resource.get("videoId"))):
            raise Refusal(404, "videoNotFound", "The video cannot be found.")
        playlist.video_ids.append(video.id)
        return self._item(playlist.id, len(playlist.video_ids) - 1, video.id, parts)

    def _set_thumbnail(self, call):
        video, image = self._own_video(call, call.query.get("videoId")), call.body or b""
        if len(image) > self.max_thumbnail:
            raise Refusal(413, "uploadTooLarge", f"Media is too large. Limit: {self.max_thumbnail}")
        if not image.startswith((b"\xff\xd8\xff", b"\x89PNG")):
            raise Refusal(400, "invalidImage", "The provided image content is invalid.")
        video.thumbnail = image
        return {"kind": "youtube#thumbnailSetResponse", "items": [{"default": {"width": 120, "height": 90}}]}

    def _list_captions(self, call):
        video = self._own_video(call, call.query.get("videoId"))
        for caption in video.captions:
            caption.polls -= 1
        return {"items": [_caption_resource(video, caption) for caption in video.captions]}

    def _delete_caption(self, call):
        video, caption = self._caption(call, call.query.get("id"))
        video.captions.remove(caption)
        return Answer(204)

    def _insert_caption(self, call):
        metadata, content = _caption_upload(call)
        snippet = metadata.get("snippet", {})
        video = self._own_video(call, snippet.get("videoId"))
        language, name = snippet.get("language"), snippet.get("name")
        if not language or name is None:
            raise Refusal(400, "invalidMetadata", "A caption track needs a language and a name.")
        if len(name.encode()) > 150:
            raise Refusal(400, "nameTooLong", "The caption track's name is too long.")
        if any((caption.language, caption.name) == (language, name) for caption in video.captions):
            raise Refusal(409, "captionExists", "The video already has a track with this language and name.")
        video.captions.append(
            Caption(self.new_id("c", 44), language, name, content, self.caption_outcome, self.caption_polls)
        )
        return _caption_resource(video, video.captions[-1])

    def _update_caption(self, call):
        metadata, content = _caption_upload(call)
        _, caption = self._caption(call, metadata.get("id"))
        caption.content, caption.outcome, caption.polls = content, self.caption_outcome, self.caption_polls
        return {"kind": "youtube#caption", "id": caption.id}

    def _caption(self, call, caption_id):
        for video in self.own_channel(call).videos:
            for caption in video.captions:
                if caption.id == caption_id:
                    return video, caption
        raise Refusal(404, "captionNotFound", "The caption track cannot be found.")


def _page(call, everything, shown):
    start = int(call.query.get("pageToken", "").removeprefix("page") or 0)
    end = start + min(int(call.query.get("maxResults", 5)), 50)
    page = {"items": [shown(*entry) for entry in enumerate(everything[start:end], start)]}
    page["pageInfo"] = {"totalResults": len(everything)}
    return page | ({"nextPageToken": f"page{end}"} if end < len(everything) else {})


def _caption_upload(call):
    content_type = call.headers.get("Content-Type", "")
    parts = multipart(content_type, call.body) if content_type.startswith("multipart/") else []
    if len(parts) != 2 or not parts[1][1]:
        raise Refusal(400, "contentRequired", "The request must hold the metadata and then the track.")
    if len(parts[1][1]) > 20 * 2**20:
        raise Refusal(503, "backendError", "The service is currently unavailable.")
    return json.loads(parts[0][1]), parts[1][1]


def _caption_resource(video, caption):
    snippet = {"videoId": video.id, "language": caption.language, "name": caption.name, "trackKind": "standard"}
    snippet["status"] = "syncing" if caption.polls > 0 else caption.outcome
    if snippet["status"] == "failed":
        snippet["failureReason"] = "unknownFormat"
    return {"kind": "youtube#caption", "id": caption.id, "snippet": snippet}
