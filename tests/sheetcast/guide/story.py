"""A team that comes from n8n, and a person who answers `init --google` for them at a terminal."""

import json
import os
import re
import signal
import sys

import pexpect
import pyte

from tests.docs.pages import ROOT
from tests.fakes.oauth import CLIENT
from tests.sheetcast.served import CHAT

UP, DOWN = "\x1b[A", "\x1b[B"
EDITORS = (7, 8, 9)
WRITER_KEY = "writer-key-0123456789"
_WRAPPED_AT, _SIZE = 100, (150, 400)
# The prompt library switches bracketed paste on for each question.
_A_QUESTION_BEGINS = "\x1b[?2004h"


def fill_the_sheet(project):
    def out(idea, kind):
        return [idea, kind, "done", "published", f"https://youtu.be/{project.channel.add_video(idea).id}"]

    project.clock.advance(days=-2)
    rows = [
        ["idea", "Format", "production", "publishing", "YouTube URL"],
        out("How the whale talks", "Short"),
        out("How the bee talks", "Short"),
        out("A year in a rock pool", "Long"),
        ["JANUARY"],
        ["How the octopus talks", "Short", "done", "for publishing"],
        ["How the otter talks", "Short", "pending"],
        ["The life of a reef", "Long", "pending"],
    ]
    project.clock.advance(days=2)
    project.tab.rename("Notes")
    project.tab = project.book.add_tab("Sheet1", rows)
    project.book.time_zone = "Europe/Madrid"
    project.cloud.social["upload-post"].has_every_platform = True


def options_for_the_fakes(project):
    url = project.cloud.url
    answers = (f"endpoints.google={url}", f"endpoints.telegram={url}", f"upload-post.url={url}/upload-post")
    return [f"--answer={answer}" for answer in answers]


def story(project, models):
    """Each question's first words, with its answer. A function is given the terminal, and returns the answer."""
    client = project.folder / "client secret.json"
    client.write_text(json.dumps({"installed": CLIENT}))

    def consent(terminal):
        state = re.findall(r"state=(\w+)", terminal.output)[-1]
        return f"http://localhost:1/?state={state}&code=code-main"

    def send_start(terminal):
        for editor in EDITORS:
            project.telegram.say(CHAT, editor, "/start")
        return ""

    return [
        ("Your sheet's address", f"https://docs.google.com/spreadsheets/d/{project.book.id}/edit#gid={project.tab.id}"),
        ("Drag Google's file", f"'{client}' "),
        ("Paste that page's", consent),
        ("Your time zone", ""),
        ("Is that right?", "y"),
        ("Which column says whether", ""),
        ('"Format" says Short and Long', ""),
        ('The status "for publishing"', 2 * UP),
        ('Row 5, "JANUARY"', ""),
        ('"production" says "done"', "y"),
        ("Short is", ""),
        ("Short goes to", "youtube, tiktok, instagram"),
        ("Short goes out at", ""),
        ("'s shape", ""),
        ("'s length", ""),
        ("Long is", ""),
        ("Long goes to", ""),
        ("Long goes out at", "tue,fri 15:00"),
        ("'s shape", ""),
        ("'s length", ""),
        ("The writer's address", f"{models.url}/v1"),
        ("Its key", WRITER_KEY),
        ("Its model", "model"),
        ("Which voice", 2 * DOWN),
        ("The voice's address", f"{models.url}/v1"),
        ("The voice's key", ""),
        ("The voice's model", "model"),
        ("The voice's name", "low"),
        ("Paste that page's", consent),
        ("Which relay", ""),
        ("Your Upload-Post key", project.cloud.social["upload-post"].key),
        ("Your bot's token", project.telegram.token),
        ("Press Enter when", send_start),
        ("Who may approve", ""),
        ("Approve each video", ""),
        ("Set the sheet up?", ""),
        ("Go live", "y"),
        ("Write a systemd user unit", "n"),
    ]


class Terminal:
    """`sheetcast` on a pseudo-terminal."""

    def __init__(self, folder, *arguments):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SHEETCAST_")}
        environment |= {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "PYTHONPATH": str(ROOT)}
        environment |= {"XDG_CONFIG_HOME": str(folder / "config"), "COLUMNS": str(_WRAPPED_AT)}
        program = ["-m", "tests.sheetcast.guide.restarted", *arguments]
        self._child = pexpect.spawn(
            sys.executable,
            program,
            cwd=folder,
            env=environment,
            encoding="utf-8",
            dimensions=_SIZE,
            timeout=30,
        )
        self._child.delaybeforesend = self._child.delayafterread = None
        self.output = ""

    def wait_for(self, question):
        """Wait until a question is asked, which must be this one."""
        for text in (_A_QUESTION_BEGINS, "\x1b[?7h"):  # Wrapping comes back on once the question is drawn.
            has_ended = self._child.expect_exact([text, pexpect.EOF])
            self.output += self._child.before + text
            assert not has_ended, self.screen()
        assert question in self._child.before, self.screen()

    def answer(self, answer):
        text = answer(self) if callable(answer) else answer
        self._child.send(f"{text}\r")

    def kill(self):
        os.kill(int(re.findall(r"\x1b]2;run (\d+)", self.output)[-1]), signal.SIGKILL)

    def end(self):
        self.output += self._child.read()
        return self._child.wait()

    def close(self):
        self._child.close(force=True)

    def screen(self):
        screen = pyte.Screen(*reversed(_SIZE))
        pyte.Stream(screen).feed(self.output)
        return "\n".join(line.rstrip() for line in screen.display).strip()
