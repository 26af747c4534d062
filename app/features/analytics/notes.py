"""Who gets a note about a mistake on the dashboard, and the form that sends it."""

from typing import Any

from flask import request
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext
from flask_babel import lazy_gettext as _l

from app.core.audit import audit_condition
from app.core.pages.fields import form_page
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import EditForm, is_saving
from app.domain.comments.forms import MessageField
from app.domain.comments.notes import SENT, WITHDRAWN, Audience, Work, cited_lines, notes_about, send_note
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import course, member
from app.domain.courses.rules.class_grades import grade_items
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.features.analytics.attempts import CommonMistake
from app.features.analytics.tallies import Misconception


def audience_of_mistake(found: CommonMistake) -> Audience:
    """Address each student on their latest code with the mistake, in an exercise where it is not mended if any."""
    work = {}
    for student_id, slips in found.slips.items():
        slip = max(slips, key=lambda slip: (not slip.mended, slip.submission_id))
        work[student_id] = Work(slip.item.id, slip.submission_id)
    return Audience(found.items[0].lesson_id, found.mistake.title, work)


def audience_of_misconception(found: Misconception) -> Audience:
    """Address only the students who have the key of every question that it is about, since a note gives them away."""
    items = list({tally.item.id: tally.item for tally in found.parts}.values())
    grades = grade_items(course(), items, found.missed.keys())
    work = {
        student_id: Work(found.missed[student_id][0].item.id)
        for student_id, by_item in grades.items()
        if all(grade.key_is_visible for grade in by_item.values())
    }
    return Audience(items[0].lesson_id, found.title, work, items)


class NoteForm(EditForm):
    """It is stale if a colleague has sent or withdrawn a note about the mistake, or if its audience has changed."""

    text = MessageField(_l("Note"), rows=4)

    def __init__(self, audience: Audience) -> None:
        self.sent = notes_about(course(), audience)
        notes = [(note.id, bool(note.withdrawn_at)) for note, _student_ids in self.sent]
        super().__init__(audit_condition(course().id, SENT, WITHDRAWN), also=[notes, sorted(audience.work)])


def page_with_note(template: str, audience: Audience, context: dict[str, Any]) -> ResponseReturnValue:
    """Show a mistake's page, or send the note that was written on it."""
    lines = {}
    if is_saving():
        lines = cited_lines(audience)
        lock_course(course())
        declare_edited_cells([])
    form = NoteForm(audience)
    if not form.validate_on_submit():
        return form_page(template, form, audience=audience, **context)
    count = len(send_note(member(), audience, form.text.data, lines))
    sent = ngettext("The note was sent to %(num)d student.", "The note was sent to %(num)d students.", count)
    return commit_and_redirect(
        sent if count else _("Everyone who can get this note has it already."), request.full_path
    )
