"""Add the size of an exercise's teams, invitations to them, and the submissions that partners share."""

import sqlalchemy as sa
from alembic import op

revision = "0031"
down_revision = "0030"


def _belongs_to(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE")


def upgrade() -> None:
    op.add_column("item_rules", sa.Column("team_size", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("submissions", sa.Column("sender_erased", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "submission_shares",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        _belongs_to("submission_shares", "item_id", "items"),
        _belongs_to("submission_shares", "user_id", "users"),
        _belongs_to("submission_shares", "submission_id", "submissions"),
        sa.PrimaryKeyConstraint("item_id", "user_id", "submission_id", name=op.f("pk_submission_shares")),
    )
    for column in ("user_id", "submission_id"):
        op.create_index(f"ix_submission_shares_{column}", "submission_shares", [column])
    op.create_table(
        "team_invitations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("sender_id", sa.Integer(), nullable=False),
        sa.Column("recipient_id", sa.Integer(), nullable=False),
        sa.Column("whole_lesson", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        _belongs_to("team_invitations", "item_id", "items"),
        _belongs_to("team_invitations", "sender_id", "users"),
        _belongs_to("team_invitations", "recipient_id", "users"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_team_invitations")),
        sa.UniqueConstraint(
            "item_id", "sender_id", "recipient_id", name=op.f("uq_team_invitations_item_id_sender_id_recipient_id")
        ),
        sqlite_autoincrement=True,
    )
    for column in ("sender_id", "recipient_id"):
        op.create_index(f"ix_team_invitations_{column}", "team_invitations", [column])
