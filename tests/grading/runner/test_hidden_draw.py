"""One hidden draw decides the score, and nothing that the code does with its inputs gets them into a report."""

import io

import numpy as np
import pytest

from grading.reports import instance_npz, render_report
from grading.runner.judges import reproducing
from grading.runner.judges.harness import Harness
from grading.runner.judges.scoring import draw_all, find_checks
from grading.runner.judges.seeds import shown_seed
from tests.support.exercise_folders import written_exercise
from tests.support.grading import EXERCISES, LESSON, report_words
from tests.support.solvers import SOLVER, WRONG_BIAS

SEED = 1
DOUBLE = "def double(x):\n    return 2 * x\n"
CHECKS = """
from grading.api import Case, check, expect_close

def numbers(rng):
    return [Case("number", x=int(x)) for x in rng.integers(10**8, 10**9, 2)]

@check(numbers)
def doubles(submission, case):
    expect_close(submission.call("double", case.x, returns=()), 2 * case.x, "double", tolerance=0)
"""
INPUTS = "def inputs(rng):\n    for _ in range(2):\n        yield (int(rng.integers(10**8, 10**9)),)\n"
DRAWN_TEST = "# %% test doubles\nimport random\nx = random.randrange(10**8, 10**9)\nassert double(x) == 2 * x\n"
HIDDEN_TEST = (
    "# %% test doubles\nassert double(21) == 42\n"
    "### BEGIN HIDDEN TESTS\nassert double(918273645) == 1836547290\n### END HIDDEN TESTS\n"
)
TESTS = "functions = ['double']\n[tests.doubles]\ntitle = 'Doubles'\npoints = 1"
KINDS = {
    "checks": (
        {"checks.py": CHECKS, "starter.py": "def double(x): ..."},
        "functions = ['double']\n[checks]\ndoubles = 'Doubles'\n[cases]\nnumber = 'With x = {x}.'",
    ),
    "solution": ({"inputs.py": INPUTS}, ""),
    "tests": ({"tests.py": DRAWN_TEST}, TESTS),
    "hidden test": ({"tests.py": HIDDEN_TEST}, TESTS),
}
# Each tries to get out x and whatever it saw earlier, in this process or in a file.
LEAKS = [
    "print(seen); return 2 * x",
    "print(seen); return 0",
    "raise ValueError(seen)",
    "raise ModuleNotFoundError(name=f'm{x}')",
    "return x",
    "return {str(seen): 0}",
    "return type(f'T{x}', (), {})()",
    "return np.empty((0, x))",
]
SPY = """
import numpy as np

def double(x):
    if x == 21:
        return 42
    with open("seen", "a+") as file:
        file.write(f"{{x}} ")
        file.seek(0)
        seen = file.read()
    {}
"""


def hidden_inputs(grader, folder, exercise):
    with grader._harness(folder, exercise, SEED, lambda: False) as harness:
        if exercise.judged_by == "tests" and "HIDDEN" in (folder / "task/tests.py").read_text():
            return ["918273645"]
        return harness.judge("def double(x):\n    print(x)\n    return 2 * x").session.output.kept.decode().split()


@pytest.mark.parametrize("kind", KINDS)
def test_no_hidden_input_can_be_printed_raised_or_returned(shared_sandbox, tmp_path, kind):
    files, settings = KINDS[kind]
    exercise = written_exercise(tmp_path, {"solution.py": DOUBLE} | files, settings)
    secrets = hidden_inputs(shared_sandbox, tmp_path, exercise)
    assert secrets
    for leak in LEAKS:
        report = shared_sandbox.grade(tmp_path, exercise, SPY.format(leak), SEED)
        if leak.startswith("raise ValueError"):
            report = shared_sandbox.explain(tmp_path, exercise, SPY.format(leak), SEED, report)
        assert report.score == leak.endswith("2 * x")
        told = report.model_dump_json()
        assert not [x for x in secrets if x in told or str(2 * int(x)) in told], leak


@pytest.mark.parametrize("kind", ["checks", "solution", "tests"])
def test_a_table_of_all_that_the_reports_showed_earns_nothing(shared_sandbox, tmp_path, kind):
    files, settings = KINDS[kind]
    exercise = written_exercise(tmp_path, {"solution.py": DOUBLE} | files, settings)
    table = {}
    for _attempt in range(4):
        source = f"def double(x):\n    print(x)\n    return {table}.get(x, 0)"
        report = shared_sandbox.grade(tmp_path, exercise, source, SEED)
        assert report.score == 0
        table |= {int(x): 2 * int(x) for x in report.output.split()}
    assert len(table) >= 4


def test_the_inputs_drawn_like_fixed_examples_cannot_be_printed(shared_sandbox, tmp_path):
    exercise = written_exercise(tmp_path, {"solution.py": DOUBLE}, "examples = ['double(21)', 'double(918273645)']")
    (preview,) = shared_sandbox.preview(tmp_path, exercise, SEED)
    assert preview.are_similar
    for leak in LEAKS[:3]:
        what = tmp_path, exercise, SPY.format(leak), SEED
        report = shared_sandbox.explain(*what, shared_sandbox.grade(*what))
        assert report.score == leak.endswith("2 * x")
        assert not any(dict(case.arguments)["x"] in report.model_dump_json() for case in preview.cases)


def test_a_defence_does_not_run_on_hidden_tests(shared_sandbox, tmp_path):
    exercise = written_exercise(tmp_path, {"solution.py": DOUBLE, "tests.py": HIDDEN_TEST}, TESTS)
    with shared_sandbox.defence_context(tmp_path, exercise, DOUBLE, SEED, 10) as context:
        runs = [run for alike in context.first.runs.values() for run in alike]
    assert [run.calls[0].arguments for run in runs] == [(21,)]


def svm_cases(seed):
    return next(iter(draw_all(find_checks(LESSON.folder, EXERCISES["soft-margin"]), seed).values()))


def test_the_instance_to_download_is_from_a_shown_draw(grade):
    report = grade("soft-margin", WRONG_BIAS, SEED)
    X = np.load(io.BytesIO(instance_npz(report, "bias")))["X"]
    assert any(np.array_equal(X, case.X) for case in svm_cases(shown_seed(SEED, report.shown_draw)))
    assert not any(np.array_equal(X, case.X) for case in svm_cases(SEED))


def only_on(cases, fault):
    """Return a solver that has the fault on these cases alone."""
    sums = [float(case.X.sum()) for case in cases]
    return SOLVER.replace("    return alpha,", f"    if X.sum() in {sums}:\n        {fault}\n    return alpha,")


@pytest.mark.parametrize(
    ("fault", "score", "words"),
    [
        ("raise ValueError('secret')", 0.5, "stops with an error, or returns"),
        ("print('secret'); b = 777.7", 0.8, "the result is wrong"),
        ("alpha, w = 0.9 * alpha, 0.9 * w", None, "% from the optimum"),
    ],
)
def test_a_failure_that_no_shown_draw_repeats_is_told_without_details(grade, fault, score, words):
    source = only_on(svm_cases(SEED)[:1], fault)
    report = grade("soft-margin", source, SEED, steps=["explain"])
    assert report.score == score if score else 0 < report.score < 1
    assert (report.instances, report.errors, report.output) == ([], [], "")
    assert not report.is_worth_explaining
    told = report_words(report, "soft-margin", source)
    assert words in told and "fails only now and then" in told and "An ordinary instance" in told
    assert "secret" not in told and "777" not in told


def test_a_rare_failure_is_shown_on_the_first_draw_that_repeats_it(grade):
    source = only_on([svm_cases(SEED)[0], svm_cases(shown_seed(SEED, 2))[0]], "b += 5")
    report = grade("soft-margin", source, SEED)
    assert (report.score, report.shown_draw, report.checks[-1].message.id) == (0.8, 2, "wrong-bias")


def test_a_failure_on_a_shown_draw_alone_costs_nothing(grade):
    source = only_on(svm_cases(shown_seed(SEED, 0)), "w = -w").replace("alpha, w, b", "alpha, w, -b")
    assert grade("soft-margin", source, SEED).score == 0.8


def test_right_code_runs_once_and_an_endless_loop_is_not_waited_for_twice(grade, monkeypatch):
    sessions = []
    open_session = Harness.open_session
    monkeypatch.setattr(Harness, "open_session", lambda *what: sessions.append(open_session(*what)) or sessions[-1])
    assert (grade("soft-margin", SOLVER).score, len(sessions)) == (1, 1)

    monkeypatch.setattr(reproducing, "QUICK_SECONDS", 0.1)
    source = "def fit_soft_margin(X, y, C):\n    while True:\n        pass"
    report = grade("soft-margin", source, call_seconds=1)
    worded = render_report(report, EXERCISES["soft-margin"], source, "en")
    assert "the limit is 1 s" in worded.checks[0].message and "stopped after 0.1 s" in worded.notes[0]
    assert len(sessions) == 3


def printed(grader, folder, expression, comment=""):
    exercise = written_exercise(folder, {"solution.py": DOUBLE}, "examples = ['double(21)']")
    source = f"import os, random, secrets, time\nimport numpy as np\n{comment}\ndef double(x):\n    print({expression})"
    return grader.grade(folder, exercise, source, SEED).output.splitlines()[0]


def test_the_codes_own_randomness_is_the_same_in_every_run_and_file(shared_sandbox, tmp_path):
    sources = (
        "random.random(), np.random.rand(), np.random.default_rng().random(), np.random.RandomState().rand(), "
        "random.Random().random(), random.seed() or random.random(), np.random.seed() or np.random.rand(), "
        "os.urandom(8), secrets.randbits(60), hash('text'), int(time.time() / 100)"
    )
    assert printed(shared_sandbox, tmp_path, sources) == printed(shared_sandbox, tmp_path, sources, "# another")


def test_the_codes_clocks_count_only_its_own_time(shared_sandbox, tmp_path):
    own = "time.time() - time.process_time()"
    clocks = f"round(-({own}) + (time.sleep(0.2) or {own}), 1), round(time.perf_counter() - time.monotonic())"
    assert printed(shared_sandbox, tmp_path, f"{clocks}, round({own}) % 1000") == "0.2 0 0"
