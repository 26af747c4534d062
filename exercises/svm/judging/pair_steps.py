"""A step that moves two multipliers, and what makes it right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grading.api import State
from reference_impl.arrays import Vector

from .dual import Dual, DualAnswer

# These are shares of the multipliers' scale.
SMALLEST_STEP = 2e-3  # solvers round to a bound, and drop the partner's move, below some such size
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Pair:
    """Two multipliers. A move by t adds t to uᵢ and takes it from uⱼ, where u = s α, and so keeps Σ u."""

    dual: Dual
    alpha: Vector
    i: int
    j: int

    @cached_property
    def slope(self) -> float:
        dual, rows = self.dual, [self.i, self.j]
        first, second = dual.p[rows] - dual.K[rows] @ (dual.signs * self.alpha)
        return float(first - second)

    @cached_property
    def curvature(self) -> float:
        K, i, j = self.dual.K, self.i, self.j
        return max(float(K[i, i] + K[j, j] - 2 * K[i, j]), 1e-12)

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest move that keep both multipliers in the box."""
        signs = {self.i: self.dual.signs[self.i], self.j: -self.dual.signs[self.j]}
        ends = [sorted((-self.alpha[k] * sign, (self.dual.C - self.alpha[k]) * sign)) for k, sign in signs.items()]
        return max(ends[0][0], ends[1][0]), min(ends[0][1], ends[1][1])

    def clipped(self, move: float) -> float:
        return min(max(move, self.limits[0]), self.limits[1])

    @property
    def best_move(self) -> float:
        return self.clipped(self.slope / self.curvature) if abs(self.slope) > 1e-6 else 0.0

    @property
    def gain(self) -> float:
        return self.best_move * (self.slope - self.best_move * self.curvature / 2)

    def moved(self, move: float) -> Vector:
        """Return the two multipliers after a move."""
        rows = [self.i, self.j]
        return np.asarray(self.alpha[rows] + self.dual.signs[rows] * [move, -move])


@dataclass(frozen=True)
class Step:
    """One change of the multipliers, and the writes that made it."""

    dual: Dual
    before: Vector
    after: Vector
    writes: list[State]
    scale: float

    @cached_property
    def changed(self) -> list[int]:
        return [int(k) for k in np.flatnonzero(np.abs(self.after - self.before) > self.tolerance / 10)]

    @property
    def rows(self) -> set[int]:
        return {k % self.dual.rows for k in self.changed}

    @property
    def tolerance(self) -> float:
        return TOLERANCE * self.scale

    @cached_property
    def size(self) -> float:
        return float(np.abs(self.after - self.before).max())

    @property
    def lines(self) -> list[int]:
        return [*(write.line for write in self.writes), self.writes[0].caller]

    @cached_property
    def pair(self) -> Pair | None:
        return Pair(self.dual, self.before, *self.changed) if len(self.changed) == 2 else None

    @property
    def moves(self) -> Vector:
        """The move of the pair that each of its two multipliers made. They are equal if the step keeps Σ u."""
        return np.asarray((self.dual.signs * (self.after - self.before))[self.changed] * [1, -1])

    @cached_property
    def keeps_balance(self) -> bool:
        return bool(abs(self.dual.signs @ (self.after - self.before)) <= SMALLEST_STEP * self.scale / 2)

    @property
    def is_small_lone_move(self) -> bool:
        return len(self.changed) == 1 and self.size < 10 * SMALLEST_STEP * self.scale

    @property
    def began_in_box(self) -> bool:
        return _in_box(self.before, self.dual, self.tolerance)

    @cached_property
    def keeps_box(self) -> bool:
        return _in_box(self.after[self.changed], self.dual, self.tolerance)

    @cached_property
    def gain(self) -> float:
        signs = self.dual.signs
        change = (signs * (self.after - self.before))[self.changed]
        middle = signs * (self.before + self.after) / 2
        return float(change @ (self.dual.p[self.changed] - self.dual.K[self.changed] @ middle))

    @cached_property
    def is_harmful(self) -> bool:
        """Whether it breaks a constraint or lowers the objective, which no inexact step of a right method does."""
        return not (self.keeps_balance and self.keeps_box) or self.gain < -self.tolerance

    @cached_property
    def is_right(self) -> bool:
        """Whether it keeps the constraints, and no pair of the multipliers that it changed could then do better."""
        pairs = (Pair(self.dual, self.after, i, j) for i in self.changed for j in self.changed if i < j)
        allowed = self.tolerance + 1e-3 * self.size
        return not self.is_harmful and all(abs(pair.best_move) <= allowed for pair in pairs)


def _in_box(alpha: Vector, dual: Dual, tolerance: float) -> bool:
    return bool((alpha >= -tolerance).all() and (alpha <= dual.C + tolerance).all())


def best_pair(answer: DualAnswer) -> Pair:
    """Return the pair whose step would gain most, among those that violate the KKT conditions most."""
    is_positive = answer.dual.signs > 0
    can_rise = np.where(is_positive, answer.can_grow, answer.can_shrink)
    can_fall = np.where(is_positive, answer.can_shrink, answer.can_grow)
    rising = np.argsort(np.where(can_rise, -answer.residuals, np.inf))[:3]
    falling = np.argsort(np.where(can_fall, answer.residuals, np.inf))[:3]
    pairs = [Pair(answer.dual, answer.alpha, *sorted((int(i), int(j)))) for i in rising for j in falling if i != j]
    return max(pairs, key=lambda pair: pair.gain)
