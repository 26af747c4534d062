"""Keep each result's proved cause beside its symptom, for the dashboard."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("results", sa.Column("cause", sa.Text()))
