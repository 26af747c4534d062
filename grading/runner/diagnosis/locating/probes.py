"""Choose the small cases on which edits are screened, and run a patch on one in a few milliseconds."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.early_stopping import scale_constants
from grading.runner.diagnosis.example import timed_out
from grading.runner.diagnosis.locating.patches import Patch, as_edits
from grading.runner.diagnosis.locating.proving import Prover
from grading.runner.execution.failures import Failure
from grading.runner.execution.session import Edit
from grading.runner.judges.checks import Case, Check

SCREENING_SECONDS = 0.012  # for a call; a slower solver is screened with its iteration limits lowered


class Probe(NamedTuple):
    """A case, usually tiny, with the checks that screen edits on it."""

    case: Case
    checks: list[Check[Any]]


@dataclass(frozen=True)
class ProbeResult:
    losses: list[float]  # by check: 0 if it passes, and up to 1
    has_answer: bool
    seconds: float

    @property
    def loss(self) -> float:
        return sum(self.losses) + (0 if self.has_answer else 1)


class ProbeRunner:
    """Runs probes, with the code's iteration limits lowered where it is too slow."""

    def __init__(self, context: DiagnosisContext, prover: Prover) -> None:
        self.graded_seconds = 0.0  # an estimate, for one call on a graded case
        self._context = context
        self._prover = prover
        self._lowered_limits: list[Edit] = []
        self._probe_seconds = 1.0

    def run(self, probe: Probe, patch: Patch, watch: str = "", seconds: float = 0) -> ProbeResult:
        runner = self._context.start(seconds or self._probe_seconds, [*self._lowered_limits, *as_edits(patch)], watch)
        losses = [1.0] * len(probe.checks)
        for index, check in enumerate(probe.checks):
            outcome = runner.judge(check, probe.case)
            losses[index] = _loss(outcome.failure)
            if timed_out(outcome) and not watch:
                break
        calls = runner.session.log
        has_answer = not any(call.failure for call in calls)
        return ProbeResult(losses, has_answer, max((call.facts.seconds for call in calls), default=0))

    def choose(self, base: Patch, seconds: float) -> list[Probe]:
        """Return up to three failing probes, then up to two passing ones. If no small case fails, use a graded one."""
        context = self._context
        self._lowered_limits = []
        lead = context.lead
        graded_case = next(iter(context.failing_cases(lead)))
        if base:
            failed = self._prover.first_graded_failure(base)
            if not failed:
                return []
            lead, outcome = failed
            graded_case = outcome.case
        small_cases = context.small_cases(lead)
        checks = self._related_checks(lead, graded_case)
        failing: dict[float, list[Probe]] = defaultdict(list)  # by loss
        passing = []
        deadline = context.spent + seconds
        for case in small_cases:
            probe = Probe(case, checks)
            result = self.run(probe, base, seconds=min(0.5, seconds / 2))
            if result.losses[checks.index(lead)]:
                failing[result.loss].append(probe)
            elif not result.loss:
                passing.append(probe)
            if sum(map(len, failing.values())) >= 4 or context.spent > deadline:
                break
        worst = [probe for loss in sorted(failing, reverse=True) for probe in failing[loss]]
        return (worst[:3] or [Probe(graded_case, checks)]) + passing[:2]

    def _related_checks(self, lead: Check[Any], case: Case) -> list[Check[Any]]:
        """Return the checks that call the same functions as `lead` on the same cases: they show what an edit breaks."""
        runner = self._context.start(0.002)  # only the names of the calls are needed
        siblings = [check for check in self._context.cases if check.cases == lead.cases]
        called = {check: {call.function for call in runner.judge(check, case).calls} for check in siblings}
        return [check for check in siblings if called[check] == called[lead]]

    def calibrate(self, probe: Probe, base: Patch) -> None:
        """Lower the code's iteration limits until a probe is quick, and set the time that a probe may take."""
        result = self.run(probe, base, seconds=0.1)
        self.graded_seconds = 10 * result.seconds if result.has_answer else 0.5
        for factor in (1 / 4, 1 / 16, 1 / 64, 1 / 256, 1 / 2048):
            if result.has_answer and result.seconds <= SCREENING_SECONDS:
                break
            if not result.has_answer and result.seconds < 0.09:  # a crash cannot be timed, so just cap the limits
                constants = self._context.stopping_constants
                self._lowered_limits = [(constant.node, "600") for constant in constants if constant.value > 600]
                break
            self._lowered_limits = list(scale_constants(self._context, factor, 1, min_limit=40))
            result = self.run(probe, base, seconds=0.1)
        self._probe_seconds = min(max(3 * result.seconds, SCREENING_SECONDS), 0.25) if result.has_answer else 0.03


def _loss(failure: Failure | None) -> float:
    if failure is None:
        return 0.0
    return 1.0 if failure.shortfall is None else failure.shortfall / (failure.shortfall + 0.3)
