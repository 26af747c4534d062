"""Walks the route table: every write by staff leaves an entry, with before and after."""

import io

import sqlalchemy as sa

from app.core.audit import AuditEntry
from app.core.database import db, utcnow
from app.core.pages.access import Access, policy_of
from app.domain.comments.models import Comment, Note
from app.domain.content.snapshots import lessons, question_of
from app.domain.courses.members.models import Course, PendingEnrolment, Role, Section
from app.domain.grades.corrections import regrades
from app.domain.grades.formula.models import OutsideColumn
from app.domain.identity.models import OneTimeLink
from app.domain.work.answers.models import Draft
from app.features.audit import labels
from app.features.defence.tasks import make_questions
from app.features.exams.queries import exams_of
from app.features.lti.identities import attach
from app.features.lti.models import Lookalike
from app.features.lti.registration import connection_of
from app.features.mail.models import Mail
from app.features.reviews.models import ReviewRequest
from tests.support.authoring import zipped_example
from tests.support.coursework import program, vote, write
from tests.support.mailbox import UNSENT_MAIL
from tests.support.school import Classroom, form_values, soup

STAFF_ACCESS = {Access.STAFF, Access.INSTRUCTOR, Access.OWNER, Access.ADMINISTRATOR}
WRITES_NOTHING = {"roster.upload"}
REGISTRATION = {"issuer": "https://lms.example.org", "client_id": "one", "deployment_id": "1"}


def writes(room, monkeypatch):
    """Yield (path, data) for each write, having set up what it needs."""
    url, block, question, code = room.url, room.item("block"), room.item("open"), room.item("code", "hinge")
    student, twin, colleague, assistant = room.add(), room.add(), room.add(Role.INSTRUCTOR), room.add(Role.ASSISTANT)
    answer, other = write(question, student, "Uma"), write(question, twin, "Outra")
    upload = program(code, student, set_aside=True)
    person, marking = f"{url}/people/{student.id}", f"{url}/marking/questions/{question.id}"

    room.course.lesson_mode = None
    yield "/courses/new", {"name": "Nova", "timezone": "UTC", "lessons": "svm", "lesson_mode": "live"}
    yield f"/courses/{db.session.scalar(sa.select(sa.func.max(Course.id)))}/settings/deletion", {}
    yield f"{url}/settings", {"name": "Outra", "timezone": "UTC", "scale": "100"}
    yield f"{url}/settings/join-code", {}
    yield f"{url}/settings/lesson-mode", {"lesson_mode": "self-study"}
    yield f"{url}/token", {"name": "Planilha"}
    yield f"{url}/settings/copy", {"name": "Cópia", "days": "7"}
    with monkeypatch.context() as meanwhile:
        meanwhile.setitem(lessons(), "next", lessons()["svm"].model_copy(update={"id": "next"}))
        yield f"{url}/rules/lessons", {"lesson": "next"}
    yield f"{url}/rules/lessons/next/withdrawal", {}
    room.instructor.post("/lessons", {"file": (io.BytesIO(zipped_example()), "lesson.zip")})
    yield "/lessons/nearest-neighbours/versions", {}
    yield "/lessons/nearest-neighbours/authors", {"login": colleague.user.email}
    yield f"{url}/rules/lessons", {"lesson": "nearest-neighbours"}
    room.instructor.edit("/lessons/nearest-neighbours/heading", {"title.en": "k-NN"})
    room.instructor.send("/lessons/nearest-neighbours/versions")
    yield f"{url}/rules/versions/nearest-neighbours/2", {}
    room.instructor.post("/lessons", {"title": "Spare"})
    yield "/lessons/spare/deletion", {}
    yield room.rules_url(block), {"weight": "2", "attempts": "1"}
    yield f"{url}/rules/lessons/svm/exercises", {"weight": "3"}
    yield room.cell_url(student, block), {"extra_days": "1", "extra_attempts": "0", "reason": "Atestado"}
    for step in ("open", "close", "reveal"):
        yield f"{url}/live/svm/1/{step}", {}
    yield f"{url}/live/svm/1/answers", {"answer": answer.id}
    yield f"{url}/live/end", {"version": room.instructor.version_shown(f"{url}/live/pauses")}
    draft = Draft(item_id=question.id, user_id=room.add().id, text="Quase", saved_at=utcnow())
    db.session.add(draft)
    yield f"{url}/items/{question.id}/drafts", {f"draft-{draft.user_id}": draft.saved_at.isoformat()}
    yield f"{room.rules_url(code)}/release", {}
    yield f"{url}/items/{block.id}/regrade", {question_of(block.snapshot_id).parts[0].fingerprint: "void", "apply": ""}
    for action in ("start", "discard", "start"):
        yield f"{url}/items/{code.id}/regrade", {action: ""}
    yield f"{url}/items/{code.id}/regrade", {"apply": regrades.pending_regrade(code).id}
    yield f"{url}/submissions/{upload.id}/retry", {}
    teams = f"{url}/teams/{room.item('code', 'svr', team_size=2).id}"
    yield f"{teams}/assignment", {"student": [student.id, twin.id]}
    yield f"{teams}/removal", {"removed": student.id}
    yield f"{teams}/draw", {"seed": "1"}
    yield f"{url}/similar-code/exercises/{code.id}", {}
    yield f"{url}/defences/exercises/{code.id}", {"way": "live", "weight": "0", "minutes": "5"}
    make_questions.enqueue(upload.id, user_id=student.id)
    make_questions.job(upload.id).failed = True
    for action in ("retry", "off"):
        yield f"{url}/defences/exercises/{code.id}/{action}", {}

    yield f"{url}/marking/answers/{answer.id}", {"criteria": "a"}
    yield f"{marking}/confirm", {"confirm": f"{other.id}:a"}
    yield f"{marking}/language-model", {"stop": ""}
    question.corrections = {"a": {"points": 5}}
    yield f"{marking}/rubric", {"restore": ""}
    blank = {f"points-+{row}": "1" for row in range(5)}
    marked_part = blank | {"share": "30", "text-+0-en": "Explains"}
    yield f"{url}/marking/exercises/{room.item('code', 'platt').id}/rubric", marked_part

    preview = room.instructor.post(f"{url}/class-list", {"text": "Nome,Matrícula\nAna Lima,007"})
    yield f"{url}/class-list/import", {field["name"]: field["value"] for field in soup(preview).select("#import input")}
    yield f"{url}/class-list/links", {}
    db.session.add(
        PendingEnrolment(token="kept", course_id=room.course.id, user_id=Classroom(room.app).add().id, name="Rui")
    )
    yield f"{url}/class-list/withdrawal", {"place": "kept"}

    yield from writes_of_an_exam(room, student)
    yield from writes_of_a_term(room, student)
    yield f"{url}/lms", REGISTRATION
    for subject, who, verdict in (("1", student, "same"), ("2", twin, "other")):
        alike = Lookalike(connection_id=connection_of(room.course.id).id, user_id=who.id, subject=subject, name="Ana")
        db.session.add(alike)
        db.session.flush()
        yield f"{url}/lms/lookalikes", {"lookalike": alike.id, "answer": verdict}
    attach(connection_of(room.course.id), "3", assistant.user)
    yield f"{url}/lms/staff", {"user": assistant.id, "role": "instructor"}
    connection_of(room.course.id).activity_title = "Notas"
    for action in (f"students/{student.id}/disconnection", "grades", "activity", "removal"):
        yield f"{url}/lms/{action}", {}

    room.app.config["SETTINGS"] = room.app.config["SETTINGS"].model_copy(update=UNSENT_MAIL)
    room.add(email="new@example.org").user.password_hash = None
    yield f"{url}/mail/links", {}
    for page in (f"{url}/mail", "/admin/mail"):
        yield f"{page}/invitations", {"email": "rui@example.org", "role": "assistant"}
        for action in ("retry", "removal"):
            db.session.execute(sa.update(Mail).values(state="failed"))
            yield f"{page}/{action}", {}

    for page in (f"{url}/people", "/admin"):
        yield f"{page}/invitations", {"role": "assistant"}
        yield (
            f"{page}/invitations/withdrawal",
            {"invitation": db.session.scalar(sa.select(OneTimeLink.digest).filter_by(user_id=None))},
        )
    for number, page in enumerate((person, f"/admin/accounts/{student.id}")):
        yield page, {"name": "Bia", "student_id": number}
        yield f"{page}/password-link", {}
    yield f"/admin/accounts/{colleague.id}/administrator", {"is_admin": "yes"}
    yield f"{person}/merge?other={twin.id}", {}
    yield f"{person}/export", {}
    yield f"{person}/erasure", {"confirmation": "Bia"}
    yield f"{url}/people/{assistant.id}/dismissal", {}
    yield f"{url}/settings/archive", {}
    yield f"{url}/people/{colleague.id}/ownership", {}


def previewed(room, path, sheet, button):
    """Upload a sheet, and return the request that its preview's button sends."""
    preview = room.instructor.post(path, {"file": (io.BytesIO(sheet), "notas.csv")})
    return path, form_values(soup(preview).select_one("main form:has([name=version])")) | {button: ""}


def writes_of_an_exam(room, student):
    settings = {"name": "P1", "minutes": "60", "weight": "0", "needs_code": "y"}
    settings |= {"opens_at": "2020-01-01T10:00", "closes_at": "2100-01-01T10:00"}
    for _spare in range(2):
        yield f"{room.url}/exams/new", settings
    exam, spare = exams_of(room.course.id)
    yield f"{room.url}/exams/{spare.item_id}/delete", {}
    url = f"{room.url}/exams/{exam.item_id}"
    yield f"{url}/settings", settings | {"name": "P2", "instructions": "Sem consulta"}
    yield f"{url}/questions/add?lesson=svm", {"chosen": "block/3/", "place": "fixed", "count": "1", "points": "1"}
    yield f"{url}/questions", {"points-1": "2"}
    exam.item.children[0].snapshot_id = room.item("block", "4").snapshot_id
    yield f"{url}/update", {}
    yield f"{url}/publish", {}
    yield f"{url}/room/code", {"shown": exam.room_code}
    student.post(f"{url}/begin", {"room_code": exam.room_code})
    yield f"{url}/room", {"minutes": "5"}
    student.post(f"{url}/hand-in")
    yield f"{url}/room/students/{student.id}/reopen", {}
    exam.item.release.released_at = utcnow()


def writes_of_a_term(room, student):
    url = room.url
    for name in ("T1", "T2"):
        yield f"{url}/people/sections", {"name": name}
    first, second = db.session.scalars(sa.select(Section.id).filter_by(course_id=room.course.id).order_by(Section.id))
    yield f"{url}/people/sections/{first}", {"name": "T01"}
    yield f"{url}/people/sections/{second}/deletion", {}
    yield f"{url}/people/sections/keys", {"keys": "own"}
    for target in ("dropped", first):
        seen = soup(room.instructor.get(f"{url}/people/{student.id}")).select_one("#enrolment [name=version]")["value"]
        yield f"{url}/people/moves", {"student": student.id, "to": target, "version": seen}
    yield (
        f"{url}/rules/dates?section={first}&lesson=svm",
        {f"closes_at-{room.item('code', 'svr').id}": "2100-01-01T10:00"},
    )
    formula = {"unit-1-weight": "1", "category-1-weight": "1", "category-1-takes": "rest", "step": "0.1"}
    yield f"{url}/final-grade", formula | {"rounding": "up", "pass_mark": "6", "make_up": "averaged"}
    yield f"{url}/final-grade/items?lesson=svm", {f"item-{room.item('block').id}": "1"}
    yield f"{url}/outside/columns", {"name": "Prova", "maximum": "10", "weight": "1"}
    column = db.session.scalar(sa.select(sa.func.max(OutsideColumn.id)))
    yield f"{url}/outside/columns/{column}", {"name": "P1", "maximum": "20", "weight": "2"}
    yield f"{url}/outside", {f"{column}-{student.id}": "x"}
    sheet = f"E-mail;Nota\n{student.user.email};7".encode()
    yield previewed(room, f"{url}/outside/import?column={column}", sheet, "apply")
    yield f"{url}/outside/columns/{column}/showing", {}
    yield f"{url}/reviews", {"days": "7"}
    student.post(f"{url}/my-reviews/columns/{column}", {"grounds": "A soma"})
    yield f"{url}/reviews/{db.session.scalar(sa.select(ReviewRequest.id))}", {"reply": "Confere"}
    solver = program(room.item("code", "soft-margin"), student, 0.5, ["bias-sign"], source="b = -b")
    comments = f"{url}/submissions/{solver.id}/comments"
    yield comments, {"line": "1", "text": "O sinal"}
    yield f"{comments}/{db.session.scalar(sa.select(Comment.id))}", {"text": "O sinal de b"}
    student.post(f"{url}/submissions/{solver.id}/help", {"line": "1", "text": "Por quê?"})
    yield f"{url}/reviews/{db.session.scalar(sa.select(sa.func.max(ReviewRequest.id)))}/help", {"reply": "Veja"}
    yield f"{url}/dashboard/mistakes?lesson=svm&of={solver.item_id}:bias-sign", {"text": "O sinal"}
    yield f"{url}/notes/{db.session.scalar(sa.select(Note.id))}/withdrawal", {}
    second = room.item("block", "2", released_at=utcnow())
    vote(second, student, wrong=[0])
    statement = f"{second.id}:{question_of(second.snapshot_id).parts[0].id}"
    yield f"{url}/dashboard/misconceptions?lesson=svm&statement={statement}", {"text": "Releia"}
    yield f"{url}/outside/columns/{column}/deletion", {}
    while form := soup(room.instructor.get(f"{url}/closing")).select_one("section form"):
        yield form["action"], {}
    yield f"{url}/closing", {}
    yield previewed(room, f"{url}/grades/sheet", sheet, "download")
    yield f"{url}/closing/reopening", {"reason": "Engano"}


def test_every_write_by_staff_is_logged(app, room, monkeypatch):
    room.instructor.user.is_admin, routes, tried = True, app.url_map.bind(""), set()
    for path, data in writes(room, monkeypatch):
        last = db.session.scalar(sa.select(sa.func.max(AuditEntry.id))) or 0
        assert room.instructor.send(path, data, follow_redirects=False).status_code < 400, path
        entries = db.session.scalars(sa.select(AuditEntry).where(AuditEntry.id > last)).all()
        assert entries, path
        for entry in entries:
            assert entry.actor_id == room.instructor.id and entry.action in labels.ACTIONS, path
            assert entry.changes and all(labels.field_label(field) != field for field in entry.changes), path
            assert all(len(change) == 2 for change in entry.changes.values()), path
        tried.add(routes.match(path.partition("?")[0], "POST")[0])

    posts = {rule.endpoint for rule in app.url_map.iter_rules() if "POST" in rule.methods}
    by_staff = {endpoint for endpoint in posts if policy_of(endpoint).access in STAFF_ACCESS}
    assert (
        tried
        == (by_staff | {"courses.create", "editor.publish_draft", "editor.share", "editor.delete"}) - WRITES_NOTHING
    )
    for page in ("/admin/log", *(f"{room.url}/log?page={number}" for number in (1, 2))):
        assert room.instructor.get(page).status_code == 200
