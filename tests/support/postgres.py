"""A PostgreSQL server of our own on loopback, from Debian's package or PATH."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from datetime import timedelta
from functools import cached_property
from pathlib import Path

import psycopg

from core.clock import Clock
from core.ledger.database import Database, open_engine


def find_programs():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = installed[-1] if installed else shutil.which("initdb")
    return Path(found).parent if found else None


class Postgres:
    """Without `durable` it skips fsync, which changes nothing unless the machine itself dies."""

    def __init__(self, durable=False):
        self._programs, self._durable = find_programs(), durable
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="sheetcast-pg-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--no-sync", "--auth=trust", "--username=sheetcast", "--encoding=UTF8", "--locale=C")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync={'on' if self._durable else 'off'}"
        self._run("pg_ctl", "start", "--wait", "--log", str(self._folder / "log"), "-o", options)

    def stop(self):
        """As in a crash: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def restart(self):
        self.stop()
        self.start()

    def new_database(self, template="template1"):
        """Returns its URL."""
        name, server = f"ledger_{secrets.token_hex(4)}", f"postgresql://sheetcast@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{server}/{name}"

    def new_ledger(self):
        """Returns the URL of a database that has been migrated. To copy one is much quicker than to migrate another."""
        return self.new_database(self._migrated)

    @cached_property
    def _migrated(self):
        engine = open_engine(self.new_database(), self._folder)
        Database(engine, Clock(), timedelta(0)).migrate()
        engine.dispose()
        return engine.url.database

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "--pgdata", self._folder / "data"]
        subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self._folder)
