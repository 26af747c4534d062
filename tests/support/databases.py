"""Fresh databases: SQLite files, or databases on the PostgreSQL server that MARGEM_TEST_POSTGRES names."""

import os
import secrets
from contextlib import ExitStack, contextmanager, suppress

import psycopg
import sqlalchemy as sa

POSTGRES = os.environ.get("MARGEM_TEST_POSTGRES")
KEPT_CONNECTION = "margem-tests"  # the application_name of connections that may outlive a test
# Any change to a row of the catalogue changes its xmin.
SCHEMA_STATE = """
    SELECT (SELECT sum(xmin::text::bigint) FROM pg_class),
           (SELECT sum(xmin::text::bigint) FROM pg_attribute),
           (SELECT sum(xmin::text::bigint) FROM pg_constraint)
"""
END_OTHER_CONNECTIONS = f"""
    SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()
      AND (application_name <> '{KEPT_CONNECTION}' OR state <> 'idle')
"""


@contextmanager
def postgres_database(template_url=None):
    """Yield the address of a new database, a copy of the one at `template_url` if that is given."""
    name = f"margem_test_{secrets.token_hex(6)}"
    template = sa.make_url(template_url).database if template_url else "template0"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(POSTGRES, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class ReusedDatabase(ExitStack):
    """A copy of a PostgreSQL database, whose rows are put back between tests. That costs far less than a new copy."""

    def __init__(self, template_url):
        super().__init__()
        self.template_url = template_url
        self._copy_template()

    def reset(self):
        """Make the database equal to its template, and return its address."""
        with suppress(psycopg.OperationalError):  # a test ended this connection
            self.connection.execute(END_OTHER_CONNECTIONS)
            if self.connection.execute(SCHEMA_STATE).fetchone() == self.schema_state:
                self.connection.execute(self.reset_script)
                return self.url
        self.close()
        self._copy_template()
        return self.url

    def _copy_template(self):
        self.url = self.enter_context(postgres_database(self.template_url))
        self.connection = self.enter_context(psycopg.connect(self.url, autocommit=True))
        self.connection.execute("SET session_replication_role = replica")  # no foreign key is checked
        self.reset_script = "; ".join([*self._table_resets(), *self._sequence_resets()])
        self.schema_state = self.connection.execute(SCHEMA_STATE).fetchone()

    def _table_resets(self):
        for (table,) in self.connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            yield f"DELETE FROM {table}"
            if self.connection.execute(f"SELECT FROM {table}").rowcount:
                self.connection.execute(f"CREATE TEMPORARY TABLE original_{table} AS TABLE {table}")
                yield f"INSERT INTO {table} TABLE original_{table}"

    def _sequence_resets(self):
        for (sequence,) in self.connection.execute("SELECT sequencename FROM pg_sequences"):
            value, is_called = self.connection.execute(f"SELECT last_value, is_called FROM {sequence}").fetchone()
            yield f"SELECT setval('{sequence}', {value}, {is_called})"
