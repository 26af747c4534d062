"""Make a defence for every right sample, and measure its coverage, its keys on fresh seeds, and blind guessing.

python -m benchmarks.defence [--fresh 3] [--only TEXT] [--show]
"""

import argparse
import csv
import os
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.verdicts import LESSON, ROOT, SAMPLES, labelled_samples, svm_exercise
from grading.reports import Defence, RenderedQuestion, render_defence
from grading.runner import Grader, read_upload, seed_for
from grading.runner.defence.choosing import BUDGET_SECONDS, choose_questions
from grading.text import LANGUAGES

STUDENTS = ROOT / "tests/samples/students"
LEAST_COVERAGE, MOST_ABOVE_CHANCE = 0.9, 0.1
DUAL_EXERCISES = ("hard-margin", "soft-margin", "kernel-svm", "svr")
Guess = Callable[[RenderedQuestion], list[int]]  # the options among which it tosses a coin


def right_samples() -> Iterator[tuple[str, Path]]:
    yield from ((each.exercise, SAMPLES / each.file) for each in labelled_samples() if each.verdict == "right")
    with (STUDENTS / "labels.csv").open(encoding="utf-8", newline="") as labels:
        files = [row["file"] for row in csv.DictReader(labels) if row["right"] == "1"]
    yield from ((file.partition("/")[0], STUDENTS / file) for file in files)


def by_length(extreme: Callable[..., int]) -> Guess:
    return lambda asked: [at for at, each in enumerate(asked.options) if len(each) == extreme(map(len, asked.options))]


def at_place(place: int) -> Guess:
    return lambda asked: [min(place, len(asked.options) - 1)]


GUESSES = {f"option {place + 1}": at_place(place) for place in range(4)}
GUESSES |= {"the longest": by_length(max), "the shortest": by_length(min)}


def above_chance(guess: Guess, questions: list[RenderedQuestion]) -> float:
    return statistics.fmean((each.key in guess(each)) / len(guess(each)) - 1 / len(each.options) for each in questions)


def show(question: RenderedQuestion) -> None:
    print(f"  [{question.kind}] {question.prompt}")
    for place, option in enumerate(question.options):
        print(f"      {'*' if place == question.key else ' '} {option}")
    print(f"      > {question.explanation}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fresh", type=int, default=3, help="seeds on which each key is measured again")
    parser.add_argument("--key", default="benchmark", help="gives each file its seed")
    parser.add_argument("--only", nargs="*", default=[""], help="only the files whose path contains one of these")
    parser.add_argument("--show", action="store_true", help="print the questions")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    worded: dict[str, list[RenderedQuestion]] = defaultdict(list)
    covered: dict[str, list[bool]] = defaultdict(list)
    keys: Counter[bool | None] = Counter()
    seconds = []
    on_method = []
    with Grader() as grader:
        for exercise_id, file in right_samples():
            if not any(text in str(file) for text in options.only):
                continue
            exercise, source = svm_exercise(exercise_id), read_upload(file.name, file.read_bytes())
            seed = seed_for(source, options.key.encode())
            with grader.defence_context(LESSON, exercise, source, seed, BUDGET_SECONDS) as laboratory:
                drafts = choose_questions(laboratory)
                seconds.append(laboratory.spent)
                laboratory.budget = float("inf")
                draws = [laboratory.baseline(seed + 1000 + number) for number in range(options.fresh)]
                held = [[draft.holds(draw) for draw in draws if draft.holds] for draft in drafts]
            keys.update(each for own in held for each in own)
            kinds = [draft.question.kind for draft in drafts]
            covered[exercise_id].append(len(kinds) >= 3 and len(set(kinds)) >= 2)
            if exercise_id in DUAL_EXERCISES:
                on_method.append(2 * sum(draft.holds is None for draft in drafts) >= len(drafts) > 0)
            defence = Defence(questions=[draft.question for draft in drafts])
            for language in LANGUAGES:
                worded[language] += render_defence(defence, exercise, language)
            print(f"{exercise_id}/{file.name}: {seconds[-1]:.1f} s, {' '.join(kinds)}", flush=True)
            for question, own in zip(render_defence(defence, exercise, "en"), held, strict=True):
                if options.show or not all(own):
                    show(question)
                    print(f"      on fresh seeds: {own}")

    everyone = [each for own in covered.values() for each in own]
    print(f"\nThree questions of two kinds: {sum(everyone)} of {len(everyone)}")
    print("  " + ", ".join(f"{name} {sum(own)}/{len(own)}" for name, own in covered.items()))
    print(f"Questions: {len(worded['en'])}, {dict(Counter(each.kind for each in worded['en']))}")
    print(f"On the method: at least half of the questions for {sum(on_method)} of {len(on_method)} dual solvers")
    print(f"Keys on fresh seeds: {keys[True]} held, {keys[False]} did not, {keys[None]} could not be measured")
    print(f"Processor time: median {statistics.median(seconds):.1f} s, most {max(seconds):.1f} s")
    gains = []
    for name, guess in GUESSES.items():
        gains += (both := [above_chance(guess, worded[language]) for language in LANGUAGES])
        points = ", ".join(f"{100 * gain:+.1f} in {tag}" for gain, tag in zip(both, LANGUAGES, strict=True))
        print(f"Always {name}, points above chance: {points}")
    sys.exit(statistics.fmean(everyone) < LEAST_COVERAGE or keys[False] > 0 or max(gains) > MOST_ABOVE_CHANCE)


if __name__ == "__main__":
    main()
