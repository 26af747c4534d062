import csv
import json
import shutil

from app.core.settings import Settings
from tests.support.folders import ROOT, SAMPLES
from tests.support.grading import report_words
from tests.support.server import margem
from tests.support.solvers import SOLVER, WRONG_BIAS

ENDLESS_LOOP = SAMPLES / "uploads/endless_loop.py"


def graded(folder, *arguments):
    result = margem(Settings(data=folder / "data"), "grade", *arguments)
    assert result.exit_code == 0 and not (folder / "data").exists()
    return [json.loads(line) for line in result.stdout.splitlines()] if "--json" in arguments else result.stdout


def test_untidy_uploads_behave_as_listed(tmp_path):
    with (SAMPLES / "uploads/expected.csv").open() as file:
        cases = {str(SAMPLES / "uploads" / case["file"]): case for case in csv.DictReader(file)}
    del cases[str(ENDLESS_LOOP)]  # tested below, under a shorter limit
    results = graded(tmp_path, "soft-margin", *cases, "--json")
    assert [result["file"] for result in results] == list(cases)
    for result, case in zip(results, cases.values(), strict=True):
        assert result["score"] == float(case["score"]), case
        assert case["report_mentions"].lower() in " ".join(check["message"] for check in result["checks"]).lower(), case


def test_an_endless_loop_is_told_where_time_ran_out(grade):
    source = ENDLESS_LOOP.read_text()
    report = grade("soft-margin", source, call_seconds=1)
    assert report.score == 0 and "fit_soft_margin" in report_words(report, "soft-margin", source, "en")


def test_the_json_lines_and_the_text(tmp_path):
    files = {tmp_path / "right.py": SOLVER, tmp_path / "wrong.py": WRONG_BIAS, tmp_path / "a.pdf": "%PDF-1.7"}
    for file, content in files.items():
        file.write_text(content)
    right, wrong, refused = graded(tmp_path, "soft-margin", *files, "--json", "--seed", 7)
    assert (right["score"], right["mistakes"], wrong["score"], wrong["mistakes"]) == (1, [], 0.8, ["bias-sign"])
    assert [(check["id"], check["passed"], bool(check["message"])) for check in wrong["checks"]] == [
        ("feasible", True, False),
        ("optimal", True, False),
        ("weights", True, False),
        ("bias", False, True),
    ]
    assert (refused["score"], "PDF" in refused["refused"]) == (0, True)
    text = graded(tmp_path, "svm/soft_margin", tmp_path / "wrong.py", "--lang", "pt-br")
    assert "O cálculo do intercepto está errado" in text and "(vale 20% da nota)" in text
    [located] = graded(tmp_path, "soft-margin", tmp_path / "right.py", "--json", "--locate")
    assert (located["cause"], located["suspect_lines"]) == (None, [])


def test_an_unknown_exercise_is_answered_with_the_known_ones(tmp_path):
    result = margem(Settings(data=tmp_path), "grade", "svm", __file__)
    assert (result.exit_code, "svm/kernel-svm" in result.stderr) == (2, True)


def test_a_lesson_folder_replaces_the_built_in_one_and_only_the_exercise_asked_for_is_read(tmp_path):
    lesson = shutil.copytree(ROOT / "exercises/svm", tmp_path / "svm")
    (lesson / "hinge/exercise.toml").write_text("not TOML")
    (file := tmp_path / "right.py").write_text(SOLVER)
    settings = Settings(data=tmp_path / "data", lessons=(lesson,))
    assert "100%" in margem(settings, "grade", "soft-margin", file).stdout
    broken = margem(settings, "grade", "svm/hinge", file)
    assert broken.exit_code == 1 and "hinge/exercise.toml" in broken.output
