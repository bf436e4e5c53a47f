"""The example's portal with faults to order, and the example's lane pointed at it."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

from examples.browser_lane.portal import Draft, Pages, Portal

EXAMPLE = Path(__file__).parents[3] / "examples" / "browser_lane"
ACCOUNT = "acme-audio"
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# Nobody types in the address bar or opens a second tab, and getting ready for those is a third of the browser's work.
UNUSED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"
# Chromium heeds only one list of disabled features, so ours are added to Playwright's.
WRAPPER = """#!/bin/sh
echo $$ > "$0.pid"
for argument; do
    case $argument in --disable-features=*) argument="$argument,{features}" ;; esac
    shift
    set -- "$@" "$argument"
done
exec {command} "$@"
"""


def wrap_chromium(folder):
    """The real browser, which notes its process id, needs no screen and can reach loopback only."""
    command = shlex.join([shutil.which("chromium"), "--headless", "--disable-gpu", *LOOPBACK_ONLY])
    wrapper = folder / "chromium"
    wrapper.write_text(WRAPPER.format(features=UNUSED_FEATURES, command=command))
    wrapper.chmod(0o755)
    return wrapper


class FaultyPages(Pages):
    def do_GET(self):
        if self.server.person and not self.account:
            self.sign_in(self.server.person)
        else:
            super().do_GET()

    def route_draft(self, method, action, draft, form):
        self.server.before(action, draft)
        super().route_draft(method, action, draft, form)

    def redirect(self, location):
        fault = self.server.after_submit.pop() if self.path.endswith("/submit") and self.server.after_submit else None
        if fault and fault() == "hang up":
            self.close_connection = True
        else:
            super().redirect(location)

    def log_message(self, *_):
        pass


class Store(Portal):
    def __init__(self, folder):
        super().__init__(0, FaultyPages)
        self.folder = folder
        self.person = None  # The account that somebody at the browser signs in to.
        self.before = lambda action, draft: None
        self.after_submit = []  # Run between recording a submission and answering it.
        self.sessions["token"] = ACCOUNT
        cookie = {"name": "session", "value": "token", "domain": "127.0.0.1", "path": "/"}
        (folder / "sign-in.json").write_text(json.dumps({"cookies": [cookie]}))
        script = [sys.executable, str(EXAMPLE / "lane.py")]
        self.command = [*script, "--url", self.url, "--account", ACCOUNT, "--chromium", str(wrap_chromium(folder))]
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    @property
    def browser_pid(self):
        return int((self.folder / "chromium.pid").read_text())

    @property
    def submissions(self):
        return sum(len(draft.submissions) for draft in self.drafts.values())

    def kill_browser(self):
        os.killpg(self.browser_pid, signal.SIGKILL)
        return "hang up"

    def add_draft(self, reference, **values):
        draft = Draft(ACCOUNT, reference, "A title", checksum="00", **values)
        self.drafts[draft.id] = draft
        return draft

    def start(self, verb, **request):
        """Start a verb as sheetcast does: in the settings folder, in a process group of its own."""
        process = subprocess.Popen(
            [*self.command, verb],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        process.stdin.write(json.dumps(request))
        process.stdin.close()
        return process

    def ask(self, verb, **request):
        return answer_of(self.start(verb, **request))


def answer_of(process):
    """The verb's answer, or None if it failed without one."""
    with process:
        try:
            process.wait(60)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        output = process.stdout.read()
    assert bool(output) == (process.returncode == 0)
    return json.loads(output) if output else None
