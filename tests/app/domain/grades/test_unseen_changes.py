"""No grade moves unseen."""

from datetime import timedelta

import pytest

from app.core.database import db, utcnow
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Role
from app.domain.courses.rules.changing import adjustment_of, set_section_dates
from app.domain.grades.gradebook import changes
from app.domain.identity.models import User
from app.domain.work.answers.models import Mark
from tests.support.coursework import stored_answers, vote, write
from tests.support.exams import Exam
from tests.support.school import at_once, logged, soup, text_of


def asks_to_confirm(page):
    return bool(soup(page).select("#grade-changes"))


@pytest.fixture
def exam(room):
    return Exam(room)


def test_rescaling_a_column_shows_who_moves_and_stores_nothing_until_it_is_confirmed(room, student, exam):
    untouched = room.add()
    exam.enter(student, "8,7")
    page = room.instructor.edit(exam.url, {"maximum": "100"}, confirm=False)
    listed = text_of(page, "#grade-changes")
    assert student.user.name in listed and untouched.user.name not in listed
    assert "Total 8.7 → 0.87" in listed and "Prova: 8.7 → 0.87" in listed and "Has passed → Did not pass" in listed
    assert room.transcript(student).total == 8.7 and not logged("grades-changed")

    assert "Saved" in text_of(room.instructor.confirm(page))
    (entry,) = logged("grades-changed")
    assert (entry.student_id, entry.actor_id) == (student.id, room.instructor.id)
    assert entry.changes == {"column:Prova": [0.87, 0.087], "total": [8.7, 0.87], "standing": ["passed", "failed"]}
    assert "Standing: Has passed → Did not pass" in text_of(room.instructor.get(f"{room.url}/log"))


def test_a_confirmation_holds_only_for_the_changes_that_it_listed(room, student, exam):
    late = room.add()
    exam.enter(student, "8")
    page = room.instructor.edit(exam.url, {"maximum": "20"}, confirm=False)
    exam.enter(late, "9", by=room.add(Role.ASSISTANT))
    again = room.instructor.confirm(page)
    assert again.status_code == 409 and late.user.name in text_of(again) and exam.column.maximum == 10
    room.instructor.confirm(again)
    assert [room.transcript(person).total for person in (student, late)] == [4, 4.5]


def test_a_confirmation_outlasts_students_work_on_other_items(room, student):
    room.answer_block(student, "1")
    room.answer_block(student, "2", wrong=[0])
    page = room.instructor.edit(room.rules_url(room.item("block")), {"weight": "2"}, confirm=False)
    room.answer_block(student, "3")
    assert room.instructor.confirm(page).status_code == 200 and room.item("block").rules.weight == 2


def test_going_back_stores_nothing_and_keeps_what_was_typed(room, student, exam):
    def go_back(page):
        return room.instructor.submit(page, "#grade-changes", {"go_back": room.url})

    exam.enter(student, "8")
    form = go_back(room.instructor.edit(exam.url, {"maximum": "20"}, confirm=False))
    assert soup(form).select_one("[name=maximum]")["value"] == "20" and exam.column.maximum == 10
    grid = go_back(exam.enter(student, "2", confirm=False))
    assert soup(grid).select_one("#scores td input")["value"] == "2" and exam.cell(student) == 8
    button = room.instructor.post(f"{room.rules_url(room.item('block'))}/release", confirm=False)
    assert go_back(button).request.path == room.url and room.item("block").release.released_at is None


def test_the_confirmation_warns_that_a_key_had_been_out(room, student):
    item = room.item("block", closes_at=utcnow() - timedelta(days=1))
    page = room.instructor.edit(room.rules_url(item), {"closes_at": "2090-01-01T10:00"}, confirm=False)
    assert asks_to_confirm(page) and text_of(page).count("may have seen it") == 1


def test_staff_are_warned_when_a_student_comes_back_to_an_item_whose_key_is_out(room, student):
    item = room.item("block", closes_at=utcnow() + timedelta(hours=1))
    room.instructor.edit(room.cell_url(student, item), {"extra_days": "5", "reason": "Atestado"})
    room.item("block", closes_at=utcnow() - timedelta(hours=1))
    for target in ("dropped", "none"):
        page = room.instructor.fill(
            room.instructor.get(f"{room.url}/people/{student.id}"), {"to": target}, "#enrolment"
        )
    assert "may have seen it" in text_of(page)


def test_a_listed_student_who_has_dropped_the_course_is_marked(room, student, exam):
    enrolled = room.add()
    exam.enter(student, "8")
    exam.enter(enrolled, "6")
    room.instructor.fill(room.instructor.get(f"{room.url}/people/{student.id}"), {"to": "dropped"}, "#enrolment")
    page = room.instructor.edit(exam.url, {"maximum": "20"}, confirm=False)
    rows = [row.get_text(" ") for row in soup(page).select("#grade-changes .rows > li")]
    assert len(rows) == 2
    assert all(("Dropped the course" in row) == (student.user.name in row) for row in rows)


def test_showing_the_key_of_homework_in_the_lecture_lists_who_loses_their_time(room, student):
    room.item("block", closes_at=utcnow() + timedelta(days=5))
    room.instructor.send(f"{room.url}/live/svm/1/open")
    page = room.instructor.send(f"{room.url}/live/svm/1/reveal", confirm=False)
    assert student.user.name in text_of(page, "#grade-changes details:not([open])")


def test_a_double_click_on_the_confirmation_counts_once(room, student, exam):
    exam.enter(student, "8")
    page = room.instructor.edit(exam.url, {"maximum": "20"}, confirm=False)
    form = {field["name"]: field["value"] for field in soup(page).select("#grade-changes input")}
    replies = at_once(*[(room.instructor, exam.url, form)] * 2)
    assert [reply.status_code for reply in replies] == [303, 303] and len(logged("grades-changed")) == 1


def test_a_deadline_in_the_past_lists_the_new_zeros(room, student):
    answered = room.add()
    room.answer_block(answered)
    page = room.instructor.post(f"{room.rules_url(room.item('block'))}/release", confirm=False)
    listed = text_of(page, "#grade-changes")
    assert student.user.name in listed and "no grade → 0" in listed and answered.user.name not in listed
    assert room.item("block").release.released_at is None


def test_what_moves_no_grade_and_the_cell_being_edited_need_no_confirmation(room, student):
    room.answer_block(student)
    room.answer_question(student, "Resposta")
    item, mark = room.item("block"), f"{room.url}/marking/answers/{stored_answers('open')[0].id}"
    for path, values in {
        room.rules_url(item): {"attempts": "3"},
        room.cell_url(student, item): {"override_points": "4", "reason": "Oral"},
        mark: {"criteria": ["a", "b", "c"]},
    }.items():
        assert not asks_to_confirm(room.instructor.edit(path, values, confirm=False))
    assert room.transcript(student).total == 7


def test_a_typed_score_is_confirmed_only_when_it_overturns_a_pass_or_a_fail(student, exam):
    assert not asks_to_confirm(exam.enter(student, "8", confirm=False))
    assert not asks_to_confirm(exam.enter(student, "7", confirm=False))
    assert asks_to_confirm(exam.enter(student, "0,7", confirm=False)) and exam.cell(student) == 7


def test_the_projector_lists_no_names_until_a_step_changes_a_score_that_was_shown(room, student):
    def step(name, number):
        return room.instructor.send(f"{room.url}/live/svm/1/{name}", {"round": number}, confirm=False)

    absent = room.add()
    for number, wrong in ((1, [0]), (2, [])):
        step("open", number)
        room.answer_block(student, wrong=wrong)
        step("close", number)
    assert not asks_to_confirm(step("reveal", 2))
    assert [room.grade(person, "block").score for person in (student, absent)] == [1, 0]
    assert asks_to_confirm(step("reveal", 1)) and room.grade(student, "block").score == 1


def test_a_live_step_that_overturns_a_pass_is_confirmed_although_no_score_was_shown(room, student):
    def step(name, number):
        return room.instructor.send(f"{room.url}/live/svm/1/{name}", {"round": number}, confirm=False)

    block = room.item("block")
    for item in course_items(room.course):
        item.rules.weight = float(item.id == block.id)
    db.session.commit()
    room.instructor.edit(f"{room.url}/final-grade", {"pass_mark": "6"})
    for number, wrong in ((1, [0]), (2, [])):
        step("open", number)
        room.answer_block(student, wrong=wrong)
        step("close", number)

    page = step("reveal", 1)

    assert "Has passed → Did not pass" in text_of(page, "#grade-changes")
    assert "Round that counts: 2 → 1" in text_of(page, "#pending-actions")


def test_an_answer_that_arrives_during_the_comparison_is_not_blamed_on_the_action(room, student, monkeypatch):
    read, sources = changes._read, []

    def read_as_a_student_answers(source, *arguments):
        book = read(source, *arguments)
        sources.append(source)
        if len(sources) == 1:
            vote(room.item("block"), student.user)
            db.session.commit()
        return book

    monkeypatch.setattr(changes, "_read", read_as_a_student_answers)
    assert list(changes.uncommitted_changes(room.course.id, None, {})) == [] and room.grade(student, "block").score == 1


def test_a_score_that_the_student_has_seen_is_changed_by_an_instructor_with_a_reason(room, student, exam):
    assistant, absent = room.add(Role.ASSISTANT), room.add()
    exam.enter(student, "7", by=assistant)
    exam.enter(student, "8", by=assistant)
    exam.show()
    for typed in ("9", "", "x"):
        assert "Only an instructor" in text_of(exam.enter(student, typed, by=assistant, reason="Soma"), "[role=alert]")
    assert "needs a reason" in text_of(exam.enter(student, "9")) and exam.cell(student) == 8
    exam.enter(student, "9", reason="Soma")
    exam.enter(absent, "5", by=assistant)
    assert (exam.cell(student), exam.cell(absent), logged("outside-scored")[2].reason) == (9, 5, "Soma")


def test_a_column_is_not_deleted_from_a_page_that_showed_other_scores(room, student, exam):
    exam.enter(student, "7")
    page = room.instructor.get(exam.url)
    exam.enter(student, "8")
    assert room.instructor.submit(page, "form[action$=deletion]").status_code == 409 and exam.cell(student) == 8


def test_a_closed_term_takes_no_extension(room, student):
    item = room.item("block", closes_at=utcnow() - timedelta(days=1))
    room.course.closed_at = utcnow()
    page = room.instructor.get(room.cell_url(student, item))
    assert not soup(page).select("[name=extra_days]")
    room.instructor.fill(page, {"extra_days": "30", "extra_attempts": "2", "reason": "Atestado"})
    assert room.grade(student, "block").score == 0 and adjustment_of(item, student.id).extra_days == 0


class TestMarkingAfterAnOverride:
    @pytest.fixture
    def address(self, room, student):
        room.answer_question(student, "Resposta")
        room.instructor.edit(room.cell_url(student, room.item("open")), {"override_points": "8", "reason": "Revisão"})
        return f"{room.url}/marking/answers/{stored_answers('open')[0].id}"

    def test_an_assistant_is_told_before_and_after_that_the_mark_does_not_count(self, room, student, address):
        assistant = room.add(Role.ASSISTANT)
        page = assistant.get(address)
        assert "set this score to 80%" in text_of(page)
        saved = assistant.fill(page, {"criteria": ["a", "b", "c"], "replaces_override": "on"})
        assert "does not count" in text_of(saved) and room.grade(student, "open").score == 0.8

    def test_an_instructors_mark_replaces_it_once_the_change_is_confirmed(self, room, student, address):
        page = room.instructor.edit(address, {"criteria": ["a", "b", "c"]}, confirm=False)
        assert "8 → 10" in text_of(page, "#grade-changes")
        assert "does not count" not in text_of(room.instructor.confirm(page))
        assert (room.grade(student, "open").score, room.grade(student, "open").overridden) == (1, False)


class TestMerging:
    @pytest.fixture
    def twin(self, room):
        return room.add()

    @pytest.fixture
    def address(self, room, student, twin):
        return f"{room.url}/people/{student.id}/merge?other={twin.id}"

    @pytest.mark.parametrize(("side", "points"), [("kept", 3.6), ("gone", 6)])
    def test_staff_choose_between_two_exam_scores(self, room, student, twin, exam, address, side, points):
        exam.enter(student, "3,6")
        exam.enter(twin, "6")
        exam.show()
        page = room.instructor.get(address)
        assert "3.6 of 10" in text_of(page, "fieldset") and "6 of 10" in text_of(page, "fieldset")
        assert room.instructor.fill(page).status_code == 422 and db.session.get(User, twin.id)
        room.instructor.fill(page, {f"keep--{exam.column.id}": side})
        assert exam.cell(student) == points and db.session.get(User, twin.id) is None

    @pytest.mark.parametrize(("side", "score"), [("kept", 0.4), ("gone", 1)])
    def test_staff_choose_between_an_override_and_the_other_accounts_work(
        self, room, student, twin, address, side, score
    ):
        item = room.item("block")
        room.instructor.edit(room.cell_url(student, item), {"override_points": "4", "reason": "Oral"})
        room.answer_block(twin)
        room.instructor.edit(address, {f"keep-{item.id}": side})
        assert room.grade(student, "block").score == score

    def test_a_score_that_the_other_account_loses_is_shown(self, room, student, twin, address):
        for person, criteria in ((twin, ["a", "b", "c"]), (student, [])):
            db.session.add(Mark(answer_id=write(room.item("open"), person, "Resposta").id, criteria=criteria))
        page = room.instructor.send(address, confirm=False)
        assert twin.user.name in text_of(page, "#grade-changes") and "10 → 0" in text_of(page, "#grade-changes")
        room.instructor.confirm(page)
        assert [entry.student_id for entry in logged("grades-changed")] == [student.id]

    def test_work_that_was_on_time_in_the_other_accounts_section_stays_on_time(self, room):
        deadline = utcnow() - timedelta(days=1)
        item = room.item("block", closes_at=deadline, late_days=3, late_penalty=0.5)
        early, late = room.section("T1"), room.section("T2")
        set_section_dates(room.owner, late, {item: {"closes_at": deadline + timedelta(days=3)}})
        student, twin = room.add(section=early), room.add(section=late)
        room.answer_block(twin)
        room.instructor.send(f"{room.url}/people/{student.id}/merge?other={twin.id}")
        assert room.grade(student, "block").score == 1

    def test_a_score_that_only_one_has_is_kept_and_shown(self, room, student, twin, exam, address):
        exam.enter(twin, "6")
        page = room.instructor.send(address, confirm=False)
        assert "Total no grade → 6" in text_of(page, "#grade-changes") and db.session.get(User, twin.id)
        room.instructor.confirm(page)
        assert exam.cell(student) == 6
