"""Exercises with only fixed examples: honest code passes the inputs that are drawn like them, and a table does not."""

import pytest

from grading.authoring import check_lesson
from grading.text import in_language
from tests.support.exercise_folders import written_exercise
from tests.support.fixed_examples import IMPORTS, SAMPLES, honest_solutions, lookup_table, written_sample

DOUBLE = "def double(x):\n    return 2 * x\n"


@pytest.mark.parametrize("name", ["factorial", "majority", "mahalanobis", "kernel", "words", "group-means", "scaler"])
def test_honest_code_passes_and_a_table_fails(shared_sandbox, tmp_path, name):
    exercise = written_sample(tmp_path, name)
    for source in honest_solutions(name):
        assert shared_sandbox.grade(tmp_path, exercise, source, 1).score == 1
    report = shared_sandbox.grade(tmp_path, exercise, lookup_table(name), 1)
    assert (report.score, report.checks[0].case.id) == (0, "case:drawn-inputs")


def test_a_drawn_input_can_be_written_as_an_example(shared_sandbox, tmp_path):
    (preview,) = shared_sandbox.preview(tmp_path, written_sample(tmp_path, "knn"), 1)
    namespace = {}
    exec(IMPORTS + SAMPLES["knn"]["solution"], namespace)
    for case in preview.cases:
        assert "\n" not in case.example and str(eval(case.example, namespace)) == case.result


def test_a_drawn_table_is_shown_by_its_first_rows(shared_sandbox, tmp_path):
    (preview,) = shared_sandbox.preview(tmp_path, written_sample(tmp_path, "group-means"), 1)
    shown = dict(preview.cases[0].arguments)["table"]
    assert shown.startswith("{'city': ['") and shown.endswith("]} (5, 2)")


def test_a_generator_that_draws_nothing_counts_as_examples(shared_sandbox, tmp_path):
    for number, (value, is_imitated) in enumerate((("21", True), ("np.random.rand()", False), ("rng.random()", False))):
        files = {"solution.py": DOUBLE, "inputs.py": f"def inputs(rng):\n    yield {value}\n"}
        exercise = written_exercise(tmp_path / str(number), files)
        (preview,) = shared_sandbox.preview(tmp_path / str(number), exercise, 1)
        assert (preview.are_similar, preview.accepts_a_table) == (is_imitated, False)


def test_an_input_on_which_another_right_solution_disagrees_is_dropped(shared_sandbox, tmp_path):
    files = {
        "solution.py": "def half(n):\n    return (n + 1) // 2\n",
        "solutions/even.py": "def half(n):\n    return round(n / 2)",
    }
    written_exercise(tmp_path, files, "examples = ['half(3)', 'half(90)']")
    assert check_lesson(tmp_path, grader=shared_sandbox) == []


def test_an_input_on_which_the_solution_never_ends_is_dropped(shared_sandbox, tmp_path):
    solution = "def steps(n):\n    count = 0\n    while n:\n        n, count = n - 3, count + 1\n    return count\n"
    settings = "examples = ['steps(3)', 'steps(90)']\nlimits.call_seconds = 0.2"
    exercise = written_exercise(tmp_path, {"solution.py": solution}, settings)
    assert shared_sandbox.grade(tmp_path, exercise, "def steps(n):\n    return n / 3", 1).score == 1


def test_publishing_says_when_nothing_can_be_drawn(shared_sandbox, tmp_path):
    files, examples = {"solution.py": "def answer():\n    return 42\n"}, "examples = ['answer()']\n"
    written_exercise(tmp_path / "open", files, examples)
    (problem,) = check_lesson(tmp_path / "open", grader=shared_sandbox)
    assert problem.place == "examples" and "uma tabela" in in_language(problem.message, "pt-BR")
    written_exercise(tmp_path / "chosen", files, examples + "judge.answer.only_examples = true")
    assert check_lesson(tmp_path / "chosen", grader=shared_sandbox) == []
