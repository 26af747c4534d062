"""What the previews of filling a sheet and of importing scores share: the matched students, a version and a page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from flask import render_template, request
from flask_babel import _

from app.core.audit import audit_condition
from app.core.database import db
from app.core.pages.fields import page_status
from app.core.pages.versions import Version
from app.domain.courses.members.access import course
from app.domain.courses.members.enrolment import folded
from app.domain.courses.members.models import Membership, Role, Section
from app.domain.sheets.layout import SheetLayout
from app.domain.sheets.preview_fields import Select
from app.features.grade_sheets.matching import SheetMatches, match_students
from app.features.grade_sheets.student_index import StudentIndex
from app.features.grade_sheets.uploaded_sheet import UploadedSheet


class CourseStudents:
    """The course's students, with those who have dropped it: a sheet may still list them."""

    def __init__(self) -> None:
        query = sa.select(Membership).filter_by(course_id=course().id, role=Role.STUDENT)
        members = db.session.scalars(query.options(sa.orm.joinedload(Membership.user)))
        self.members = {member.user_id: member for member in members}
        self.students = sorted(
            (member.user for member in self.members.values()), key=lambda user: (folded(user.name), user.id)
        )
        self.index = StudentIndex(self.students)

    def matched(self, layout: SheetLayout, section: Section | None) -> SheetMatches:
        left_out = {}
        for user_id, member in self.members.items():
            if member.dropped_at:
                left_out[user_id] = _("Has dropped the course.")
            elif section and member.section_id != section.id:
                left_out[user_id] = _("Not in this section.")
        return match_students(layout, self.students, left_out)

    def section_for(self, sheet: UploadedSheet) -> Section | None:
        """Return the section that was chosen or, at first, the one that all of the sheet's students are in."""
        sections = {str(section.id): section for section in course().sections}
        if not (sheet.is_guess and sections):
            return sections.get(request.form.get("section", ""))
        found = {self.members[match.student.id].section_id for match in self.matched(sheet.layout, None).matches}
        return sections.get(str(found.pop())) if len(found) == 1 else None


@dataclass
class Preview:
    sheet: UploadedSheet
    labels: Mapping[str, str]  # of what the sheet's columns may be chosen for, by key
    columns: Mapping[str, int]
    section: Section | None
    matching: SheetMatches
    problem: str | None

    @classmethod
    def of(
        cls, students: CourseStudents, sheet: UploadedSheet, labels: Mapping[str, str], columns: Mapping[str, int]
    ) -> "Preview":
        section = students.section_for(sheet)
        problem = sheet.problem(columns)
        matching = SheetMatches() if problem else students.matched(sheet.layout, section)
        return cls(sheet, labels, columns, section, matching, problem)

    @property
    def column_selects(self) -> list[Select]:
        return self.sheet.selects_for(self.labels, self.columns)

    @property
    def section_select(self) -> Select | None:
        options = {"": _("All sections")} | {str(section.id): section.name for section in course().sections}
        chosen = str(self.section.id) if self.section else ""
        return Select("section", _("Section"), options, chosen) if course().sections else None

    def version(self, options: Any, outcome: Any, *causes: str) -> Version:
        """Return the version of the choices and their outcome, so that only what was previewed is done."""
        selects = filter(None, (*self.sheet.selects, *self.column_selects, self.section_select))
        chosen = [select.chosen for select in selects]
        return Version({"choices": [chosen, options], "outcome": outcome}, audit_condition(course().id, *causes))

    def page(
        self, template: str, version: Version, *, was_confirmed: bool, has_errors: bool = False, **context: Any
    ) -> tuple[str, int]:
        """Render the preview. `was_confirmed` means that the user asked to carry it out, and that was refused."""
        is_refused = was_confirmed and version.is_stale
        has_other_choices = "choices" in version.submitted and version.has_changed("choices")
        page = render_template(
            template,
            preview=self,
            version=version,
            is_refused=is_refused,
            has_other_choices=has_other_choices,
            **context,
        )
        return page, page_status(is_stale=is_refused, is_invalid=was_confirmed or has_errors)
