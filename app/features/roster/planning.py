"""Compare a class list with the course: what an import would do to whom. Nothing is written here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import permutations

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db
from app.core.grouping import group_by
from app.domain.courses.members.details import may_change_owner, replaced_logins
from app.domain.courses.members.directory import ACTIVATED, directory
from app.domain.courses.members.enrolment import controlled_by, folded
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.members.sections import find_section
from app.domain.identity.models import User
from app.domain.sheets.student_rows import ListedStudent
from app.features.roster.reading import LineProblem


class RowOutcome(StrEnum):
    NEW = "new"
    RETURNING = "returning"  # from another of the instructor's courses
    INVITED = "invited"  # the account belongs elsewhere, so its owner must accept
    CHANGED = "changed"
    SHARED = "shared"  # the list differs, but the account is also used elsewhere
    UNCHANGED = "unchanged"
    STAFF = "staff"
    DOUBTFUL = "doubtful"  # the instructor must say whether it is the same person


@dataclass
class PlannedRow:
    """What the import would do with one listed student."""

    row: ListedStudent
    outcome: RowOutcome
    user: User | None = None  # for INVITED, a page must show nothing of it
    controlled: bool = False  # the instructor may change the account
    # What the list says differently. It is applied only to an account that the instructor controls.
    differences: dict[str, str] = field(default_factory=dict)
    member: Membership | None = None
    section: str | None = None  # that the list puts them in, where it is not theirs already
    activated: bool = False  # someone can sign in to the account
    unproven: bool = False  # nothing shows that whoever uses the account is this student
    held_elsewhere: bool = False  # one of the row's logins stays with an account that the instructor cannot change

    @property
    def ends_access(self) -> bool:
        """Whether matching the row to the account shuts out whoever uses it now."""
        if self.user is None or not (self.controlled and self.activated):
            return False
        return self.unproven or may_change_owner(self.user, self.differences)

    @property
    def can_keep_access(self) -> bool:
        """Whether the instructor may let the password stand. Never if the list replaces a login that was self-typed."""
        if self.user is None or not self.ends_access:
            return False
        replaced = replaced_logins(self.user, self.differences)
        return not self.unproven or not replaced or (replaced == {"student_id"} and not self.user.student_id)

    @property
    def drops_address(self) -> bool:
        """Whether the account loses an address that the list does not confirm, which could reset its password."""
        return bool(self.controlled and self.unproven and self.user and self.user.email and not self.row.email)

    @property
    def comes_back(self) -> bool:
        return bool(self.member and self.member.dropped_at)

    @property
    def shared_logins(self) -> list[str]:
        """The fields by which the row and the account match."""
        logins = ((name, self.row.details[name], getattr(self.user, name)) for name in ("email", "student_id"))
        return [name for name, listed, held in logins if listed and held and listed.lower() == held.lower()]

    @property
    def can_separate(self) -> bool:
        """Whether the row can get an account of its own, with at least one login."""
        return not self.leaves_address or bool(self.row.student_id)

    @property
    def leaves_address(self) -> bool:
        """Whether the address stays with the old account if the row gets a new one. A typed ID always moves."""
        return not self.controlled and "email" in self.shared_logins


@dataclass
class ImportPlan:
    steps: list[PlannedRow]
    problems: list[LineProblem]
    missing: list[Membership]
    new_sections: list[str]

    def having(self, *outcomes: str) -> list[PlannedRow]:
        return [step for step in self.steps if step.outcome in outcomes]

    @property
    def summary(self) -> list[object]:
        """The plan as data for a `Version`. It differs whenever applying the plan would do something else."""
        steps = [
            {
                "row": step.row,
                "outcome": step.outcome,
                "account": step.user and [step.user.id, step.user.email, step.user.student_id],
                "controlled": step.controlled,
                "differences": step.differences,
                "section": step.section,
                "comes_back": step.comes_back,
                "ends_access": step.ends_access,
            }
            for step in self.steps
        ]
        return [steps, [member.user_id for member in self.missing]]


class _AccountIndex:
    """Every account that the list or the course touches, fetched in a fixed number of queries."""

    def __init__(self, by: Membership, rows: Sequence[ListedStudent]) -> None:
        self.members = {entry.user.id: entry.member for entry in directory(by.course)}
        emails = [row.email for row in rows if row.email]
        ids = [row.student_id.lower() for row in rows if row.student_id]
        in_course = User.id.in_(sa.select(Membership.user_id).filter_by(course_id=by.course_id))
        query = sa.select(User, controlled_by(by.user_id), ACTIVATED)
        found = db.session.execute(query.where(in_course | User.email.in_(emails) | User.student_id_key.in_(ids))).all()
        users = [user for user, _controlled, _activated in found]
        self.controlled = {user.id for user, controlled, _activated in found if controlled}
        self.activated = {user.id for user, _controlled, activated in found if activated}
        self.by_email = {user.email: user for user in users if user.email}
        self.by_id = {user.student_id_key: user for user in users if user.student_id_key}
        self.students = [user for user in users if user.id in self.members and not self.members[user.id].is_staff]
        self.by_number = group_by(self.students, lambda user: (user.student_id_key or "").lstrip("0"))
        self.listed_ids = set(ids)

    def visible(self, user: User) -> bool:
        return user.id in self.members or user.id in self.controlled

    def is_listed(self, user: User) -> bool:
        return user.id in self.members and self.members[user.id].on_class_list

    def is_unconfirmed(self, user: User) -> bool:
        """Whether it is a self-made account about which the instructor has something to decide."""
        member = self.members.get(user.id)
        if not user.self_registered or not self.visible(user) or (member and member.is_staff):
            return False
        return user.id in self.controlled or not self.is_listed(user)

    def listed_account(self, users: list[User]) -> User | None:
        """Of a row's two accounts, return the listed one, if the other is self-made and not the instructor's."""
        for user, other in permutations(users, 2):
            is_out_of_reach = other.self_registered and other.id not in self.controlled
            if self.is_listed(user) and not user.self_registered and is_out_of_reach:
                return user
        return None

    def matching(self, row: ListedStudent) -> list[User]:
        """Return the accounts that have the row's e-mail address or student ID: none, one or two."""
        key = (row.student_id or "").lower()
        by_id = self.by_id.get(key)
        if by_id is None and key.isdecimal():  # spreadsheets drop leading zeros
            alike = self.by_number.get(key.lstrip("0"), [])
            unclaimed = (user for user in alike if user.student_id_key not in self.listed_ids)
            by_id = next((user for user in unclaimed if folded(user.name) == folded(row.name)), None)
        return list(dict.fromkeys(filter(None, (self.by_email.get(row.email or ""), by_id))))


def plan_import(by: Membership, rows: Sequence[ListedStudent]) -> ImportPlan:
    accounts = _AccountIndex(by, rows)
    steps = []
    problems = []
    line_by_user: dict[int, int] = {}
    for row in rows:
        users = accounts.matching(row)
        listed_account = accounts.listed_account(users)
        user = listed_account or next(iter(users), None)
        if len(users) > 1 and not listed_account and any(map(accounts.visible, users)):
            problems.append(LineProblem(row.line, _two_accounts_message(users, accounts)))
        # A self-made account can have one student's address and another's ID. Then both rows are asked about.
        elif user and user.id in line_by_user and not accounts.is_unconfirmed(user):
            problems.append(LineProblem(row.line, _same_account_message(line_by_user[user.id], user, accounts)))
        elif user:
            line_by_user[user.id] = row.line
            steps.append(_step_for(row, user, accounts, held_elsewhere=listed_account is not None))
        else:
            steps.append(PlannedRow(row, RowOutcome.NEW))
    unmatched = [user for user in accounts.students if user.id not in line_by_user]
    _flag_namesakes(steps, unmatched, accounts)
    mentioned = {step.user.id for step in steps if step.user}
    missing = [
        member
        for member in accounts.members.values()
        if not (member.is_staff or member.dropped_at) and member.user_id not in mentioned
    ]
    for step in steps:
        if step.user:
            step.member = accounts.members.get(step.user.id)
            step.activated = step.user.id in accounts.activated
    return ImportPlan(steps, problems, missing, _assign_sections(steps, by.course))


def _assign_sections(steps: list[PlannedRow], course: Course) -> list[str]:
    """Set each step's section, and return the sections to create.

    A single section for the whole list is ignored in a course that has none.
    """
    students = [step for step in steps if step.outcome is not RowOutcome.STAFF]
    names = {folded(step.row.section or ""): step.row.section for step in reversed(students)}
    if len(names) < 2 and not course.sections:
        return []
    for step in students:
        wanted = folded(step.row.section or "")
        present = step.member.section if step.member else None
        if wanted and not (present and folded(present.name) == wanted):
            step.section = names[wanted]
        if step.outcome is RowOutcome.UNCHANGED and step.section:
            step.outcome = RowOutcome.CHANGED
    return sorted(name for name in names.values() if name and not find_section(course, name))


def _two_accounts_message(users: list[User], accounts: _AccountIndex) -> str:
    first, second = (user.name if accounts.visible(user) else _("someone outside your courses") for user in users)
    return _(
        "The e-mail address belongs to %(first)s and the student ID to %(second)s. Correct this line, or under "
        "People merge the two accounts or correct the one that is wrong.",
        first=first,
        second=second,
    )


def _same_account_message(earlier_line: int, user: User, accounts: _AccountIndex) -> str:
    message = _("It leads to the same account as line %(line)d.", line=earlier_line)
    if user.id not in accounts.controlled:
        message += " " + _("An administrator of Margem can correct that account.")
    return message


def _differences(row: ListedStudent, user: User) -> dict[str, str]:
    """Return the details that the list would change. A blank cell, or an ID that only lost its zeros, changes none."""
    differences = {name: value for name, value in row.stated.items() if value and value != getattr(user, name)}
    if row.student_id and row.student_id.rjust(len(user.student_id or ""), "0") == user.student_id:
        differences.pop("student_id", None)
    return differences


def _names_someone_else(row: ListedStudent, user: User) -> bool:
    """Whether the row has neither the account's address nor its first name."""
    has_address = row.email is not None and row.email == user.email
    return bool(row.listed_name) and not has_address and folded(row.name).split()[:1] != folded(user.name).split()[:1]


def _step_for(row: ListedStudent, user: User, accounts: _AccountIndex, *, held_elsewhere: bool) -> PlannedRow:
    member = accounts.members.get(user.id)
    controlled = user.id in accounts.controlled
    if not accounts.visible(user):
        return PlannedRow(row, RowOutcome.INVITED, user)
    if member and member.is_staff:
        return PlannedRow(row, RowOutcome.STAFF, user)
    differences = _differences(row, user)
    if held_elsewhere:
        differences.pop("email", None)
        differences.pop("student_id", None)
    # A list of addresses confirms no ID, so one that a student typed can later meet the row of its real owner.
    is_suspect = controlled and user.id in accounts.activated and _names_someone_else(row, user)
    unproven = is_suspect or accounts.is_unconfirmed(user)
    if unproven:
        outcome = RowOutcome.DOUBTFUL
    elif member is None:
        outcome = RowOutcome.RETURNING
    elif differences:
        outcome = RowOutcome.CHANGED if controlled else RowOutcome.SHARED
    elif member.dropped_at:
        outcome = RowOutcome.CHANGED
    else:
        outcome = RowOutcome.SHARED if held_elsewhere else RowOutcome.UNCHANGED
    return PlannedRow(row, outcome, user, controlled, differences, unproven=unproven, held_elsewhere=held_elsewhere)


def _flag_namesakes(steps: list[PlannedRow], unmatched: list[User], accounts: _AccountIndex) -> None:
    """Mark a new row as doubtful if an unmatched student has its name.

    One list may know a student by ID and another by e-mail, which would give them two rows of grades.
    """
    by_name = group_by(unmatched, lambda user: folded(user.name))
    for step in steps:
        namesakes = by_name.get(folded(step.row.name), []) if step.outcome is RowOutcome.NEW else []
        for user in namesakes:
            told_apart = step.row.student_id and user.student_id  # an address can change
            if not told_apart or accounts.is_unconfirmed(user):
                step.outcome = RowOutcome.DOUBTFUL
                step.user = user
                step.controlled = user.id in accounts.controlled
                step.differences = _differences(step.row, user)
                # Whoever came in by a university account has proved their address, and may have chosen their name.
                step.unproven = accounts.is_unconfirmed(user) or not accounts.is_listed(user)
                namesakes.remove(user)
                break
