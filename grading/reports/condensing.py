"""Shorten a rendered report for a person to read. Programs get the whole report."""

import re
from dataclasses import replace

from grading.reports.messages import render_message
from grading.reports.rendering import RenderedCheck, RenderedObservation, RenderedReport
from grading.reports.report import message

MIN_WORDS = 4  # a shorter piece may be a part of a sentence that an abbreviation cut
_SENTENCE_END = re.compile(r"(?<=[.?!]) ")


def condense(report: RenderedReport, language: str) -> RenderedReport:
    """Return the report with each sentence only where it is first read, and without what its cause supersedes."""
    said: set[str] = set()

    def once(text: str) -> str:
        fresh = [sentence for sentence in _SENTENCE_END.split(text) if sentence not in said]
        said.update(sentence for sentence in fresh if len(sentence.split()) >= MIN_WORDS)
        return " ".join(fresh)

    def observation_once(observation: RenderedObservation) -> RenderedObservation:
        return replace(observation, message=once(observation.message), detail=once(observation.detail))

    def result_once(result: RenderedCheck, otherwise: str = "") -> RenderedCheck:
        if result.status != "failed":
            return result
        return replace(result, message=once(result.message) or otherwise, instance=once(result.instance))

    if report.free:  # it says the cause already
        once(report.free)
        report = replace(report, cause=None, symptom=None)
    cause = report.cause
    if cause:
        once(cause.result.message)
        report = replace(report, cause=replace(cause, details=list(filter(None, map(once, cause.details)))))
        explained = [error for error in report.errors if cause.kind == "error" and set(error.lines) & set(cause.lines)]
        report = replace(report, symptom=None, errors=[error for error in report.errors if error not in explained])
    mistakes = [mistake for mistake in report.mistakes if not (cause and mistake.advice in cause.text)]
    example = report.example
    return replace(
        report,
        symptom=observation_once(report.symptom) if report.symptom else None,
        errors=[replace(error, message=once(error.message)) for error in report.errors],
        mistakes=[replace(mistake, advice=once(mistake.advice)) for mistake in mistakes],
        observations=[observation_once(observation) for observation in report.observations],
        example=example and replace(example, result=result_once(example.result)),
        checks=[result_once(check, render_message(message("said-above"), language)) for check in report.checks],
    )
