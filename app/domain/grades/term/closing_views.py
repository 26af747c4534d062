"""The pages that close a term, once nothing keeps its grades provisional, and reopen it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from flask import Blueprint, abort, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from flask_babel import lazy_gettext as _l

from app.core.audit import audit_condition, record, set_and_diff
from app.core.database import utcnow
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, LineField, at_most, page_status, required
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import Version
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.changing import notify_phones, put_on_projector
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.grades.term.obstacles import Obstacle, obstacles_to_closing

bp = Blueprint("closing", __name__, url_prefix=f"{COURSE}/closing")

CAUSES = ("rules-changed", "student-adjusted", "answer-marked", "outside-scored", "formula-changed", "term-closed")


class ReopeningForm(Form):
    reason = LineField(
        _l("Reason"), [required(), at_most(500)], description=_l("For the audit log. Students do not see it.")
    )


@dataclass
class Checklist:
    book: dict[int, Transcript] = field(default_factory=lambda: gradebook(course()))

    @cached_property
    def obstacles(self) -> dict[str, Obstacle]:
        return {obstacle.name: obstacle for obstacle in obstacles_to_closing(course(), self.book)}

    def version_of(self, name: str | None) -> Version:
        """Return the version of the named obstacle or, given None, of the totals that closing would freeze."""
        if name:
            state = getattr(self.obstacles.get(name), "state", None)
        else:
            totals = sorted((student, transcript.total or 0) for student, transcript in self.book.items())
            state = (totals, list(self.obstacles))
        return Version({name or "totals": state}, audit_condition(course().id, *CAUSES))

    def page(self, form: Form | None = None, stale: Version | None = None) -> tuple[str, int]:
        settled = [transcript for transcript in self.book.values() if not transcript.provisional]
        html = render_template(
            "term/closing.html",
            checklist=self,
            form=form or ReopeningForm(formdata=None),
            stale=stale,
            standings=Counter(transcript.final.standing for transcript in settled if transcript.final),
            provisional=len(self.book) - len(settled),
        )
        return html, page_status(is_stale=stale, is_invalid=form)


@bp.get("")
@allow(Access.INSTRUCTOR)
def checklist() -> ResponseReturnValue:
    return Checklist().page()


@bp.post("/<name>/<remedy>")
@allow(Access.INSTRUCTOR)
def settle(name: str, remedy: str) -> ResponseReturnValue:
    lock_course(course(), with_items=True)
    checklist = Checklist()
    if name not in checklist.obstacles:
        return commit_and_flash_outcome(False, "", url_for(".checklist"))
    if (version := checklist.version_of(name)).is_stale:
        return checklist.page(stale=version)
    chosen = checklist.obstacles[name].remedies.get(remedy) or abort(404)
    chosen.apply(member())
    return commit_and_redirect(_("Settled."), url_for(".checklist"))


@bp.post("")
@allow(Access.INSTRUCTOR)
def close() -> ResponseReturnValue:
    lock_course(course(), with_items=True)
    checklist = Checklist()
    if (version := checklist.version_of(None)).is_stale:
        return checklist.page(stale=version)
    if checklist.obstacles:
        raise Refusal(_("Some grades are still provisional. Settle them first."))
    record(member(), "term-closed", set_and_diff(course(), {"closed_at": course().closed_at or utcnow()}))
    put_on_projector(course(), None, None)
    return commit_and_redirect(_("The term is closed."), url_for(".checklist"))


@bp.post("/reopening")
@allow(Access.INSTRUCTOR, when_closed=True)
def reopen() -> ResponseReturnValue:
    if not (form := ReopeningForm()).validate():
        return Checklist().page(form)
    lock_course(course())
    if changes := set_and_diff(course(), {"closed_at": None}):
        record(member(), "term-reopened", changes, reason=form.reason.data)
        notify_phones(course())
    return commit_and_flash_outcome(changes, _("The term is open again."), url_for(".checklist"))
