"""Setting the formula, typing exams, what a student is told, and closing the term."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Course, Role
from app.domain.courses.rules.changing import assign_settings
from app.domain.courses.setup.lessons import add_lesson
from app.domain.grades.formula.outside import cells_of, columns_of
from app.domain.grades.gradebook.book import gradebook
from tests.support.coursework import program
from tests.support.school import logged, soup, text_of

SYLLABUS = {
    "category-1-name": "Prova",
    "category-1-weight": "60",
    "category-1-takes": "outside",
    "category-2-name": "Pausas",
    "category-2-weight": "40",
    "category-2-takes": "pauses",
    "category-2-drop": "1",
    "pass_mark": "6",
    "make_up": "replaces",
    "step": "0.1",
}


def set_formula(room, changes=SYLLABUS):
    return room.instructor.edit(f"{room.url}/final-grade", changes)


def enter(room, student, column=0, typed="", page=None, by=None, **more):
    page = page or (by or room.instructor).get(f"{room.url}/outside")
    name = f"{columns_of(room.course)[column].id}-{student.id}"
    return (by or room.instructor).fill(page, {name: typed, **more}, "#scores")


def settle(room, name, remedy):
    return room.instructor.submit(room.instructor.get(f"{room.url}/closing"), f"#{name} form[action$={remedy}]")


def obstacles(room):
    return [each["id"] for each in soup(room.instructor.get(f"{room.url}/closing")).select("main section[id]")]


def test_a_course_keeps_its_totals_until_a_formula_is_saved(room, student):
    room.item("block", "2", weight=3)
    for slug, wrong in (("1", ()), ("2", [0]), ("3", ())):
        room.answer_block(student, slug, wrong)
    assert "Nothing was different" in text_of(set_formula(room, {})) and room.course.formula is None
    assert text_of(student.get(f"{room.url}/my-grade"), ".total") == "4"
    tried = set_formula(room, SYLLABUS | {"try": ""})
    assert "It would change 1 total" in text_of(tried) and text_of(tried, ".total") == "10"
    assert "8 items are in no category" in text_of(tried) and room.transcript(student).total == 4
    room.instructor.edit(f"{room.url}/outside/columns", {"name": "Seminário", "maximum": "20", "weight": "5"})
    assert room.transcript(student).total == 4
    enter(room, student, typed="16")
    assert room.transcript(student).total == 6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pass_mark": ""}, "needs a pass mark"),
        ({"category-2-weight": ""}, "Give it a weight"),
        ({"category-1-takes": "pauses"}, "Another category has these"),
        ({"lesson-svm": "3"}, "That unit has no weight"),
    ],
)
def test_a_formula_that_contradicts_itself_is_refused(room, changes, message):
    assert message in text_of(set_formula(room, SYLLABUS | changes)) and room.course.formula is None


def test_a_stale_formula_and_one_with_no_place_for_scores_are_refused(room, student):
    stale = room.instructor.get(f"{room.url}/final-grade")
    set_formula(room)
    assert room.instructor.fill(stale, {"pass_mark": "5"}).status_code == 409
    enter(room, student, typed="7")
    assert "“Prova” has scores" in text_of(set_formula(room, {"category-1-name": "", "category-1-weight": ""}))
    assert room.transcript(student).total == 7


def test_a_student_sees_what_was_dropped_and_what_they_need_but_no_score_before_it_is_shown(room, student):
    set_formula(room)
    for slug in "12345":
        room.item("open", slug, weight=0)
        room.answer_block(student, slug, wrong=[0] * (slug in "23"))
    enter(room, student, typed="3,5")
    page = text_of(student.get(f"{room.url}/my-grade"))
    assert "Lowest, dropped: Support vector machines · Pause 2 (0)" in page and "Prova: No score yet" in page
    assert "To pass, 5 in all that is still to come is enough" in page and "Grade so far 7.5" in page
    assert room.transcript(student).total == 5.1

    room.instructor.post(f"{room.url}/outside/columns/{columns_of(room.course)[0].id}/showing")
    assert "To pass, the make-up exam needs 6" in text_of(student.get(f"{room.url}/my-grade"))
    assert "Your score is out" in text_of(student.get(room.url), "#news")
    assert room.instructor.get(f"{room.url}/exports/grades.csv").text.split(",")[-5:] == [
        "3.50",
        "",
        "5.10",
        "yes",
        "Make-up exam\r\n",
    ]
    assert room.instructor.get(f"{room.url}/exports/canvas.csv").text.startswith(
        "Student,ID,SIS User ID,SIS Login ID,Section,Total\r"
    )


def test_a_single_item_can_be_a_bonus_in_a_copy_too(room, student):
    set_formula(
        room,
        {"category-1-name": "Tudo", "category-2-name": "Extra", "category-2-weight": "10", "category-2-is_bonus": "y"},
    )
    room.instructor.edit(f"{room.url}/final-grade/items", {f"item-{room.item('block', '5').id}": "2"})
    for slug in "125":
        room.answer_block(student, slug, wrong=[0] * (slug == "2"))
    assert room.transcript(student).total == 6
    room.instructor.post(f"{room.url}/settings/copy", {"name": "Cópia", "days": "7"})
    copy = db.session.scalars(sa.select(Course).filter_by(name="Cópia")).one()
    (bonus,) = gradebook(copy, user_id=student.id)[student.id].layout.entries[1, 2]
    assert (bonus.source.course_id, bonus.source.slug) == (copy.id, "5")


def test_two_people_type_in_the_grid_and_neither_undoes_the_other(room, student):
    set_formula(room)
    other, assistant = room.add(), room.add(Role.ASSISTANT)
    theirs, again = (assistant.get(f"{room.url}/outside") for _ in range(2))
    enter(room, student, typed="7")
    assert "1 score is saved" in text_of(enter(room, other, typed="X", page=theirs, by=assistant))
    refused = enter(room, student, typed="8", page=again, by=assistant)
    assert (
        refused.status_code == 409
        and "Now: 7" in text_of(refused)
        and soup(refused).select_one(".is-invalid")["value"] == "8"
    )
    for typed in ("11", "-1", "sete", "nan"):
        assert "From 0 to 10" in text_of(enter(room, student, typed=typed))
    assert sorted(cells_of(columns_of(room.course)).values(), key=str) == [7, "excused"]


def test_closing_settles_each_kind_in_bulk_and_then_freezes_the_grades(room, student):
    set_formula(room, SYLLABUS | {"category-3-name": "Código", "category-3-weight": "25", "category-3-takes": "code"})
    absent, block = room.add(), room.item("block", hold_key=True)
    room.item("block", "5", opens_at=utcnow() + timedelta(days=9))
    for each in (student, absent):
        room.answer_block(each)
    room.answer_question(student, "Resposta")
    program(room.item("code", "hinge"), student, set_aside=True)
    enter(room, student, typed="10")
    assert obstacles(room) == ["unopened", "undone", "hidden", "unmarked", "ungraded", "blank", "unshown"]
    assert room.instructor.send(f"{room.url}/closing").status_code == 409 and not room.course.closed_at

    stale = room.instructor.get(f"{room.url}/closing")
    room.answer_question(absent, "Outra")
    assert room.instructor.submit(stale, "#unmarked form").status_code == 409
    for name, remedy in (
        ("unopened", "out"),
        ("undone", "close"),
        ("hidden", "release"),
        ("unmarked", "credit"),
        ("ungraded", "keep"),
        ("blank", "zero"),
        ("unshown", "show"),
    ):
        settle(room, name, remedy)
    assert obstacles(room) == ["make-up"]
    enter(room, absent, column=1, typed="4")
    settle(room, "make-up", "absent")
    settle(room, "unshown", "show")
    room.instructor.submit(room.instructor.get(f"{room.url}/closing"), "main .empty form")
    book = gradebook(room.course)  # the first has 60 × 1 for the exam, 40 × 2/7 for the pauses and 25 × 0 for code
    assert [(each.total, each.provisional, each.hidden) for each in (book[student.id], book[absent.id])] == [
        (5.7, False, 0),
        (4, False, 0),
    ]

    for refused in (
        room.instructor.send(room.rules_url(block), {"weight": "9", "attempts": "1"}),
        set_formula(room, {"step": "1.0"}),
    ):
        assert "The term is closed and its grades are final" in text_of(refused)
    assert "needs a reason" in text_of(enter(room, student, typed="9"))
    enter(room, absent, column=1, typed="6", reason="Soma errada")
    room.instructor.edit(
        room.cell_url(student, room.item("block", "2")), {"override_points": "10", "reason": "Atestado"}
    )
    assert [logged(action)[-1].reason for action in ("outside-scored", "student-adjusted")] == [
        "Soma errada",
        "Atestado",
    ]
    assert [room.transcript(each).total for each in (student, absent)] == [6.2, 6.0]
    assert room.instructor.post(f"{room.url}/closing/reopening").status_code == 422 and room.course.closed_at


def test_a_students_home_leads_with_what_is_due_and_new_and_shows_one_lesson(room, student):
    for week, days in ((2, 9), (3, 2)):
        add_lesson(
            room.course, lessons()["svm"].model_copy(update={"id": f"week-{week}", "title": {"en": f"Week {week}"}})
        )
        for item in course_items(room.course, f"week-{week}"):
            assign_settings(
                item,
                {
                    "opens_at": utcnow() - timedelta(days=10 - days),
                    "closes_at": utcnow().replace(second=0, microsecond=0) + timedelta(days=days),
                },
            )
    home = student.get(room.url)
    assert text_of(home, "#due li").startswith("Week 3 10 questions · Due") and text_of(home, "#lesson h2") == "Week 3"
    assert text_of(home, "#news ul").startswith("Week 2 Now open") and len(soup(home).select("#news li")) == 1
    links = soup(student.get(f"{room.url}/lessons")).select("#lessons a")
    assert text_of(student.get(links[1]["href"]), "#lesson h2") == "Week 2"


def test_a_whole_gradebook_follows_the_clock_and_every_change_of_rules(room, student, clock):
    item = room.item("block", closes_at=(utcnow() + timedelta(hours=1)).replace(second=0, microsecond=0))
    statuses = []
    for moment in (-1, 0, 59.9, 60, 30):
        clock.move_to(item.rules.closes_at + timedelta(seconds=moment), tick=False)
        statuses.append(room.grade(student, "block").status)
    assert statuses == ["open", "open", "open", "missing", "open"]
    room.item("block", released_at=utcnow())
    assert room.grade(student, "block").status == "missing"
