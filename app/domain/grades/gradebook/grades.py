"""One student's grade in a column of work done outside Margem."""

from dataclasses import dataclass, replace
from typing import Self

from app.domain.courses.items.models import Item
from app.domain.courses.rules.grades import SETTLED, Grade, Status
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.formula.outside import EXCUSED, Cell


@dataclass(frozen=True)
class OutsideGrade:
    """A student's cell in a column of work done outside Margem."""

    column: OutsideColumn
    status: Status
    points: float | None = None  # out of the column's maximum

    @classmethod
    def of(cls, column: OutsideColumn, cell: Cell) -> Self:
        if cell is None or cell == EXCUSED:
            return cls(column, Status.EXCUSED if cell else Status.PENDING)
        return cls(column, Status.GRADED, cell)

    @property
    def score(self) -> float | None:
        return None if self.points is None else self.points / self.column.maximum

    @property
    def is_settled(self) -> bool:
        return self.status in SETTLED

    @property
    def is_hidden(self) -> bool:
        return not self.column.shown_at and self.status in (Status.GRADED, Status.WITHHELD)

    def as_student_sees_it(self) -> Self:
        return replace(self, status=Status.WITHHELD, points=None) if self.is_hidden else self


def subject_of(grade: Grade | OutsideGrade) -> Item | OutsideColumn:
    return grade.column if isinstance(grade, OutsideGrade) else grade.rules.item
