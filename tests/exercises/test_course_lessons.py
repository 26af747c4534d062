"""The lessons that have no trusted Python. `margem lesson check` grades their right and wrong solutions."""

import re
import runpy

import numpy as np
import pytest

from grading.lessons import load_lesson, trusted_version
from grading.questions.block import Block
from grading.runner.diagnosis import problems
from grading.text import LANGUAGES, plain_text
from tests.exercises.test_svm_lesson import TELLS
from tests.support.folders import ROOT

LESSONS = [load_lesson(ROOT / "exercises" / name) for name in ("regression", "trees", "networks", "validation")]
STATEMENTS = [each for lesson in LESSONS for pause in lesson.pauses for each in pause.find(Block).statements]


def run(*files):
    names = {"np": np}
    for file in files:
        exec(file.read_text(encoding="utf-8"), names)
    return names


def test_any_instructor_can_change_their_python():
    assert [trusted_version(lesson.folder) for lesson in LESSONS] == [None] * 4


@pytest.mark.parametrize("language", LANGUAGES)
def test_neither_length_nor_tone_tells_the_true_wording(language):
    true_is_longer = 0
    for statement in STATEMENTS:
        given, mirrored = plain_text(statement.text[language]), plain_text(statement.mirrored[language])
        true, false = (given, mirrored) if statement.key else (mirrored, given)
        assert 0.9 < len(true) / len(false) < 1.1, true
        assert not re.search(TELLS, f"{true} {false}", re.IGNORECASE), true
        assert statement.explanation[language] and statement.misconception[language]
        true_is_longer += len(true) > len(false)
    assert 1 / 3 <= true_is_longer / len(STATEMENTS) <= 2 / 3


@pytest.mark.parametrize(
    ("exercise", "function", "generator", "mistakes"),
    [
        ("regression/ridge", "fit_ridge", "inputs", ["penalised-bias", "half-penalty", "x-rescaled"]),
        ("regression/logistic", "fit_logistic", "inputs", ["penalised-bias", "double-penalty", "x-rescaled"]),
        ("trees/best_split", "best_split", "inputs", ["entropy", "cuts-ties"]),
        ("trees/boosting", "fit_stump", "fit_stump_inputs", ["unweighted"]),
    ],
)
def test_every_draw_shows_the_subtlest_mistakes(exercise, function, generator, mistakes):
    folder = ROOT / "exercises" / exercise
    cost, right = run(folder / "judge.py")["cost"], run(folder / "solution.py")[function]
    draw = runpy.run_path(folder / "inputs.py")[generator]
    for mistake in mistakes:
        wrong = run(folder / "solution.py", folder / f"mistakes/{mistake}.py")[function]
        for seed in range(5):
            cases = draw(np.random.default_rng(seed))
            assert any(cost(*case, *wrong(*case)) > 1.01 * cost(*case, *right(*case)) for case in cases), mistake


def test_every_line_whose_edit_repairs_the_code_is_cited(shared_sandbox, monkeypatch):
    monkeypatch.setattr(problems, "SEARCH_SECONDS", 8)  # so that a slow machine reaches both
    trees = LESSONS[1]
    source = (trees.folder / "best_split/solution.py").read_text().replace("= min(", "= max(")
    arguments = trees.folder, next(one for one in trees.exercises if one.id == "best-split"), source, 1
    cause = shared_sandbox.explain(*arguments, shared_sandbox.grade(*arguments)).cause
    assert cause.lines == [7, 17] and cause.details[0].id == "repaired-at-any"  # a sign on line 7 also repairs it
