"""Choose the diagnosis that suits the judge which rejected a function."""

from collections.abc import Iterator, Sequence

from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.built_in.gradients import gradient_findings
from grading.runner.diagnosis.built_in.minima import MinimumDiagnosis
from grading.runner.diagnosis.built_in.orders import order_findings
from grading.runner.diagnosis.built_in.relations import describe_relations, pairs_of
from grading.runner.diagnosis.built_in.samples import Sample, collect_samples
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.problems import cited_lines, formula_lines
from grading.runner.judges.built_in.equals import EqualsJudge
from grading.runner.judges.built_in.gradient import GradientJudge
from grading.runner.judges.built_in.minimises import MinimisesJudge
from grading.runner.judges.built_in.satisfies import SatisfiesJudge
from grading.runner.judges.comparing import agree

_JUDGES = (EqualsJudge, GradientJudge, MinimisesJudge, SatisfiesJudge)
SAME = 1e-6  # the tolerance for being the solution's result, where a judge's own is about something else


def rearranged_results(context: DiagnosisContext) -> Iterator[Finding]:
    """Yield a finding if a result's wrong shape is due to a transpose or to the order, and nothing else."""
    if context.lead_failure_id == "wrong-shape" and isinstance(context.lead.owner, _JUDGES):
        samples = collect_samples(context)
        yield from order_findings(context.lead.owner, samples)
        findings = _related_to_solution(context, samples)
        yield from (finding for finding in findings if finding.message.id == "result-transposed")


def built_in_findings(context: DiagnosisContext) -> Iterator[Finding]:
    """Yield the causes that need no knowledge of the exercise. A mistake that its author named comes before them."""
    judge = context.lead.owner
    if not isinstance(judge, _JUDGES):
        if context.lead_failure_id == "not-close" and not context.report.mistakes:  # from a lesson's `expect_close`
            yield from _related_to_solution(context, collect_samples(context))
        return
    samples = [] if context.lead_failure_id == "out-of-time" else collect_samples(context)
    minimum = MinimumDiagnosis(judge, samples, context) if isinstance(judge, MinimisesJudge) else None
    if minimum:
        yield from minimum.findings()
    if context.report.mistakes or not samples:
        return
    yield from order_findings(judge, samples)
    if isinstance(judge, GradientJudge):
        yield from gradient_findings(judge, samples, Audit(context, context.lead))
    yield from _related_to_solution(context, samples)
    if minimum:
        yield from minimum.wrong_part()


def _related_to_solution(context: DiagnosisContext, samples: Sequence[Sample]) -> Iterator[Finding]:
    """Where other results than the solution's are right, a relation is a cause only if it explains every difference."""
    judge = context.lead.owner
    is_unique = not isinstance(judge, MinimisesJudge | SatisfiesJudge)
    tolerance = judge.settings.tolerance if isinstance(judge, EqualsJudge) else SAME
    pairs = pairs_of(samples)
    differing = {path: each for path, each in pairs.items() if not all(agree(*pair[1:], tolerance) for pair in each)}
    texts, explains_all = describe_relations(differing)
    if not (is_unique or explains_all):
        texts = [text for text in texts if text.id == "result-always-zero"]
    if texts:
        names = {path[0] for path in differing}
        audit = Audit(context, context.lead)
        is_partial = names < {path[0] for path in pairs}
        lines = (cited_lines(audit, names) if is_partial else formula_lines(audit)) if explains_all else []
        yield Finding("problem", texts[0], lines, texts[1:])
