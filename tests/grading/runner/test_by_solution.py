"""Exercises with no checks.py, in the real sandbox."""

import shutil

import pytest

from grading.authoring import check_lesson
from grading.lessons import load_lesson, solution_source
from grading.reports import render_report, report_figure
from grading.reports.report import EXAMPLE
from grading.runner import GraderFault
from grading.text import in_language
from tests.support.exercise_folders import write_lesson, written_exercise
from tests.support.folders import ROOT

FOLDER = ROOT / "docs/example-no-checks"
KNN, LINE = load_lesson(FOLDER).exercises
PLAIN_KNN = """
from collections import Counter

def knn_predict(X, y, queries, k=3):
    labels = []
    for query in queries:
        far = [sum((a - b) ** 2 for a, b in zip(row, query)) for row in X]
        order = sorted(range(len(X)), key=lambda row: far[row])
        labels.append(Counter(y[row] for row in order[:k]).most_common(1)[0][0])
    return labels
"""
DOUBLE = {"solution.py": "def double(x):\n    return 2 * x\n"}
TWO_EXAMPLES = "examples = ['double(21)', 'double(617)']\n"


def looked_into(grader, *what):
    return grader.locate(*what, grader.explain(*what, grader.grade(*what)))


def test_the_example_passes_its_check(shared_sandbox):
    assert check_lesson(FOLDER, grader=shared_sandbox) == []


def test_another_method_passes(shared_sandbox):
    assert shared_sandbox.grade(FOLDER, KNN, PLAIN_KNN, 5).score == 1
    fit = "import numpy as np\ndef fit_line(table, x, y):\n    return np.polyfit(table[x], table[y], 1)"
    assert shared_sandbox.grade(FOLDER, LINE, fit, 5).score == 1


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("(a - b) ** 2", "abs(a - b)", ["manhattan"]),
        ("order[:k]", "order[:1]", ["nearest-only"]),
        ("order[:k]", "order[-k:]", []),
        ("return labels", "return labels[:-1] + [1 - labels[-1]]", []),
    ],
)
def test_only_the_mistake_that_was_made_is_named(shared_sandbox, right, wrong, named):
    report = shared_sandbox.grade(FOLDER, KNN, PLAIN_KNN.replace(right, wrong), 5)
    assert (report.score, report.mistakes) == (0, named)


def test_a_slip_is_shown_on_a_small_instance_and_located(shared_sandbox, capsys):
    source = PLAIN_KNN.replace("(a - b)", "(a + b)")
    report = looked_into(shared_sandbox, FOLDER, KNN, source, 5)
    assert "(a + b)" in source.split("\n")[report.suspect_lines[0] - 1]
    exec(source + report.example.result.code, {})
    exec(PLAIN_KNN + report.example.result.code, {})
    found, right = capsys.readouterr().out.splitlines()
    assert found != right
    assert "deveria valer" in render_report(report, KNN, source, "pt-BR").example.result.message
    assert b"<svg" in report_figure(FOLDER, KNN, report, EXAMPLE, "en")


def test_the_cell_for_a_drawn_table_runs(shared_sandbox, capsys):
    source = solution_source(FOLDER, LINE).replace(
        "    slope =", "    table = table.reset_index().sort_values(x)[1:] if x == 'age' else table\n    slope ="
    )
    what = FOLDER, LINE, source, 5
    exec(source + shared_sandbox.explain(*what, shared_sandbox.grade(*what)).example.result.code, {})
    assert "np.float64" in capsys.readouterr().out


def test_the_pre_check_tells_the_form_and_not_the_numbers(shared_sandbox):
    def prechecked(source):
        return render_report(shared_sandbox.grade(FOLDER, KNN, source, 5, precheck=True), KNN, source, "en")

    assert "return missing" in prechecked(PLAIN_KNN.replace("return labels", "pass")).checks[0].message
    wrong = prechecked(PLAIN_KNN.replace("order[:k]", "order[-k:]"))
    assert (wrong.checks[0].status, wrong.wrong_in_precheck) == ("passed", ["knn_predict gives the expected results"])


def test_copying_reports_does_not_pass_fixed_examples(shared_sandbox, tmp_path):
    exercise = written_exercise(tmp_path, DOUBLE, TWO_EXAMPLES)
    table = {}
    for _attempt in range(6):
        report = shared_sandbox.grade(tmp_path, exercise, f"def double(x):\n    return {table}.get(x, 0)\n", 1)
        assert report.score == 0
        expected = int(report.checks[0].message.values["expected"])
        table[expected // 2] = expected
    assert {21, 617} < table.keys()


def test_classes_nested_calls_text_labels_and_attached_files(shared_sandbox, tmp_path):
    solution = """
import pandas as pd

class Commonest:
    def fit(self, y):
        self.label_ = pd.Series(y[y != "?"]).mode()[0]

    def predict(self, n):
        return [self.label_] * n

def known():
    return set(pd.read_csv("pets.csv").kind)

def count(kinds, extra):
    return {"all": len(kinds | extra)}, None
"""
    calls = [
        'Commonest().fit(pd.read_csv("pets.csv").kind.values).predict(2)',
        'Commonest().fit(np.array(["?", "?", "b"])).label_',
        'count(known(), extra={"ant"})[0]',
    ]
    files = {"solution.py": solution, "pets.csv": "kind\ncat\ndog\ncat\n"}
    exercise = written_exercise(tmp_path, files, f"examples = {calls}\njudge.count.only_examples = true")
    assert check_lesson(tmp_path, grader=shared_sandbox) == []
    report = shared_sandbox.grade(tmp_path, exercise, solution.replace("def known", "def other"), 1)
    assert (report.score, report.symptom.message.values["function"]) == (0.5, "known")


def test_a_generator_may_use_scikit_learn_which_students_may_not(shared_sandbox, tmp_path):
    inputs = "from sklearn.datasets import load_iris\ndef inputs(rng):\n    yield rng.permutation(load_iris().data)"
    exercise = written_exercise(tmp_path, DOUBLE | {"inputs.py": inputs})
    assert shared_sandbox.grade(tmp_path, exercise, "def double(x):\n    return x + x", 1).score == 1
    refused = shared_sandbox.grade(tmp_path, exercise, "def double(x):\n    import sklearn", 1)
    assert refused.symptom.message.id == "import-refused"


def test_a_solution_may_fit_one_of_scikit_learn_s_models_to_a_table(shared_sandbox, tmp_path):
    solution = (
        "from sklearn.dummy import DummyRegressor\ndef mean(t):\n    return DummyRegressor().fit(t, t.a).predict(t)"
    )
    settings = "libraries = ['pandas', 'sklearn']\nexamples = ['mean(pd.DataFrame({\"a\": [1, 3]}))']"
    exercise = written_exercise(tmp_path, {"solution.py": solution}, settings)
    assert shared_sandbox.grade(tmp_path, exercise, "def mean(t):\n    return [t.a.mean()] * 2", 1).score == 1


def test_the_author_s_python_is_confined_and_leaves_nothing_to_the_student(shared_sandbox, tmp_path):
    marker = tmp_path / "ran"
    escape = f"try:\n    open({str(marker)!r}, 'w')\nexcept OSError:\n    open('secret.txt', 'w').write('x')\n"
    files = {
        "solution.py": DOUBLE["solution.py"].replace("    return", "    open('secret.txt', 'w')\n    return") + escape,
        "inputs.py": escape + "def inputs(rng):\n    yield 4\n",
        "mistakes/half.py": escape + "def double(x):\n    return x / 2\n",
        "figures.py": escape,
    }
    exercise = written_exercise(tmp_path, files, "[mistakes.half]\ntitle = 'Half'\nadvice = '{0.__class__}'")
    assert check_lesson(tmp_path, grader=shared_sandbox) == []
    spy = f"""
import gc, os
def double(x):
    print(os.listdir("."), [each for each in gc.get_objects() if type(each) is dict and "examples" in each])
    return open({str(tmp_path / "task/solution.py")!r}).read()
"""
    report = shared_sandbox.grade(tmp_path, exercise, spy, 1)
    output = shared_sandbox.grade(tmp_path, exercise, spy, 1, precheck=True).output  # a free report has none
    assert (output, report.symptom.message.id) == ("[] []\n", "not-allowed")
    assert not marker.exists()


MISTAKES = "".join(f"[mistakes.{name}]\ntitle = 'A'\nadvice = 'B'\n" for name in ("a", "b"))
SQUARE, HALF = "def double(x):\n    return x * x\n", "def double(x):\n    return x / 2\n"


@pytest.mark.parametrize(
    ("files", "settings", "file", "place", "words"),
    [
        ({}, "examples = ['double(1)', 'double(1']", "exercise.toml", "examples 2", "SyntaxError"),
        ({}, "examples = ['double(y)']", "exercise.toml", "examples 1", "NameError"),
        ({}, "examples = ['double(1, 2)']", "exercise.toml", "examples 1", "não combina"),
        ({}, "examples = ['double(1) == 2']", "exercise.toml", "examples 1", "deve ser uma chamada"),
        ({}, "examples = ['double(lambda: 1)']", "exercise.toml", "examples 1", "tipo function"),
        ({}, "examples = ['double(None)']", "solution.py", "line 2", "com o exemplo 1"),
        ({}, "examples = ['double(pd.Series([1]))']\nlibraries = ['numpy']", "exercise.toml", "libraries", "pandas"),
        ({}, TWO_EXAMPLES + "forbidden = ['numpy.absent']", "exercise.toml", "forbidden 1", "não existe"),
        ({"solution.py": "def double(x):\n    return 2 *\n"}, TWO_EXAMPLES, "solution.py", "line 2", "SyntaxError"),
        ({"solution.py": "def double(x):\n    2 * x\n"}, TWO_EXAMPLES, "solution.py", "", "Falta um return"),
        (
            {"solution.py": "from grading import api\ndef double(x):\n    return api"},
            TWO_EXAMPLES,
            "solution.py",
            "line 1",
            "não está disponível",
        ),
        (
            {"solution.py": "import random\ndef double(x):\n    return random.random()"},
            TWO_EXAMPLES,
            "solution.py",
            "check double",
            "aleatório",
        ),
        ({"inputs.py": "def inputs(rng):\n    yield 1 / 0"}, "", "inputs.py", "line 2", "ZeroDivisionError"),
        ({"inputs.py": "def inputs(rng):\n    return 1, 2"}, "", "inputs.py", "", "yield"),
        (
            {"inputs.py": "def inputs(rng):\n    while True: pass"},
            "limits.call_seconds = 0.3",
            "inputs.py",
            "",
            "O tempo acabou",
        ),
        (
            {"mistakes/a.py": SQUARE, "mistakes/b.py": "def doble(x): 0"},
            TWO_EXAMPLES + MISTAKES,
            "mistakes/b.py",
            "",
            "passa em todas",
        ),
        (
            {"mistakes/a.py": SQUARE, "mistakes/b.py": "\ndef double(:"},
            TWO_EXAMPLES + MISTAKES,
            "mistakes/b.py",
            "line 2",
            "não consegue ler",
        ),
        (
            {"mistakes/a.py": SQUARE, "mistakes/b.py": HALF.replace("x /", "y /")},
            TWO_EXAMPLES + MISTAKES,
            "mistakes/b.py",
            "line 2",
            "NameError",
        ),
        (
            {"mistakes/a.py": SQUARE, "mistakes/b.py": SQUARE.replace("* x", "** 2")},
            TWO_EXAMPLES + MISTAKES,
            "mistakes/a.py",
            "",
            "não se distingue de b",
        ),
        ({"mistakes/a.py": SQUARE}, TWO_EXAMPLES + MISTAKES, "mistakes/b.py", "", "falta a solução errada"),
        ({"mistakes/a.py": SQUARE}, TWO_EXAMPLES, "mistakes/a.py", "", "conselho"),
    ],
)
def test_a_fault_of_the_author_s_is_placed_and_worded(shared_sandbox, tmp_path, files, settings, file, place, words):
    problem, *_others = check_lesson(write_lesson(tmp_path, DOUBLE | files, settings), grader=shared_sandbox)
    assert (problem.file, problem.place) == (tmp_path / "task" / file, place)
    assert words in in_language(problem.message, "pt-BR")


def test_a_fault_of_the_author_s_is_no_verdict(shared_sandbox, tmp_path):
    exercise = written_exercise(tmp_path, DOUBLE, "examples = ['double(None)']")
    with pytest.raises(GraderFault):
        shared_sandbox.grade(tmp_path, exercise, HALF, 1)


def test_a_wrong_solution_serves_beside_written_checks(shared_sandbox, tmp_path):
    folder = shutil.copytree(ROOT / "docs/example-lesson", tmp_path / "trees")
    (folder / "best_split/mistakes").mkdir()
    (folder / "best_split/mistakes/error-rate.py").write_text("def gini(y):\n    return min(y.mean(), 1 - y.mean())\n")
    with (folder / "best_split/exercise.toml").open("a") as file:
        file.write("\n[mistakes.error-rate]\ntitle = 'The error rate'\nadvice = 'That is another measure.'\n")
    [exercise] = load_lesson(folder).exercises
    source = solution_source(folder, exercise) + "\ndef gini(y):\n    return 1 - max(np.mean(y), np.mean(1 - y))\n"
    assert shared_sandbox.grade(folder, exercise, source, 1).mistakes == ["error-rate"]
    assert shared_sandbox.grade(folder, exercise, source.replace("1 - max", "max"), 1).mistakes == []
