"""Writing, importing, publishing and sharing a lesson, without JavaScript."""

import io
import shutil
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.domain.content import bundles
from app.domain.content.models import AuthoredLesson, Bundle
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Role
from app.features.editor.drafts import draft_files
from app.features.editor.new_drafts import zipped
from tests.support.authoring import (
    EDITOR,
    PAUSE,
    QUESTIONS,
    drafted,
    drafted_questions,
    png,
    publish,
    remove,
    teach_example,
    upload,
    write,
    zipped_example,
)
from tests.support.folders import ROOT, SAMPLES
from tests.support.school import Classroom, soup, text_of

SOLUTION = "def mean(values):\n    return sum(values) / len(values)\n"


@pytest.fixture
def author(room):
    return room.instructor


def seen(person, front):
    return {"version": soup(person.get(front)).select_one("form[action$=folder] [name=version]")["value"]}


def published():
    return db.session.scalars(sa.select(Bundle).order_by(Bundle.number)).all()


def problem_at(page, field):
    return " ".join(soup(page).find(id=f"{field}.problems").get_text().split())


def test_a_lesson_is_written_with_its_problems_beside_the_fields(room, author, student):
    author.post("/lessons", {"title": "Árvores de decisão"})
    front = "/lessons/arvores-de-decisao"
    page = write(author, author.post(f"{front}/pauses", {"title": "Gini"}), {"do": "add ask numeric"})
    assert problem_at(page, "ask.0.key") == "Is missing"
    page = write(
        author, page, {"ask.0.prompt.en": "Double $[[n]] \\frac$", "ask.0.key": "2 * m", "do": "add ask.0.value"}
    )
    page = write(author, page, {"ask.0.value.0.name": "n", "ask.0.value.0.min": "1", "ask.0.value.0.max": "9,5"})
    assert "no drawn value called m" in problem_at(page, "ask.0.key") and "Bad maths" in problem_at(
        page, "ask.0.prompt"
    )
    assert "Mend the problems" in text_of(author.post(f"{front}/versions", seen(author, front))) and not published()
    author.user.language = "pt-BR"
    assert "Não há valor sorteado" in problem_at(author.get(page.request.path), "ask.0.key")
    author.user.language = "en"

    trial = write(author, page, {"ask.0.prompt.en": "Double $[[n]]$", "ask.0.key": "2 * n", "do": "try"})
    assert "Your answer is not right" in text_of(author.submit(trial, "main form", {"typed": "0"}))
    author.submit(author.submit(author.get(front), "#publish form"), "#publish form")
    assert "Double" in text_of(student.get(f"{room.url}/lessons/arvores-de-decisao/pauses/1"))


def test_an_ambiguous_number_is_asked_about_and_a_clear_one_stays_clear(author):
    upload(author, zipped_example())
    typed = {"ask.3.key": "1.250", "ask.2.value.0.min": "1.000", "ask.2.value.0.max": "5.000"}
    page = write(author, PAUSE, typed | {"ask.2.value.1.step": "9/8"})
    assert all("more than one way" in problem_at(page, name) for name in typed)
    page = write(author, page, {"title.en": "Saved again"})
    assert drafted_questions()["distance"]["value"][1]["step"] == 1.125 and not problem_at(page, "ask.2.value.1.step")


def test_what_makes_a_lesson_too_large_stays_on_the_page(author, monkeypatch):
    upload(author, zipped_example())
    before = draft_files("nearest-neighbours")
    monkeypatch.setattr("app.features.editor.drafts.MAX_BYTES", sum(map(len, before.values())) + 2000)
    page = write(author, PAUSE, {"recap.en": "long " * 1000, "title.en": "Kept"})
    assert page.status_code == 422 and "long long" in page.text and draft_files("nearest-neighbours") == before
    assert "Kept" in write(author, page, {"recap.en": "Short"}).text and drafted()["title"] == "Kept"


def test_rewriting_a_pauses_file_changes_no_question(room, author):
    items = teach_example(room)
    write(author, write(author, PAUSE, {"title.en": "Other"}), {"title.en": "Voting"})
    publish(author)
    assert "No question or exercise changes" in text_of(author.get(f"{room.url}/rules/versions/{room.lesson}/2"))
    assert len(items) == len(QUESTIONS)


def test_questions_and_pauses_move_and_a_new_one_never_takes_an_old_id(author):
    upload(author, zipped_example())
    page = write(author, PAUSE, {"do": "down ask.0"})
    assert [each.text for each in soup(page).select(".row-head h2")][:2] == ["1. Multiple answer", "2. Single choice"]
    added = []
    for last_id in ("1.6", "1.10"):
        page = write(author, page, {"do": "add ask block"})
        added.append(soup(page).select_one("[name='ask.9.~']")["value"])
        assert f'"{last_id}"' in soup(page).select_one("[name='ask.9.statement.3.~']")["value"]
        page = write(author, page, {"do": "remove ask.9"})
    assert added[0] != added[1]
    author.post(f"{EDITOR}/pauses", {"title": "Second"})
    assert text_of(author.post(f"{EDITOR}/pauses/2/up"), "#pauses li").startswith("1 Second")
    assert "Voting" not in text_of(remove(author, PAUSE), "#pauses")


def test_only_the_arrows_that_lead_nowhere_are_disabled(author):
    upload(author, zipped_example())
    author.post(f"{EDITOR}/pauses", {"title": "Second"})
    for path, tools in ((PAUSE, "[id='ask.0.option'] .tools"), (EDITOR, "#pauses .tools")):
        rows = soup(author.get(path)).select(tools)
        disabled = [[button["aria-label"] for button in row.select("button[disabled]")] for row in rows]
        assert disabled == [["Move up"], *[[]] * (len(rows) - 2), ["Move down"]]


@pytest.mark.parametrize("action", ["versions", "folder", "deletion", "remove"])
@pytest.mark.parametrize("sent", [{}, {"version": ""}], ids=["stale", "no version"])
def test_a_stale_front_page_neither_publishes_nor_replaces_nor_deletes(author, action, sent):
    front = upload(author, zipped_example())
    write(author, PAUSE, {"title.en": "Newer"})
    file = {"file": (io.BytesIO(zipped_example()), "lesson.zip")}
    assert author.submit(front, f"form[action$={action}]", file | sent).status_code == 409
    assert b"Newer" in draft_files("nearest-neighbours")["pauses/1.toml"] and not published()


def test_a_course_keeps_its_version_until_it_is_moved(room, author, student):
    items = teach_example(room)
    student.submit(student.get(room.pause_url()), "#numeric-error form", {"typed": "0.5"})
    write(author, write(author, PAUSE, {"ask.3.key": "0.25", "do": "remove ask.0"}), {"do": "add ask short"})
    write(author, PAUSE, {"ask.8.prompt.en": "Name it", "ask.8.option.0.text.en": "kd-tree"})
    publish(author)
    assert "Name it" not in text_of(student.get(room.pause_url()))

    preview = author.get(soup(author.get(f"{room.url}/rules")).select_one("a[href*='/versions/']")["href"])
    assert [each.text for each in soup(preview).select(".panel-head .chip")] == ["Changed", "New", "Removed"]
    assert student.user.name in text_of(preview) and "weight 0" in text_of(preview)
    student.submit(student.get(room.pause_url()), "#choice-vote form", {"option": "0"})
    again = author.submit(preview, "main form")
    assert again.status_code == 409
    author.submit(again, "main form")
    assert "Name it" in text_of(student.get(room.pause_url()))
    assert room.transcript(student).grades[items["error"].id].score == 0 and items["vote"].withdrawn_at
    assert "cannot be deleted" in text_of(author.submit(author.get(EDITOR), "form[action$=deletion]"))


def test_a_bundle_needs_nothing_but_the_database(room, student, settings):
    teach_example(room)
    shutil.rmtree(settings.data / "bundles")
    bundles._unpacked.cache_clear()
    assert "commonest class" in text_of(student.get(room.pause_url()))


def test_a_lesson_is_nobody_elses_until_it_is_shared(app, room, author):
    teach_example(room)
    other = Classroom(app)
    add = f"{other.url}/rules/lessons", {"lesson": "nearest-neighbours"}
    for path in ("/lessons", "/courses/new", f"{other.url}/rules"):
        assert "Nearest" not in other.instructor.get(path).text
    assert {other.instructor.get(path).status_code for path in (EDITOR, PAUSE, f"{EDITOR}/folder.zip")} == {404}
    assert (
        other.instructor.post(*add).status_code
        == other.instructor.post("/lessons", {"copy": room.lesson}).status_code
        == 404
    )
    assert "No instructor" in text_of(author.post(f"{EDITOR}/authors", {"login": room.add().user.email}))
    author.post(f"{EDITOR}/authors", {"login": other.instructor.user.email})
    assert "has been added" in text_of(other.instructor.post(*add))
    assert other.instructor.post(f"{EDITOR}/deletion").status_code == 403
    author.post(f"{EDITOR}/authors", {"remove": other.instructor.id})
    assert other.instructor.get(PAUSE).status_code == 404


def test_a_folder_goes_out_and_comes_back(author):
    upload(author, zipped_example())
    write(author, PAUSE, {"recap.en": "It's $\\frac12$,\n\n'''quoted''' \"twice\"'"})
    before, folder = draft_files("nearest-neighbours"), author.get(f"{EDITOR}/folder.zip").data
    write(author, PAUSE, {"title.en": "Other"})
    author.submit(author.get(EDITOR), "form[action$=folder]", {"file": (io.BytesIO(folder), "lesson.zip")})
    assert draft_files("nearest-neighbours") == before and "'''quoted'''" in text_of(author.get(PAUSE))
    assert b"shortanswer" in author.get(f"{EDITOR}/moodle.xml").data
    assert "Moodle takes only the exact spelling" in text_of(author.get(f"{EDITOR}/moodle"))


@pytest.mark.parametrize(
    ("data", "word"),
    [
        (zipped("a", {"notes.txt": b""}), "no lesson.toml"),
        (zipped_example(**{"pauses/2.toml": b"id ="}), "not valid TOML"),
        (zipped_example(**{"pauses/2.toml": b"id = '1'"}), "id of its own"),
        (zipped_example(**{"big.csv": b" " * (11 << 20)}), "10 MB"),
        (zipped_example(images=b""), "cannot be the name"),
        (zipped_example()[:-40], "cannot be read"),
        (png(), "could not be imported"),
    ],
    ids=range(7),
)
def test_what_is_no_lesson_is_refused_with_its_cause(author, data, word):
    assert word in text_of(upload(author, data), "[role=alert]") and not db.session.scalar(sa.select(AuthoredLesson))


def test_an_uploaded_folder_stays_inside_itself_and_opens_whatever_its_shapes(author):
    odd = b"id = '2'\ntitle = 3\nstatement = 1\n"
    odd += b"ask = [1, {type = []}, {type = 'choice', option = [2, {text = [1]}], when = 2020-01-01}]"
    upload(author, zipped_example(**{"../outside.txt": b"", ".git/config": b"", "pauses/2.toml": odd}))
    assert sorted(draft_files("nearest-neighbours")) == [
        "images/points.svg",
        "lesson.toml",
        "pauses/1.toml",
        "pauses/2.toml",
    ]
    page = author.get(f"{EDITOR}/pauses/2")
    assert "when: Is not a known field" in text_of(page) and write(author, page).status_code == 200


def test_a_bank_or_a_pasted_lecture_starts_a_draft(author):
    for file in ("trees.xml", "vizinhos.gift"):
        front = upload(author, (SAMPLES / "banks" / file).read_bytes(), file)
        assert "by the import" in text_of(front)
        assert "Published, as version 1" in text_of(author.submit(front, "#publish form"))
    front = author.post("/lessons", {"pasted": next((SAMPLES / "lectures").glob("*.txt")).read_text()})
    page = author.get(soup(front).select_one("#pauses a")["href"])
    assert problem_at(page, "ask.1.statement.0.key") == "Is missing"


@pytest.mark.parametrize(
    "inside", ["<script>alert(1)</script>", "<a onload='x()'/>", "<foreignObject/>", "<a href='javascript:x'/>"]
)
def test_an_image_carries_no_script(author, inside):
    upload(author, zipped_example())
    svg = f"<svg xmlns='http://www.w3.org/2000/svg'>{inside}</svg>".encode()
    assert "can hold a script" in text_of(upload(author, svg, "a.png", f"{EDITOR}/images"))
    assert "is no PNG" in text_of(upload(author, b"<html>", "a.svg", f"{EDITOR}/images"))


def test_an_image_needs_its_file_and_its_alternative(author):
    upload(author, zipped_example(**{"images/a b.png": png()}))
    page = write(
        author, PAUSE, {"recap.en": "![](<images/a b.png>) ![x](images/none.png) ![y](https://example.org/y.png)"}
    )
    assert problem_at(page, "recap").count("has no image") == 2 and "text alternative" in problem_at(page, "recap")
    (shown,) = soup(page).find(id="recap.en.preview").select("img")
    assert author.get(shown["src"]).data == png()


def test_an_exercise_needs_no_checks(room, author, student, work_off):
    author.post("/lessons", {"title": "Means"})
    page = write(author, author.post("/lessons/means/exercises", {"title": "The mean"}), {"do": "add mistake"})
    assert problem_at(page, "solution") and problem_at(page, "statement")
    upload(author, b"x\n1\n4\n", "data.csv", "/lessons/means/exercises/the_mean/attachments")
    fields = {
        "statement.en": "Write `mean`.",
        "solution": SOLUTION,
        "mistake.0.title.en": "No division",
        "mistake.0.advice.en": "Divide.",
    }
    fields |= {"examples": "mean([1, 2, 6])\nmean([])", "mistake.0.code": "def mean(values):\n    return sum(values)"}
    write(author, page, fields | {"do": "check"})
    work_off(Lane.DRAFTS)
    assert "ZeroDivisionError" in text_of(author.get(page.request.path), "#writing")
    publish(author, "/lessons/means")
    work_off(Lane.DRAFTS)
    assert not published()

    trial = write(
        author,
        page.request.path,
        {"examples": "mean([1, 2, 6])\nmean(pd.read_csv('data.csv').x.tolist())", "do": "try"},
    )
    assert "NotImplementedError" in text_of(trial, "#code")
    author.submit(trial, "main form", {"code": "def mean(values): return sum(values)"})
    work_off(Lane.DRAFTS)
    assert "No division" in text_of(author.get(trial.request.path), "#report")

    publish(author, "/lessons/means")
    work_off(Lane.DRAFTS)
    author.post(f"{room.url}/rules/lessons", {"lesson": "means"})
    room.lesson = "means"
    report = room.upload(student, "the-mean", "def mean(values): return sum(values)").request.path
    room.upload(student, "the-mean", "import numpy\ndef mean(values): return numpy.mean(values)")
    work_off(), work_off(Lane.DIAGNOSES)
    assert "No division" in text_of(student.get(report)) and room.grade(student, "code", "the-mean").score == 1
    exercise = student.get(f"{room.url}/exercises/{room.item('code', 'the-mean').id}")
    assert student.get(soup(exercise).select_one("a[href$='data.csv']")["href"]).data == b"x\n1\n4\n"


def test_only_an_administrator_publishes_trusted_python(room, author, work_off, tmp_path):
    folder, ran = ROOT / "docs/example-estimator", tmp_path / "ran"
    files = {str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob("*.*") if each.suffix != ".pyc"}
    files["knn/checks.py"] += f"\nopen({str(ran)!r}, 'w').close()\n".encode()
    front = upload(author, zipped("a", files)).request.path
    for path, data in (
        ("versions", seen(author, front)),
        ("exercises/knn/trial", {"code": "class KNN: pass"}),
    ):
        assert "Only an administrator" in text_of(author.post(f"{front}/{path}", data))
    assert "Only an administrator" in text_of(write(author, f"{front}/exercises/knn", {"do": "check"}))
    assert work_off(Lane.DRAFTS) == 0 and not ran.exists()
    administrator = room.add(Role.INSTRUCTOR, is_admin=True)
    author.post(f"{front}/authors", {"login": administrator.user.email})
    publish(administrator, front)
    work_off(Lane.DRAFTS)
    assert ran.exists() and len(published()) == 1

    write(author, f"{front}/exercises/knn", {"statement.en": "Reworded."})
    publish(author, front)
    assert work_off(Lane.DRAFTS) == 0 and len(published()) == 2  # its checks have passed already


def test_the_built_in_lesson_is_copied_reworded_and_takes_its_place(room, author, student, work_off):
    room.answer_block(student)
    front = author.post("/lessons", {"installed": "svm"})
    path, before = front.request.path, {item.id: item.snapshot_id for item in course_items(room.course)}
    write(author, f"{path}/pauses/1", {"ask.1.statement.0.text.en": "In my own words."})
    write(author, f"{path}/pauses/2")
    publish(author, path)
    assert work_off(Lane.DRAFTS) == 0
    author.submit(author.get(soup(author.get(path)).select_one("#publish a[href*='/versions/']")["href"]), "main form")
    changed = [(item.kind, item.slug) for item in course_items(room.course) if item.snapshot_id != before[item.id]]
    assert changed == [("block", "1")] and room.grade(student, "block").score == 1
    assert "In my own words." in text_of(room.add().get(room.pause_url()))


def test_a_new_question_keeps_its_pauses_dates_and_one_that_comes_back_late_moves_no_total(
    room, author, student, clock
):
    items, move = teach_example(room), f"{room.url}/rules/versions/nearest-neighbours"
    tomorrow = utcnow() + timedelta(days=1)
    for item in items.values():
        item.rules.closes_at = tomorrow
    student.submit(student.get(room.pause_url()), "#numeric-error form", {"typed": "0.5"})
    write(author, write(author, PAUSE, {"do": "remove ask.0"}), {"do": "add ask numeric"})
    write(author, PAUSE, {"ask.8.prompt.en": "New", "ask.8.key": "42"})
    publish(author)
    author.send(f"{move}/2")
    new = max(course_items(room.course), key=lambda item: item.id)
    assert (new.rules.weight, new.rules.closes_at) == (0, tomorrow)
    assert "which class" not in text_of(student.get(room.pause_url()))

    clock.shift(timedelta(days=2))
    total = room.transcript(student).total
    author.send(f"{move}/1")
    assert room.transcript(student).total == total and not items["vote"].withdrawn_at


def test_a_pause_that_reports_link_to_is_not_removed(author):
    front = author.post("/lessons", {"installed": "svm"}).request.path
    assert "Soft-margin SVM" in text_of(remove(author, f"{front}/pauses/3"))
    assert "problem" not in text_of(author.get(front))
