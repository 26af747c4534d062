"""An audit sees the states of what the code returns, however the code is written."""

import pytest

from grading.lessons import load_lesson
from grading.lessons.code import import_from_lesson
from tests.support.exercise_folders import write_lesson

CHECKS = """
import numpy as np
from grading.api import Case, Failure, Finding, check, message

RUNS = []

def cases(rng):
    return [Case("only", x=np.array([1.0, 2.0]))]

def audit(audit):
    RUNS.append(audit.record(audit.failing_cases()[0], 2000))
    yield Finding("step", message("never"), [3, 2, 3], case=RUNS[-1].case)

@check(cases, audit=audit)
def fits(submission, case):
    submission.call("fit", case.x, returns={"w": (2,), "b": ()})
    raise Failure("never")
"""
SETTINGS = "functions = ['fit']\nchecks.fits = 'Fits'\ncases.only = 'Two numbers'\nmessages.never = 'No'"


@pytest.fixture(scope="module")
def explained(shared_sandbox, tmp_path_factory):
    files = {"checks.py": CHECKS, "solution.py": "def fit(x):\n    return x, 0", "starter.py": "def fit(x): ..."}
    lesson = load_lesson(write_lesson(tmp_path_factory.mktemp("week"), files, SETTINGS))

    def explain(source):
        what = lesson.folder, lesson.exercises[0], "import numpy as np" + source, 1
        report = shared_sandbox.explain(*what, shared_sandbox.grade(*what))
        return report, import_from_lesson(lesson.folder, "task.checks").RUNS[-1]

    return explain


STYLES = {
    "rebound": """
PASSES = 3
def fit(x):
    w, b = np.zeros(2), 0
    for _ in range(PASSES):
        old = w.copy()
        w = w + x
        b -= 1
    return w, b
""",
    "list": """
def fit(x):
    w, b = [0, 0], 0
    for _ in range(3):
        w[0], w[1] = w[0] + 1, w[1] + 2
        b = b - 1
    return {"b": b, "w": np.array(w)}
""",
    "matrix in a struct": """
class Model:
    def __init__(self):
        self.w, self.b = np.asmatrix(np.zeros((2, 1))), 0
def step(model, x):
    model.w += x[:, None]
    model.b -= 1
def fit(x):
    model = Model()
    for _ in range(3):
        step(model, x)
    return model.w.A1, float(model.b)
""",
    "one array, changed by a helper": """
def move(target, by):
    np.add(target, by, out=target)
def solve(x):
    theta = np.zeros(3)
    for _ in range(3):
        move(theta, np.append(x, -1))
    return theta
def fit(x):
    found = solve(x)
    return found[:2], found[-1]
""",
    "nested function": """
def other():
    for b in range(0, -4, -1):
        w = np.array([3.0, 6.0]) * b / -3
def fit(x):
    w, b = np.zeros(2), 0
    def step():
        nonlocal b
        w[:] += x
        b -= 1
    while b > -3:
        step()
    other()
    result = w.ravel(), b
    return result
""",
}


@pytest.mark.parametrize("source", STYLES.values(), ids=STYLES)
def test_the_returned_values_are_followed(explained, source):
    _, run = explained(source)
    assert [state.value.tolist() for state in run.history("w", 2)] == [[0, 0], [1, 2], [2, 4], [3, 6]]
    assert [(state.value[0], state.iteration) for state in run.history("b", 1)] == [(0, 0), (-1, 1), (-2, 2), (-3, 3)]
    assert not any(variable.name == "old" for variable in run.sources("w", 1))


def test_a_state_has_its_line_and_the_line_that_called_for_it(explained):
    report, run = explained(STYLES["matrix in a struct"])
    state = run.history("w", 2)[-1]
    assert (state.line, state.caller, state.loop) == (6, 11, 10)
    assert (run.loops[10].ended_by, run.loops[10].passes) == ("count", 3)
    assert (report.cause.kind, report.cause.lines) == ("step", [2, 3])


def test_another_functions_b_is_not_cited(explained):
    assert sorted(explained(STYLES["nested function"])[1].lines_of("b")) == [6, 10]


LOOP = """
def fit(x):
    w, b, count, rng = np.zeros(2), 0, 0, np.random.default_rng(0)
    while True:
        count += 1
        if {test}:
            break
        if w[0] > 2:
            continue
        w += x
    return w, 1 / b
"""


def test_a_run_that_raises_keeps_its_states_and_the_rule_that_ended_its_loop(explained):
    _, run = explained(LOOP.format(test="count > 2"))
    assert (run.results, len(run.history("w", 2))) == ({}, 3)
    assert (run.loops[4].ended_by, run.loops[4].rule) == ("test", [7, 6, 5])


@pytest.mark.parametrize(
    ("test", "period", "is_endless"),
    [("b", 1, True), ("count > 99", 1, False), ("rng.random() > 2", 0, False), ("count % 50 == 49", 0, False)],
)
def test_a_loop_is_endless_only_if_no_counter_or_random_draw_can_end_it(explained, test, period, is_endless):
    # The graded call, which is not recorded, ends at once.
    source = LOOP.format(test=f"{test} or '__run__' not in __builtins__")
    loop = explained(source)[1].loops[4]
    assert (loop.period, loop.is_endless) == (period, is_endless)


def test_a_forged_recording_is_ignored(explained):
    source = """
def fit(x):
    if "__run__" in __builtins__:
        forged = {"name": "w", "changes": 1, "distances": [0], "places": x, "numbers": x}
        __run__.finish = lambda: {"variables": [forged]}
    return x, 0
"""
    assert explained(source)[1].variables == []
