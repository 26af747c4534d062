"""Describe what is wrong with a dual solver's numbers, whatever its method."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.api import Failure

from .dual import DualAnswer

KKT_TOLERANCE = 0.1


def symptoms(answers: list[DualAnswer], columns: list[int]) -> Iterator[Failure]:
    """Yield symptoms, most informative first. `columns` is each instance's width, or 0 if the solver gets only K."""
    rows = [np.flatnonzero(_by_row(answer) > 1e-6 * answer.scale) for answer in answers]
    if not any(used.size for used in rows):
        yield Failure("alpha-all-zero")
    if all(np.ptp(answer.alpha) == 0 for answer in answers):
        yield Failure("alpha-all-equal", value=answers[0].alpha[0])
    if all(0 <= used.max(initial=0) < width for used, width in zip(rows, columns, strict=True)):
        yield Failure("alpha-zero-past-d", rows=len(answers[-1].alpha), columns=columns[-1])
    if all(len({*answer.dual.signs[answer.alpha > 1e-6 * answer.scale]}) == 1 for answer in answers):
        yield Failure("alpha-one-sided")
    offsets = [answer.balance / answer.dual.signs.sum() for answer in answers if answer.dual.signs.sum()]
    if len(offsets) > 2 and abs(offsets[0]) > 1e-4 and np.allclose(offsets, offsets[0], rtol=1e-3):
        yield Failure("balance-of-a-constant", value=offsets[0])
    wrong = next((answer for answer in answers if not (answer.is_feasible and answer.is_optimal)), None)
    if wrong and wrong.is_feasible and np.isfinite(wrong.b):
        yield from _kkt_violations(wrong)


def _by_row(answer: DualAnswer) -> NDArray[Any]:
    alpha: NDArray[Any] = np.abs(answer.alpha).reshape(1 if answer.dual.epsilon is None else 2, -1).sum(axis=0)
    return alpha


def _kkt_violations(answer: DualAnswer) -> Iterator[Failure]:
    """Yield the KKT violations: multipliers below C that should grow, and those above 0 that should shrink."""
    gradient = answer.dual.signs * (answer.residuals - answer.b)
    rows = len(_by_row(answer))
    # In regression a row has two multipliers, and counts once, by the worse of them.
    too_low = np.where(answer.can_grow, gradient, 0).reshape(-1, rows).max(axis=0)
    too_high = np.where(answer.can_shrink, -gradient, 0).reshape(-1, rows).max(axis=0)
    too_low, too_high = too_low * (too_low >= too_high), too_high * (too_high > too_low)
    low = int((too_low > KKT_TOLERANCE).sum())
    high = int((too_high > KKT_TOLERANCE).sum())
    worst = np.maximum(too_low, too_high)
    if low or high:
        one_sided = "kkt-too-low" if low else "kkt-too-high"
        kind = "kkt-both" if low and high else one_sided
        yield Failure(kind, low=low, high=high, rows=rows, row=int(worst.argmax()), worst=worst.max())
