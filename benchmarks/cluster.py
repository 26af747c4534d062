"""The deadline rush on PostgreSQL: two web processes, and two workers that share no folder with them.

Midway, one worker is killed and the database is restarted.
"""

from app.core.jobs.models import is_alive

from benchmarks.clients import stats  # isort: skip

from contextlib import suppress

import click
import gevent
import psutil

from app.core.jobs.models import Heartbeat, Lane
from benchmarks.installation import Installation, family, verdict
from benchmarks.postgres import Postgres
from benchmarks.rush import Rush, uploads_option


def sandboxed_cpu(worker: psutil.Process) -> float:
    """Seconds of the processes that the worker's fork servers have run to their end."""
    seconds = 0.0
    for process in family(worker):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[2:4])
    return seconds


@click.command(help=__doc__)
@uploads_option
def main(uploads: int) -> None:
    with (
        Postgres() as postgres,
        Installation(uploads, database_url=postgres.url, MARGEM_GRADERS="0", MARGEM_WEB_PROCESSES="2") as site,
    ):
        workers = [site.start("worker", MARGEM_DATA=str(site.folder / name), MARGEM_GRADERS="1") for name in "ab"]
        site.wait_for_graders(2)
        doomed = family(workers[0])
        at_start = {worker: sandboxed_cpu(worker) for worker in workers}

        def make_trouble() -> bool:
            gevent.sleep(30)
            both_worked = all(sandboxed_cpu(worker) > at_start[worker] + 0.2 for worker in workers)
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
