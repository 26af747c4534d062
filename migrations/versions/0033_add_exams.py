"""Add exams, whose questions are child items."""

import sqlalchemy as sa
from alembic import op

revision = "0033"
down_revision = "0032"


def upgrade() -> None:
    op.create_table(
        "exam_saves",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("fields", sa.JSON(), nullable=False),
        sa.Column("typed_at", sa.DateTime(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_exam_saves_item_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_exam_saves_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_exam_saves")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("exam_saves") as batch_op:
        batch_op.create_index(batch_op.f("ix_exam_saves_item_id"), ["item_id"])
        batch_op.create_index(batch_op.f("ix_exam_saves_user_id_item_id_typed_at"), ["user_id", "item_id", "typed_at"])

    op.create_table(
        "exams",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=False),
        sa.Column("room_code", sa.Text(), nullable=False),
        sa.Column("draw_counts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_exams_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", name=op.f("pk_exams")),
    )
    op.create_table(
        "room_code_tries",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("last_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_room_code_tries_item_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_room_code_tries_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", "user_id", name=op.f("pk_room_code_tries")),
    )
    with op.batch_alter_table("room_code_tries") as batch_op:
        batch_op.create_index(batch_op.f("ix_room_code_tries_user_id"), ["user_id"])

    op.create_table(
        "exam_attempts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("drawn", sa.JSON(), nullable=False),
        sa.Column("handed_in_at", sa.DateTime(), nullable=True),
        sa.Column("code_collected_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["id"], ["attempts.id"], name=op.f("fk_exam_attempts_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_exam_attempts")),
    )
    with op.batch_alter_table("adjustments") as batch_op:
        batch_op.add_column(sa.Column("extra_minutes", sa.Integer(), server_default="0", nullable=False))
        batch_op.add_column(sa.Column("outage_minutes", sa.Integer(), server_default="0", nullable=False))

    with op.batch_alter_table("item_rules") as batch_op:
        batch_op.add_column(sa.Column("longest_extra_minutes", sa.Integer(), server_default="0", nullable=False))

    on_sqlite = op.get_bind().engine.name == "sqlite"
    last_id = on_sqlite and op.get_bind().scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'items'"))
    with op.batch_alter_table("items", table_kwargs={"sqlite_autoincrement": True}) as batch_op:
        batch_op.add_column(sa.Column("parent_id", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("source_lesson_id", sa.Text(), server_default="", nullable=False))
        batch_op.add_column(sa.Column("is_draft", sa.Boolean(), server_default=sa.false(), nullable=False))
        batch_op.drop_constraint(batch_op.f("uq_items_course_id_lesson_id_kind_slug_question_id"), type_="unique")
        batch_op.create_index(batch_op.f("ix_items_parent_id"), ["parent_id"])
        batch_op.create_unique_constraint(
            "uq_items_identity", ["course_id", "lesson_id", "kind", "slug", "question_id", "source_lesson_id"]
        )
        batch_op.create_foreign_key(
            batch_op.f("fk_items_parent_id"), "items", ["parent_id"], ["id"], ondelete="CASCADE"
        )
    if last_id:
        op.execute(f"UPDATE sqlite_sequence SET seq = {last_id} WHERE name = 'items'")
