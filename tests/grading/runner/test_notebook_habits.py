"""What runs in Colab runs here, and what is left out stays out."""

import csv
import io
import zipfile

import pytest

from grading.reports import render_report
from grading.reports.messages import render_message
from grading.reports.rendering import line_location
from grading.runner import UploadRefused, read_upload
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES
from tests.support.solvers import SOLVER


def listed(folder, name):
    with (SAMPLES / folder / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def source_of(path):
    return read_upload(path.name, path.read_bytes())


def ending_with(line):
    return SOLVER.replace("    return alpha, w, b", f"    {line}\n    return alpha, w, b")


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize(
    "row", [row for row in listed("students", "labels.csv") if row["right"] == "1"], ids=lambda row: row["file"]
)
def test_right_solvers_with_ordinary_habits_earn_everything(grade, row):
    assert grade(row["file"].partition("/")[0], source_of(SAMPLES / "students" / row["file"])).score == 1


@pytest.mark.parametrize(
    "line",
    [
        "alpha[0] = alpha[:1]; b = float(np.array([[b]])) + int(np.zeros(1))",
        "import math; assert math.exp(np.zeros(1)) == 1 and np.trapz([1, 1]) == 1 and np.in1d([1], [1]).all()",
        "assert np.sum(a for a in [1, 2]) == 3 and np.reshape(y, newshape=(-1, 1)).ndim == 2",
        "import matplotlib.pyplot as plt; _, (a, c) = plt.subplots(1, 2); (_,) = a.plot(np.linspace(*c.get_xlim()))",
        "from tqdm.auto import trange; bar = trange(3, desc='x'); [bar.set_postfix(a=1) for _ in bar]",
        "import pandas as pd; pd.DataFrame(X).describe().plot(); pd.Series(alpha).to_csv('alpha.csv')",
        "from sklearn.utils.validation import check_X_y; check_X_y(X, y)",
        "import tempfile, os; tempfile.TemporaryDirectory().cleanup(); open(os.devnull, 'w').write('x')",
        "import time, datetime; time.strftime('%H'); datetime.datetime.strptime('2020', '%Y')",
    ],
)
def test_a_habit_costs_nothing(grade, line):
    report = grade("soft-margin", ending_with(line))
    assert report.score == 1, report.symptom


@pytest.mark.parametrize(
    ("line", "cause", "detail"),
    [
        ("from sklearn.svm import SVC", "import-refused", "sklearn.svm"),
        ("from sklearn import linear_model", "import-refused", "sklearn.linear_model"),
        ("import sklearn.base; sklearn.svm.SVC", "import-refused", "sklearn.svm"),
        (
            "import sklearn.base, importlib; importlib.import_module('sklearn.calibration')",
            "import-refused",
            "sklearn.calibration",
        ),
        (
            "import sklearn.base, sys; sys.meta_path.pop(0); import importlib; importlib.import_module('sklearn.svm')",
            "not-allowed",
            "PermissionError",
        ),
        ("import sklearn.base; open(sklearn.__path__[0] + '/svm/_classes.py')", "not-allowed", "PermissionError"),
        ("from sklearn.utils import all_estimators; dict(all_estimators())['SVC']", "exception", "KeyError: 'SVC'"),
        (
            "import sklearn.base, sys; [name for name in sys.modules if '.svm' in name or 'linear_model' in name][0]",
            "exception",
            "IndexError",
        ),
    ],
)
def test_scikit_learns_solvers_are_out_of_reach(grade, line, cause, detail):
    report = grade("soft-margin", ending_with(line))
    assert report.score == 0
    assert report.symptom.message.id == cause, report.symptom.message
    assert detail in report.symptom.message.values["module" if cause == "import-refused" else "error"]


def test_a_library_is_loaded_only_for_those_who_name_it(grade):
    assert (
        grade("soft-margin", ending_with("import sys; assert not {'sci' + 'py', 'pan' + 'das'} & {*sys.modules}")).score
        == 1
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("np.float(1)", "Use float"),
        ("from numpy import mat", "np.asmatrix"),
        ("alpha.ptp()", "np.ptp"),
        ("w = “a”", '= "a"'),
    ],
)
def test_what_colab_lacks_too_is_answered_for_free(grade, line, said):
    report = grade("soft-margin", source := ending_with(line))
    assert report.free and said in render_report(report, EXERCISES["soft-margin"], source, "en").free


def test_an_ordinary_error_is_not_free(grade):
    for line in ("np.nothing", "1 / 0", "print(alhpa)", "np.zeros(3, length=1)"):
        assert grade("soft-margin", ending_with(line)).free is None


def test_a_zip_may_hold_packages_a_notebook_and_the_starter(grade):
    notebook = '{"cells": [{"cell_type": "code", "source": "from src import core\\nfit_soft_margin = core.solve"}]}'
    files = {
        "work/a_starter.py": EXERCISES["soft-margin"].starter["en"],
        "work/main.ipynb": notebook,
        "work/src/__init__.py": "",
        "work/src/core.py": "from .helpers import gram\n"
        + SOLVER.replace("fit_soft_margin", "solve").replace("X @ X.T", "gram(X)"),
        "work/src/helpers.py": "def gram(X):\n    return X @ X.T\n\nwhile True: pass",
        "work/data.csv": "1,2",
    }
    source = read_upload("work.zip", zipped(files))
    assert grade("soft-margin", source).score == 1
    line = source.split("\n").index("    return X @ X.T") + 1
    assert render_message(line_location(source, line), "en") == "work/src/helpers.py, line 2"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zipped({f"{number}.py": "x" for number in range(51)}), "upload-zip-too-large"),
        (zipped({str(number): "" for number in range(2001)}), "upload-zip-too-large"),
        (zipped({"a/" * 9 + "b.py": "x"}), "upload-zip-too-large"),
        (zipped({"a.py": " " * (21 << 20)}), "upload-zip-too-large"),
        (zipped({"a.py": "x"}, zipfile.ZIP_BZIP2), "upload-zip-unreadable"),
        (zipped({"a.py": "x" * 999})[:-30], "upload-zip-unreadable"),
        (zipped({"inner.zip": zipped({"a.py": "x"})}), "upload-zip-no-code"),
    ],
    ids=range(7),
)
def test_a_zip_past_its_limits_is_refused(data, reason):
    with pytest.raises(UploadRefused, match=reason):
        read_upload("work.zip", data)


KERNEL_CLASS = f"""{SOLVER.replace("fit_soft_margin", "helper")}
class MinhaSVM:
    def __init__(self, kernel, C=1.0, tol=1e-3):
        self.C = C

    def treinar(self, dados, rotulos):
        self.alphas, _, self.bias = helper(dados, rotulos, self.C)
"""


@pytest.mark.parametrize(
    ("exercise", "source", "score"),
    [
        ("soft-margin", KERNEL_CLASS, 1),
        ("kernel-svm", KERNEL_CLASS, 0.85),
        ("soft-margin", SOLVER.replace("fit_soft_margin", "smo"), 1),
    ],
    ids=["class", "class without K", "function"],
)
def test_the_adapter_that_is_shown_works_when_pasted(grade, exercise, source, score):
    report = grade(exercise, source)
    assert report.free and "def fit_" in report.adapter
    assert grade(exercise, f"{source}\n{report.adapter}").score == score
