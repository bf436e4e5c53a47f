"""A program that runs `sheetcast` with its arguments, and again whenever that is killed.

Each run is a fork, so the imports are paid for once. Its process id goes to the terminal's title, which shows nowhere.
"""

import gc
import os
import signal
import ssl
import sys
import termios
from functools import cache
from importlib import import_module

from cryptography.hazmat.primitives import serialization

import core.ledger
import sheetcast.guide.steps
from sheetcast import cli
from tests.support.clock import FakeClock
from tests.support.engines import quick_engine

IMPORTED_LATE = """
    creator.renderers.narrated.renderer publisher.lanes.youtube.lane
    alembic.command alembic.config anyio._backends._asyncio dotenv googleapiclient.discovery httpcore ijson
"""
for module in IMPORTED_LATE.split():
    import_module(module)
sheetcast.wiring.Clock = FakeClock
sheetcast.commands.login._has_browser = lambda: False
sheetcast.guide.google._zones()
core.ledger.open_engine = quick_engine
os.fsync = lambda descriptor: None
context = ssl.create_default_context()
ssl.create_default_context = lambda *arguments, **options: context
serialization.load_pem_private_key = cache(serialization.load_pem_private_key)
for model in (*sheetcast.settings.RENDERERS.values(), *sheetcast.settings.LANES.values()):
    model.model_rebuild()
gc.freeze()

modes = termios.tcgetattr(0)
signal.signal(signal.SIGINT, signal.SIG_IGN)
while child := os.fork():
    status = os.waitpid(child, 0)[1]
    if not os.WIFSIGNALED(status):
        os._exit(os.WEXITSTATUS(status))
    termios.tcsetattr(0, termios.TCSANOW, modes)
print(f"\x1b]2;run {os.getpid()}\x07", end="", flush=True)
try:
    cli.main()
except SystemExit as end:
    sys.stdout.flush()
    os._exit(end.code)
