"""Split an author's cost into a loss and a penalty, by the argument that weighs one against the other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grading.runner.diagnosis.built_in.samples import numbers_of_arguments
from grading.runner.judges.built_in.minimises import MinimisesJudge
from grading.runner.judges.built_in.script import Point
from grading.runner.judges.checks import Case
from grading.runner.judges.nested import Layout, Vector, is_numeric


@dataclass(frozen=True)
class Terms:
    """The cost's two terms. `argument` multiplies the penalty (`power` 1, as λ does) or the loss (−1, as C does)."""

    judge: MinimisesJudge
    argument: str = ""  # with none, the whole cost counts as the loss
    power: int = 1

    def loss(self, case: Case, points: Vector, arguments: Point | None = None) -> Vector:
        """Return the loss at each row of `points`. `arguments` replace some of the case's."""
        return self._term(case, points, arguments or {}, is_multiplied=self.power == -1)

    def penalty(self, case: Case, points: Vector, arguments: Point | None = None) -> Vector:
        if not self.argument:
            return np.zeros(len(points))
        return self._term(case, points, arguments or {}, is_multiplied=self.power == 1)

    def _term(self, case: Case, points: Vector, arguments: Point, *, is_multiplied: bool) -> Vector:
        layout = Layout(case._right)
        results = [layout.results(point) for point in points]
        rest = self.judge.costs(case, results, {**arguments, self.argument: 0.0})
        return self.judge.costs(case, results, arguments) - rest if is_multiplied else rest


def find_terms(judge: MinimisesJudge, cases: list[Case]) -> Terms:
    """Return the split in which the penalty does not depend on the data, if some argument gives one."""
    for case in cases:
        point = Layout(case._right).vector(case._right)[None] + 0.1
        other_data = {name: 0.9 * value for name, value in case._plan.values.items() if _is_data(value)}
        for terms in (Terms(judge, name, power) for name in numbers_of_arguments(case) for power in (1, -1)):
            loss, other_loss = (terms.loss(case, point, data) for data in ({}, other_data))
            penalty, other_penalty = (terms.penalty(case, point, data) for data in ({}, other_data))
            if penalty[0] > 0 and np.allclose(penalty, other_penalty, atol=0) and not np.allclose(loss, other_loss):
                return terms
    return Terms(judge)


def _is_data(value: Any) -> bool:
    """Whether it is a matrix, or a vector that holds no labels."""
    is_array = isinstance(value, np.ndarray) and is_numeric(value, "if")
    return is_array and (value.ndim > 1 or not np.array_equal(value, value.round()))
