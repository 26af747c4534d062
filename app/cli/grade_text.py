"""Word a report, and the questions on a passing file, for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

import click

from grading.reports import (
    RenderedCause,
    RenderedQuestion,
    RenderedReport,
    condense,
    message,
    render_message,
    table_as_text,
)

MARKS = {"passed": "✓", "failed": "✗", "skipped": "–"}
INDENT = " " * 6


def report_text(name: str, score: float, report: RenderedReport, source: str, language: str) -> Iterator[str]:
    """Yield the lines that show the report on the file called `name`."""

    def say(message_id: str, **values: object) -> str:
        return render_message(message(message_id, **values), language)

    report = condense(report, language)
    yield click.style(f"{name}: {score:.0%}", bold=True) + (f" {say('cli-free')}" if report.free else "")
    if report.free:
        yield f"  {report.free}"
    if report.cause:
        yield from _cause_text(report.cause, source)
        yield from (INDENT + say("cli-pause", pause=pause) for pause in report.cause.pauses)
    if report.symptom:
        yield f"  {report.symptom.message} {report.symptom.detail}".rstrip()
    if report.adapter:
        yield textwrap.indent(report.adapter, INDENT)
    for error in report.errors:
        yield f"  {name}:{error.lines[-1] if error.lines else 1}: {error.message or say('cli-stopped-here')}"
    yield from ("  " + say("cli-suspect", place=place) for place in report.suspects.values())
    for mistake in report.mistakes:
        yield "  " + say("cli-to-check" if report.cause else "cli-likely-mistake", title=mistake.title)
        yield INDENT + f"{mistake.advice} {say('cli-pause', pause=mistake.pause) if mistake.pause else ''}".strip()
    for seen in report.observations:
        place = f"{name}:{','.join(map(str, seen.lines))}: " if seen.lines else ""
        yield f"  {place}{seen.message} {seen.detail}".rstrip()
    if report.example:
        yield f"  {say('cli-example')} {report.example.result.message}".rstrip()
        yield textwrap.indent(report.example.result.code, INDENT)
    for check in report.checks:
        wording = "cli-earns" if check.earned and check.status != "passed" else "cli-worth"
        worth = say(wording, earned=round(100 * check.earned), percent=round(100 * check.share))
        yield f"  {MARKS[check.status]} {check.title} ({worth})"
        yield from (INDENT + text for text in (check.message, check.instance) if text)
    yield from (f"  {note}" for note in report.notes)
    for skip in report.skipped:
        wording = "cli-line-not-run" if skip.first_line == skip.last_line else "cli-not-run"
        yield "  " + say(wording, first=skip.first_line, last=skip.last_line, reason=skip.reason)
    if report.output:
        yield f"  {say('cli-output')} {report.output_note}"
        yield textwrap.indent(report.output.rstrip(), INDENT)


def _cause_text(cause: RenderedCause, source: str) -> Iterator[str]:
    yield "  " + click.style(cause.title, bold=True)
    yield from (INDENT + text for text in (cause.result.message, *cause.details))
    lines = source.split("\n")
    yield from (f"{INDENT}{number:3} | {lines[number - 1]}" for number in sorted(cause.lines))
    yield from (INDENT + row for row in table_as_text(cause.table))


def questions_text(questions: Sequence[RenderedQuestion]) -> Iterator[str]:
    for number, question in enumerate(questions, 1):
        yield f"  {number}. {question.prompt}"
        for index, option in enumerate(question.options):
            yield f"{INDENT}{MARKS['passed'] if index == question.key else '·'} {option}"
