import json
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Course
from app.domain.courses.setup.lessons import follow_installed_lessons
from app.domain.work.attempts.models import Attempt
from app.features.defence.models import QuestionSet, Sitting
from grading.runner import GraderFault
from tests.support.coursework import program
from tests.support.grading import EXERCISES, LESSON
from tests.support.school import at_once, make_jobs_due, run_jobs, soup, text_of
from tests.support.solvers import GEOMETRY
from tests.support.teams import TeamExercise

# It passes every check, and has no line of its own to ask about.
NOTHING_TO_ASK = f"exec({GEOMETRY!r}, own := {{}})\n" + "".join(
    f"{name} = own['{name}']\n" for name in EXERCISES["geometry"].functions
)


@pytest.fixture(scope="module")
def remembering(shared_sandbox):
    """The real sandbox, asked once about each source."""

    class Remembering:
        def __init__(self):
            self.known = {}

        def __getattr__(self, step):
            def run(*arguments, **options):
                if (key := (step, *arguments[2:3])) not in self.known:
                    self.known[key] = getattr(shared_sandbox, step)(*arguments, **options)
                return self.known[key]

            return run if step in ("grade", "defence") else getattr(shared_sandbox, step)

    return Remembering()


class Defended:
    def __init__(self, room, grader):
        self.room, self.grader = room, grader
        self.staff_url = f"{room.url}/defences/exercises/{room.item('code', 'geometry').id}"
        self.projector = f"{room.url}/live/svm/geometry.defence"

    def turn_on(self, way="timed", weight=1, **fields):
        return self.room.instructor.post(self.staff_url, {"way": way, "weight": weight, "minutes": 6, **fields})

    @property
    def item(self):
        return self.room.item("defence", "geometry.defence")

    @property
    def url(self):
        return f"{self.room.url}/defences/{self.item.id}"

    def work(self, lane=Lane.DIAGNOSES):
        return run_jobs(self.room.app, lane, self.grader)

    def coder(self, source=GEOMETRY, student=None, *, with_questions=True):
        self.room.upload(student := student or self.room.add(), "geometry", source)
        self.work(Lane.VERDICTS)
        if with_questions:
            self.work()
        return student

    def questions(self, student):
        sitting = db.session.scalars(sa.select(Sitting).join(Sitting.members).filter_by(user_id=student.id)).first()
        return sitting.questions.defence.questions

    def choices(self, student, right=99):
        """The first few are right."""
        questions = enumerate(self.questions(student))
        return {f"q{at}": (each.key + (at >= right)) % len(each.options) for at, each in questions}

    def begin(self, student):
        return student.submit(student.get(self.url), "#defence form")

    def grade(self, student):
        return self.room.grade(student, "defence", "geometry.defence")


@pytest.fixture
def defence(room, remembering):
    return Defended(room, remembering)


def in_a_day(room):
    return (utcnow() + timedelta(days=1)).astimezone(room.course.zone).strftime("%Y-%m-%dT%H:%M")


def test_it_is_off_until_turned_on_and_practice_moves_no_grade(room, defence):
    student = defence.coder()
    assert db.session.scalars(sa.select(QuestionSet)).all() == [] and "Defence" not in student.get(room.url).text

    assert "That time has passed" in text_of(defence.turn_on(closes_at="2020-01-01T10:00"))
    assert "Being made 1" in text_of(defence.turn_on(weight=0))
    assert "already on" in text_of(defence.turn_on(weight=5))
    assert "are being made" in text_of(student.get(defence.url)) and defence.work() == 1
    assert "Questions ready 1" in text_of(room.instructor.get(defence.url))
    assert not soup(student.get(defence.url)).select("input[type=radio]")

    page = student.submit(defence.begin(student), "[data-defence]", defence.choices(student, right=1))
    asked = len(defence.questions(student))
    assert f"You got 1 of {asked} right" in text_of(page) and len(soup(page).select(".explanation")) == asked
    assert (defence.grade(student).score, room.transcript(student).total) == (1 / asked, room.course.scale)
    assert "so it stays" in text_of(room.instructor.post(f"{defence.staff_url}/off"))


def test_a_timed_follow_up(room, defence, clock):
    defence.turn_on(closes_at=in_a_day(room))
    quick, slow, absent = (defence.coder() for _each in range(3))
    unaskable, failing = defence.coder(NOTHING_TO_ASK), defence.coder(GEOMETRY.replace("2 / np", "1 / np"))
    assert "could make no questions" in text_of(unaskable.get(defence.url))
    assert "First, code that passes" in text_of(failing.get(defence.url))
    assert "no questions on your code" in text_of(failing.post(f"{defence.url}/begin"))

    form = defence.begin(quick)
    assert "not one of the options" in text_of(quick.submit(form, "[data-defence]", {"q0": "9"}))
    for _twice in range(2):
        page = quick.submit(form, "[data-defence]", defence.choices(quick))
        assert not soup(page).select(".tone-bad, .explanation, .is-key") and "Answered" in text_of(page)
    assert "not counted" in text_of(quick.submit(form, "[data-defence]", defence.choices(quick, right=0)))
    assert "100%" not in text_of(quick.get(defence.url))

    form = defence.begin(slow)
    slow.submit(form, "[data-defence]", {"q0": defence.choices(slow)["q0"], "draft": ""})
    clock.shift(timedelta(minutes=5))
    assert soup(slow.post(f"{defence.url}/begin", {"after": 0})).select_one("[data-seconds]").text in ("0:59", "0:58")
    assert len(soup(slow.get(defence.url)).select("[checked]")) == 1
    assert defence.grade(slow).score is None
    clock.shift(timedelta(minutes=2))
    assert defence.grade(slow).score == 1 / len(defence.questions(slow))
    assert "What was saved before stands" in text_of(slow.submit(form, "[data-defence]", defence.choices(slow)))

    clock.move_to(defence.item.rules.closes_at - timedelta(minutes=2))
    last_minute = defence.coder()
    clock.shift(timedelta(minutes=5))
    grades = [defence.grade(each) for each in (quick, slow, absent, unaskable, failing, last_minute)]
    assert [grade.score for grade in grades[:3]] == [1, 1 / len(defence.questions(slow)), 0]
    assert [grade.status for grade in grades[3:]] == ["excused"] * 3
    assert (
        room.transcript(absent).total == room.course.scale / 2 and room.transcript(unaskable).total == room.course.scale
    )
    assert soup(slow.get(defence.url)).select(".explanation") and not soup(absent.get(defence.url)).select(".is-key")
    assert "Defence: The geometry" in room.instructor.get(f"{room.url}/exports/grades.csv").text

    # A phone that died gets another attempt by the usual exception.
    room.instructor.edit(room.cell_url(slow, defence.item), {"extra_days": 1, "extra_attempts": 1, "reason": "Bateria"})
    after = {"after": soup(slow.get(defence.url)).select_one("[name=after]")["value"]}
    at_once(*[(slow, f"{defence.url}/begin", after)] * 2)
    slow.submit(slow.get(defence.url), "[data-defence]", defence.choices(slow))
    assert (defence.grade(slow).score, defence.grade(slow).used) == (1, 2)


def test_in_the_lecture(room, defence):
    renamed = GEOMETRY.replace("# regularizacao", "# <b>mine</b>")
    ana = defence.coder()
    defence.turn_on("live")
    bia, hall = defence.coder(), f"{room.url}/live"
    defence.coder(renamed, bia)
    assert "Not open yet" in text_of(ana.get(defence.url))
    assert "Defence: The geometry" in text_of(room.instructor.get(f"{hall}/pauses"))
    assert ana.get(f"{room.url}/lessons/svm/pauses/geometry.defence").status_code == 404

    room.instructor.send(f"{defence.projector}/open")
    late = defence.coder()
    defence.coder(renamed, ana)
    pages = {each: each.get(hall, headers={"X-Requested-With": "fetch"}) for each in (ana, bia, late)}
    # Code that is sent once the questions can be seen draws no others.
    assert "mine" not in pages[ana].text and "&lt;b&gt;mine" in pages[bia].text
    assert not any(soup(page).select(".explanation, .is-key") for page in pages.values())
    assert "A defence of code is live now" in text_of(ana.get(room.url))

    ana.submit(pages[ana], "[data-defence]", defence.choices(ana))
    assert text_of(room.instructor.get(defence.projector), ".headcount") == "1"
    room.instructor.send(f"{defence.projector}/close")
    assert "not counted" in text_of(bia.submit(pages[bia], "[data-defence]", defence.choices(bia)))
    assert "come with the key" in text_of(ana.get(hall))
    room.instructor.send(f"{defence.projector}/reveal")
    assert soup(ana.get(hall)).select(".explanation")
    assert [defence.grade(each).status for each in (ana, bia, late)] == ["graded", "missing", "excused"]
    assert "Questions and answers" in text_of(room.instructor.get(room.cell_url(ana, defence.item)))
    assert "Defence: The geometry" in text_of(room.instructor.get(f"{room.url}/rules"))
    assert room.instructor.get(f"{room.url}/items/{defence.item.id}/regrade").status_code == 404


def test_a_fault_of_ours_excuses_and_can_be_retried(room, defence, monkeypatch):
    def broken(*_arguments):
        raise GraderFault("no sandbox")

    defence.turn_on(closes_at=in_a_day(room))
    student = defence.coder(with_questions=False)
    assert db.session.scalars(sa.select(Job.lane)).all() == [Lane.DIAGNOSES]
    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(type(defence.grader), "defence", broken, raising=False)
        for _try in range(2):
            make_jobs_due()
            defence.work()
    assert "You are excused" in text_of(student.get(defence.url))
    room.instructor.submit(room.instructor.get(defence.staff_url), "#readiness form")
    defence.work()
    assert "Begin" in text_of(student.get(defence.url))
    room.instructor.post(f"{defence.staff_url}/off")
    assert not any(item.kind == "defence" for item in course_items(room.course))


def test_the_sheet_is_for_any_student_with_the_defence_off(room, defence):
    partly_right, idle = defence.coder(GEOMETRY.replace("2 / np", "1 / np"), with_questions=False), room.add()
    db.session.execute(sa.delete(Job))
    address = f"{defence.staff_url}/students/{partly_right.id}"
    assert "are being made" in text_of(room.instructor.get(address)) and defence.work() == 1
    page = soup(room.instructor.get(address))
    assert len(page.select(".oral-questions > li")) == len(page.select(".is-key")) >= 2
    assert "def slacks" in page.select_one(".source").text and page.select(".marked")
    assert "No code to ask about" in text_of(room.instructor.get(f"{defence.staff_url}/students/{idle.id}"))


def test_people_to_talk_to(room, defence):
    def listed():
        return [
            " ".join(each.text.split())
            for each in soup(room.instructor.get(f"{room.url}/dashboard")).select("#help #talk li")
        ]

    sound, wrong, silent, no_code = (room.add(name=name) for name in ("Ana", "Bia", "Caio", "Davi"))
    for student in (sound, wrong, silent):
        defence.coder(student=student)
    program(room.item("code", "geometry"), no_code, score=0.5)
    for student, mistakes in ((sound, ()), (wrong, (0,)), (no_code, (0,))):
        room.answer_block(student, wrong=mistakes)
    exercise = "The geometry of the margin: the code passes"
    pauses = [f"Bia {exercise}; 0% in the related pauses", f"Caio {exercise}; the related pauses were not answered"]
    assert listed() == []  # the pause is still open
    room.item("block", closes_at=utcnow())
    assert listed() == pauses

    defence.turn_on()
    defence.work()
    sound.submit(defence.begin(sound), "[data-defence]", defence.choices(sound, right=0))
    assert listed() == [f"Ana {exercise}; 0% in the defence", *pauses]
    assert len(soup(room.instructor.get(f"{room.url}/defences/people")).select(".rows li")) == 3

    program(room.item("code", "hinge"), wrong, score=1)
    room.answer_block(wrong, "3")
    room.item("block", "3", closes_at=utcnow())
    assert [line.split()[0] for line in listed()] == ["Ana", "Caio"]  # one pause in two is no reason


def test_it_follows_its_course_its_exercise_and_its_student(room, defence, monkeypatch):
    defence.turn_on(weight=2)
    student, twin = defence.coder(), defence.coder()
    twin.submit(defence.begin(twin), "[data-defence]", defence.choices(twin))
    room.instructor.send(f"{room.url}/people/{student.id}/merge?other={twin.id}")
    assert defence.grade(student).score == 1 and "You got" in text_of(student.get(defence.url))
    records = json.loads(room.instructor.post(f"{room.url}/people/{student.id}/export").data)["records"]
    assert set(records["defence_questions"][0]["questions"][0]) == {"prompt", "lines", "options"}
    sittings = [(row["item_id"], row["is_begun"], bool(row["ends_at"])) for row in records["defence_sittings"]]
    assert sittings == [(defence.item.id, False, False), (defence.item.id, True, True)]

    room.instructor.edit(room.rules_url(defence.item), {"minutes": "9"})
    room.instructor.edit(f"{room.url}/rules/lessons/svm/all", {"weight": "3"})
    room.instructor.post(f"{room.url}/settings/copy", {"name": "Cópia", "days": "7"})
    copy = db.session.scalars(sa.select(Course).filter_by(name="Cópia")).one()
    assert [(item.rules.weight, item.rules.minutes) for item in course_items(copy) if item.kind == "defence"] == [
        (2, 9)
    ]

    follow_installed_lessons()
    assert defence.item.withdrawn_at is None
    monkeypatch.setitem(lessons(), "svm", LESSON.model_copy(update={"exercises": LESSON.exercises[1:]}))
    follow_installed_lessons()
    assert defence.item.withdrawn_at and defence.grade(student).score == 1
    room.instructor.post(f"{room.url}/people/{student.id}/erasure", {"confirmation": student.user.name})
    assert db.session.scalars(sa.select(Sitting)).all() == db.session.scalars(sa.select(QuestionSet)).all() == []
    assert db.session.scalars(sa.select(Attempt)).all() == []


def test_a_stale_page_neither_undoes_newer_choices_nor_ends_the_attempt(defence):
    defence.turn_on()
    student = defence.coder()
    phone = defence.begin(student)
    right, wrong = defence.choices(student), defence.choices(student, right=0)
    student.submit(student.get(defence.url), "[data-defence]", {"q0": right["q0"], "draft": ""})

    for more in ({"draft": ""}, {}):
        page = student.submit(phone, "[data-defence]", right | {"q0": wrong["q0"]} | more)
        assert (page.status_code, defence.grade(student).used) == (409, 0)
    assert "question 1 on another device" in text_of(page)
    assert {box["name"]: int(box["value"]) for box in soup(page).select("[checked]")} == right
    assert "Chosen here" in text_of(page, f"label:has([name=q0][value='{wrong['q0']}'])")

    student.submit(page, "[data-defence]", right | {"q0": wrong["q0"]})
    assert defence.grade(student).score == pytest.approx(1 - 1 / len(right))


def test_each_partner_defends_alone_and_keeps_it_when_the_sender_is_erased(room, defence):
    exercise = TeamExercise(room, "geometry", team_size=3)
    sender, partner, latecomer = room.add(), room.add(), room.add()
    exercise.pair(sender, partner)
    defence.turn_on()
    defence.coder(student=sender)
    exercise.pair(sender, latecomer)
    defence.work()
    owners = db.session.scalars(sa.select(QuestionSet.user_id).order_by(QuestionSet.user_id)).all()
    assert owners == [sender.id, partner.id, latecomer.id]
    partner.submit(defence.begin(partner), "#defence form", defence.choices(partner))
    assert [defence.grade(student).score for student in (sender, partner)] == [None, 1]
    records = room.instructor.post(f"{room.url}/people/{sender.id}/export").json["records"]
    assert [sitting["choices"] for sitting in records["defence_sittings"]] == [{}]
    room.instructor.post(f"{room.url}/people/{sender.id}/erasure", {"confirmation": sender.user.name})
    assert defence.grade(partner).score == 1 and len(db.session.scalars(sa.select(Sitting)).all()) == 2
