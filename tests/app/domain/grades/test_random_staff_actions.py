"""Play random merges, moves, rescalings, versions and closings, and check that no grade moves unseen."""

from datetime import timedelta

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from app.core.database import db, utcnow
from app.domain.courses.rules.changing import assign_settings, set_section_dates
from app.domain.grades.gradebook.book import gradebook
from app.features.editor import publishing
from app.features.editor.drafts import draft_files
from tests.support.authoring import EXAMPLE, teach_example
from tests.support.exams import Exam
from tests.support.school import Classroom, logged, soup

LESSON = "nearest-neighbours"
STUDENTS = st.sampled_from([0, 1])
# The exam and the pauses count for half each.
FORMULA = {"category-2-name": "Pausas", "category-2-takes": "pauses", "category-2-weight": "1"}
OTHER_KEY = {"'Square'\nkey = true": "'Square'", "text = 'Circle'": "text = 'Circle'\nkey = true"}


def while_open(machine):
    return not machine.room.course.closed_at


class Term(RuleBasedStateMachine):
    def __init__(self, room, clock):
        super().__init__()
        self.room, self.clock, self.staff = room, clock, room.instructor
        self.staff.post(f"{room.url}/rules/lessons", {"lesson": LESSON})
        room.lesson = LESSON
        self.item = room.item("choice")
        self.sections = [room.section("T1"), room.section("T2")]
        self.students = [room.add(section=section) for section in self.sections]
        self.exam = Exam(room)
        self.staff.edit(f"{room.url}/final-grade", FORMULA)
        deadline = utcnow() + timedelta(days=1)
        assign_settings(self.item, {"closes_at": deadline, "late_days": 4})
        assign_settings(self.item, {"late_penalty": 0.2, "late_ceiling": 0.5})
        set_section_dates(room.owner, self.sections[1], {self.item: {"closes_at": deadline + timedelta(days=3)}})
        db.session.commit()

    def grades(self):
        db.session.expire_all()
        book = gradebook(self.room.course, among=[student.id for student in self.students])
        return {
            student: (own.scores, own.total, own.final.standing if own.is_complete else None)
            for student, own in book.items()
        }

    def act(self, send, edits=None, merges=None):
        """Carry out a staff action, which may set the score of the student `edits` unconfirmed.

        `merges` maps the address of an account that goes to the student who absorbs it.
        """
        before, entries = self.grades(), len(logged("grades-changed"))
        page = send(confirm=False)
        listed = set()
        absorbing = set()
        if form := soup(page).select_one("#grade-changes"):
            assert self.grades() == before
            listed = {student.id for student in self.students if student.user.email in form.text}
            absorbing = {student.id for email, student in (merges or {}).items() if email in form.text}
            page = self.staff.confirm(page)
        assert page.status_code in (200, 422)
        moved = {student for student, grades in self.grades().items() if grades != before[student]}
        assert moved == listed or (not listed and moved == {edits and edits.id})
        assert {entry.student_id for entry in logged("grades-changed")[entries:]} == listed | absorbing

    def answer_as(self, student, option):
        page = student.get(self.room.pause_url())
        if soup(page).select(f"#{self.item.anchor} form"):
            student.submit(page, f"#{self.item.anchor} form", {"option": option})

    @initialize(who=STUDENTS, option=st.sampled_from([0, 1]), is_late=st.booleans())
    def begin_with_some_grades(self, who, option, is_late):
        if is_late:
            self.wait()
        self.answer(who, option)
        self.exam.enter(self.students[who], "7")

    @rule(who=STUDENTS, option=st.sampled_from([0, 1]))
    def answer(self, who, option):
        self.answer_as(self.students[who], option)

    @rule()
    def wait(self):
        before = self.grades()
        self.clock.shift(timedelta(hours=50))
        for person in (self.staff, *self.students):  # which keeps them signed in
            with person.client.session_transaction() as session:
                session.modified = True
        assert while_open(self) or self.grades() == before

    @precondition(while_open)
    @rule(who=STUDENTS, section=st.sampled_from([0, 1]))
    def move(self, who, section):
        student = self.students[who]
        before = self.room.grade(student, "choice")
        page = self.staff.get(f"{self.room.url}/people/{student.id}")
        self.act(lambda **options: self.staff.fill(page, {"to": self.sections[section].id}, "#enrolment", **options))
        if before.late:
            assert self.room.grade(student, "choice").score == before.score

    @rule(who=STUDENTS, typed=st.sampled_from(["3", "8,5", "x"]))
    def score_the_exam(self, who, typed):
        student = self.students[who]
        self.act(lambda **options: self.exam.enter(student, typed, reason="Soma", **options), edits=student)

    @precondition(while_open)
    @rule(penalty=st.sampled_from([10, 30]), ceiling=st.sampled_from(["", 50]))
    def change_the_late_penalty(self, penalty, ceiling):
        changes = {"late_penalty": penalty, "late_ceiling": ceiling}
        self.act(lambda **options: self.staff.edit(self.room.rules_url(self.item), changes, **options))
        for student in self.students:
            grade = self.room.grade(student, "choice")
            if grade.late and grade.score:
                assert penalty <= round(100 * (1 - grade.score)) <= (ceiling or penalty)

    @precondition(while_open)
    @rule(maximum=st.sampled_from([10, 20, 100]))
    def rescale(self, maximum):
        self.act(lambda **options: self.staff.edit(self.exam.url, {"maximum": maximum}, **options))

    @precondition(while_open)
    @rule(who=STUDENTS, option=st.sampled_from([0, 1]), typed=st.sampled_from(["", "6"]), keeps_own=st.booleans())
    def merge(self, who, option, typed, keeps_own):
        student, twin = self.students[who], self.room.add(section=self.sections[0])
        self.answer_as(twin, option)
        self.exam.enter(twin, typed)
        cells = [cell for cell in (self.exam.cell(student), self.exam.cell(twin)) if cell is not None]
        page = self.staff.get(f"{self.room.url}/people/{student.id}/merge?other={twin.id}")
        choices = {radio["name"]: "kept" if keeps_own else "gone" for radio in soup(page).select("[type=radio]")}
        merges = {twin.user.email: student}
        self.act(lambda **options: self.staff.fill(page, choices, "main form", **options), merges=merges)
        assert self.exam.cell(student) == (cells[0 if keeps_own else -1] if cells else None)

    @precondition(while_open)
    @rule(number=st.sampled_from([1, 2]))
    def move_to_version(self, number):
        page = self.staff.get(f"{self.room.url}/rules/versions/{LESSON}/{number}")
        self.act(lambda **options: self.staff.fill(page, {}, "#move", **options))

    @rule()
    def close_or_reopen(self):
        address = f"{self.room.url}/closing"
        if not while_open(self):
            self.act(lambda **options: self.staff.post(f"{address}/reopening", {"reason": "Engano"}, **options))
            return
        while remedy := soup(self.staff.get(address)).select_one("section form"):
            self.act(lambda **options: self.staff.send(remedy["action"], **options))
        self.act(lambda **options: self.staff.send(address, **options))
        assert self.room.course.closed_at


def test_random_staff_actions(app, room, clock):
    teach_example(room)
    files = draft_files(LESSON)
    for old, new in OTHER_KEY.items():
        files["pauses/1.toml"] = files["pauses/1.toml"].replace(old.encode(), new.encode())
    publishing.publish(LESSON, files, EXAMPLE.title, None)

    def new_term():
        another = Classroom(app)
        room.instructor.post(f"/lessons/{LESSON}/authors", {"login": another.instructor.user.email})
        return Term(another, clock)

    # Shrinking a failure would take minutes.
    options = settings(max_examples=8, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(new_term, settings=options)
