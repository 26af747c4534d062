"""An error's cause cites the line where it shows and the lines that set it up, which are marked with `#!` here."""

import textwrap
from contextlib import closing

import pytest

from grading.reports import render_report
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.errors import find_error
from grading.runner.judges.seeds import shown_seed
from grading.text import LANGUAGES
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES, LESSON

EXERCISE = EXERCISES["soft-margin"]
FAULTS = {
    "a variable hides a built-in": (
        ["error-rebound"],
        """
        sum = 0.0  #!
        unrelated = len(y)
        return alpha, w, sum(y)  #!
        """,
    ),
    "a branch never sets b": (
        ["error-unset"],
        """
        for value in alpha:
            if value > 0:
                b = 1.0  #!
        return alpha, w, b  #!
        """,
    ),
    "None comes through an attribute and a helper": (
        ["error-none", "error-idle"],
        """
        class Model:
            def __init__(self):
                self.other = None
                self.b = None  #!
            def fit(self):
                self.b = 0.0  #!
            def bias(self):
                return self.b
        b = Model().bias()
        return alpha, w, b + 1  #!
        """,
    ),
    "None is returned": (
        ["not-numbers", "error-none"],
        """
        b = None  #!
        return alpha, w, b  #!
        """,
    ),
    "an empty selection is indexed": (
        ["error-unmatched"],
        """
        free = (alpha > 0) & (alpha < C)  #!
        rows = np.where(free)[0]
        return alpha, w, y[rows[0]]  #!
        """,
    ),
    "an empty selection is averaged, after a harmless NaN": (
        ["error-unmatched"],
        """
        ratios = np.where(alpha > 0, alpha / alpha, 0)
        free = alpha > 0  #!
        b = np.mean(y[free] - X[free] @ w)  #!
        return alpha, w + float(b), 0.0
        """,
    ),
    "a NaN keeps a loop going until it raises": (
        ["error-zero"],
        """
        curve = alpha - alpha  #!
        for step in range(3):
            alpha = alpha + y * alpha / curve  #!
        return alpha, w, y[alpha > 0].max()
        """,
    ),
    "a list is never filled": (
        ["error-zero", "error-empty", "error-idle"],
        """
        found = []  #!
        if alpha.any():
            found.append(1.0)  #!
        return alpha, w, sum(found) / len(found)  #!
        """,
    ),
    "a NaN is stored in an array": (
        ["error-zero"],
        """
        for i in range(3):
            eta = alpha[2] - w[0]  #!
            alpha[i] += alpha[2] / eta  #!
        return alpha, (alpha * y) @ X, 0.0
        """,
    ),
    "a column is broadcast": (
        ["error-shape", "error-shape"],
        """
        column = alpha.reshape(-1, 1)  #!
        signed = column * y  #!
        return alpha, w, float(signed)  #!
        """,
    ),
    "a result has the wrong shape": (
        ["wrong-shape", "error-shape"],
        """
        w = np.zeros(len(y) + 1)  #!
        doubled = 2 * w
        return alpha, doubled, 0.0  #!
        """,
    ),
    "a result is missing": (["wrong-count"], "return alpha, w  #!"),
    "a None that is not to blame": (
        [],
        """
        axis = None
        return alpha, w, np.sum(y, axis, "no such type")  #!
        """,
    ),
    "an index is too large": ([], "return alpha, w, alpha[len(y)]  #!"),
}


def solver(body):
    head = "import numpy as np\ndef fit_soft_margin(X, y, C):\n    alpha, w = np.zeros(len(y)), np.zeros(X.shape[1])\n"
    return head + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\n"


@pytest.fixture
def findings(shared_sandbox, grade):
    """Call it for what the analysis of errors finds. The lesson's audits would rightly say that no step is taken."""

    def find(source):
        report = grade("soft-margin", source)
        with (
            shared_sandbox._harness(
                LESSON.folder, EXERCISE, shown_seed(1, report.shown_draw), lambda: False
            ) as harness,
            closing(DiagnosisContext(harness, source, report, 10)) as context,
        ):
            return list(find_error(context))

    return find


@pytest.mark.parametrize(("said", "body"), FAULTS.values(), ids=FAULTS)
def test_the_lines_that_set_an_error_up_are_cited_and_no_others(findings, said, body):
    source = solver(body)
    [finding] = findings(source)
    assert [detail.id for detail in finding.details if not detail.id.startswith("case:")] == said
    assert set(finding.lines) == {number for number, line in enumerate(source.split("\n"), 1) if "#!" in line}


def test_an_overflow_blames_no_line(findings):
    assert findings(solver("for _ in range(400):\n    w = 10 * w + 1\nreturn alpha, w, 0.0")) == []


def test_a_star_import_is_the_cause_of_the_call_that_it_breaks(grade):
    source = (SAMPLES / "real-faults/star_import_max.py").read_text()
    report = grade("soft-margin", source, steps=["explain"])
    assert (report.cause.kind, report.cause.lines) == ("error", [1, 13])
    for language in LANGUAGES:
        text = render_report(report, EXERCISE, source, language).cause.text
        assert "TypeError" in text and "max" in text and "{" not in text


def test_code_that_could_not_be_judged_has_its_cause_with_the_verdict(grade):
    report = grade("soft-margin", solver("return alpha, w, np.float(0)"))
    assert (report.cause.kind, report.cause.message, report.cause.lines) == ("error", report.free, [4])
