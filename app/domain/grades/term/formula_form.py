"""The form that sets the formula. It has a row for each unit and category, and some to spare."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, Field, RadioField, SelectChoice, SelectField
from wtforms.validators import Optional

from app.core.audit import audit_condition
from app.core.pages.fields import LineField, NumberField, at_most
from app.core.pages.languages import exact, plain
from app.core.pages.versions import EditForm
from app.domain.courses.members.access import course
from app.domain.grades.formula.syllabus import Category, CategoryContents, Formula, MakeUp, Rounding, Unit, formula_of
from grading.text import Text

MAX_ROWS = 12
STEPS = (0.01, 0.1, 0.25, 0.5, 1.0)
MARKS = ("pass_mark", "make_up_from", "make_up_pass_mark")
FORMULA_CHANGED = "formula-changed"


def _row_ids(present: Sequence[Unit | Category]) -> list[int]:
    """Return the ids of the present rows, followed by those of a few blank ones."""
    spare = min(max(2, 4 - len(present)), MAX_ROWS - len(present))
    ids = [row.id for row in present]
    return ids + list(range(max(ids) + 1, max(ids) + 1 + spare))


def what_a_category_takes() -> list[SelectChoice]:
    return [
        SelectChoice(CategoryContents.PLACED, _("Only the items that I choose")),
        SelectChoice(CategoryContents.PAUSES, _("The pauses")),
        SelectChoice(CategoryContents.CODE, _("The coding exercises")),
        SelectChoice(CategoryContents.EXAMS, _("The exams sat in Margem")),
        SelectChoice(CategoryContents.OUTSIDE, _("An exam or other work outside Margem")),
        SelectChoice(CategoryContents.REST, _("All that no other category has")),
    ]


class FormulaForm(EditForm):
    unit_ids: ClassVar[list[int]]
    category_ids: ClassVar[list[int]]
    lesson_ids: ClassVar[list[str]]
    stored: ClassVar[Formula]

    make_up = RadioField(
        _l("Make-up exam"),
        [Optional()],
        choices=[
            SelectChoice("none", _l("There is none")),
            SelectChoice(MakeUp.REPLACES, _l("It replaces the lowest unit, if it is higher")),
            SelectChoice(MakeUp.AVERAGED, _l("It is averaged with the result")),
        ],
    )
    step = SelectField(_l("Round to"), choices=lambda: [SelectChoice(str(step), exact(step)) for step in STEPS])
    rounding = SelectField(
        _l("Which way"),
        choices=[
            SelectChoice(Rounding.HALF_UP, _l("To the nearest; halves go up")),
            SelectChoice(Rounding.UP, _l("Always up")),
            SelectChoice(Rounding.DOWN, _l("Always down")),
        ],
    )
    rounds_units = BooleanField(
        _l("Round each unit too, before the total"), description=_l("As a registrar's sheet does.")
    )

    def _rows(self, kind: str, ids: list[int]) -> list[dict[str, Any]]:
        """Return the values of the unit or category rows that have a weight."""
        names = [name for name in (Unit if kind == "unit" else Category).model_fields if name != "id"]
        rows = ({"id": id_} | {name: self[f"{kind}-{id_}-{name}"].data for name in names} for id_ in ids)
        return [row for row in rows if row["weight"] is not None]

    def formula(self) -> Formula:
        categories = [
            Category.model_validate(row | {"drop": row["drop"] or 0})
            for row in self._rows("category", self.category_ids)
        ]
        marks = {name: points / course().scale for name in MARKS if (points := self[name].data) is not None}
        category_ids = {category.id for category in categories}
        return Formula(
            units=tuple(Unit(**row) for row in self._rows("unit", self.unit_ids)),
            categories=tuple(categories),
            lessons={lesson: int(unit) for lesson in self.lesson_ids if (unit := self[f"lesson-{lesson}"].data)},
            placed={key: id_ for key, id_ in self.stored.placed.items() if id_ in category_ids},
            make_up=None if self.make_up.data in ("none", "", None) else self.make_up.data,
            step=self.step.data,
            rounding=self.rounding.data,
            rounds_units=self.rounds_units.data,
            **marks,
        )

    def conflicts(self) -> Iterator[tuple[Field, str]]:
        formula = self.formula()
        if not formula.units:
            yield self[f"unit-{self.unit_ids[0]}-weight"], _("At least one needs a weight.")
        if all(category.is_bonus for category in formula.categories):
            yield self[f"category-{self.category_ids[0]}-weight"], _("At least one that is no bonus needs a weight.")
        for kind, ids in (("unit", self.unit_ids), ("category", self.category_ids)):
            for id_ in ids:
                if self[f"{kind}-{id_}-name"].data and self[f"{kind}-{id_}-weight"].data is None:
                    yield self[f"{kind}-{id_}-weight"], _("Give it a weight, or clear its name to remove it.")
        takers = Counter[CategoryContents](
            category.takes
            for category in formula.categories
            if category.takes not in (CategoryContents.OUTSIDE, CategoryContents.PLACED)
        )
        for category in formula.categories:
            if len(formula.categories) > 1 and not category.name:
                yield self[f"category-{category.id}-name"], _("Fill this in.")
            if takers[category.takes] > 1:
                yield self[f"category-{category.id}-takes"], _("Another category has these too.")
            if category.is_bonus and category.drop:
                yield self[f"category-{category.id}-drop"], _("Nothing is dropped from a bonus.")
        for lesson_id, unit_id in formula.lessons.items():
            if all(unit.id != unit_id for unit in formula.units):
                yield self[f"lesson-{lesson_id}"], _("That unit has no weight.")
        if formula.make_up and formula.pass_mark is None:
            yield self["pass_mark"], _("A make-up exam needs a pass mark.")
        if formula.make_up and formula.make_up_from > (formula.pass_mark or 0):
            yield self["make_up_from"], _("This cannot be above the pass mark.")


def _form_data(formula: Formula) -> dict[str, Any]:
    typed: dict[str, Any] = {f"lesson-{lesson_id}": str(unit_id) for lesson_id, unit_id in formula.lessons.items()}
    for kind, rows in (("unit", formula.units), ("category", formula.categories)):
        typed |= {f"{kind}-{row.id}-{name}": value or None for row in rows for name, value in row}
    marks = {name: getattr(formula, name) for name in MARKS}
    typed |= {
        name: round(share * course().scale, 6)
        for name, share in marks.items()
        if share is not None and (share or name != "make_up_from")
    }
    chosen = {"make_up": formula.make_up or "none", "step": str(formula.step), "rounding": formula.rounding}
    return typed | chosen | {"rounds_units": formula.rounds_units}


def formula_form(titles: Mapping[str, Text]) -> FormulaForm:
    """Build the course's form, with a choice of unit for each lesson in `titles`."""
    stored = formula_of(course())
    scale = course().scale
    unit_ids = _row_ids(stored.units)
    category_ids = _row_ids(stored.categories)
    fields: dict[str, Any] = {
        "pass_mark": NumberField(_("Pass mark"), 0, scale, optional=True, description=_("Blank: none is shown.")),
        "make_up_from": NumberField(
            _("Lowest result that may sit it"), 0, scale, optional=True, description=_("Blank: any.")
        ),
        "make_up_pass_mark": NumberField(
            _("Pass mark after it"), 0, scale, optional=True, description=_("Blank: the same.")
        ),
    }
    for kind, ids in (("unit", unit_ids), ("category", category_ids)):
        for id_ in ids:
            fields[f"{kind}-{id_}-name"] = LineField(_("Name"), [at_most(60)])
            fields[f"{kind}-{id_}-weight"] = NumberField(_("Weight"), 0.01, 1000, optional=True)
    for id_ in category_ids:
        fields[f"category-{id_}-takes"] = SelectField(
            _("What it holds"), choices=what_a_category_takes(), default=CategoryContents.PLACED
        )
        fields[f"category-{id_}-drop"] = NumberField(_("Drop the lowest"), 0, 100, whole=True, optional=True)
        fields[f"category-{id_}-is_bonus"] = BooleanField(_("Bonus"))
    names = {unit.id: unit.name for unit in stored.units}
    units = [
        SelectChoice(str(id_), names.get(id_) or _("Unit %(number)s", number=number))
        for number, id_ in enumerate(unit_ids, 1)
    ]
    for place, (lesson_id, title) in enumerate(titles.items()):
        as_before = SelectChoice("", _("As the lesson above") if place else _("The first unit"))
        fields[f"lesson-{lesson_id}"] = SelectField(plain(title), choices=[as_before, *units], default="")
    fields |= {"unit_ids": unit_ids, "category_ids": category_ids, "lesson_ids": list(titles), "stored": stored}
    form_class: type[FormulaForm] = type("CourseFormulaForm", (FormulaForm,), fields)
    return form_class(audit_condition(course().id, FORMULA_CHANGED), also=scale, data=_form_data(stored))
