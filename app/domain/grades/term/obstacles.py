"""What keeps a course's grades provisional, and the ways to settle each for everyone at once."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blinker import Signal
from flask import url_for
from flask_babel import _

from app.core.audit import record, set_and_diff
from app.core.database import db, utcnow
from app.domain.courses.items.access import full_item_name
from app.domain.courses.items.listing import course_items, stored_adjustments
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.changing import blank_adjustment, changing_rules, set_rules
from app.domain.courses.rules.grades import Grade, Status
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.formula.outside import EXCUSED, Cell, enter_scores, show_columns
from app.domain.grades.gradebook.grades import OutsideGrade
from app.domain.grades.gradebook.grid import unit_name
from app.domain.grades.gradebook.transcript import Transcript

# Sent with the course. A receiver returns an `Obstacle`, which counts if it has any subjects.
listing_obstacles = Signal()

Cells = list[tuple[Item, int]]  # each with a user id


class Remedy(NamedTuple):
    label: str
    apply: Callable[[Membership], object]  # the course is locked, with its items


@dataclass(frozen=True)
class Obstacle:
    name: str
    title: str
    subjects: Mapping[str, int]  # what it is about, each with how many students
    remedies: Mapping[str, Remedy] = field(default_factory=dict)
    link: tuple[str, str] | None = None  # address and label of the page where it is settled one by one
    state: object = None  # the data that the remedies depend on, to detect a stale page


def _item_obstacle(
    name: str, title: str, cells: Cells, remedies: Mapping[str, Remedy], link: tuple[str, str]
) -> Obstacle:
    counts = Counter(item for item, _student in cells)
    subjects = {full_item_name(item): count for item, count in counts.items()}
    state = sorted((item.id, student) for item, student in cells)
    return Obstacle(name, title, subjects, remedies, link, state)


def _adjust_students(by: Membership, values: Mapping[tuple[Item, int], Mapping[str, Any]]) -> None:
    items = list(dict.fromkeys(item for item, _student in values))
    reason = _("Settled when the term was closed")
    with changing_rules(items):
        stored = stored_adjustments(items)
        for (item, student), settings in values.items():
            adjustment = stored.get((item.id, student)) or blank_adjustment(item, student)
            db.session.add(adjustment)
            changes = set_and_diff(adjustment, settings)
            record(by, "student-adjusted", changes, item_id=item.id, student_id=student, reason=reason)
            adjustment.reason = adjustment.reason or reason


def _set_on_students(cells: Cells, **settings: object) -> Callable[[Membership], None]:
    return lambda by: _adjust_students(by, dict.fromkeys(cells, settings))


def _set_on_items(cells: Cells, **settings: object) -> Callable[[Membership], object]:
    return lambda by: set_rules(by, {item: settings for item, _student in cells})


def _item_obstacles(course: Course, book: Mapping[int, Transcript]) -> Iterator[Obstacle]:
    items = {item.id: item for item in course_items(course)}
    grades = [(grade, student) for student in book for grade in book[student].counted if isinstance(grade, Grade)]
    begun = {grade.rules.item.id for grade, _student in grades if grade.status not in (Status.UPCOMING, Status.EXCUSED)}
    unopened, undone, hidden = Cells(), Cells(), Cells()
    unmarked: dict[tuple[Item, int], dict[str, Any]] = {}
    ungraded: dict[tuple[Item, int], dict[str, Any]] = {}
    for grade, student in grades:
        if grade.is_settled and not grade.is_hidden:
            continue
        item = items[grade.rules.item.id]
        cell = (item, student)
        if grade.status in (Status.OPEN, Status.UPCOMING):
            (undone if item.id in begun else unopened).append(cell)
        elif grade.status is not Status.PENDING and not grade.may_rise:
            hidden.append(cell)
        elif grade.with_full_mark is not None:
            unmarked[cell] = {"override": grade.with_full_mark}
        else:
            ungraded[cell] = {"excused": True} if grade.score is None else {"override": grade.score}
    dates = (url_for("schedule.edit"), _("See the dates"))
    leave_out = {"leave-out": Remedy(_("Leave them out of the grade"), _set_on_items(unopened, weight=0.0))}
    yield _item_obstacle("unopened", _("Items that never opened"), unopened, leave_out, dates)
    close = _set_on_items(undone, released_at=utcnow())
    remedies = {
        "close": Remedy(_("Close them; what is missing counts as 0"), close),
        "excuse": Remedy(_("Excuse those who have not handed them in"), _set_on_students(undone, excused=True)),
    }
    yield _item_obstacle("undone", _("Items that are still open"), undone, remedies, dates)
    release = {"release": Remedy(_("Close them and release the keys"), _set_on_items(hidden, released_at=utcnow()))}
    yield _item_obstacle("hidden", _("Scores that wait for their keys"), hidden, release, dates)
    remedies = {
        "credit": Remedy(_("Give them full marks"), lambda by: _adjust_students(by, unmarked)),
        "excuse": Remedy(_("Leave them out of those students' grades"), _set_on_students([*unmarked], excused=True)),
    }
    marking = (url_for("marking.questions"), _("Mark them"))
    yield _item_obstacle("unmarked", _("Answers that wait for a mark"), list(unmarked), remedies, marking)
    keep = Remedy(_("Keep the scores so far, and excuse those with none"), lambda by: _adjust_students(by, ungraded))
    status = (url_for("status.status"), _("See the queue"))
    yield _item_obstacle("ungraded", _("Uploads that wait for a verdict"), list(ungraded), {"keep": keep}, status)


def _cell_obstacle(
    name: str, title: str, cells: list[tuple[OutsideColumn, int]], fills: Mapping[str, tuple[str, Cell]]
) -> Obstacle:
    """Build an obstacle about blank cells. `fills` has each remedy's label and the value that it enters."""

    def fill_with(cell: Cell) -> Callable[[Membership], int]:
        return lambda by: enter_scores(by, dict.fromkeys(cells, cell), _("Settled when the term was closed"))

    subjects = Counter(column.name for column, _student in cells)
    remedies = {key: Remedy(label, fill_with(cell)) for key, (label, cell) in fills.items()}
    state = sorted((column.id, student) for column, student in cells)
    return Obstacle(name, title, subjects, remedies, (url_for("outside.grid"), _("Type the scores")), state)


def _column_obstacles(book: Mapping[int, Transcript]) -> Iterator[Obstacle]:
    grades = [
        (grade, student) for student in book for grade in book[student].counted if isinstance(grade, OutsideGrade)
    ]
    blank = [(grade.column, student) for grade, student in grades if not grade.is_settled]
    fills: dict[str, tuple[str, Cell]]
    fills = {"zero": (_("Count them as 0"), 0.0), "excuse": (_("Excuse those students"), EXCUSED)}
    yield _cell_obstacle("blank", _("Blank scores of exams and other work"), blank, fills)
    make_ups = [(transcript.make_up, student) for student, transcript in book.items() if transcript.make_up]
    awaited = [(grade.column, student) for grade, student in make_ups if book[student].awaits_make_up]
    fills = {"absent": (_("They did not sit it"), EXCUSED)}
    yield _cell_obstacle("make-up", _("Students with no score for the make-up exam"), awaited, fills)
    hidden = Counter(grade.column for grade, _student in grades + make_ups if grade.is_hidden)
    show = {"show": Remedy(_("Show them to students"), lambda by: show_columns(by, hidden))}
    subjects = {column.name: count for column, count in hidden.items()}
    state = [column.id for column in hidden]
    yield Obstacle("unshown", _("Scores that students have not been shown"), subjects, show, state=state)


def obstacles_to_closing(course: Course, book: Mapping[int, Transcript]) -> list[Obstacle]:
    layout = next((transcript.layout for transcript in book.values()), None)
    empty = {unit_name(layout.formula, unit): len(book) for unit in layout.empty_units} if layout else {}
    found = [
        Obstacle("empty", _("Units with nothing in them"), empty, link=(url_for("formula.edit"), _("See the formula"))),
        *_item_obstacles(course, book),
        *_column_obstacles(book),
        *(obstacle for _receiver, obstacle in listing_obstacles.send(course)),
    ]
    return [obstacle for obstacle in found if obstacle.subjects]
