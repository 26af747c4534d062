"""The deadline rush on PostgreSQL: two web processes, and two workers that share no folder with them.

Midway, one worker is killed and the database is restarted.
"""

from app.core.jobs.models import is_alive

from benchmarks.clients import stats  # isort: skip

import time

import click
import gevent
import psutil
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Heartbeat, Job, Lane
from benchmarks.installation import Installation, family, verdict
from benchmarks.postgres import Postgres
from benchmarks.rush import Rush, uploads_option


def graders_seen_at_work(site: Installation, seconds: float) -> set[str]:
    """Watch the jobs' leases for so long, and return the names of their workers."""
    leases = sa.select(Job.lease).filter_by(lane=Lane.VERDICTS).where(Job.lease.is_not(None))
    names: set[str] = set()
    deadline = time.monotonic() + seconds
    with site.app.app_context():
        while time.monotonic() < deadline:
            names.update(str(lease).rpartition("/")[0] for lease in db.session.scalars(leases))
            db.session.commit()
            gevent.sleep(0.05)
    return names


@click.command(help=__doc__)
@uploads_option
def main(uploads: int) -> None:
    with (
        Postgres() as postgres,
        Installation(uploads, database_url=postgres.url, MARGEM_GRADERS="0", MARGEM_WEB_PROCESSES="2") as site,
    ):
        workers = [site.start("worker", MARGEM_DATA=str(site.folder / name), MARGEM_GRADERS="1") for name in "ab"]
        site.wait_for_graders(2)
        doomed: list[psutil.Process] = []

        def make_trouble() -> bool:
            both_worked = len(graders_seen_at_work(site, 30)) == 2
            doomed.extend(family(workers[0]))
            workers[0].kill()
            gevent.sleep(10)
            postgres.control("stop", "--mode=immediate")
            gevent.sleep(5)
            postgres.control("start")
            return both_worked

        trouble = gevent.spawn(make_trouble)
        conditions = Rush(site, uploads).run()
        errors = {str(getattr(failure.error, "code", failure.error)) for failure in stats.errors.values()}
        verdict(
            conditions
            | {
                "both workers shared the rush": trouble.get(),
                f"while the database was away, clients were told so: {errors}": all("503" in error for error in errors),
                "the killed worker left no process": not psutil.wait_procs(doomed, timeout=1)[1],
                "the other outlived the database": site.count(Heartbeat.lane == Lane.VERDICTS, is_alive()) == 1,
            }
        )


if __name__ == "__main__":
    main()
