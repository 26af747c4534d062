"""The columns of the staff's grade grid: a summary of the course, or the detail of a lesson, unit or category."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from flask_babel import _

from app.core.pages.languages import plain, round_half_up
from app.domain.courses.items.access import item_name, lesson_prefix
from app.domain.courses.items.listing import by_lesson, course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course
from app.domain.grades.formula.calculation import FormulaLayout
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.formula.outside import columns_of
from app.domain.grades.formula.syllabus import Category, Formula, Unit, formula_of
from app.domain.grades.gradebook.transcript import Transcript


@dataclass(frozen=True)
class Heading:
    key: str  # to sort by
    label: str
    points: Callable[[Transcript], float | None]
    item: Item | None = None
    column: OutsideColumn | None = None
    opens: dict[str, Any] | None = None  # the query string of the grid that shows it in detail


@dataclass(frozen=True)
class Grid:
    total: Heading
    headings: list[Heading]
    items: list[Item]  # the items that its numbers come from
    formula: Formula | None = None
    is_whole: bool = False  # its total is the course's
    is_lesson: bool = False  # it shows the items of one lesson


def unit_name(formula: Formula, unit: Unit) -> str:
    return unit.name or _("Unit %(number)s", number=formula.units.index(unit) + 1)


def category_name(category: Category) -> str:
    return category.name or _("All the work")


def _item_heading(item: Item, *, with_lesson: bool = False) -> Heading:
    label = lesson_prefix(item, " – ") * with_lesson + item_name(item)
    return Heading(str(item.id), label, lambda transcript: transcript.points(item.id), item=item)


def _column_heading(column: OutsideColumn) -> Heading:
    def points(transcript: Transcript) -> float | None:
        score = transcript.outside[column.id].score
        return None if score is None else round_half_up(transcript.scale * score, 2)

    return Heading(f"c{column.id}", column.name, points, column=column)


def _lesson_heading(items: list[Item]) -> Heading:
    lesson_id, title = items[0].lesson_id, plain(items[0].lesson_title)
    return Heading(f"l{lesson_id}", title, lambda transcript: transcript.over(items).total, opens={"lesson": lesson_id})


def _unit_heading(formula: Formula, unit: Unit) -> Heading:
    place = formula.units.index(unit)

    def points(transcript: Transcript) -> float | None:
        return transcript.final and transcript.final.units[place].points

    return Heading(f"u{unit.id}", unit_name(formula, unit), points, opens={"unit": unit.id})


def _category_heading(formula: Formula, unit: Unit, category: Category) -> Heading:
    unit_place = formula.units.index(unit)
    place = formula.categories.index(category)

    def points(transcript: Transcript) -> float | None:
        share = transcript.final and transcript.final.units[unit_place].categories[place].share
        return None if share is None else round_half_up(transcript.scale * share, 2)

    return Heading(f"k{category.id}", category_name(category), points, opens={"unit": unit.id, "category": category.id})


def _total_heading(label: str) -> Heading:
    return Heading("total", label, attrgetter("total"))


def lesson_grid(items: list[Item], *, is_whole: bool) -> Grid:
    return Grid(
        _total_heading(_("Total") if is_whole else _("Lesson")),
        [*map(_item_heading, items)],
        items,
        is_whole=is_whole,
        is_lesson=bool(items),
    )


def unit_headings(formula: Formula) -> list[Heading]:
    return [_unit_heading(formula, unit) for unit in formula.units]


def outside_headings(columns: Iterable[OutsideColumn]) -> list[Heading]:
    return [*map(_column_heading, columns)]


def course_grid(course: Course, unit_id: int | None = None, category_id: int | None = None) -> Grid:
    """Return the grid of the whole course, of one unit, or of one category in a unit."""
    items = course_items(course)
    formula = formula_of(course)
    columns = columns_of(course)
    if not course.formula:
        return Grid(
            _total_heading(_("Total")), [*map(_lesson_heading, by_lesson(items).values())], items, is_whole=True
        )
    layout = FormulaLayout.of(formula, course.scale, items, columns)
    unit = next((unit for unit in formula.units if unit.id == unit_id), None)
    category = next((category for category in formula.categories if category.id == category_id), None)
    if unit and category:
        sources = {item.id: _item_heading(item, with_lesson=True) for item in items}
        sources |= {-column.id: _column_heading(column) for column in columns}
        keys = (key for entry in layout.entries[unit.id, category.id] for key in entry.weights)
        total = replace(_category_heading(formula, unit, category), key="total", opens=None)
        return Grid(total, [sources[key] for key in keys], items, formula)
    categories = [_category_heading(formula, unit or formula.units[0], category) for category in formula.categories]
    if unit:
        return Grid(replace(_unit_heading(formula, unit), key="total", opens=None), categories, items, formula)
    parts = unit_headings(formula) if len(formula.units) > 1 else categories
    return Grid(
        _total_heading(_("Total")),
        parts + outside_headings(filter(None, [layout.make_up])),
        items,
        formula,
        is_whole=True,
    )
