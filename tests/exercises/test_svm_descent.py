"""A wrong minimiser, and a solver of another problem, are told their cause and its lines."""

import re

import numpy as np
import pytest

from grading.lessons.code import import_from_lesson
from grading.reports import render_report, report_figure
from grading.reports.report import CAUSE
from grading.text import LANGUAGES
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES, LESSON

SUBGRADIENT = """import numpy as np
def fit_hinge(X, y, C):
    w, b = np.zeros(X.shape[1]), 0.0
    for t in range(150):
        inside = y * (X @ w + b) < 1
        gw = w - C * y[inside] @ X[inside]
        gb = -C * y[inside].sum()
        rate = 2 / (t + 20)
        w = w - rate * gw
        b = b - rate * gb
    return w, b
"""
BY_ROW = """import numpy as np
class Model:
    def fit(self, X, y, lam):
        self.w, self.b = [0.0] * X.shape[1], 0
        for epoch in range(3):
            for x, label in zip(X, y):
                pulls = label * (np.dot(x, self.w) - self.b) < 1
                for j in range(len(x)):
                    self.w[j] -= 0.01 * (lam * self.w[j] - pulls * label * x[j])
                self.b -= 0.01 * pulls * label
        return self
def fit_hinge(X, y, C):
    model = Model().fit(X, y, 1 / (C * len(y)))
    return model.w, -model.b
"""
ADAPTIVE = """import numpy as np
def fit_hinge(X, y, C):
    p, squares = np.zeros(X.shape[1] + 1), 0
    for t in range(60):
        pull = C * y * (y * (X @ p[:-1] + p[-1]) < 1)
        g = np.append(p[:-1] - pull @ X, pull.sum())
        squares = squares + g * g
        p -= 0.1 * g / np.sqrt(squares + 1e-8)
    return p[:-1], p[-1]
"""
NEWTON = """import numpy as np
def probability(scores, A, B):
    return np.exp(-np.logaddexp(0, A * scores + B))
def fit_sigmoid(scores, y):
    t = (y + 1) / 2
    D, theta = np.c_[scores, np.ones(len(y))], np.zeros(2)
    for _ in range(20):
        p = probability(scores, *theta)
        step = np.linalg.pinv(D.T * (p * (1 - p)) @ D) @ D.T @ (t - p)
        theta -= step
    return theta[0], theta[1]
def out_of_fold_scores(X, y, folds, fit):
    models = {k: fit(X[folds != k], y[folds != k]) for k in set(folds)}
    return [models[k](x) for k, x in zip(folds, X)]
"""
OPTIMISER = (SAMPLES / "real-faults/smooth_optimiser.py").read_text().replace("+ 1))", "+ 1), method='L-BFGS-B')")
SVR = (SAMPLES / "real-faults/epsilon_sign.py").read_text()


def changed(source, old, new):
    assert old in source
    return source.replace(old, new)


CASES = {
    "no-label": (
        "hinge",
        changed(SUBGRADIENT, "y[inside].sum()", "inside.sum()"),
        "step",
        "bias-pull-without-labels",
        [7],
    ),
    "no-step": ("hinge", changed(SUBGRADIENT, "< 1", "> 1"), "step", "step-none", []),
    "shrinks": (
        "hinge",
        changed(SUBGRADIENT, "2 / (t + 20)", "0.01 / (t + 1)**2"),
        "stop",
        "descent-runs-out",
        [4, 8],
    ),
    "few-epochs": ("hinge", BY_ROW, "stop", "descent-runs-out", [5]),
    "adaptive": ("hinge", ADAPTIVE, "step", "step-reversed", [5, 6, 7, 8]),
    "logistic": (
        "hinge",
        changed(
            changed(SUBGRADIENT, "y * (X @ w + b) < 1", "y / (1 + np.exp(y * (X @ w + b)))"), "y[inside]", "inside"
        ).replace("X[inside]", "X"),
        "problem",
        "mistake:logistic-loss",
        [5, 6, 7],
    ),
    "whole": (
        "hinge",
        changed(changed(SUBGRADIENT, "X.shape[1])", "X.shape[1], int)"), " w = w -", " w[:] = w -"),
        "step",
        "descent-whole-numbers",
        [3],
    ),
    "after-loop": (
        "hinge",
        changed(SUBGRADIENT.replace("150", "3000"), "return w, b", "return w / 3, b"),
        "step",
        "descent-lost-after-loop",
        [11],
    ),
    "shuffled-apart": (
        "hinge",
        changed(SUBGRADIENT, "        inside =", "        X = np.random.permutation(X); inside ="),
        "step",
        "descent-gains-nothing",
        [9, 10],
    ),
    "hessian": ("platt", changed(NEWTON, "@ D)", "@ D * [[0.1, 0], [0, 0.3]])"), "step", "descent-rises", [10]),
    "mean": ("hinge", changed(OPTIMISER, ".sum()", ".mean()"), "problem", "mistake:mean-instead-of-sum", [7]),
    "climbs": ("platt", changed(NEWTON, "-= step", "+= step"), "step", "step-reversed", [10]),
    "targets": (
        "platt",
        changed(NEWTON, "(y + 1) / 2", "(y + 2) / 4"),
        "problem",
        "mistake:wrong-targets",
        [],
    ),
}


@pytest.mark.parametrize(("exercise", "source", "kind", "message_id", "lines"), CASES.values(), ids=CASES)
def test_a_minimiser_is_told_its_cause(grade, exercise, source, kind, message_id, lines):
    report = grade(exercise, source, steps=["explain"])
    assert (report.cause.kind, report.cause.message.id, report.cause.lines) == (kind, message_id, lines)
    for language in LANGUAGES:
        cause = render_report(report, EXERCISES[exercise], source, language).cause
        assert not re.search(r"\{\w+\}|descent-|step-", f"{cause.text} {cause.table}")
    if report.cause.picture and message_id in ("bias-pull-without-labels", "descent-runs-out"):
        assert b"<svg" in report_figure(LESSON.folder, EXERCISES[exercise], report, CAUSE, "pt-BR")


@pytest.mark.parametrize(("name", "lines"), [("no-step", [5, 6, 7, 9, 10]), ("targets", [3, 5, 6, 8, 9, 10])])
def test_many_lines_are_listed_and_none_is_blamed(grade, name, lines):
    exercise, source, *_ = CASES[name]
    cause = grade(exercise, source, steps=["explain"]).cause
    assert (cause.lines, cause.computed_on) == ([], lines)
    assert cause.details[-1].values["lines"] == lines


def test_targets_of_minus_one_are_cited_where_they_enter(grade):
    steps = "for _ in range(300):\n        p = probability(scores, *theta)\n        step = 0.5 * D.T @ (t - p) / len(D)"
    newton = NEWTON[NEWTON.index("for _ in") : NEWTON.index("\n        theta -=")]
    cause = grade("platt", changed(changed(NEWTON, newton, steps), "(y + 1) / 2", "y"), steps=["explain"]).cause
    assert cause.message.id == "mistake:targets-not-binary" and 9 in cause.lines and 3 not in cause.lines


def test_a_penalty_applied_once_an_epoch_is_not_called_missing(grade):
    source = changed(BY_ROW, "lam * self.w[j] ", "0 ")
    source = changed(
        source,
        "        return self",
        "            self.w = [v - 0.01 * lam * len(y) * v for v in self.w]\n        return self",
    )
    cause = grade("hinge", source, steps=["explain"]).cause
    assert cause is None or cause.kind == "stop"


def test_two_other_problems_at_once_are_both_named(grade):
    report = grade("svr", changed(SVR, "matrix(P)", "matrix(2 * P)"), steps=["explain"])
    named = {text.id for text in (report.cause.message, *report.cause.details)}
    assert named == {"mistake:dual-half-missing", "mistake:epsilon-sign"}
    assert (report.cause.kind, report.cause.lines) == ("problem", [13, 14, 18])


def test_a_row_of_a_regression_counts_once():
    dual = import_from_lesson(LESSON.folder, "judging.dual")
    symptoms = import_from_lesson(LESSON.folder, "judging.dual_symptoms").symptoms
    problem = dual.Dual.of_regression(np.eye(4), np.array([2.0, -2, 0, 0]), C=1, epsilon=0.5)
    answer = dual.DualAnswer(problem, np.tile([0.5, 0.6, 0.7, 0.8], 2), b=0)
    (values,) = (failure.message.values for failure in symptoms([answer], [0]))
    assert values["low"] + values["high"] == values["rows"] == 4
