"""How often a wrong solver is told its true cause, and at what cost.

Each folder has an expected.csv with the columns file, exercise, kind, lines and cause. `kind` may list alternatives,
and is `right` for a right solver. `lines` lists those of which a report should cite one.
"""

import csv
import statistics
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from benchmarks.installation import verdict
from benchmarks.verdicts import LESSON, svm_exercise
from grading.reports import Report, render_report, table_as_text
from grading.runner import Grader, read_upload

SAMPLES = Path(__file__).parents[1] / "tests/samples"
LEAST_SHARE = 0.9
TRUE = ("true kind and line", "true kind")


@dataclass(frozen=True)
class Solver:
    path: Path
    exercise: str
    kinds: list[str]
    lines: set[int]

    def outcome(self, report: Report) -> str:
        """Compare a report with what was expected. A cause of another kind counts as false."""
        if self.kinds == ["right"]:
            return "right, passed" if report.score == 1 else "false cause" if report.cause else "right, failed"
        if report.cause is None:
            return "wrong, passed" if report.score == 1 else "no cause"
        if report.cause.kind not in self.kinds:
            return "false cause"
        return TRUE[0] if not self.lines or self.lines & set(report.cause.lines) else TRUE[1]


def solvers_in(folder: Path) -> list[Solver]:
    with (folder / "expected.csv").open(encoding="utf-8", newline="") as file:
        return [
            Solver(folder / row["file"], row["exercise"], row["kind"].split(), set(map(int, row["lines"].split())))
            for row in csv.DictReader(file)
        ]


def cpu_seconds() -> float:
    """Of this process, its fork servers and the children that they have reaped."""
    return sum(sum(member.cpu_times()[:4]) for member in (psutil.Process(), *psutil.Process().children()))


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", default=1, help="Try each solver on seeds 1 to this.")
@click.option("--only", default="", help="Only the solvers whose file or exercise has one of these words.")
@click.option("--words", type=click.Choice(["en", "pt-BR"]), help="Print each cause, in this language.")
def main(folders: tuple[Path, ...], seeds: int, only: str, words: str | None) -> None:
    solvers = [solver for folder in folders or [SAMPLES / "real-faults"] for solver in solvers_in(folder)]
    solvers = [one for one in solvers if any(word in f"{one.path} {one.exercise}" for word in only.split() or [""])]
    outcomes: Counter[str] = Counter()
    costs = []
    cited = []
    with Grader() as grader:
        for solver, seed in ((solver, seed) for solver in solvers for seed in range(1, seeds + 1)):
            exercise = svm_exercise(solver.exercise)
            source = read_upload(solver.path.name, solver.path.read_bytes())
            started = cpu_seconds()
            report = grader.grade(LESSON, exercise, source, seed)
            graded = cpu_seconds()
            report = grader.explain(LESSON, exercise, source, seed, report)
            cost = (graded - started, cpu_seconds() - graded)
            costs += [cost] if report.is_worth_explaining else []
            outcomes[solver.outcome(report)] += 1
            cited += [len(report.cause.lines)] if report.cause else []
            cause = f"{report.cause.kind} {report.cause.message.id} {report.cause.lines}" if report.cause else "-"
            print(f"{solver.outcome(report):18} {solver.path.name} seed {seed}: {cause}", end="")
            print(f" (verdict {cost[0]:.1f} s, diagnosis {cost[1]:.1f} s)", flush=True)
            if words and (rendered := render_report(report, exercise, source, words).cause):
                print(rendered.text, *table_as_text(rendered.table), "", sep="\n")
    print(f"Mean lines cited by a cause: {statistics.fmean(cited or [0]):.2f}")
    _summarise(outcomes, costs, wrong=seeds * sum(solver.kinds != ["right"] for solver in solvers))


def _summarise(outcomes: Counter[str], costs: list[tuple[float, float]], wrong: int) -> None:
    true = sum(outcomes[name] for name in TRUE)
    print(*(f"{count:4} {name}" for name, count in outcomes.most_common()), sep="\n")
    print(f"A cause of the true kind for {true} of {wrong} wrong runs, {outcomes[TRUE[0]]} with a true line")
    if costs:
        verdicts, diagnoses = (statistics.median(seconds) for seconds in zip(*costs, strict=True))
        print(f"Median processor time: {verdicts:.2f} s for the verdict, {diagnoses:.2f} s for the diagnosis")
    verdict(
        {"90 % get a true cause": true >= LEAST_SHARE * wrong, "none gets a false one": not outcomes["false cause"]}
    )


if __name__ == "__main__":
    main()
