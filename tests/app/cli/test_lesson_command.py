import re
import shutil
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from app.cli import main
from app.domain.content.catalog import installed_lessons
from grading.lessons import load_lesson
from grading.lessons.explorer import all_settings
from grading.questions.block import Block
from grading.questions.open import OpenQuestion
from grading.runner import Grader
from tests.support.folders import ROOT

EXAMPLE = ROOT / "docs/example-lesson"
LECTURE = ROOT / "tests/samples/lectures/sample.txt"


def run(*arguments):
    return CliRunner().invoke(main, ["lesson", *map(str, arguments)], catch_exceptions=False)


def substitute(file, pattern, new):
    text, count = re.subn(pattern, lambda _: new, file.read_text(encoding="utf-8"))
    assert count
    file.write_text(text, encoding="utf-8")


def test_a_new_lesson_passes_its_check(tmp_path):
    folder = tmp_path / "Aula 12"
    assert run("new", folder).exit_code == 0
    result = run("check", folder)
    assert (result.exit_code, result.output) == (0, f"{folder}: no problems.\n")
    lesson = load_lesson(folder)
    assert (lesson.id, len(lesson.pauses), len(lesson.exercises)) == ("aula-12", 1, 1)


@pytest.mark.parametrize("command", [["new"], ["import", LECTURE]])
def test_nothing_is_overwritten(tmp_path, command):
    (tmp_path / "lesson.toml").write_text("mine")
    result = run(*command, tmp_path)
    assert result.exit_code == 1
    assert "is not empty" in result.output
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("flags", [[], ["--unsafe-no-sandbox"]])
def test_the_guide_s_example_passes_its_check(flags):
    assert run("check", EXAMPLE, *flags).output == f"{EXAMPLE}: no problems.\n"


@pytest.mark.parametrize("guide", ["lesson-format.md", "exercises.md", "checks.md"])
def test_the_guide_quotes_its_example(guide):
    paths = [*ROOT.glob("docs/example-*/**/*.*"), *ROOT.glob("exercises/svm/*/*.toml")]
    files = "\n".join(file.read_text(encoding="utf-8") for file in paths if file.suffix in (".py", ".toml"))
    quoted = re.findall(r"```(?:toml|python)\n(.*?)```", (ROOT / "docs/authors" / guide).read_text(), re.DOTALL)
    assert quoted
    assert [part for block in quoted for part in block.strip().split("\n\n") if part not in files] == []


def test_the_guide_s_exercise_accepts_another_method_and_names_a_mistake():
    source = """
import numpy as np
def gini(y):
    return 1 - y.mean() ** 2 - (1 - y.mean()) ** 2
def best_threshold(x, y):
    middles = (np.sort(x)[1:] + np.sort(x)[:-1]) / 2
    return min(middles, key=lambda t: sum(len(side) * gini(side) for side in (y[x < t], y[x > t])))
"""
    [exercise] = load_lesson(EXAMPLE).exercises
    with Grader() as grader:
        assert grader.grade(EXAMPLE, exercise, source, seed=1).score == 1
        report = grader.grade(EXAMPLE, exercise, source.replace("len(side) * ", ""), seed=1)
    assert (report.score, report.mistakes) == (0.25, ["sides-not-weighted"])


def test_check_names_every_problem_in_one_run(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "trees", ignore=shutil.ignore_patterns("__pycache__"))
    substitute(folder / "pauses/1.toml", r"\$G\$ is concave", r"$\Gini$ is concave")
    substitute(folder / "best_split/statement.en.md", r"\\frac\{n_R\}", r"\frak{n_R")
    substitute(folder / "figures.py", r'label\("share"\)', 'label("shares")')
    shutil.copy(folder / "best_split/solution.py", folder / "best_split/starter.py")
    substitute(folder / "best_split/starter.py", r"return min\(x.*", "raise NotImplementedError")
    substitute(folder / "best_split/checks.py", r"best \+ 1e-9", "best - 1")
    result = run("check", folder)
    found = [line.removeprefix(f"{folder}/").split(": ")[:2] for line in result.output.splitlines()]
    assert result.exit_code == 1
    assert found == [
        ["pauses/1.toml", "statement 4, explanation"],
        ["best_split/statement.en.md", "line 6"],
        ["figures.py", "line 13"],
        ["best_split/solution.py", "check finds-cheapest-split"],
        ["best_split/starter.py", "check measures-impurity"],
        [str(folder), "5 problems."],
    ]


def test_a_check_that_breaks_is_named_by_its_line(tmp_path):
    run("new", tmp_path)
    substitute(tmp_path / "squared_error/checks.py", r"squares\.mean", "squares.average")
    assert f"{tmp_path}/squared_error/checks.py: line 19: AttributeError" in run("check", tmp_path).output


def test_words_that_only_a_wrong_solution_would_need_are_checked(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "trees", ignore=shutil.ignore_patterns("__pycache__"))
    checks = folder / "best_split/checks.py"
    substitute(folder / "best_split/exercise.toml", r"\{n\}", "{size}")
    substitute(checks, "one-class-counted", "one-class")
    substitute(checks, "sides-not-weighted", "unweighted")
    substitute(checks, "best=best", "least=best")
    substitute(checks, r"\Z", '        raise Failure("too-costly")\n')
    *found, total = run("check", folder).output.splitlines()
    assert total.endswith("5 problems.")
    assert {line.removeprefix(f"{checks}: ") for line in found} == {
        "gives no value for {size}, which noisy under [cases] uses",
        "line 19: exercise.toml has no [mistakes.one-class]",
        "line 30: exercise.toml has no [mistakes.unweighted]",
        "line 31: gives no value for {best}, which not-cheapest under [messages] uses",
        "line 32: exercise.toml has no too-costly under [messages]",
    }


def test_an_import_without_its_dot_is_told_how_to_mend_it(tmp_path):
    run("new", tmp_path)
    substitute(tmp_path / "squared_error/checks.py", r"\A", "from solution import mean_squared_error\n")
    assert "with a dot: from .solution import" in run("check", tmp_path).output


def test_a_folder_that_is_no_lesson_is_told_so(tmp_path):
    result = run("check", tmp_path)
    assert result.exit_code == 1
    assert "lesson.toml: cannot be read" in result.output


def test_an_imported_draft_fails_its_check_until_it_has_keys(tmp_path):
    assert "Found 1 pause, 1 open question and 4 statements." in run("import", LECTURE, tmp_path).output
    result = run("check", tmp_path)
    assert result.exit_code == 1
    assert result.output.count("key: is missing") == 4
    substitute(tmp_path / "pauses/1.toml", "# Add the key.*", "key = true")
    assert run("check", tmp_path).exit_code == 0


def test_an_instructor_s_wording_replaces_the_built_in_lesson(tmp_path, monkeypatch):
    built_in = installed_lessons()["svm"]
    lecture = "Aula 11: SVM\n"
    for pause in built_in.pauses:
        lecture += f"Pausa {pause.id}: Título\nPergunta aberta\nPor quê?\n"
        lecture += "".join(f"- □ Veja: {statement.text['pt-BR']}\n" for statement in pause.find(Block).statements)
    (tmp_path / "aula.txt").write_text(lecture, encoding="utf-8")
    folder = tmp_path / "minha"
    assert "5 pauses" in run("import", tmp_path / "aula.txt", folder, "--replace", "svm").output
    assert run("export", folder).output.count("key: is missing") == 20

    for file in (folder / "pauses").iterdir():
        assert "mirrored = " not in file.read_text(encoding="utf-8")
        substitute(file, "# (?=key = )", "")
    monkeypatch.setenv("MARGEM_LESSONS", str(folder))
    mine = installed_lessons()["svm"]
    assert [each.code_version for each in mine.exercises] == [each.code_version for each in built_in.exercises]
    assert list(all_settings(mine.explorer)) == list(all_settings(built_in.explorer))
    for new, old in zip(mine.pauses, built_in.pauses, strict=True):
        assert [figure.id for figure in new.figures] == [figure.id for figure in old.figures]
        assert [question.id for question in new.practice] == [question.id for question in old.practice]
        assert new.find(OpenQuestion).prompt == {"pt-BR": "Por quê?"}
        assert [each.text["pt-BR"] for each in new.find(OpenQuestion).rubric] == [
            each.text["pt-BR"] for each in old.find(OpenQuestion).rubric
        ]
        for statement, replaced in zip(new.find(Block).statements, old.find(Block).statements, strict=True):
            assert statement.text["pt-BR"].startswith("Veja: ")
            assert (statement.id, statement.key, statement.explore) == (replaced.id, replaced.key, replaced.explore)
            assert statement.explanation["pt-BR"] == replaced.explanation["pt-BR"]


def test_export_writes_installed_lessons_or_a_folder(tmp_path):
    assert len(ElementTree.fromstring(run("export").stdout_bytes).findall("question[@type='multichoice']")) == 5
    result = run("export", EXAMPLE, "--mtf", "--lang", "pt-BR", "-o", tmp_path / "quiz.xml")
    assert "not written in pt-BR" in result.stderr
    assert [each.get("type") for each in ElementTree.parse(tmp_path / "quiz.xml").getroot()] == [
        "category",
        "essay",
        "mtf",
    ]


def test_exporting_an_unknown_lesson_leaves_the_output_alone(tmp_path):
    (tmp_path / "quiz.xml").write_text("earlier")
    result = run("export", "absent", "-o", tmp_path / "quiz.xml")
    assert "nor an installed lesson (svm, regression, trees, networks" in result.output
    assert (tmp_path / "quiz.xml").read_text() == "earlier"


def test_a_bank_is_imported_with_an_account_of_it_and_passes_its_check(tmp_path):
    output = run("import", ROOT / "tests/samples/banks/trees.xml", tmp_path).output
    assert output.startswith("Found 2 pauses, 1 single-choice question, ")
    assert "and 1 image.\nLeft out:\n  Drag the words\n    Margem has no counterpart" in output
    assert "Changed:\n  Overfitting\n" in output
    assert run("check", tmp_path).exit_code == 0


def test_a_change_to_many_questions_is_said_once_and_noted_beside_each(tmp_path):
    (tmp_path / "bank.txt").write_text("".join(f"::Q{n}::Why is it so? {{}}\n\n" for n in range(15)))
    output = run("import", tmp_path / "bank.txt", tmp_path / "out").output
    assert output.count("no rubric") == 1
    assert "Q11 and 3 more" in output
    assert (tmp_path / "out/pauses/01.toml").read_text().count("# It had no rubric") == 15


def test_a_notebook_is_known_by_its_content(tmp_path):
    shutil.copyfile(ROOT / "tests/samples/notebooks/neighbours.ipynb", tmp_path / "saved.txt")
    assert "1 coding exercise" in run("import", tmp_path / "saved.txt", tmp_path / "out").output
    assert len(load_lesson(tmp_path / "out").exercises) == 1


def test_a_bank_cannot_replace_a_lesson(tmp_path):
    result = run("import", ROOT / "tests/samples/banks/trees.xml", tmp_path / "out", "--replace", "svm")
    assert "only a lecture can replace" in result.output
    assert not (tmp_path / "out").exists()
