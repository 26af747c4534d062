"""Walks the whole route table. A new route is closed to everyone but instructors until it is listed here."""

import gzip
from functools import partial, wraps

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.core.pages.access import STAFF_ACCESS, policy_of
from app.core.pages.headers import CONTENT_SECURITY_POLICY
from app.domain.content.models import AuthoredLesson, LessonAuthor
from app.domain.courses.items.models import Adjustment
from app.domain.courses.members.models import Role
from app.domain.work.submissions.models import CodeSubmission
from app.features.editor.models import DraftFile
from app.features.exams.setup import create_exam
from tests.support.coursework import stored_answers
from tests.support.mailbox import UNSENT_MAIL
from tests.support.school import Classroom, Person, soup, text_of

FOR_STRANGERS = {
    *("asset", "web.healthz", "web.choose_language", "courses.home", "courses.join", "live_page.pulse"),
    *("accounts.login", "accounts.logout", "links.set_up", "links.choose_password", "links.accept_invitation"),
    *("api.client", "api_sign_in.code", "api_sign_in.token"),
    *("launch.keys", "launch.key_to_paste", "launch.login", "launch.launch", "launch.arrive"),
    *("forgot.ask", "oidc.begin", "oidc.arrive", "oidc.first_time", "places.take", "places.claim"),
    "grading_progress.state",
}
FOR_ANY_ACCOUNT = FOR_STRANGERS | {"accounts.account", "courses.mine", "content.reading"}
FOR_ANY_ACCOUNT |= {"oidc.disconnect", "tokens.connect", "tokens.answered", "tokens.revoke"}
FOR_ANY_INSTRUCTOR = {"courses.create", "editor.mine", "editor.create", "wording.lecture"}
FOR_ITS_AUTHOR = {"reports.report", "reports.source", "reports.instance", "reports.figure", "reports.search"}
FOR_ITS_AUTHOR |= {"help.ask"}
FOR_ITS_AUTHOR |= {"sent_files.notebook", "sent_files.original"}
FOR_ANY_STUDENT = FOR_ANY_ACCOUNT | {
    *("sent_files.send", "sent_files.choose"),
    *("asking.mine", "asking.about_item", "asking.about_column", "comments.mine"),
    *("progress.own_grade", "sections.choose_own"),
    *("progress.overview", "live_page.follow", "submissions.exercise", "submissions.upload", "submissions.starter"),
    *("exams.exam", "exams.begin", "exams.save", "exams.hand_in", "exams.clock", "exams.versions"),
    *("defence.questions", "defence.begin", "defence.answer"),
    *("pauses.pause", "pauses.answer", "pauses.save_draft", "progress.lessons"),
    *("practice.start", "practice.item"),
    *("lessons.summary", "lessons.figure", "lessons.explorer", "lessons.explorer_figure", "submissions.solution"),
    *("code.autosave", "code.switch", "code.compare", "runs.start", "runs.result", "steps.find", "steps.found"),
    "reminders.choose",
    *("teams.team", "teams.invite", "teams.accept", "teams.decline", "teams.withdraw", "teams.leave"),
}
# Everything else that writes is for instructors alone.
ASSISTANTS_MAY_POST = FOR_ANY_STUDENT | {
    *("reports.retry", "live.choose_answers", "similarity.leads", "outside.grid"),
    *("score_import.scores", "reviews.review", "help.answer"),
    *("comments.add", "comments.change", "comments.withdraw", "analytics.mistakes", "analytics.misconceptions"),
    "tokens.make",
    *("marking.answer", "marking.confirm", "marking.consult", "defence_staff.retry"),
}
# A form token cannot come with a request that the LMS sends.
WITHOUT_FORM_TOKEN = {"launch.login", "launch.launch"}
# No cookie counts in the API. tests/app/features/api walks it with tokens.
WITHOUT_FORM_TOKEN |= {"api.send", "api_sign_in.code", "api_sign_in.token", "api_sign_in.logout"}
STUDENTS_OWN_WRITES = FOR_ANY_STUDENT | {"api.send", "asking.withdrawal", "practice.ungraded", "reports.search"}
STUDENTS_OWN_WRITES |= {"help.ask", "run_help.keep"}
ROWS_OF_A_COURSE = {"item_id", "user_id", "submission_id", "answer_id"}


@pytest.fixture
def settings(settings):
    """With the routes of mail, though no worker sends any."""
    return settings.model_copy(update=UNSENT_MAIL)


@pytest.fixture
def requests_to(app, room, student):
    """Call it for (endpoint, method, path) of each route, about `student`'s work and each kind of item."""
    room.answer_question(student, "Resposta")
    room.upload(student, "soft-margin", "def fit_soft_margin(X, y, C): return 1")
    # So that the editor's routes meet a lesson of this instructor's.
    db.session.add(AuthoredLesson(id="svm", title={}))
    db.session.flush()
    db.session.add(LessonAuthor(lesson_id="svm", user_id=room.instructor.id))
    db.session.add(DraftFile(lesson_id="svm", path="lesson.toml", content=b""))
    values = {
        "user_id": student.id,
        "submission_id": db.session.scalar(sa.select(CodeSubmission.id)),
        "answer_id": stored_answers("open")[0].id,
        "lesson_id": "svm",
        "slug": "1",
        "part": "all",
        "step": "open",
        "suffix": "py",
        "name": "grades.csv",
        "token": "x",
        "check_id": "x",
        "figure_id": "x",
        "signature": "x",
        "anchor": "x",
        "number": 1,
        "move": "up",
        "token_id": 1,
        "answer": "confirmed",
        "sending": "submissions",
        "remedy": "x",
        "section_id": 1,
        "column_id": 1,
        "request_id": 1,
        "file_id": 1,
        "question_id": 1,
        "action": "publish",
        "comment_id": 1,
        "note_id": 1,
        "run_id": 1,
    }
    items = [room.item("open"), room.item("block"), room.item("code", "soft-margin")]
    exam = create_exam(room.owner, "Prova")
    exam.item.is_draft, exam.item.rules.minutes = False, 60

    def requests(course_id, wanted=lambda rule: True):
        found = set()
        for rule in filter(wanted, app.url_map.iter_rules()):
            for item in [exam.item] if "/exams/" in rule.rule else items:
                known = values | {"course_id": course_id, "item_id": item.id}
                path = rule.build({name: known[name] for name in rule.arguments})[1]
                found |= {(rule.endpoint, method, path) for method in rule.methods - {"HEAD", "OPTIONS"}}
        assert found, "no route is wanted"
        return sorted(found)

    return requests


def got_through(person, requests):
    """The requests that were not turned away, and so reached their view."""

    def is_refused(method, path):
        response = getattr(person, method.lower())(path, follow_redirects=False)
        return response.status_code in (401, 403, 404) or (response.location or "").startswith("/login")

    return [(endpoint, method, path) for endpoint, method, path in requests if not is_refused(method, path)]


def except_for(endpoints):
    return lambda rule: rule.endpoint not in endpoints


def test_a_stranger(app, room, requests_to):
    assert got_through(Person(app), requests_to(room.course.id, except_for(FOR_STRANGERS))) == []


def test_a_student(room, student, requests_to):
    assert got_through(student, requests_to(room.course.id, except_for(FOR_ANY_STUDENT | FOR_ITS_AUTHOR))) == []
    assert got_through(student, requests_to(room.course.id, lambda rule: rule.endpoint == "reports.source"))


def test_another_student(room, requests_to):
    assert got_through(room.add(), requests_to(room.course.id, except_for(FOR_ANY_STUDENT))) == []


def test_an_assistant_changes_no_rule(room, requests_to):
    posts = [
        request for request in requests_to(room.course.id, except_for(ASSISTANTS_MAY_POST)) if request[1] == "POST"
    ]
    assert got_through(room.add(Role.ASSISTANT), posts) == []


def test_another_courses_instructor(app, room, requests_to):
    other = Classroom(app)
    assert (
        got_through(other.instructor, requests_to(room.course.id, except_for(FOR_ANY_ACCOUNT | FOR_ANY_INSTRUCTOR)))
        == []
    )
    # Nor through the address of a course of their own.
    assert (
        got_through(other.instructor, requests_to(other.course.id, lambda rule: rule.arguments & ROWS_OF_A_COURSE))
        == []
    )


def test_every_post_needs_its_form_token(room, requests_to):
    room.instructor.user.is_admin = True
    for endpoint, method, path in requests_to(room.course.id, except_for(WITHOUT_FORM_TOKEN)):
        if method == "POST":
            assert "This form has expired" in room.instructor.post(path, {"csrf_token": ""}).text, endpoint


def test_every_post_needs_an_idempotency_key_unless_its_view_is_safe_to_repeat(room, requests_to):
    room.instructor.user.is_admin = True
    for endpoint, method, path in requests_to(room.course.id, except_for(WITHOUT_FORM_TOKEN)):
        if method == "POST" and not policy_of(endpoint).idempotent:
            assert "This form has expired" in room.instructor.post(path, {"idempotency_key": ""}).text, endpoint


def test_no_staff_view_can_move_a_grade_unseen(app, room, student, requests_to, monkeypatch):
    """Each view is replaced by one that overrides a score and knows nothing of the page that confirms it."""
    item = room.item("block")

    def careless_view(**_arguments):
        db.session.add(Adjustment(item_id=item.id, user_id=student.id, override=0.5))
        db.session.commit()
        return "saved"

    posts = {endpoint: path for endpoint, method, path in requests_to(room.course.id) if method == "POST"}
    by_staff = {endpoint for endpoint in posts if policy_of(endpoint).access in STAFF_ACCESS}
    assert {endpoint for endpoint, path in posts.items() if room.url in path} - by_staff <= STUDENTS_OWN_WRITES
    for endpoint in by_staff:
        monkeypatch.setitem(app.view_functions, endpoint, wraps(app.view_functions[endpoint])(partial(careless_view)))
        page = room.instructor.post(posts[endpoint], confirm=False)
        assert student.user.name in text_of(page, "#grade-changes"), endpoint
    assert room.grade(student, "block").score is None


def test_no_route_crashes_on_an_empty_request_and_each_has_a_policy(room, requests_to):
    room.instructor.user.is_admin = True
    for endpoint, method, path in requests_to(room.course.id, except_for({"accounts.logout", "settings.archive"})):
        response = getattr(room.instructor, method.lower())(path)
        assert response.status_code < 500 or "Retry-After" in response.headers, endpoint
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'"), endpoint
    assert "unsafe" not in CONTENT_SECURITY_POLICY


def test_an_id_beyond_the_databases_integers_is_not_found(room):
    assert room.instructor.get(f"{room.url}/students/{10**10 - 1}").status_code == 404


def test_assets_are_compressed_cached_for_good_and_never_sniffed(app):
    stranger = Person(app)
    address = soup(stranger.get("/login")).select_one("link[rel=stylesheet]")["href"]
    with stranger.get(address) as plain, stranger.get(address, headers={"Accept-Encoding": "gzip"}) as packed:
        assert gzip.decompress(packed.data) == plain.data
        assert (packed.mimetype, packed.cache_control.immutable) == ("text/css", True)
        assert packed.headers["X-Content-Type-Options"] == "nosniff"
    assert stranger.get("/assets/../margem.db").status_code == 404


def test_an_archived_course_is_read_and_not_written(app, room, student, requests_to):
    requests = requests_to(
        room.course.id, lambda rule: "course_id" in rule.arguments and rule.endpoint != "lessons.figure"
    )
    room.instructor.post(f"{room.url}/settings/archive")
    for endpoint, method, path in requests:
        if method == "POST" and endpoint not in WITHOUT_FORM_TOKEN and not policy_of(endpoint).when_archived:
            assert "is archived" in text_of(room.instructor.post(path)), endpoint
    assert "is archived" in text_of(room.upload(student, "hinge", "def fit_hinge(): return 1"))
    assert not soup(student.get(room.pause_url("2"))).select("#block form")
    assert "is archived" in text_of(Classroom(app).add().post(f"/join?code={room.course.join_code}"))
    assert room.instructor.get(f"{room.url}/exports/grades.csv").status_code == 200

    room.instructor.post(f"{room.url}/settings/archive", {"restore": ""})
    assert "All four are right" in text_of(room.answer_block(student))


@pytest.mark.own_app
def test_a_connection_that_is_lost_after_the_last_query_spoils_no_response(app, room):
    @app.after_request
    def lose_it(response):
        db.session.connection().connection.driver_connection.close()
        return response

    assert room.instructor.get(f"{room.url}/rules").status_code == 200
