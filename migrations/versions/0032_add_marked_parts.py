"""Add the marked parts of exercises, and keep notebooks as they were sent."""

import sqlalchemy as sa
from alembic import op

revision = "0032"
down_revision = "0031"


def _belongs_to(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE")


def upgrade() -> None:
    op.add_column("items", sa.Column("marked_part", sa.JSON(), server_default="{}", nullable=False))

    op.create_table(
        "sent_files",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("is_graded", sa.Boolean(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        _belongs_to("sent_files", "submission_id", "submissions"),
        _belongs_to("sent_files", "user_id", "users"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sent_files")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sent_files_submission_id", "sent_files", ["submission_id"])
    op.create_index("ix_sent_files_user_id", "sent_files", ["user_id"])

    op.create_table(
        "hand_ins",
        sa.Column("answer_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("file_id", sa.Integer(), nullable=True),
        sa.Column("position", sa.Integer(), nullable=False),
        _belongs_to("hand_ins", "answer_id", "answers"),
        _belongs_to("hand_ins", "user_id", "users"),
        _belongs_to("hand_ins", "submission_id", "submissions"),
        _belongs_to("hand_ins", "file_id", "sent_files"),
        sa.PrimaryKeyConstraint("answer_id", "user_id", name=op.f("pk_hand_ins")),
    )
    op.create_index("ix_hand_ins_user_id", "hand_ins", ["user_id"])
    op.create_index("ix_hand_ins_submission_id_user_id", "hand_ins", ["submission_id", "user_id"])
    op.create_index("ix_hand_ins_file_id", "hand_ins", ["file_id"])
