"""Add class list places and LTI."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "lti_platforms",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("client_key", sa.Text(), nullable=False),
        sa.Column("login_url", sa.Text(), nullable=False),
        sa.Column("token_url", sa.Text(), nullable=False),
        sa.Column("keys_url", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_platforms")),
        sa.UniqueConstraint("client_key", name=op.f("uq_lti_platforms_client_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "class_list_places",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("course_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=True),
        sa.Column("student_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_class_list_places_course_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_class_list_places_user_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_class_list_places")),
        sa.UniqueConstraint("course_id", "user_id", name=op.f("uq_class_list_places_course_id_user_id")),
    )
    op.create_index(op.f("ix_class_list_places_user_id"), "class_list_places", ["user_id"])

    op.create_table(
        "lti_connections",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("course_id", sa.Integer(), nullable=False),
        sa.Column("platform_id", sa.Integer(), nullable=False),
        sa.Column("deployment_id", sa.Text(), nullable=False),
        sa.Column("context_id", sa.Text(), nullable=True),
        sa.Column("context_title", sa.Text(), nullable=False),
        sa.Column("activity_id", sa.Text(), nullable=True),
        sa.Column("activity_title", sa.Text(), nullable=False),
        sa.Column("line_item", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_lti_connections_course_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["platform_id"], ["lti_platforms.id"], name=op.f("fk_lti_connections_platform_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_connections")),
        sa.UniqueConstraint("course_id", name=op.f("uq_lti_connections_course_id")),
        sa.UniqueConstraint(
            "platform_id",
            "deployment_id",
            "context_id",
            name=op.f("uq_lti_connections_platform_id_deployment_id_context_id"),
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_handshakes",
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("platform_id", sa.Integer(), nullable=False),
        sa.Column("nonce", sa.Text(), nullable=False),
        sa.Column("browser", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("ticket", sa.Text(), nullable=True),
        sa.Column("launch", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["platform_id"], ["lti_platforms.id"], name=op.f("fk_lti_handshakes_platform_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("state", name=op.f("pk_lti_handshakes")),
        sa.UniqueConstraint("ticket", name=op.f("uq_lti_handshakes_ticket")),
    )
    op.create_index(op.f("ix_lti_handshakes_expires_at"), "lti_handshakes", ["expires_at"])

    op.create_table(
        "lti_identities",
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("keys_url", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_lti_identities_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("issuer", "keys_url", "subject", name=op.f("pk_lti_identities")),
        sa.UniqueConstraint("user_id", "issuer", "keys_url", name=op.f("uq_lti_identities_user_id_issuer_keys_url")),
    )
    op.create_table(
        "lti_deliveries",
        sa.Column("connection_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("sent", sa.JSON(), nullable=False),
        sa.Column("tried_at", sa.DateTime(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("retry_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["lti_connections.id"], name=op.f("fk_lti_deliveries_connection_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_lti_deliveries_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("connection_id", "user_id", name=op.f("pk_lti_deliveries")),
    )
    op.create_index(op.f("ix_lti_deliveries_user_id"), "lti_deliveries", ["user_id"])

    op.create_table(
        "lti_lookalikes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("connection_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=True),
        sa.Column("student_id", sa.Text(), nullable=True),
        sa.Column("arrived_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["lti_connections.id"], name=op.f("fk_lti_lookalikes_connection_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_lti_lookalikes_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_lookalikes")),
        sa.UniqueConstraint("connection_id", "subject", name=op.f("uq_lti_lookalikes_connection_id_subject")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_lti_lookalikes_user_id"), "lti_lookalikes", ["user_id"])
