"""Choosing each function's judge, and starting from a template, with no JavaScript."""

import io
import tomllib

import pytest

from app.core.jobs.models import Lane
from app.features.editor.drafts import draft_files
from app.features.editor.exercise_templates import exercise_templates
from app.features.editor.problems import read_draft
from tests.support.authoring import press, write
from tests.support.school import form_values, soup, text_of

PAGE = "/lessons/week/exercises/task"
CENTRE = "import numpy as np\n\ndef centre(values):\n    middle = np.median(values)\n    return middle"
TASK = {"statement.en": "Do it.", "solution": CENTRE, "examples": "centre([1.0, 2.5, 9.0, 4.0])"}


@pytest.fixture
def author(room):
    room.instructor.post("/lessons", {"title": "Week"})
    room.instructor.post("/lessons/week/exercises", {"title": "Task"})
    return room.instructor


def drafted(name):
    return draft_files("week").get(f"task/{name}", b"").decode()


def judges():
    return tomllib.loads(drafted("exercise.toml")).get("judge")


def shown_fields(page):
    fields = soup(page).select("#writing :is(textarea, select, input:not([type=hidden]))")
    return [
        field["name"]
        for field in fields
        if not (field.find_parent(hidden=True) or field.find_parent("details")) and field.get("name")
    ]


def problems():
    return [(problem.place, problem.text["en"]) for problem in read_draft(draft_files("week"))[1]]


def test_each_judge_starts_from_a_skeleton_and_shows_only_its_fields(author):
    page = write(author, PAGE, TASK)
    assert shown_fields(page) == ["title.en", "statement.en", "solution", "examples"]
    for label, skeleton, fields in (
        ("Minimises", "def cost(values, middle):", ["script"]),
        ("Is the gradient of", "def loss(values):", ["script"]),
        ("Satisfies", "def condition_1(values, middle):", ["judge.0.condition.0.title.en", "script"]),
        ("Equals", "", []),
    ):
        page = press(author, page, label)
        assert drafted("judge.py").partition("\n")[0] == skeleton and drafted("judge.py").count("def ") <= 1
        assert shown_fields(page)[3:-1] == fields
    assert (judges(), problems()) == ({"centre": {"type": "equals"}}, [])


def test_changing_the_judge_keeps_the_lines_that_were_written(author):
    cost = "def cost(values, middle):\n    return np.abs(np.array(values) - middle).sum()"
    page = press(author, press(author, write(author, PAGE, TASK), "Minimises"), "Satisfies", {"script": cost})
    assert drafted("judge.py").startswith(f"{cost}\n\n\ndef condition_1")
    page = write(author, page, {"judge.0.condition.0.title.en": "It lies between the ends"})
    assert judges() == {"centre": {"type": "satisfies", "conditions": {"condition_1": "It lies between the ends"}}}
    press(author, page, "Minimises")
    assert (drafted("judge.py"), judges(), problems()) == (f"{cost}\n", {"centre": {"type": "minimises"}}, [])


def test_a_tab_that_shows_another_judge_still_merges(author):
    stale = press(author, write(author, PAGE, TASK), "Minimises")
    press(author, author.get(PAGE), "Satisfies")
    page = write(author, stale, {"statement.en": "Find the centre.", "judge.0.tolerance": "0.05"})
    assert (judges()["centre"]["type"], drafted("statement.en.md")) == ("satisfies", "Find the centre.\n")
    assert form_values(soup(page).select_one("#writing"))["judge.0.tolerance"] == ["0.05"]
    write(author, page, {"judge.0.condition.0.title.en": "It is central"})
    assert "not apply" in text_of(author.get(PAGE), "[id='judge.0.tolerance.problems']")


def test_drawn_inputs_are_shown_and_become_examples_and_a_right_solution_must_pass(author, work_off):
    page = write(author, PAGE, TASK | {"do": "other"})
    write(author, page, {"other.0.code": "def centre(values):\n    return sum(values) / len(values)", "do": "check"})
    work_off(Lane.DRAFTS)
    page = author.get(PAGE)
    assert "right solution is rejected" in text_of(page, "[id='other.0.code.problems']")
    assert len(soup(page).select(".drawn-cases li")) == 6
    page = press(author, page, "Add them to the examples, to change them")
    assert len(tomllib.loads(drafted("exercise.toml"))["examples"]) == 7 and not soup(page).select(".drawn-cases")
    write(author, page, {"do": "remove other.0"})
    assert not any("solutions/" in path for path in draft_files("week"))


def test_a_table_is_uploaded_where_students_cannot_get_it(author):
    solution = "from sklearn.svm import SVC\n\ndef fit(X, y):\n    return SVC().fit(X, y)"
    page = press(author, write(author, PAGE, {"statement.en": "Do it.", "solution": solution}), "Predicts")
    assert shown_fields(page)[3:] == [
        "table fit",
        *(f"judge.0.{name}" for name in ("target", "metric", "baseline", "goal")),
    ]
    page = press(
        author, page, "Send the table", {"table fit": (io.BytesIO(b"\x00\x01"), "a.csv"), "judge.0.goal": "0,9"}
    )
    assert "cannot be read as a table" in text_of(page) and judges()["fit"]["goal"] == 0.9
    rows = "área;vendido\n" + "".join(f"{number},5;{'sim' if number > 40 else 'não'}\n" for number in range(90))
    for name in ("antigas.csv", "casas.csv"):
        page = press(author, page, "Send the table", {"table fit": (io.BytesIO(rows.encode("cp1252")), name)})
    assert "missing" in text_of(page, "[id='judge.0.baseline.problems']")
    write(author, page, {"judge.0.baseline": "0.5"})
    (exercise,) = read_draft(draft_files("week"))[0].exercises
    assert [path for path in draft_files("week") if path.endswith(".csv")] == ["task/private/casas.csv"]
    assert (exercise.judges["fit"].prediction.target, "sklearn" in exercise.libraries) == ("vendido", True)


def test_scikit_learn_can_be_allowed(author):
    page = write(author, PAGE, TASK | {"libraries": "numpy\ntorch"})
    assert "must be one of" in text_of(page, "[id='libraries.problems']").lower()
    write(author, page, {"libraries": "numpy\nsklearn"})
    assert read_draft(draft_files("week"))[0].exercises[0].libraries == ("numpy", "sklearn")


@pytest.mark.parametrize("languages", ["pt-BR", "en pt-BR"])
def test_every_template_is_copied_in_the_draft_s_languages_and_survives_a_save(room, languages):
    author = room.instructor
    author.post("/lessons", {"title": "Week"})
    write(author, "/lessons/week/heading", {"languages": languages, "title.en": "Week"})
    write(author, "/lessons/week/heading", {"title.pt-BR": "Semana"})
    templates = exercise_templates()
    assert len(templates) == 6
    for name in templates:
        page = author.post("/lessons/week/exercises", {"template": name})
        write(author, page, {"title.pt-BR": "Outro título"})
    lesson, found = read_draft(draft_files("week"))
    assert found == []
    for copy, (_lesson, original) in zip(lesson.exercises, templates.values(), strict=True):
        assert (copy.judges, copy.libraries, [*copy.mistakes]) == (
            original.judges,
            original.libraries,
            [*original.mistakes],
        )
        assert copy.starter == {tag: original.starter[tag] for tag in languages.split()}
        assert copy.title["pt-BR"] == "Outro título"


def test_an_exercise_is_given_a_marked_part(author):
    page = write(author, write(author, PAGE, TASK), {"do": "add criterion", "marked_share": "0.25"})
    write(author, page, {"criterion.0.text.en": "Explains the median"})
    lesson, found = read_draft(draft_files("week"))
    assert not found
    part = lesson.exercises[0].marked_part
    assert (part.share, [criterion.text["en"] for criterion in part.rubric]) == (0.25, ["Explains the median"])
