"""Reading what students really send, and running only what the required functions need."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grading.runner import UploadRefused, read_upload
from grading.runner.uploads.reading import MAX_CODE_BYTES
from grading.source.parsing import parse
from grading.text import LANGUAGES
from tests.support.solvers import SOLVER

COMMENTED = "# Função de margem flexível\n" + SOLVER
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(["code", "markdown"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["cells", "cell_type", "source"]), inner)
    ),
    max_leaves=12,
)
# Lines of which notebooks, and broken ones, are made.
DEBRIS = st.sampled_from(
    [
        *("%matplotlib inline", "!pip install cvxopt", "%%time", "%%bash", "np?", "# %%", "# In[3]:", "", "\t", ")"),
        *("x = (", "def f(", "def g():", "class A:", "    pass", "else:", "'''", "\\", "@x", "x = input()", "return"),
        *("import torch", "from sklearn.svm import SVC", "plt.show()", "print(1 / 0)", "exit()", "x: y = 1", "del x"),
    ]
)


def notebook(*cells):
    cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Título"}, *cells]}).encode()


def assert_read_or_refused(name, data):
    try:
        source = read_upload(name, data)
    except UploadRefused as refusal:
        assert all(refusal.text(language).endswith(".") for language in LANGUAGES)
    else:
        assert source.strip() and "\0" not in source and len(source.encode()) <= MAX_CODE_BYTES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_way_of_saving_gives_the_same_source(encoding, newline):
    assert read_upload("a.py", COMMENTED.replace("\n", newline).encode(encoding)) == COMMENTED


def test_the_content_decides_what_a_file_is():
    assert read_upload("notebook.txt", notebook("x = 1")) == "# %% [1]\nx = 1\n"
    assert read_upload("script.ipynb", b"x = 1") == "x = 1"


@pytest.mark.parametrize("damaged", [b"<<<<<<< HEAD\n" + notebook("x = 1"), notebook("x = 1")[5:]])
def test_a_notebook_damaged_at_its_start_is_not_graded_as_a_script(damaged):
    with pytest.raises(UploadRefused, match="upload-broken-notebook"):
        read_upload("work.ipynb", damaged)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b" \n", "upload-empty"),
        (b"%PDF-1.7", "upload-pdf"),
        (b"Rar!\x1a", "upload-archive"),
        (b"<!DOCTYPE html>", "upload-document"),
        (bytes(range(256)), "upload-not-text"),
        (b"#" * (MAX_CODE_BYTES + 1), "upload-too-much-code"),
        (notebook("#" * MAX_CODE_BYTES), "upload-too-much-code"),
        (b" " * 21 * 2**20, "upload-too-large"),
        (notebook("x = 1")[:-9], "upload-broken-notebook"),
        (b'{"cells": ' + b"[" * 100_000, "upload-broken-notebook"),
        (b'{"cells": [' + b"[]," * 600_000, "upload-notebook-too-complex"),
        (notebook(), "upload-no-code"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_a_submission_is_refused_with_the_cause(data, reason):
    with pytest.raises(UploadRefused, match=reason):
        read_upload("a.py", data)


@given(st.binary(max_size=200) | st.text().map(lambda text: text.encode(errors="surrogatepass")))
def test_any_bytes_are_read_or_refused(data):
    assert_read_or_refused("a.py", data)


@given(JSON)
def test_any_notebook_is_read_or_refused(cells):
    assert_read_or_refused("a.ipynb", json.dumps({"cells": cells}).encode())


@given(st.lists(DEBRIS, max_size=12))
def test_parsing_ends_and_blames_lines_that_exist(lines):
    parsed = parse("\n".join(lines))
    assert all(1 <= broken.first_line <= broken.last_line <= len(lines) for broken in parsed.broken)


@settings(max_examples=30)
@given(*[st.lists(st.lists(DEBRIS, max_size=4).map("\n".join), max_size=3)] * 2)
def test_other_cells_never_cost_a_right_solver_its_marks(grade, before, after):
    assert grade("soft-margin", read_upload("a.ipynb", notebook(*before, SOLVER, *after)), precheck=True).score == 1


@pytest.mark.parametrize(
    "nested",
    ["x = " + "(" * 50_000, "x = " + "-" * 100_000 + "1", "x = 1" + "+1" * 100_000, "x = y" + ".a" * 100_000],
    ids=["brackets", "signs", "sums", "attributes"],
)
def test_pathologically_nested_source_spoils_only_its_own_cell(grade, nested):
    report = grade("soft-margin", read_upload("a.ipynb", notebook(nested, SOLVER)))
    assert (report.score, report.skipped[0].reason.id) == (1, "syntax-error")


@pytest.mark.parametrize(
    ("around", "reason"),
    [
        ("{solver}\nprint('demo')\nwhile True: pass", "skipped-unneeded"),
        ("import pandas as pd\n{solver}\nX = pd.read_csv('a.csv')", "skipped-unneeded"),
        ("import torch\n{solver}\nX = torch.ones(1)", "skipped-import"),
        ("{solver}\nC = float(input())\nprint('demo', fit_soft_margin(X, y, C))", "skipped-unneeded"),
        ("{solver}\nif __name__ == '__main__':\n    print('demo')", "skipped-main"),
        ("%matplotlib inline\n!echo demo\n{solver}", "skipped-magic"),
        ("get_ipython().system('echo demo')\n{solver}", "skipped-unneeded"),
    ],
)
def test_demos_are_skipped_and_the_student_is_told(grade, around, reason):
    report = grade("soft-margin", around.format(solver=SOLVER))
    assert (report.score, report.output, report.skipped[0].reason.id) == (1, "", reason)


def test_top_level_code_that_the_functions_need_is_run(grade):
    needed = "OPTIONS = {}\nfor name in ['tolerance']:\n    OPTIONS[name] = 1e-4\nSTEPS = 10\nSTEPS *= 20_000\n"
    source = needed + SOLVER.replace("< 1e-4", "< OPTIONS['tolerance']").replace("200_000", "STEPS")
    report = grade("soft-margin", source)
    assert (report.score, report.skipped) == (1, [])


def test_an_exception_shows_the_students_lines_and_no_path_of_ours(grade):
    source = "import numpy as np\ndef inverse(A):\n    return np.linalg.inv(A)\ndef fit_soft_margin(X, y, C):\n"
    report = grade("soft-margin", source + "    return inverse(X)\n")
    assert report.errors[0].lines == [5, 3]
    assert "LinAlgError" in report.model_dump_json() and ".py" not in report.model_dump_json(exclude={"instances"})
