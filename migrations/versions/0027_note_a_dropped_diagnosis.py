"""Note that a result was not diagnosed, because a later upload had superseded it."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("results", sa.Column("diagnosis_dropped", sa.Boolean(), nullable=False, server_default=sa.false()))
