"""The audit log's wording. Entries store only names and values, so each reader sees their own language."""

from datetime import datetime
from typing import Any

from flask_babel import _
from flask_babel import lazy_gettext as _l

from app.core.database import db
from app.core.pages.languages import exact, exact_percent, percent
from app.domain.courses.items.access import full_item_name
from app.domain.courses.items.models import ITEM_DATES, Item
from app.domain.courses.members.access import points, role_name, when
from app.domain.courses.setup.defaults import MODE_NAMES
from app.domain.grades.gradebook.changes import standing_name
from app.domain.grades.gradebook.confirmation import COLUMN_PREFIX, GRADES_CHANGED, ITEM_PREFIX

ACTIONS = {
    "course-changed": _l("Changed the course's settings"),
    "course-created": _l("Created the course"),
    "course-deleted": _l("Deleted an empty course"),
    "owner-changed": _l("Handed the course over"),
    "lesson-withdrawn": _l("Withdrew a lesson's item"),
    "round-closed": _l("Closed a live round"),
    "live-ended": _l("Ended the live session"),
    "draft-accepted": _l("Accepted a draft as the answer"),
    "answers-projected": _l("Chose answers to show"),
    "regrade-started": _l("Started a regrade"),
    "regrade-discarded": _l("Discarded a regrade"),
    "model-consulted": _l("Started or stopped the language model"),
    "defence-turned-on": _l("Turned on an exercise's defence"),
    "defence-turned-off": _l("Turned off an exercise's defence"),
    "team-changed": _l("Changed a student's team"),
    "teams-drawn": _l("Drew teams at random"),
    "exam-created": _l("Created an exam"),
    "exam-changed": _l("Changed an exam"),
    "exam-questions-changed": _l("Changed an exam's questions"),
    "exam-deleted": _l("Deleted an exam"),
    "exam-time-added": _l("Added time to an exam"),
    "exam-reopened": _l("Reopened a student's exam"),
    "code-compared": _l("Asked for a comparison of code"),
    "token-made": _l("Made a token that reads grades and submissions"),
    "accounts-merged": _l("Merged two accounts"),
    "invitation-withdrawn": _l("Withdrew an invitation"),
    "instructor-invited": _l("Invited an instructor"),
    "instructor-joined": _l("Became an instructor"),
    "administrator-changed": _l("Changed who administers Margem"),
    "lms-grades-resent": _l("Sent the grades to the LMS again"),
    "course-copied": _l("Copied the course"),
    "lesson-added": _l("Added a lesson"),
    "lesson-moved": _l("Moved to another version of a lesson"),
    "lesson-published": _l("Sent a lesson to be published"),
    "lesson-shared": _l("Shared a lesson"),
    "lesson-unshared": _l("Stopped sharing a lesson"),
    "lesson-deleted": _l("Deleted a lesson"),
    "rules-changed": _l("Changed the rules"),
    "round-opened": _l("Opened a live round"),
    "student-adjusted": _l("Made an exception for a student"),
    "key-corrected": _l("Corrected a key"),
    "regrade-applied": _l("Applied a regrade"),
    "grade-corrected": _l("A correction changed a grade"),
    GRADES_CHANGED: _l("Confirmed a change to a student's grades"),
    "queued-again": _l("Queued a submission again"),
    "answer-marked": _l("Marked an answer"),
    "suggestion-confirmed": _l("Confirmed a suggested mark in bulk"),
    "rubric-changed": _l("Changed a rubric"),
    "review-window-changed": _l("Changed the window for reviews"),
    "review-answered": _l("Answered a request for review"),
    "help-given": _l("Answered a request for help"),
    "comment-written": _l("Wrote a comment on code"),
    "comment-deleted": _l("Deleted a comment on code"),
    "note-sent": _l("Sent a note about a mistake"),
    "note-withdrawn": _l("Withdrew a note about a mistake"),
    "registrar-sheet-filled": _l("Filled the registrar's sheet"),
    "class-list-imported": _l("Imported a class list"),
    "links-downloaded": _l("Downloaded the students' one-time links"),
    "links-mailed": _l("Mailed the students their links"),
    "mail-sent-again": _l("Sent mail again"),
    "mail-discarded": _l("Discarded mail that had not gone"),
    "address-claimed": _l("Took an address back from an account that someone else made"),
    "password-link-issued": _l("Made a link to set a password"),
    "details-corrected": _l("Corrected a student's details"),
    "data-exported": _l("Exported a student's data"),
    "student-erased": _l("Erased a student's data"),
    "lms-registered": _l("Registered an LMS"),
    "lms-linked": _l("Linked a course of the LMS"),
    "lms-removed": _l("Disconnected the LMS"),
    "lms-activity-forgotten": _l("Stopped sending grades to an activity"),
    "lms-identity-connected": _l("Connected an account to the LMS"),
    "staff-role-changed": _l("Changed the role of someone on the staff"),
    "lms-identity-disconnected": _l("Disconnected an account from the LMS"),
    "section-changed": _l("Changed the sections"),
    "student-moved": _l("Changed a student's section"),
    "student-dropped": _l("Marked a student as having dropped the course"),
    "student-returned": _l("Brought a student back"),
    "formula-changed": _l("Changed the formula of the final grade"),
    "column-changed": _l("Changed a column of outside work"),
    "outside-scored": _l("Entered a score for outside work"),
    "term-closed": _l("Closed the term"),
    "term-reopened": _l("Reopened the term"),
    "removal-decided": _l("Decided on a removed item"),
    "access-revoked": _l("Ended an account's password, sessions and tokens"),
    "login-reassigned": _l("Gave a login to the student whom the class list names"),
    "staff-invited": _l("Invited someone to the staff"),
    "staff-joined": _l("Joined the staff"),
    "staff-removed": _l("Took someone off the staff"),
}

FIELDS = {
    "name": _l("Name"),
    "timezone": _l("Time zone"),
    "scale": _l("Top of the grade scale"),
    "join_code": _l("Course code"),
    "class_list_only": _l("Admit the class list only"),
    "draw_blocks": _l("Draw each true/false block for each student"),
    "participation_credit": _l("Full credit for answering"),
    "lesson": _l("Lesson"),
    "role": _l("Role"),
    "weight": _l("Weight"),
    "attempts": _l("Attempts"),
    "opens_at": _l("Opens"),
    "closes_at": _l("Deadline"),
    "late_until": _l("Accept late work until"),
    "late_days": _l("Accept late work for, in days"),
    "late_penalty": _l("Late penalty"),
    "late_ceiling": _l("Highest late penalty"),
    "hold_key": _l("Key held back"),
    "released_at": _l("Release at"),
    "live": _l("Live"),
    "version": _l("Version"),
    "team_members": _l("Students in the team"),
    "teams": _l("Teams"),
    "team_size": _l("Students in a team, at most"),
    "skip_search": _l("Do not search code for the faulty line"),
    "minutes": _l("Minutes to answer, once begun"),
    "defence": _l("Defence"),
    "live_round": _l("Round"),
    "counted_round": _l("Round that counts"),
    "extra_days": _l("Extension, in days"),
    "extra_attempts": _l("Extra attempts"),
    "extra_minutes": _l("Extra minutes"),
    "minutes_added": _l("Minutes to add"),
    "students": _l("Students"),
    "instructions": _l("Exam instructions"),
    "room_code": _l("Room code"),
    "published": _l("Published"),
    "pools": _l("Drawn / questions × points"),
    "updated": _l("Questions updated from their lessons"),
    "handed_in_at": _l("Handed in"),
    "excused": _l("Excused"),
    "override": _l("Override"),
    "statement": _l("Statement"),
    "key": _l("Key"),
    "score": _l("Score"),
    "criteria": _l("Criteria met"),
    "marked_share": _l("Share that staff mark"),
    "criterion": _l("Criterion"),
    "wording": _l("Wording"),
    "points": _l("Points"),
    "review_days": _l("Days to ask for a review"),
    "reply": _l("Reply"),
    "line": _l("Line"),
    "mistake": _l("Mistake"),
    "recipients": _l("Students who got it"),
    "cells": _l("Cells written"),
    "comment": _l("Comment"),
    "email": _l("E-mail"),
    "student_id": _l("Student ID"),
    "listed": _l("Students listed"),
    "added": _l("New students"),
    "account_erased": _l("Account deleted"),
    "reason": _l("Reason"),
    "section": _l("Section"),
    "dropped": _l("Dropped the course"),
    "ended": _l("Ended"),
    "keys_by_section": _l("Each section gets a key when its own time is up"),
    "units": _l("Units"),
    "categories": _l("Categories"),
    "lessons": _l("Each lesson's unit"),
    "placed": _l("Categories of single items"),
    "pass_mark": _l("Pass mark"),
    "make_up": _l("Make-up exam"),
    "make_up_from": _l("Lowest result that may sit it"),
    "make_up_pass_mark": _l("Pass mark after it"),
    "rounding": _l("Rounding"),
    "rounds_units": _l("Round each unit too, before the total"),
    "column": _l("Column"),
    "cell": _l("Score"),
    "maximum": _l("Marked out of"),
    "unit_id": _l("Unit"),
    "category_id": _l("Category"),
    "shown_at": _l("Shown to students"),
    "closed_at": _l("Closed"),
    "archived": _l("Archived"),
    "owner": _l("Owner"),
    "is_admin": _l("Administrator"),
    "messages": _l("Messages"),
    "valid_links": _l("Links that work"),
    "on_class_list": _l("On the class list"),
    "withdrawn": _l("Withdrawn"),
    "set_aside": _l("Set aside"),
    "outdated": _l("Judged by an earlier version"),
    "running": _l("Running"),
    "saved_at": _l("Draft saved"),
    "after_key": _l("Saved after the key came out"),
    "voting": _l("Taking answers"),
    "shown": _l("On the projector"),
    "file": _l("File"),
    "accounts": _l("Accounts"),
    "connected": _l("Connected"),
    "lms": _l("In the LMS"),
    "total": _l("Total"),
    "standing": _l("Standing"),
    "work": _l("Answers and submissions that stay in the account"),
    "practice": _l("Practice"),
    "key_at_once": _l("Key shown at once"),
    "lesson_mode": _l("How lessons are used"),
}

SCORES = {"override", "score", "pass_mark", "make_up_from", "make_up_pass_mark"}


def field_label(field: str) -> str:
    if field.startswith(ITEM_PREFIX):
        item = db.session.get(Item, int(field.removeprefix(ITEM_PREFIX)))
        return full_item_name(item) if item else _("A deleted item")
    if field.startswith(COLUMN_PREFIX):
        return field.removeprefix(COLUMN_PREFIX)
    return str(FIELDS.get(field, field))


def worded_value(value: Any, field: str) -> str:
    if field == "standing":
        return standing_name(value)
    if value is None or value in ("", []):
        return "–"
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if field in (*ITEM_DATES, "late_until", "shown_at", "closed_at", "saved_at", "handed_in_at"):
        return when(datetime.fromisoformat(value))
    if field == "cell" and value == "excused":
        return _("Excused")
    if field == "make_up":
        if value == "replaces":
            return _("It replaces the lowest unit, if it is higher")
        return _("It is averaged with the result")
    if field == "lesson_mode":
        return str(MODE_NAMES[value])
    if field == "role":
        return role_name(value)
    if field == "key":
        return {"true": _("True"), "false": _("False"), "void": _("Void")}.get(value, str(value))
    if field in SCORES or field.startswith((ITEM_PREFIX, COLUMN_PREFIX)):
        return f"{points(value)} ({percent(value)})"
    if isinstance(value, int | float):
        return exact_percent(value) if field in ("late_penalty", "late_ceiling", "marked_share") else exact(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
