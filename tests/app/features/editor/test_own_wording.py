import pytest

from app.domain.content.catalog import installed_lessons
from app.domain.courses.items.access import lesson_of
from app.features.editor.drafts import draft_files
from app.features.editor.problems import read_draft
from grading.questions import Block
from tests.support.school import soup, text_of

SVM = installed_lessons()["svm"]
OURS = SVM.pauses[0].find(Block).statements
KEYS = "/lessons/lecture-11-svm/keys"
STATEMENTS = (
    OURS[0].text["en"],
    OURS[1].text["en"].replace("is inversely", "is not inversely"),
    "Every row pulls on the logistic loss, while the hard-margin SVM depends only on the rows on the margin.",
    "Bananas ripen quickly.",
)
LECTURE = "Lecture 11: SVM\nPause 1: Mine\nOpen question\nWhy?\n" + "".join(f"□ {text}\n" for text in STATEMENTS)


@pytest.fixture
def page(room):
    link = soup(room.instructor.get(f"{room.url}/dashboard")).select_one("#own-wording a")["href"]
    return room.instructor.submit(room.instructor.get(link), "#lecture", {"pasted": LECTURE})


def choices(page, *labels):
    rows = zip(soup(page).select(".unkeyed"), labels, strict=False)
    radios = [next(label.input for label in row.select("label") if wanted in label.text) for row, wanted in rows]
    return {radio["name"]: radio["value"] for radio in radios}


def test_each_statement_is_shown_beside_ours_and_no_key_is_taken(page):
    same, negated, paraphrased, new = (" ".join(row.text.split()) for row in soup(page).select(".unkeyed"))
    assert "Same wording" in same and "Confirm: false" in same
    assert "Ours is true" in negated and "Only one has a negation" in negated
    assert "Worded differently" in paraphrased and "Confirm: true" in paraphrased
    assert "Nothing like it" in new and "Confirm" not in new
    assert not soup(page).select("[type=radio][checked]")
    assert [problem.message for problem in read_draft(draft_files("lecture-11-svm"))[1]] == ["is missing"] * 4


def test_confirmed_keys_are_published_with_all_else_kept(room, page):
    chosen = choices(page, "Confirm", "Flip", "Confirm", "True")
    room.instructor.fill(page, chosen | {"publish": ""}, "#keys")  # nothing has to run, so it is published at once
    move = f"{room.url}/rules/versions/lecture-11-svm/1"
    assert move in room.instructor.get("/lessons/lecture-11-svm").text
    room.instructor.submit(room.instructor.get(move), "#move")

    mine = lesson_of(room.item("block"))
    statements = mine.pauses[0].find(Block).statements
    assert [(statement.text["en"], statement.key) for statement in statements] == list(
        zip(STATEMENTS, (False, False, True, True), strict=True)
    )
    assert [statement.explanation.get("en") for statement in statements] == [
        *(statement.explanation["en"] for statement in OURS[:3]),
        None,
    ]
    assert [bool(statement.mirrored) for statement in statements] == [True, False, False, False]
    assert [len(pause.figures) for pause in mine.pauses] == [len(pause.figures) for pause in SVM.pauses]
    assert [exercise.code_version for exercise in mine.exercises] == [
        exercise.code_version for exercise in SVM.exercises
    ]
    assert not soup(room.instructor.get(f"{room.url}/dashboard")).select("#own-wording")


def test_some_keys_can_be_saved_and_a_stale_tab_saves_none(room, page):
    other_tab = room.instructor.get(KEYS)
    front = room.instructor.submit(page, "#keys", choices(page, "Confirm") | {"publish": ""})
    assert "3 statements have no key yet" in text_of(front)
    stale = room.instructor.submit(other_tab, "#keys", choices(other_tab, "Flip", "Flip"))
    assert stale.status_code == 409 and len(soup(stale).select(".unkeyed")) == 3
    assert [radio["value"] for radio in soup(stale).select("[type=radio][checked]")] == ["false"]


def test_a_text_with_no_pause_is_explained_and_kept(room):
    refused = room.instructor.post("/lessons/svm/wording", {"pasted": "Only prose."})
    assert "found no pause" in text_of(refused) and soup(refused).textarea.text == "Only prose."
