"""Steps of descent are explained by their gradient, for an author who gives only costs."""

import numpy as np
import pytest

from grading.api import Case, Objective
from grading.runner.diagnosis.descent.faults import Fault, best_reading
from grading.runner.diagnosis.descent.paths import Steps

RNG = np.random.default_rng(0)
CASE = Case("ridge", X=RNG.normal(size=(8, 6)), y=RNG.normal(1, 1, 8), lam=0.3)
DESIGN = np.c_[CASE.X, np.ones(8)]


def losses(case, points):
    return (points @ DESIGN.T - case.y) ** 2 / 8


def penalty(case, points):
    return case.lam * (points[:, :-1] ** 2).sum(axis=1)


BY_ROW = Objective(losses, penalty)
WHOLE = Objective(lambda case, points: BY_ROW.cost(case, points)[:, None])


def gradient(point, rows=range(8), weight=1):
    rows = list(rows)
    errors = DESIGN[rows] @ point - CASE.y[rows]
    return 2 * errors @ DESIGN[rows] / len(rows) + weight * 2 * CASE.lam * np.r_[point[:-1], 0]


def faults_of(move, objective):
    """`move(point, last move, number)` is the method. None means that no model fits it."""
    points, moves = [np.zeros(7)], [np.zeros(7)]
    for number in range(60):
        moves.append(move(points[-1], moves[-1], number))
        points.append(points[-1] + moves[-1])
    steps = Steps.of({"w": 6, "b": 1}, np.array(points[:-1]), np.array(moves[1:]))
    with np.errstate(all="ignore"):
        reading = best_reading([steps], [objective], CASE)
    return reading and set(reading.faults)


RATES = np.r_[[1] * 6, 5]
SIGNS = np.r_[[1] * 6, -1]


@pytest.mark.parametrize("objective", [BY_ROW, WHOLE], ids=["by-row", "whole"])
@pytest.mark.parametrize(
    ("move", "faults"),
    [
        (lambda point, last, t: -0.05 / (1 + t) * gradient(point), set()),
        (lambda point, last, t: -0.01 * RATES * gradient(point), set()),
        (lambda point, last, t: 0.9 * last - 0.01 * gradient(point), set()),
        (lambda point, last, t: last - 0.01 * gradient(point), {Fault("step-accumulates")}),
        (lambda point, last, t: (t * last - 0.02 * gradient(point)) / (t + 1), {Fault("step-accumulates")}),
        (lambda point, last, t: -0.01 * SIGNS * gradient(point), {Fault("step-reversed", ("b",))}),
        (lambda point, last, t: 0.01 * gradient(point), {Fault("step-reversed", ("w", "b"))}),
        (lambda point, last, t: -0.01 * np.sign(gradient(point)), None),
        (lambda point, last, t: 0.9 * last - 0.01 * gradient(point + 0.9 * last), None),
    ],
    ids=[
        "shrinking",
        "two-rates",
        "momentum",
        "never-reset",
        "never-reset-shrinking",
        "b-reversed",
        "ascent",
        "signs",
        "nesterov",
    ],
)
def test_a_method_is_read_from_its_cost_alone(objective, move, faults):
    assert faults_of(move, objective) == faults


@pytest.mark.parametrize(
    ("options", "faults"),
    [
        (lambda t: {"rows": [t % 8]}, set()),
        (lambda t: {"rows": [t % 8, (t + 3) % 8, (t + 4) % 8]}, set()),
        (lambda t: {"rows": range(6)}, {Fault("step-rows-left-out")}),
        (lambda t: {"weight": 0}, {Fault("step-without-penalty")}),
        (lambda t: {"weight": -1}, {Fault("step-penalty-reversed")}),
        (lambda t: {"rows": [t % 8], "weight": 8}, {Fault("penalty-weight")}),
    ],
    ids=["sgd", "mini-batch", "rows-left-out", "no-penalty", "penalty-reversed", "penalty-weight"],
)
def test_the_rows_and_factors_show_what_was_left_out(options, faults):
    assert faults_of(lambda point, last, t: -0.02 * gradient(point, **options(t)), BY_ROW) == faults
