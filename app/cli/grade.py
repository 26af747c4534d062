"""`margem grade`: judge files in the sandbox, with no database."""

import json
import os
import queue
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import click

from app.cli.grade_text import questions_text, report_text
from app.core.startup import starting_up
from app.domain.content.catalog import OPTIONAL_FOLDERS, installed_exercises
from grading.lessons import Exercise
from grading.reports import Defence, render_defence, render_report
from grading.runner import (
    DEFAULT_SEED,
    MAX_NOTEBOOK_BYTES,
    Grader,
    GraderFault,
    SandboxUnavailable,
    UploadRefused,
    read_upload,
)
from grading.text import LANGUAGES


@click.command()
@click.argument("exercise_id", metavar="EXERCISE")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each file.")
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=DEFAULT_SEED, help="Draw the instances from this.")
@click.option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), default="en", show_default=True)
@click.option("--locate", is_flag=True, help="Search for the faulty line, for up to 30 s of processor time a file.")
@click.option("--defence", is_flag=True, help="Add questions on the lines of each file that passes, with their keys.")
@click.option("--unsafe-no-sandbox", is_flag=True, help="Run the files with all your rights. Only for code you trust.")
def grade(
    exercise_id: str,
    files: tuple[str, ...],
    as_json: bool,
    seed: int,
    lang: str,
    locate: bool,
    defence: bool,
    unsafe_no_sandbox: bool,
) -> None:
    """Grade scripts, notebooks or zips. EXERCISE is an id such as kernel-svm, or LESSON/ID."""
    job = GradingRun(*_find_exercise(exercise_id), seed, lang, locate, defence)
    faults = 0
    for result in job.grade_all(files, unconfined=unsafe_no_sandbox):
        faults += result.fields["score"] is None
        click.echo(json.dumps(result.fields) if as_json else "\n".join(result.text) + "\n")
    if faults:
        raise click.ClickException(f"{faults} of {len(files)} files could not be graded.")


class GradedFile(NamedTuple):
    fields: dict[str, Any]  # for JSON
    text: Iterable[str]  # for a terminal; its lines are written only if they are read


@dataclass(frozen=True)
class GradingRun:
    """The exercise and the options of one run of the command."""

    lesson_folder: Path
    exercise: Exercise
    seed: int
    language: str
    locate: bool
    defence: bool

    def grade_all(self, files: tuple[str, ...], *, unconfined: bool) -> Iterator[GradedFile]:
        """Yield the results in order. Threads are enough: the work is in the sandboxed processes."""
        count = min(len(files), len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1)
        idle: queue.SimpleQueue[Grader] = queue.SimpleQueue()

        def grade_one(file: str) -> GradedFile:
            grader = idle.get()
            try:
                return self._grade(grader, file)
            finally:
                idle.put(grader)

        with ExitStack() as stack:
            graders = [stack.enter_context(Grader(unconfined)) for _ in range(count)]
            pool = ThreadPoolExecutor(count)
            stack.callback(pool.shutdown, cancel_futures=True)
            map_all = pool.map if count > 1 else map
            try:
                with starting_up():
                    list(map_all(Grader.verify, graders))
            except SandboxUnavailable as error:
                raise click.ClickException(f"Nothing was graded: {error.reason}. Try `margem doctor`.") from error
            for grader in graders:
                idle.put(grader)
            yield from map_all(grade_one, files)

    def _grade(self, grader: Grader, file: str) -> GradedFile:
        name = click.format_filename(file)
        ungraded: dict[str, Any] = {"file": file, "checks": [], "mistakes": []}
        if self.locate:
            ungraded |= {"cause": None, "suspect_lines": []}
        if self.defence:
            ungraded["questions"] = []
        try:
            with Path(file).open("rb") as stream:
                source = read_upload(file, stream.read(MAX_NOTEBOOK_BYTES + 1))
            submission = self.lesson_folder, self.exercise, source, self.seed
            report = grader.explain(*submission, grader.grade(*submission))
            if self.locate:
                report = grader.locate(*submission, report)
            asked = grader.defence(*submission) if self.defence and report.score == 1 else Defence()
        except UploadRefused as refusal:
            reason = refusal.text(self.language)
            return GradedFile(ungraded | {"score": 0.0, "refused": reason}, [f"{name}: {reason}"])
        except (GraderFault, OSError) as fault:
            return GradedFile(ungraded | {"score": None, "fault": str(fault)}, [f"{name}: {fault}"])
        worded = render_report(report, self.exercise, source, self.language)
        example = worded.example
        located = {
            "cause": worded.cause and worded.cause.summary(),
            "suspect_lines": list(worded.suspects),
            "suspect_places": list(worded.suspects.values()),
        }
        checks = [
            {"id": check.id, "passed": check.status == "passed"}
            | {key: getattr(check, key) for key in ("status", "share", "title", "message", "instance")}
            for check in worded.checks
        ]
        worded_questions = render_defence(asked, self.exercise, self.language)
        questions = [
            {key: getattr(question, key) for key in ("kind", "prompt", "lines", "options", "key")}
            for question in worded_questions
        ]
        fields = {
            "file": file,
            "score": report.score,
            "seed": self.seed,
            "checks": checks,
            "mistakes": report.mistakes,
            "advice": [asdict(mistake) for mistake in worded.mistakes],
            "errors": [asdict(error) for error in worded.errors],
            "skipped": [asdict(skipped) for skipped in worded.skipped],
            "output": worded.output,
            "output_note": worded.output_note,
            "notes": worded.notes,
            "free": worded.free,
            "adapter": worded.adapter,
            "symptom": worded.symptom and asdict(worded.symptom),
            "example": example and {"message": example.result.message, "code": example.result.code},
            "observations": [asdict(observation) for observation in worded.observations],
            **(located if self.locate else {}),
            **({"questions": questions} if self.defence else {}),
        }
        text = report_text(name, report.score, worded, source, self.language)
        return GradedFile(fields, chain(text, questions_text(worded_questions)))


def _normalised(name: str) -> str:
    return name.lower().replace("_", "-")


def _find_exercise(name: str) -> tuple[Path, Exercise]:
    known = installed_exercises()
    wanted = _normalised(name)
    matches = [full for full in known if wanted in (_normalised(full), _normalised(full).partition("/")[2])]
    matches = [full for full in matches if known[full][0] not in OPTIONAL_FOLDERS] or matches
    if len(matches) != 1:
        problem = "is in several lessons" if matches else "is not an exercise"
        raise click.BadParameter(f"{name} {problem}. Choose from {', '.join(matches or known)}.", param_hint="EXERCISE")
    folder, read = known[matches[0]]
    return folder, read()
