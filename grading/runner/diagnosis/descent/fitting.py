"""Explain steps as multiples of a gradient, by solving for the rows and the factors that give them.

The model of a step is −rate × (the gradients of a batch of rows + weight × the batch's share of the penalty's gradient)
+ momentum × the last step. The widest result settles the batch and the rate; each other may have its own ratio to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from grading.runner.diagnosis.descent.methods import Gradients, batch_families, gradients_of
from grading.runner.diagnosis.descent.objectives import Array, Objective
from grading.runner.diagnosis.descent.paths import Steps
from grading.runner.judges.checks import Case

TOLERANCE = 1e-6
NEWTON_TOLERANCE = 1e-4  # its Hessian comes from finite differences
LEAST_SHARE = 0.85  # of the steps, for a model to explain them: a projection or a tie at a kink may spoil a few
SCREENED = 16  # steps, on which most models fail quickly
MAX_FAMILIES = 3  # of batches, that are fitted to all the steps
MIN_STEPS = 5  # for what a single step cannot show


@dataclass(frozen=True)
class Fit:
    """A model that explains most of the steps. Its arrays have an entry for each of `steps`, which it explains."""

    objective: Objective
    steps: Steps
    share: float
    batches: Array  # steps by rows: how often the row is in the batch
    pulling: Array  # steps by rows: 1 where the row's gradient is not zero
    rates: Array
    momenta: Array
    weight: float  # of the penalty; 1 is right
    ratios: dict[str, float | None]  # of each result's rate to `rates`; None where there is no one ratio
    directions: Array  # what the rate multiplies
    is_stale: bool
    is_newton: bool


def fits_of(steps: Steps, objective: Objective, case: Case) -> Iterator[Fit]:
    """Yield each model of this objective that explains most of the steps, plainest first."""
    if steps.is_wide and len(steps.moves) > 2 * SCREENED:
        few = steps.where(np.linspace(0, len(steps.moves) - 1, SCREENED).astype(int))
        if not any(next(_models(few, gradients), None) for gradients in gradients_of(few, objective, case)):
            return
    for gradients in gradients_of(steps, objective, case):
        for batches, has_momentum in _models(steps, gradients):
            fitter = _Fitter(steps, gradients, batches, has_momentum=has_momentum)
            weights = dict.fromkeys([1.0, fitter.penalty_weight() if steps.is_wide else 1.0])
            fits = [fit for weight in weights for sign in (1, -1) if (fit := fitter.fit(weight, sign))]
            yield from fits
            if any(fit.share == 1 for fit in fits):
                break


def _models(steps: Steps, gradients: Gradients) -> Iterator[tuple[Array, bool]]:
    """Yield the families of batches, each without or with momentum, that loosely explain a few of the steps."""
    families = batch_families(steps, gradients)
    if not steps.is_wide:
        yield from zip(families, repeat(False))
        return
    some = np.s_[:: len(steps.moves) // (SCREENED + 1) + 1]
    lead = steps.blocks[steps.widest]
    others = np.stack([gradients.penalty[some, lead], steps.previous[some, lead]], axis=-1)
    losses = np.hstack([batches[some] for batches in families]) @ gradients.rows[some, :, lead]
    ends = np.cumsum([batches.shape[1] for batches in families])
    for has_momentum in (False, True):
        solved = _Solution(steps.moves[some, lead], losses, others[..., : 1 + has_momentum], TOLERANCE)
        shares = [is_exact.any(axis=1).mean() for is_exact in np.hsplit(solved.is_exact, ends[:-1])]
        ranked = sorted(range(len(families)), key=lambda index: -shares[index])[:MAX_FAMILIES]
        yield from ((families[index], has_momentum) for index in ranked if shares[index] >= 0.7)
        if max(shares) == 1:
            return


class _Solution:
    """For each step and batch, the least-squares solution of target = factor × column + others @ coefficients."""

    def __init__(self, targets: Array, columns: Array, others: Array, tolerance: float) -> None:
        inverse = np.linalg.pinv(others, rcond=1e-9).swapaxes(1, 2)
        targets = targets[:, None]
        rest_of_target = targets - targets @ inverse @ others.swapaxes(1, 2)
        rest_of_column = columns - columns @ inverse @ others.swapaxes(1, 2)
        self.factors = _ratio(rest_of_target, rest_of_column)
        self.coefficients = (targets - self.factors[..., None] * columns) @ inverse
        length = _norm(targets)
        self.is_exact = _norm(rest_of_target - self.factors[..., None] * rest_of_column) <= tolerance * length
        self.needs_column = (_norm(rest_of_target) > 1e3 * tolerance * length)[:, 0]


class _Fitter:
    def __init__(self, steps: Steps, gradients: Gradients, batches: Array, *, has_momentum: bool) -> None:
        self._steps = steps
        self._gradients = gradients
        self._has_momentum = has_momentum
        self._lead = steps.blocks[steps.widest]
        self._tolerance = NEWTON_TOLERANCE if gradients.is_newton else TOLERANCE
        self._batches = batches
        self._losses = self._batches @ gradients.rows  # steps by batches by parameters
        self._penalty = gradients.penalty
        self._shares = batches.mean(axis=2)
        self._previous = steps.previous * has_momentum

    def penalty_weight(self) -> float:
        """Return the penalty's weight that most steps show, or 1 if they show none."""
        lead = self._lead
        others = np.stack([self._penalty[:, lead], self._previous[:, lead]], axis=-1)
        solved = _Solution(self._steps.moves[:, lead], self._losses[..., lead], others, self._tolerance)
        shows = solved.is_exact & (solved.needs_column & self._penalty[:, lead].any(axis=1))[:, None]
        weight = _commonest((solved.coefficients[..., 0] / solved.factors / self._shares).round(9), shows)
        return 1.0 if weight is None or abs(weight - 1) < 0.02 else weight * (abs(weight) > 1e-6)

    def fit(self, weight: float, sign: int) -> Fit | None:
        """Return the fit with this weight of the penalty and this sign of the rates, if it explains most steps."""
        steps, lead = self._steps, self._lead
        directions = self._losses + weight * self._shares[..., None] * self._penalty[:, None]
        solved = _Solution(steps.moves[:, lead], -directions[..., lead], self._previous[:, lead, None], self._tolerance)
        # Near the minimum, rounding hides a step's direction.
        counted = solved.needs_column & (_norm(steps.moves) > 1e-6 * _norm(steps.before))
        counted &= self._gradients.is_exact
        is_exact = solved.is_exact & counted[:, None] & (sign * solved.factors > 0)
        if is_exact.any(axis=1).sum() < max(LEAST_SHARE * counted.sum(), MIN_STEPS * self._has_momentum, 1):
            return None
        ratios: dict[str, float | None] = dict.fromkeys(steps.blocks, 1.0)
        own_moves = steps.moves[:, None] - solved.coefficients * self._previous[:, None]
        expected = -solved.factors[..., None] * directions
        for name, block in steps.blocks.items():
            if block == lead:
                continue
            ratio, agrees = self._ratio_of(own_moves[..., block], expected[..., block], is_exact)
            is_believable = steps.is_wide or _is_round(ratio, counted.sum())
            if is_believable and agrees.any(axis=1).sum() >= LEAST_SHARE * counted.sum():
                is_exact, ratios[name] = agrees, ratio
            elif steps.is_wide:
                ratios[name] = None
            else:
                return None
        explained = np.flatnonzero(is_exact.any(axis=1))
        chosen = explained, is_exact[explained].argmax(axis=1)
        if np.count_nonzero(_norm(self._losses[chosen])) < min(len(explained), 3):  # any shrinking fits the penalty
            return None
        # With few parameters, one row's step shows only a sign. Its length counts too if the rate has a schedule.
        rates = np.abs(solved.factors[chosen])
        if not steps.is_wide and not self._batches.all() and (np.diff(rates) > 1e-4 * rates[1:]).any():
            return None
        return Fit(
            objective=self._gradients.objective,
            steps=steps.where(explained),
            share=len(explained) / counted.sum(),
            batches=self._batches[chosen],
            pulling=1.0 * (_norm(self._gradients.rows[explained]) > 0),
            rates=solved.factors[chosen],
            momenta=solved.coefficients[chosen][:, 0],
            weight=weight,
            ratios=ratios,
            directions=directions[chosen],
            is_stale=self._gradients.is_stale,
            is_newton=self._gradients.is_newton,
        )

    def _ratio_of(self, found: Array, wanted: Array, counts: NDArray[np.bool_]) -> tuple[float, NDArray[np.bool_]]:
        """Return the commonest ratio of a result's moves to those at the lead's rate, and where it holds."""
        allowed = 10 * self._tolerance * _norm(self._steps.moves)[:, None]
        ratio = _commonest(_ratio(found, wanted), counts & (_norm(wanted) > 100 * allowed))
        ratio = 1.0 if ratio is None else ratio
        return ratio, counts & (_norm(found - ratio * wanted) <= allowed * max(1, abs(ratio)))


def _is_round(ratio: float, steps: int) -> bool:
    """Whether a ratio of rates looks chosen. With few parameters, any model has some ratio on a straight stretch."""
    if abs(abs(ratio) - 1) < 1e-3:
        return True
    values = (ratio, 1 / ratio) if ratio and steps >= MIN_STEPS else ()
    return any(abs(float(f"{value:.2g}") / value - 1) < 1e-5 for value in values)


def _commonest(values: Array, counts: NDArray[np.bool_]) -> float | None:
    """Return the value that most steps have for some batch, of those where `counts`, or None if there are none."""
    counts = counts & np.isfinite(values)
    rows = np.flatnonzero(counts.any(axis=1))
    tried = {float(f"{value:.9g}") for row in rows[:: len(rows) // 4 + 1] for value in values[row, counts[row]][:8]}

    def support(value: float) -> tuple[int, float]:
        return int((counts & (np.abs(values - value) <= 1e-3 * abs(value) + 1e-6)).any(axis=1).sum()), -abs(value - 1)

    return max(tried, key=support, default=None)


def _ratio(vectors: Array, bases: Array) -> Array:
    """Return the multiple of each base that is nearest to its vector."""
    return np.asarray((vectors * bases).sum(axis=-1) / np.maximum((bases * bases).sum(axis=-1), 1e-300))


def _norm(vectors: Array) -> Array:
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=-1)))
