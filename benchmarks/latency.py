"""From request to stored result on a warm, idle server: a verdict to a cold import, and a Run to a verdict."""

import click

from benchmarks.postgres import Postgres, on_either_database

from benchmarks.clients import Phone  # isort: skip

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from app.domain.content.snapshots import exercise_of
from app.domain.work.submissions.models import Result
from app.features.workbench.run_models import CodeRun
from benchmarks.installation import SOLVER, Installation, verdict

MAX_RUN_RATIO = 2
PLOT = "import matplotlib.pyplot as plt\nalpha, w, b = fit_soft_margin(X, y, C)\nplt.scatter(*X.T, c=alpha)"


class Cost(NamedTuple):
    seconds: float
    cpu: float  # of the web process, the graders and their sandboxes


def measure(site: Installation, send: Callable[[], sa.ColumnElement[bool]]) -> Cost:
    """Make a request, and wait for the row that meets the condition which `send` returns."""
    time.sleep(random.uniform(0.1, 0.2))
    cpu = site.cpu_of("web", "grader")
    started = time.perf_counter()
    is_stored = send()
    while not site.count(is_stored) and time.perf_counter() < started + 60:
        time.sleep(0.004)
    return Cost(time.perf_counter() - started, site.cpu_of("web", "grader") - cpu)


def upload(phone: Phone, source: str) -> sa.ColumnElement[bool]:
    return Result.submission_id == phone.upload(source)


def run(phone: Phone, source: str, call: str) -> sa.ColumnElement[bool]:
    path = f"{phone.site.home}/exercises/{phone.site.items['code', 'soft-margin'].id}/runs"
    fields = {"code": source, "input": "typed" if call else "public", "call": call}
    assert phone.post("run", path, fields, by_script=True).status_code == 200
    return (CodeRun.user_id == phone.user_id) & CodeRun.result.is_not(None)


def typical(costs: list[Cost]) -> Cost:
    """Return the median time and, since the kernel counts it in hundredths of a second, the mean CPU."""
    return Cost(statistics.median(cost.seconds for cost in costs), statistics.mean(cost.cpu for cost in costs))


def cold_import_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import numpy, scipy.optimize"], check=True)
    return time.perf_counter() - started


@click.command(help=__doc__)
@click.option("--rounds", default=30, show_default=True, type=click.IntRange(1, 100))
@on_either_database
def main(postgres: Postgres | None, rounds: int) -> None:
    # With one grader, the first round of each kind warms all that the others use.
    with Installation(4 * (rounds + 1), database_url=postgres.url if postgres else None, MARGEM_GRADERS="1") as site:
        demo = exercise_of(site.items["code", "soft-margin"].snapshot_id).starter["en"].rpartition("# %%")[2]
        kinds = {
            "the checks": (SOLVER, ""),
            "a typed call": (SOLVER, "fit_soft_margin(X, y, C)"),
            "the checks and the starter's demo": (SOLVER + demo, ""),
            "a typed call that plots": (SOLVER, PLOT),
        }
        phones = (Phone(site, student) for student in site.students)
        costs = {}
        for kind, (source, call) in kinds.items():
            verdicts, runs = [], []
            for _ in range(rounds + 1):
                phone = next(phones)
                verdicts.append(measure(site, partial(upload, phone, source)))
                runs.append(measure(site, partial(run, phone, source, call)))
            graded, ran = costs[kind] = typical(verdicts[1:]), typical(runs[1:])
            print(
                f"Run of {kind}: {ran.seconds:.3f} s to a verdict's {graded.seconds:.3f} s, "
                f"ratio {ran.seconds / graded.seconds:.2f}; CPU {ran.cpu:.3f} s to {graded.cpu:.3f} s, "
                f"ratio {ran.cpu / graded.cpu:.2f}; the first took {runs[0].seconds:.2f} s"
            )
        ours = costs["the checks"][0].seconds
        theirs = statistics.median(cold_import_seconds() for _ in range(rounds))
        print(f"Medians: verdict {ours:.3f} s, cold import {theirs:.3f} s; ratio {ours / theirs:.2f}")
        is_clean = CodeRun.result.not_like('%"status":"failed"%') & CodeRun.result.not_like('%"errors":[{%')
        verdict(
            {
                "every upload has full marks": site.count(Result.score == 1) == len(site.students),
                "no Run has an error or a failed check": site.count(is_clean) == len(site.students),
                "the verdict is sooner": ours < theirs,
                **{
                    f"a Run of {kind} takes at most twice a verdict's time": ran.seconds
                    <= MAX_RUN_RATIO * graded.seconds
                    for kind, (graded, ran) in costs.items()
                    if kinds[kind][1] != PLOT  # a verdict draws nothing
                },
            }
        )


if __name__ == "__main__":
    main()
