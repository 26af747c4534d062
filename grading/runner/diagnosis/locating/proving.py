"""Prove a patch: run it on every graded case, and then on fresh cases in a fresh process."""

from typing import Any

from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.example import timed_out
from grading.runner.diagnosis.locating.patches import Patch, as_edits
from grading.runner.judges.checks import Case, CasesByCheck, Check
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.scoring import draw_all

QUICK_PROOF_SECONDS = 0.7  # for a call
PROOF_SECONDS = 5.0  # for a call

CheckCases = list[tuple[Check[Any], Case]]


class Prover:
    """Runs patches on the graded cases, beginning with those likeliest to refute them."""

    def __init__(self, context: DiagnosisContext) -> None:
        self.too_slow: list[Patch] = []  # ran out of time, and may pass with more
        self._context = context
        self._graded = _flatten(context.cases)
        self._graded.sort(key=lambda pair: pair[1] not in context.failing_cases(pair[0]))

    def first_graded_failure(self, patch: Patch) -> tuple[Check[Any], CaseOutcome] | None:
        return self._first_failure(patch, self._graded, QUICK_PROOF_SECONDS)

    def passes(self, patch: Patch, seconds: float) -> bool:
        """Whether the patch passes every graded and fresh case. The first call gets `seconds`, and later ones more."""
        failed = self._first_failure(patch, self._graded[:1], seconds)
        if not failed:
            failed = self._first_failure(patch, self._graded[1:], min(3 * seconds, PROOF_SECONDS))
        if not failed:
            self._context.session.close()
            fresh = draw_all(list(self._context.cases), self._context.seed + 1)
            return not self._first_failure(patch, _flatten(fresh), PROOF_SECONDS)
        check, outcome = failed
        if not timed_out(outcome):  # this case may refute the next patch too, so it goes first
            self._graded.sort(key=lambda pair: pair != (check, outcome.case))
        elif seconds < PROOF_SECONDS:  # most such patches never end, so a longer proof is put off
            self.too_slow.append(patch)
        return False

    def _first_failure(self, patch: Patch, cases: CheckCases, seconds: float) -> tuple[Check[Any], CaseOutcome] | None:
        runner = self._context.start(seconds, as_edits(patch))
        for check, case in cases:
            outcome = runner.judge(check, case)
            if outcome.failure:
                return check, outcome
        return None


def _flatten(cases: CasesByCheck) -> CheckCases:
    return [(check, case) for check, drawn in cases.items() for case in drawn]
