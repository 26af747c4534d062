"""The formula as an instructor sets it: units, in each of which the same categories have the same weights."""

import math
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache

from pydantic import BaseModel, Field

from app.domain.courses.items.kinds import ItemGroup
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course


class CategoryContents(StrEnum):
    """What a category holds, besides the items that are placed in it one by one."""

    PAUSES = "pauses"
    CODE = "code"
    EXAMS = "exams"
    OUTSIDE = "outside"
    REST = "rest"  # whatever no other category takes
    PLACED = "placed"


class MakeUp(StrEnum):
    REPLACES = "replaces"  # the lowest unit, if it is higher
    AVERAGED = "averaged"  # with the result


class Rounding(StrEnum):
    HALF_UP = "half-up"
    UP = "up"
    DOWN = "down"


class Unit(BaseModel, frozen=True):
    id: int
    name: str = ""
    weight: float = 1


class Category(BaseModel, frozen=True):
    id: int
    name: str = ""
    weight: float = 100
    takes: CategoryContents = CategoryContents.REST
    drop: int = 0  # the lowest, in each unit
    is_bonus: bool = False  # then it adds up to `weight` percent of the scale to its unit


def place_key(item: Item) -> str:
    """Return the item's key in `Formula.placed`. It is the same in a copy of the course."""
    return "/".join((item.lesson_id, item.kind, item.slug, item.question_id))


class Formula(BaseModel, frozen=True):
    """How a course's final grade is calculated. The defaults give the weighted mean. Marks are shares of the scale."""

    units: tuple[Unit, ...] = (Unit(id=1),)
    categories: tuple[Category, ...] = (Category(id=1),)
    lessons: dict[str, int] = Field(default_factory=dict)  # each one's unit
    placed: dict[str, int] = Field(default_factory=dict)  # an item's category, by `place_key`
    pass_mark: float | None = None
    make_up: MakeUp | None = None
    make_up_from: float = 0  # below this result, a student has failed outright
    make_up_pass_mark: float | None = None  # where it differs after a make-up
    step: float = 0.01
    rounding: Rounding = Rounding.HALF_UP
    rounds_units: bool = False

    def rounded(self, points: float) -> float:
        steps = round(points / self.step, 7)  # as on paper, whichever side of the edge the binary number fell
        ways = {
            Rounding.HALF_UP: math.floor(steps + 0.5),
            Rounding.UP: math.ceil(steps),
            Rounding.DOWN: math.floor(steps),
        }
        return round(ways[self.rounding] * self.step, 2)

    def units_of(self, lesson_ids: Iterable[str]) -> dict[str, int]:
        """Return each lesson's unit id. A lesson with no unit of its own is in that of the lesson before it."""
        known = {unit.id for unit in self.units}
        unit_id = self.units[0].id
        units = {}
        for lesson_id in lesson_ids:
            if self.lessons.get(lesson_id) in known:
                unit_id = self.lessons[lesson_id]
            units[lesson_id] = unit_id
        return units

    def usual_category(self, group: ItemGroup) -> Category | None:
        """Return the category that takes this group of items, or else the one that takes the rest."""
        by_takes = {category.takes: category for category in reversed(self.categories)}
        return by_takes.get(CategoryContents(group)) or by_takes.get(CategoryContents.REST)

    def placed_category(self, item: Item) -> Category | None:
        """Return the category in which staff placed this item by hand, if any."""
        wanted = self.placed.get(place_key(item)) if self.placed else None
        return next((category for category in self.categories if category.id == wanted), None)


_parse_formula = lru_cache(maxsize=256)(Formula.model_validate_json)


def formula_of(course: Course) -> Formula:
    return _parse_formula(course.formula) if course.formula else Formula()
