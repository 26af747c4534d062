"""The exercise of the lesson on validation. `margem lesson check` grades its right and wrong solutions."""

import runpy

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from grading.lessons import load_lesson
from tests.support.folders import ROOT

LESSON = load_lesson(ROOT / "exercises/validation")
(EXERCISE,) = LESSON.exercises
PREDICTION = EXERCISE.judges["best_model"].prediction
inputs = runpy.run_path(LESSON.folder / "best_model/inputs.py")["inputs"]
FIXED = """from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
def best_model(X, y):
    svm = SVC(C=10, gamma=1 if X.shape[1] < 10 else 0.01)
    model = make_pipeline(StandardScaler(), svm).fit(X, y)
    return model, 0.95
"""


@pytest.mark.parametrize("seed", range(3))
def test_each_table_needs_its_own_settings(seed):
    def reaches_goal(**settings):
        model = make_pipeline(StandardScaler(), SVC(**settings))
        tables = inputs(np.random.default_rng(seed))
        return [model.fit(X[:300], y[:300]).score(X[300:], y[300:]) >= PREDICTION.goal for X, y in tables]

    assert reaches_goal(C=10, gamma=1) == [True, False]
    assert reaches_goal(C=10, gamma=0.01) == [False, True]
    assert reaches_goal() == [False, False]


@pytest.mark.parametrize(
    ("old", "new", "score", "cause"),
    [
        ("", "", 1, None),
        ("return model", "return svm", 0, "cause-scaler-left"),
        (
            "StandardScaler(), svm).fit(X, y)\n    return model, 0.95",
            "svm).fit(X, y)\n    return model, 0.5",
            0,
            "cause-unscaled",
        ),
        ("svm).fit(X, y)", "svm).fit(X, 1 - y)", 0, "cause-swapped"),
        ("else 0.01", "else 1", 0, "cause-estimate-high"),
        ("0.95", "0.05", 0.5, "cause-estimate-low"),
        ("C=10, gamma=1 if X.shape[1] < 10 else 0.01", "", 0, "mistake:untuned"),
    ],
)
def test_a_fault_is_told_its_cause(shared_sandbox, old, new, score, cause):
    assert old in FIXED
    arguments = LESSON.folder, EXERCISE, FIXED.replace(old, new), 1
    report = shared_sandbox.explain(*arguments, shared_sandbox.grade(*arguments))
    assert (report.score, report.cause and report.cause.message.id) == (score, cause)
    assert [note.values["number"] for note in report.notes] == [1, 2]
