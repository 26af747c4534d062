"""The cause of an exception or an unusable result: the line where it shows, and the lines that set it up."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, StrictStr, TypeAdapter, ValidationError

from grading.reports import message
from grading.reports.report import Message
from grading.runner.diagnosis.audit import Finding
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.execution.calls import Call
from grading.runner.execution.failures import Failure
from grading.runner.execution.replies import Line
from grading.runner.judges.checks import Case
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.report_builder import describe_case

QUICK_SECONDS = 0.2
SLOW_SECONDS = 3
MAX_CLUES = 4
SMALL_CASES = 3  # tried before the full-size case that is known to fail
ABOUT_ONE_RESULT = ("not-finite", "not-numbers", "not-one-number", "ragged", "wrong-shape")
ABOUT_ALL_RESULTS = ("misordered", "no-result", "wrong-count", "wrong-keys")
# These make an upload free when every function meets one. Here another function ran.
SELF_EXPLAINING = ("global-failed", "global-in-main", "no-threads", "not-allowed", "other-version", "stub-used")

Snippet = Annotated[StrictStr, Field(max_length=80)]


class Operand(NamedTuple):
    text: Snippet
    form: Literal["array", "list", "plain", "type"]
    shown: Snippet | FiniteFloat


class Clue(BaseModel):
    trait: Literal["none", "empty", "unmatched", "zero", "shape", "idle", "unset", "rebound", "imported"]
    name: Snippet
    lines: Annotated[list[Line], Field(min_length=1, max_length=4)]
    shape: Snippet = ""

    @property
    def sentence(self) -> Message:
        return message(f"error-{self.trait}", name=self.name, lines=self.lines, shape=self.shape)


class Site(BaseModel):
    """What the sandbox says of the operation that raised, or that made a result. It has no line if it knows none."""

    line: Line | None = None
    spoiled: Snippet = ""  # the result that a NaN from here had reached when the call raised or was stopped
    operands: Annotated[list[Operand], Field(max_length=4)] = []
    clues: Annotated[list[Clue], Field(max_length=20)] = []


_SITES = TypeAdapter(Annotated[list[Site], Field(max_length=20)])


def find_error(context: DiagnosisContext) -> Iterator[Finding]:
    """Yield the cause of an exception, of a result that cannot be judged, or of a NaN that keeps a loop going."""
    symptom = context.report.symptom
    if symptom and context.lead_failure_id in SELF_EXPLAINING:
        yield Finding("error", symptom.message, symptom.lines[-1:])
    if context.lead_failure_id not in ("exception", "out-of-time", *ABOUT_ONE_RESULT, *ABOUT_ALL_RESULTS):
        return
    # Small cases give numbers that are easier to read, but they must fail on the same line.
    raised_at = [error.lines[-1:] for error in context.report.errors] or [[]]
    graded = next(iter(context.failing_cases(context.lead)))
    trials = [(graded, QUICK_SECONDS)]
    if context.lead_failure_id != "out-of-time":
        small = [(case, QUICK_SECONDS) for case in context.small_cases(context.lead)[:SMALL_CASES]]
        trials = [*small, *trials, (graded, SLOW_SECONDS)]
    for case, seconds in trials:
        outcome = context.start(seconds, watch="origins").judge(context.lead, case)
        if not (failure := outcome.failure):
            continue
        site = _site_of(outcome, failure)
        if site.line and site.spoiled and case is graded:
            yield _finding([message("error-not-finite", line=site.line, name=site.spoiled, value="nan")], site, case)
            return
        if outcome.failure_id == context.lead_failure_id != "out-of-time" and list(failure.lines[-1:]) in raised_at:
            if site.line and not site.spoiled:
                yield _finding(_opening(failure, site.line), site, case)
                return
            if case is graded:
                break
    if context.lead_failure_id == "exception" and context.report.errors:
        error = context.report.errors[-1]
        yield Finding("error", _raised(error.message, error.lines[-1]), error.lines[-1:])


def _finding(opening: list[Message], site: Site, case: Case) -> Finding:
    clues = site.clues[:MAX_CLUES]
    # The shape that the line itself makes is in the table.
    details = [*opening[1:], *(clue.sentence for clue in clues if clue.trait != "shape" or clue.lines != [site.line])]
    lines = [site.line or 0, *(line for clue in clues for line in clue.lines)]
    operands = site.operands if all(clue.trait == "shape" for clue in clues) else []
    return Finding(
        "error",
        opening[0],
        lines=list(dict.fromkeys(lines))[:MAX_CLUES],
        computed_on=lines,
        details=[*details, describe_case(case)] if operands else details,
        headings=[message("error-operand", line=site.line), message("error-held")],
        rows=[
            [message("held-plain", shown=text), message(f"held-{form}", shown=shown)] for text, form, shown in operands
        ],
    )


def _site_of(outcome: CaseOutcome, failure: Failure) -> Site:
    """Return the site of the failure. A check ends at the call that fails, so that is its last."""
    try:
        sites = _SITES.validate_python(outcome.calls[-1].facts.sites)
    except (ValidationError, IndexError):
        return Site()
    index = _index_of_result(outcome.calls[-1], failure, len(sites))
    if index is None or not sites:
        return Site()
    return Site(line=sites[index].line) if failure.message.id in ABOUT_ALL_RESULTS else sites[index]


def _index_of_result(call: Call, failure: Failure, count: int) -> int | None:
    if failure.message.id not in ABOUT_ONE_RESULT:
        return 0
    names = call.result_names or (failure.message.values.get("name"),)
    name = failure.message.values.get("name")
    return names.index(name) if name in names and len(names) == count else None


def _opening(failure: Failure, line: int) -> list[Message]:
    values = failure.message.values
    if failure.message.id == "exception":
        return [_raised(failure.message, line)]
    if failure.message.id == "not-finite":
        return [message("error-not-finite", line=line, name=values["name"], value=values["value"])]
    return [message("error-returned", line=line), failure.message]


def _raised(exception: Message, line: int) -> Message:
    return message("error-raised", line=line, error=exception.values.get("error", ""))
