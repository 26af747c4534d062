"""The one dual problem behind the classifiers and the regression, and an answer to it.

With a sign s for each multiplier and u = s α, it is: maximise p·u − ½ uᵀKu, with Σ u = 0 and 0 ≤ α ≤ C.
A classifier has s = p = y. Regression stacks α on α*, with s = (1, −1) and p = (y − ε, y + ε).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reference_impl.arrays import Matrix, Vector
from reference_impl.smo import smo

FEASIBILITY_TOLERANCE = 1e-3
OBJECTIVE_TOLERANCE = 0.02
BIAS_TOLERANCE = 0.1
LEAST_HARD_MARGIN = 0.9
CERTIFIED_GAP = 0.005


@dataclass(frozen=True, eq=False)
class Dual:
    """An instance of the dual problem."""

    K: Matrix
    p: Vector
    signs: Vector
    C: float
    epsilon: float | None = None  # None for a classifier

    @classmethod
    def of_classifier(cls, K: Matrix, y: Vector, C: float) -> Self:
        return cls(K, y, y, C)

    @classmethod
    def of_regression(cls, K: Matrix, y: Vector, C: float, epsilon: float) -> Self:
        signs = np.repeat([1.0, -1.0], len(y))
        return cls(np.tile(K, (2, 2)), np.tile(y, 2) - epsilon * signs, signs, C, epsilon)

    @cached_property
    def solution(self) -> "DualAnswer":
        lower = np.where(self.signs > 0, 0.0, -self.C)
        upper = np.where(self.signs > 0, self.C, 0.0)
        start = self._warm_start()
        moved, b = smo(self.K, self.p - self.K @ start, lower - start, upper - start, tol=1e-4)
        return DualAnswer(self, np.abs(start + moved), b)

    def _warm_start(self) -> Vector:
        """Return a u that is near optimal for a small C: α = C on the smaller class, and on as many rows near it."""
        u = np.zeros(len(self.p))
        if self.epsilon is not None or self.is_hard:
            return u
        is_rare = self.signs == (1 if self.signs.sum() < 0 else -1)
        nearness = np.where(is_rare, np.inf, self.K @ is_rare)
        chosen = np.argsort(-nearness)[: 2 * np.count_nonzero(is_rare)]
        u[chosen] = self.C * self.signs[chosen]
        return u if u @ self.K @ u <= self.p @ u else np.zeros(len(u))  # the optimum has ‖w‖² ≤ Σα

    @property
    def rows(self) -> int:
        return len(self.p) // (1 if self.epsilon is None else 2)

    def name_of(self, multiplier: int) -> str:
        return f"α{'*' if multiplier >= self.rows else ''}[{multiplier % self.rows}]"

    @property
    def is_hard(self) -> bool:
        return bool(np.isinf(self.C))


class DualAnswer:
    """Multipliers and a bias, right or wrong, and what follows from them."""

    def __init__(self, dual: Dual, alpha: Vector, b: float) -> None:
        self.dual = dual
        self.alpha = alpha
        self.b = b
        u = dual.signs * alpha
        scores = dual.K @ u
        self.norm_squared = float(u @ scores)  # ‖w‖²
        self.objective = float(dual.p @ u) - self.norm_squared / 2
        self.balance = float(u.sum())
        self.total = float(np.abs(alpha).sum())
        self.scale = float(np.abs(alpha).max()) if dual.is_hard else dual.C
        self.residuals: Vector = dual.p - scores  # the b that would put each row on its margin

    @cached_property
    def in_box(self) -> bool:
        allowed = FEASIBILITY_TOLERANCE * self.scale
        return bool(self.alpha.min() >= -allowed and self.alpha.max() <= self.dual.C + allowed)

    def is_balanced(self, tolerance: float = FEASIBILITY_TOLERANCE) -> bool:
        return abs(self.balance) <= tolerance * self.total

    @property
    def is_feasible(self) -> bool:
        return self.in_box and self.is_balanced()

    @property
    def can_shrink(self) -> NDArray[np.bool_]:
        return self.alpha > 1e-3 * self.scale

    @property
    def can_grow(self) -> NDArray[np.bool_]:
        return self.alpha < self.dual.C - 1e-3 * self.scale

    @property
    def free(self) -> NDArray[Any]:
        return self.can_shrink & self.can_grow

    @cached_property
    def violation(self) -> float:
        """By how much the KKT conditions' lower bound on b exceeds their upper bound. At the optimum it does not."""
        at_least, at_most = self.bias_bounds(self.can_grow, self.can_shrink)
        return at_least - at_most

    def bias_bounds(self, can_grow: NDArray[np.bool_], can_shrink: NDArray[np.bool_]) -> tuple[float, float]:
        """Return the KKT conditions' lower and upper bound on b, where these multipliers have room to move."""
        is_positive = self.dual.signs > 0
        at_least = self.residuals[np.where(is_positive, can_grow, can_shrink)].max(initial=-np.inf)
        at_most = self.residuals[np.where(is_positive, can_shrink, can_grow)].min(initial=np.inf)
        return float(at_least), float(at_most)

    @cached_property
    def optimum(self) -> float:
        """The optimal objective. A small duality gap proves an answer right, and saves solving the problem."""
        if self.is_feasible and abs(self.primal - self.objective) <= CERTIFIED_GAP * self.objective < np.inf:
            return self.primal
        return self.dual.solution.objective

    @property
    def share_of_optimum(self) -> float:
        return self.objective / self.optimum

    @property
    def is_optimal(self) -> bool:
        return abs(self.share_of_optimum - 1) <= OBJECTIVE_TOLERANCE

    @cached_property
    def best_biases(self) -> tuple[float, float]:
        """The interval of b that is best for these multipliers."""
        signs = self.dual.signs
        if self.dual.is_hard:
            middle = float(self.residuals[signs > 0].max() + self.residuals[signs < 0].min()) / 2
            return middle, middle
        # The loss falls in b with slope −(number of positive signs), and each residual that b passes adds one.
        turn = int((signs > 0).sum())
        low, high = np.sort(self.residuals)[turn - 1 : turn + 1]
        return float(low), float(high)

    @cached_property
    def primal(self) -> float:
        """The primal objective that these multipliers give with the best b: an upper bound on the optimum."""
        if not self.dual.is_hard:
            return self.norm_squared / 2 + self.least_loss
        margin = self.least_margin(self.best_biases[0])
        return self.norm_squared / 2 / margin / margin if margin > 0 else np.inf

    def least_margin(self, b: float) -> float:
        """Return the least y·f(x) over the rows, with this b."""
        return float(1 - (self.dual.signs * (self.residuals - b)).max())

    @cached_property
    def least_loss(self) -> float:
        return self.loss(self.best_biases[0])

    def loss(self, b: float) -> float:
        return self.dual.C * float(np.maximum(0, self.dual.signs * (self.residuals - b)).sum())

    def bias_cost(self, b: float) -> float:
        """What this b adds to the primal objective, against the best one, as a share of the optimum."""
        return (self.loss(b) - self.least_loss) / self.optimum

    def accepts_bias(self, b: float, leniency: float = 1) -> bool:
        if self.dual.is_hard:
            return self.least_margin(b) >= 1 - leniency * (1 - LEAST_HARD_MARGIN)
        low, high = self.best_biases
        is_near = low - leniency * BIAS_TOLERANCE <= b <= high + leniency * BIAS_TOLERANCE
        return (is_near and self.dual.epsilon is None) or self.bias_cost(b) <= leniency * OBJECTIVE_TOLERANCE

    def exposes_bias(self, b: float) -> bool:
        """Whether this b fails by so much that an inexact solver would fail with it too."""
        return not self.accepts_bias(b, leniency=2.5)

    @cached_property
    def with_convention_fixed(self) -> "DualAnswer | None":
        """The same answer without its slip of convention (α times y, or α and α* swapped), if it has one."""
        if self.dual.epsilon is not None:
            swapped = DualAnswer(self.dual, np.roll(self.alpha, len(self.alpha) // 2), self.b)
            return swapped if self.objective < 0 and swapped.share_of_optimum >= 0.5 else None
        if self.in_box:
            return None
        unsigned = DualAnswer(self.dual, self.alpha * self.dual.signs, self.b)
        return unsigned if unsigned.in_box else None
