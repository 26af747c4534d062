"""Grade every labelled solver on many seeds, and count the verdicts and named mistakes that agree.

python -m benchmarks.verdicts [--seeds 40] [--cause-seeds 3] [--only TEXT ...]
"""

import argparse
import csv
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.course_verdicts import causes_hold, course_samples, verdicts_hold
from grading.lessons import Exercise
from grading.lessons.exercise_files import load_exercise
from grading.reports import Report
from grading.runner import Grader, read_upload
from grading.text import LANGUAGES

ROOT = Path(__file__).parents[1]
LESSON = ROOT / "exercises/svm"
SAMPLES = ROOT / "tests/samples/submissions"


@dataclass(frozen=True)
class Sample:
    exercise: str
    file: str
    verdict: str
    mistake: str | None = None  # empty where a file has none that the grader is meant to know; None if not labelled
    edit: tuple[str, str] = ("", "")

    @property
    def source(self) -> str:
        return read_upload(self.file, (SAMPLES / self.file).read_bytes()).replace(*self.edit)

    def verdict_agrees(self, report: Report) -> bool:
        return (report.score == 1 and not report.mistakes) if self.verdict == "right" else report.score < 1


STOPPED_AT_40_STEPS = Sample("soft-margin", "../../../benchmarks/solver.py", "wrong", edit=("200_000", "40"))


def _rows(table: str) -> list[dict[str, str]]:
    with (SAMPLES / table).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def labelled_samples() -> list[Sample]:
    """The submissions whose mistake is labelled."""
    return [Sample(row["exercise"], row["file"], row["verdict"], row["mistake"]) for row in _rows("labels.csv")]


def other_samples() -> Iterator[Sample]:
    """The solvers that are labelled only as right or wrong."""
    for row in _rows("../students/labels.csv"):
        verdict = "right" if row["right"] == "1" else "wrong"
        yield Sample(row["file"].partition("/")[0], f"../students/{row['file']}", verdict)
    for folder in ("broken-procedures", "real-faults", "unseen/development", "unseen/second", "unseen/third"):
        for row in _rows(f"../{folder}/expected.csv"):
            verdict = "right" if row["kind"] == "right" or row["file"] == "float_of_array.py" else "wrong"
            yield Sample(row.get("exercise", "soft-margin"), f"../{folder}/{row['file']}", verdict)
    yield STOPPED_AT_40_STEPS


def svm_exercise(exercise_id: str) -> Exercise:
    return load_exercise(LESSON / exercise_id.replace("-", "_"), LANGUAGES)


def reports_by_seed(grader: Grader, sample: Sample, seeds: range) -> dict[int, Report]:
    exercise = svm_exercise(sample.exercise)
    reports = {}
    for seed in seeds:
        report = grader.grade(LESSON, exercise, sample.source, seed)
        # As on the site. Only this step can find that a solver stops early, rightly or wrongly.
        if sample.mistake is not None and not report.mistakes:
            report = grader.explain(LESSON, exercise, sample.source, seed, report)
        reports[seed] = report
    return reports


def svm_verdicts_hold(grader: Grader, samples: Sequence[Sample], seeds: range) -> bool:
    misjudged: Counter[str] = Counter()
    varying = 0
    names: list[bool] = []
    for sample in samples:
        reports = reports_by_seed(grader, sample, seeds)
        label = f"{sample.file.lstrip('./')} ({sample.verdict})"
        if other_verdict := [seed for seed in seeds if not sample.verdict_agrees(reports[seed])]:
            misjudged[sample.verdict] += 1
            print(f"{label}: {'fails' if sample.verdict == 'right' else 'full marks'} on seeds {other_verdict}")
        if len(scores := Counter(report.score for report in reports.values())) > 1:
            varying += 1
            print(f"{label}: scores {dict(scores)}")
        firsts = [next(iter(report.mistakes), "") for report in reports.values()]
        names += [first == sample.mistake for first in firsts if sample.mistake]
        if sample.mistake is not None and set(firsts) != {sample.mistake}:
            print(f"{label}: labelled {sample.mistake!r}, named {dict(Counter(firsts))}")
    counts = Counter(sample.verdict for sample in samples)
    print(f"Right files that fail on some seed: {misjudged['right']} of {counts['right']}")
    print(f"Wrong files with full marks on some seed: {misjudged['wrong']} of {counts['wrong']}")
    print(f"Files whose score varies by seed: {varying} of {len(samples)}")
    print(f"Labelled mistake named first: {sum(names)} of {len(names)}")
    return not misjudged and sum(names) >= 0.95 * len(names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--cause-seeds", type=int, default=3, help="how many of them to diagnose course files on")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[""], help="only the files whose path contains one of these")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    samples = [each for each in (*labelled_samples(), *other_samples()) if any(t in each.file for t in options.only)]
    course = [each for each in course_samples() if any(text in f"course/{each.file}" for text in options.only)]
    held = []
    with Grader() as grader:
        if samples:
            held.append(svm_verdicts_hold(grader, samples, seeds))
        if course:
            held += [verdicts_hold(grader, course, seeds), causes_hold(grader, course, seeds[: options.cause_seeds])]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
