"""A dual solver is told which step, stopping rule or recipe for b is wrong, and nothing that was not proved."""

import re

import pytest

from benchmarks.causes import solvers_in
from grading.lessons import solution_source
from grading.reports import report_figure
from grading.reports.report import CAUSE
from grading.text import LANGUAGES
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES, LESSON, report_words
from tests.support.solvers import SOLVER

REAL = [solver for solver in solvers_in(SAMPLES / "real-faults") if solver.exercise in ("soft-margin", "kernel-svm")]
SHORT = SOLVER.replace("200_000", "400")
FREE_ONLY = "g[free].mean() if free.any() else (g[up].max() + g[low].min()) / 2"


def assert_is_worded(report, exercise, source):
    for language in LANGUAGES:
        assert not re.search(
            r"\{\w+\}|\b(step|stop|loop|bias|label)-[a-z]+-?[a-z]*\. ", report_words(report, exercise, source, language)
        )


@pytest.mark.parametrize("solver", REAL, ids=lambda solver: solver.path.name)
def test_a_real_fault_gets_its_kind_and_a_line(grade, solver):
    source = solver.path.read_text()
    limits = {"call_seconds": 1, "total_seconds": 2} if solver.kinds == ["loop"] else {}
    report = grade(solver.exercise, source, steps=["explain"], **limits)
    assert solver.outcome(report) == "true kind and line"
    assert_is_worded(report, solver.exercise, source)


@pytest.mark.parametrize(
    ("old", "new", "cause", "line"),
    [
        ("np.zeros(len(y))", "np.ones(len(y))", "step-bad-start", 9),
        ("np.zeros(len(y))", "np.zeros(len(y), int)", "step-whole-numbers", 9),
        ("(K[i] - K[j])", "(K[i] - K[i])", "step-first-errors", 25),
        ("g -= t * (K[i] - K[j])", "g -= t * K[i]", "step-wrong-cache", 25),
        ("diag - 2 * K[i]", "diag - 4 * K[i]", "step-wrong-curvature", 18),
        (", room_i, room_j)", ", 1e9)", "step-clipped-apart", 24),
        ("alpha[j] = min(max(alpha[j] - y[j] * t, 0), C)", "alpha[j] += y[j] * t", "step-partner-sign", 24),
        ("alpha[j] - y[j] * t", "alpha[j] + y[j] * t", "step-partner-stays", 24),
        ("gap.max() < 1e-4", "gap.min() < 1e-4", "stop-at-once", 16),
        ("gap.max() < 1e-4", "gap.max() < 1.5", "stop-by-rule", 16),
        ("range(400)", "range(len(y) // 8 + 20)", "stop-ran-out", 11),
        (FREE_ONLY, "g[alpha > 0].mean()", "bias-every-support", 28),
        (FREE_ONLY, "g[alpha > 0][-1]", "bias-last-support", 28),
        (FREE_ONLY, "g[free].mean() if free.any() else None", "bias-no-free-fails", 28),
        (FREE_ONLY, "(y * g)[free][-1] if free.any() else 0", "bias-times-label", 28),
        (FREE_ONLY, "-g[free].mean() if free.any() else 0", "bias-negated", 28),
    ],
)
def test_a_slip_is_named_with_its_line(grade, old, new, cause, line):
    source = SHORT.replace(old, new)
    report = grade("soft-margin", source, steps=["explain"])
    assert report.cause.message.id == cause and line in report.cause.lines
    assert_is_worded(report, "soft-margin", source)


@pytest.mark.parametrize(
    ("old", "new", "cause", "line"),
    [
        ("eta >= 0", "eta <= 0", "step-none", 23),
        ("j = random.randrange(n)", "k = random.randrange(n)", "loop-inner", 14),
        ("else passes + 1", "else passes", "loop-finished", 34),
    ],
)
def test_a_slip_in_the_control_of_textbook_smo_is_named(grade, old, new, cause, line):
    source = (SAMPLES / "broken-procedures/sound.py").read_text().replace(old, new).replace("=100", "=5")
    report = grade("soft-margin", source, steps=["explain"], call_seconds=0.3, total_seconds=0.5)
    assert report.cause.message.id == cause and line in report.cause.lines


def test_a_threshold_that_blows_up_is_blamed_and_not_the_errors_that_it_drowns(grade):
    source = (SAMPLES / "broken-procedures/sound.py").read_text().replace("b - E", "b + E").replace("=100", "=5")
    cause = grade("soft-margin", source, steps=["explain"]).cause
    assert (cause.message.id, cause.lines) == ("step-blown-up", [30, 31, 32])


def test_a_large_number_that_stands_for_infinity_is_not_said_to_have_blown_up(grade):
    source = (SAMPLES / "broken-procedures/sound.py").read_text()
    source = source.replace("while passes < max_passes", "for _ in range(9)")
    source = source.replace("n = len(y)", "n = len(y); top = 0.0").replace("changed = 0", "changed = 0; top = 1e18")
    source = source.replace("min(H, max", "min(H, top, max").replace("K[j] + b", "K[j] - b")
    assert grade("soft-margin", source, steps=["explain"]).cause.message.id == "step-wrong-errors"


HALF_CLIPPED = """import numpy as np
def fit_soft_margin(X, y, C):
    K, a = X @ X.T, np.zeros(len(y))
    for it in range(300):
        g = y - K @ (a * y)
        i = np.argmax(np.where(np.where(y > 0, a < C - 1e-12, a > 1e-12), g, -np.inf))
        j = np.argmin(np.where(np.where(y > 0, a > 1e-12, a < C - 1e-12), g, np.inf))
        if g[i] - g[j] < 1e-4:
            break
        t = (g[i] - g[j]) / max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        two = 2
        t = min(t, C - a[i] if y[i] > 0 else a[i]) * two / 2
        a[i] += y[i] * t
        a[j] -= y[j] * t
    return a, X.T @ (a * y), 0.0
"""


def test_an_integer_that_equals_a_multiplier_by_chance_is_not_blamed(grade):
    cause = grade("soft-margin", HALF_CLIPPED, steps=["explain"]).cause
    assert cause.message.id == "step-wrong-bounds" and 12 in cause.lines and not {6, 7, 11} & {*cause.lines}


PROJECTED = """import numpy as np
def fit_soft_margin(X, y, C):
    Q = np.outer(y, y) * (X @ X.T)
    alpha, rate = np.zeros(len(y)), 1 / np.linalg.norm(Q, 2)
    for _ in range(1500):
        gradient = 1 - Q @ alpha
        alpha = np.clip(alpha + rate * gradient, 0, C)
    w = (alpha * y) @ X
    return alpha, w, np.sort(y - X @ w)[(y > 0).sum()]
"""


@pytest.mark.parametrize(
    ("direction", "cause"),
    [("gradient", "mistake:equality-ignored"), ("(gradient - y * (gradient @ y) / len(y))", "step-rests")],
)
def test_a_dropped_constraint_is_named_only_at_the_optimum_without_it(grade, direction, cause):
    report = grade("soft-margin", PROJECTED.replace("rate * gradient", f"rate * {direction}"), steps=["explain"])
    assert (report.cause.message.id, report.cause.lines) == (cause, [7])


def test_a_pass_that_the_recording_cut_is_not_shown_as_a_step(grade):
    three = "alpha = alpha + rate * gradient\n        alpha -= y * (alpha @ y) / len(y)\n        alpha = np.clip(alpha,"
    source = PROJECTED.replace("alpha = np.clip(alpha + rate * gradient,", three).replace("1500", "3000")
    trace = grade("soft-margin", source, steps=["explain"]).trace
    last_step = [frame for frame in trace.frames if frame.number][-1]
    assert trace.has_gaps and last_step.lines == [9]


@pytest.mark.parametrize(
    ("name", "exercise", "cause", "lines"),
    [
        ("soft_ivo", "soft-margin", "step-rests", [16]),
        ("kernel_sofia", "kernel-svm", "stop-by-rule", [30, 35, 37]),
        ("kernel_tomas", "kernel-svm", "bias-times-label", [21]),
        ("svr_ulisses", "svr", "step-wrong-cache", [26]),
        ("platt_yago", "platt", "step-stale", [13]),
    ],
)
def test_a_cause_cites_what_the_run_proves_and_only_lists_the_rest(grade, name, exercise, cause, lines):
    source = (SAMPLES / f"unseen/second/{name}.py").read_text()
    report = grade(exercise, source, steps=["explain"])
    assert (report.cause.message.id, report.cause.lines) == (cause, lines)
    assert set(report.cause.computed_on) > set(lines)
    assert report.cause.details[-1].values["lines"] == report.cause.computed_on
    assert_is_worded(report, exercise, source)


def test_a_reversed_stopping_test_is_not_taken_for_a_step(grade):
    source = (SAMPLES / "submissions/soft-margin/s03_smo_mvp.py").read_text().replace("< tol", "> tol")
    cause = grade("soft-margin", source, steps=["explain"]).cause
    assert (cause.message.id, cause.lines) == ("stop-at-once", [15])


def test_a_wrong_step_is_shown_beside_the_right_one(grade):
    report = grade("soft-margin", SHORT.replace("(K[i] - K[j])", "(K[i] - K[i])"), steps=["explain"])
    (_, *first), (_, *second) = report.cause.table.rows
    assert abs(first[1] - first[0]) == pytest.approx(abs(second[1] - second[0]), abs=1e-5)
    assert first[2] != pytest.approx(first[1], abs=1e-4)
    assert b"<svg" in report_figure(LESSON.folder, EXERCISES["soft-margin"], report, CAUSE, "pt-BR")


def test_damped_steps_are_not_called_wrong(grade):
    source = SHORT.replace("gap[j] / curve[j],", "gap[j] / curve[j] / 2,").replace("range(400)", "range(30)")
    assert grade("soft-margin", source, steps=["explain"]).cause.message.id == "more-effort-helps"


def test_a_librarys_answer_is_not_taken_for_a_step(grade):
    source = (SAMPLES / "submissions/soft-margin/t04_cvxopt.py").read_text()
    assert grade("soft-margin", source, steps=["explain"]).cause.kind == "problem"


def test_a_regressions_bias_without_epsilon_is_not_blamed_on_the_case_with_no_free_vector(grade):
    source = solution_source(LESSON.folder, EXERCISES["svr"]).replace("def fit_svr(", "def right(")
    source += """
def fit_svr(K, y, C, epsilon):
    alpha, alpha_star, _ = right(K, y, C, epsilon)
    return alpha, alpha_star, (y - K @ (alpha - alpha_star))[alpha + alpha_star > 1e-6].mean()
"""
    report = grade("svr", source, steps=["explain"])
    said = [report.cause.message.id, report.cause.details[0].id]
    assert said == ["bias-no-epsilon", "bias-every-support"] and "bias-undefined" not in report.mistakes


def test_the_right_matrix_is_not_blamed_for_a_wrong_projection(grade):
    report = grade("hard-margin", (SAMPLES / "unseen/third/hard_margin_otavio.py").read_text(), steps=["explain"])
    assert (report.cause.message.id, report.cause.lines) == ("step-rests", [17])
