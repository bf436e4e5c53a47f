import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.fakes import jobs as job_services
from tests.fakes import narration
from tests.support.postgres import Postgres, find_programs
from tests.support.project import Project

# Without cached bytecode, every sheetcast process that a test starts would compile all the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# No machine dies in a test, so nothing in this process need wait for the disk.
os.fsync = lambda descriptor: None
# At its usual pace, the garbage collector would search the same live objects many times in each test.
gc.set_threshold(50_000, 10, 10)


def pytest_configure(config):
    """Keep temporary files in memory if there is room. Removing PostgreSQL's from a disk can take half a minute."""
    if "TMPDIR" in os.environ or not os.access("/dev/shm", os.W_OK):
        return
    memory = os.statvfs("/dev/shm")
    if memory.f_bavail * memory.f_frsize < 4 << 30 or memory.f_flag & os.ST_NOEXEC:
        return
    tempfile.tempdir = "/dev/shm"
    # A killed browser leaves its profile behind, so other processes get a folder that is removed at the end.
    folder = tempfile.mkdtemp(prefix="sheetcast-")
    Path(folder).chmod(0o711)  # PostgreSQL may run as another user.
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ["TMPDIR"] = folder


def pytest_collection_finish():
    """Spare the garbage collector the modules and the tests themselves, which live to the end."""
    gc.freeze()


@pytest.fixture
def start(tmp_path):
    """`start(rows, **settings)` gives a project that has been set up."""
    return lambda rows, **settings: Project(tmp_path, rows, **settings).set_up()


@pytest.fixture
def jobs(monkeypatch):
    """The fake services of paid jobs, with their keys set."""
    for variable, key in job_services.ENVIRONMENT.items():
        monkeypatch.setenv(variable, key)
    with job_services.serve() as fake:
        yield fake


@pytest.fixture
def models():
    """The fake writer, voices and pictures. The writer answers with its `script`."""
    with narration.serve() as fake:
        yield fake


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("PostgreSQL is not installed (Debian: apt-get install postgresql)")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def ledger_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/sheetcast.db"
    return request.getfixturevalue("postgres").new_ledger()


@pytest.fixture(params=["sqlite", "postgres"])
def empty_database_url(request, tmp_path):
    """A place for a ledger that has no tables yet, for the tests of migrations."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/sheetcast.db"
    return request.getfixturevalue("postgres").new_database()
