"""The built-in lessons that a course has only when they are added, beside other lessons with their ids."""

from pathlib import Path

import pytest
import sqlalchemy as sa

from app.cli.grade import _find_exercise
from app.core.database import db
from app.core.settings import Settings
from app.domain.content.catalog import OPTIONAL_FOLDERS, installed_lessons
from app.domain.content.models import AuthoredLesson, Bundle, LessonAuthor
from app.domain.content.snapshots import lessons
from app.domain.courses.items.access import is_installed, lesson_of
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.setup.lessons import add_lesson, follow_installed_lessons, missing_lessons
from app.features.editor.publishing import publish
from grading.authoring import lesson_files
from grading.lessons import load_lesson

EXAMPLE = Path(__file__).parents[4] / "docs/example-lesson"
OWN_TREES = load_lesson(EXAMPLE)


def rows_of_items():
    db.session.commit()
    return db.session.execute(sa.select(Item.__table__).order_by(Item.id)).all()


def lessons_in_a_new_course(room):
    room.instructor.edit("/courses/new", {"name": "Nova"})
    return set(db.session.scalars(sa.select(Item.lesson_id).where(Item.course_id != room.course.id)))


def test_the_svm_lesson_comes_first_and_each_optional_one_has_its_folder_s_name():
    installed = installed_lessons(Settings())
    assert [lesson.id for lesson in installed.values()] == ["svm", *(folder.name for folder in OPTIONAL_FOLDERS)]


def test_a_new_course_has_the_svm_lesson_alone_and_can_add_the_others(room):
    title = lessons()["trees"].title["en"]
    assert title not in room.instructor.get("/courses/new").text
    assert lessons_in_a_new_course(room) == {"svm"}
    assert title in room.instructor.get(f"/lessons?course={room.course.id}").text
    room.instructor.post(f"{room.url}/rules/lessons", {"lesson": "trees"})
    before = rows_of_items()
    follow_installed_lessons()
    assert [item.slug for item in course_items(room.course, "trees")][-2:] == ["best-split", "boosting"]
    assert rows_of_items() == before and not missing_lessons()


class TestAnOperatorsLessonWithABuiltInId:
    @pytest.fixture
    def settings(self, settings):
        return settings.model_copy(update={"lessons": (EXAMPLE,)})

    def test_is_the_one_that_courses_get_and_keep(self, room):
        assert lessons_in_a_new_course(room) == {"svm", "trees"}
        before = rows_of_items()
        follow_installed_lessons()
        assert rows_of_items() == before and not missing_lessons()
        assert lessons()["trees"].folder == EXAMPLE


def test_an_operator_s_lesson_whose_folder_is_gone_is_missing_and_not_replaced(room):
    add_lesson(room.course, OWN_TREES)
    before = rows_of_items()
    follow_installed_lessons()
    items = course_items(room.course, "trees")
    assert rows_of_items() == before
    assert missing_lessons() == {"trees": items}
    assert not any(map(is_installed, items))


def test_an_author_s_lesson_with_a_built_in_id_stays_theirs(room):
    db.session.add(AuthoredLesson(id="trees", title=OWN_TREES.title))
    db.session.flush()
    db.session.add(LessonAuthor(lesson_id="trees", user_id=room.instructor.id))
    publish("trees", lesson_files(OWN_TREES), OWN_TREES.title, None)
    db.session.commit()
    room.instructor.post(f"{room.url}/rules/lessons", {"lesson": "trees"})
    before = rows_of_items()
    follow_installed_lessons()
    items = course_items(room.course, "trees")
    assert rows_of_items() == before and not missing_lessons()
    assert {item.bundle for item in items} == {db.session.scalar(sa.select(Bundle.digest))}
    assert lesson_of(items[0]).title == OWN_TREES.title


def test_a_short_name_means_the_operator_s_exercise_before_a_built_in_one(tmp_path, monkeypatch):
    assert _find_exercise("best-split")[0] in OPTIONAL_FOLDERS
    (tmp_path / "best_split").symlink_to(EXAMPLE / "best_split")
    (tmp_path / "lesson.toml").write_text((EXAMPLE / "lesson.toml").read_text().replace('"trees"', '"mine"'))
    monkeypatch.setenv("MARGEM_LESSONS", str(tmp_path))
    assert _find_exercise("best-split")[0] == tmp_path
    assert _find_exercise("trees/best-split")[0] in OPTIONAL_FOLDERS
