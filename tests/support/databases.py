"""Fresh databases: SQLite files, or databases on the PostgreSQL server that MARGEM_TEST_POSTGRES names."""

import os
import secrets
from contextlib import contextmanager

import sqlalchemy as sa

POSTGRES = os.environ.get("MARGEM_TEST_POSTGRES")


@contextmanager
def postgres_database(template_url=None):
    """Yield the address of a new database, a copy of the one at `template_url` if that is given."""
    import psycopg

    name = f"margem_test_{secrets.token_hex(6)}"
    template = sa.make_url(template_url).database if template_url else "template0"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(POSTGRES, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
