"""Judge a sigmoid by its likelihood, never by A and B, and name what went wrong."""

from functools import cached_property

import numpy as np

from reference_impl import fit_sigmoid, probability
from reference_impl.arrays import Vector
from reference_impl.platt import negative_log_likelihood, sigmoid_targets

from ..judging.dual import OBJECTIVE_TOLERANCE


class Likelihood:
    def __init__(self, scores: Vector, y: Vector) -> None:
        self.scores, self.y = scores, y

    @cached_property
    def _minima(self) -> list[tuple[Vector, float]]:
        """Both kinds of target, each with its least loss."""
        minima = []
        for smooth in (False, True):
            targets = sigmoid_targets(self.y, smooth)
            best = fit_sigmoid(self.scores, self.y, smooth=smooth)
            minima.append((targets, negative_log_likelihood(self.scores, targets, *best)))
        return minima

    def nearest(self, A: float, B: float) -> tuple[float, float]:
        """Return the loss and its minimum, under the targets that suit this answer better."""
        losses = [(negative_log_likelihood(self.scores, targets, A, B), best) for targets, best in self._minima]
        return min(losses, key=lambda pair: pair[0] / pair[1])

    def gap(self, A: float, B: float) -> float:
        found, best = self.nearest(A, B)
        return found / best - 1

    def fits_signed_targets(self, A: float, B: float) -> bool:
        """With −1 as a target the loss has no minimum: descent runs off, overconfident and too ready to say −1."""
        right = fit_sigmoid(self.scores, self.y)
        found, at_right = (negative_log_likelihood(self.scores, self.y, *pair) for pair in ((A, B), right))
        return found < at_right and bool(probability(self.scores, A, B).mean() < np.mean(self.y > 0) - 0.02)


def name_mistakes(likelihoods: list[Likelihood], answers: list[tuple[float, float]]) -> list[str]:
    fits = list(zip(likelihoods, answers, strict=True))

    def mostly(facts: list[bool]) -> bool:
        return facts.count(False) <= 1

    if len(set(answers)) == 1:
        return []
    if mostly([A > 0 and each.gap(-A, -B) < each.gap(0, 0) / 2 for each, (A, B) in fits]):
        return ["sigmoid-sign"]
    if mostly([each.gap(B, A) <= OBJECTIVE_TOLERANCE < each.gap(A, B) for each, (A, B) in fits]):
        return ["parameters-swapped"]
    if mostly([each.fits_signed_targets(A, B) for each, (A, B) in fits]):
        return ["targets-not-binary"]
    if all(B == 0 for _, B in answers):
        return ["offset-missing"]
    if all(A < 0 and each.gap(A, B) < each.gap(0, 0) for each, (A, B) in fits):
        return ["not-converged"]
    return []
