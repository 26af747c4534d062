"""The judge *predicts*, in the real sandbox."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from grading.authoring import check_lesson
from grading.lessons import METRICS, attached_file, load_lesson, trusted_version
from grading.lessons.content import Prediction
from grading.lessons.held_out import split_table
from grading.reports import render_report
from grading.reports.defence import render_defence
from grading.runner.judges.built_in.predicts.data import Rows
from grading.runner.judges.built_in.predicts.scores import Scorer
from grading.text import LessonError
from tests.support.folders import ROOT

FOLDER = ROOT / "tests/samples/predicted"
(RENT,) = load_lesson(FOLDER).exercises
PREDICTION = RENT.judges["fit"].prediction
PARTS = split_table(FOLDER / "rent", PREDICTION)
SOLUTION = (FOLDER / "rent/solution.py").read_text()
ANSWER = "return design(rows) @ w"
NEIGHBOURS = """from sklearn.neighbors import KNeighborsRegressor
def fit(X, y):
    model = KNeighborsRegressor(3).fit(X[["area"]], y)
    predict = lambda rows: model.predict(rows[["area"]])
    return predict, ((predict(X) - y) ** 2).mean() ** 0.5
"""


def edited(old, new):
    assert old in SOLUTION
    return SOLUTION.replace(old, new)


def explained(grader, source):
    return grader.explain(FOLDER, RENT, source, 1, grader.grade(FOLDER, RENT, source, 1))


def copy_with(folder, old="", new=""):
    shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
    toml = folder / "rent/exercise.toml"
    assert old in toml.read_text()
    toml.write_text(toml.read_text().replace(old, new))
    return folder


def test_the_score_that_is_shown_and_the_marks_come_from_different_rows(shared_sandbox):
    source = "def fit(X, y):\n    return lambda rows: 600 + 27 * rows.area"
    report = shared_sandbox.grade(FOLDER, RENT, source, 1)
    shown, graded = (
        metrics.root_mean_squared_error(table.Rent, 600 + 27 * table.area)
        for table in (pd.DataFrame(part.columns) for part in (PARTS.feedback, PARTS.graded))
    )
    assert report.notes[0].values["held_out"] == pytest.approx(shown, abs=0.05) != graded
    assert 0 < report.score == pytest.approx((900 - graded) / (900 - 200) // 0.05 * 0.05)
    assert f"{graded:.1f}" not in report.model_dump_json()
    assert shared_sandbox.grade(FOLDER, RENT, source, 2) == report


def test_students_get_the_training_rows_and_no_others():
    assert RENT.attachments == ("flats_train.csv",)
    given = pd.read_csv(io.BytesIO(attached_file(FOLDER / "rent", RENT, "flats_train.csv")))
    assert given.area.tolist() == PARTS.training.columns["area"]
    assert not {*given.area} & {*PARTS.feedback.columns["area"], *PARTS.graded.columns["area"]}
    assert "`Rent` as the Series `y`" in RENT.shown_statement["en"]


def test_the_code_is_given_what_pandas_reads_from_the_training_file(shared_sandbox):
    probe = """import os, pandas as pd
    pd.testing.assert_frame_equal(X.assign(Rent=y), pd.read_csv("flats_train.csv"))
    assert None not in set(X.district) and os.listdir() == ["flats_train.csv"]
    districts ="""
    assert shared_sandbox.grade(FOLDER, RENT, edited("districts =", probe), 1).score == 1


@pytest.mark.parametrize("precheck", [False, True])
@pytest.mark.parametrize("telling", ["print(list(rows.area))", "assert {*rows.area} <= {*X.area}, list(rows.area)"])
def test_nothing_that_the_code_says_of_held_out_rows_is_kept(shared_sandbox, telling, precheck):
    source = edited(ANSWER, f"{telling}\n        {ANSWER}")
    report = shared_sandbox.grade(FOLDER, RENT, source, 1, precheck=precheck)
    stored = shared_sandbox.explain(FOLDER, RENT, source, 1, report).model_dump_json()
    assert not any(str(area) in stored for part in PARTS[1:] for area in part.columns["area"])
    assert bool(report.output) == telling.startswith("print")
    if telling.startswith("assert"):
        assert report.score == 1 if precheck else report.checks[0].message.id == "fails-on-new-rows"


def test_editing_the_table_holds_out_no_row_that_students_have(tmp_path):
    file = copy_with(tmp_path) / "rent/private/flats.csv"
    title, header, _removed, *rows = file.read_text("cp1252").splitlines()
    file.write_text("\n".join([header, "51,5;2;Centro;2000", *reversed(rows)]), "utf-8")
    after = split_table(tmp_path / "rent", PREDICTION)
    assert title and not {*PARTS.training.rows} & {*after.feedback.rows, *after.graded.rows}


def test_a_prediction_that_depends_on_other_rows_is_proved_and_halves_the_marks(shared_sandbox):
    source = edited("rows.area,", "rows.area - 0.1 * rows.area.mean(),")
    report = explained(shared_sandbox, source)
    assert (report.score, report.cause.message.id) == (0.5, "cause-dependence")
    _, (first, one), (second, other) = render_report(report, RENT, source, "en").cause.table
    assert first[:10] == second[:10] == "X.iloc[[0," and one != other


@pytest.mark.parametrize("noise", ["np.random.normal(size=len(rows))", "RNG.normal(size=len(rows))"])
def test_a_random_model_is_not_taken_for_a_leak(shared_sandbox, noise):
    source = edited(ANSWER, f"{ANSWER} + {noise}") + "RNG = np.random.default_rng()\n"
    assert shared_sandbox.grade(FOLDER, RENT, source, 1).score == 1


def test_an_estimate_from_the_training_rows_is_proved_optimistic(shared_sandbox):
    report = explained(shared_sandbox, NEIGHBOURS)
    assert report.cause.message.id == "cause-optimism"
    assert all(estimate == pytest.approx(training) for _, estimate, training, _ in report.cause.table.rows)
    assert report.notes[0].values["estimate"] < report.notes[0].values["held_out"]


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        ("lambda rows: [y.mean()] * len(rows)", "a constant earns nothing"),
        ("lambda rows: rows.area * rows.rooms", "model.predict(X) contains nan"),
        ("lambda rows: y[:3]", "has shape (3,)"),
        ("y.to_numpy(), 3", "returned (ndarray, float)"),
    ],
)
def test_a_useless_model_earns_nothing_and_is_told_why(shared_sandbox, returned, said):
    source = f"def fit(X, y):\n    return {returned}\n"
    report = explained(shared_sandbox, source)
    rendered = render_report(report, RENT, source, "en")
    assert report.score == 0
    assert said in (rendered.cause.text if rendered.cause else rendered.symptom.message)


@pytest.mark.parametrize(("target", "formula"), [("np.log(y)", "exp(p)"), ("y - y.mean()", "p + y.mean()")])
def test_a_transformed_target_is_not_taken_for_underfitting(shared_sandbox, target, formula):
    report = explained(shared_sandbox, edited("design(X), y", f"design(X), {target}"))
    assert report.cause.message.values["formula"] == formula


def test_predicting_by_position_is_not_taken_for_overfitting(shared_sandbox):
    assert explained(shared_sandbox, edited(ANSWER, "return y[: len(rows)]")).cause.message.id == "cause-row-order"


def test_the_defence_asks_about_the_model(shared_sandbox):
    questions = render_defence(shared_sandbox.defence(FOLDER, RENT, SOLUTION, 1), RENT, "en")
    (units,) = (question for question in questions if question.kind == "model-units")
    assert units.options[units.key] == "They all stay the same."
    assert len(questions) >= 3


def test_publishing_needs_no_trust_and_tries_the_solution_and_a_constant(shared_sandbox, tmp_path):
    assert trusted_version(FOLDER) is None
    assert check_lesson(FOLDER, grader=shared_sandbox) == []
    for old, new, said in [("= 900", "= 2000", "a constant scores"), ("= 200", "= 20", "the solution scores only")]:
        (problem,) = check_lesson(copy_with(tmp_path, old, new), grader=shared_sandbox)
        assert said in str(problem)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"rent"', '"price"', "there is no column price; the columns are: area, rooms, district, Rent"),
        ('"rent"', '"district"', "its target is text"),
        ('"flats.csv"', '"../exercise.toml"', "there is no private/"),
        ("= 200", "= 1000", "must be below the baseline"),
        ('"rmse"', '"error"', "must be one of: accuracy"),
        ("goal = 200", "", "goal: is missing"),
    ],
)
def test_bad_settings_are_refused(tmp_path, old, new, said):
    with pytest.raises(LessonError, match=said):
        load_lesson(copy_with(tmp_path, old, new))


def test_a_copy_of_the_table_cannot_be_attached(tmp_path):
    shutil.copy(FOLDER / "rent/private/flats.csv", copy_with(tmp_path) / "rent")
    with pytest.raises(LessonError, match="students can download it"):
        load_lesson(tmp_path)


@pytest.mark.parametrize("classes", [["no", "yes"], ["a", "b", "c"]])
@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if metric.is_for_classes])
def test_scores_are_those_of_scikit_learn(name, classes):
    rng = np.random.default_rng(0)
    y, P = rng.choice(classes, 40), rng.dirichlet(np.ones(len(classes)), 40)
    is_binary = len(classes) == 2
    answer = np.array(classes)[P.argmax(axis=1)] if METRICS[name].needs == "labels" else P[:, 1] if is_binary else P
    options = {"f1": {"pos_label": "yes"} if is_binary else {"average": "macro"}, "auc": {"multi_class": "ovr"}}
    scorer = Scorer(Prediction(metric=name, baseline=0, goal=1), Rows(P, y))
    expected = getattr(metrics, METRICS[name].function)(y, answer, **options.get(name, {}))
    assert scorer.score(scorer.read(answer, 40), Rows(P, y)) == pytest.approx(expected)
