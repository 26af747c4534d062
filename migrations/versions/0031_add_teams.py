"""Add teams: their size, invitations, the submissions that partners share, and each partner's own defence."""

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
    _give_each_student_their_questions()


def _give_each_student_their_questions() -> None:
    """A set of questions was known by its submission. It keeps that number as its own id."""
    op.execute("CREATE TABLE earlier_questions AS SELECT * FROM defence_questions")
    op.drop_table("defence_questions")
    op.create_table(
        "defence_questions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("snapshot_id", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        _belongs_to("defence_questions", "submission_id", "submissions"),
        _belongs_to("defence_questions", "user_id", "users"),
        sa.ForeignKeyConstraint(["snapshot_id"], ["snapshots.digest"], name=op.f("fk_defence_questions_snapshot_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_defence_questions")),
        sqlite_autoincrement=True,
    )
    for column in ("submission_id", "user_id"):
        op.create_index(f"ix_defence_questions_{column}", "defence_questions", [column])
    op.execute(
        "INSERT INTO defence_questions (id, submission_id, user_id, snapshot_id, content, made_at)"
        " SELECT submission_id, submission_id, user_id, earlier.snapshot_id, content, made_at"
        " FROM earlier_questions AS earlier JOIN submissions ON submissions.id = submission_id"
    )
    op.drop_table("earlier_questions")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SELECT setval(pg_get_serial_sequence('defence_questions', 'id'), max(id)) FROM defence_questions")

    with op.batch_alter_table("defence_sittings") as sittings:
        sittings.drop_index("ix_defence_sittings_submission_id")
        sittings.drop_constraint(op.f("fk_defence_sittings_submission_id"), type_="foreignkey")
        sittings.alter_column("submission_id", new_column_name="questions_id")
    with op.batch_alter_table("defence_sittings") as sittings:
        sittings.create_index("ix_defence_sittings_questions_id", ["questions_id"])
        name = op.f("fk_defence_sittings_questions_id")
        sittings.create_foreign_key(name, "defence_questions", ["questions_id"], ["id"], ondelete="CASCADE")
