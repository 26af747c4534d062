import random
from datetime import timedelta

import numpy as np
import pytest
import sqlalchemy as sa
from scipy.stats import pointbiserialr

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane
from app.domain.content import snapshots
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Adjustment
from app.domain.courses.members.models import Role
from app.domain.courses.setup.lessons import add_lesson
from app.features.analytics.analysis import MIN_ANSWERS, Analysis, analyse
from app.features.analytics.distributions import Distribution
from app.features.analytics.findings import Findings
from app.features.analytics.tallies import Tally
from tests.support.coursework import program, vote, write
from tests.support.school import run_jobs, soup, text_of


def dashboard(room, page=""):
    return room.instructor.get(f"{room.url}/dashboard{page}")


def follow(room, page, selector):
    return room.instructor.get(soup(page).select_one(selector)["href"])


def survey(room):
    db.session.commit()
    return Findings(room.course, course_items(room.course))


def test_a_new_course_shows_how_to_begin_and_every_page_copes_with_nothing(room):
    page = dashboard(room)
    assert room.course.join_code in text_of(page) and "First steps" in text_of(page)
    assert soup(page).select_one("#join-link")["value"].endswith(f"/join?code={room.course.join_code}")
    for name in ("misconceptions", "mistakes", "stuck", "not-started", "statements", "scores"):
        assert dashboard(room, f"/{name}").status_code == 200
    assert dashboard(room, "/mistakes?of=1:none").status_code == 404


def test_a_statement_is_followed_across_wordings_and_edits_by_first_answers(room):
    item, (first, second, third) = room.item("block"), [room.add() for _ in range(3)]
    vote(item, first, wrong=[1], live_round=1)
    vote(item, first, live_round=2)
    vote(item, second, wrong=[1], mirrored=True)
    vote(item, room.instructor, wrong=[0, 1, 2, 3])
    block = snapshots.question_of(item.snapshot_id)
    reworded = [each.model_copy(update={"text": {"en": f"New {each.id}"}}) for each in block.parts]
    item.snapshot_id = snapshots.store(block.model_copy(update={"statements": tuple(reworded)}))
    vote(item, third)
    tally = survey(room).questions[0]
    assert [(each.right, len(each.results)) for each in tally.parts] == [(3, 3), (1, 3), (3, 3), (3, 3)]
    assert "33% 2. New 1.2" in text_of(dashboard(room), "#statements")


def test_a_corrected_key_counts_and_a_void_statement_does_not(room, student):
    item = room.item("block")
    vote(item, student, wrong=[0, 1], mirrored=True)
    void, corrected, *_ = snapshots.question_of(item.snapshot_id).parts
    item.corrections = {void.fingerprint: None, corrected.fingerprint: not corrected.key}
    found = survey(room)
    assert {each.part.id: each.share for each in found.questions[0].parts} == {"1.2": 1, "1.3": 1, "1.4": 1}
    assert found.questions[0].share == 1 and found.misconceptions == []


def test_misconceptions_are_ranked_by_students_and_lead_to_their_work(room):
    students = [room.add() for _ in range(4)]
    vote(room.item("block"), students[0], wrong=[2, 3])
    vote(room.item("block", "2"), students[0], wrong=[0])  # the same misconception as 1.3
    vote(room.item("block", "2"), students[1], wrong=[0])
    vote(room.item("block"), students[2])
    page = dashboard(room)
    assert text_of(page, "#misconceptions li").startswith("Thinking that every sample matters to an SVM 2 67% of 3")
    assert float(soup(page).select_one("#misconceptions progress")["value"]) == 2 / 3  # not of the class of four
    people = follow(room, page, "#misconceptions li a")
    assert {link.text for link in soup(people).select(".person")} == {each.user.name for each in students[:2]}
    assert "/students/" in follow(room, people, "#students .actions a").request.path
    assert "Who got it wrong" not in text_of(follow(room, page, "#statements .wording"))


def test_mistakes_count_each_student_once_and_say_who_has_mended_them(room):
    item, (mender, repeater, crasher) = room.item("code", "soft-margin"), [room.add() for _ in range(3)]
    common, rare, *_ = snapshots.exercise_of(item.snapshot_id).mistakes
    program(item, mender, 0.3, [rare, common])
    program(item, mender, 1)
    program(item, repeater, 0.3, [common])
    latest = program(item, repeater, 0.3, [common])
    program(item, crasher, 0.3, [common])
    program(item, crasher, 0)
    program(item, room.instructor, 0, [rare], use="preview")
    assert [(len(each.slips), each.unmended, each.tried) for each in survey(room).mistakes] == [(3, 2, 3), (1, 0, 3)]
    room.add()
    page = dashboard(room)
    assert (
        "100% of 3" in text_of(page, "#mistakes li") and soup(page).select_one("#mistakes progress")["value"] == "1.0"
    )
    people = follow(room, page, "#mistakes li a")
    assert soup(people).select_one(f"#students a[href$='/submissions/{latest.id}']")


@pytest.mark.parametrize(
    ("scores", "attempts", "is_stuck"),
    [
        ([0.3, 0.3, 0.2], 10, True),
        ([0.3, 0.3], 10, False),
        ([0.2, 0.2, 0.5], 10, False),
        ([1, 0, 0], 10, False),
        ([0.2, 0.5], 2, True),
        ([0.3, 0.3, 0.3, None], 10, False),
    ],
)
def test_stuck_means_no_progress_or_no_attempts(room, student, scores, attempts, is_stuck):
    item = room.item("code", "svr", attempts=attempts)
    for score in scores:
        program(item, student, score)
    assert [person.id for person, _where in survey(room).stuck] == [student.id] * is_stuck


def test_not_started_leaves_out_those_of_whom_nothing_is_expected(room):
    idle, excused, unlucky = (room.add() for _ in range(3))
    items = course_items(room.course)
    db.session.add_all(Adjustment(item_id=item.id, user_id=excused.id, excused=True) for item in items)
    lost = program(room.item("code", "svr"), unlucky, set_aside=True)
    assert survey(room).not_started == [idle.user]
    page = dashboard(room)
    assert idle.user.name in text_of(page, "#help")
    assert soup(follow(room, page, "main .notice[role=alert] a")).select_one(f"a[href$='/submissions/{lost.id}']")
    for item in items:
        item.rules.opens_at = utcnow() + timedelta(days=1)
    assert survey(room).not_started == []


def test_only_last_answers_wait_to_be_marked(room, student):
    write(room.item("open"), student, "first")
    write(room.item("open"), student, "second", attempt=2)
    write(room.item("open"), room.instructor, "a trial")
    assert survey(room).to_mark == 1
    room.course.participation_credit = True
    assert survey(room).to_mark == 0


def tallies_of(results):
    return [Tally(None, results=dict(enumerate(map(bool, column)))) for column in np.transpose(results)]


def test_discrimination_is_the_corrected_point_biserial():
    chance = np.random.default_rng(0)
    results = chance.normal(size=(60, 1)) + chance.normal(size=(60, 8)) > 0
    for column, analysis in zip(results.T, analyse(tallies_of(results)), strict=True):
        assert analysis.difficulty == pytest.approx(column.mean())
        assert analysis.discrimination == pytest.approx(pointbiserialr(column, results.sum(axis=1) - column)[0])
    assert set(analyse(tallies_of(results[: MIN_ANSWERS - 1]))) == {Analysis()}


def test_a_wrong_key_is_flagged_and_a_hard_statement_is_not():
    ability = np.linspace(0, 1, 30)
    ordinary = [ability > cut for cut in (0.1, 0.3, 0.5, 0.6, 0.7)]
    hard, miskeyed, unanimous = ability > 0.87, ability < 0.3, ability < 0
    analyses = list(analyse(tallies_of(np.transpose([*ordinary, hard, miskeyed, unanimous, ~unanimous]))))
    assert [each.disputed for each in analyses] == [False] * 6 + [True, True, False]
    assert analyses[-1].discrimination is None


def test_the_flag_leads_instructors_to_the_key(room):
    item = room.item("block")
    for number in range(MIN_ANSWERS):
        vote(item, room.add(), wrong=[0] if number < 9 else [1, 2, 3])
    page = follow(room, dashboard(room), "main .tone-wait[role=status] a")
    assert "Too few answers" in text_of(page, f"#block-{room.item('block', '2').id}")
    assert follow(room, page, "a[href$=regrade]").request.path == f"{room.url}/items/{item.id}/regrade"
    assert not soup(room.add(Role.ASSISTANT).get(page.request.path)).select("a[href$=regrade]")


def test_a_bar_holds_its_lower_edge_and_the_last_holds_full_marks():
    assert Distribution.of([0, 0.49, 0.5, 1.5, 4.5, 5, None], 5).counts == [2, 1, 0, 1, 0, 0, 0, 0, 0, 2]


def test_a_histogram_has_its_counts_in_words_and_is_drawn_once(app, room, student):
    vote(room.item("block"), student)
    vote(room.item("block"), room.add(), wrong=[0])
    figure = soup(dashboard(room)).select_one("#scores img")
    assert figure["alt"] == "Students by score. 0 to 1: 1; 9 to 10: 1."
    assert room.instructor.get(figure["src"]).status_code == 202
    assert run_jobs(app, Lane.DRAWINGS) == 1
    assert b"<svg" in room.instructor.get(figure["src"]).data and not db.session.scalar(sa.select(Job))
    assert dashboard(room, "/histogram.svg?counts=1-2").status_code == 400


def test_the_filter_narrows_everything_to_one_lesson(room, student):
    vote(room.item("block"), student, wrong=[0])
    assert not soup(dashboard(room)).select(".lesson-picker")
    add_lesson(room.course, lessons()["svm"].model_copy(update={"id": "other", "title": {"en": "Trees"}}))
    assert text_of(dashboard(room), ".lesson-picker summary") == "Support vector machines Latest"
    assert "Taking logistic regression" in text_of(dashboard(room))
    other = text_of(dashboard(room, "?lesson=other"))
    assert "Taking logistic regression" not in other and "First steps" not in other and "Not started 1" in other


def test_the_number_of_queries_does_not_grow_with_the_class(room, statements):
    chance = random.Random(0)
    block, question, exercise = room.item("block"), room.item("open"), room.item("code", "svr")
    mistakes = list(snapshots.exercise_of(exercise.snapshot_id).mistakes)

    def queries_after_adding(count):
        for student in [room.add() for _ in range(count)]:
            vote(block, student, wrong=[chance.randrange(6)])
            write(question, student, "An answer")
            for _ in range(3):
                program(exercise, student, 0.5, [chance.choice(mistakes)])
        dashboard(room)  # fills the caches
        statements.clear()
        assert all(dashboard(room, page).status_code == 200 for page in ("", "/statements", "/stuck", "/scores"))
        return len(statements)

    assert queries_after_adding(2) == queries_after_adding(20)
