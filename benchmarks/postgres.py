"""A throw-away PostgreSQL server on loopback. `python -m benchmarks.postgres COMMAND…` runs a command beside one."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Self

import click

from benchmarks.installation import free_port


class Postgres:
    def __init__(self, *options: str) -> None:
        # Debian keeps the server's programs off the PATH.
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")][0]
        if found is None:
            raise SystemExit("PostgreSQL's server is not installed.")
        self.programs, self.port, self.options = Path(found).parent, free_port(), options
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self.programs / program), "--pgdata", str(self.folder / "data"), *arguments]
        subprocess.run(command, cwd=self.folder, user=self.owner, check=True, stdout=subprocess.DEVNULL)

    def control(self, *arguments: str) -> None:
        options = " ".join((f"-p {self.port} -h 127.0.0.1 -k {self.folder}", *self.options))
        self._run("pg_ctl", "--log", str(self.folder / "log"), "--options", options, *arguments)

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="margem-postgres-"))
        if self.owner:
            shutil.chown(self.folder, self.owner)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.control("start")
        return self

    def __exit__(self, *_: object) -> None:
        self.control("stop", "--mode=immediate")
        shutil.rmtree(self.folder)


def on_either_database(benchmark: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flag --postgres, and in its place the running server or None."""

    def start(context: click.Context, _option: click.Parameter, wanted: bool) -> Postgres | None:
        return context.with_resource(Postgres()) if wanted else None

    return click.option("--postgres", is_flag=True, callback=start, help="On PostgreSQL, not SQLite.")(benchmark)


if __name__ == "__main__":
    with Postgres("-c fsync=off -c synchronous_commit=off -c full_page_writes=off -c autovacuum=off") as postgres:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"MARGEM_TEST_POSTGRES": postgres.url})
    sys.exit(status)
