"""The process that `run` itself is. It starts the loop, and starts it anew if it is killed or has grown.

The loop does the idle rounds itself, so a crash or a leak in one of them reaches it. This process loads no heavy
library and touches neither the sheet nor the ledger, so nothing of that kind reaches here.
"""

import logging
import time
from pathlib import Path

from core.interrupts import GRACE_SECONDS, Stopped
from sheetcast.running.subprocesses import PassProcess, outlived_by_none, stop_all

log = logging.getLogger("sheetcast")
HAS_GROWN = 75
"""The exit code of a loop that has ended in order to give its memory back."""
_SECONDS_BETWEEN_FAILED_STARTS = 15
# Longer than the loop gives its passes, and shorter than the 30 seconds within which `run` is said to stop.
_GRACE_SECONDS = GRACE_SECONDS + 8


def keep_running(settings_file: Path) -> int:
    """Keep a loop running until it is stopped. Return the first one's exit code if that can't start."""
    loop = PassProcess(settings_file, "run", "--loop")
    is_first = True
    with outlived_by_none():
        try:
            while True:
                earliest_restart = time.monotonic() + _SECONDS_BETWEEN_FAILED_STARTS
                code = loop.start(under_run=False).wait()
                if code < 0 or code == HAS_GROWN:
                    loop = PassProcess(settings_file, "run", "--loop", f"--after={code}")
                elif code == 0 or is_first:
                    return code
                is_first = False
                if code != HAS_GROWN:
                    log.warning("The loop ended with code %d, and is started again.", code)
                    time.sleep(max(0, earliest_restart - time.monotonic()))
        except Stopped:
            return 0
        finally:
            stop_all([loop], _GRACE_SECONDS)
