"""The part of `benchmarks.verdicts` for the lessons that have no trusted Python.

In tests/samples/course, labels.csv has each file's verdict and cause, in the words of the files' writer. causes.csv
lists, for each wrong file, the ids of the messages that state that cause.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from grading.authoring.mistake_problems import with_wrong_solutions
from grading.lessons import Exercise
from grading.lessons.exercise_files import load_exercise
from grading.reports import render_report
from grading.runner import Grader, read_upload
from grading.text import LANGUAGES

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests/samples/course"
LEAST_TRUE_CAUSES = 0.8


@dataclass(frozen=True)
class CourseSample:
    file: str  # LESSON/EXERCISE/NAME.py
    verdict: str
    cause: str
    true_messages: tuple[str, ...]

    @property
    def source(self) -> str:
        return read_upload(self.file, (SAMPLES / self.file).read_bytes())

    @property
    def folder(self) -> Path:
        """The exercise's."""
        return ROOT / "exercises" / str(Path(self.file).parent).replace("-", "_")


def _rows(table: str) -> list[dict[str, str]]:
    with (SAMPLES / table).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def course_samples() -> list[CourseSample]:
    messages = {row["file"]: tuple(row["messages"].split()) for row in _rows("causes.csv")}
    rows = sorted(_rows("labels.csv"), key=lambda row: row["file"])
    return [CourseSample(row["file"], row["verdict"], row["cause"], messages.get(row["file"], ())) for row in rows]


def _runs(samples: Sequence[CourseSample], seeds: range) -> Iterator[tuple[CourseSample, Exercise, int]]:
    """Yield them draw by draw, as a course meets them, so that each draw is made once."""
    for folder, group in groupby(samples, key=lambda sample: sample.folder):
        exercise, files = load_exercise(folder, LANGUAGES), list(group)
        yield from ((sample, exercise, seed) for seed in seeds for sample in files)


def verdicts_hold(grader: Grader, samples: Sequence[CourseSample], seeds: range) -> bool:
    """Print the files that get another verdict than their label's, and return whether there is none."""
    misjudged = defaultdict(list)
    for sample, exercise, seed in _runs(samples, seeds):
        # Naming a mistake changes no score, and takes most of the time.
        report = grader.grade(sample.folder.parent, with_wrong_solutions(exercise, ()), sample.source, seed)
        if (report.score == 1) != (sample.verdict == "right"):
            misjudged[sample].append(seed)
    for sample, its_seeds in misjudged.items():
        print(f"{sample.file} ({sample.verdict}): another verdict on seeds {its_seeds}")
    for verdict, count in Counter(sample.verdict for sample in samples).items():
        wrongly = sum(sample.verdict == verdict for sample in misjudged)
        print(f"Course files labelled {verdict} with another verdict on some seed: {wrongly} of {count}", flush=True)
    return not misjudged


def causes_hold(grader: Grader, samples: Sequence[CourseSample], seeds: range) -> bool:
    """Print what a wrong file is told where that is not its listed cause, and return whether enough get theirs."""
    outcomes: Counter[str] = Counter()
    for sample, exercise, seed in _runs([sample for sample in samples if sample.verdict == "wrong"], seeds):
        arguments = sample.folder.parent, exercise, sample.source, seed
        report = grader.explain(*arguments, grader.grade(*arguments))
        told = report.cause.message.id if report.cause else ""
        outcomes["true" if told in sample.true_messages else "another" if told else "none"] += 1
        if told not in sample.true_messages:
            cause = render_report(report, exercise, sample.source, "en").cause
            print(f"{sample.file}, seed {seed}: {sample.cause}\n    told {told or 'no cause'}", end="")
            print(f": {cause.text}" if cause else "", flush=True)
    print(f"Causes of {outcomes.total()} wrong course runs: {dict(outcomes)}")
    return outcomes["true"] >= LEAST_TRUE_CAUSES * outcomes.total()
