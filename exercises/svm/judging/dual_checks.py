"""The checks of a dual solver: feasible, optimal, and with the right w and b for its own multipliers."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from grading.api import Case, Failure, Picture, Skip, Submission, check, measured

from . import dual_mistakes
from .dual import DualAnswer
from .dual_audit import audit_dual
from .dual_questions import DualQuestions
from .dual_symptoms import symptoms

WEIGHTS_TOLERANCE = 0.01
LEAST_NORM = 0.1  # the optimal ‖w‖ can be near zero

Draw = Callable[[Generator], Iterable[Case]]
Returned = dict[str, Any]  # the solver's results, by name


class DualChecks:
    """Makes the checks for one exercise. Its cases hold their problem in `_dual`."""

    def __init__(self, cases: Draw, small: Draw, solve: Callable[[Submission, Case], Returned]) -> None:
        self._solve = solve
        self._check = partial(check, cases, small=small, audit=partial(audit_dual, read=self._read_answer))
        self._read = lru_cache(maxsize=8)(self._read_answer)

    def feasible(self, weight: float) -> object:
        diagnose = self._diagnosis(dual_mistakes.of_constraints)

        @self._check(weight=weight, diagnose=diagnose, observe=self._observe)
        def feasible(submission: Submission, case: Case) -> None:
            answer, picture = self._read(submission, case)
            if not answer.in_box:
                bounds = "negative-alpha" if answer.dual.is_hard else "outside-box"
                raise Failure(bounds, picture=picture, low=answer.alpha.min(), high=answer.alpha.max(), C=answer.dual.C)
            if not answer.is_balanced():
                raise Failure("unbalanced", picture=picture, found=answer.balance, total=answer.total)
            _require_progress(answer.with_convention_fixed or answer)
            measured("measured-feasible", low=answer.alpha.min(), high=answer.alpha.max(), balance=answer.balance)

        return feasible

    def optimal(self, weight: float) -> object:
        diagnose = self._diagnosis(dual_mistakes.of_objective)
        questions = partial(DualQuestions, read=self._read_answer)

        @self._check(weight=weight, diagnose=diagnose, observe=self._observe, questions=questions)
        def optimal(submission: Submission, case: Case) -> None:
            answer, picture = self._read(submission, case)
            if answer.dual.epsilon is None:
                answer = answer.with_convention_fixed or answer  # a signed α has already cost the other checks
            if not answer.is_optimal:
                raise Failure(
                    "above-maximum" if answer.share_of_optimum > 1 else "below-maximum",
                    picture=picture,
                    shortfall=abs(answer.share_of_optimum - 1),
                    found=answer.objective,
                    best=answer.optimum,
                    percent=100 * abs(answer.share_of_optimum - 1),
                )
            measured("measured-objective", found=answer.objective, best=answer.optimum)

        return optimal

    def weights(self, weight: float) -> object:
        @self._check(weight=weight)
        def weights(submission: Submission, case: Case) -> None:
            answer, picture = self._read(submission, case)
            _require_progress(answer)
            w = picture.values["w"]
            error = np.linalg.norm(w - (answer.alpha * case.y) @ case.X)
            allowed = WEIGHTS_TOLERANCE * max(math.sqrt(abs(answer.norm_squared)), LEAST_NORM)
            if not error <= allowed:
                mistake = "weights-without-labels" if np.linalg.norm(w - answer.alpha @ case.X) <= allowed else None
                raise Failure("wrong-weights", mistake=mistake, picture=picture, error=error, allowed=allowed)
            measured("measured-weights", error=error, allowed=allowed)

        return weights

    def bias(self, weight: float) -> object:
        def diagnose(submission: Submission, cases: list[Case]) -> Iterable[str]:
            return dual_mistakes.of_bias(
                [self._answer_or_none(submission, case) for case in cases], [case._dual for case in cases]
            )

        @self._check(weight=weight, diagnose=diagnose)
        def bias(submission: Submission, case: Case) -> None:
            answer, picture = self._read(submission, case)
            if answer.dual.epsilon is not None:
                answer = answer.with_convention_fixed or answer  # swapping α and α* has already cost the optimum
            _require_progress(answer)
            if not math.isfinite(answer.b):
                raise Failure("not-finite", name="b", value=answer.b)
            best = sum(answer.best_biases) / 2
            if answer.accepts_bias(answer.b):
                measured("measured-bias", b=answer.b, best=best)
                return
            if answer.dual.is_hard:
                raise Failure("inside-margin", picture=picture, b=answer.b, least=answer.least_margin(answer.b))
            cost = answer.bias_cost(answer.b)
            raise Failure("wrong-bias", picture=picture, b=answer.b, best=best, percent=100 * cost)

        return bias

    def _read_answer(self, submission: Submission, case: Case) -> tuple[DualAnswer, Picture]:
        returned = self._solve(submission, case)
        alpha = np.concatenate([returned[name] for name in ("alpha", "alpha_star") if name in returned])
        picture = Picture("tube" if "alpha_star" in returned else "boundary", **returned, **case._for_picture)
        return DualAnswer(case._dual, alpha, returned["b"]), picture

    def _answer_or_none(self, submission: Submission, case: Case) -> DualAnswer | None:
        try:
            return self._read(submission, case)[0]
        except Failure:
            return None

    def _diagnosis(
        self, name_mistakes: Callable[[list[DualAnswer]], Iterable[str]]
    ) -> Callable[[Submission, list[Case]], Iterable[str]]:
        def diagnose(submission: Submission, cases: list[Case]) -> Iterable[str]:
            return name_mistakes([self._read(submission, case)[0] for case in cases])

        return diagnose

    def _observe(self, submission: Submission, cases: list[Case]) -> Iterable[Failure]:
        answers = {case: answer for case in cases if (answer := self._answer_or_none(submission, case))}
        return symptoms(list(answers.values()), [getattr(case, "X", np.empty((0, 0))).shape[1] for case in answers])


def _require_progress(answer: DualAnswer) -> None:
    """Skip the check unless α reaches half the optimum: all zeros would be feasible, and agree with w = 0."""
    if answer.with_convention_fixed:
        raise Skip("convention-first")
    if not answer.share_of_optimum >= 0.5:
        raise Skip("too-far")
