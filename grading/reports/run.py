"""What a Run found, and its rendering. Unlike a report it is kept only briefly, so its fields may change."""

from dataclasses import dataclass, replace

from grading.lessons import Exercise
from grading.reports.messages import render_message
from grading.reports.rendering import RenderedCheck, RenderedReport, line_location, render_report
from grading.reports.report import Message, Report, StoredModel


class StudentPlot(StoredModel):
    """A figure that the student's code drew."""

    png: str  # in base 64; the grader encoded it, from the pixels
    width: int
    height: int


class RunResult(StoredModel):
    report: Report  # of the checks, or the error of a typed call; its score is no grade
    numbers: dict[str, list[Message]] = {}  # what each check that passed measured, by its id
    cases: dict[str, Message] = {}  # the instance of each check, by its id
    returned: list[tuple[str, str]] = []  # the name and a short text of each result
    script: Report | None = None  # the whole file's errors, and its output with a typed call's
    arguments: list[tuple[str, str]] = []  # the name and a short text of each value that a typed call was given
    value: str | None = None  # of a typed call
    plots: list[StudentPlot] = []
    has_more_plots: bool = False


@dataclass(frozen=True)
class RunError:
    message: str
    lines: list[int]  # innermost last
    place: str  # of the innermost, in the student's notebook or file
    is_in_demo: bool  # it came from running the whole file


@dataclass(frozen=True)
class RenderedRun:
    stored: RunResult
    checks: list[RenderedCheck]  # one that passed has its numbers as its message
    errors: list[RunError]
    report: RenderedReport
    script: RenderedReport | None

    @property
    def has_wrong_answer(self) -> bool:
        """Whether a check failed on an answer, and not for want of one."""
        return bool(self.report.symptom and self.stored.returned and not self.report.errors)

    @property
    def was_judged(self) -> bool:
        """Whether any check has more to say than that an error stopped it."""
        report = self.stored.report
        stopped = {"same-cause", *(error.message.id for error in report.errors)}
        return any(check.message is None or check.message.id not in stopped for check in report.checks)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.report.notes + (self.script.notes if self.script else [])))


def render_run(run: RunResult, exercise: Exercise, source: str, language: str) -> RenderedRun:
    """Return the Run in `language`, with each error and each instance described once."""

    def render(*stored: Message) -> str:
        return " ".join(render_message(text, language, exercise.messages) for text in stored)

    report = render_report(run.report, exercise, source, language)
    script = render_report(run.script, exercise, source, language) if run.script else None
    errors: dict[int | str, RunError] = {}
    for part in filter(None, (report, script)):
        for error in part.errors:
            place = render(line_location(source, error.lines[-1])) if error.lines else ""
            key = error.lines[-1] if error.lines else error.message
            errors.setdefault(key, RunError(error.message, error.lines, place, is_in_demo=part is script))
    checks = []
    described = None
    for check in report.checks:
        instance = "" if run.cases[check.id] == described else render(run.cases[check.id])
        described = run.cases[check.id]
        checks.append(replace(check, instance=instance, message=check.message or render(*run.numbers[check.id])))
    return RenderedRun(run, checks, list(errors.values()), report, script)
