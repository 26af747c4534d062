"""The built-in judges, in the real sandbox."""

import shutil

import pytest

from grading.authoring import check_lesson
from grading.authoring.mistake_problems import with_wrong_solutions
from grading.lessons import load_lesson
from grading.lessons.trust import trusted_version
from grading.reports import render_report
from grading.text import LessonError
from tests.support.exercise_folders import write_lesson, written_exercise
from tests.support.folders import ROOT

FOLDER = ROOT / "tests/samples/judged"
LOGISTIC, SPLIT, BACKPROP, SOFTMAX = load_lesson(FOLDER).exercises
UNAIDED = with_wrong_solutions(LOGISTIC, ())
NEWTON = (FOLDER / "logistic/solution.py").read_text()
DESCENT = (FOLDER / "logistic/solutions/descent.py").read_text()
OTHER_TIES = (FOLDER / "split/solutions/last-observed.py").read_text()
GRADIENTS = (FOLDER / "backprop/solution.py").read_text()
SGD = """import numpy as np
def fit_logistic(X, y, lam):
    w, b = np.zeros(X.shape[1]), 0.0
    for t, i in enumerate(np.concatenate([np.random.permutation(len(y)) for _ in range(15)])):
        rate = 0.3 / (1 + t / 50)
        error = 1 / (1 + np.exp(-(X[i] @ w + b))) - y[i]
        w -= rate * (error * X[i] + lam * w)
        b -= rate * error
    return w.reshape(-1, 1), [b]
"""
MEAN = {
    "solution.py": "def centre(x):\n    return x.mean()\n",
    "judge.py": "def cost(x, c):\n    return np.mean((x - c) ** 2)\n",
    "inputs.py": "def inputs(rng):\n    for n in (3, 9):\n        yield rng.normal(5, size=n)\n",
}
MINIMISES = "[judge.centre]\ntype = 'minimises'\n"
SEED = 3


def edited(source, old, new):
    assert old in source
    return source.replace(old, new)


def explained(grader, exercise, source, folder=FOLDER):
    return grader.explain(folder, exercise, source, SEED, grader.grade(folder, exercise, source, SEED))


def cause_ids(report):
    return [text.id for text in (report.cause.message, *report.cause.details)]


def test_the_samples_need_no_trust_and_can_be_published(shared_sandbox):
    assert trusted_version(FOLDER) is None
    assert check_lesson(FOLDER, grader=shared_sandbox) == []


def test_a_noisy_method_passes_and_its_mistake_is_named(shared_sandbox):
    assert shared_sandbox.grade(FOLDER, LOGISTIC, SGD, SEED).score == 1
    penalised = edited(SGD, "rate * error\n", "rate * (error + lam * b)\n")
    assert shared_sandbox.grade(FOLDER, LOGISTIC, penalised, SEED).mistakes == ["penalised-bias"]


def test_a_mistake_with_its_own_cost_is_named_whatever_the_ties(shared_sandbox):
    report = explained(shared_sandbox, SPLIT, edited(OTHER_TIES, "len(side) * (1", "(1"))
    assert (report.mistakes, cause_ids(report)[0]) == (["unweighted"], "mistake:unweighted")


def test_a_mistake_that_redefines_a_helper_is_named_for_any_result_that_meets_its_conditions(shared_sandbox, tmp_path):
    helper = "def target(x):\n    return x.mean()\n"
    files = {
        "solution.py": helper + "def centre(x):\n    return target(x)\n",
        "judge.py": helper + "def near(x, c):\n    return abs(c - target(x)) < 0.5\n",
        "mistakes/total.py": "def target(x):\n    return x.sum()\n",
    }
    settings = """judge.centre = {type = 'satisfies', conditions.near = 'Near'}
    mistakes.total = {title = 'A sum', advice = 'Divide.'}"""
    exercise = written_exercise(tmp_path, MEAN | files, settings)
    sources = [f"def centre(x): return x.sum() + {shift}" for shift in (0.3, 0.7)]
    assert [shared_sandbox.grade(tmp_path, exercise, source, SEED).mistakes for source in sources] == [["total"], []]


def test_credit_falls_with_the_gap_and_a_constant_earns_none(shared_sandbox, tmp_path):
    exercise = written_exercise(tmp_path, MEAN, MINIMISES)
    results = ["x.mean() + 0.09 * x.std()", "x.mean() + 0.2 * x.std()", "x.mean() + 0.4 * x.std()", "0", "7"]
    reports = [shared_sandbox.grade(tmp_path, exercise, f"def centre(x): return {one}", SEED) for one in results]
    # The gaps are 0.81%, 4% and 16%.
    assert [report.score for report in reports] == [1, 0.43, 0.18, 0, 0]
    assert render_report(reports[1], exercise, "", "en").checks[0].earned == 0.43


@pytest.mark.parametrize(
    ("result", "failure"),
    [
        ("7, 0.5", "cost-raises"),
        ("0.5, 0.5", "cost-raises"),
        ("0, float('nan')", "not-finite"),
        ("0, X[:, 0]", "not-one-number"),
        ("0, 'low'", "not-numbers"),
        ("0", "wrong-count"),
    ],
)
def test_a_result_that_breaks_the_cost_fails_cleanly(shared_sandbox, result, failure):
    exercise = with_wrong_solutions(SPLIT, ())
    report = shared_sandbox.grade(FOLDER, exercise, f"def best_split(X, y): return {result}", SEED)
    assert (report.score, report.checks[0].message.id) == (0, failure)


def test_a_lower_cost_passes_unless_it_is_infinite(shared_sandbox, tmp_path):
    files = {
        "solution.py": "def centre(x):\n    return x.mean() + 1\n",
        "judge.py": "def cost(x, c):\n    return np.mean((x - c) ** 2) if c else -np.inf\n",
    }
    exercise = written_exercise(tmp_path, MEAN | files, MINIMISES)
    assert shared_sandbox.grade(tmp_path, exercise, MEAN["solution.py"], SEED).score == 1
    assert shared_sandbox.grade(tmp_path, exercise, "def centre(x): return 0", SEED).score == 0


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (edited(SGD, "rate * error\n", "rate * (error + lam * b)\n"), "optimum-bias-penalised"),
        (edited(NEWTON, " / len(X)", ""), "optimum-sum-for-mean"),
        (edited(NEWTON, "[lam]", "[0.05]"), "optimum-ignores"),
        (edited(NEWTON, "[lam]", "[lam**2]"), "argument-misweighed"),
        (edited(NEWTON, "theta[:-1], theta[-1]", "-theta[:-1], -theta[-1]"), "result-reversed"),
        (edited(NEWTON, ", theta[-1]", ", theta[-1] ** 2 + 1"), "one-part-off"),
    ],
    ids=lambda value: value[:24] if "\n" not in value else "",
)
def test_another_problem_is_proved_with_no_wrong_solution(shared_sandbox, source, said):
    assert said in cause_ids(explained(shared_sandbox, UNAIDED, source))


@pytest.mark.parametrize(
    ("old", "new", "kind", "line"), [("range(400)", "range(1)", "stop", 7), ("b -= ", "b += ", "step", 10)]
)
def test_the_steps_of_descent_are_audited(shared_sandbox, old, new, kind, line):
    report = explained(shared_sandbox, LOGISTIC, edited(DESCENT, old, new))
    assert (report.cause.kind, report.mistakes) == (kind, [])
    assert line in report.cause.lines


def test_gradients_count_one_by_one_and_the_first_wrong_is_named(shared_sandbox):
    report = explained(shared_sandbox, BACKPROP, edited(GRADIENTS, " * (1 - H**2)", ""))
    assert [check.status for check in report.checks] == ["failed", "failed", "passed", "passed"]
    assert report.checks[0].message.values["name"].startswith("dW1[")
    assert report.cause.message.values == {"names": "dW1, db1", "right": "dw2, db2"}
    assert report.example.result.case.id == "case:smaller"


@pytest.mark.parametrize(
    ("old", "new", "said"), [(" / len(y)", "", "result-sum-for-mean"), ("X.T @ dA", "dA.T @ X", "result-transposed")]
)
def test_a_gradient_is_told_its_factor(shared_sandbox, old, new, said):
    assert cause_ids(explained(shared_sandbox, BACKPROP, edited(GRADIENTS, old, new)))[0] == said


def test_nested_gradients_earn_by_array_and_either_slope_passes_at_a_kink(shared_sandbox, tmp_path):
    solution = """def slopes(params, x):
    grads = {"db": 2e-7 * params["b"], "dW": x * (params["W"] > 0)}
    return grads
"""
    files = {
        "solution.py": solution,
        "judge.py": "def loss(params, x):\n    return np.maximum(params['W'], 0) @ x + 1e-7 * params['b'] ** 2\n",
    }
    settings = """examples = ['slopes({"W": np.array([-1.0, 0, 2]), "b": 30.0}, rng.random(3))']
    judge.slopes = {type = 'gradient', of = ['params']}"""
    exercise = written_exercise(tmp_path, files, settings)
    sources = [edited(solution, "> 0", ">= 0"), edited(solution, "> 0", "< 0"), edited(solution, "2e-7", "1e-7")]
    assert [shared_sandbox.grade(tmp_path, exercise, source, SEED).score for source in sources] == [1, 0.5, 0.5]


def test_an_empty_result_meets_no_condition(shared_sandbox):
    assert shared_sandbox.grade(FOLDER, SOFTMAX, "def normalise(scores): return scores[:0]", SEED).score == 0


def test_each_condition_is_a_check_with_the_smallest_failing_instance(shared_sandbox):
    source = "def normalise(scores): return (2 * scores).tolist()"
    report = explained(shared_sandbox, SOFTMAX, source)
    assert [check.status for check in report.checks] == ["failed", "passed"]
    assert "Each row adds up to 1" in render_report(report, SOFTMAX, source, "en").symptom.message
    assert len(report.example.columns[0].given) == 2


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("x.sum(0), x.var(0)", "mean: the result is exactly n times too large, where n = len(x)."),
        ("x.mean(0), x.var(0, ddof=1)", "variance: the result is exactly n/(n − 1) times"),
        ("-x.mean(0), x.var(0)", "mean: the sign is reversed."),
        ("x.var(0), x.mean(0)", "in another order: (variance, mean)"),
    ],
)
def test_an_unequal_result_is_explained_by_its_name(shared_sandbox, tmp_path, result, said):
    files = {"solution.py": "def moments(x):\n    mean, variance = x.mean(0), x.var(0)\n    return mean, variance\n"}
    exercise = written_exercise(
        tmp_path, files, "examples = ['moments(rng.random((5, 3)))', 'moments(rng.random((7, 3)))']"
    )
    source = f"def moments(x): return {result}"
    assert exercise.judges == {}
    report = explained(shared_sandbox, exercise, source, tmp_path)
    assert said in render_report(report, exercise, source, "en").cause.text


@pytest.mark.parametrize(
    ("files", "settings", "said"),
    [
        ({"solution.py": "def centre(x):\n    return x.max()\n"}, MINIMISES, "solution.py: does not minimise"),
        ({"judge.py": "def cost(x, c):\n    return x[99] - c\n"}, MINIMISES, "line 2: cost fails on the solution"),
        ({"judge.py": "def cost(x, c):\n    return 1\n"}, MINIMISES, "a result of zeros passes"),
        ({"solutions/first.py": "def centre(x):\n    return x[0]\n"}, MINIMISES, "this right solution is rejected"),
        ({"judge.py": "def loss(x):\n    return x @ x\n", "solution.py": "def centre(x):\n    return x + 0\n"},
         "judge.centre.type = 'gradient'", "is not the gradient of the loss: dx["),
        ({"judge.py": "def low(c):\n    return c < 0\n"},
         "judge.centre = {type = 'satisfies', conditions.low = 'Low'}", "centre does not satisfy low"),
    ],
)  # fmt: skip
def test_publishing_fails(shared_sandbox, tmp_path, files, settings, said):
    (problem,) = check_lesson(write_lesson(tmp_path, MEAN | files, settings), grader=shared_sandbox)
    assert said in str(problem)


@pytest.mark.parametrize(
    ("files", "settings", "said"),
    [
        ({"judge.py": ""}, MINIMISES, "must define cost"),
        ({"judge.py": "def cost(x, c:\n"}, MINIMISES, "cannot read this line"),
        ({"judge.py": "def cost(x): pass"}, MINIMISES, "takes no result"),
        ({}, MINIMISES + "returns = ['mean']", "cost takes c, which is none of: x, mean"),
        ({}, MINIMISES + "of = ['x']", "does not apply"),
        ({}, "judge.center.type = 'minimises'", "no example or generator calls center"),
        ({}, "", "is not used"),
    ],
)
def test_a_faulty_table_is_explained(tmp_path, files, settings, said):
    with pytest.raises(LessonError, match=said):
        written_exercise(tmp_path, MEAN | files, settings)


def test_other_right_solutions_do_not_change_the_version(tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / "logistic/solutions/descent.py").unlink()
    (tmp_path / "split/judge.py").write_text("def cost(column, threshold): return 0")
    logistic, split, *_ = load_lesson(tmp_path).exercises
    assert logistic == LOGISTIC
    assert split.code_version != SPLIT.code_version


def test_a_statement_gives_its_rules_once():
    assert "`fit_logistic` must come within 1% of the minimum" in LOGISTIC.shown_statement["en"]
    for text in load_lesson(ROOT / "exercises/svm").exercises[0].shown_statement.values():
        assert (text.count("512 MB"), text.count("`model_selection`")) == (1, 1)
        stored = LOGISTIC.model_copy(update={"statement": {"en": text}, "judged_by": "checks"})
        assert stored.shown_statement == {"en": text}


def test_wrong_solutions_run_once_on_a_draw_and_again_when_edited(shared_sandbox, tmp_path, monkeypatch):
    files = MEAN | {"mistakes/total.py": "def centre(x):\n    return x.sum()\n"}
    settings = "judge.centre.type = 'minimises'\nmistakes.total = {title = 'A sum', advice = 'Divide.'}"
    exercise = written_exercise(tmp_path, files, settings)
    source = "def centre(x): return sum(x)"
    assert shared_sandbox.grade(tmp_path, exercise, source, SEED).mistakes == ["total"]
    with monkeypatch.context() as patch:
        patch.setattr("grading.runner.judges.wrong_solutions._is_small_result", lambda _call: pytest.fail("it ran"))
        assert shared_sandbox.grade(tmp_path, exercise, source, SEED).mistakes == ["total"]
    (tmp_path / exercise.package / "mistakes/total.py").write_text("def centre(x):\n    return x.max()\n")
    assert shared_sandbox.grade(tmp_path, exercise, source, SEED).mistakes == []


HALVES = {
    "solution.py": "def split(x):\n    test, train = [0], list(range(1, len(x)))\n    return train, test\n",
    "judge.py": "def fair(x, train, test):\n    return len(x[test]) < len(x[train]) == len(x) - len(test)\n",
    "inputs.py": "def inputs(rng):\n    for n in (5, 9):\n        yield rng.normal(size=n)\n",
}
FAIR = "judge.split = {type = 'satisfies', conditions.fair = 'Fair'}"
LASSO = {
    "solution.py": """import numpy as np
def shrink(X, lam):
    m = X.mean(axis=0)
    return np.sign(m) * np.maximum(abs(m) - lam, 0)
""",
    "judge.py": "def cost(X, lam, w):\n    return ((X - w) ** 2).mean(axis=0).sum() / 2 + lam * abs(w).sum()\n",
    "inputs.py": """def inputs(rng):
    for n, lam in [(6, 0.5), (20, 0.7), (40, 0.6)]:
        yield rng.normal([3, 0.1, -2], 0.1, size=(n, 3)), lam
""",
}


@pytest.mark.parametrize(
    "body",
    [
        "return np.arange(2.0, len(x)), np.array([[0.0], [1.0]])",
        "return np.arange(len(x)) > 1, np.arange(2)",
        "return map(float, range(2, len(x))), iter([0, 1])",
        "yield range(2, len(x)); yield [0, 1]",
    ],
)
def test_a_result_of_another_length_or_from_an_iterator_reaches_the_conditions(shared_sandbox, tmp_path, body):
    exercise = written_exercise(tmp_path, HALVES, FAIR)
    assert shared_sandbox.grade(tmp_path, exercise, f"import numpy as np\ndef split(x): {body}", SEED).score == 1


def test_an_endless_iterator_is_refused_by_its_name(shared_sandbox, tmp_path):
    exercise = written_exercise(tmp_path, HALVES, FAIR)
    report = shared_sandbox.grade(tmp_path, exercise, "def split(x): return iter(int, 1), [0]", SEED)
    assert "callable_iterator" in report.checks[0].message.values.values()


def test_results_that_are_not_unique_are_found_to_be_swapped(shared_sandbox, tmp_path):
    exercise = written_exercise(tmp_path, HALVES, FAIR)
    report = explained(shared_sandbox, exercise, "def split(x): return [0, 1], range(2, len(x))", tmp_path)
    assert report.cause.message.values["found"] == "test, train"


def test_layers_that_come_backwards_are_not_taken_for_a_wrong_shape(shared_sandbox, tmp_path):
    files = {
        "solution.py": "def grads(Ws):\n    return [2 * W for W in Ws]\n",
        "judge.py": "def loss(Ws):\n    return sum((W**2).sum() for W in Ws)\n",
        "inputs.py": "def inputs(rng):\n    for n in (3, 4):\n        yield [rng.random((2, n)), np.eye(n)],\n",
    }
    exercise = written_exercise(tmp_path, files, "judge.grads = {type = 'gradient', of = ['Ws']}")
    report = explained(shared_sandbox, exercise, edited(files["solution.py"], "in Ws", "in Ws[::-1]"), tmp_path)
    assert report.cause.message.id == "result-backwards"


@pytest.mark.parametrize(("new", "said"), [("abs(m) * (abs(m) > lam)", None), ("abs(m) - lam / 2", "lam × 2")])
def test_at_a_kink_another_weight_is_claimed_only_by_experiment(shared_sandbox, tmp_path, new, said):
    exercise = written_exercise(tmp_path, LASSO, "judge.shrink.type = 'minimises'")
    report = explained(shared_sandbox, exercise, edited(LASSO["solution.py"], "abs(m) - lam", new), tmp_path)
    assert report.score < 1
    assert (report.cause and report.cause.message.values["formula"]) == said


def test_a_penalised_intercept_is_found_where_the_optimum_is_not_unique(shared_sandbox, tmp_path):
    files = {
        "judge.py": """import numpy as np
def cost(X, y, lam, W, b):
    Z = X @ W + b
    return np.mean(np.log(np.exp(Z).sum(1)) - Z[range(len(y)), y]) + lam / 2 * (W**2).sum()
""",
        "inputs.py": """import numpy as np
def inputs(rng):
    for n, lam in [(9, 0.3), (20, 0.5)]:
        yield rng.normal(size=(n, 1)), np.r_[1, 2, [0] * (n - 2)], lam
""",
        "solution.py": """import numpy as np
def fit(X, y, lam):
    W, b = np.zeros((1, 3)), np.zeros(3)
    for _ in range(200):
        P = np.exp(X @ W + b)
        E = P / P.sum(1, keepdims=True) - np.eye(3)[y]
        W -= X.T @ E / len(y) + lam * W
        b -= E.mean(0)
    return W, b
""",
    }
    exercise = written_exercise(tmp_path, files, "judge.fit.type = 'minimises'")
    source = edited(files["solution.py"], "E.mean(0)", "E.mean(0) + lam * b")
    assert cause_ids(explained(shared_sandbox, exercise, source, tmp_path)) == ["optimum-bias-penalised"]
