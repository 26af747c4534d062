"""Add suggested marks and leads on similar code."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "comparisons",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("students", sa.Integer(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_comparisons_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", name=op.f("pk_comparisons")),
    )
    op.create_table(
        "sortings",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("answers_digest", sa.Text(), nullable=False),
        sa.Column("marks_digest", sa.Text(), nullable=False),
        sa.Column("groups", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_sortings_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", name=op.f("pk_sortings")),
    )
    op.create_table(
        "bookmarks",
        sa.Column("marker_id", sa.Integer(), nullable=False),
        sa.Column("answer_id", sa.Integer(), nullable=False),
        sa.Column("opened_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["answer_id"], ["open_answers.id"], name=op.f("fk_bookmarks_answer_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["marker_id"], ["users.id"], name=op.f("fk_bookmarks_marker_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("marker_id", name=op.f("pk_bookmarks")),
    )
    op.create_index("ix_bookmarks_answer_id", "bookmarks", ["answer_id"])
    op.create_table(
        "leads",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("other_id", sa.Integer(), nullable=True),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("lines", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["item_id"], ["comparisons.item_id"], name=op.f("fk_leads_item_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["other_id"], ["submissions.id"], name=op.f("fk_leads_other_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submissions.id"], name=op.f("fk_leads_submission_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_leads")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_leads_item_id", "leads", ["item_id"])
    op.create_index("ix_leads_other_id", "leads", ["other_id"])
    op.create_index("ix_leads_submission_id", "leads", ["submission_id"])
    op.create_table(
        "suggestions",
        sa.Column("answer_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("rubric_digest", sa.Text(), nullable=False),
        sa.Column("criteria", sa.JSON(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("quotations", sa.JSON(), nullable=False),
        sa.Column("confirmed_in_bulk", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["answer_id"], ["open_answers.id"], name=op.f("fk_suggestions_answer_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("answer_id", "source", name=op.f("pk_suggestions")),
    )
