"""How often the search finds the line of a one-line slip, and at what cost."""

import csv
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import click

from app.domain.content.catalog import installed_lessons
from benchmarks.causes import cpu_seconds
from benchmarks.installation import verdict
from grading.runner import Grader

SAMPLES = Path(__file__).parents[1] / "tests/samples"
LEAST_SHARE, MOST_SECONDS = 0.8, 10


@cache
def _grader() -> Grader:
    return Grader()


def search(slip: dict[str, str]) -> tuple[list[int], float] | None:
    """The suspect lines and the search's processor time, or None where this draw does not catch the slip."""
    lesson, lines = installed_lessons()["svm"], (SAMPLES / "submissions" / slip["sample"]).read_text().split("\n")
    exercise = next(each for each in lesson.exercises if each.id == slip["sample"].partition("/")[0])
    lines[int(slip["line"]) - 1] = slip["text"]
    what = lesson.folder, exercise, "\n".join(lines), 1
    report = _grader().explain(*what, _grader().grade(*what))
    before = cpu_seconds()
    return None if report.score == 1 else (_grader().locate(*what, report).suspect_lines or [], cpu_seconds() - before)


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(["held-out", "development"]), default="held-out")
@click.option("--only", default="", help="Only the samples whose path has one of these words.")
def main(name: str, only: str) -> None:
    with (SAMPLES / "slips" / f"{name}.csv").open(encoding="utf-8") as file:
        slips = [slip for slip in csv.DictReader(file) if any(word in slip["sample"] for word in only.split() or [""])]
    found, times = [], []
    with ProcessPoolExecutor() as pool:
        for slip, result in zip(slips, pool.map(search, slips), strict=True):
            if result:
                found.append(int(slip["line"]) in result[0])
                times.append(result[1])
                word = "found " if found[-1] else "MISSED"
                print(f"{word} {slip['sample']}:{slip['line']} {result[0]} {result[1]:.1f} s", flush=True)
    share, median = statistics.mean(found), statistics.median(times)
    print(f"The true line is listed for {sum(found)} of {len(found)} ({share:.0%}), in a median of {median:.1f} s")
    verdict({"80 % are found": share >= LEAST_SHARE, "the median is under 10 s": median < MOST_SECONDS})


if __name__ == "__main__":
    main()
