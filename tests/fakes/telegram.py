"""The Telegram Bot API."""

import html
import json
import re
import threading
from dataclasses import dataclass, field
from datetime import timedelta
from http import HTTPStatus

from tests.fakes.wire import Answer, Refusal, multipart

BOT = {"id": 424242, "is_bot": True, "first_name": "Sheetcast", "username": "sheetcast_test_bot"}
ANONYMOUS_ADMIN, AS_A_CHANNEL = 1087968824, 136817688
LONGEST_POLL = 0.2
PRESS_ANSWERABLE_FOR = timedelta(seconds=15)
_TAG = re.compile(r"</?(?:b|strong|i|em|u|ins|s|strike|del|a|code|pre|blockquote|span|tg-spoiler)(?: [^<>]*)?>")


@dataclass
class Attachment:
    name: str
    content: bytes = field(repr=False)


@dataclass
class Message:
    id: int
    chat: int | str
    text: str
    """As displayed; a file's caption."""
    buttons: dict
    file: Attachment | None = None
    thread: int | None = None
    quiet: bool = False
    date: int = 0
    links: dict = field(default_factory=dict)
    """The addresses behind its words, by those words. Words that come again have their place added."""
    reply_to: int | None = None
    deleted: bool = False
    edits: int = 0


def _bad(message):
    return Refusal(400, message=f"Bad Request: {message}")


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def _structured(value):
    return json.loads(value) if isinstance(value, str) else value


def _parameters(call):
    content_type = call.headers.get("Content-Type", "")
    if not content_type.startswith("multipart/"):
        return call.query | (call.body or {})
    form = {}
    for head, content in multipart(content_type, call.body):
        name, filename = re.search(r' name="([^"]*)"(?:; filename="([^"]*)")?', head).groups()
        form[name] = Attachment(filename, content) if filename else content.decode()
    return form


def _displayed(form, key, limit):
    text = form.get(key, "")
    if form.get("parse_mode", "").upper() == "HTML":
        tags, text = _TAG.findall(text), _TAG.sub("", text)
        if "<" in text or 2 * sum(tag.startswith("</") for tag in tags) != len(tags):
            raise _bad("can't parse entities")
        text = html.unescape(text)
    if _units(text) > limit:
        raise _bad("message is too long" if key == "text" else "message caption is too long")
    return text


def _buttons(form):
    rows = _structured(form.get("reply_markup", {})).get("inline_keyboard", [])
    buttons = [button for row in rows for button in row]
    if any("url" not in button and not 1 <= len(button.get("callback_data", "").encode()) <= 64 for button in buttons):
        raise _bad("BUTTON_DATA_INVALID")
    return {button["text"]: button.get("callback_data") or button["url"] for button in buttons}


def _links(form, text):
    encoded = text.encode("utf-16-le")
    links = {}
    for entity in _structured(form.get("entities") or form.get("caption_entities") or []):
        start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
        if end > len(encoded) or not re.fullmatch(r"https?://\S+", entity.get("url", "http://none")):
            raise _bad("entity URL is invalid, or the entity ends after the text")
        if "url" in entity:
            words = encoded[start:end].decode("utf-16-le")
            links[f"{words} at {entity['offset']}" if words in links else words] = entity["url"]
    return links


def _chat_id(form):
    chat = str(form.get("chat_id", ""))
    if not re.fullmatch(r"-?\d+|@\w+", chat):
        raise _bad("chat not found")
    return chat if chat.startswith("@") else int(chat)


def _chat(chat):
    if isinstance(chat, str):
        return {"id": -1001, "type": "channel", "username": chat[1:]}
    return {"id": chat, "type": "private"} if chat > 0 else {"id": chat, "type": "supergroup", "title": "Editors"}


def _user(user):
    return {"id": user, "is_bot": False, "first_name": f"User {user}"}


class Telegram:
    name = "telegram"

    def __init__(self, cloud):
        self._cloud, self._arrived = cloud, threading.Condition(cloud.lock)
        self.token = f"{BOT['id']}:fake-token-for-tests-0123456789abcd"
        self.messages, self.answers, self.commands = [], [], []
        self.webhook = None
        self.migrated = {}
        """New ids of groups that have become supergroups, by their old ones."""
        self.lost_threads = {}
        """Forum topics that take no message, each with the words of its refusal."""
        self._updates, self._confirmed, self._again, self._last_id = [], 0, False, 0
        self._unanswered_presses = {}
        methods = [
            ("getMe", False, lambda form: BOT),
            ("getChat", False, self._get_chat),
            ("getWebhookInfo", False, self._webhook_info),
            ("getUpdates", False, self._get_updates),
            ("sendChatAction", False, lambda form: True),
            ("sendMessage", True, self._send_message),
            ("sendVideo", True, lambda form: self._send_file(form, "video")),
            ("sendDocument", True, lambda form: self._send_file(form, "document")),
            ("answerCallbackQuery", True, self._answer),
            ("editMessageText", True, lambda form: self._edit(form, "text", 4096)),
            ("editMessageCaption", True, lambda form: self._edit(form, "caption", 1024)),
            ("editMessageReplyMarkup", True, self._edit),
            ("setMyCommands", True, self._set_commands),
        ]
        self.routes = [("*", f"/bot([^/]*)/{method[0]}", *method) for method in methods]

    def say(self, chat, user, text, reply_to=None, kind="message", **more):
        with self._arrived:
            message = self._envelope(self._next_id(), chat) | {"from": _user(user), "text": text} | more
            if reply_to:
                message["reply_to_message"] = self._sent(reply_to)
            if user in (ANONYMOUS_ADMIN, AS_A_CHANNEL):
                message["sender_chat"] = _chat(chat)
            if command := re.match(r"/[\w@]+", text):
                message["entities"] = [{"type": "bot_command", "offset": 0, "length": command.end()}]
            self._push(**{kind: message})

    def press(self, message, label, user):
        with self._arrived:
            query = {"id": str(self._next_id()), "from": _user(user), "chat_instance": str(message.chat)}
            self._unanswered_presses[query["id"]] = self._cloud.now()
            self._push(callback_query=query | {"message": self._sent(message), "data": message.buttons[label]})

    def redeliver(self):
        """The next poll gets every update so far, whatever its offset."""
        self._again = True

    def handle(self, handler, call, token):
        if token != self.token:
            raise Refusal(401)
        form = _parameters(call)
        if "chat_id" in form and (moved := self.migrated.get(_chat_id(form))):
            refusal = self.error(_bad("group chat was upgraded to a supergroup chat").reply)
            return Answer.of(refusal | {"parameters": {"migrate_to_chat_id": moved}}, 400)
        return {"ok": True, "result": handler(form)}

    def error(self, reply):
        description = reply.message or reply.reason or HTTPStatus(reply.status).phrase
        body = {"ok": False, "error_code": reply.status, "description": description}
        return body | ({} if reply.retry_after is None else {"parameters": {"retry_after": reply.retry_after}})

    def _next_id(self):
        self._last_id += 1
        return self._last_id

    def _push(self, **update):
        self._updates.append({"update_id": len(self._updates) + 1, **update})
        self._arrived.notify_all()

    def _envelope(self, message_id, chat):
        return {"message_id": message_id, "date": int(self._cloud.now().timestamp()), "chat": _chat(chat)}

    def _sent(self, message):
        words = {"caption" if message.file else "text": message.text}
        return self._envelope(message.id, message.chat) | {"from": BOT, "date": message.date} | words

    def _get_chat(self, form):
        gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels")
        required = {"accent_color_id": 0, "max_reaction_count": 11, "accepted_gift_types": dict.fromkeys(gifts, False)}
        return _chat(_chat_id(form)) | required

    def _webhook_info(self, _form):
        pending = len(self._updates) - self._confirmed
        return {"url": self.webhook or "", "has_custom_certificate": False, "pending_update_count": pending}

    def _get_updates(self, form):
        if self.webhook:
            raise Refusal(409, message="Conflict: can't use getUpdates method while webhook is active")
        offset = int(form.get("offset", 0))
        seen = len(self._updates) + offset if offset < 0 else min(offset - 1, len(self._updates))
        self._confirmed, self._again = 0 if self._again else max(self._confirmed, seen), False
        wait = min(float(form.get("timeout", 0)), LONGEST_POLL)
        self._arrived.wait_for(lambda: len(self._updates) > self._confirmed, wait)
        return self._updates[self._confirmed :][: int(form.get("limit", 100))]

    def _send_message(self, form):
        if not (text := _displayed(form, "text", 4096)).strip():
            raise _bad("message text is empty")
        return self._post(form, text)

    def _send_file(self, form, kind):
        if not isinstance(file := form.get(kind), Attachment) or not file.content:
            raise _bad(f"there is no {kind} in the request")
        if len(file.content) > 50_000_000:
            raise Refusal(413, message="Request Entity Too Large")
        return self._post(form, _displayed(form, "caption", 1024), file)

    def _post(self, form, text, file=None):
        thread = int(form.get("message_thread_id", 0)) or None
        if thread in self.lost_threads:
            raise _bad(self.lost_threads[thread])
        quiet = form.get("disable_notification") in (True, "true")
        date = int(self._cloud.now().timestamp())
        more = {
            "links": _links(form, text),
            "reply_to": _structured(form.get("reply_parameters", {})).get("message_id"),
        }
        self.messages.append(
            Message(self._next_id(), _chat_id(form), text, _buttons(form), file, thread, quiet, date, **more)
        )
        return self._sent(self.messages[-1])

    def _answer(self, form):
        pressed_at = self._unanswered_presses.pop(str(form["callback_query_id"]), None)
        if pressed_at is None or self._cloud.now() - pressed_at > PRESS_ANSWERABLE_FOR:
            raise _bad("query is too old and response timeout expired or query ID is invalid")
        self.answers.append(_displayed(form, "text", 200))
        return True

    def _edit(self, form, key=None, limit=0):
        """An edit that names no buttons removes them."""
        wanted = _chat_id(form), int(form["message_id"])
        message = next((each for each in self.messages if (each.chat, each.id) == wanted and not each.deleted), None)
        if message is None:
            raise _bad("message to edit not found")
        if key and (key == "caption") != bool(message.file):
            raise _bad(f"there is no {key} in the message to edit")
        text = _displayed(form, key, limit) if key else message.text
        new = text, _links(form, text) if key else message.links, _buttons(form)
        if new == (message.text, message.links, message.buttons):
            raise _bad("message is not modified")
        message.text, message.links, message.buttons = new
        message.edits += 1
        return self._sent(message)

    def _set_commands(self, form):
        self.commands = _structured(form["commands"])
        return True
