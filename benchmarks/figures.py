"""The CPU that it takes to draw the SVM lesson's figures ahead, to serve them, and to publish a reworded copy."""

from benchmarks.clients import Phone  # isort: skip

from collections.abc import Callable
from functools import partial
from statistics import median

import click

from app.core.drawings import Drawing
from benchmarks import readers
from benchmarks.deadline import FULL_PUBLICATION_SECONDS
from benchmarks.installation import Installation, verdict

PHONES = 200
PROCESSES = ("web", "foreground")


def cpu_for(site: Installation, work: Callable[[], object]) -> float:
    """Return the server's CPU for the work, and for the jobs that follow from it."""
    before = site.cpu_of(*PROCESSES)
    work()
    site.wait_for_jobs()
    return site.cpu_of(*PROCESSES) - before


@click.command(help=__doc__)
def main() -> None:
    with Installation(PHONES, draw_ahead=True) as site:
        site.wait_for_jobs()
        drawn = site.count(Drawing.key.is_not(None))
        print(f"Starting the worker and making {drawn} drawings: {site.cpu_of('foreground'):.1f} s")
        phones = [Phone(site, student) for student in site.students]
        address = readers.pictures_in(phones[0].get("pause", f"{site.home}/lessons/svm/pauses/1").text)[0]
        seconds = [readers.load_picture(phone, "figure", address) for phone in phones]
        print(f"A figure reaches the first phone in {seconds[0]:.3f} s; the median is {median(seconds):.3f} s")
        copies = [readers.reworded_copy(site) for _ in range(3)]
        publishing = [cpu_for(site, partial(readers.publish, site, copy)) for copy in copies]
        print("Publishing three reworded copies:", ", ".join(f"{cpu:.2f} s" for cpu in publishing))
        site.stop(site.server)
        site.serve()
        site.wait_for_jobs()
        print(f"Starting the worker again: {site.cpu_of('foreground'):.1f} s")
        verdict(
            {
                "nothing was drawn for a phone, a copy or a restart": site.count(Drawing.key.is_not(None)) == drawn,
                "publishing takes a tenth of 1.1.0's CPU": max(publishing) <= FULL_PUBLICATION_SECONDS / 10,
            }
        )


if __name__ == "__main__":
    main()
