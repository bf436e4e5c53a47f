import shutil
from argparse import Namespace
from contextlib import contextmanager, suppress

import pytest

from tests.examples.browser_lane.store import ACCOUNT, Store, wrap_chromium


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or pytest.skip("needs `chromium` on PATH (Debian: apt-get install chromium)")


@pytest.fixture
def store(tmp_path, chromium):
    with Store(tmp_path) as store:
        yield store
        store.shutdown()


@pytest.fixture(scope="module")
def shared_browser(chromium, tmp_path_factory):
    """It ends with the module, since Playwright keeps an event loop running in this thread."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=wrap_chromium(tmp_path_factory.mktemp("browser")))


@pytest.fixture
def ask(store, shared_browser, monkeypatch):
    """Runs a verb in this process and in a fresh context of one browser: starting a browser is most of a verb's time.

    As `Store.ask` does, it gives the answer, or None if the verb failed without one.
    """
    from examples.browser_lane import lane

    @contextmanager
    def fresh_context(_chromium, sign_in):
        with shared_browser.new_context(storage_state=sign_in, service_workers="block") as context:
            yield context

    def ask(verb, **request):
        options = Namespace(
            url=store.url, account=ACCOUNT, chromium="", sign_in=store.folder / "sign-in.json", verb=verb
        )
        with suppress(lane.Refusal, lane.BrowserError):
            return lane.answer(options, request)
        return None

    monkeypatch.setattr(lane, "browser", fresh_context)
    return ask
