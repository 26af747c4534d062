"""The grader says only what it measured, and finds the line."""

import csv
import re

import numpy as np
import pytest

from grading.lessons import solution_source
from grading.lessons.code import import_from_lesson
from grading.reports import report_figure
from grading.reports.report import EXAMPLE
from grading.text import LANGUAGES
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES, LESSON, report_words
from tests.support.solvers import SOLVER

FOLDER = SAMPLES / "broken-procedures"
with (FOLDER / "expected.csv").open() as file:
    CASES = {row["file"]: row for row in csv.DictReader(file)}


def broken(name):
    # Some never converge, and would only spend the tests' time.
    return (FOLDER / name).read_text().replace("200_000", "3000")


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_broken_procedure_is_told_the_truth(grade, case):
    source, kind = broken(case["file"]), case["kind"]
    report = grade("soft-margin", source, steps=["explain", "locate"][: 1 + (kind in ("slip", "right"))])
    assert ("not-converged" in report.mistakes) == (kind == "early")
    if kind == "slip":
        assert int(case["line"]) in report.suspect_lines and len(report.suspect_lines) <= 3
    elif kind == "right":
        assert (report.score, report.symptom, report.suspect_lines) == (1, None, [])
    elif kind == "library":
        assert report.score == 1 or report.free
    if report.is_worth_explaining:
        assert len(report.example.columns[0].given) <= 16
        assert b"<svg" in report_figure(LESSON.folder, EXERCISES["soft-margin"], report, EXAMPLE, "pt-BR")
        for language in LANGUAGES:
            assert not re.search(r"\{\w+\}", report_words(report, "soft-margin", source, language))


def test_the_report_leads_with_the_symptom(grade):
    symptom = grade("soft-margin", broken("only_d_rows.py")).symptom
    assert (symptom.message.id, symptom.lines) == ("alpha-zero-past-d", [])


def test_the_report_leads_with_the_line_that_first_made_a_nan(grade):
    cause = grade("soft-margin", broken("zero_curvature.py"), steps=["explain"]).cause
    assert (cause.message.id, cause.message.values["line"], cause.lines) == ("error-not-finite", 18, [17, 18])


@pytest.mark.parametrize("name", ["wrong_old_alpha.py", "starts_at_ones.py", "stale_errors.py"])
def test_no_observation_points_at_a_line(grade, name):
    assert not [seen for seen in grade("soft-margin", broken(name), steps=["explain"]).observations if seen.lines]


@pytest.mark.parametrize("otherwise", ["0.0", "None", "float('nan')", "1 / 0"])
def test_one_gap_costs_the_same_however_it_shows(grade, otherwise):
    report = grade("soft-margin", broken("zero_without_free.py").replace("else 0.0", f"else {otherwise}"))
    assert (report.score, report.mistakes) == (0.8, ["bias-undefined"])


def with_bias(exercise, bias):
    """The model solution, with its b replaced."""
    name, arguments = {"svr": ("fit_svr", "K, y, C, epsilon"), "soft-margin": ("fit_soft_margin", "X, y, C")}[exercise]
    source = solution_source(LESSON.folder, EXERCISES[exercise]).replace(f"def {name}(", "def right(")
    return f"{source}\ndef {name}({arguments}):\n    a, other, b = right({arguments})\n    return a, other, {bias}\n"


@pytest.mark.parametrize(
    ("exercise", "bias"),
    [
        ("svr", "b if ((a + other > 1e-6) & (a + other < C - 1e-6)).any() else 0"),
        ("soft-margin", "(y - X @ other)[a > 0][0]"),
        ("soft-margin", "(y - X @ other)[a > 0][-1]"),
    ],
)
def test_no_seed_is_lucky(grade, exercise, bias):
    assert [seed for seed in range(12) if grade(exercise, with_bias(exercise, bias), seed).score == 1] == []


def test_a_crash_on_one_instance_draws_no_conclusion_from_the_others(grade):
    source = SOLVER.replace("fit_soft_margin(X, y, C):", "fit_hard_margin(X, y, C=0.5):\n    assert X.shape[1] < 30")
    assert grade("hard-margin", source).mistakes == []


def test_another_fault_in_the_fit_is_not_taken_for_signed_targets(grade):
    source = solution_source(LESSON.folder, EXERCISES["platt"]).replace("def fit_sigmoid(", "def right(")
    source += "\ndef fit_sigmoid(scores, y):\n    A, B = right(scores, y)\n    return 3 * A, 3 * B + 2\n"
    report = grade("platt", source)
    assert report.mistakes == [] and "targets, which suit" in report_words(report, "platt", source)


def test_the_out_of_fold_check_can_be_reproduced(grade):
    source = solution_source(LESSON.folder, EXERCISES["platt"]).replace("def out_of_fold_scores(", "def right(")
    source += "\ndef out_of_fold_scores(X, y, folds, fit):\n    return fit(X, y)(X)\n"
    example, names = grade("platt", source, steps=["explain"]).example, {}
    exec(f"{source}\n{example.result.code}", names)
    arguments = [names[name] for name in ("X", "y", "folds", "fit")]
    assert names["out_of_fold_scores"](*arguments) == pytest.approx(example.columns[-1].found)
    assert names["right"](*arguments) == pytest.approx(example.columns[-1].right)


def test_two_slips_take_two_edits(grade):
    source = (SAMPLES / "submissions/geometry/s01_vetorizado.py").read_text()
    slipped = source.replace("2 /", "1 /").replace("1 - y", "1 + y")
    changed = [
        number
        for number, (old, new) in enumerate(zip(source.split("\n"), slipped.split("\n"), strict=True), 1)
        if old != new
    ]
    assert len(changed) == 2 and sorted(grade("geometry", slipped, steps=["locate"]).suspect_lines) == changed


def test_no_small_regression_fits_in_a_flat_tube():
    """Its optimum would be 0, of which no answer is a share."""
    small_problems = import_from_lesson(LESSON.folder, "svr.checks").small_problems
    cases = [case for seed in range(40) for case in small_problems(np.random.default_rng(seed))]
    assert len(cases) > 1000 and all(np.ptp(case.y) > 2 * case.epsilon for case in cases)


GRADIENT_DESCENT = """
import numpy as np

def fit_hinge(X, y, C):
    w, b, C = np.zeros(X.shape[1]), 0.0, {C}
    for _ in range({steps}):
        inside = y * (X @ w + b) < 1
        w -= 0.001 * (w - C * y[inside] @ X[inside])
        b -= 0.001 * ({penalty} - C * y[inside].sum())
    return w, b
"""


@pytest.mark.parametrize(
    ("C", "penalty", "steps", "true"),
    [
        ("C", "0", 10, set()),
        ("C", "0", 700, set()),
        ("C", "b", 1000, {"bias-penalised"}),
        ("C / len(y)", "0", 1000, {"mean-instead-of-sum"}),
        ("C / len(y)", "b", 3000, {"mean-instead-of-sum", "bias-penalised"}),
    ],
)
def test_stopping_early_is_not_taken_for_a_mean_or_a_penalised_bias(grade, C, penalty, steps, true):
    source = GRADIENT_DESCENT.format(C=C, penalty=penalty, steps=steps)
    assert {mistake for seed in range(8) for mistake in grade("hinge", source, seed).mistakes} == true


@pytest.mark.parametrize("stop", ["step == 20", "gap.max() < 0.5", "gap.max() < 1"])
def test_a_loose_solver_is_not_told_that_its_bias_is_undefined(grade, stop):
    source = SOLVER.replace("gap.max() < 1e-4", f"gap.max() < 1e-4 or {stop}")
    assert source != SOLVER
    assert not [mistake for seed in range(25) for mistake in grade("soft-margin", source, seed).mistakes]
