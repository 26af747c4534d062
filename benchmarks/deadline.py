"""A deadline's rush of wrong answers: 60 uploads in a minute, while phones read a lesson and an instructor publishes.

Everything is first done alone on the idle server, and the rush is then compared with that.
"""

from benchmarks.postgres import Postgres, on_either_database

from benchmarks.clients import Phone, all_at_once, print_latencies, stats  # isort: skip

import heapq
import itertools
import math
import random
import resource
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import click
import gevent
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job
from app.domain.identity.models import User
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import Result
from benchmarks import readers
from benchmarks.installation import Installation, verdict
from grading.reports import Report

SAMPLES = Path(__file__).parents[1] / "tests/samples"
SLOWEST = ("wrong_old_alpha.py", "zero_curvature.py")  # three quarters of all the verdicts' time
PHONES_PER_UPLOAD = 200 / 60
# Each is new to the server. The first also makes it import Matplotlib.
FIRST_SETTING = readers.EXPLORER_SETTINGS[0]
IDLE_SETTINGS = readers.EXPLORER_SETTINGS[1::2]
RUSH_SETTINGS = readers.EXPLORER_SETTINGS[2::2]
PATIENCE_SECONDS = 900
WAITING_SECONDS = 15
FULL_PUBLICATION_SECONDS = 24  # of CPU, in release 1.1.0
chance = random.Random(0)


@dataclass
class Upload:
    """One file that is sent, and when each part of its report was seen."""

    path: Path
    student: User
    id: int = 0
    sent_at: float = 0
    graded_at: float = 0
    explained_at: float = 0
    page: str = ""
    picture_seconds: float | None = None

    def send_and_follow(self, site: Installation) -> None:
        """Watch the report until its cause is known."""
        phone = Phone(site, self.student)
        exercise = self.path.stem if self.path.parent.name == "textbook-smo" else "soft-margin"
        self.sent_at = time.monotonic()
        self.id = phone.upload(f"{self.path.read_text()}# {chance.random()}\n", exercise) or 0
        assert self.id, f"{self.path.name} was refused"
        for page in phone.follow_report(self.id):
            if "verdict-score" in page:
                self.graded_at = self.graded_at or time.monotonic()
                if 'data-state="explain' not in page:
                    self.explained_at = time.monotonic()
                    self.page = page
                    return

    def load_picture(self, site: Installation) -> None:
        if pictures := readers.pictures_in(self.page):
            self.picture_seconds = readers.load_picture(Phone(site, self.student), "report picture", pictures[0])

    @property
    def score(self) -> float:
        return db.session.scalars(sa.select(Result.score).filter_by(submission_id=self.id)).one()


@dataclass
class Alone:
    """A file's upload to the idle server, and its seconds of CPU."""

    upload: Upload
    verdict_cpu: float
    cause_cpu: float


def upload_alone(site: Installation, path: Path, student: User) -> Alone:
    upload = Upload(path, student)
    before = site.cpu_of("grader")
    upload.send_and_follow(site)
    both = site.cpu_of("grader") - before
    upload.load_picture(site)
    cause = cause_cpu(site, upload)
    print(f"{path.name:<24} verdict {both - cause:5.2f} s, cause {cause:5.2f} s", flush=True)
    return Alone(upload, max(both - cause, 0), cause)


def cause_cpu(site: Installation, upload: Upload) -> float:
    """Have the cause found once more, by itself: the same processes find verdicts and causes."""
    result = db.session.scalars(sa.select(Result).filter_by(submission_id=upload.id)).one()
    report = Report.model_validate_json(result.report)
    if not report.is_worth_explaining:
        return 0
    result.report = report.model_copy(update={"cause": None}).model_dump_json()
    before = site.cpu_of("grader")
    tasks.explain.enqueue(result.id)
    db.session.commit()
    site.wait_for_jobs()
    return site.cpu_of("grader") - before


def cold_import_cpu() -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for _ in range(3):
        subprocess.run([sys.executable, "-c", "import numpy, scipy.optimize"], check=True)
    return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / 3


def seconds_for_verdicts_alone(uploads: list[Upload], alone: dict[Path, Alone], graders: int) -> float:
    """How long the graders would take over these arrivals, if each verdict took what it did on the idle server."""
    free_at = [0.0] * graders
    for upload in sorted(uploads, key=lambda upload: upload.sent_at):
        idle = alone[upload.path].upload
        heapq.heapreplace(free_at, max(free_at[0], upload.sent_at) + idle.graded_at - idle.sent_at)
    return max(free_at) - min(upload.sent_at for upload in uploads)


def waiting_ratio(site: Installation, uploads: list[Upload]) -> float:
    """The web server's CPU for reports that wait, against fetching each of them every 2 s as release 1.1.0 did."""
    results = db.session.scalars(sa.select(Result.id).where(Result.submission_id.in_(one.id for one in uploads)))
    tasks.locate.enqueue_all({result: {} for result in results}, needs="a version that no worker has")
    db.session.commit()
    phones = {upload.id: Phone(site, upload.student) for upload in uploads}
    before = site.cpu_of("web")
    reports = [phone.follow_report(number) for number, phone in phones.items()]
    all_at_once(next, reports)
    fetching = (site.cpu_of("web") - before) / 2
    before = site.cpu_of("web")
    waiting = [gevent.spawn(next, report) for report in reports]
    gevent.sleep(WAITING_SECONDS + 1)
    polling = (site.cpu_of("web") - before) / (WAITING_SECONDS + 1)
    gevent.killall(waiting)
    print(f"{len(uploads)} waiting reports take {polling:.1%} of a core; fetched every 2 s, {fetching:.1%}")
    return polling / fetching


class Deadline:
    def __init__(self, site: Installation, paths: list[Path], count: int) -> None:
        self.site = site
        self.window = count  # in seconds
        self.paths = paths
        self.uploads = list(map(Upload, itertools.cycle(paths), site.students[:count]))
        self.reader = Phone(site, site.students[0])
        self.figure_seconds: defaultdict[str, list[float]] = defaultdict(list)
        self.ratios: dict[str, tuple[float, float]] = {}  # each with its limit

    def measure_idle(self) -> None:
        site = self.site
        site.wait_for_jobs()
        readers.explore(self.reader, FIRST_SETTING)
        self.idle_explorer = median(readers.explore(self.reader, setting) for setting in IDLE_SETTINGS)
        lesson_id = readers.reworded_copy(site)
        before = site.cpu_of("web", "foreground")
        readers.publish(site, lesson_id)
        site.wait_for_jobs()
        publishing = site.cpu_of("web", "foreground") - before
        self.ratios["CPU to publish a reworded copy / 1.1.0's"] = publishing / FULL_PUBLICATION_SECONDS, 0.1

        # The search for a line follows the cause, and would keep the server from being idle.
        self._allow_search(allowed=False)
        self.alone = {path: upload_alone(site, path, site.students[-1]) for path in self.paths}
        self._allow_search(allowed=True)
        cold = cold_import_cpu()
        wrong = [alone for alone in self.alone.values() if alone.upload.score < 1]
        shares = [alone.cause_cpu / (2 * alone.verdict_cpu + cold) for alone in wrong]
        self.ratios[f"CPU of a cause / (2 verdicts + an import of {cold:.2f} s), median"] = median(shares), 1

    def _allow_search(self, *, allowed: bool) -> None:
        for item in self.site.items.values():
            item.rules.skip_search = not allowed
            item.rules.attempts = 100
        db.session.commit()

    def _send(self, upload: Upload) -> None:
        gevent.sleep(chance.uniform(0, self.window))
        upload.send_and_follow(self.site)
        upload.load_picture(self.site)

    def _read(self, student: User) -> None:
        gevent.sleep(chance.uniform(0, self.window))
        for address, seconds in readers.read_pause(Phone(self.site, student), chance.choice("12345")).items():
            self.figure_seconds[address].append(seconds)

    def _explore(self) -> float:
        times = []
        for setting in RUSH_SETTINGS:
            gevent.sleep(self.window / (len(RUSH_SETTINGS) + 1))
            times.append(readers.explore(self.reader, setting))
        return median(times)

    def measure_rush(self) -> None:
        site = self.site
        publishing = gevent.spawn_later(self.window / 2, readers.publish, site, readers.reworded_copy(site))
        exploring = gevent.spawn(self._explore)
        reading = gevent.spawn(all_at_once, self._read, site.students)
        with gevent.Timeout(PATIENCE_SECONDS):
            all_at_once(self._send, self.uploads)
        reading.get()
        print(f"Publishing took {publishing.get():.1f} s")
        print(f"The explorer took {exploring.get():.1f} s; on the idle server, {self.idle_explorer:.1f} s")
        self.ratios["time of the explorer / idle, median"] = exploring.get() / self.idle_explorer, 3
        self._compare_reports()
        firsts = median(seconds[0] for seconds in self.figure_seconds.values())
        others = median(later for seconds in self.figure_seconds.values() for later in seconds[1:])
        self.ratios["time of a lesson figure for the first phone / the others, median"] = firsts / others, 3

    def _compare_reports(self) -> None:
        uploads = self.uploads
        began = min(upload.sent_at for upload in uploads)
        last_verdict = max(upload.graded_at for upload in uploads) - began
        last_cause = max(upload.explained_at for upload in uploads) - began
        alone = seconds_for_verdicts_alone(uploads, self.alone, len(self.site.children("grader")))
        print(f"Last verdict after {last_verdict:.0f} s, last cause {last_cause:.0f} s; verdicts alone {alone:.0f} s")
        to_verdict = median(upload.graded_at - upload.sent_at for upload in uploads)
        to_cause = median(upload.explained_at - upload.sent_at for upload in uploads if upload.score < 1)
        print(f"From the upload, in the median: verdict {to_verdict:.1f} s, cause {to_cause:.1f} s")
        self.ratios["time until everyone has a cause / the verdicts alone"] = last_cause / alone, 3
        pictures = [(upload.picture_seconds, self.alone[upload.path].upload.picture_seconds) for upload in uploads]
        slowdown = median(rushed / idle for rushed, idle in pictures if rushed and idle)
        self.ratios["time of a report's picture / idle, median"] = slowdown, 3


@click.command(help=__doc__)
@click.option("--uploads", default=60, type=click.IntRange(8, 300), help="How many, at one a second.")
@click.option("--quick", is_flag=True, help="Leave out the two slowest solvers.")
@on_either_database
def main(uploads: int, quick: bool, postgres: Postgres | None) -> None:
    paths = sorted([*SAMPLES.glob("textbook-smo/*.py"), *SAMPLES.glob("broken-procedures/*.py")])
    paths = [path for path in paths if not (quick and path.name in SLOWEST)][:uploads]
    students = math.ceil(PHONES_PER_UPLOAD * uploads)
    with Installation(students, database_url=postgres.url if postgres else None, draw_ahead=True) as site:
        deadline = Deadline(site, paths, uploads)
        deadline.measure_idle()
        stats.reset_all()
        deadline.measure_rush()
        print_latencies()
        conditions = {
            "no request failed, so no image was broken": stats.total.num_failures == 0,
            "no job failed": site.count(Job.failed.is_(True)) == 0,
            "each score is that of the idle server": all(
                upload.score == deadline.alone[upload.path].upload.score for upload in deadline.uploads
            ),
        }
        db.session.execute(sa.delete(Job).filter_by(task=tasks.narrow.name))  # they would change the reports
        deadline.ratios["CPU of waiting reports / 1.1.0's"] = waiting_ratio(site, deadline.uploads), 0.1
        for name, (ratio, limit) in deadline.ratios.items():
            conditions[f"{name}: {ratio:.2f} (at most {limit})"] = ratio <= limit
        verdict(conditions)


if __name__ == "__main__":
    main()
