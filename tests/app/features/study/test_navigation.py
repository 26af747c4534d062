"""The way around a course, for students and for whoever adds its lessons."""

from datetime import timedelta

from app.core.database import db, utcnow
from app.domain.courses.members.enrolment import enrol
from app.domain.courses.members.models import Role
from tests.support.school import Classroom, soup, text_of


def test_each_tab_leads_to_its_page_and_a_lesson_is_under_lessons(room, student):
    tabs = {link.text: link["href"] for link in soup(student.get(room.url)).select(".masthead nav a")}
    assert list(tabs) == ["Home", "Lessons", "Practice", "Grade"]
    lesson = soup(student.get(tabs["Lessons"])).select_one("#lessons a")["href"]
    for name, address in (*tabs.items(), ("Lessons", lesson), ("Lessons", room.pause_url())):
        assert [link.text for link in soup(student.get(address)).select(".masthead [aria-current]")] == [name]


def test_a_live_phone_has_a_tab_and_no_fine_print(room, student):
    room.instructor.send(f"{room.url}/live/svm/1/open", {"round": 1})
    page = student.get(soup(student.get(f"{room.url}/practice")).select(".masthead nav a")[-1]["href"])
    assert soup(page).select("#block form") and not soup(page).select(".facts")
    assert "Weight 1" in text_of(student.get(room.pause_url()), "#block")


def test_a_shared_deadline_is_said_once(room, student):
    room.instructor.edit(f"{room.url}/rules/lessons/svm/pauses", {"closes_at": "2090-01-01T00:00"})
    assert text_of(student.get(room.url), "#lesson").count("Due") == 1
    room.item("block", closes_at=utcnow() + timedelta(days=1))
    assert text_of(student.get(room.url), "#lesson").count("Due") == 10


def test_an_instructor_who_may_not_write_lessons_adds_one_to_the_course_they_came_from(app, room):
    colleague = room.add(Role.INSTRUCTOR)
    colleague.user.can_create_courses = False
    newer = Classroom(app)
    enrol(newer.course, colleague.user, Role.INSTRUCTOR)
    db.session.commit()
    page = colleague.get(soup(colleague.get(f"{room.url}/rules")).select_one("main a[href^='/lessons']")["href"])
    assert "Make my copy" not in text_of(page) and text_of(page).count("Already in the course") == 1
    added = colleague.fill(page, selector="form:has([name=lesson][value=trees])")
    assert added.request.path == f"{room.url}/rules" and "The lesson has been added" in text_of(added)
    assert room.add(Role.ASSISTANT).get("/lessons").status_code == 403
