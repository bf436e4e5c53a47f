"""A sheetcast command lane for a store that has only a web portal. To use another store, rewrite `Store`."""

import argparse
import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from playwright.sync_api import BrowserContext, Page, Route, sync_playwright
from playwright.sync_api import Error as BrowserError

Answer = dict[str, str]
STATES = {"in-review": "processing", "live": "live", "rejected": "rejected"}


class Refusal(Exception):
    """A reason to stop, with the protocol's word for it: retry, invalid, wait or person."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Store:
    """The four verbs, in terms of the portal's pages."""

    def __init__(self, url: str, account: str) -> None:
        self.url = url.rstrip("/")
        self.expected_account = account
        # Set before each click that writes. From then on no error may be answered: it would vouch for no change.
        self.may_have_changed = False

    def account(self, page: Page, request: dict[str, Any]) -> Answer:
        page.goto(self.url)
        return {"account": self._signed_in_as(page)}

    def prepare(self, page: Page, request: dict[str, Any]) -> Answer:
        file = Path(request["file"])
        if not file.is_file():
            raise Refusal("invalid", f"file: this store takes a single file, and {file.name} is not one")
        found = self._look_up(page, request["key"])
        if found and found["state"] != "not_submitted":
            return {"id": found["id"]}

        title = " ".join(request["title"].split())
        self._open(page, f"/drafts/{found['id']}/edit" if found else "/new")
        page.get_by_label("Reference").fill(request["key"])
        page.get_by_label("Title").fill(title)
        page.get_by_label("Description").fill(request["fields"].get("description", ""))
        page.get_by_label("File").set_input_files(file)
        self.may_have_changed = True
        # A large upload outlasts Playwright's 30 seconds; the lane's `timeout` bounds it.
        with page.expect_navigation(timeout=0) as saved:
            page.get_by_role("button", name="Save draft").click(timeout=0)
        if saved.value.status == 422:
            self.may_have_changed = False
            raise Refusal("invalid", page.get_by_role("alert").inner_text())

        with file.open("rb") as media:
            checksum = hashlib.file_digest(media, "sha256").hexdigest()
        self._expect(page, reference=request["key"], title=title, checksum=checksum)
        return {"id": page.inner_text("#id")}

    def submit(self, page: Page, request: dict[str, Any]) -> Answer:
        status = self._status(page, request["id"], request["key"])
        if status["state"] == "not_submitted":
            self._open(page, f"/drafts/{quote(request['id'], safe='')}/review")
            self._expect(page, id=request["id"], reference=request["key"])
            self._click_submit(page)
            status = self._status(page, request["id"], request["key"])
        if status["state"] not in STATES.values():
            raise Refusal("person", f"{status['url']} doesn't show whether the draft was submitted")
        return {"id": status["id"], "url": status["url"]}

    def inspect(self, page: Page, request: dict[str, Any]) -> Answer:
        if request.get("id"):
            return self._status(page, request["id"], request["key"])
        # A draft that can't be found may have been submitted and then removed.
        return self._look_up(page, request["key"]) or {"state": "unknown", "detail": "no draft has this reference"}

    def _click_submit(self, page: Page) -> None:
        """Click, and deliver the click's request exactly once.

        Chromium silently sends a POST again when a kept-alive connection drops, so one click can be two
        submissions. Playwright's own client doesn't, so the request is taken from the browser and sent with that.
        """
        held: list[Route] = []
        page.route("**/submit", lambda route: held.append(route))
        self.may_have_changed = True
        page.get_by_role("button", name="Submit", exact=True).click(no_wait_after=True)
        while not held:
            page.wait_for_timeout(20)
        # End the browser's copy first: it would go out after all if we died while holding it.
        held[0].fulfill(status=204)
        page.request.fetch(held[0].request, max_retries=0, max_redirects=0)

    def _look_up(self, page: Page, key: str) -> Answer | None:
        """The status of the draft for a key. An interrupted save can leave two: a submitted one wins."""
        self._open(page, "/?" + urlencode({"q": key}))
        page.locator("#drafts").wait_for(state="attached")
        rows = [row.locator("td").all_inner_texts() for row in page.locator("#drafts tr").all()]
        found = [self._status(page, draft_id, key) for draft_id, reference, *_ in rows if reference == key]
        return min(found, key=lambda status: status["state"] == "not_submitted", default=None)

    def _status(self, page: Page, draft_id: str, key: str) -> Answer:
        if not self._open(page, f"/drafts/{quote(draft_id, safe='')}/status", may_be_missing=True):
            return {"id": draft_id, "state": "unknown", "url": page.url, "detail": "the store has no such draft"}
        self._expect(page, id=draft_id, reference=key)
        shown = page.inner_text("#state")
        if shown != "draft":
            state = STATES.get(shown, "unknown")
        else:
            # The word "draft" can lag behind a submission. The store's log of what it received can't.
            state = "not_submitted" if page.inner_text("#received") == "0" else "draft"
        return {"id": draft_id, "state": state, "url": page.url, "detail": page.inner_text("#reason") or shown}

    def _open(self, page: Page, path: str, *, may_be_missing: bool = False) -> bool:
        """Load a page, and trust it only if it belongs to our account."""
        response = page.goto(self.url + path)
        assert response is not None
        missing = may_be_missing and response.status == 404
        if not response.ok and not missing:
            raise Refusal("retry", f"{page.url} answered {response.status}")
        account = self._signed_in_as(page)
        if account != self.expected_account:
            raise Refusal("person", f"signed in as {account}, not {self.expected_account}: run the lane's `login`")
        return not missing

    def _signed_in_as(self, page: Page) -> str:
        if page.locator("#signin").count():
            raise Refusal("person", "signed out of the store: run the lane's `login`")
        return page.inner_text("#account")

    def _expect(self, page: Page, **wanted: str) -> None:
        for name, value in wanted.items():
            if (shown := page.inner_text(f"#{name}")) != value:
                raise Refusal("person", f"{page.url} shows the {name} {shown!r}, not {value!r}")


@contextmanager
def browser(chromium: str, sign_in: Path, *, visible: bool = False) -> Iterator[BrowserContext]:
    """A fresh browser holding a copy of the sign-in, so workers share no profile and a kill leaves no lock.

    Playwright starts Chromium outside our process group but drives it through a pipe, and Chromium quits when that
    pipe closes. A browser reached through a debugging port would outlive the kill at a time-out.
    """
    executable = shutil.which(chromium)
    if not executable:
        raise Refusal("person", f"can't find the browser {chromium!r}: install Chromium, or name it with --chromium")
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(
            executable_path=executable,
            headless=not visible,
            chromium_sandbox=os.geteuid() != 0,  # Chromium refuses to start its sandbox as root.
            args=["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
        )
        # A service worker could send requests that `page.route` never sees.
        yield running.new_context(storage_state=sign_in if sign_in.exists() else None, service_workers="block")


def save_sign_in(context: BrowserContext, path: Path) -> None:
    """Replace the file in one step, readable by its owner alone."""
    state = context.storage_state()
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=f"{path.name}.", delete=False) as partial:
        json.dump(state, partial)
    Path(partial.name).replace(path)


def login(options: argparse.Namespace) -> None:
    options.sign_in.parent.mkdir(parents=True, exist_ok=True)
    with browser(options.chromium, options.sign_in, visible=True) as context:
        context.clear_cookies()
        page = context.new_page()
        page.goto(options.url)
        print(f"Sign in as {options.account} in the browser's window.", flush=True)
        account = page.inner_text("#account", timeout=0)
        if account != options.account:
            raise Refusal("person", f"that is {account}, not {options.account}; nothing was saved")
        save_sign_in(context, options.sign_in)
    print(f"Signed in. Keep {options.sign_in} as secret as the password.")


def answer(options: argparse.Namespace, request: dict[str, Any]) -> Answer:
    store = Store(options.url, options.account)
    try:
        with browser(options.chromium, options.sign_in) as context:
            cookies = context.cookies()
            result: Answer = getattr(store, options.verb)(context.new_page(), request)
            if context.cookies() != cookies:  # Stores renew their cookies as they are used.
                save_sign_in(context, options.sign_in)
            return result
    except (Refusal, BrowserError) as error:
        if store.may_have_changed:
            raise
        return {"error": error.kind if isinstance(error, Refusal) else "retry", "detail": first_line(error)}


def first_line(error: Exception) -> str:
    """Playwright appends a log of the call, which can hold cookies."""
    return str(error).partition("\n")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True, help="the portal's address")
    parser.add_argument("--account", required=True, help="the only account to act in")
    parser.add_argument("--sign-in", type=Path, default=Path("sign-in.json"), help="where the cookies are kept")
    parser.add_argument("--chromium", default="chromium", help="the browser's name or path")
    parser.add_argument("verb", choices=["login", "account", "prepare", "submit", "inspect"])
    options = parser.parse_args()
    try:
        if options.verb == "login":
            login(options)
        else:
            print(json.dumps(answer(options, json.load(sys.stdin))))
    except (Refusal, BrowserError) as error:
        sys.exit(first_line(error))


if __name__ == "__main__":
    main()
