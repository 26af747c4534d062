"""What the client takes for a notebook's code, in a real kernel that is used as untidily as students use one."""

import ast
import json

import pytest

from tests.support.folders import ROOT
from tests.support.kernels import kernel_in

ASK = f"""
import json, sys
sys.path.append({str(ROOT)!r})
from pathlib import Path
from app.features.api.client.local_files import appended_files
from app.features.api.client.notebook import Notebook
sys.path.pop()
notebook = Notebook(get_ipython(), ["fit"])
code, cells = notebook.source()
print(notebook.changed_on_screen() or json.dumps([code + appended_files(code, Path()), cells, notebook.missing]))
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with kernel_in(tmp_path_factory.mktemp("notebook")) as kernel:
        yield kernel


def asked(kernel):
    return kernel.run(f"exec({ASK!r}, {{}})", store_history=False)


def current(kernel, *cells):
    kernel.forget()
    for cell in cells:
        kernel.run(cell)
    ran = asked(kernel)
    return ran.error or json.loads(ran.text)


FIT = "def fit():\n    return helper()"
HABITS = {
    "out of order": [FIT, "def helper():\n    return math.floor(TOL)", "TOL = 2.5", "import math"],
    "redefined": ["def helper(): return 'OLD'", FIT, "def helper(): return 2"],
    "a value from an older one": ["A = 1", "B = A * 10", "A = 2", "def fit(): return A, B"],
    "from an older function": ["def g(): return 1", "K = g()", "def g(): return 2", "def fit(): return K, g()"],
    "added to twice": ["N = 0", "N += 1", "N += 1", "def fit(): return N"],
    "filled in": ["T = {'OLD': 0}", "T = {}", "for i in range(3):\n    T[i] = i", "T.pop(0)", "def fit(): return T"],
    "filled in by others": [
        "import numpy as np\nK = np.zeros((2, 2))\nT = []",
        "def grow(values):\n    same = values\n    same.append(1)",
        "np.fill_diagonal(K, 1)\nnp.add(K, 1, out=K)\nK.sort()\ngrow(T)",
        "def fit(): return K.tolist(), T",
    ],
    "set by a function": ["def prepare():\n    global K\n    K = 5", "prepare()", "def fit(): return K"],
    "a cache": ["def fit():\n    global K\n    K = 5\n    return K", "print('OLD', fit())"],
    "a method added later": ["class A: pass", "def f(s): return 4\nA.f = f", "def fit(): return A().f()"],
    "an object's helper": [
        *("def g(): return 1", "class A:\n    def f(s): return g()", "a = A()"),
        *("def g(): return 2", "def fit(): return a.f()"),
    ],
    "decorated": ["from functools import cache\n@cache\ndef helper(): return 3", FIT],
    "a dataclass": ["from dataclasses import *\n@dataclass\nclass P:\n    x: int = 3", "def fit(): return P().x"],
    "a lambda": ["fit = lambda: [W * i for i in range(3)]", "i = 'OLD'\nW = 2"],
    "magics": ["%config Foo.bar = 'OLD'\n!echo OLD\ndef helper(): return 1", f"%%time\n{FIT}", "%timeit -n1 -r1 'OLD'"],
    "timed": ["%time K = 3", "%%capture\ndef fit(): return K"],
    "a cell that failed below it": ["def fit(): return 1\nfit('OLD')"],
    "a broken cell, mended": ["def fit(:\n    return 'OLD'", "def fit(): return 1"],
    "a broken cell about something else": ["def fit(): return 1", "def other(:\n    'OLD'"],
    "a star import": ["from math import *", "def fit(): return pow(2, 2), pi"],
    "submodules": ["import xml.dom", "import xml.sax", "def fit(): return xml.dom.__name__, xml.sax.__name__"],
    "a fallback": ["try:\n    from absent import f\nexcept ImportError:\n    f = abs", "def fit(): return f(-1)"],
    "demos and secrets": ["KEY = 'OLD'; K = 1", "def fit(): return K", "def test(f): f('OLD')", "test(fit)"],
    "pasted from Windows": ["def fit():\r\n    return 'é'\r\n"],
    "indented": ["    def fit():\n        return 1"],
    "top-level await": ["import asyncio\nawait asyncio.sleep(0)\ndef fit(): return 1"],
}


@pytest.mark.parametrize("cells", HABITS.values(), ids=HABITS)
def test_the_code_does_what_the_kernel_does_and_holds_nothing_else(kernel, cells):
    code, _cells, missing = current(kernel, *cells)
    exec(code, alone := {})
    assert alone["fit"]() == ast.literal_eval(kernel.run("fit()").text)
    assert ("OLD" in code, missing) == (False, [])


def test_the_same_code_is_the_same_text_however_it_was_run(kernel):
    cells = ["import math", "EPS = math.ulp(1)", "# why\ndef helper(): return math.e + EPS", FIT, "print(fit())"]
    tidy = current(kernel, *cells)[0]
    assert tidy == f"import math\nEPS = math.ulp(1)\n\n\n{cells[2]}\n\n\n{FIT}\n"
    assert current(kernel, *reversed(cells), *cells, cells[0], "x = fit()", "math.sin(1)", cells[2])[0] == tidy


def test_looking_at_a_global_does_not_change_the_code(kernel):
    cells = ["import numpy as np", "GRID = np.arange(3.0)", "STEPS = [1, 2]", "def fit(): return np.sum(GRID), STEPS"]
    looks = [
        "import types; plt = types.ModuleType('plt'); plt.plot = plt.title = print",
        "plt.plot(GRID, STEPS); plt.title(STEPS[0])",
        "GRID.mean()",
        "from pprint import pprint\npprint(STEPS)",
        "def look(values):\n    plt.plot(values)\n    plt.title('x')\nlook(GRID)",
        "for step in STEPS:\n    plt.plot(GRID, step)",
        "np.set_printoptions(precision=8); np.histogram(GRID)",
    ]
    assert current(kernel, *cells, *looks)[0] == current(kernel, *cells)[0]


def test_a_librarys_settings_go_with_it(kernel):
    cells = ["import random, os", "random.seed(3)", "os.environ['KEY'] = 'x'", "import random, os"]
    code = current(kernel, *cells, "def fit(): return random.random()")[0]
    assert code.startswith("import random, os\nrandom.seed(3)\n\n\ndef fit")


def test_each_statement_is_traced_to_its_line_in_its_latest_cell(kernel):
    assert current(kernel, FIT, "\n\n%%time\n\nx = 1\ndef helper(): return 1", f"\n!true\n{FIT}")[1] == "1-2-6,4-3-3"


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ("def fit(): return 1", "def fit():\nreturn 2", "fit"),
        ("def fit(): return 1", "import absent\ndef fit(): return 2", "fit"),
        ("pass", "1 / 0\ndef fit(): return 2", "fit"),
        ("class fit:\n    def f(s): return 1", "1 / 0\nclass fit:\n    def f(s): return 2", "fit"),
        ("K = 1\ndef fit(): return K", "1 / 0\nK = 2", "K"),
    ],
)
def test_an_edit_that_never_ran_stops_it_rather_than_let_the_old_code_go(kernel, first, second, name):
    assert f"Nothing was sent: cell [2] has your latest “{name}”" in current(kernel, first, second)
    kernel.run(first.replace("pass", "def fit(): return 1"))
    assert not asked(kernel).error


def test_what_no_cell_defines_is_named(kernel):
    guarded = "if __name__ == '__main__':\n    X = 1"
    assert current(kernel, guarded, "g = 1", "del g", "def fit(): return np, X, g, len, display")[2] == ["X", "g", "np"]
    code, _cells, missing = current(kernel, "class Solver: pass")
    assert (code, missing) == ("class Solver: pass\n", ["fit"])


@pytest.mark.parametrize("use", ["from mine import fit", "from mine import *", "%run -i mine.py"])
def test_the_students_own_modules_go_too(kernel, use):
    written = ["%%writefile mine.py\nimport json, tools\ndef fit(): return tools.K", "%%writefile tools.py\nK = 7"]
    code, _cells, missing = current(kernel, "def fit(): return 'OLD'", *written, use)
    assert [line for line in code.split("\n") if "# %%" in line] == ["# %% file: mine.py", "# %% file: tools.py"]
    assert code.startswith("from mine import") and "OLD" not in code and not missing


def test_where_the_page_can_be_seen_an_edit_that_was_not_run_is_noticed(kernel):
    """Against a stand-in for Colab's front end."""

    def with_page(*sources):
        page = {"ipynb": {"cells": [{"cell_type": "code", "source": each.splitlines(True)} for each in sources]}}
        stand_in = f"import sys, types; M = types.SimpleNamespace(blocking_request=lambda *_, **__: {page})"
        kernel.run(f"{stand_in}; sys.modules['google.colab._message'] = M")
        answer = asked(kernel).text.strip()
        kernel.run("del sys.modules['google.colab._message']")
        return answer if answer.isidentifier() else None

    current(kernel, "def helper(): return 1", FIT)
    assert with_page("def helper(): return 1", f"{FIT}\nprint(fit())") is None
    assert with_page(FIT) is None  # running a cell again could not settle that
    assert with_page("def helper(): return 2", FIT) == "helper"
    assert with_page("def helper(): return 1 + 1", FIT) == "helper"


def test_a_precheck_takes_a_first_version_even_from_a_cell_that_failed(kernel):
    assert "Nothing was sent" in current(kernel, "fit = 1 / 0")
    lenient = ASK.replace('["fit"]', '["fit"], is_attempt=False')
    assert json.loads(kernel.run(f"exec({lenient!r}, {{}})").text)[0] == "fit = 1 / 0\n"
