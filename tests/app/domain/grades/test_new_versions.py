"""Moving a course to a version of its lesson in which keys, wordings or whole questions have changed."""

from datetime import timedelta

import pytest

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.domain.content.snapshots import question_of
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.work.answers.answering import variant_for
from app.domain.work.answers.models import Mark
from app.features.editor import publishing
from app.features.editor.drafts import draft_files
from app.features.editor.new_drafts import zipped
from grading.authoring import lesson_files
from grading.lessons import load_lesson
from tests.support.authoring import EXAMPLE, teach_example, upload
from tests.support.coursework import program, stored_answers
from tests.support.folders import ROOT
from tests.support.school import soup, text_of

RESCALING = "'Rescaling one column can change the prediction.', key = true"
TYPO = ("Rescaling one column can change", "Rescalling one column can change")
NEGATED = (RESCALING, "'Rescaling one column cannot change the prediction.', key = false")
KEY_ON_CIRCLE = ("'Square'\nkey = true", "'Square'"), ("text = 'Circle'", "text = 'Circle'\nkey = true")


class Course:
    """A course on the example lesson, whose author publishes edits of its one pause."""

    def __init__(self, room):
        self.room, self.staff = room, room.instructor
        self.items = teach_example(room)
        self.files = draft_files(room.lesson)
        self.versions = 1

    def publish(self, *edits):
        """Returns the page that moves the course to the new version."""
        text = self.files["pauses/1.toml"].decode()
        for old, new in edits:
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        self.files["pauses/1.toml"] = text.encode()
        publishing.publish(self.room.lesson, self.files, EXAMPLE.title, None)
        self.versions += 1
        return self.move_page(self.versions)

    def move_page(self, number):
        return self.staff.get(f"{self.room.url}/rules/versions/{self.room.lesson}/{number}")

    def move(self, page, choice=None, **options):
        """With `choice`, every question on the page is answered so."""
        chosen = {radio["name"]: choice for radio in soup(page).select("#move [type=radio]")} if choice else {}
        return self.staff.fill(page, chosen, "#move", **options)

    def question(self, name):
        return question_of(self.items[name].snapshot_id)

    def regrade_page(self, name):
        return self.staff.get(f"{self.room.url}/items/{self.items[name].id}/regrade")

    def correct(self, name, key, part=0, **more):
        field = self.question(name).parts[part].fingerprint
        return self.staff.fill(self.regrade_page(name), {field: key, "reason": "Erratum", **more}, "#key")

    def answered(self, name, said):
        """A new student, who says this: typed text, an option's text, or whether each statement is true."""
        student, item, question = self.room.add(), self.items[name], self.question(name)
        variant = variant_for(question, rules_in_effect(item), student.id, 1)
        if question.kind == "block":
            form = {f"s{place}": str(said[wording.statement.id]).lower() for place, wording in enumerate(variant)}
        elif question.kind in ("choice", "multiple"):
            place = [question.options[number].text["en"] for number in variant].index(said)
            form = {"option": place, f"o{place}": "y"}
        elif question.kind == "matching":
            matches = [match["en"] for match in question.matches]
            texts = [question.links[number].text["en"] for number in variant]
            form = {f"m{place}": matches.index(said[text]) for place, text in enumerate(texts)}
        else:
            form = {"typed": said, "text": said}
        student.submit(student.get(self.room.pause_url()), f"#{item.anchor} form", form)
        return student

    def judged(self, first):
        return self.answered("facts", {"1.1": first, "1.2": False})

    def scores(self, name, *students):
        return [self.room.transcript(student).grades[self.items[name].id].score for student in students]


@pytest.fixture
def course(room):
    return Course(room)


def test_a_key_and_a_typo_are_fixed_together_and_the_move_regrades(course):
    square, circle = course.answered("vote", "Square"), course.answered("vote", "Circle")
    page = course.publish(*KEY_ON_CIRCLE, ("does the cross get", "does the cros get"))
    assert "The key and the spelling changed" in text_of(page) and "Key: Circle" in text_of(page, ".decision")

    confirmation = course.move(page, confirm=False)
    assert circle.user.name in text_of(confirmation) and course.scores("vote", square, circle) == [1, 0]
    assert "2 scores changed" in text_of(course.move(page))
    assert course.scores("vote", square, circle, course.answered("vote", "Circle")) == [0, 1, 1]
    assert "changed your score from 0 to 10" in text_of(circle.get(course.room.url))

    course.move(course.move_page(1))
    assert course.scores("vote", square, circle) == [1, 0]


@pytest.mark.parametrize(("key", "scores"), [("false", [1, 1, 0]), ("void", [1, 1, 1])])
def test_a_correction_outlives_a_typo_fix(course, key, scores):
    before = course.judged(False)
    course.correct("facts", key)
    course.move(course.publish(TYPO))
    assert course.scores("facts", before, course.judged(False), course.judged(True)) == scores


def test_a_correction_follows_its_option_when_options_are_added_and_reordered(course):
    before = course.answered("vote", "It is a tie")
    course.correct("vote", ["", "2"])
    first = "[[ask.option]]\ntext = 'Square'"
    moved_up = f"[[ask.option]]\ntext = 'It is a tie.'\n\n[[ask.option]]\ntext = 'Star'\n\n{first}"
    course.move(course.publish(("[[ask.option]]\ntext = 'It is a tie'", ""), (first, moved_up)))
    after = [course.answered("vote", said) for said in ("It is a tie.", "Square", "Star")]
    assert course.scores("vote", before, *after) == [1, 1, 0, 0]

    course.correct("vote", ["", "3"])
    circle = course.answered("vote", "Circle")
    assert course.scores("vote", before, after[0], circle) == [0, 0, 1]


def test_a_pairs_key_follows_its_text_when_a_pair_is_inserted(course):
    said = {r"$\ell_1$": "Manhattan", r"$\ell_2$": "Chebyshev"}
    student = course.answered("norms", said)
    inserted = ("pair = [{", r"pair = [{ text = '$\ell_0$', match = 'Hamming' }, {")
    swapped = ("match = 'Euclidean'", "match = 'Chebyshev'"), ("['Chebyshev']", "['Euclidean']")
    course.move(course.publish(inserted, *swapped))
    assert course.scores("norms", student) == [1]


@pytest.mark.parametrize("correction", [["", "0.4 ± 0.01"], ["void", ""]])
def test_whichever_was_decided_last_holds_for_everyone(course, correction):
    students = [course.answered("error", typed) for typed in ("0.5", "0.4", "0.25")]
    course.correct("error", correction)
    page = course.publish(("key = 0.5", "key = 0.25"))
    assert "as this course corrected it" in text_of(page)
    course.move(page)
    students.append(course.answered("error", "0.4"))
    assert course.scores("error", *students) == [0, 0, 1, 0]

    course.correct("error", ["", "0.4 ± 0.01"])
    course.move(course.publish(("predictions", "predictoins")))
    assert course.scores("error", *students, course.answered("error", "0.4")) == [0, 1, 0, 1, 1]


@pytest.mark.parametrize(("choice", "scores"), [("no", [1, 0]), ("yes", [0, 1])])
def test_a_negated_statement_remarks_nobody_unless_staff_say_it_is_the_same(course, choice, scores):
    students = [course.judged(True), course.judged(False)]
    page = course.publish(NEGATED)
    assert "can change the prediction. After Rescaling one column cannot change" in text_of(page, ".decision")
    refused = course.move(page)
    assert refused.status_code == 422 and "Choose one of the two" in text_of(refused)

    course.move(refused, choice)
    assert course.scores("facts", *students, course.judged(False)) == [*scores, 1]
    # The decision is kept, through a correction of the other statement and a later version.
    course.correct("facts", "void", part=1)
    course.move(course.publish(("test error", "test eror")))
    assert course.scores("facts", *students) == scores


def test_staff_can_change_their_mind_about_a_rewording(course):
    student = course.judged(True)
    course.move(course.publish(NEGATED), "yes")
    page = course.regrade_page("facts")
    follows = soup(page).select_one("[name^=follows]")["name"]
    course.staff.fill(page, {follows: "no", follows.removeprefix("follows-"): "true"}, "#key")
    assert course.scores("facts", student, course.judged(False)) == [1, 1]


def test_a_statement_that_was_void_counts_again_once_it_is_rewritten(course):
    before = course.judged(False)
    course.correct("facts", "void")
    course.move(course.publish(("one column can", "one column, and no other, can")), "no")
    assert course.scores("facts", before, course.judged(False)) == [1, 0]


@pytest.mark.parametrize(
    ("name", "said", "edits"),
    [
        (
            "facts",
            {"1.1": True, "1.2": False},
            [('"facts"', '"facts"\nprompt = "For a tree:"'), (".', key = true", ".', key = false")],
        ),
        ("error", "0.5", [("key = 0.5", 'key = 500\nunit = "mm"')]),
    ],
)
def test_a_new_introduction_or_unit_is_a_change_of_wording(course, name, said, edits):
    student = course.answered(name, said)
    page = course.publish(*edits)
    assert course.move(page).status_code == 422
    course.move(page, "no")
    assert course.scores(name, student) == [1]


def test_a_later_correction_asks_about_a_rewording_that_made_no_difference_before(course):
    student = course.judged(True)
    page = course.publish(("Rescaling one column", "Scaling a single column"))
    assert not soup(page).select(".decision")
    course.move(page)
    refused = course.correct("facts", "false")
    assert refused.status_code == 422 and course.scores("facts", student) == [1]
    course.staff.fill(refused, {soup(refused).select_one("[name^=follows]")["name"]: "yes"}, "#key")
    assert course.scores("facts", student) == [0]


@pytest.mark.parametrize(("choice", "score"), [(None, 1), ("no", 0)])
def test_a_removed_statement_is_void_unless_staff_keep_it(course, choice, score):
    student = course.judged(False)
    course.move(course.publish((f'{{ id = "1.1", text = {RESCALING} }},', "")), choice)
    assert course.scores("facts", student) == [score]


@pytest.mark.parametrize(("choice", "total"), [(None, 10), ("no", 5)])
def test_a_question_removed_after_its_deadline_stops_counting_unless_staff_keep_it(course, room, choice, total):
    student = course.judged(True)
    course.items["error"].rules.closes_at = utcnow() - timedelta(days=1)
    text = course.files["pauses/1.toml"].decode()
    start = text.index('[[ask]]\ntype = "numeric"\nid = "error"')
    page = course.publish((text[start : text.index("[[ask]]", start + 1)], ""))
    assert "1 has a zero" in text_of(page)

    rules = course.move(page, choice)
    assert room.transcript(student).total == total and "still counting" not in text_of(rules)
    course.move(course.move_page(1))
    assert room.transcript(student).total == 5


def test_a_new_rubric_is_offered_and_its_points_replace_the_courses(course, room):
    second = "cannot tie.' }]", "cannot tie.', points = 3 }, { id = 'b', text = 'Says more.' }]"
    student = course.answered("why-odd", "No ties")
    db.session.add(Mark(answer_id=stored_answers("open")[0].id, criteria=["a"]))
    course.staff.edit(f"{room.url}/marking/questions/{course.items['why-odd'].id}/rubric", {"points-0": "9"})
    course.move(course.publish(second))
    assert course.scores("why-odd", student) == [0.75]


@pytest.mark.parametrize(
    ("name", "said", "key"),
    [
        ("vote", "Circle", ["", "0", "1"]),
        ("larger-k", "A smoother boundary", ["", "0"]),
        ("error", "50", ["", "0,5 ± 0,01\r\n50 +- 1%"]),
        ("distance", "-1", ["void", "", "a"]),
        ("name", "Void", ["", "void"]),
        ("norms", {r"$\ell_1$": "Chebyshev", r"$\ell_2$": "Euclidean"}, ["void"]),
    ],
)
def test_each_types_key_is_corrected_and_carried_to_a_version_with_a_new_explanation(course, name, said, key):
    student = course.answered(name, said)
    assert course.scores(name, student) < [1]
    course.correct(name, key)
    assert "Corrected a key" in text_of(course.room.instructor.get(f"{course.room.url}/log"))
    title = f'id = "{name}"'
    edits = {"vote": ("are squares", "are square"), "distance": ("It is $", "That is $")}
    page = course.publish(edits.get(name, (title, f"{title}\nexplanation = 'See the notes.'")))
    assert not soup(page).select(".decision")
    course.move(page)
    assert course.scores(name, student, course.answered(name, said)) == [1, 1]
    if name == "name":
        assert course.scores(name, course.answered(name, "overfitting")) == [0]


def test_new_checks_are_run_on_the_move_and_count_once_applied(room, student, work_off):
    lesson = load_lesson(ROOT / "docs/example-no-checks")
    files, staff = lesson_files(lesson), room.instructor
    upload(staff, zipped(lesson.id, files))
    publishing.publish(lesson.id, files, lesson.title, None)
    staff.post(f"{room.url}/rules/lessons", {"lesson": lesson.id})
    room.lesson = lesson.id
    program(room.item("code", "knn"), student, 0.5, source=files["knn/solution.py"].decode())
    publishing.publish(lesson.id, files | {"knn/inputs.py": files["knn/inputs.py"] + b"MENDED = 1"}, lesson.title, None)

    rules = staff.fill(staff.get(f"{room.url}/rules/versions/{lesson.id}/2"), {}, "#move")
    assert work_off(Lane.REGRADES) == 1 and room.grade(student, "code", "knn").score == 0.5
    staff.submit(staff.get(soup(rules).select_one(".notice a[href$=regrade]")["href"]), "main form")
    assert room.grade(student, "code", "knn").score == 1


def test_a_key_that_cannot_be_read_changes_nothing(course):
    page = course.correct("error", ["", "half of it"])
    assert page.status_code == 422 and "half of it" in page.text and not course.items["error"].corrections


def test_a_move_is_refused_once_a_colleague_has_corrected_the_key(course):
    student = course.judged(False)
    page = course.publish(TYPO)
    course.correct("facts", "void")
    again = course.move(page)
    assert again.status_code == 409
    course.move(again)
    assert course.scores("facts", student, course.judged(False)) == [1, 1]
