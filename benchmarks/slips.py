"""How often the cause and each search cite the line of a one-line slip, and at what cost."""

import csv
import statistics
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import click

from app.domain.content.catalog import installed_lessons
from benchmarks.causes import cpu_seconds
from benchmarks.installation import verdict
from grading.runner import Grader

SAMPLES = Path(__file__).parents[1] / "tests/samples"
LEAST_SHARE, MOST_SECONDS = 0.8, 10
STEPS = {"explain": "The cause", "narrow": "The search in its lines", "locate": "With the search on request"}


@cache
def _grader() -> Grader:
    return Grader()


class Search(NamedTuple):
    lines: list[int]
    seconds: float


def search(slip: dict[str, str]) -> dict[str, Search] | None:
    """What the cause, the narrowed search and the full one each cite, or None where the draw misses the slip."""
    lesson, lines = installed_lessons()["svm"], (SAMPLES / "submissions" / slip["sample"]).read_text().split("\n")
    exercise = next(each for each in lesson.exercises if each.id == slip["sample"].partition("/")[0])
    lines[int(slip["line"]) - 1] = slip["text"]
    what = lesson.folder, exercise, "\n".join(lines), 1
    report = _grader().grade(*what)
    if report.score == 1:
        return None
    found = {}
    for step in STEPS:
        before = cpu_seconds()
        if not report.suspect_lines:  # a student who has been shown a line is offered no search
            report = getattr(_grader(), step)(*what, report)
        cited = report.cause.lines if step == "explain" and report.cause else report.suspect_lines
        found[step] = Search(cited or [], cpu_seconds() - before)
    return found


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(["held-out", "development"]), default="held-out")
@click.option("--only", default="", help="Only the samples whose path has one of these words.")
def main(name: str, only: str) -> None:
    with (SAMPLES / "slips" / f"{name}.csv").open(encoding="utf-8") as file:
        slips = [slip for slip in csv.DictReader(file) if any(word in slip["sample"] for word in only.split() or [""])]
    hits: Counter[str] = Counter()
    times = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        for slip, result in zip(slips, pool.map(search, slips), strict=True):
            for step, (lines, seconds) in (result or {}).items():
                hits[step] += int(slip["line"]) in lines
                times[step].append(seconds)
                print(f"{slip['sample']}:{slip['line']} {step} {lines} {seconds:.1f} s", flush=True)
    count = len(times["locate"])
    medians = {step: statistics.median(seconds) for step, seconds in times.items()}
    for step, title in STEPS.items():
        print(f"{title}: the true line for {hits[step]} of {count}, median {medians[step]:.1f} s")
    verdict(
        {
            "80 % are found": hits["locate"] >= LEAST_SHARE * count,
            "the full search's median is under 10 s": medians["locate"] < MOST_SECONDS,
        }
    )


if __name__ == "__main__":
    main()
