"""Prove why a dual solver fails: by its steps, by how its loop ends, or by its recipe for b."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from grading.api import Audit, Finding, message

from .bias_audit import BiasAudit, Reader
from .pair_audit import PairAudit

# A pair method that breaks a constraint does so in a step. Any other named mistake makes it solve another problem.
STEP_MISTAKES = {"box-ignored", "equality-ignored"}
CRASHES = {"exception", "not-numbers", "not-finite", "no-result"}


def audit_dual(audit: Audit, read: Reader) -> Iterator[Finding]:
    """Yield the findings, each with the run on its case to step through."""
    pairs = PairAudit(audit)
    audit.offer_trace(pairs.trace)
    for finding in _findings(audit, pairs, read):
        yield replace(finding, trace=finding.trace or partial(pairs.trace, finding.case))


def _findings(audit: Audit, pairs: PairAudit, read: Reader) -> Iterator[Finding]:
    """Yield findings on the multipliers first if they fail, and else on b first."""
    mistakes = {mistake for mistake in audit.mistakes if not mistake.startswith(("bias-", "decision-", "loss-"))}
    is_alpha_wrong = bool({"feasible", "optimal"} & set(audit.failed))
    if is_alpha_wrong and mistakes <= STEP_MISTAKES:
        yield from pairs.findings()
    has_crashed = bool(CRASHES & set(audit.failed.values()))
    if not mistakes and "weights" not in audit.failed and ("bias" in audit.failed or has_crashed):
        for finding in BiasAudit(audit, read).findings():
            if has_crashed or not (is_alpha_wrong and audit.limiting_lines):
                yield finding
        if not is_alpha_wrong:
            yield from pairs.findings()
    if not is_alpha_wrong and not mistakes and "bias" in audit.failed:
        for mistake in (mistake for mistake in audit.mistakes if mistake.startswith("bias-")):
            yield Finding("bias", message(f"mistake:{mistake}"), audit.record(audit.small_cases[0]).lines_of("b"))
