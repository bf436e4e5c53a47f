import pytest

from tests.support.project import Project, topics
from tests.support.social import connect


@pytest.fixture
def social(tmp_path, monkeypatch):
    """A project whose lane `main` is of this kind, with its rows rendered; and the service."""

    def make(kind, *names, platform=None, lane=None, **columns):
        project = Project(tmp_path, topics(*names or ["Moss"], **columns))
        service = connect(project, monkeypatch, kind)
        service.platform = platform or service.platform
        project.table["lanes"] = {"main": service.lane() | {"slots": "asap", "processing_timeout": "2s"} | (lane or {})}
        project.set_up().create()
        return project, service

    return make
