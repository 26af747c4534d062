"""Corrections, and lessons that are edited or removed after students have answered."""

import shutil
from datetime import timedelta
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.domain.content.catalog import BUILT_IN_FOLDERS
from app.domain.content.snapshots import lessons, question_of
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Adjustment
from app.domain.courses.setup.lessons import follow_installed_lessons
from app.domain.grades.corrections import regrades
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.submissions.models import CodeSubmission, Result
from grading.questions.block import Block
from grading.questions.open import OpenQuestion
from tests.support.coursework import program
from tests.support.school import soup, text_of
from tests.support.server import margem
from tests.support.solvers import SOLVER, WRONG_BIAS


def with_question(pause, new):
    return pause.model_copy(
        update={"questions": tuple(new if old.kind == new.kind else old for old in pause.questions)}
    )


def with_rubric(pause, rubric):
    return with_question(pause, pause.find(OpenQuestion).model_copy(update={"rubric": rubric}))


def regrade_page(room, kind, slug="1"):
    return room.instructor.get(f"{room.url}/items/{room.item(kind, slug).id}/regrade")


def correct(room, position, key, page=None, **options):
    """Set the key of one of the first block's statements."""
    statement = question_of(room.item("block").snapshot_id).parts[position].fingerprint
    page = page or regrade_page(room, "block")
    return room.instructor.fill(page, {statement: key, "reason": "Ambígua"}, "#key", **options)


def named_in(page, students):
    return [student for student in students if student.user.name in text_of(page)]


def notices(room):
    return text_of(room.instructor.get(f"{room.url}/rules"))


@pytest.fixture
def install():
    """Call it to put edited pauses, or with none nothing at all, in the lesson's place, as a restart would."""

    def replace(edit_first_pause):
        lesson = lessons()["svm"]
        if edit_first_pause:
            pauses = (edit_first_pause(lesson.pauses[0]), *lesson.pauses[1:])
            lessons()["svm"] = lesson.model_copy(update={"pauses": pauses})
        else:
            del lessons()["svm"]
        follow_installed_lessons()
        db.session.commit()

    with patch.dict(lessons()):  # unlike monkeypatch, it also restores the order
        yield replace


def with_first_statement(**changes):
    def edit(pause):
        first, *others = pause.find(Block).statements
        block = pause.find(Block).model_copy(update={"statements": (first.model_copy(update=changes), *others)})
        return with_question(pause, block)

    return edit


@pytest.mark.parametrize(("ruling", "scores"), [("true", [0, 1, 0]), ("void", [1, 1, 0])])
def test_a_key_is_corrected_only_after_its_preview(room, ruling, scores):
    students = [room.add(), room.add(), room.add()]
    for student, wrong in zip(students, [(), {0}, {1}], strict=True):
        room.answer_block(student, wrong=wrong)

    preview = correct(room, 0, ruling, confirm=False)
    changing = [student for student, old, new in zip(students, [1, 0, 0], scores, strict=True) if old != new]
    assert named_in(preview, students) == changing
    assert [room.grade(student, "block").score for student in students] == [1, 0, 0]

    correct(room, 0, ruling)
    assert [room.grade(student, "block").score for student in students] == scores
    log = text_of(room.instructor.get(f"{room.url}/log"))
    assert "Corrected a key" in log and log.count("A correction changed a grade") == len(changing)


def test_an_edited_key_is_announced_and_changes_no_grade_until_the_regrade(room, student, install):
    room.answer_block(student)
    install(with_first_statement(key=True))
    assert room.grade(student, "block").score == 1 and "scored by another key" in notices(room)

    room.instructor.fill(regrade_page(room, "block"), {"reason": "Gabarito trocado"})
    assert room.grade(student, "block").score == 0 and "scored by another key" not in notices(room)


def test_a_correction_outlives_a_typo_fix_in_an_installed_lesson(room, student, install):
    room.answer_block(student, wrong={0})
    correct(room, 0, "true")
    text = question_of(room.item("block").snapshot_id).parts[0].text
    install(with_first_statement(text={language: wording.rstrip(".") for language, wording in text.items()}))
    room.answer_block(later := room.add(), wrong={0})
    assert [room.grade(person, "block").score for person in (student, later)] == [1, 1]
    assert "scored by another key" not in notices(room)


def test_an_old_correction_does_not_override_an_installed_lessons_new_key(room, student, install):
    room.answer_block(student)
    correct(room, 0, "void")
    install(with_first_statement(key=True))
    room.answer_block(later := room.add(), wrong={0})
    assert [room.grade(person, "block").score for person in (student, later)] == [1, 0]
    assert "scored by another key" in notices(room)


@pytest.mark.parametrize(("stop", "total"), [("yes", None), ("no", 0)])
def test_a_question_that_leaves_an_installed_lesson_is_announced(room, student, install, stop, total):
    room.item("block", closes_at=utcnow() - timedelta(days=1))
    install(lambda pause: pause.model_copy(update={"questions": (pause.find(OpenQuestion),)}))
    assert room.transcript(student).total == 0 and "still counting" in notices(room)

    room.instructor.fill(regrade_page(room, "block"), {"stop": stop})
    assert room.transcript(student).total == total and "still counting" not in notices(room)


def test_a_rewritten_statement_leaves_what_a_student_saw_and_earned(room, student, install):
    seen = text_of(room.answer_block(student), "#block")
    install(with_first_statement(text={"en": "Quite another claim."}, key=True))
    page = regrade_page(room, "block")
    room.instructor.fill(page, {soup(page).select_one("[name^=follows]")["name"]: "no"})
    assert "scored by another key" not in notices(room)

    assert text_of(student.get(room.pause_url()), "#block") == seen
    assert "Quite another claim." in text_of(room.add().get(room.pause_url()))


def test_an_edited_rubric_changes_no_mark_until_the_regrade(room, student, install):
    room.answer_question(student, "Resposta")
    db.session.add(Mark(answer_id=db.session.scalar(sa.select(Answer.id)), criteria=["a"]))
    install(lambda pause: with_rubric(pause, pause.find(OpenQuestion).rubric[:2]))
    assert room.grade(student, "open").score == pytest.approx(1 / 3)

    room.instructor.submit(regrade_page(room, "open"), "main form")
    assert room.grade(student, "open").score == 0.5


def test_a_courses_points_outlast_the_lesson_catching_up_with_them(room, student, install):
    def four_points_first(pause):
        first, *others = pause.find(OpenQuestion).rubric
        rubric = (first.model_copy(update={"points": 4.0}), *others)
        return with_rubric(pause, rubric)

    room.answer_question(student, "Resposta")
    db.session.add(Mark(answer_id=db.session.scalar(sa.select(Answer.id)), criteria=["a"]))
    address = f"{room.url}/marking/questions/{room.item('open').id}/rubric"
    room.instructor.edit(address, {"points-0": "4"})
    install(four_points_first)

    assert room.instructor.edit(address, {"text-2-en": "Reworded."}).status_code == 200
    assert room.grade(student, "open").score == pytest.approx(4 / 6)


@pytest.fixture
def add_pause(monkeypatch):
    def add():
        lesson = lessons()["svm"]
        pauses = (*lesson.pauses, lesson.pauses[0].model_copy(update={"id": "new"}))
        monkeypatch.setitem(lessons(), "svm", lesson.model_copy(update={"pauses": pauses}))
        follow_installed_lessons()

    return add


def test_a_new_pause_moves_no_total_in_a_course_that_has_met_its_lesson(room, student, add_pause):
    room.answer_block(student)
    room.instructor.edit(f"{room.url}/rules/lessons/svm/all", {"closes_at": "2020-01-01T00:00"})
    before = room.transcript(student)
    add_pause()
    room.answer_block(student, "new")
    assert (room.transcript(student).total, room.transcript(student).provisional) == (before.total, False)


def test_a_new_pause_follows_a_lesson_that_has_yet_to_open(room, add_pause):
    last = room.item("block", "5", opens_at=utcnow() + timedelta(days=1), weight=2)
    add_pause()
    assert (room.item("block", "new").rules.opens_at, room.item("block", "new").rules.weight) == (
        last.rules.opens_at,
        2,
    )


def test_a_removed_lessons_held_score_can_still_be_released(room, student, install):
    item = room.item("block", hold_key=True)
    room.answer_block(student)
    install(None)
    room.instructor.submit(room.instructor.get(room.rules_url(item)), f"form[action$='/{item.id}/release']")
    assert room.transcript(student).as_student_sees_it().total == 10


def test_a_removed_lesson_leaves_its_grades_readable(room, student, install, work_off):
    room.answer_block(student)
    report = room.upload(student, "soft-margin", WRONG_BIAS).request.path
    work_off()
    total = room.transcript(student).total

    install(None)
    room.instructor.submit(room.instructor.get(f"{room.url}/rules"), "form[action$=withdrawal]")

    assert (room.transcript(student).total, room.transcript(student).provisional) == (total, False)
    assert "All four are right" in text_of(student.get(room.pause_url()))
    assert "Probable cause" in text_of(student.get(report))
    assert room.upload(student, "soft-margin", SOLVER).status_code == 422
    for page in ("", "/dashboard", "/grades", "/rules", "/marking", "/live/pauses", "/exports/grades.csv"):
        assert room.instructor.get(room.url + page).status_code == 200


def test_regrading_code_previews_then_applies_and_spares_overrides(app, room, work_off, tmp_path):
    regraded, overridden, latecomer = room.add(), room.add(), room.add()
    for student in (regraded, overridden):
        room.upload(student, "soft-margin", SOLVER)
    work_off()
    db.session.execute(sa.update(Result).values(score=0.25))  # as a faulty check would have left them
    db.session.add(Adjustment(item_id=room.item("code", "soft-margin").id, user_id=overridden.id, override=0.5))
    room.upload(latecomer, "soft-margin", SOLVER)

    # The exercise is edited while that upload waits.
    edited = shutil.copytree(BUILT_IN_FOLDERS[0], tmp_path / "svm")
    with (edited / "soft_margin/checks.py").open("a") as checks:
        checks.write("\nMENDED = True\n")
    app.config["SETTINGS"] = app.config["SETTINGS"].model_copy(update={"lessons": (edited,)})
    follow_installed_lessons()

    def scores():
        return [room.grade(student, "code", "soft-margin").score for student in (regraded, overridden, latecomer)]

    page = regrade_page(room, "code", "soft-margin")
    assert "2 submissions were judged by an earlier version" in text_of(page)
    assert "0 of 2" in text_of(room.instructor.submit(page, "main form"))
    assert work_off() == 1
    assert work_off(Lane.REGRADES) == 2

    assert "have not been applied" in notices(room)
    finished = regrade_page(room, "code", "soft-margin")
    preview = room.instructor.submit(finished, "main form", confirm=False)
    assert (named_in(preview, [regraded, overridden, latecomer]), scores()) == ([regraded], [0.25, 0.5, 1])
    room.instructor.submit(finished, "main form")
    assert scores() == [1, 0.5, 1]
    assert len(db.session.scalars(sa.select(Result)).all()) == 5


def test_a_regrade_can_give_a_score_to_a_student_who_had_none(room, student, work_off):
    item = room.item("code", "soft-margin")
    program(item, student, 0, source=SOLVER)
    db.session.execute(sa.update(CodeSubmission).values(is_free=True))  # as for a missing library
    assert room.grade(student, "code", "soft-margin").score is None
    room.instructor.submit(regrade_page(room, "code", "soft-margin"), "main form")
    work_off(Lane.REGRADES)

    assert "1 grade changed" in text_of(room.instructor.submit(regrade_page(room, "code", "soft-margin"), "main form"))
    assert "gave you a score of 10" in text_of(student.get(room.url))
    assert room.instructor.get(f"{room.url}/log").status_code == 200


def test_a_missing_lesson_is_an_error_that_withdraws_nothing(room, student, settings, work_off):
    with patch.dict(lessons()):
        del lessons()["svm"]
        follow_installed_lessons()
        assert not [item for item in course_items(room.course) if item.withdrawn_at]
        for page in ("dashboard", "rules", "status"):
            assert "is missing from this server" in text_of(room.instructor.get(f"{room.url}/{page}"))
        doctor = margem(settings, "doctor")
        assert (doctor.exit_code, "not installed: svm" in doctor.output) == (1, True)
        assert "All four are right" in text_of(room.answer_block(student))
        assert "grading waits" in text_of(room.upload(student, "soft-margin", SOLVER))
    assert work_off() == 1
    assert "is missing" not in text_of(room.instructor.get(f"{room.url}/rules"))


def test_a_correction_from_a_stale_page_keeps_a_colleagues(room, student):
    room.answer_block(student, wrong={0, 1})
    page = regrade_page(room, "block")
    correct(room, 1, "void")

    again = correct(room, 0, "void", page)
    assert (again.status_code, room.grade(student, "block").score) == (409, 0)
    room.instructor.fill(again)
    assert room.grade(student, "block").score == 1


@pytest.mark.parametrize("button", [{}, {"discard": ""}])
def test_a_stale_page_neither_applies_nor_discards_a_later_regrade(room, student, work_off, button):
    item = room.item("code", "soft-margin")
    program(item, student, 0, source=SOLVER)
    first = room.instructor.submit(regrade_page(room, "code", "soft-margin"), "main form")
    discarded = room.instructor.submit(regrade_page(room, "code", "soft-margin"), "main form", {"discard": ""})
    room.instructor.submit(discarded, "main form")
    work_off(Lane.REGRADES)

    assert room.instructor.submit(first, "main form", button).status_code == 409
    assert regrades.pending_regrade(item) and room.grade(student, "code", "soft-margin").score == 0


def test_a_student_is_told_of_a_regrade_but_not_before_the_key_is_out(room, student):
    item = room.item("block", hold_key=True)
    room.answer_block(student, wrong={0})
    correct(room, 0, "void")
    assert "regrade" not in text_of(student.get(room.url)) + text_of(student.get(room.pause_url()))
    room.instructor.post(f"{room.rules_url(item)}/release")
    for page in (room.url, room.pause_url()):
        assert "changed your score from 0 to 10" in text_of(student.get(page))
