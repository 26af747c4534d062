"""Everyday Colab habits earn full marks, or else cost no attempt and reveal no score."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from grading.lessons import solution_source
from grading.reports import render_report
from grading.runner import read_upload
from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.faults import classify_error
from tests.grading.runner.test_notebook_habits import ending_with, zipped
from tests.support.folders import SAMPLES
from tests.support.grading import EXERCISES, LESSON
from tests.support.solvers import SOLVER

WRONG = ending_with("b += 1")
USES_N = SOLVER.replace("    return alpha, w, b", "    return alpha, w, b + 0 * N")
GRID_SEARCH = """
from sklearn.base import BaseEstimator
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, cross_val_score

class Guess(BaseEstimator):
    def __init__(self, c=1): self.c = c
    def fit(self, X, y): return self
    def score(self, X, y): return self.c

def best(X, y):
    pairwise_distances(X, n_jobs=-1), cross_val_score(Guess(), X, y, cv=2, n_jobs=4)
    return GridSearchCV(Guess(), {"c": [1, 2]}, cv=2, n_jobs=-1).fit(X, y).best_score_
"""
RIGHT = {
    "grid search": GRID_SEARCH + ending_with("assert best(X, y) == 2"),
    "process pool": "import multiprocessing as mp\n"
    + ending_with(
        "with mp.Pool(mp.cpu_count()) as p: assert p.starmap(pow, [(2, 3)]) == [p.apply_async(abs, [-8]).get()]"
    ),
    "futures": "from concurrent.futures import ProcessPoolExecutor, as_completed\nimport os\n"
    + ending_with("[b] = [f.result() for f in as_completed([ProcessPoolExecutor(os.cpu_count()).submit(float, b)])]"),
    "dummy pool": "from multiprocessing.dummy import Pool\n" + ending_with("[b] = Pool(2).imap_unordered(float, [b])"),
    "joblib": "from joblib import Memory, Parallel, delayed\n@Memory('.').cache\ndef same(v): return v\n"
    + ending_with("with Parallel(n_jobs=-1) as run: [b] = run(delayed(same)(v) for v in [b])"),
    "plot results": "import matplotlib.pyplot as plt\n"
    + ending_with(
        "n, bins, _ = plt.hist(alpha); np.linspace(*plt.xlim()); "
        "[plt.text(r.get_x() + r.get_width() / 2, max(n[0], 1), f'{n[0]:.1f}') for r in [plt.bar(0, 1)[0]]]"
    ),
    "chained assignment": "import pandas as pd\n"
    + ending_with("t = pd.DataFrame({'b': [0.0]}); t['b'][0] = b; b = t.b[0]; t.to_string(); display(t.head())"),
    "drive and pip": "!pip install -q cvxopt\nfrom google.colab import drive\ndrive.mount('/content/drive')\n"
    "%cd /content/drive\n%matplotlib inline\n" + SOLVER,
    "form fields": 'N = 3  #@param {type:"integer"}\n#@title Solver\n' + USES_N,
    "a data frame of the data set": "from sklearn import datasets\n"
    "N = len(datasets.load_breast_cancer(as_frame=True).frame)\n" + USES_N,
    "made-up data": "from sklearn.datasets import make_blobs\nN = len(make_blobs(20)[0])\n" + USES_N,
    "a demo reuses a helper's name": "def bias(b): return b\n" + ending_with("b = bias(b)") + "\nbias = 0.5\n",
    "a demo reuses the function's name": SOLVER
    + "\nfit_soft_margin = fit_soft_margin(np.eye(2), np.array([1., -1]), 1)",
    "a global named as a builtin": ending_with("assert iter == 5") + "\niter = 5\n",
    "live progress": "from IPython.display import clear_output\nimport logging, warnings, gc\n"
    + ending_with("clear_output(wait=True); logging.info('x'); warnings.simplefilter('ignore'); gc.collect()"),
    "saved results": ending_with("np.save('alpha.npy', alpha); np.savetxt('w.txt', w); np.savez('all', w=w)"),
    "sparse and stats": "from scipy import sparse, stats\n" + ending_with("sparse.csr_matrix(X); stats.zscore(X)"),
    "a grid from the axes": "import matplotlib.pyplot as plt\nfrom sklearn.metrics import ConfusionMatrixDisplay\n"
    + ending_with("x0, x1, _, _ = plt.axis(); np.linspace(x0, x1); ConfusionMatrixDisplay.from_predictions(y, y)"),
    "tqdm's pool": "from tqdm.contrib.concurrent import thread_map\n" + ending_with("[b] = thread_map(float, [b])"),
    "unused imports": "import torch, cvxpy as cp, seaborn as sns\nfrom sklearn.svm import SVC\n" + SOLVER,
}
UNJUDGED = {
    "a broken bracket": (ending_with("x = (1"), "cannot read line"),
    "a broken constant": ("N = 1 000\n" + USES_N, "cannot read line 1"),
    "an upload": ("from google.colab import files\nN = open(list(files.upload())[0])\n" + USES_N, "global variable N"),
    "a download": ("import pandas as pd\nN = len(pd.read_csv('wdbc.csv'))\n" + USES_N, "global variable N"),
    "the keyboard": ("N = int(input())\n" + USES_N, "global variable N"),
    "a global under main": (USES_N + "\nif __name__ == '__main__':\n    N = 3", "global name N"),
    "a file in Drive": (ending_with("np.save('/content/drive/MyDrive/w.npy', w)"), "file"),
    "a library": ("import torch\n" + ending_with("torch.zeros(1)"), "torch"),
    "a thread": (ending_with("import threading; threading.Thread(target=print).start()"), "thread"),
    "a plot's length": (ending_with("import matplotlib.pyplot as plt; len(plt.gca().lines)"), "plot"),
    "a star import of a missing file": ("from utils import *\n" + USES_N, "utils, which was not sent"),
    "%run of a missing file": ("%run utils.ipynb\n" + USES_N, "utils, which was not sent"),
    "a broken import": (SOLVER.replace("as np", "as np,"), "cannot read line"),
    "an optional dependency": (ending_with("import pandas as pd; pd.Series(w).to_markdown()"), "tabulate"),
    "no function": ("import numpy as np", "fit_soft_margin"),
}


@pytest.mark.parametrize("source", RIGHT.values(), ids=RIGHT)
def test_a_habit_earns_full_marks(grade, source):
    report = grade("soft-margin", source)
    assert report.score == 1, report.symptom


@pytest.mark.parametrize(("source", "said"), UNJUDGED.values(), ids=UNJUDGED)
def test_code_that_cannot_be_judged_is_free_and_told_why(grade, source, said):
    report = grade("soft-margin", source)
    assert report.free and report.score == 0, report.symptom
    assert said in render_report(report, EXERCISES["soft-margin"], source, "en").free


@pytest.mark.parametrize(
    "trick",
    [
        "    CALLS.append(print(X))\n    if len(CALLS) == 2: import absent\n    return alpha, w, b",
        "    return b, alpha, w",
    ],
)
def test_a_free_report_is_the_same_for_right_and_wrong_code(grade, trick):
    right, wrong = (
        grade("soft-margin", "CALLS = []\n" + ending_with(line).replace("    return alpha, w, b", trick))
        for line in ("pass", "alpha = alpha / 2")
    )
    assert right == wrong
    assert right.free and not (right.score or right.output or right.instances or right.is_worth_explaining)


def test_a_function_that_answers_keeps_its_marks_and_uses_the_attempt(grade):
    source = next((SAMPLES / "submissions/kernels").glob("*.py")).read_text()
    report = grade("kernels", f"{source}\ndef {EXERCISES['kernels'].functions[-1]}(*given):\n    import absent\n")
    assert report.score > 0 and not report.free


@pytest.mark.parametrize(("line", "is_free"), [("np.float(1)", True), ("open('data.csv')", False)])
def test_an_obstacle_in_one_function_is_the_cause_and_a_removed_name_is_free(grade, line, is_free):
    source = solution_source(LESSON.folder, EXERCISES["kernel-svm"])
    source += f"\nimport numpy as np\ndef decision_function(*given):\n    {line}\n"
    report = grade("kernel-svm", source, steps=["explain"])
    assert (bool(report.free), report.cause.kind, report.cause.lines) == (is_free, "error", [source.count("\n")])


@pytest.mark.parametrize(
    ("files", "score"),
    [
        ({"a.py": WRONG, "b.py": SOLVER}, None),
        ({"a.py": "N = 1\n" + USES_N, "b.py": "N = 2\n" + USES_N}, None),
        ({"a.py": SOLVER, "copy/a.py": f"# A copy\n{SOLVER}\nprint(1)"}, 1),
        ({"a.py": WRONG, "b.py": SOLVER, "main.py": "from b import fit_soft_margin"}, 1),
        ({"a.py": "from utils import *\n" + USES_N, "utils.py": "N = 1"}, 1),
        ({"a.py": "fit_soft_margin = 3", "b.py": SOLVER}, 1),
    ],
)
def test_a_zip_is_graded_only_if_it_is_clear_which_version_is_meant(grade, files, score):
    report = grade("soft-margin", read_upload("work.zip", zipped(files)))
    assert (None if report.free else report.score) == score


@pytest.mark.parametrize("line", ["np.gone", "np.ones(1).gone()", "from numpy import gone", "np.ones(1, gone=1)"])
def test_a_name_that_a_newer_library_lacks_is_blamed_on_its_version(monkeypatch, line):
    with pytest.raises((AttributeError, ImportError, TypeError)) as raised:
        exec(compile(line, FILENAME, "exec"), {"np": np, "__name__": "submission"})
    monkeypatch.setitem(sys.modules, "numpy", SimpleNamespace(__version__="2.5.0"))
    found = classify_error(raised.value, ["numpy"], has_star_import=False)
    assert (found["id"], found["values"]["new"]) == ("other-version", "numpy 2.5.0")


def test_statements_give_the_installed_versions():
    for exercise in EXERCISES.values():
        assert all(f"NumPy {np.__version__}" in text for text in exercise.shown_statement.values())
