"""Shorten a rendered report for a person to read. Programs get the whole report."""

import re
from dataclasses import replace

from grading.reports.messages import render_message
from grading.reports.rendering import RenderedCause, RenderedCheck, RenderedObservation, RenderedReport
from grading.reports.report import message

_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!\.\w\.) ")  # not after an abbreviation such as "e.g."


def condense(report: RenderedReport, language: str) -> RenderedReport:
    """Return the report with each sentence only where it is first read, and without what its cause supersedes."""
    if report.free:  # it says the cause already
        report = replace(report, cause=None, symptom=None)
    elif report.cause:
        report = _led_by(report.cause, report)
    said = _sentences(report.free) | _sentences(report.cause.text if report.cause else "")

    def once(text: str) -> str:
        """Drop a text that says nothing new. Else keep its opening sentence, on which the others depend."""
        first, *others = sentences = _SENTENCE_END.split(text)
        fresh = [] if said.issuperset(sentences) else [first, *(other for other in others if other not in said)]
        said.update(sentences)
        return " ".join(fresh)

    def observation_once(observation: RenderedObservation) -> RenderedObservation:
        return replace(observation, message=once(observation.message), detail=once(observation.detail))

    def result_once(result: RenderedCheck) -> RenderedCheck:
        return replace(result, message=once(result.message), instance=once(result.instance))

    def check_once(check: RenderedCheck) -> RenderedCheck:
        check = result_once(check)
        is_unexplained = check.status == "failed" and not check.message
        return (
            replace(check, message=once(render_message(message("said-above"), language))) if is_unexplained else check
        )

    example = report.example
    return replace(
        report,
        symptom=observation_once(report.symptom) if report.symptom else None,
        errors=[replace(error, message=once(error.message)) for error in report.errors],
        mistakes=[replace(mistake, advice=once(mistake.advice)) for mistake in report.mistakes],
        observations=[observation_once(observation) for observation in report.observations],
        checks=[check_once(check) for check in report.checks],
        example=example and replace(example, result=result_once(example.result)),
    )


def _led_by(cause: RenderedCause, report: RenderedReport) -> RenderedReport:
    """Drop the symptom, and the errors and mistakes that the cause describes. It takes over the mistakes' pauses."""
    described = [mistake for mistake in report.mistakes if _sentences(mistake.advice) & _sentences(cause.text)]
    pauses = [*cause.pauses, *(mistake.pause for mistake in described if mistake.pause)]
    return replace(
        report,
        cause=replace(cause, pauses=list(dict.fromkeys(pauses))),
        symptom=None,
        errors=[error for error in report.errors if cause.kind != "error" or not set(error.lines) & set(cause.lines)],
        mistakes=[mistake for mistake in report.mistakes if mistake not in described],
    )


def _sentences(text: str) -> set[str]:
    return set(_SENTENCE_END.split(text))
