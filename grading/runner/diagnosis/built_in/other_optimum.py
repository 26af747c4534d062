"""Test whether results minimise the author's cost with its penalty scaled, or laid on the intercept too.

Around the student's result, the loss and the penalty are taken to be quadratic. One Newton step then says how far the
optimum of each such variant is, whatever method the student used.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.diagnosis.built_in.penalties import Terms
from grading.runner.diagnosis.built_in.samples import numbers_of_arguments, row_count
from grading.runner.judges.built_in.minimises import MAX_UNEXPLAINED, NEAR
from grading.runner.judges.checks import Case
from grading.runner.judges.nested import Layout, Results, Vector, label

STEP = 1e-3
FLAT = 1e-5  # a curvature below this share of the largest is rounding
KINK = 0.25  # the share by which a curvature may change with half the step. At a kink it doubles
MAX_PARAMETERS = 64
MAX_MODEL_ERROR = 4  # the factor by which the quadratic model may miss the true gap
RIVAL = 4  # a variant that leaves less than this many times what the best one leaves cannot be ruled out
EXACT = 1e-3  # the share of the gaps that a factor may leave if it was fitted, and not guessed
PLAIN_FACTORS = (1, 2, 0.5)


class _Model(NamedTuple):
    """The derivatives of a case's loss and penalty at the student's result."""

    case: Case
    point: Vector
    gap: float

    slopes: Vector  # of the loss, then of the penalty
    curvatures: Vector  # likewise
    bias_curvature: Vector  # what the penalty would have on the entries that it leaves free

    def left_by(self, weight: float, *, with_bias: bool) -> float:
        """Return the result's gap from a variant's optimum, by the right cost or the variant's, whichever is more."""
        extra = self.bias_curvature * with_bias
        slope = self.slopes[0] + weight * (self.slopes[1] + extra * self.point)
        curvature = self.curvatures[0] + weight * (self.curvatures[1] + np.diag(extra))
        bends, directions = np.linalg.eigh(curvature)
        flat = FLAT * np.abs(self.curvatures.sum(axis=0)).max()
        if not bends[0] > -flat:
            return np.inf
        step = directions @ (slope @ directions / np.maximum(bends, flat))
        return float(max(step @ curvature @ step, step @ self.curvatures.sum(axis=0) @ step) / 2 / self.case._scale)

    def best_weight(self, *, with_bias: bool) -> float:
        pull = self.slopes[1] + self.bias_curvature * with_bias * self.point
        return float(-self.slopes[0] @ pull / (pull @ pull))


class _Variant(NamedTuple):
    with_bias: bool
    weights: Vector  # of the penalty, on each case
    hint: str  # the id of a message about where such a weight comes from
    left: float  # the share of the gaps that it leaves unexplained


def describe_other_optimum(terms: Terms, results: dict[Case, Results]) -> list[Message]:
    """Return what all the variants that explain these results agree on. The results must have converged."""
    found = [_model(terms, case, own) for case, own in results.items()] if terms.argument else []
    models = [model for model in found if model]
    if len(models) < max(len(found), 2):
        return []
    variants = sorted(_variants(terms, models), key=lambda variant: variant.left)
    rivals = [variant for variant in variants if variant.left <= RIVAL * variants[0].left + 1e-7]
    if not rivals:
        return []
    texts = []
    if all(variant.with_bias for variant in rivals):
        layout = Layout(models[0].case._right)
        free = [label(path) for path, block in layout.blocks.items() if models[0].bias_curvature[block].any()]
        is_whole = all(
            models[0].bias_curvature[block].all() for path, block in layout.blocks.items() if label(path) in free
        )
        texts.append(message("optimum-bias-penalised" if is_whole else "optimum-all-penalised", names=", ".join(free)))
    weights = np.array([variant.weights for variant in rivals])
    if np.allclose(weights, weights[0], rtol=0.02, atol=0):
        if not np.allclose(weights, 1, rtol=0.02):
            texts += _describe_weight(rivals[0], terms, models[0].case)
    elif (weights < 1).all() or (weights > 1).all():
        texts.append(message("optimum-penalty-light" if weights[0, 0] < 1 else "optimum-penalty-heavy"))
    return texts


def _describe_weight(variant: _Variant, terms: Terms, case: Case) -> list[Message]:
    if not variant.weights.any():
        return [message("optimum-no-penalty", argument=terms.argument)]
    if variant.hint == "optimum-ignores":
        return [message(variant.hint, argument=terms.argument)]
    weight = message("optimum-penalty-weight", weight=float(variant.weights[0]), rows=row_count(case))
    return [weight, message(variant.hint)]


def _variants(terms: Terms, models: list[_Model]) -> Iterator[_Variant]:
    """Yield the variants whose optimum is near the results on every case. Fitted ones only if no plain one is exact."""
    rows = np.array([row_count(model.case) for model in models], dtype=float)
    argument = np.array([numbers_of_arguments(model.case)[terms.argument] for model in models], dtype=float)
    bases = [
        ("optimum-constant", np.ones(len(models))),
        ("optimum-sum-for-mean", 1 / rows),
        ("optimum-mean-for-sum", rows),
    ]
    if argument.all() and np.ptp(argument):
        bases.append(("optimum-ignores", argument**-terms.power))
    biases = (False, True) if models[0].bias_curvature.any() else (False,)
    guesses = [(False, 0 * rows, "")]
    guesses += [(bias, k * base, hint) for bias in biases for hint, base in bases for k in PLAIN_FACTORS]
    plain = [variant for guess in guesses if (variant := _tried(terms, models, *guess))]
    yield from plain
    if any(variant.left <= EXACT for variant in plain):
        return
    for bias, (hint, base) in itertools.product(biases, bases):
        factor = np.median([model.best_weight(with_bias=bias) for model in models] / base)
        if (
            0 < factor < np.inf
            and (fitted := _tried(terms, models, bias, factor * base, hint))
            and fitted.left <= EXACT
        ):
            yield fitted


def _tried(terms: Terms, models: list[_Model], with_bias: bool, weights: Vector, hint: str) -> _Variant | None:
    left = [model.left_by(weight, with_bias=with_bias) for model, weight in zip(models, weights, strict=True)]
    gaps = [max(model.gap, 0) for model in models]
    is_near = all(terms.judge.passes(rest) or rest <= NEAR * gap for rest, gap in zip(left, gaps, strict=True))
    share = sum(left) / (sum(gaps) or np.nan)
    return _Variant(with_bias, weights, hint, share) if is_near and share <= MAX_UNEXPLAINED else None


def _model(terms: Terms, case: Case, results: Results) -> _Model | None:
    """Return the quadratic model at the results, or None where the cost is too large or too rough for one."""
    layout = Layout(case._right)
    if not (layout.is_continuous and layout.fits(results) and layout.size <= MAX_PARAMETERS):
        return None
    point = layout.vector(results)
    value, slopes, curvatures = _derivatives(terms, case, point)
    if not (np.isfinite(slopes).all() and np.isfinite(curvatures).all()) or _has_kink(terms, case, point, curvatures):
        return None
    diagonal = curvatures[1].diagonal()
    is_free = np.abs(diagonal) <= 1e-3 * diagonal.max()
    is_ridge = not is_free.all() and np.allclose(diagonal[~is_free], diagonal.max(), rtol=1e-2, atol=0)
    gap = (value - case._least) / case._scale
    model = _Model(case, point, gap, slopes, curvatures, is_free * is_ridge * diagonal.max())
    is_faithful = 1 / MAX_MODEL_ERROR <= model.left_by(1, with_bias=False) / gap <= MAX_MODEL_ERROR if gap > 0 else True
    return model if is_faithful or terms.judge.passes(gap) else None


def _derivatives(terms: Terms, case: Case, point: Vector) -> tuple[float, Vector, Vector]:
    """Return the cost, and the gradients and Hessians of its two terms, by finite differences."""
    size = len(point)
    steps = STEP * np.maximum(np.abs(point), 1)
    shifts = np.diag(steps)
    first, second = np.triu_indices(size, 1)
    # One-sided differences would bend a flat direction, such as a shift of all the intercepts of a softmax.
    value, rises, bends = _central_differences(terms, case, point, np.vstack([shifts, shifts[first] + shifts[second]]))
    single, double = np.split(bends, [size], axis=1)
    curvatures = np.zeros((2, size, size))
    curvatures[:, first, second] = curvatures[:, second, first] = (double - single[:, first] - single[:, second]) / 2
    curvatures[:, range(size), range(size)] = single
    return value, rises[:, :size] / steps, curvatures / np.outer(steps, steps)


def _has_kink(terms: Terms, case: Case, point: Vector, curvatures: Vector) -> bool:
    """Whether the point is at a kink, as a lasso's zero is. No quadratic model holds there."""
    steps = STEP / 2 * np.maximum(np.abs(point), 1)
    _, _, bends = _central_differences(terms, case, point, np.diag(steps))
    fine, coarse = bends.sum(axis=0) / steps**2, curvatures.sum(axis=0).diagonal()
    return not np.allclose(coarse, fine, rtol=KINK, atol=FLAT * np.abs(fine).max())


def _central_differences(terms: Terms, case: Case, point: Vector, moves: Vector) -> tuple[float, Vector, Vector]:
    """Return the cost, and the first and second differences of its two terms along each move."""
    points = np.vstack([point, point + moves, point - moves])
    values = np.array([terms.loss(case, points), terms.penalty(case, points)])
    here, ahead, behind = np.split(values, [1, 1 + len(moves)], axis=1)
    return float(here.sum()), (ahead - behind) / 2, ahead + behind - 2 * here
