"""Compare what `margem serve` costs to start and to keep idle with what release 1.1.0's does."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click
import requests

from benchmarks.installation import MARGEM, cpu_seconds, family, verdict
from benchmarks.term import install_baseline, serving

IDLE_SECONDS = 20
MAX_IDLE_PERCENT = 2


class Cost(NamedTuple):
    start_seconds: float  # of CPU, until the first page has been served and every process is ready
    idle_percent: float  # of one core
    megabytes: float  # proportional set size: memory that processes share is counted once


def measure(margem: str) -> Cost:
    with tempfile.TemporaryDirectory() as data:
        with serving(margem, Path(data), []):  # the first start also creates the database and compiles the source
            pass
        with serving(margem, Path(data), []) as (server, url):
            requests.get(f"{url}/login", timeout=60).raise_for_status()
            processes = family(server)
            started = cpu_seconds(processes)
            time.sleep(IDLE_SECONDS)
            idle = cpu_seconds(processes) - started
            memory = sum(process.memory_full_info().pss for process in processes)
    return Cost(started, 100 * idle / IDLE_SECONDS, memory / 2**20)


@click.command(help=__doc__)
@click.option("--work", type=click.Path(path_type=Path), help="Keeps release 1.1.0 installed there for the next run.")
def main(work: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        before = measure(install_baseline(work or Path(folder)))
    now = measure(MARGEM)
    print(f"{'':<16}{'1.1.0':>9}{'now':>9}{'ratio':>7}")
    for name, old, new in zip(Cost._fields, before, now, strict=True):
        print(f"{name:<16}{old:>9.1f}{new:>9.1f}{new / old:>7.2f}")
    verdict(
        {
            "starting takes at most half of the CPU": now.start_seconds <= before.start_seconds / 2,
            f"an idle server takes under {MAX_IDLE_PERCENT} % of a core": now.idle_percent < MAX_IDLE_PERCENT,
            "and at most half of the memory": now.megabytes <= before.megabytes / 2,
        }
    )


if __name__ == "__main__":
    main()
