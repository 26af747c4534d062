"""One student's grades, and the total that they make."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from app.core.pages.languages import round_half_up
from app.domain.courses.items.models import Item
from app.domain.courses.rules.grades import Grade, Status
from app.domain.grades.formula.calculation import FinalGrade, FormulaLayout, PassStatus, Scores, final_grade, needed_on
from app.domain.grades.gradebook.grades import OutsideGrade

TO_COME = (Status.UPCOMING, Status.OPEN, Status.PENDING, Status.WITHHELD)


class Need(NamedTuple):
    """The grade that a student needs in order to pass, on the course's scale. None if no grade is enough."""

    is_make_up: bool  # or else on all that is still to come
    points: float | None


@dataclass(frozen=True)
class Transcript:
    grades: dict[int, Grade]  # by item id
    scale: float
    # These two are for the whole of a course that has a formula. Otherwise the total is the weighted mean.
    outside: dict[int, OutsideGrade] = field(default_factory=dict)  # by column id
    layout: FormulaLayout | None = None

    def points(self, item_id: int) -> float | None:
        """The item's score on the course's scale."""
        score = self.grades[item_id].score
        return None if score is None else round_half_up(self.scale * score, 2)

    def over(self, items: Iterable[Item]) -> Self:
        """Return a transcript of these items alone, whose total is their weighted mean."""
        return type(self)({item.id: self.grades[item.id] for item in items}, self.scale)

    @cached_property
    def by_key(self) -> dict[int, Grade | OutsideGrade]:
        """All the grades, keyed as `Scores` are: by item id, or by minus the column's id."""
        return {**self.grades, **{-column_id: grade for column_id, grade in self.outside.items()}}

    @cached_property
    def scores(self) -> Scores:
        return {key: grade.score for key, grade in self.by_key.items()}

    @cached_property
    def counted(self) -> Sequence[Grade | OutsideGrade]:
        if self.layout is None:
            return [grade for grade in self.grades.values() if grade.rules.weight]
        return [self.by_key[key] for key in self.layout.counted]

    @property
    def make_up(self) -> OutsideGrade | None:
        return self.outside[self.layout.make_up.id] if self.layout and self.layout.make_up else None

    @cached_property
    def final(self) -> FinalGrade | None:
        """The units, the make-up and the standing, where there is a formula."""
        if self.layout is None:
            return None
        final = final_grade(self.layout, {} if self._has_only_misses_to_show else self.scores)
        did_not_sit = final.standing is PassStatus.MAKE_UP and self.make_up and self.make_up.is_settled
        return final._replace(standing=PassStatus.FAILED) if did_not_sit else final

    @cached_property
    def total(self) -> float | None:
        """On the course's scale, from what has a score."""
        if self.final:
            return self.final.total
        earned = possible = 0.0
        for grade in self.grades.values():
            if grade.score is not None:
                earned += grade.rules.weight * grade.score
                possible += grade.rules.weight
        if not possible or self._has_only_misses_to_show:
            return None
        return round_half_up(self.scale * earned / possible, 2)

    @property
    def _has_only_misses_to_show(self) -> bool:
        """Whether the only visible scores are zeros for missed work, while others are withheld."""
        if any(grade.status is Status.GRADED for grade in self.counted):
            return False
        return any(grade.status is Status.WITHHELD for grade in self.counted)

    @cached_property
    def hidden(self) -> int:
        """How many scores that count are kept from the student, and so out of the total that they see."""
        return sum([grade.is_hidden for grade in self.counted]) + bool(self.make_up and self.make_up.is_hidden)

    @cached_property
    def is_complete(self) -> bool:
        """Whether every grade that counts is settled. A make-up exam may still be to come."""
        return all(grade.is_settled for grade in self.counted) and not (self.layout and self.layout.empty_units)

    @property
    def pass_status(self) -> PassStatus | None:
        """The status by the pass mark, once the transcript is complete."""
        return self.final.standing if self.final and self.is_complete else None

    @property
    def awaits_make_up(self) -> bool:
        is_withheld = self.make_up and self.make_up.status is Status.WITHHELD
        return self.is_complete and bool(is_withheld or (self.final and self.final.standing is PassStatus.MAKE_UP))

    @property
    def provisional(self) -> bool:
        return not self.is_complete or self.awaits_make_up

    @property
    def need(self) -> Need | None:
        """What the student needs in order to pass, while there is a pass mark and work still to come."""
        layout = self.layout
        if layout is None or layout.formula.pass_mark is None or not self.provisional:
            return None
        if layout.make_up and self.is_complete:
            return Need(True, needed_on([-layout.make_up.id], layout, self.scores))
        grades = {key: self.by_key[key] for key in layout.keys_of(bonus=False)}
        missed = {key: 0.0 for key, grade in grades.items() if grade.status is Status.MISSING}  # shown or not
        to_come = [key for key, grade in grades.items() if grade.status in TO_COME]
        return Need(False, needed_on(to_come, layout, {**self.scores, **missed}))

    def as_student_sees_it(self) -> Self:
        """Return a copy without the scores that would give a key away or have not been shown yet."""
        return replace(
            self,
            grades={
                key: grade.as_student_sees_it() if grade.is_hidden else grade for key, grade in self.grades.items()
            },
            outside={key: grade.as_student_sees_it() for key, grade in self.outside.items()},
        )
