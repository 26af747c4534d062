"""Tell a planned release from one made by hand."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("items", sa.Column("release_is_planned", sa.Boolean(), nullable=False, server_default=sa.false()))
