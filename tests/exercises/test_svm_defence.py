"""Half of a dual solver's defence is on the method. Each key is worked out again here, from the question's numbers."""

import numpy as np
import pytest

from grading.lessons import solution_source
from grading.reports import render_defence
from grading.runner.defence.dead_code import has_effect
from grading.runner.defence.method import method_questions
from grading.text import LANGUAGES
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES, LESSON
from tests.support.solvers import SOLVER

METHOD = {"step", "box", "equality", "kkt"}


def best_step(said):
    C = said.get("C", np.inf)
    first, second = said["first"], said["second"]
    if said["first_label"] == said["second_label"]:
        low, high = max(0, first + second - C), min(C, first + second)
    else:
        low, high = max(0, second - first), min(C, C + second - first)
    return np.clip(second + said["second_label"] * said["errors"] / said["eta"], low, high)


def by_theory(question):
    said = {name: value for sentence in question.prompt for name, value in sentence.values.items()}
    return {
        "ask-step-result": lambda: best_step(said),
        "ask-equality": lambda: -said["label"] * np.dot(said["weights"], said["labels"]),
        "ask-equality-regression": lambda: -sum(said["weights"]),
        "ask-box": lambda: min(said["largest"], said["new_C"]),
        "ask-box-regression": lambda: min(said["largest"], said["new_C"]),
        "ask-place": lambda: 1,
        "ask-place-regression": lambda: np.sign(said["weight"]) * said["epsilon"],
        "ask-weight": lambda: 0 if said["place"] > 1 else said["C"],
        "ask-weight-regression": lambda: (abs(said["place"]) > said["epsilon"]) * np.sign(said["place"]) * said["C"],
    }[question.prompt[-1].id]()


def model(exercise):
    return solution_source(LESSON.folder, EXERCISES[exercise])


@pytest.mark.parametrize(
    ("exercise", "source", "topics"),
    [
        ("soft-margin", SOLVER, METHOD),
        ("soft-margin", (SAMPLES / "submissions/soft-margin/t01_cvxopt.py").read_text(), METHOD - {"step"}),
        ("hard-margin", model("hard-margin"), METHOD - {"box"}),
        ("svr", model("svr"), METHOD - {"step"}),
    ],
    ids=["pairs", "library", "hard", "regression"],
)
def test_each_key_is_what_the_theory_gives(shared_sandbox, exercise, source, topics):
    questions = []
    for seed in range(3):
        with shared_sandbox.defence_context(LESSON.folder, EXERCISES[exercise], source, seed, 60) as context:
            questions += [candidate.question for candidate in method_questions(context, {})]
    assert {question.kind for question in questions} == topics
    for question in questions:
        misses = [abs(option.values["number"] - by_theory(question)) for option in question.options]
        assert misses.pop(question.key) <= 0.025 < min(misses) and len(misses) == 3, question


def test_half_are_on_the_method_and_the_step_names_its_line(shared_sandbox):
    defence = shared_sandbox.defence(LESSON.folder, EXERCISES["soft-margin"], SOLVER, 1)
    assert 2 * sum(question.kind in METHOD for question in defence.questions) >= len(defence.questions) >= 3
    [[line]] = [question.lines for question in defence.questions if question.kind == "step"]
    assert SOLVER.split("\n")[line - 1].strip().startswith("alpha[")
    for language in LANGUAGES:
        for asked in render_defence(defence, EXERCISES["soft-margin"], language):
            assert not any(mark in asked.prompt + asked.explanation for mark in ("{", "ask-", "why-"))


def test_a_line_whose_value_reaches_no_result_has_no_effect(shared_sandbox):
    head = "    K = X @ X.T\n"
    source = SOLVER.replace(
        head, head + "    norms = (X * X).sum(1)\n    total = norms @ y\n    print(total)\n    X = 1 * X\n"
    )
    first = source.split("\n").index(head.rstrip()) + 1
    with shared_sandbox.defence_context(LESSON.folder, EXERCISES["soft-margin"], source, 1, 60) as context:
        assert [has_effect(context, first + offset) for offset in range(5)] == [True, False, False, False, False]
