"""Name a dual solver's mistake, by showing that its answers are those that the mistake would give."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dual import CERTIFIED_GAP, OBJECTIVE_TOLERANCE, Dual, DualAnswer

BIAS_MATCH = 1e-4  # between a b and the formula that is thought to have given it

Change = Callable[[DualAnswer], Dual]


def of_constraints(answers: list[DualAnswer]) -> Iterator[str]:
    """Yield the mistakes that explain infeasible multipliers."""
    if all(answer.with_convention_fixed for answer in answers):
        yield "signed-alpha" if answers[0].dual.epsilon is None else "alphas-swapped"
        return
    # Whoever drops a constraint and then optimises does at least as well as the true optimum.
    if not _mostly([answer.share_of_optimum >= 0.9 for answer in answers]):
        return
    if not all(answer.in_box for answer in answers):
        yield "box-ignored"
    if not all(answer.is_balanced(tolerance=0.01) for answer in answers):
        yield "equality-ignored"


def of_objective(answers: list[DualAnswer]) -> Iterator[str]:
    """Yield the one or two mistakes that explain multipliers which are not optimal."""
    if answers[0].dual.epsilon is not None and all(answer.with_convention_fixed for answer in answers):
        yield "alphas-swapped"
        return
    answers = [answer.with_convention_fixed or answer for answer in answers]
    if not all(answer.in_box and answer.is_balanced(tolerance=0.01) for answer in answers):
        return
    common = common_problems(answers[0].dual)
    for mistake, change in common:
        if _solves_instead(answers, change):
            yield mistake
            return
    changes = [*common, *rare_problems(answers[0].dual)]
    for together in (*itertools.combinations(changes, 1), *itertools.combinations(changes, 2)):
        is_distinct = sum(mistake.startswith("epsilon") for mistake, _ in together) < 2  # or they would make a third
        if is_distinct and _is_certified(answers, [change for _, change in together]):
            yield from dict.fromkeys(mistake for mistake, _ in together)
            return


def common_problems(dual: Dual) -> list[tuple[str, Change]]:
    """Return common mistakes, each with the problem that it gives in place of an answer's. That has an optimum."""
    half = ("dual-half-missing", _doubled)
    if dual.epsilon is not None:
        return [
            half,
            ("epsilon-ignored", partial(_with_epsilon_times, 0)),
            ("epsilon-sign", partial(_with_epsilon_times, -1)),
        ]
    if dual.is_hard:
        return [half, ("margin-not-hard", _capped)]
    return [half, ("mean-instead-of-sum", _averaged), ("dual-without-labels", _without_labels)]


def rare_problems(dual: Dual) -> list[tuple[str, Change]]:
    if dual.is_hard:
        return [("dual-without-labels", _without_labels)]
    if dual.epsilon is None:
        return [("ceiling-too-low", _capped)]
    scaled = [("epsilon-scaled", partial(_with_epsilon_times, factor)) for factor in (2, 0.5)]
    return [*scaled, ("mean-instead-of-sum", _averaged), ("ceiling-too-low", _capped)]


def _doubled(answer: DualAnswer) -> Dual:
    return replace(answer.dual, K=2 * answer.dual.K)


def _with_epsilon_times(factor: float, answer: DualAnswer) -> Dual:
    dual = answer.dual
    return replace(dual, p=dual.p + (1 - factor) * (dual.epsilon or 0) * dual.signs)


def _averaged(answer: DualAnswer) -> Dual:
    rows = len(answer.alpha) // (1 if answer.dual.epsilon is None else 2)
    return replace(answer.dual, C=answer.dual.C / rows)


def _is_certified(answers: list[DualAnswer], changes: list[Change]) -> bool:
    """Whether the duality gap proves every answer optimal once these changes are made. It solves nothing."""
    for answer in answers:
        other = answer
        for change in changes:
            other = DualAnswer(change(other), answer.alpha, answer.b)
        if not (other.is_feasible and abs(other.primal - other.objective) <= CERTIFIED_GAP * other.objective):
            return False
    return True


def _without_labels(answer: DualAnswer) -> Dual:
    """The problem whose quadratic term is αᵀKα: these signs cancel those of u = s α."""
    return replace(answer.dual, K=answer.dual.K * np.outer(answer.dual.signs, answer.dual.signs))


def _capped(answer: DualAnswer) -> Dual:
    """The soft-margin problem whose C is the largest of these multipliers."""
    top = answer.alpha.max()
    return replace(answer.dual, C=top) if top > 0 else answer.dual


def _solves_instead(answers: list[DualAnswer], problem: Change) -> bool:
    """Whether the answers are optimal for the other problem, and much closer to it wherever they fail."""

    def fits(answer: DualAnswer) -> bool:
        other = DualAnswer(problem(answer), answer.alpha, answer.b)
        gap = abs(other.share_of_optimum - 1) if other.in_box else np.inf
        if answer.is_optimal:
            return gap <= OBJECTIVE_TOLERANCE
        is_near = gap <= min(OBJECTIVE_TOLERANCE, abs(answer.share_of_optimum - 1) / 10)
        # Stopping early can look like another problem in the objective, but hardly in ‖w‖ as well.
        return is_near and bool(np.isclose(other.norm_squared, other.dual.solution.norm_squared, rtol=0.1, atol=1e-6))

    # `fits` may have to solve a problem, so the failing answers, any of which can rule it out, come first.
    failing = [answer for answer in answers if not answer.is_optimal]
    if not failing or not all(map(fits, failing)):
        return False
    misfits = sum(not fits(answer) for answer in answers if answer.is_optimal)
    return misfits <= (1 if len(failing) >= 2 else 0)


def of_bias(attempts: list[DualAnswer | None], problems: list[Dual]) -> Iterator[str]:
    """Yield the mistake that explains a wrong b. `attempts` has None where the call gave no answer."""
    answers = [answer.with_convention_fixed or answer for answer in attempts if answer]
    if len(answers) < 2:
        return
    failing = [answer for answer in answers if not answer.accepts_bias(answer.b)]
    optimal = [answer for answer in failing if answer.is_feasible and answer.is_optimal]
    failed_problems = [answer.dual for answer in failing]
    failed_problems += [dual for dual, answer in zip(problems, attempts, strict=True) if answer is None]
    if len(answers) < len(attempts) and failing and _has_free([dual.solution for dual in failed_problems]):
        return  # nothing below would explain the calls that gave no answer
    if failing and all(answer.b == 0 for answer in answers):
        yield "bias-missing"
    elif len(failing) > 1 and all(answer.accepts_bias(-answer.b) for answer in answers if np.isfinite(answer.b)):
        yield "bias-sign"
    elif optimal and all(_ignores_epsilon(answer) for answer in failing if answer.free.any()) and _has_free(failing):
        yield "bias-ignores-epsilon"
    elif optimal and all(map(_uses_rows_off_the_margin, failing)) and any(map(_strays_from_free_rows, failing)):
        yield "bias-from-bounded"
    elif len(optimal) < len(failing) or any(map(_is_between_kkt_bounds, failing)):
        return
    elif any(map(_misses_free_rows, answers)):
        return  # b is wrong with a free vector too, if by less than the check allows
    elif failed_problems and not _has_free([dual.solution for dual in failed_problems]):
        yield "bias-undefined"


def _has_free(answers: list[DualAnswer]) -> bool:
    return any(answer.free.any() for answer in answers)


def _misses_free_rows(answer: DualAnswer) -> bool:
    """Whether b is farther from what the free rows give than the multipliers' own inexactness explains."""
    biases = answer.residuals[answer.free]
    return bool(biases.size and np.abs(biases - answer.b).min() > max(answer.violation, 0) + 50 * BIAS_MATCH)


def _strays_from_free_rows(answer: DualAnswer) -> bool:
    """Whether b is outside the values that the free rows give. Before convergence, any within them is reasonable."""
    biases = answer.residuals[answer.free]
    return bool(biases.size) and not biases.min() - BIAS_MATCH <= answer.b <= biases.max() + BIAS_MATCH


def _is_between_kkt_bounds(answer: DualAnswer) -> bool:
    """Whether b is between the KKT bounds on it, which cross before convergence. Such a b is reasonable."""
    at_least, at_most = answer.bias_bounds(answer.can_grow, answer.can_shrink)
    return bool(at_most - BIAS_MATCH <= answer.b <= at_least + BIAS_MATCH)


def _uses_rows_off_the_margin(answer: DualAnswer) -> bool:
    """Whether b comes from all the rows whose α passes some threshold, or from one row whose α is C."""
    singles = answer.residuals[answer.alpha > 0.999 * answer.dual.C]
    return _averages_support(answer, answer.residuals) or bool((np.abs(singles - answer.b) <= BIAS_MATCH).any())


def _averages_support(answer: DualAnswer, values: NDArray[Any]) -> bool:
    """Whether b is the mean or the median of the values whose α passes some small threshold."""
    ranked = values[np.argsort(-answer.alpha)]
    least = max(int((answer.alpha > 0.05 * answer.scale).sum()), 1)
    supports = (ranked[:count] for count in range(least, len(ranked) + 1))
    return any(abs(average(rows) - answer.b) <= BIAS_MATCH for rows in supports for average in (np.mean, np.median))


def _ignores_epsilon(answer: DualAnswer) -> bool:
    """Whether b comes from the support vectors with ε left out, or with its sign wrong on one side or both."""
    epsilon = answer.dual.epsilon
    if not epsilon:
        return False
    errors = answer.residuals + epsilon * answer.dual.signs  # y − f, before b
    if _averages_support(answer, errors):
        return True
    for shift in (0, epsilon * answer.dual.signs, epsilon, -epsilon):
        biases = (errors + shift)[answer.free]
        # Solvers disagree on whether a multiplier next to a bound is free, which moves a mean by one row's worth.
        is_mean = abs(biases.mean() - answer.b) <= max(epsilon / len(biases), BIAS_MATCH)
        if is_mean or np.abs(biases - answer.b).min() <= 0.01 * epsilon:
            return True
    return False


def _mostly(facts: list[bool]) -> bool:
    return facts.count(False) <= len(facts) // 4
