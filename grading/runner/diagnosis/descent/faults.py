"""Choose the model that explains a run best, and list what is wrong in it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from grading.runner.diagnosis.descent.fitting import MIN_STEPS, Fit, fits_of
from grading.runner.diagnosis.descent.objectives import Objective
from grading.runner.diagnosis.descent.paths import Steps
from grading.runner.judges.checks import Case

WEIGHT = "penalty-weight"
FROZEN = "step-frozen"
ROWS_LEFT_OUT = "step-rows-left-out"
DOUBT = "doubt"  # the steps are not shown to be right, nor wrong
SETTLED_SHARE = 0.92  # of the steps: a reading that explains so many has the right variables, and can be trusted
MIN_CHANCES = 10  # that a row had of being used, on average, before we say that it never is


class Fault(NamedTuple):
    id: str  # of a message or a mistake
    results: tuple[str, ...] = ()  # those that it concerns, if not all


class Reading(NamedTuple):
    case: Case
    fit: Fit
    faults: tuple[Fault, ...]

    @property
    def rank(self) -> tuple[float, float]:
        """Lower for a likelier reading: one that explains more steps, and then with fewer and exacter faults."""
        inexact = sum(ratio is None for ratio in self.fit.ratios.values())
        return inexact / 10 - self.fit.share, len(self.faults) + (Fault(ROWS_LEFT_OUT) in self.faults) / 2


def best_reading(paths: Iterable[Steps], objectives: Sequence[Objective], case: Case) -> Reading | None:
    best = None
    for steps in paths:
        if best and best.rank[0] <= -SETTLED_SHARE and not _same_variables(steps, best.fit.steps):
            continue
        for objective in objectives:
            if best and best.rank <= (-1, len(objective.faults)):
                continue
            for fit in fits_of(steps, objective, case):
                reading = Reading(case, fit, tuple(_faults(fit)))
                best = reading if best is None or reading.rank < best.rank else best
                if best.rank <= (-1, len(objective.faults)):
                    break
    return best


def _same_variables(steps: Steps, other: Steps) -> bool:
    return all(holder.variable is other.holders[name].variable for name, holder in steps.holders.items())


def _faults(fit: Fit) -> Iterator[Fault]:
    yield from map(Fault, fit.objective.faults)
    if fit.is_stale:
        yield Fault("step-stale")
    yield from _faults_in_momentum(fit)
    yield from _faults_of_results(fit)
    in_rows = _fault_in_rows(fit)
    if in_rows:
        yield in_rows
    elif fit.weight == 0:
        is_whole = fit.share == 1 and not fit.steps.is_gradient  # or else something else may apply the penalty
        yield Fault("step-without-penalty" if is_whole else DOUBT)
    elif fit.weight < 0 < fit.rates[0]:
        yield Fault("step-penalty-reversed")
    elif abs(abs(fit.weight) - 1) > 1e-3:
        yield Fault(WEIGHT)


def _faults_in_momentum(fit: Fit) -> Iterator[Fault]:
    """Yield a fault if the earlier gradients never fade: in the step itself, or in a sum that the rate multiplies."""
    follows = np.diff(fit.steps.numbers) == 1
    in_step = fit.momenta[1:][follows]
    in_sum = in_step * (fit.rates[:-1] / fit.rates[1:])[follows]
    if len(in_step) >= MIN_STEPS and (np.allclose(in_step, 1) or np.allclose(in_sum, 1)):
        yield Fault("step-accumulates")
    elif not -1e-6 < np.median(fit.momenta) < 1:
        yield Fault(DOUBT)


def _faults_of_results(fit: Fit) -> Iterator[Fault]:
    """Yield what is wrong with single results: each should move against its own gradient."""
    reversed_results = []
    own_moves = fit.steps.moves - fit.momenta[:, None] * fit.steps.previous
    for name, ratio in fit.ratios.items():
        block = fit.steps.blocks[name]
        slopes = (own_moves[:, block] * fit.directions[:, block]).sum(axis=1)
        uphill = (slopes > 0).sum() / max(np.count_nonzero(fit.directions[:, block].any(axis=1)), MIN_STEPS)
        if ratio == 0:
            yield Fault(FROZEN, (name,))
        elif ratio is not None and ratio * fit.rates[0] < 0:
            if fit.rates[0] < 0 or np.isclose(ratio, -1, rtol=1e-3):
                reversed_results.append(name)
            else:  # more than a sign is wrong, or it has a rate of its own
                yield Fault("step-off", (name,))
        elif ratio is None:
            yield Fault("step-off", (name,)) if uphill > 0.2 and not fit.steps.is_gradient else Fault(DOUBT)
    if reversed_results:
        yield Fault("step-reversed", tuple(reversed_results))


def _fault_in_rows(fit: Fit) -> Fault | None:
    """Return what is wrong with the choice of batches, in which every row should have its turn."""
    batches, pulling = fit.batches, fit.pulling
    size = batches.sum(axis=1).max()
    if batches.all():
        return None
    used = (batches > 0) * pulling
    several = pulling.sum(axis=1) > 1
    for order in (slice(None), slice(None, None, -1)):
        is_at_end = used[:, order].argmax(axis=1) == pulling[:, order].argmax(axis=1)
        if size == 1 and several.sum() >= MIN_CHANCES and (is_at_end & used.any(axis=1))[several].all():
            return Fault("step-one-row")
    chances = pulling.sum(axis=0) * (batches > 0).mean()
    if ((chances >= MIN_CHANCES) & ~used.any(axis=0)).any():
        return Fault(ROWS_LEFT_OUT)
    idle_chances = (1 - pulling).mean(axis=1).sum()
    if size == 1 and fit.objective.penalty and fit.weight and idle_chances >= MIN_CHANCES and used.any(axis=1).all():
        return Fault("step-penalty-skipped")
    return None
