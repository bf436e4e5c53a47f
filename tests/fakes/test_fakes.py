"""The fakes, checked with the clients that talk to the real services."""

import asyncio
import hashlib
import io
import json
from datetime import UTC, datetime, timedelta

import gspread
import pytest
import requests
import telegram
from google.auth.exceptions import RefreshError
from google.auth.transport.requests import AuthorizedSession
from google.oauth2 import credentials, service_account
from googleapiclient.discovery import build_from_document
from googleapiclient.discovery_cache import get_static_doc
from googleapiclient.errors import HttpError
from googleapiclient.http import MediaIoBaseDownload, MediaIoBaseUpload

from tests.fakes.cloud import Cloud, Drop, Reply
from tests.fakes.sheets import Cell

CHUNK = 256 * 1024
ROWS = [["topic", "status"], ["Owls", "unused"], ["Bees"]]


@pytest.fixture
def cloud():
    with Cloud().serve() as cloud:
        yield cloud


@pytest.fixture
def user(cloud, tmp_path):
    info = json.loads(cloud.sign_in(tmp_path / "user.json").read_text())
    del info["type"]
    return credentials.Credentials(None, **info)


def client(cloud, user, name):
    document = json.loads(get_static_doc(name, "v3")) | {"rootUrl": cloud.url + "/"}
    return build_from_document(document, credentials=user)


def media(content, mime_type, **options):
    return MediaIoBaseUpload(io.BytesIO(content), mime_type, **options)


def write(row, text):
    rows = [{"values": [{"userEnteredValue": {"stringValue": text}}]}]
    return {"updateCells": {"start": {"rowIndex": row, "columnIndex": 1}, "rows": rows, "fields": "userEnteredValue"}}


def test_gspread_reads_and_writes_as_a_service_account(cloud, tmp_path):
    class Local(gspread.HTTPClient):
        def request(self, method, endpoint, **options):
            return super().request(method, cloud.url + endpoint.partition("googleapis.com")[2], **options)

    key = cloud.service_account(tmp_path / "robot.json")
    robot = service_account.Credentials.from_service_account_file(key, scopes=["spreadsheets"])
    book, sheets = cloud.sheets.create(tabs={"Ann's": ROWS}), gspread.Client(robot, http_client=Local)
    sheet = sheets.open_by_key(book.id).worksheet("Ann's")
    book.tab("Ann's").sort("topic")
    sheet.update([["used"]], f"B{sheet.find('Bees').row}")
    sheet.batch_update([{"range": "B3", "values": [["hold"]]}])
    expected = [{"topic": "Bees", "status": "used"}, {"topic": "Owls", "status": "hold"}]
    assert sheet.get_all_records() == book.tab("Ann's").records() == expected
    assert sheet.col_values(2) == ["status", "used", "hold"]
    assert sheet.spreadsheet.add_worksheet("Renders", 5, 3).col_count == 3
    book.shared = False
    with pytest.raises(PermissionError):
        sheets.open_by_key(book.id)


def test_a_batch_is_all_or_nothing_and_can_answer_with_cells():
    cloud = Cloud()
    book = cloud.sheets.create(tabs={"Topics": ROWS})
    url, session = f"/v4/spreadsheets/{book.id}:batchUpdate", cloud.session()
    column = {"insertDimension": {"range": {"dimension": "COLUMNS", "startIndex": 0, "endIndex": 1}}}
    doomed = [write(1, "a"), column, write(5, "b"), {"addSheet": {}}, write(1000, "c")]
    assert "exceeds grid limits" in session.request("POST", url, json={"requests": doomed}).text
    assert [(tab.rows(), tab.column_count) for tab in book.tabs] == [(ROWS, 26)]

    book.tab("Topics").set(3, "topic", Cell("Bees", link="https://example.test/b"))
    body = {"requests": [write(2, "=1")], "includeSpreadsheetInResponse": True, "responseRanges": ["'Topics'!3:9"]}
    mask = "updatedSpreadsheet.sheets.data(startRow,rowData.values(effectiveValue,hyperlink))"
    answer = session.request("POST", url, params={"fields": mask}, json=body).json()
    link = {"effectiveValue": {"stringValue": "Bees"}, "hyperlink": "https://example.test/b"}
    data = {"startRow": 2, "rowData": [{"values": [link, {"effectiveValue": {"stringValue": "=1"}}]}]}
    assert answer == {"updatedSpreadsheet": {"sheets": [{"data": [data]}]}}


def test_the_sheets_quota_follows_the_clock():
    clock = [datetime(2027, 1, 1, tzinfo=UTC)]
    cloud = Cloud(now=lambda: clock[0])
    cloud.sheets.quota_per_minute, url = 1, f"/v4/spreadsheets/{cloud.sheets.create().id}"
    for seconds in (0, 59, 1):
        clock[0] += timedelta(seconds=seconds)
        cloud.session().request("GET", url)
    assert [call.status for call in cloud.calls] == [200, 429, 200]


def test_faults_come_before_or_after_the_effect_and_a_sign_in_can_end(cloud, user):
    book, session = cloud.sheets.create(tabs={"Topics": ROWS}), AuthorizedSession(user)
    url, body = f"{cloud.url}/v4/spreadsheets/{book.id}:batchUpdate", {"requests": [write(1, "used")]}
    cloud.fail("sheets", Reply(429, retry_after=7))
    assert session.post(url, json=body).headers["Retry-After"] == "7"
    assert book.tab("Topics").cell(2, "status") == "unused"
    cloud.fail("spreadsheets.batchUpdate", Drop(), phase="after")
    with pytest.raises(requests.ConnectionError):
        session.post(url, json=body)
    assert book.tab("Topics").cell(2, "status") == "used"
    cloud.revoke("main")
    with pytest.raises(RefreshError, match="invalid_grant"):
        session.post(url, json=body)
    form = {"grant_type": "authorization_code", "code": "code-main"}
    assert "refresh_token" in requests.post(f"{cloud.url}/token", data=form).json()


def test_a_video_from_upload_to_release(cloud, user):
    channel, api, content = cloud.youtube.channel(), client(cloud, user, "youtube"), bytes(range(256)) * 2500
    cloud.youtube.processing_polls, playlist = 1, channel.add_playlist()
    body = {"snippet": {"title": "Owls", "tags": ["owl", "x", "bird", "owl"]}, "status": {"privacyStatus": "private"}}
    file = media(content, "video/mp4", chunksize=CHUNK, resumable=True)
    key = api.videos().insert(part="snippet,status", body=body, media_body=file).execute()["id"]
    [video] = channel.videos
    assert (video.sha256, video.snippet["tags"]) == (hashlib.sha256(content).hexdigest(), ["bird", "owl"])
    reads = [api.videos().list(part="status", id=key).execute()["items"][0] for _ in range(2)]
    assert [read["status"]["uploadStatus"] for read in reads] == ["uploaded", "processed"]

    api.thumbnails().set(videoId=key, media_body=media(b"\x89PNG", "image/png")).execute()
    track, text = {"snippet": {"videoId": key, "language": "en", "name": ""}}, media(b"1\n", "application/octet-stream")
    caption = api.captions().insert(part="snippet", body=track, media_body=text).execute()
    with pytest.raises(HttpError, match="captionExists"):
        api.captions().insert(part="snippet", body=track, media_body=text).execute()
    api.captions().update(part="id", body=caption, media_body=media(b"2\n", "application/octet-stream")).execute()
    item = {"snippet": {"playlistId": playlist.id, "resourceId": {"kind": "youtube#video", "videoId": key}}}
    for _ in range(2):
        api.playlistItems().insert(part="snippet", body=item).execute()
    api.videos().update(part="status", body={"id": key, "status": {"privacyStatus": "public"}}).execute()
    assert (video.thumbnail, video.captions[0].content, playlist.video_ids) == (b"\x89PNG", b"2\n", [key, key])
    assert (video.privacy_history, video.status["embeddable"]) == (["private", "public"], False)

    older = [key] + [channel.add_video(f"Video {number}").id for number in range(5)]
    mine = api.channels().list(part="contentDetails", mine=True).execute()["items"][0]
    uploads = mine["contentDetails"]["relatedPlaylists"]["uploads"]
    request, listed = api.playlistItems().list(part="contentDetails", playlistId=uploads), []
    while request:
        page = request.execute()
        listed += [item["contentDetails"]["videoId"] for item in page["items"]]
        request = api.playlistItems().list_next(request, page)
    assert listed == older[::-1]


def test_an_upload_session_remembers_until_it_expires():
    cloud = Cloud()
    channel, session = cloud.youtube.channel(), cloud.session()
    opened = session.request("POST", "/upload/youtube/v3/videos?uploadType=resumable&part=status", json={})
    key = opened.headers["X-Goog-Correlation-Id"]

    def put(span, data=None):
        headers = {"Content-Range": f"bytes {span}/{CHUNK + 1}"}
        return session.request("PUT", opened.headers["Location"], data=data, headers=headers)

    def listed():
        return session.request("GET", "/youtube/v3/videos", params={"id": key, "part": "fileDetails"}).json()["items"]

    assert "Range" not in put("*").headers
    for _ in range(2):
        assert put(f"0-{CHUNK - 1}", io.BytesIO(bytes(CHUNK))).headers["Range"] == f"bytes=0-{CHUNK - 1}"
    assert listed() == []
    cloud.youtube.placeholders = True
    assert listed()[0]["fileDetails"] == {}
    cloud.fail("upload.chunk", Drop(), phase="after")
    with pytest.raises(requests.ConnectionError):
        put(f"{CHUNK}-{CHUNK}", iter([b"!"]))
    assert (put("*").json()["id"], listed()[0]["fileDetails"]) == (key, {"fileSize": str(CHUNK + 1)})
    cloud.youtube.expire_sessions()
    assert (put("*").status_code, [video.privacy for video in channel.videos]) == (404, ["public"])


def test_drive_resolves_a_shortcut_and_downloads_in_parts(cloud, user):
    files, file = client(cloud, user, "drive").files(), cloud.drive.add("owls.mp4", b"0123456789")
    shortcut = files.get(fileId=cloud.drive.add_shortcut(file).id, fields="shortcutDetails/targetId").execute()
    assert shortcut == {"shortcutDetails": {"targetId": file.id}}
    download = MediaIoBaseDownload(received := io.BytesIO(), files.get_media(fileId=file.id), chunksize=6)
    assert [download.next_chunk()[1] for _ in range(2)] == [False, True]
    assert received.getvalue() == file.content
    file.readable = False
    with pytest.raises(HttpError, match="notFound"):
        files.get(fileId=file.id).execute()


def test_a_conversation_with_the_telegram_bot(cloud):
    fake = cloud.telegram

    async def converse():
        async with telegram.Bot(fake.token, base_url=cloud.url + "/bot") as bot:
            assert (await bot.get_chat(-100)).id == -100
            await bot.set_my_commands([("status", "Overview")])
            keys = telegram.InlineKeyboardMarkup([[telegram.InlineKeyboardButton("Go", callback_data="go:1")]])
            sent = await bot.send_message(-100, "<b>a &lt; b</b>", parse_mode="HTML", reply_markup=keys)
            await bot.send_video(-100, b"\r\nfilm\r\n", filename="owls.mp4", caption="Owls")
            with pytest.raises(telegram.error.BadRequest, match="too long"):
                await bot.send_message(-100, "🦉" * 2049)
            fake.say(-100, 7, "/status")
            fake.press(fake.messages[0], "Go", 7)
            said, pressed = await bot.get_updates()
            assert (said.message.text, pressed.callback_query.data) == ("/status", "go:1")
            await pressed.callback_query.answer("Done")
            await bot.edit_message_reply_markup(-100, sent.id)
            assert await bot.get_updates(offset=pressed.update_id + 1) == ()
            fake.redeliver()
            assert await bot.get_updates(offset=pressed.update_id + 1) == (said, pressed)
            fake.webhook = "https://example.test/hook"
            assert (await bot.get_webhook_info()).url == fake.webhook
            with pytest.raises(telegram.error.Conflict):
                await bot.get_updates()

    asyncio.run(converse())
    text, video = fake.messages
    assert (text.text, text.buttons, fake.answers) == ("a < b", {}, ["Done"])
    assert (video.text, video.file.name, video.file.content) == ("Owls", "owls.mp4", b"\r\nfilm\r\n")
