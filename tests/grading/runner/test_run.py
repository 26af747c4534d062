"""A Run shows what the code did on inputs that may be shown, and nothing of those that decide its score."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from grading.lessons import example_call, load_lesson, solution_source
from grading.lessons.content import Limits
from grading.reports import instance_npz, render_run
from grading.runner.trying.formatting import MAX_PNG_BYTES
from tests.grading.runner.test_hidden_draw import DOUBLE, KINDS, SEED, hidden_inputs
from tests.support.exercise_folders import written_exercise
from tests.support.folders import ROOT, SAMPLES
from tests.support.grading import EXERCISES, LESSON
from tests.support.solvers import SOLVER, WRONG_BIAS

SOFT_MARGIN = EXERCISES["soft-margin"]
PYPLOT = "import matplotlib.pyplot as plt\n"


@pytest.fixture
def run(shared_sandbox):
    def run(source, exercise=SOFT_MARGIN, folder=LESSON.folder, **options):
        return render_run(shared_sandbox.run(folder, exercise, source, **options), exercise, source, "en")

    return run


def inside(statement, solver=SOLVER):
    return solver.replace("    return alpha,", f"    {statement}\n    return alpha,")


def line_of(text, source):
    return next(number for number, line in enumerate(source.split("\n"), 1) if text in line)


def pictures(result):
    return [Image.open(io.BytesIO(base64.b64decode(plot.png)), formats=["PNG"]) for plot in result.stored.plots]


def test_every_check_has_its_numbers_whether_it_passes_or_not(run):
    result = run(inside("print('C is', C)", SOLVER.replace("alpha, w, b", "alpha, -w, b")))
    assert [check.status for check in result.checks] == ["passed", "passed", "failed", "passed"]
    assert result.checks[1].message == "The dual objective is 6.779, and the maximum is 6.779. 2% is allowed."
    assert result.checks[2].message.startswith("w is 2.91")
    assert [bool(check.instance) for check in result.checks] == [True, False, False, False]
    assert [name for name, _text in result.stored.returned] == ["alpha", "w", "b"]
    assert result.report.output == "C is 0.28\n" and result.has_wrong_answer and result.script is None


def test_a_result_with_no_difference_is_said_to_be_as_expected(run):
    result = run("import numpy as np\ndef margin_width(w):\n    return 2 / np.linalg.norm(w)\n", EXERCISES["geometry"])
    (passed,) = (check for check in result.checks if check.status == "passed")
    assert passed.message.endswith("is as expected.")


def test_checks_are_listed_only_if_one_was_judged(run):
    assert not run(inside("1 / 0")).was_judged and not run("def fit_soft_margin(X, y, C)").was_judged
    source = "def margin_width(w):\n    return 1.0\ndef signed_distance(X, w, b):\n    return 1 / 0\n"
    half = run(source, EXERCISES["geometry"])
    assert half.errors and half.was_judged


def test_the_rest_of_the_file_runs_apart_and_cannot_change_a_check(run):
    source = SOLVER + "print('top')\nif __name__ == '__main__':\n    np.zeros = None\n    print('main')\n    1 / 0\n"
    result = run(source)
    assert {check.status for check in result.checks} == {"passed"} and result.script.output == "top\nmain\n"
    assert [(error.lines, error.is_in_demo) for error in result.errors] == [([line_of("1 / 0", source)], True)]


def test_an_endless_demo_is_stopped_on_its_line_and_the_checks_are_still_shown(run):
    source = SOLVER + "while True: pass\n"
    result = run(source, SOFT_MARGIN.model_copy(update={"limits": Limits(call_seconds=0.3)}))
    (error,) = result.errors
    assert "stopped after 0.3 s" in error.message and error.lines == [line_of("while True: pass", source)]
    assert {check.status for check in result.checks} == {"passed"}


@pytest.mark.parametrize("fault", ["w = w[[7]]", "w = = 1", "w = w / 0 * 0"])
def test_an_error_is_given_once_with_its_place_in_the_notebook(run, fault):
    source = (
        "# %% [1]\n%matplotlib_inline\n\n# %% [4]\n" + inside(fault) + "\nfit_soft_margin(np.eye(2), np.r_[1, -1], 1)"
    )
    result = run(source)
    error = result.errors[0]
    assert error.lines[-1] == line_of(fault, source) and not error.is_in_demo and not result.has_wrong_answer
    assert error.place == f"code cell 4, line {line_of(fault, source) - 4}"
    assert len({error.lines[-1] for error in result.errors}) == len(result.errors)


def test_the_last_failing_instance_is_the_one_that_the_report_gave(run, grade):
    report = grade("soft-margin", WRONG_BIAS, SEED)
    X = np.load(io.BytesIO(instance_npz(report, "bias")))["X"]
    spy = "print(X.shape, X.sum())"
    result = run(inside(spy, WRONG_BIAS), failing=(report, SEED))
    assert result.report.output == f"{X.shape} {X.sum()}\n"
    assert [check.status for check in result.checks] == ["passed", "passed", "passed", "failed"]
    assert {check.status for check in run(SOLVER, failing=(report, SEED)).checks} == {"passed"}


def test_a_typed_call_shows_a_bounded_value_and_marks_only_the_files_lines(run):
    assert run(SOLVER + "X = 0", typed="alpha, w, b = fit_soft_margin(X, y, C)\nw.round(1), C").stored.value == (
        "(array([-1.4, -0.4]), 0.28)"
    )
    long = run(SOLVER, typed="print('\\0' * 10**5)\n['\\0<b>'] * 10**4")
    assert len(long.stored.value) == 4001 and len(long.script.output) == 8000 and long.script.output_note

    (own,) = run(SOLVER, typed="z = 1\nfit_soft_margin(Z, y, C)").errors
    assert own.message.startswith("“fit_soft_margin(Z, y, C)” stopped with an error. NameError") and not own.lines
    source = inside("1 / 0")
    assert run(source, typed="fit_soft_margin(X, y, C)").errors[0].lines == [line_of("1 / 0", source)]
    assert "SyntaxError" in run(SOLVER, typed="fit_soft_margin(X").errors[0].message


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_meets_no_hidden_input_and_a_typed_call_reads_no_file_of_the_exercise(
    run, shared_sandbox, tmp_path, kind
):
    files, settings = KINDS[kind]
    exercise = written_exercise(tmp_path, {"solution.py": DOUBLE} | files, settings)
    spy = "def double(x):\n    print(x)\n    return 2 * x\n"
    checked, typed = run(spy, exercise, tmp_path), run(spy, exercise, tmp_path, typed=example_call(exercise))
    x = int(checked.report.output)
    assert [check.status for check in checked.checks] == ["passed"]
    assert float(checked.stored.returned[0][1]) == pytest.approx(2 * x, rel=1e-4)
    assert typed.stored.arguments == [("x", str(x))] and typed.stored.value == str(2 * x)
    assert str(x) not in hidden_inputs(shared_sandbox, tmp_path, exercise)

    (error,) = run(spy, exercise, tmp_path, typed=f"open({str(tmp_path / 'task/solution.py')!r}).read()").errors
    assert "PermissionError" in error.message


@pytest.mark.parametrize(
    ("folder", "name", "call", "numbers"),
    [
        (
            ROOT / "docs/example-estimator",
            "knn",
            "model = KNN()\nmodel.fit(X, y)\nmodel.predict(X)",
            "medians_ is as expected",
        ),
        (SAMPLES / "judged", "split", "best_split(X, y)", "cost is 0.25, and the minimum is 0.25"),
        (SAMPLES / "judged", "backprop", "gradients(X, y, W1, b1, w2, b2)", "dW1 is as expected"),
        (SAMPLES / "predicted", "rent", "fit(X, y)", "On the training rows, the model scores"),
    ],
)
def test_an_instructors_exercise_has_numbers_and_an_example_that_runs(run, folder, name, call, numbers):
    exercise = next(exercise for exercise in load_lesson(folder).exercises if exercise.id == name)
    solution = solution_source(folder, exercise)
    checked, typed = run(solution, exercise, folder), run(solution, exercise, folder, typed=call)
    assert {check.status for check in checked.checks} == {"passed"} and numbers in checked.checks[0].message
    assert example_call(exercise) == call and typed.stored.value and not typed.errors


def test_a_typed_call_gets_the_arguments_of_the_function_that_it_names_even_a_callback(run):
    platt = EXERCISES["platt"]
    result = run(solution_source(LESSON.folder, platt), platt, typed="out_of_fold_scores(X, y, folds, fit).shape")
    assert result.stored.value == "(69,)"


def test_a_typed_call_gets_what_visible_tests_give_a_class(run, tmp_path):
    solution = "class Scale:\n def __init__(self, k):\n  self.k = k\n def of(self, x):\n  return self.k * x\n"
    tests = "# %%\nmodel = Scale(3)\n# %% test scales\nassert model.of(5) == 15\n"
    settings = "functions = ['Scale']\nforbidden = ['sorted']\n[tests.scales]\ntitle = 'Scales'\npoints = 1"
    exercise = written_exercise(tmp_path, {"solution.py": solution, "tests.py": tests}, settings)
    result = run(solution + "print(sorted('ba'))\nmissing\n", exercise, tmp_path, typed=example_call(exercise))
    assert (result.stored.value, result.script.output) == ("15", "['a', 'b']\n")
    assert [(error.lines, error.is_in_demo) for error in result.errors] == [([7], True)]


def test_plots_are_shown_once_from_wherever_they_are_drawn(run):
    source = PYPLOT + inside("plt.figure(figsize=(2, 1)); plt.scatter(*X.T); plt.title(r'$\\alpha$')")
    source += "plt.figure(figsize=(3, 1), facecolor='red'); plt.plot([1]); plt.savefig('a.png'); plt.show()\n"
    source += "import pandas as pd\npd.Series([1, 2]).plot(figsize=(90, 9))\n"
    result = run(source)
    assert [picture.size for picture in pictures(result)] == [(220, 110), (330, 110), (1000, 100)]
    assert pictures(result)[1].getpixel((0, 0)) == (255, 0, 0)
    assert {check.status for check in result.checks} == {"passed"} and not result.errors


def test_plots_are_bounded_in_number_and_size(run):
    noise = "plt.figure(figsize=(5, 5)).add_axes((0, 0, 1, 1)).imshow(np.random.rand(550, 550, 3)); plt.show()\n"
    many = "for step in range(3000): plt.figure(figsize=(1, 1)); plt.title(step); plt.show()"
    result = run(PYPLOT + SOLVER, typed=noise + many)
    assert len(result.stored.plots) == 6 and result.stored.has_more_plots and not result.errors
    assert len(base64.b64decode(result.stored.plots[0].png)) <= MAX_PNG_BYTES


@pytest.mark.parametrize("plot", ["1, 'height': 1, 'pixels': b'<svg/>'", "1001, 'height': 1, 'pixels': bytes(4004)"])
def test_a_malformed_plot_is_refused(run, plot):
    send = "import sys\nsys.modules['grading.sandbox.inside.child']._send"
    result = run(SOLVER, typed=f"{send}({{'type': 'plot', 'width': {plot}}}, exact=True)")
    assert result.errors and not result.stored.plots
