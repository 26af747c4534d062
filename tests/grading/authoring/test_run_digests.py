"""A check is skipped only when nothing that it can depend on has changed."""

import shutil

import pytest

from grading.authoring import check_lesson, run_digests
from grading.lessons import load_lesson
from tests.support.folders import ROOT

ALL = {"drawings", "exercise"}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "docs/example-lesson", tmp_path / "lesson")


def append(file, text):
    file.parent.mkdir(exist_ok=True)
    with file.open("a") as stream:
        stream.write(f"\n{text}\n")


def changed_by(folder, edit):
    """Return which kinds of run have a new digest after the edit."""
    before = run_digests(load_lesson(folder))
    edit()
    lesson = load_lesson(folder)
    drawings = run_digests(lesson.model_copy(update={"exercises": ()}))
    return {"drawings" if digest in drawings else "exercise" for digest in run_digests(lesson) - before}


@pytest.mark.parametrize(
    ("path", "changed"),
    [
        *((path, set()) for path in ("lesson.toml", "pauses/1.toml", "explorer.toml", "images/new.svg")),
        *((path, set()) for path in ("best_split/statement.en.md", "best_split/exercise.toml")),
        *((f"best_split/{name}", {"exercise"}) for name in ("checks.py", "starter.py", "solution.py", "data.csv")),
        *((f"best_split/{name}", {"exercise"}) for name in ("solutions/other.py", "mistakes/new.py")),
        *((path, {"drawings"}) for path in ("figures.py", "explorer.py", "labels.toml")),
        *((path, ALL) for path in ("shared.py", "data/points.csv")),
    ],
)
def test_an_edit_changes_the_runs_that_can_read_the_file(folder, path, changed):
    assert changed_by(folder, lambda: append(folder / path, "# edited")) == changed


def test_an_exercises_settings_count_but_its_title_does_not(folder):
    file = folder / "best_split/exercise.toml"
    text = file.read_text()
    assert not changed_by(folder, lambda: file.write_text(text.replace("title = '", "title = 'Mine: ", 1)))
    assert changed_by(folder, lambda: file.write_text(f"forbidden = ['sorted']\n{text}")) == {"exercise"}


@pytest.mark.parametrize(
    ("reference", "path"),
    [
        ("from .best_split.solution import best_split", "best_split/solution.py"),
        ("from . import (\n    best_split,\n)", "best_split/starter.py"),
        ('PHOTO = f"{HERE}/images/leaf.svg"', "images/leaf.svg"),
        ("PAUSE = HERE / 'pauses' / '1.toml'", "pauses/1.toml"),
    ],
)
def test_content_counts_once_the_python_names_it(folder, reference, path):
    append(folder / "figures.py", reference)
    assert "drawings" in changed_by(folder, lambda: append(folder / path, "# edited"))


def test_only_runs_that_pass_are_remembered_and_they_are_not_made_again(folder):
    (folder / "explorer.py").write_text("1 / 0")
    lesson = load_lesson(folder)
    passed = run_digests(lesson.model_copy(update={"pauses": (), "explorer": None}))
    for _again in range(2):
        (problem,) = check_lesson(folder, grader=object(), passed=passed)  # a grader that was used would fail
        assert problem.file.name == "explorer.py"
        assert passed == run_digests(lesson.model_copy(update={"explorer": None}))
