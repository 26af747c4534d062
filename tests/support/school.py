"""People and a course, driven through the real routes."""

import contextvars
import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import sqlalchemy as sa
from bs4 import BeautifulSoup
from flask.testing import FlaskClient
from itsdangerous import URLSafeTimedSerializer

from app.core.audit import AuditEntry
from app.core.database import db, utcnow
from app.core.jobs.dispatch import write_and_dispatch
from app.core.jobs.models import Job
from app.core.jobs.worker import Worker
from app.core.pages.idempotency import new_key
from app.domain.content.snapshots import installed_versions, lessons, question_of
from app.domain.courses.items.models import Item, LiveSession
from app.domain.courses.members.enrolment import enrol
from app.domain.courses.members.models import Course, Membership, Role
from app.domain.courses.members.sections import add_section
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.changing import assign_settings
from app.domain.courses.setup.lessons import add_lesson
from app.domain.grades.gradebook.book import gradebook
from app.domain.identity.models import User
from app.domain.identity.passwords import hash_password
from app.domain.work.submissions.submitting import submit_code

PASSWORD = "correct horse battery"
FIRST_FORM = "main form[method=post]:has(input:not([type=hidden]), select)"
SENT_FIELDS = "textarea, select, input[checked], input:not([type=radio], [type=checkbox], [type=file])"
_numbers = itertools.count(1)


@cache
def _password_hash():
    return hash_password(PASSWORD)


def soup(response):
    return BeautifulSoup(response.text, "lxml")


@lru_cache(maxsize=4)
def _parsed(html):
    """Parse a page that may be read several times. The tree is shared, so it must not be changed."""
    return BeautifulSoup(html, "lxml")


def text_of(response, selector="main"):
    """Return the text of the page's first element that matches, with single spaces."""
    return " ".join(_parsed(response.text).select_one(selector).get_text(" ").split())


class IsolatedClient(FlaskClient):
    """Keeps each request out of the test's own application context, as on a real server."""

    def run_wsgi_app(self, *arguments, **options):
        return contextvars.Context().run(super().run_wsgi_app, *arguments, **options)

    def session_transaction(self, *arguments, **options):
        db.session.commit()  # it ends as a request does, with a rollback
        return super().session_transaction(*arguments, **options)


class Person:
    """A browser, signed in if it is given a user. It reads English, follows redirects and sends its form token."""

    def __init__(self, app, user=None):
        self.app = app
        self.user = user
        self.id = user and user.id
        self.client = IsolatedClient(app, app.response_class, use_cookies=True)
        self.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en"
        if user:
            with self.client.session_transaction() as session:
                session["_user_id"] = user.get_id()

    def token(self):
        with self.client.session_transaction() as session:
            return URLSafeTimedSerializer(self.app.secret_key, salt="wtf-csrf-token").dumps(
                session.setdefault("csrf_token", "a form token")
            )

    def form_keys(self):
        """The hidden fields that every form has."""
        return {"csrf_token": self.token(), "idempotency_key": new_key()}

    def _open(self, method, path, confirm=True, **options):
        """With `confirm`, it accepts the page that lists the grades which a form would change."""
        db.session.commit()
        response = self.client.open(path, method=method, **{"follow_redirects": True, **options})
        db.session.expire_all()
        if confirm and method == "POST" and b'id="grade-changes"' in response.data:
            return self.confirm(response, follow_redirects=options.get("follow_redirects", True))
        return response

    def confirm(self, page, **options):
        return self.submit(page, "#grade-changes", confirm=False, **options)

    def get(self, path, **options):
        return self._open("GET", path, **options)

    def post(self, path, data=None, **options):
        return self._open("POST", path, data=self.form_keys() | (data or {}), **options)

    def send(self, path, data=None, **options):
        """Open the page that has the form for `path`, and send these values with the version that it showed."""
        version = self.version_shown(path)
        return self.post(path, ({"version": version} if version else {}) | (data or {}), **options)

    def version_shown(self, path):
        """Return the version in the form for `path`, from the page at that address or the nearest one above it."""
        action = urlsplit(path)
        routes = self.app.url_map.bind("")
        address = next(
            str(above) for above in (action.path, *PurePosixPath(action.path).parents) if routes.test(str(above), "GET")
        )
        page = soup(self.get(f"{address}?{action.query}"))
        versions = {
            urlsplit(field.find_parent("form").get("action", address)).path: field["value"]
            for field in reversed(page.select("form [name=version]"))
        }
        # A step that the page does not offer is sent with the version of those that it does.
        return versions.get(action.path) or next(iter(versions.values()), None)

    def submit(self, page, selector, data=None, **options):
        """Send a form of the page, with its hidden fields."""
        form = _parsed(page.text).select_one(selector)
        assert form is not None, f"no {selector} in: {text_of(page)}"
        action = form.get("action", "").partition("#")[0] or page.request.full_path
        return self._open("POST", action, data=_values(form.select("input[type=hidden]")) | (data or {}), **options)

    def fill(self, page, changes=None, selector=FIRST_FORM, **options):
        """Send the page's form as a browser would, with these fields changed. None unticks one."""
        form = _parsed(page.text).select_one(selector)
        shown = form_values(form)
        data = {name: value for name, value in (shown | (changes or {})).items() if value is not None}
        return self._open("POST", form.get("action") or page.request.full_path, data=data, **options)

    def edit(self, path, changes, **options):
        return self.fill(self.get(path), changes, **options)


def form_values(form):
    """What a browser sends for the form as it stands."""
    return _values(form.select(SENT_FIELDS))


def _values(fields):
    values = {}
    for field in fields:
        chosen = field.select_one("[selected]") or field.select_one("option") or field
        values.setdefault(field["name"], []).append(chosen.get("value", field.text))
    return values


class Classroom:
    """A course with one lesson and its instructor."""

    def __init__(self, app, lesson="svm", **settings):
        self.app = app
        self.lesson = lesson
        self.course = Course(name="Aprendizado Supervisionado", **{"lesson_mode": "self-study", **settings})
        db.session.add(self.course)
        self.instructor = self.add(Role.INSTRUCTOR)
        self.owner = db.session.get_one(Membership, (self.course.id, self.instructor.id))
        self.owner.is_owner = True
        add_lesson(self.course, lessons()[lesson])
        db.session.commit()
        self.url = f"/courses/{self.course.id}"

    def add(self, role=Role.STUDENT, section=None, **details):
        number = next(_numbers)
        details = {"name": f"{role.title()} {number}", "email": f"{role}{number}@example.org", **details}
        user = User(password_hash=_password_hash(), can_create_courses=role == Role.INSTRUCTOR, **details)
        db.session.add(user)
        enrol(self.course, user, role).section = section
        db.session.commit()
        return Person(self.app, user)

    def section(self, name):
        section = add_section(self.owner, name)
        db.session.commit()
        return section

    def item(self, kind, slug="1", **rules):
        """The item, with these rules set."""
        query = sa.select(Item).filter_by(course_id=self.course.id, kind=kind, slug=slug, lesson_id=self.lesson)
        item = db.session.scalars(query).one()
        if session := {name: rules.pop(name) for name in ("round", "voting") if name in rules}:
            item.live_session = LiveSession(**session)
        item.corrections = rules.pop("corrections", item.corrections)
        assign_settings(item, rules)
        db.session.commit()
        return item

    def pause_url(self, slug="1"):
        return f"{self.url}/lessons/{self.lesson}/pauses/{slug}"

    def choices(self, slug="1", wrong=()):
        """Form values that judge the lecture's block rightly, except at the positions in `wrong`."""
        statements = question_of(self.item("block", slug).snapshot_id).statements
        return {
            f"s{index}": str(statement.key != (index in wrong)).lower() for index, statement in enumerate(statements)
        }

    def answer_block(self, student, slug="1", wrong=()):
        return student.submit(student.get(self.pause_url(slug)), "#block form", self.choices(slug, wrong))

    def answer_question(self, student, text, slug="1"):
        return student.submit(student.get(self.pause_url(slug)), "#open form", {"text": text})

    def upload(self, student, slug, source, **fields):
        return student.post(f"{self.url}/exercises/{self.item('code', slug).id}", {"code": source, **fields})

    def precheck(self, student, slug, source):
        """Queue a pre-check, as the API does, and return the address of its report."""
        member = db.session.get_one(Membership, (self.course.id, student.id))
        submission, _is_new = submit_code(member, rules_for(member, self.item("code", slug)), "", source, precheck=True)
        return f"{self.url}/submissions/{submission.id}"

    def rules_url(self, item):
        return f"{self.url}/rules/items/{item.id}"

    def cell_url(self, student, item):
        return f"{self.url}/students/{student.id}/items/{item.id}"

    def transcript(self, student):
        db.session.expire_all()
        return gradebook(self.course, user_id=student.id)[student.id]

    def grade(self, student, kind, slug="1"):
        return self.transcript(student).grades[self.item(kind, slug).id]


def link_on(page):
    return soup(page).select_one("#link")["value"]


def logged(action):
    return db.session.scalars(sa.select(AuditEntry).filter_by(action=action).order_by(AuditEntry.id)).all()


def make_jobs_due():
    """Make every job due now, so that a test need not wait for a retry."""
    write_and_dispatch(sa.update(Job).values(not_before=utcnow()))


def run_jobs(app, lane, grader=None, limit=None):
    """Work off a lane's jobs in this process, and return how many there were."""
    db.session.commit()
    with Worker(app, lane, installed_versions()) as worker:
        worker._grader = grader
        count = worker.work(limit=limit)
    db.session.expire_all()
    return count


def at_once(*posts):
    """Send each (person, path, data) from a thread of its own, and follow no redirect."""
    ready = [(person.client, path, person.form_keys() | data) for person, path, data in posts]
    db.session.commit()
    with ThreadPoolExecutor(len(ready)) as pool:
        responses = list(pool.map(lambda post: post[0].post(post[1], data=post[2]), ready))
    db.session.expire_all()
    return responses
