import csv
import io
import random
from datetime import timedelta

import pytest
from python_calamine import CalamineWorkbook

from app.core.database import db, utcnow
from app.domain.content.snapshots import question_of
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Adjustment
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.submissions.models import CodeSubmission, Result
from tests.support.coursework import as_form
from tests.support.school import soup, text_of

DAY = timedelta(days=1)
AWKWARD_NAMES = ['=HYPERLINK("x")', 'Exemplo, "Zé"', "Ângela <b>Três</b>", "@soma"]


def exported(room, name):
    content = room.instructor.get(f"{room.url}/exports/{name}").data
    if name.endswith(".xlsx"):
        return CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def numbers(cells):
    return [None if str(cell) in "·…×–" else float(str(cell).rstrip("*")) for cell in cells]


def hand_in_at_random(chance, item, user_id, received_at):
    """Store some work, and return the score that it should get, or None while it is pending."""
    common = {"item_id": item.id, "user_id": user_id, "snapshot_id": item.snapshot_id, "received_at": received_at}
    if item.kind == "block":
        block = question_of(item.snapshot_id)
        wordings = block.draw(chance.randbytes(4))
        slips = [chance.random() < 0.2 for _ in wordings]
        form = as_form(wording.key({}) != slip for wording, slip in zip(wordings, slips, strict=True))
        db.session.add(Answer(attempt=1, rubric_id=item.snapshot_id, response=block.read(wordings, form), **common))
        return float(not any(slips))
    if item.kind == "open":
        work = Answer(attempt=1, rubric_id=item.snapshot_id, response={"text": "…"}, **common)
    else:
        work = CodeSubmission(use="attempt", filename="", digest="", seed=0, source="", **common)
    db.session.add(work)
    db.session.flush()
    if chance.random() < 0.2:
        return None
    met = chance.sample("abc", chance.randrange(4))
    if item.kind == "open":
        db.session.add(Mark(answer_id=work.id, criteria=met))
    else:
        outcome = {"score": len(met) / 3, "mistakes": [], "report": "", "is_current": True}
        db.session.add(Result(submission_id=work.id, snapshot_id=item.snapshot_id, **outcome))
    return len(met) / 3


def expected_score(chance, item, user_id):
    score = 0.0 if item.rules.closes_at else None
    if chance.random() < 0.8:
        is_late = item.rules.closes_at and chance.random() < 0.3
        score = hand_in_at_random(chance, item, user_id, utcnow() - (2.5 if is_late else 9) * DAY)
        score = score and score * (1 - item.rules.late_penalty * bool(is_late))
    if chance.random() < 0.1:
        override = chance.choice([None, 0.0, 0.35])
        db.session.add(Adjustment(item_id=item.id, user_id=user_id, excused=override is None, override=override))
        return override
    return score


@pytest.mark.parametrize("seed", range(5))
def test_every_page_and_export_gives_the_same_independently_computed_grades(room, seed):
    chance = random.Random(seed)
    scale = room.course.scale = chance.choice([10, 100])
    items = course_items(room.course)
    for item in items:
        item.rules.weight = chance.choice([0, 1, 2.5])
        if chance.random() < 0.7:
            item.rules.closes_at, item.rules.late_days, item.rules.late_penalty = (
                utcnow() - 3 * DAY,
                1,
                0.3,
            )
    students = [room.add(name=f"Estudante {number}") for number in range(6)]
    expected = [[expected_score(chance, item, student.id) for item in items] for student in students]

    table = soup(room.instructor.get(f"{room.url}/grades")).select(".grid tbody tr")
    files = {name: exported(room, name) for name in ("grades.xlsx", "grades.csv", "moodle.csv", "canvas.csv")}
    for row, (student, scores) in enumerate(zip(students, expected, strict=True)):
        counted = [(item.rules.weight, score) for item, score in zip(items, scores, strict=True) if score is not None]
        total = scale * sum(weight * score for weight, score in counted) / sum(weight for weight, _ in counted)
        points = numbers(files["grades.csv"][row + 1][3:-1])
        assert points == pytest.approx([*(score and score * scale for score in scores), total], abs=0.00501)

        assert numbers(files["grades.xlsx"][row + 1][3:-1]) == points
        assert numbers(files["moodle.csv"][row + 1][3:-1]) == points[:-1]
        in_canvas = zip(files["canvas.csv"][row + 2][5:], files["canvas.csv"][1][5:], strict=True)
        earned, possible = zip(*(numbers(pair) for pair in in_canvas if pair[0] not in ("", "EX")), strict=True)
        assert scale * sum(earned) / sum(possible) == pytest.approx(total, abs=0.00501)
        assert numbers(cell.text for cell in table[row].select("td")) == [points[-1], *points[:-1]]
        assert float(text_of(student.get(room.url), ".stat dd").split()[0]) == points[-1]


def test_pending_work_is_blank_and_keeps_the_total_out_of_the_lms(room, student):
    for item in course_items(room.course):
        item.rules.weight = (item.slug == "1" and 1.0) or 0.0
    room.answer_block(student)
    room.answer_question(student, "Resposta")

    row = exported(room, "grades.csv")[1]
    assert (row[3:5], row[-2:]) == (["", "10.00"], ["10.00", "yes"])
    assert exported(room, "moodle.csv")[1][-1] == ""

    room.course.participation_credit = True
    assert exported(room, "moodle.csv")[1][-1] == "10.00"


def test_names_and_ids_stay_text(room):
    for number, name in enumerate(AWKWARD_NAMES):
        room.add(name=name, student_id=f"00{number}")

    assert {tuple(row[:2]) for row in exported(room, "grades.xlsx")[1:]} == {
        (name, f"00{number}") for number, name in enumerate(AWKWARD_NAMES)
    }
    safe = {"'" + AWKWARD_NAMES[0], AWKWARD_NAMES[1], AWKWARD_NAMES[2], "'@soma"}
    assert {row[0] for row in exported(room, "grades.csv")[1:]} == safe
    assert {row[0] for row in exported(room, "canvas.csv")[2:]} == safe
    assert not soup(room.instructor.get(f"{room.url}/grades")).select(".grid b")


def test_the_lms_files_have_their_layout_and_no_staff(room, student):
    canvas = exported(room, "canvas.csv")
    assert canvas[0][:5] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    assert (canvas[1][0], canvas[1][5], canvas[2][1], len(canvas)) == ("Points Possible", "10.00", "", 3)
    assert [row[1] for row in exported(room, "moodle.csv")] == ["Email address", student.user.email]


def test_search_sort_and_pages(room):
    best, _ = room.add(name="Zélia"), room.add(name="Ângela")
    for number in range(50):
        room.add(name=f"Mais {number:02}")
    room.answer_block(best)

    def names(query):
        return [cell.text for cell in soup(room.instructor.get(f"{room.url}/grades?{query}")).select("tbody .name")]

    assert names("")[0] == "Ângela"
    assert names("page=2") == names("page=99") == ["Mais 49", "Zélia"]
    assert names("q=ANGELA") == ["Ângela"]
    assert names("sort=-total")[0] == names(f"sort=-{room.item('block').id}")[0] == names("sort=-name")[0] == "Zélia"


def test_the_number_of_queries_does_not_grow_with_the_class(room, statements):
    chance = random.Random(0)
    counts = []
    for newcomers in (3, 20):
        for student in [room.add() for _ in range(newcomers)]:
            for item in course_items(room.course):
                expected_score(chance, item, student.id)
        room.instructor.get(f"{room.url}/grades")
        statements.clear()
        room.instructor.get(f"{room.url}/grades")
        counts.append(len(statements))
    assert counts[0] == counts[1] < 12
