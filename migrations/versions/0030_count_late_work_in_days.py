"""Store the time for late work as days after the deadline, and add a ceiling for a daily penalty."""

from datetime import timedelta

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    op.add_column("item_rules", sa.Column("late_days", sa.Double(), server_default="0", nullable=False))
    op.add_column("item_rules", sa.Column("late_ceiling", sa.Double(), server_default="0", nullable=False))
    dates = (sa.column("closes_at", sa.DateTime), sa.column("late_until", sa.DateTime))
    rules = sa.table("item_rules", sa.column("item_id"), sa.column("late_days"), *dates)
    with_late_work = sa.select(rules.c.item_id, *dates).where(rules.c.late_until > rules.c.closes_at)
    for item_id, closes_at, late_until in op.get_bind().execute(with_late_work).all():
        days = (late_until - closes_at) / timedelta(days=1)
        op.execute(rules.update().where(rules.c.item_id == item_id).values(late_days=days))
    with op.batch_alter_table("item_rules") as batch:
        batch.drop_column("late_until")
