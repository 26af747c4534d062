"""A lesson's figures are drawn once and ahead of need, and a missing one is never a broken image."""

import shutil
from datetime import timedelta

import pytest
import sqlalchemy as sa
from defusedxml import ElementTree

from app.core.database import db, utcnow
from app.core.drawings import Drawing
from app.core.jobs.dispatch import write_and_dispatch
from app.core.jobs.models import Job, Lane
from app.domain.content.snapshots import lessons
from app.domain.courses.setup.lessons import add_lesson, draw_lessons_in_use
from app.features.editor.drafts import draft_files
from app.features.editor.publishing import publish
from grading.lessons import load_lesson
from tests.support.folders import ROOT
from tests.support.school import run_jobs, soup, text_of

EXAMPLE = load_lesson(ROOT / "docs/example-lesson")
(FIGURE,) = [figure for pause in EXAMPLE.pauses for figure in pause.figures]


@pytest.fixture
def settings(settings, tmp_path):
    folder = shutil.copytree(EXAMPLE.folder, tmp_path / "lesson")
    return settings.model_copy(update={"lessons": (folder,), "draw_ahead": True})


@pytest.fixture
def lesson_url(room):
    """The address of the example lesson, whose drawings are the only ones queued."""
    db.session.execute(sa.delete(Job).where(Job.arguments["lesson"].as_string() != EXAMPLE.id))
    add_lesson(room.course, lessons()[EXAMPLE.id])
    db.session.commit()
    return f"{room.url}/lessons/{EXAMPLE.id}"


def words_in(response):
    assert response.mimetype == "image/svg+xml" and response.headers["Cache-Control"] == "no-store"
    return " ".join(" ".join(ElementTree.fromstring(response.data).itertext()).split())


def test_figures_are_ready_for_the_first_reader_and_are_never_drawn_again(app, room, student, lesson_url):
    drawings = 2 * len(EXAMPLE.languages)  # the figure, and the explorer's first picture
    assert run_jobs(app, Lane.DRAWINGS) == 1 + drawings
    assert student.get(f"{lesson_url}/figures/{FIGURE.id}.svg").status_code == 200
    assert soup(student.get(f"{lesson_url}/explorer")).select("#result img.drawing")

    draw_lessons_in_use()  # as at a restart
    db.session.execute(sa.delete(Job).where(Job.arguments["lesson"].as_string() != EXAMPLE.id))
    room.instructor.post("/lessons", {"installed": EXAMPLE.id})
    (copy,) = db.session.scalars(sa.text("SELECT id FROM authored_lessons"))
    files = draft_files(copy)
    publish(copy, files | {"pauses/1.toml": b"# Reworded\n" + files["pauses/1.toml"]}, EXAMPLE.title, None)
    db.session.commit()
    assert run_jobs(app, Lane.DRAWINGS) == 2  # each finds that nothing is missing

    db.session.execute(sa.update(Drawing).values(drawn_at=utcnow() - timedelta(days=200)))
    student.get(f"{lesson_url}/explorer?share=0")
    assert run_jobs(app, Lane.DRAWINGS) == 1
    assert student.get(f"{lesson_url}/figures/{FIGURE.id}.svg").status_code == 200


def test_what_someone_asks_for_goes_before_what_is_drawn_ahead(app, student, lesson_url):
    run_jobs(app, Lane.DRAWINGS, limit=1)
    assert "Fitting this model" in text_of(student.get(f"{lesson_url}/explorer"))
    run_jobs(app, Lane.DRAWINGS, limit=1)
    assert soup(student.get(f"{lesson_url}/explorer")).select("#result img.drawing")

    pending = student.get(f"{lesson_url}/figures/{FIGURE.id}.svg")
    assert pending.status_code == 202 and "is being drawn" in words_in(pending)


def test_a_figure_that_cannot_be_drawn_says_so_and_is_tried_again_later(app, settings, student, lesson_url):
    for name in ("figures.py", "explorer.py"):
        (settings.lessons[0] / name).write_text("1 / 0")
    while db.session.scalar(sa.select(Job.id).filter_by(failed=False)):
        write_and_dispatch(sa.update(Job).values(not_before=utcnow()))
        run_jobs(app, Lane.DRAWINGS)
    address = f"{lesson_url}/figures/{FIGURE.id}.svg"
    words = words_in(student.get(address))
    assert words.startswith("This figure could not be drawn.") and FIGURE.alt["en"][:30] in words
    explorer = soup(student.get(f"{lesson_url}/explorer"))
    assert "could not be drawn" in explorer.text and not explorer.select("[data-refresh], meta[http-equiv=refresh]")

    db.session.execute(sa.update(Job).values(not_before=utcnow() - timedelta(minutes=6)))
    assert student.get(address).status_code == 202
