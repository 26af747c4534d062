"""Loading an exercise with no checks.py, and telling what a lesson may run outside the sandbox."""

import py_compile
import shutil
import time

import pytest

from grading.lessons import load_lesson, trusted_version
from grading.lessons.code import import_from_lesson
from grading.text import LessonError, in_language
from tests.support.exercise_folders import write_lesson, written_exercise
from tests.support.folders import ROOT

SOLUTION = '''
import numpy as np  # arrays
SECRET, EPS = 7, 1e-9
K = 3

def helper(x):
    return SECRET * x

def score(
    x: list[float],  # helper: (
    k=K,
) -> float:
    """Return the score.

def not_a_function():
    """
    return helper(x)

class Model:
    def __init__(self, depth=2): self.depth = depth
    def grow(self):
        return SECRET
    def predict(self, x):
        'One for each.'
        return self.grow()

print(score([1]))
'''
FILES = {"solution.py": SOLUTION}


def test_the_starter_keeps_the_contract_and_none_of_the_answer(tmp_path):
    exercise = written_exercise(tmp_path, FILES, "examples = ['score([1])', 'Model().predict(\"helper(\")']")
    starter = exercise.starter["en"]
    exec(starter, namespace := {})
    assert exercise.functions == ("score", "Model")
    assert {*namespace} == {"__builtins__", "np", "K", "score", "Model"}
    assert namespace["score"].__doc__.startswith("Return the score.")
    assert namespace["Model"].predict.__doc__ == "One for each."
    assert not any(word in starter for word in ("SECRET", "grow", "self.depth"))


@pytest.mark.parametrize(
    ("inputs", "settings", "generators"),
    [
        ("def inputs(rng): ...", "examples = ['score(1)']", {"score": "inputs"}),
        ("def inputs(rng): ...", "functions = ['helper']", {"helper": "inputs"}),
        (
            "def score_inputs(rng): ...\ndef helper_inputs(rng): ...",
            "",
            {"score": "score_inputs", "helper": "helper_inputs"},
        ),
    ],
)
def test_a_generator_finds_its_function(tmp_path, inputs, settings, generators):
    assert written_exercise(tmp_path, FILES | {"inputs.py": inputs}, settings).generators == generators


@pytest.mark.parametrize(
    ("files", "settings", "place", "words"),
    [
        ({}, "", "examples", "chamadas de exemplo"),
        ({}, "examples = ['score(1)', 'scor(1)']", "examples 2", "deve chamar"),
        ({}, "examples = ['score(1)']\nfunctions = ['score', 'Model']", "functions", "chama Model"),
        ({}, "functions = ['absent']", "functions", "não define"),
        ({"inputs.py": "def inputs(rng): ..."}, "", "", "score_inputs"),
        ({"inputs.py": "def scor_inputs(rng): ..."}, "examples = ['score(1)']", "", "leva o nome"),
        ({"solution.py": "x = 1\n" * 50_000}, "", "", "200 kB"),
        ({}, "include = ['/etc/hostname']", "include", ""),
        ({}, "limits.memory_mb = 9999", "limits, memory_mb", ""),
        *(
            ({}, f"libraries = ['{name}']", "libraries 1", "")
            for name in ("flask", "os", "numpy.f2py", "numpy.absent", "scipy.conftest", "sklearn.svm.__init__")
        ),
    ],
)
def test_what_cannot_be_graded_is_refused(tmp_path, files, settings, place, words):
    with pytest.raises(LessonError) as raised:
        load_lesson(write_lesson(tmp_path, FILES | files, settings))
    [problem] = raised.value.problems
    assert problem.place == place
    assert words in in_language(problem.message, "pt-BR")


def test_nothing_outside_the_lesson_is_read(tmp_path):
    (tmp_path / "outside.toml").write_text("[messages]\nsecret = 'x'")
    folder = write_lesson(tmp_path / "week", FILES, "examples = ['score(1)']")
    (folder / "task/data.csv").symlink_to(tmp_path / "outside.toml")
    with pytest.raises(LessonError, match="not a link"):
        load_lesson(folder)
    write_lesson(folder, {"checks.py": "1", "starter.py": "1"}, "functions = ['f']\ninclude = ['../../outside.toml']")
    with pytest.raises(LessonError, match="outside the lesson"):
        load_lesson(folder)


@pytest.mark.parametrize("piece", ["(", "'\\", '"""\\', "a ", "a,", "\\\n", "def f(a):\n", "@x\n", ",   "])
def test_any_text_loads_quickly(tmp_path, piece):
    text = piece * (190_000 // len(piece))
    started = time.process_time()
    files = {"solution.py": f"def score(x): 1\ndef f({text}" if piece == ",   " else f"def score(x): 1\n{text}"}
    try:
        assert "score" in written_exercise(tmp_path, files, f"examples = ['score(f({'a ' * 9000}))']").functions
    except LessonError as refused:
        assert "too long or too deeply nested" in str(refused)
    assert time.process_time() - started < 3


@pytest.fixture
def trusted(tmp_path):
    return shutil.copytree(ROOT / "docs/example-lesson", tmp_path / "trees")


def add(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("a") as file:
            file.write("\nVALUE = 1\n")


def test_a_lesson_with_no_trusted_python_has_no_such_version(tmp_path):
    folder = shutil.copytree(ROOT / "docs/example-no-checks", tmp_path / "week")
    add(folder, "notes.txt", "images/a.png")
    assert trusted_version(folder) is None
    add(folder, "figures.pyc")
    assert trusted_version(folder)


def test_words_and_plain_exercises_leave_the_trusted_version_alone(trusted):
    before = trusted_version(trusted)
    shutil.copytree(ROOT / "docs/example-no-checks/knn", trusted / "knn")
    add(trusted, "lesson.toml", "pauses/2.toml", "images/a.png", "best_split/statement.en.md", "__pycache__/a.pyc")
    assert trusted_version(trusted) == before is not None


@pytest.mark.parametrize(
    "names",
    [
        ["figures.py"],
        ["labels.toml"],
        [".hidden.py"],
        ["best_split/exercise.toml"],
        ["best_split/data.csv"],
        ["figures.so"],
        ["figures/exercise.toml", "figures/__init__.py"],
        ["task/exercise.toml", "task/checks.py"],
        ["pauses/__init__.py"],
    ],
)
def test_anything_else_changes_it(trusted, names):
    before = trusted_version(trusted)
    add(trusted, *names)
    assert trusted_version(trusted) not in (before, None)


def test_a_lesson_with_a_link_equals_no_other(trusted, tmp_path):
    (trusted / "helpers.py").symlink_to("notes.md")
    assert trusted_version(shutil.copytree(trusted, tmp_path / "copy", symlinks=True)) != trusted_version(trusted)


def test_trusted_python_imports_nothing_that_its_version_leaves_out(trusted):
    add(trusted, "task/exercise.toml", "task/solution.py", "helpers.py")
    with pytest.raises(ImportError, match="only in the sandbox"):
        import_from_lesson(trusted, "task.solution")
    py_compile.compile(trusted / "helpers.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    (trusted / "helpers.py").write_text("VALUE = 2")
    assert import_from_lesson(trusted, "helpers").VALUE == 2
