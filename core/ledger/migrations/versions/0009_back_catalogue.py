"""Topics that have been reopened for further lanes."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("topics", sa.Column("back_catalogue", sa.JSON()))
