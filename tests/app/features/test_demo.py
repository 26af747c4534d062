import sqlalchemy as sa

from app.cli.demo.examples import add_examples, steps_path
from app.cli.demo.exams import add_next_exam
from app.core.database import db
from app.core.jobs.models import Lane
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import students_of
from app.domain.courses.rules.embargo import embargo_for, is_under_way
from app.domain.grades.gradebook.book import gradebook
from app.domain.work.answers.models import Answer
from app.domain.work.submissions.models import CodeSubmission
from app.features.demo.simulation import Simulation
from app.features.demo.term import TermSimulation
from app.features.exams.pools import points_and_count
from grading.reports import Report
from tests.support.school import PASSWORD, Person, run_jobs, soup, text_of


class Lenient:
    def grade(self, folder, exercise, source, _seed):
        assert (folder / exercise.package).is_dir()
        assert all(f"def {function}(" in source for function in exercise.functions)
        return Report(score=1)


def test_a_visitor_meets_a_wrong_step_a_comment_an_invitation_and_an_exam(app, shared_sandbox):
    course = (simulation := Simulation(lessons()["svm"], Lenient())).run(4, PASSWORD)
    submission = add_examples(simulation)
    item_id, path = submission.item_id, steps_path(submission)
    for lane in (Lane.VERDICTS, Lane.DIAGNOSES):
        run_jobs(app, lane, shared_sandbox)
    visitor, url = Person(app, students_of(course)[0]), f"/courses/{course.id}"
    assert path.endswith("#steps")
    workbench = visitor.get(path.removesuffix("#steps"))
    assert "First wrong step" in text_of(workbench, "#steps")
    assert "Este passo está certo" in text_of(workbench, "#workbench-comments")
    home = text_of(visitor.get(url))
    assert "Estudante 002" in home and "Simulado" in home
    assert not embargo_for(visitor.id).covers(db.session.get_one(Item, item_id))


def test_a_visitor_gets_a_pauses_score_and_explanation_at_once(app, room):
    course = Simulation(lessons()["svm"], grader=None).run(1, PASSWORD)  # its one student has handed in no code
    visitor = Person(app, students_of(course)[0])
    page = visitor.submit(visitor.get(f"/courses/{course.id}/lessons/svm/pauses/1"), "#block form", room.choices())
    assert soup(page).select("#block .explanation") and "100%" in text_of(page, "#block")


def test_the_term_has_every_built_in_lesson_and_work_on_those_that_have_opened(app):
    course = (simulation := TermSimulation(lessons()["svm"], Lenient())).run(6, PASSWORD)
    assert {item.lesson_id for item in course_items(course)} == set(lessons())
    for model in (Answer, CodeSubmission):
        worked_on = db.session.scalars(sa.select(Item.lesson_id).join(model, model.item_id == Item.id))
        assert set(worked_on) == {"regression", "trees", "svm"}
    exam = add_next_exam(simulation.instructor)
    assert points_and_count(exam) == (10, 5) and not is_under_way(exam.item)
    assert exam.item.id in next(iter(gradebook(course).values())).layout.counted
