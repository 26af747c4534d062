"""Lessons that are written in the browser."""

import io
import tomllib

import sqlalchemy as sa
from PIL import Image

from app.core.database import db
from app.domain.courses.items.models import Item
from app.features.editor.drafts import draft_files
from app.features.editor.new_drafts import zipped
from grading.authoring import lesson_files
from grading.lessons import load_lesson
from tests.support.folders import ROOT
from tests.support.school import soup

EXAMPLE = load_lesson(ROOT / "docs/example-questions")
QUESTIONS = {question.id: question for question in EXAMPLE.pauses[0].questions}
EDITOR = "/lessons/nearest-neighbours"
PAUSE = f"{EDITOR}/pauses/1"


def zipped_example(**changes):
    return zipped("knn", lesson_files(EXAMPLE) | changes)


def png(colour="red"):
    Image.new("RGB", (120, 60), colour).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def upload(person, data, name="lesson.zip", path="/lessons"):
    return person.post(path, {"file": (io.BytesIO(data), name)})


def write(person, page, changes=None):
    """Send an editing page's form with these changes. `page` is a response, or the address to open first."""
    return person.fill(page if hasattr(page, "text") else person.get(page), changes, "#writing")


def remove(person, address, page=None):
    """Press the front page's button that removes the pause or the exercise at this address."""
    front = page or person.get(address.rsplit("/", 2)[0])
    return person.submit(front, f"form[action='{address}/remove']")


def publish(person, front=EDITOR):
    return person.submit(person.get(front), "form[action$='/versions']")


def teach_example(room, **fields):
    """Publish the lesson that has every type of question, and add it. Returns its items, by the questions' ids."""
    upload(room.instructor, zipped_example())
    publish(room.instructor)
    room.instructor.post(f"{room.url}/rules/lessons", {"lesson": "nearest-neighbours", **fields})
    room.lesson = "nearest-neighbours"
    return {item.question_id: item for item in db.session.scalars(sa.select(Item).filter_by(lesson_id=room.lesson))}


def press(person, page, label, changes=None):
    """Send an editing page by the first button with this label."""
    button = next(found for found in soup(page).select("#writing button") if found.get_text().strip() == label)
    return write(person, page, {"do": button["value"], **(changes or {})})


def drafted(path="pauses/1.toml"):
    """The tables in a file of the example's draft."""
    return tomllib.loads(draft_files("nearest-neighbours")[path].decode())


def drafted_questions():
    return {question["id"]: question for question in drafted()["ask"]}


def replace_draft(person, data):
    return person.submit(person.get(EDITOR), "form[action$=folder]", {"file": (io.BytesIO(data), "lesson.zip")})
