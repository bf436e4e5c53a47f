"""Joining a project to one of the fake relays, or to the fake Instagram."""

from publisher.lanes.social import api

KINDS = ("upload-post", "blotato", "postiz", "instagram")


def connect(project, monkeypatch, kind):
    """Returns the service. The project's renders are from now on long and large enough for it."""
    service = project.cloud.social[kind]
    monkeypatch.setenv(service.variable, service.key)
    monkeypatch.setattr(api, "open_session", project.cloud.session)
    project.renderer.upright = True
    return service
