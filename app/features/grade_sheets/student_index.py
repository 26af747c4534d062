"""Find a course's student by the ID or e-mail address in a cell."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from app.core.grouping import group_by
from app.domain.identity.models import User
from app.domain.sheets.student_rows import BadRow, parse_email, parse_student_id


def _normalised_id(student_id: str) -> str:
    """Return the ID without leading zeros and punctuation, which a spreadsheet or a typist drops or adds."""
    return re.sub(r"[\W_]", "", student_id.lower()).lstrip("0")


def _index_unique(students: Iterable[User], key: Callable[[User], str]) -> dict[str, User]:
    """Index the students by a key, leaving out those who share theirs."""
    return {name: group[0] for name, group in group_by(students, key).items() if name and len(group) == 1}


class StudentIndex:
    def __init__(self, students: Sequence[User]) -> None:
        self._ids = _index_unique(students, lambda student: (student.student_id or "").lower())
        self._normalised_ids = _index_unique(students, lambda student: _normalised_id(student.student_id or ""))
        self._emails = _index_unique(students, lambda student: (student.email or "").lower())

    def find(self, field: str, cell: str) -> User | None:
        """Return the student whose "email" or "student_id" is in the cell. Raises `BadRow` if it is malformed."""
        if field == "email":
            return self._emails.get(parse_email(cell.rpartition("<")[2]) or "")
        student_id = parse_student_id(cell) or ""
        return self._ids.get(student_id.lower()) or self._normalised_ids.get(_normalised_id(student_id))

    def knows(self, field: str, cell: str) -> bool:
        # A shorter number is more likely a grade, or the row's own.
        if len(cell) >= 4 and ("@" in cell) == (field == "email"):
            with suppress(BadRow):
                return self.find(field, cell) is not None
        return False
