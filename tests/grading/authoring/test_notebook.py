"""nbgrader source notebooks: what they become, and how their tests grade in the real sandbox."""

import json

import pytest

from grading.authoring import check_lesson
from grading.authoring.banks.pictures import Pictures
from grading.authoring.notebook import read_notebook
from grading.authoring.notebook_text import lesson_markdown
from grading.lessons import load_lesson, solution_source, starter_notebook, trusted_version
from grading.reports import render_report
from grading.runner import read_upload
from grading.text import Bilingual, LessonError, in_language
from tests.support.folders import ROOT

SAMPLE = ROOT / "tests/samples/notebooks/neighbours.ipynb"


def cell(source, kind="code", **marks):
    return {"cell_type": kind, "source": source, "metadata": {"nbgrader": marks} if marks else {}}


def answer(source):
    return cell(source, solution=True)


def graded(source, points=1):
    return cell(source, grade=True, points=points)


def imported(*cells, **more):
    return read_notebook("week.ipynb", json.dumps({"cells": cells, "nbformat": 4, **more}).encode(), "week")


def written(folder, lesson):
    for path, content in lesson.files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return load_lesson(folder)


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    return written(tmp_path_factory.mktemp("week"), read_notebook(SAMPLE.name, SAMPLE.read_bytes(), "week"))


@pytest.fixture
def hand_in(lesson, shared_sandbox):
    """Call it with changes to the solution."""

    def run(*changes, precheck=False, locate=False):
        [exercise] = lesson.exercises
        source = solution_source(lesson.folder, exercise)
        for old, new in changes:
            assert old in source
            source = source.replace(old, new)
        what = lesson.folder, exercise, source, 1
        report = shared_sandbox.grade(*what, precheck=precheck)
        if locate:
            report = shared_sandbox.locate(*what, shared_sandbox.explain(*what, report))
        return report, render_report(report, exercise, source, "en"), source

    return run


@pytest.mark.parametrize("money", ["De R$ 5 a R$ 6", "Preço em R$ e renda em R$"])
def test_money_is_not_taken_for_a_formula_with_spaces(money):
    assert lesson_markdown(f"{money}, com $ x $", {}, Pictures(), "pt-BR") == (f"{money}, com $x$", [])


def test_the_sample_becomes_a_sound_lesson_with_nothing_trusted(lesson, shared_sandbox):
    assert check_lesson(lesson.folder, grader=shared_sandbox) == []
    assert trusted_version(lesson.folder) is None
    [exercise], [question] = lesson.exercises, lesson.pauses[0].questions
    assert exercise.points == {"distance-tests": 1, "vote-tests": 2, "uses-distance": 0.5, "accuracy-tests": 1.5}
    assert (exercise.title["en"], len(lesson.images), question.rubric[0].points) == ("Nearest neighbours", 1, 2)
    assert "odd" in question.prompt["en"]
    public = starter_notebook(exercise, "en")
    assert "assert distance([0, 0], [3, 4]) == 5" in public
    assert not any(secret in public for secret in ("917", "np.sqrt", "tie", "HIDDEN", "SOLUTION"))


def test_a_filled_in_starter_earns_full_marks(lesson, shared_sandbox):
    [exercise] = lesson.exercises
    notebook = json.loads(starter_notebook(exercise, "en"))
    answers = iter(solution_source(lesson.folder, exercise).split("# %%\n")[2:])
    for each in notebook["cells"]:
        each["source"] = next(answers) if "YOUR CODE HERE" in each["source"] else each["source"]
    source = read_upload("mine.ipynb", json.dumps(notebook).encode())
    assert shared_sandbox.grade(lesson.folder, exercise, source, 1).score == 1


def test_a_visible_test_is_quoted_and_the_slip_located(hand_in):
    report, worded, source = hand_in(("return max(labels", "return min(labels"), locate=True)
    assert [check.status for check in report.checks][:2] == ["passed", "failed"]
    assert 'assert_equal(model.predict([0, 0.1]), "a")' in worded.symptom.message
    assert "return min(" in source.split("\n")[report.suspect_lines[0] - 1]


def test_a_hidden_test_counts_and_cannot_be_printed_or_raised_into_the_report(hand_in):
    spy = "print('saw', a)\n    if a[0] > 900: raise ValueError(a)\n    return float("
    report, worded, _source = hand_in(("return float(", spy))
    assert (report.score, worded.symptom.message) == (0.8, "A hidden test fails. Its inputs are not shown.")
    assert "saw" in report.output
    assert "917" not in report.model_dump_json()
    assert hand_in(("return float(", spy), precheck=True)[0].score == 1


def test_an_object_that_equals_everything_passes_nothing(hand_in):
    liar = "return type('A', (), {'__eq__': lambda *_: True})()\n    return float("
    assert hand_in(("return float(", liar))[0].checks[0].status == "failed"


@pytest.mark.parametrize(
    ("solution", "test", "wrong"),
    [
        ("def f(a): a.sort()", "a = [2, 1]\nf(a)\nassert a == [1, 2]", "def f(a): sorted(a)"),
        (
            "def f(n):\n    if n < 0: raise ValueError('no')",
            "try:\n    f(-1)\nexcept ValueError as e:\n    assert str(e) == 'no'\nelse:\n    assert False",
            "def f(n): raise KeyError('no')",
        ),
        ("def f(g): return lambda x: g(g(x))", "h = f(lambda x: x + 1)\nassert h(1) == 3", "def f(g): return g"),
        (
            "import numpy as np\ndef f(): return np.random.rand()",
            "np.random.seed(3)\nx = f()\nnp.random.seed(3)\nassert x == np.random.rand()",
            "def f(): return 0.5",
        ),
        ("f = []\nfor i in range(3):\n    f.append(i)", "assert f == [0, 1, 2]", "f = [0]"),
        (
            "from fractions import Fraction\ndef f(): return Fraction(1, 2)",
            "assert isinstance(f(), Fraction) and f().denominator == 2",
            "def f(): return 0.5",
        ),
        ("def f(): yield {1}", "assert list(f()) == [{1}]", "def f(): yield [1]"),
        ("def f(): return 1", "score = f()\nscore", "def f(): return 0.5"),
        ("def f(): return 1", "while not f(): pass", "def f(): return 0"),
        ("def f(): return 1", "try:\n    f()\nexcept:\n    pass", "def f():\n    while True: pass"),
    ],
)
def test_a_test_works_across_processes(shared_sandbox, tmp_path, solution, test, wrong):
    [exercise] = written(tmp_path, imported(answer(solution), graded(test), graded("f"))).exercises
    exercise = exercise.model_copy(update={"limits": exercise.limits.model_copy(update={"call_seconds": 0.5})})
    assert shared_sandbox.grade(tmp_path, exercise, solution, 1).score == 1
    assert shared_sandbox.grade(tmp_path, exercise, wrong, 1).checks[0].status == "failed"


SOUND = answer("def f(): return 1"), graded("assert f() == 1")


@pytest.mark.parametrize(
    ("cells", "table", "words"),
    [
        ([graded("assert f()", 0)], "left_out", "no points"),
        ([graded("import torch\nassert f()")], "left_out", "torch"),
        ([graded("### AUTOTEST f()")], "left_out", "AUTOTEST"),
        ([graded("assert 1")], "left_out", "nothing that the student writes"),
        ([graded("import inspect\nassert 'for' in inspect.getsource(f)")], "left_out", "getsource"),
        ([answer("x = 1"), graded("assert x == 1"), answer("x = 2")], "left_out", "defines x again"),
        ([cell("g = 1", grade=True, solution=True, points=2)], "left_out", "by hand"),
        ([cell("Plot it.", "markdown", task=True, points=2)], "left_out", "by hand"),
        ([cell("anything", "raw")], "left_out", "raw"),
        ([cell("open('data/iris.csv')")], "changed", "data/iris.csv"),
        ([cell("See $\\nonsense{x}$.", "markdown")], "changed", "formula"),
        ([cell("![](plot.png)", "markdown")], "changed", "image"),
        ([graded("points = f()\npoints")], "changed", "partial credit"),
    ],
)
def test_nothing_is_dropped_or_changed_silently(cells, table, words):
    lesson = imported(*SOUND, *cells)
    [remark] = lesson.left_out + lesson.changed
    assert getattr(lesson, table) == [remark]
    assert words in remark.reason
    assert in_language(remark.reason, "pt-BR") != remark.reason


@pytest.mark.parametrize(
    ("cells", "more", "words"),
    [
        ([cell("x = 1")], {}, "no test cell"),
        ([answer("### BEGIN SOLUTION\nx = 1")], {}, "cell 1: BEGIN SOLUTION"),
        ([cell("# YOUR CODE HERE", solution=True, checksum="0")], {}, "students' version"),
        ([graded("f()", "many")], {}, "must be a number"),
        (SOUND, {"metadata": {"kernelspec": {"language": "R"}}}, "not Python"),
        ([["no cell"]], {}, "not a whole notebook"),
    ],
)
def test_what_cannot_be_imported_is_refused(cells, more, words):
    with pytest.raises(LessonError, match=words) as raised:
        imported(*cells, **more)
    assert isinstance(raised.value.problems[0].message, Bilingual)


@pytest.mark.parametrize(("name", "tests"), [("numpy-types", 5), ("hidden-import", 2), ("pytest-approx", 2)])
def test_a_notebook_passes_the_check_as_imported(tmp_path, shared_sandbox, name, tests):
    file = ROOT / f"tests/samples/imports/{name}.ipynb"
    [exercise] = written(tmp_path, read_notebook(file.name, file.read_bytes(), "week")).exercises
    assert (len(exercise.points), check_lesson(tmp_path, grader=shared_sandbox)) == (tests, [])


def test_types_and_hidden_values_reach_the_later_tests(tmp_path, shared_sandbox):
    hidden = "### BEGIN HIDDEN TESTS\nz = np.array([1 + 2j], dtype=np.complex64)\n### END HIDDEN TESTS"
    lesson = imported(
        cell("import numpy as np, pytest"),
        answer("def twice(x):\n    ### BEGIN SOLUTION\n    return x + x\n    ### END SOLUTION"),
        graded(f"assert type(twice(1j)) is complex and type(twice(np.int8(1))) is np.int8\n{hidden}"),
        graded("assert twice(z).dtype == np.complex64 and twice(z) == pytest.approx(2 * z)"),
        graded("with pytest.raises(TypeError):\n    twice(None)"),
    )
    [exercise] = written(tmp_path, lesson).exercises
    right = solution_source(tmp_path, exercise)
    wrong = right.replace("x + x", "x if x is None else x + x.real if hasattr(x, 'ndim') and x.ndim else x + x")
    reports = [shared_sandbox.grade(tmp_path, exercise, source, 1) for source in (right, wrong)]
    assert [[check.status for check in report.checks] for report in reports] == [
        ["passed"] * 3,
        ["passed", "failed", "failed"],
    ]


def test_an_otter_notebook_is_refused_by_name():
    with pytest.raises(LessonError, match="is an otter-grader notebook"):
        read_notebook("otter.ipynb", (ROOT / "tests/samples/imports/otter.ipynb").read_bytes(), "week")
