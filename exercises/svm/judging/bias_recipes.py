"""Identify how a solver gets b from its own multipliers: from which rows, what each gives, and how they are joined."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from reference_impl.arrays import Vector

from .dual import DualAnswer

Indices = NDArray[np.intp]

MATCH = 1e-3
LEAST_EVIDENCE = 3  # instances
THRESHOLDS = (1e-5, 1e-6, 1e-7, 1e-8, 1e-4, 1e-3, 1e-9, 1e-10, 1e-12, 0, 1e-2)


def _scores(answer: DualAnswer) -> Vector:
    return answer.dual.p - answer.residuals


def _tube(answer: DualAnswer) -> Vector:
    return (answer.dual.epsilon or 0) * answer.dual.signs


def _from_free_only(answer: DualAnswer) -> Vector:
    return DualAnswer(answer.dual, answer.alpha * answer.free, 0).residuals


# What each row gives as b, by the id of the message that says what is wrong with that. The right one is first.
VALUES: dict[str, Callable[[DualAnswer], Vector]] = {
    "": lambda answer: answer.residuals,
    "bias-negated": lambda answer: -answer.residuals,
    "bias-no-epsilon": lambda answer: answer.residuals + _tube(answer),
    "bias-epsilon-reversed": lambda answer: answer.residuals + 2 * _tube(answer),
    "bias-epsilon-subtracted": lambda answer: answer.residuals + _tube(answer) - (answer.dual.epsilon or 0),
    "bias-epsilon-added": lambda answer: answer.residuals + _tube(answer) + (answer.dual.epsilon or 0),
    "bias-score-added": lambda answer: answer.dual.p + _scores(answer),
    "bias-no-target": lambda answer: -_scores(answer),
    "bias-one-margin": lambda answer: 1 - _scores(answer),
    "bias-times-label": lambda answer: answer.dual.signs * answer.residuals,
    "bias-score-unsigned": lambda answer: answer.dual.p - answer.dual.K @ answer.alpha,
    "bias-score-partial": _from_free_only,
}

# Of the chosen multipliers, given in the order of their rows, those that count.
PICKS: dict[str, Callable[[Indices, DualAnswer], Indices]] = {
    "mean": lambda chosen, _: chosen,
    "first": lambda chosen, _: chosen[:1],
    "last": lambda chosen, _: chosen[-1:],
    "largest": lambda chosen, answer: chosen[[answer.alpha[chosen].argmax()]],
    "median": lambda chosen, _: chosen,
    "sum": lambda chosen, _: chosen,
}


@dataclass(frozen=True)
class Recipe:
    rows: str  # "free", "support" or "all"
    floor: float  # a multiplier counts if it is above this
    gap: float  # and, for "free", if it is this far below C
    is_relative: bool  # both are shares of C
    pick: str = "mean"
    value: str = ""

    def used(self, answer: DualAnswer) -> Indices:
        """Return the indices of the multipliers whose rows give b."""
        unit = answer.scale if self.is_relative else 1
        is_chosen = (answer.alpha > self.floor * unit) | (self.rows == "all")
        if self.rows == "free":
            is_chosen &= answer.alpha < answer.dual.C - self.gap * unit
        chosen = np.flatnonzero(is_chosen)
        chosen = chosen[np.argsort(chosen % answer.dual.rows, kind="stable")]
        return PICKS[self.pick](chosen, answer) if chosen.size else chosen

    def gives(self, answer: DualAnswer) -> bool:
        """Whether the recipe gives the answer's b. Where it has no row to use, it says nothing, and so may."""
        values = VALUES[self.value](answer)[self.used(answer)]
        if not values.size:
            return True
        b = np.median(values) if self.pick == "median" else values.sum() / (1 if self.pick == "sum" else values.size)
        return bool(abs(b - answer.b) <= MATCH)


def find_recipe(answers: list[DualAnswer], wrong: list[DualAnswer]) -> Recipe | None:
    """Return the simplest recipe that gives every answer's b, and that makes at least two of the wrong ones."""
    telling = sorted(wrong, key=lambda answer: not answer.free.any())
    seen = set()
    for rows, pick in product(_row_rules(), PICKS):
        uses = [replace(rows, pick=pick).used(answer) for answer in answers]
        key = (pick, tuple(used.tobytes() for used in uses))
        if key in seen or sum(used.size > 0 for used in uses) < LEAST_EVIDENCE:
            continue
        seen.add(key)
        for recipe in (replace(rows, pick=pick, value=value) for value in VALUES):
            if all(map(recipe.gives, telling + answers)) and sum(recipe.used(one).size > 0 for one in wrong) >= 2:
                return recipe
    return None


def _row_rules() -> Iterator[Recipe]:
    yield Recipe("all", 0, 0, False)
    for threshold, is_relative in product(THRESHOLDS, (False, True)):
        yield Recipe("support", threshold, 0, is_relative)
    for threshold, is_relative in product(THRESHOLDS, (False, True)):
        yield Recipe("free", threshold, threshold, is_relative)
        yield Recipe("free", threshold, 0, is_relative)
