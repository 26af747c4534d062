from contextlib import suppress

import pytest

from grading.runner import UploadedCode, UploadRefused, read_upload
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES
from tests.support.solvers import SOLVER


def test_every_sample_is_an_attempt_at_its_exercise():
    for file in (SAMPLES / "submissions").glob("*/*.py"):
        assert UploadedCode(read_upload(file.name, file.read_bytes())).attempted_functions(
            EXERCISES[file.parent.name]
        ), file


@pytest.mark.parametrize(
    ("source", "is_attempt"),
    [
        ("fit_hinge = lambda X, y, C: (X[0], 0)", True),
        ("a = 1; fit_hinge = Solver().fit", True),
        ("helper, fit_hinge = make()", True),
        ("from mine import solve as fit_hinge", True),
        ("try:\n    def fit_hinge(X, y, C):\n        return 1\nexcept Exception:\n    pass", True),
        ("def fit_hinge(X, y, C)\n    return 1", True),
        ("def fit_hinge(\n    X, y, C\n):\n    return 1", True),
        ("def fit_hinge(X, y, C):\nreturn 1", True),
        ('# %% [1]\n"""\n# %% [2]\ndef fit_hinge(X, y, C):\n    """Doc."""\n    return 1', True),
        ("def fit_hinge(X, y, C):\n    return 1\ndef fit_hinge(X, y, C):\n    raise NotImplementedError", True),
        ("print((1)\ndef fit_hinge(X, y, C):\n    return 1", True),
        ('"""\ndef fit_hinge(X, y, C):\n    return 1', True),
        ("def fit_hinge(X, y, C):\n    pass\nprint(fit_hinge(X, y, C=1))", False),
        ("fit_hinge = function(X, y, C) {\n    1\n}", False),
        ("from functools import partial\ndef solve(X, y, C, tol): return 1\nfit_hinge = partial(solve, tol=TOL)", True),
        ("def make(tol):\n    return lambda X, y, C: 1\nfit_hinge = make(TOL)", True),
        ("import numpy as np\nfit_hinge = np.maximum(0, 1 - y * f)", False),
        ("fit_hinge = 1 - y * f", False),
        ("fit_hinge = [f(x) for x in X]", False),
        ("def fit_hinge(X, y, C):\n    # later\n    pass", False),
        ("class SVM:\n    def fit_hinge(self, X, y, C):\n        return 1", False),
        ('"""\ndef fit_hinge(X, y, C):\n    return 1\n"""', False),
        ("# def fit_hinge(X, y, C): return 1\nw, b = fit_hinge(X, y, C=1)", False),
    ],
)
def test_a_function_is_defined_in_any_way_that_python_allows(source, is_attempt):
    assert bool(UploadedCode(source).attempted_functions(EXERCISES["hinge"])) == is_attempt


def test_a_demos_variable_is_no_function_of_another_exercise(grade):
    source = SOLVER + "\nslacks = model.slacks_\n"
    assert not UploadedCode(source).written_functions(EXERCISES["geometry"])
    assert grade("geometry", source).free


@pytest.mark.parametrize(
    "source",
    ["x = " + "1+" * 100_000 + "1", "-" * 200_000 + "1", "(" * 100_000, "x = a" + ".b" * 900, "a = '\ud800'", "\0"],
    ids=range(6),
)
def test_source_that_strains_the_parser_does_no_harm(source):
    with suppress(UploadRefused):
        UploadedCode(source).require_attempt_at(EXERCISES["hinge"])
    assert UploadedCode(source).attempted_functions(EXERCISES["hinge"]) == []
