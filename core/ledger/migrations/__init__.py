"""Alembic's migrations, applied on start inside the caller's transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from core.model.failures import Misconfigured


def upgrade(connection: Connection, current: str | None) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if current and current not in known:
        raise Misconfigured(f"The ledger is at format {current}, which this sheetcast doesn't know. Upgrade sheetcast.")
    command.upgrade(config, "head")
