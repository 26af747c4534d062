"""Turn lessons into a course's items, and keep the items in step with the lessons."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.audit import set_and_diff
from app.core.database import db, locked, utcnow
from app.core.grouping import group_by
from app.core.jobs.dispatch import write_and_dispatch
from app.core.jobs.models import Job, Lane
from app.domain.content import snapshots
from app.domain.content.bundles import AvailableLesson, required_lesson, store_images
from app.domain.content.catalog import is_optional
from app.domain.content.snapshots import lessons
from app.domain.content.tasks import draw_lesson_ahead
from app.domain.courses.items.access import lesson_of
from app.domain.courses.items.kinds import ITEM_KINDS
from app.domain.courses.items.listing import IS_LISTED, by_lesson, lock_course
from app.domain.courses.items.models import INHERITED_FIELDS, Item, KeyRelease, Rules
from app.domain.courses.members.models import Course, LessonMode
from app.domain.courses.rules.changing import assign_settings
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.courses.setup.defaults import initial_rules
from grading.lessons import Exercise, Lesson
from grading.questions import Question

PLACE_FIELDS = ("lesson_title", "position", "number", "question_number")  # a child has these from its parent
_IS_FROM_LESSON = IS_LISTED & ~Item.children.any()


class ItemKey(NamedTuple):
    """Identifies an item across the versions of its lesson."""

    kind: str
    slug: str
    question_id: str = ""


def item_key(item: Item) -> ItemKey:
    return ItemKey(item.kind, item.slug, item.question_id)


def lesson_contents(lesson: Lesson) -> dict[ItemKey, tuple[Question | Exercise, dict[str, Any]]]:
    """Return the question or exercise of each of the lesson's items, with its title and numbers."""
    contents: dict[ItemKey, tuple[Question | Exercise, dict[str, Any]]] = {}
    for number, pause in enumerate(lesson.pauses, 1):
        is_numbered = len(pause.questions) > 1 and any(question.id for question in pause.questions)
        for position, question in enumerate(pause.questions, 1):
            names = {"title": pause.title, "number": number, "question_number": position if is_numbered else 0}
            contents[ItemKey(question.kind, pause.id, question.id)] = question, names
    for number, exercise in enumerate(lesson.exercises, 1):
        contents[ItemKey(exercise.kind, exercise.id)] = exercise, {"title": exercise.title, "number": number}
    return contents


def item_fields(lesson: Lesson, bundle: str | None) -> dict[ItemKey, dict[str, Any]]:
    """Store the lesson's snapshots, and return the `Item` fields that it decides for each item."""
    store_images(lesson)
    shared = {"lesson_title": lesson.title, "bundle": bundle, "withdrawn_at": None}
    fields_by_key = {}
    for position, (key, (content, names)) in enumerate(lesson_contents(lesson).items()):
        snapshot_id = snapshots.store(content)
        fields_by_key[key] = {**key._asdict(), **shared, **names, "position": position, "snapshot_id": snapshot_id}
    return fields_by_key


def add_item(settings: Mapping[str, Any], **fields: Any) -> Item:
    item = Item(release=KeyRelease(), **fields)
    item.rules = Rules(attempts=item.type.default_attempts)
    assign_settings(item, settings)
    item.type.on_added(item)
    db.session.add(item)
    return item


def add_lesson(course: Course, lesson: Lesson, *, mode: LessonMode | None = None, bundle: str | None = None) -> bool:
    """Add the lesson's items, unless the course has it. With no `mode`, they follow the course's."""
    lock_course(course)
    if db.session.scalar(sa.select(Item.id).filter_by(course_id=course.id, lesson_id=lesson.id).limit(1)):
        return False
    for fields in item_fields(lesson, bundle).values():
        settings = initial_rules(course, ITEM_KINDS[fields["kind"]], mode=mode)
        add_item(settings, course_id=course.id, lesson_id=lesson.id, **fields)
    draw_lesson_ahead(lesson.id, bundle)
    db.session.flush()
    return True


def add_available_lesson(course: Course, offer: AvailableLesson, *, mode: LessonMode | None = None) -> bool:
    return add_lesson(course, required_lesson(offer.id, offer.bundle), mode=mode, bundle=offer.bundle)


def follow_installed_lessons() -> None:
    """Update items to the installed version of their lesson. Stored work keeps its snapshot."""
    items = db.session.scalars(locked(sa.select(Item).filter_by(bundle=None).order_by(Item.id), of=Item)).all()
    by_content = group_by(filter(lesson_of, items), lambda item: item.content_lesson_id)
    for lesson_id, lesson_items in by_content.items():
        fields_by_key = item_fields(lessons()[lesson_id], None)
        for item in lesson_items:
            if (fields := fields_by_key.get(item_key(item))) and fields["snapshot_id"] != item.snapshot_id:
                # No worker has the old checks any more, so uploads that are waiting meet the new ones.
                waiting = sa.update(Job).filter_by(lane=Lane.VERDICTS, needs=item.snapshot_id)
                write_and_dispatch(waiting.values(needs=fields["snapshot_id"], not_before=utcnow(), lease=None))
                db.session.execute(sa.delete(Job).filter_by(needs=item.snapshot_id))  # regrades and diagnoses
        listed = group_by((item for item in lesson_items if not item.parent_id), lambda item: item.course_id)
        for course_id in sorted(listed):
            _update_items(listed[course_id], fields_by_key, None)
        for child in lesson_items:
            if child.parent_id and child.type.needs_lesson_files:
                withdrawn = {"withdrawn_at": child.withdrawn_at or utcnow()}
                _update_child(child, fields_by_key.get(item_key(child), withdrawn))


def move_child(child: Item, lesson: Lesson, bundle: str | None) -> None:
    """Make a child ask what this version of its lesson asks. One that it lacks stays, so that papers stay equal."""
    _update_child(child, item_fields(lesson, bundle).get(item_key(child), {}))


def _update_child(child: Item, fields: Mapping[str, Any]) -> None:
    _update_item(child, {name: value for name, value in fields.items() if name not in PLACE_FIELDS})


def draw_lessons_in_use() -> None:
    """Queue the figures that open courses lack, as they do after an upgrade or a change to a lesson's folder."""
    query = sa.select(Item.lesson_id, Item.bundle).join(Course).where(~Course.archived, Course.closed_at.is_(None))
    for lesson_id, bundle in db.session.execute(query.where(_IS_FROM_LESSON).distinct()).all():
        draw_lesson_ahead(lesson_id, bundle)


def move_to_bundle(items: list[Item], bundle: str, *, is_untouched: bool) -> None:
    """Pin another version for one course's items of a lesson, which are locked."""
    lesson = required_lesson(items[0].lesson_id, bundle)
    _update_items(items, item_fields(lesson, bundle), bundle, is_untouched=is_untouched)


def _update_items(
    present: list[Item],
    fields_by_key: Mapping[ItemKey, dict[str, Any]],
    bundle: str | None,
    *,
    is_untouched: bool = False,
) -> None:
    """Update one course's items of a lesson to a new version, adding and withdrawing items as needed."""
    add_ons = [item for item in present if not item.type.is_in_lesson]
    present = [item for item in present if item.type.is_in_lesson]
    new_rules = rules_for_new_items(present, fields_by_key, is_untouched=is_untouched)
    last_fields = {(ITEM_KINDS[key.kind].group, key.slug): fields for key, fields in fields_by_key.items()}
    for item in present:
        # A removed item stays at the end of its pause.
        last = last_fields.get((item.type.group, item.slug), {})
        withdrawn_fields = {name: last[name] for name in ("title", "number", "position") if last}
        withdrawn_fields |= {"withdrawn_at": item.withdrawn_at or utcnow(), "bundle": bundle}
        _update_item(item, fields_by_key.get(item_key(item), withdrawn_fields))
        assign_settings(item, new_rules.pop(item_key(item), {}))
    for key, settings in new_rules.items():
        item = add_item(settings, course_id=present[0].course_id, lesson_id=present[0].lesson_id, **fields_by_key[key])
        _copy_section_dates(item, present)
    for item in add_ons:
        parent = item.type.parent_among(item, present)
        _update_item(item, {name: getattr(parent, name) for name in INHERITED_FIELDS})


def _update_item(item: Item, fields: Mapping[str, Any]) -> None:
    """Assign the lesson's fields to an item. The scores of existing answers do not change."""
    earlier_snapshot = item.snapshot_id
    changes = set_and_diff(item, fields)
    if "snapshot_id" in changes:
        item.type.on_new_version(item, earlier_snapshot)
    if "withdrawn_at" in changes and item.withdrawn_at:
        item.needs_review = True
    elif "withdrawn_at" in changes:
        item.rules.weight = _returning_weight(item)
        item.weight_on_return = None


def _returning_weight(item: Item) -> float:
    """Return the weight of a withdrawn item that comes back to its lesson."""
    return 0.0 if item.rules.practice else item.rules.weight or item.weight_on_return or 0.0


def _copy_section_dates(new: Item, present: list[Item]) -> None:
    """Copy section dates to a new item from its pause, or else from the last item with the same rules."""
    alike = [item for item in present if item.type.group is new.type.group and not item.withdrawn_at]
    same_pause = [item for item in alike if item.slug == new.slug]
    sources = same_pause or [item for item in alike if item.settings == new.settings]
    if sources:
        for section_id, section in sources[-1].by_section.items():
            set_and_diff(new.rules_of_section(section_id), section.dates)


def missing_lessons(course_id: int | None = None) -> dict[str, list[Item]]:
    """Return the items in use whose lesson is not installed on this machine, by lesson id."""
    present = [lesson.id for lesson in lessons().values() if not is_optional(lesson)]
    query = sa.select(Item).where(Item.lesson_id.not_in(present), Item.withdrawn_at.is_(None), Item.bundle.is_(None))
    query = query.join(Course).where(_IS_FROM_LESSON, Course.id == course_id if course_id else ~Course.archived)
    return by_lesson([item for item in db.session.scalars(query.order_by(Item.id)) if not lesson_of(item)])


def missing_lessons_problem() -> str | None:
    missing = ", ".join(missing_lessons())
    return f"courses use lessons that are not installed: {missing}" if missing else None


def rules_for_new_items(
    present: list[Item], keys: Iterable[ItemKey], *, is_untouched: bool
) -> dict[ItemKey, dict[str, Any]]:
    """Return the settings of the items that a new version adds or brings back.

    A new item copies the rules of its pause, or of the last similar item if that has yet to open. Once students have
    begun the lesson (`is_untouched` is false), an item that they could not answer gets weight 0.
    """
    known = {item_key(item): item for item in present}
    current = sorted((item for item in present if not item.withdrawn_at), key=lambda item: item.position)
    last_in_pause = {(item.type.group, item.slug): item for item in current}
    last_of_kind = {item.kind: item for item in current}
    last_in_group = {item.type.group: item for item in current}
    is_untouched = is_untouched and not any(rules_in_effect(item).closed for item in current)
    is_live = any(item.rules.live for item in present)
    held_groups = {item.type.group for item in current if item.release.hold_key}

    def for_new(kind_name: str, slug: str) -> dict[str, Any]:
        kind = ITEM_KINDS[kind_name]
        sibling = last_in_pause.get((kind.group, slug))
        last = sibling or last_of_kind.get(kind_name) or last_in_group.get(kind.group)
        if last and (is_untouched or rules_in_effect(last).upcoming):
            return last.settings
        if sibling:
            return sibling.settings | {"weight": 0.0}
        defaults = initial_rules(present[0].course, kind)
        if is_untouched:
            return defaults
        return defaults | {"weight": 0.0, "live": is_live and kind.runs_live, "hold_key": kind.group in held_groups}

    rules = {}
    for key in keys:
        item = known.get(key)
        if item is None:
            rules[key] = for_new(key.kind, key.slug)
        elif item.withdrawn_at:
            closed_meanwhile = rules_in_effect(item).closed and not rules_in_effect(item, item.withdrawn_at).closed
            rules[key] = {"weight": 0.0 if closed_meanwhile else _returning_weight(item)}
    return rules
