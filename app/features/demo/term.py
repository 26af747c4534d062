"""A course in mid-term: two sections, the built-in lessons, three units and paper exams."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from app.core.audit import set_and_diff
from app.core.database import db, utcnow
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership, Section
from app.domain.courses.members.sections import add_section
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.changing import assign_settings
from app.domain.courses.rules.moving import set_dropped
from app.domain.courses.setup.lessons import add_lesson
from app.domain.grades.formula.models import ColumnScore, OutsideColumn
from app.domain.grades.formula.syllabus import Category, CategoryContents, Formula, MakeUp, Unit
from app.features.demo.material import sample_work
from app.features.demo.simulation import Simulation
from grading.lessons import Lesson

WEEK_OF = {"regression": 2, "trees": 5, "svm": 9, "validation": 11, "networks": 13}  # by lesson
THIS_WEEK = 9
UNIT_WITH_TIMED_EXAM = 2  # the others' are on paper
SECTIONS = {"Turma 01": 0, "Turma 02": 2}  # each with how many days after the first it meets
SYLLABUS = Formula(
    units=tuple(Unit(id=number, name=f"Unidade {number}") for number in (1, 2, 3)),
    categories=(
        Category(id=1, name="Prova", weight=60, takes=CategoryContents.OUTSIDE),
        Category(id=2, name="Programação", weight=30, takes=CategoryContents.CODE),
        Category(id=3, name="Pausas", weight=10, takes=CategoryContents.PAUSES, drop=1),
    ),
    lessons={"regression": 1, "svm": 2, "networks": 3},
    pass_mark=0.6,
    make_up=MakeUp.REPLACES,
    step=0.1,
    rounds_units=True,
)


class TermSimulation(Simulation):
    def run(self, students: int, password: str) -> Course:
        members = self._enrol(students, password)
        sections = [add_section(self.instructor, name) for name in SECTIONS]
        abilities = {member: self.rng.gauss(0.6, 1.1) for member in members}
        for number, member in enumerate(members):
            member.section = sections[number % len(sections)]
        for lesson_id, week in WEEK_OF.items():
            items = self._add_week(lessons()[lesson_id], week, sections)
            if week > THIS_WEEK:
                continue
            self.material = sample_work(lessons()[lesson_id], self.rng)
            # The first student is the visitor's, with this week still to do.
            for member in members[1:] if week == THIS_WEEK else members:
                opening = rules_for(member, items[0]).opens_at or utcnow()
                self._study(member.user_id, items, abilities[member], opening)
        self._give_the_first_exam(abilities)
        set_dropped(self.instructor, members[11::30], dropped=True)
        db.session.commit()
        return self.course

    def _add_week(self, lesson: Lesson, week: int, sections: Sequence[Section]) -> list[Item]:
        add_lesson(self.course, lesson)
        items = course_items(self.course, lesson.id)

        def dates(item: Item, days_later: int) -> dict[str, datetime]:
            lecture = self.tonight + timedelta(weeks=week - THIS_WEEK, days=days_later - 4)
            return {"opens_at": lecture.replace(hour=10, minute=0), "closes_at": lecture + timedelta(days=6)}

        for item in items:
            assign_settings(item, dates(item, 0))
            for section in sections:
                if days_later := SECTIONS[section.name]:
                    set_and_diff(item.rules_of_section(section.id), dates(item, days_later))
        return items

    def _give_the_first_exam(self, abilities: Mapping[Membership, float]) -> None:
        self.course.formula = SYLLABUS.model_dump_json()
        on_paper = [(f"Prova {unit.id}", unit.id, 1) for unit in SYLLABUS.units if unit.id != UNIT_WITH_TIMED_EXAM]
        columns = [
            OutsideColumn(course_id=self.course.id, name=name, maximum=10, unit_id=unit, category_id=category)
            for name, unit, category in [*on_paper, ("Recuperação", None, None)]
        ]
        first = columns[0]
        first.shown_at = utcnow() - timedelta(weeks=2)
        db.session.add_all(columns)
        db.session.flush()
        for member, ability in abilities.items():
            points = min(max(self.rng.gauss(6 + 1.5 * ability, 1), 0), 10)
            db.session.add(ColumnScore(column_id=first.id, user_id=member.user_id, points=round(points, 1)))
