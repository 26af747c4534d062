import pytest
import sqlalchemy as sa

from app.core.audit import AuditEntry, record
from app.core.database import Base, db, utcnow
from app.core.drawings import Drawing
from app.core.jobs.models import Job, Lane
from app.core.ownership import personal_data
from app.domain.courses.items.models import Adjustment
from app.domain.courses.members.enrolment import enrol
from app.domain.courses.members.models import Membership, PendingEnrolment, Role
from app.domain.courses.members.pending_enrolments import pending_enrolments
from app.domain.identity.models import User
from app.domain.work.answers.models import Answer, Draft, Mark
from app.domain.work.submissions.models import CodeSubmission, Result
from app.features.privacy.export import NOT_EXPORTED
from tests.support.coursework import write
from tests.support.school import PASSWORD, Classroom, Person, at_once, link_on, soup, text_of
from tests.support.solvers import SOLVER


def listed(page):
    return [link.text for link in soup(page).select(".col-lg-8 .rows a")]


def leave_traces(room, student, word):
    """Work of every kind, with `word` in each piece of text."""
    room.answer_block(student, wrong=[0])
    room.answer_question(student, f"answer {word}")
    room.upload(student, "kernel-svm", f"# code {word}\ndef fit_kernel_svm(): return 0\n")
    question = room.item("open")
    answer = db.session.scalars(sa.select(Answer).filter_by(user_id=student.id, item_id=question.id)).one()
    code = room.item("code", "kernel-svm")
    upload = db.session.scalars(sa.select(CodeSubmission).filter_by(user_id=student.id, item_id=code.id)).one()
    verdict = {"score": 0.5, "mistakes": [], "report": f'{{"output": "report {word}"}}'}
    waiting = {"turn": utcnow(), "not_before": utcnow()}
    db.session.add_all(
        [
            Mark(answer_id=answer.id, criteria=[], comment=f"comment {word}", marker_id=room.instructor.id),
            Draft(item_id=room.item("open", "2").id, user_id=student.id, text=f"draft {word}", saved_at=utcnow()),
            Adjustment(item_id=question.id, user_id=student.id, extra_days=2, reason=f"extension {word}"),
            Result(submission_id=upload.id, is_current=True, snapshot_id=upload.snapshot_id, **verdict),
            Drawing(key=f"drawing {word}", user_id=student.id, content=b"<svg/>"),
            Job(task="report-figure", subject=f"figure {word}", lane=Lane.DRAWINGS, user_id=student.id, **waiting),
            Job(
                task="regrade",
                subject=f"run {word}",
                lane=Lane.REGRADES,
                arguments={"submission": upload.id},
                **waiting,
            ),
        ]
    )
    teacher = db.session.get(Membership, (room.course.id, room.instructor.id))
    record(teacher, "student-adjusted", student_id=student.id, reason=f"log {word}")
    db.session.commit()


def whole_database():
    return repr([db.session.execute(sa.select(table)).all() for table in Base.metadata.sorted_tables])


def test_the_list_is_searched_paged_and_shows_who_has_not_activated(room):
    for number in range(60):
        user = User(name=f"Pessoa {number:02}", student_id=f"0{number}")
        db.session.add(user)
        enrol(room.course, user)
    room.add(name="Ângela Três")
    assistant, url = room.add(Role.ASSISTANT), f"{room.url}/people"

    page = assistant.get(url)
    assert listed(page)[:2] == ["Ângela Três", "Pessoa 00"] and len(listed(page)) == 50
    assert room.course.join_code in text_of(page) and "Not activated (60)" in text_of(page)
    assert not soup(page).select("main form[method=post]")
    assert listed(assistant.get(f"{url}?q=angela")) == ["Ângela Três"]
    assert listed(assistant.get(f"{url}?show=inactive&page=2")) == [f"Pessoa {number}" for number in range(50, 60)]


@pytest.mark.parametrize("role", ["assistant", "instructor"])
def test_an_invitation_makes_one_member_of_staff(app, room, role):
    link = link_on(room.instructor.post(f"{room.url}/people/invitations", {"role": role}))
    Person(app).post(link, {"name": "Bia", "email": "bia@example.org", "password": PASSWORD})

    bia = db.session.scalars(sa.select(Membership).join(User).filter_by(email="bia@example.org")).one()
    assert bia.role == role
    assert Person(app).get(link).status_code == 410
    assert room.instructor.post(f"{room.url}/people/invitations", {"role": "student"}).status_code == 400


def test_only_other_staff_can_be_dismissed(room, student):
    assistant = room.add(Role.ASSISTANT, name='Rui "<b>" D\'Ávila')
    button = soup(room.instructor.get(f"{room.url}/people")).select_one("[data-confirm]")
    assert button["data-confirm"] == 'Take Rui "<b>" D\'Ávila off the staff?'

    def dismiss(person):
        return room.instructor.post(f"{room.url}/people/{person.id}/dismissal").status_code

    assert [dismiss(student), dismiss(room.instructor), dismiss(assistant)] == [404, 409, 200]
    assert assistant.get(f"{room.url}/people").status_code == 404


def test_a_password_link_and_corrections_are_only_for_accounts_that_the_instructor_controls(app, room, student):
    url = f"{room.url}/people/{student.id}"
    Person(app).post(link_on(room.instructor.post(f"{url}/password-link")), {"password": "a new password"})
    details = {"name": " Ana  Lima", "email": "ANA@example.org", "student_id": "007"}
    room.instructor.edit(url, details | {"same_person": "y"})
    assert (student.user.name, student.user.email, student.user.student_id) == ("Ana Lima", "ana@example.org", "007")
    assert "/courses/" in Person(app).post("/login", {"login": "007", "password": "a new password"}).request.path

    enrol(Classroom(app).course, student.user)
    assert room.instructor.post(f"{url}/password-link").status_code == 409
    refused = room.instructor.send(url, {"name": "Other", "email": "mine@example.org"})
    assert "you cannot change it" in text_of(refused) and student.user.name == "Ana Lima"
    assert room.instructor.post(f"{room.url}/people/{room.add(Role.ASSISTANT).id}/password-link").status_code == 404


def test_a_correction_leaves_a_login_that_is_the_students_own(room, student):
    url, before = f"{room.url}/people/{student.id}", student.user.email
    taken = room.instructor.send(url, {"name": "Ana", "email": room.instructor.user.email})
    assert "Another account has" in text_of(taken)
    assert "signs in with it" in text_of(room.instructor.send(url, {"name": "Ana", "email": "", "student_id": ""}))
    assert student.user.email == before


def test_no_table_that_refers_to_a_person_is_forgotten(app):
    personal = {"users"}
    for table in Base.metadata.sorted_tables:
        for key in table.foreign_keys:
            if key.column.table.name in personal:
                assert key.ondelete in ("CASCADE", "SET NULL"), f"{key.parent} would block an erasure"
                personal |= {table.name} if key.ondelete == "CASCADE" else set()
        unbound = [column for column in table.c if column.name == "user_id" and not column.foreign_keys]
        assert not unbound

    # These name no course. The first three go with the account, and `erasure` deletes the others itself.
    assert personal - {table.name for table, _ in personal_data(1, 1)} == {
        "users",
        "lti_identities",
        "lesson_authors",
        "jobs",
        "drawings",
    }


def test_the_export_holds_all_of_this_students_work_in_this_course_and_nothing_else(app, room, student):
    elsewhere = Classroom(app)
    enrol(elsewhere.course, student.user)
    leave_traces(room, student, "própria")
    leave_traces(elsewhere, student, "elsewhere")
    leave_traces(room, room.add(), "classmate")

    response = room.instructor.post(f"{room.url}/people/{student.id}/export")

    for kind in ("answer", "code", "comment", "draft", "report"):
        assert f"{kind} própria" in response.text
    for secret in (
        "extension própria",
        "log própria",
        "elsewhere",
        "classmate",
        student.user.password_hash,
        student.user.session_token,
    ):
        assert secret not in response.text
    data = response.json
    tables = {table.name for table, _ in personal_data(1, 1)} - NOT_EXPORTED
    assert set(data["records"]) == tables | {"exam_attempts"}
    assert data["account"]["email"] == student.user.email
    assert data["total"]["points"] == room.transcript(student).total
    block = next(answer for answer in data["records"]["answers"] if answer["kind"] == "block")
    shown = block["votes"][0]["statement"]
    assert len(shown) > 20


def test_erasure_leaves_no_trace_and_spares_classmates(room):
    student, classmate = room.add(name="Zuleica Apagada", student_id="Z123"), room.add()
    leave_traces(room, student, "apagada")
    leave_traces(room, classmate, "classmate")
    url, email, before = f"{room.url}/people/{student.id}", student.user.email, whole_database()
    room.instructor.post(f"{url}/password-link")

    assert room.instructor.post(f"{url}/erasure", {"confirmation": "yes"}).status_code == 422
    assert "apagada" in whole_database()
    room.instructor.post(f"{url}/erasure", {"confirmation": "zuleica apagada"})

    after = whole_database()
    assert not [trace for trace in ("apagada", "z123", email) if trace in after.lower()]
    assert after.count("classmate") == before.count("classmate")
    assert db.session.scalar(sa.select(sa.func.count(Job.id)).filter_by(task="grade")) == 1
    entry = db.session.scalars(sa.select(AuditEntry).filter_by(action="student-erased")).one()
    assert (entry.actor_id, entry.student_id) == (room.instructor.id, None)
    assert student.get(room.url).request.path == "/login"


def test_erasure_spares_the_account_and_work_of_another_course(app, room, student):
    elsewhere = Classroom(app)
    enrol(elsewhere.course, student.user)
    leave_traces(room, student, "apagada")
    leave_traces(elsewhere, student, "elsewhere")
    total = elsewhere.transcript(student).total

    room.instructor.post(f"{room.url}/people/{student.id}/erasure", {"confirmation": student.user.name})

    assert "apagada" not in whole_database()
    assert sorted(db.session.scalars(sa.select(Job.task).where(Job.lane != Lane.DRAWINGS))) == ["grade", "regrade"]
    assert elsewhere.transcript(student).total == total
    assert (student.get(elsewhere.url).status_code, student.get(room.url).status_code) == (200, 404)


def test_erasure_leaves_another_courses_class_list_and_marks_alone(app, room):
    awaited, former_marker, elsewhere = room.add(), room.add(), Classroom(app)
    db.session.add(PendingEnrolment(course_id=elsewhere.course.id, user_id=awaited.id, name="Ana"))
    answer = write(elsewhere.item("open"), elsewhere.add(), "Resposta")
    db.session.add(mark := Mark(answer_id=answer.id, criteria=[], marker_id=former_marker.id))
    for student in (awaited, former_marker):
        room.instructor.post(f"{room.url}/people/{student.id}/erasure", {"confirmation": student.user.name})
        assert student.get(room.url).status_code == 404
    assert ([place.name for place in pending_enrolments(elsewhere.course)], mark.marker_id) == (
        ["Ana"],
        former_marker.id,
    )


def test_erasure_beside_other_writes_fails_none_of_them(app, room):
    block, question = room.item("block"), room.item("open")
    colleagues = [room.add(Role.INSTRUCTOR) for _ in range(3)]
    for _round in range(4):
        student = room.add()
        answer = write(question, student, "Resposta")
        other_tab, person = Person(app, student.user), f"{room.url}/people/{student.id}"
        exception = {"extra_days": "1", "extra_attempts": "0", "reason": "Atestado"}
        responses = at_once(
            (room.instructor, f"{person}/erasure", {"confirmation": student.user.name}),
            (colleagues[0], room.cell_url(student, block), exception),
            (colleagues[1], f"{room.url}/marking/answers/{answer.id}", {"criteria": "a"}),
            (colleagues[2], f"{person}/password-link", {}),
            (student, f"{room.url}/exercises/{room.item('code', 'soft-margin').id}", {"code": SOLVER}),
            (other_tab, f"{room.url}/items/{room.item('open', '2').id}/draft", {"text": "Rascunho"}),
        )
        assert responses[0].status_code == 303 and max(response.status_code for response in responses) < 500
        assert db.session.scalar(sa.select(User.id).filter_by(id=student.id)) is None
