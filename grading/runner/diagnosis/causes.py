"""Choose the one cause with which a report leads."""

from collections.abc import Callable, Iterable, Iterator

from grading.reports import message
from grading.reports.messages import built_in_templates
from grading.reports.packing import pack
from grading.reports.report import Cause, StoredPicture, StoredTable
from grading.runner.diagnosis import early_stopping
from grading.runner.diagnosis.audit import MAX_CITED, Audit, Finding
from grading.runner.diagnosis.built_in.findings import built_in_findings, rearranged_results
from grading.runner.diagnosis.built_in.models import model_findings
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.errors import find_error
from grading.runner.diagnosis.problems import named_problem, unnamed_problem
from grading.runner.judges.report_builder import ReportBuilder

MAX_LISTED = 10
ENDLESS_WRITES = 200_000


def find_cause(context: DiagnosisContext, builder: ReportBuilder) -> Cause | None:
    """Return the first cause that one of `FINDERS` proves. Its instance goes to `builder`, its trace to `context`."""
    finding = next((finding for find in FINDERS for finding in find(context)), None)
    if finding is None:
        return None
    context.trace = finding.trace or context.trace
    instance = builder.store_instance(finding.case) if finding.case else None
    picture = finding.picture if instance is not None else None
    cited = _distinct(finding.lines) if len(_distinct(finding.lines)) <= MAX_CITED else []
    listed = sorted(_distinct([*finding.lines, *finding.computed_on])[:MAX_LISTED])
    is_wider = len(listed) > max(len(cited), 1)
    return Cause(
        kind=finding.kind,
        message=finding.message,
        details=[*finding.details, *[message(f"computed-on:{finding.kind}", lines=listed)] * is_wider],
        lines=sorted(cited),
        computed_on=listed if is_wider else [],
        table=StoredTable(headings=list(finding.headings), rows=list(map(list, finding.rows)))
        if finding.rows
        else None,
        instance=instance,
        picture=StoredPicture(name=picture.name, arrays=pack(picture.values)) if picture else None,
    )


def _distinct(lines: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(filter(None, lines)))


def mistakes_beside(cause: Cause, context: DiagnosisContext) -> list[str]:
    """Return the report's named mistakes, now that its cause is known."""
    # A lesson's own finding names the mistake itself, where it has proved that more effort helps.
    is_built_in = cause.message.id in built_in_templates()
    is_early = cause.kind == "stop" and is_built_in and early_stopping.MISTAKE in context.exercise.mistakes
    ids = [text.id.partition(":") for text in (cause.message, *cause.details)]
    # A wrong solution's results may be near those of code that only stops early.
    matched = [] if cause.kind == "stop" and context.lead.distance else context.report.mistakes
    named = [*matched, *(name for prefix, _, name in ids if prefix == "mistake")]
    return list(dict.fromkeys(named)) or ([early_stopping.MISTAKE] if is_early else [])


def _audited(context: DiagnosisContext) -> Iterator[Finding]:
    """Run each of the lesson's audits once, for the first failed check that has it. The lead check comes first."""
    done = []
    for check in dict.fromkeys([context.lead, *context.cases]):
        if check.audit and check.audit not in done and context.failing_cases(check):
            done.append(check.audit)
            yield from check.audit(Audit(context, check))


def _endless_loop(context: DiagnosisContext) -> Iterator[Finding]:
    if context.lead_failure_id != "out-of-time":
        return
    audit = Audit(context, context.lead)
    for loop in audit.record(audit.failing_cases()[0], ENDLESS_WRITES).loops.values():
        if loop.is_endless:
            yield Finding("loop", message("cause-endless", loop=loop.line), loop.ending, computed_on=loop.rule)


def _early_stop(context: DiagnosisContext) -> Iterator[Finding]:
    if early_stopping.may_stop_early(context) and (lines := Audit(context, context.lead).limiting_lines):
        yield Finding("stop", message("more-effort-helps"), lines)


FINDERS: tuple[Callable[[DiagnosisContext], Iterator[Finding]], ...] = (
    _audited,
    rearranged_results,
    find_error,
    _endless_loop,
    built_in_findings,
    model_findings,
    named_problem,
    _early_stop,
    unnamed_problem,
)
