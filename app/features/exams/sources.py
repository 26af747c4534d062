"""The lessons from which an exam can take questions, and which of those its students have already seen."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from app.domain.content.bundles import AvailableLesson, available_lessons, find_lesson
from app.domain.content.snapshots import digest_of
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.class_grades import grade_items
from app.domain.courses.rules.grades import Grade, Status
from app.domain.courses.setup.lessons import ItemKey, item_key, lesson_contents
from grading.lessons import Lesson

QuestionId = tuple[str, ItemKey]  # the lesson's id, and the question's key in it


def source_lessons(instructor: Membership) -> dict[str, AvailableLesson]:
    """Return the course's lessons, in the version that it has, and then the instructor's others, by id."""
    given = {
        item.lesson_id: AvailableLesson(item.lesson_id, item.lesson_title, item.bundle)
        for item in course_items(instructor.course)
        if item.type.is_in_lesson and find_lesson(item.lesson_id, item.bundle)
    }
    others = {name: lesson for name, lesson in available_lessons(instructor.user_id).items() if name not in given}
    return given | others


@dataclass(frozen=True)
class Exposure:
    """What a course's students have seen of one question, in its lesson or in another exam."""

    read: int = 0  # how many could read it
    with_key: int = 0
    is_open: bool = False  # some can still answer it there


def _could_read(grade: Grade) -> bool:
    return grade.status is not Status.EXCUSED if grade.rules.item.parent_id else not grade.rules.upcoming


def exposures(exam: Item, snapshots: dict[QuestionId, str]) -> dict[QuestionId, Exposure]:
    """Return the exposure of each of these questions, which is found by its place or else by its snapshot."""
    by_snapshot = {snapshot_id: question for question, snapshot_id in snapshots.items()}
    elsewhere: dict[Item, QuestionId] = {}
    for item in course_items(exam.course, with_unlisted=True):
        place = (item.content_lesson_id, item_key(item))
        question = place if place in snapshots else by_snapshot.get(item.snapshot_id)
        if question and item.parent_id != exam.id and item.type.is_in_lesson:
            elsewhere[item] = question
    book = grade_items(exam.course, list(elsewhere)) if elsewhere else {}

    def exposure(items: Collection[Item]) -> Exposure:
        seen = [[grades[item.id] for item in items if _could_read(grades[item.id])] for grades in book.values()]
        return Exposure(
            read=sum(map(bool, seen)),
            with_key=sum(any(grade.key_is_visible for grade in grades) for grades in seen),
            is_open=any(grade.can_answer for grades in seen for grade in grades),
        )

    return {
        question: exposure([item for item, same in elsewhere.items() if same == question]) for question in snapshots
    }


def exposures_of_children(exam: Item) -> dict[int, Exposure]:
    places = {child: (child.source_lesson_id, item_key(child)) for child in exam.children}
    found = exposures(exam, {place: child.snapshot_id for child, place in places.items()})
    return {child.id: found[place] for child, place in places.items()}


def exposures_in_lesson(exam: Item, lesson: Lesson) -> Iterator[Exposure]:
    """Yield the exposure of each of the lesson's questions and exercises, in order."""
    snapshots = {(lesson.id, key): digest_of(content) for key, (content, _names) in lesson_contents(lesson).items()}
    yield from exposures(exam, snapshots).values()
