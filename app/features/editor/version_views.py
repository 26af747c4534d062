"""Move a course to another version of a lesson."""

from collections.abc import Iterable

from flask import Blueprint, abort, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.audit import audit_condition, record
from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page
from app.core.pages.languages import plain
from app.core.pages.responses import commit_and_flash_outcome
from app.core.pages.versions import EditForm, is_saving
from app.core.refusal import Refusal
from app.domain.content.bundles import required_lesson
from app.domain.content.models import Bundle, LessonAuthor
from app.domain.content.trials import PracticeQuestion
from app.domain.courses.items.listing import lock_course
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.setup.lessons import move_to_bundle
from app.domain.grades.corrections import effects
from app.domain.grades.corrections.version_choices import Regrading, regrading_for
from app.domain.identity.sessions import me
from app.features.editor.drafts import lesson_or_404
from app.features.editor.publishing import bundles_of
from app.features.editor.versions import ItemChange, differences, items_using, other_texts_differ, students_with_work

bp = Blueprint("versions", __name__, url_prefix=COURSE)


@bp.app_template_global()
def pinned_and_newest(item: Item) -> tuple[Bundle, Bundle | None]:
    """Return the item's bundle and, if the user is an author of its lesson, the newest bundle."""
    pinned = db.session.get_one(Bundle, item.bundle)
    is_author = db.session.get(LessonAuthor, (pinned.lesson_id, me().id)) is not None
    return pinned, bundles_of(pinned.lesson_id)[0] if is_author else None


def _move_form(items: list[Item], changes: list[ItemChange], regradings: Iterable[Regrading]) -> EditForm:
    fields = {name: field for regrading in regradings for name, field in regrading.fields().items()}
    shown = {
        "pinned": items[0].bundle,
        "effects": [(bool(change.answered), change.weight) for change in changes],
        "corrections": [change.item.corrections for change in changes if change.item],
    }
    causes = audit_condition(course().id, "lesson-moved", "key-corrected", "rubric-changed")
    form: EditForm = type("MoveForm", (EditForm,), fields)(causes, also=shown)
    return form


def _move(items: list[Item], bundle: Bundle, regradings: Iterable[Regrading], form: EditForm) -> int:
    """Move the items to the bundle and regrade them. Return how many scores changed."""
    if any(run and run.voting for item in items for run in (item.live_session, *item.by_section.values())):
        raise Refusal(_("One of this lesson's pauses is being voted on. Close the vote first."))

    def move_and_regrade() -> None:
        move_to_bundle(items, bundle.digest, is_untouched=not students_with_work(items))
        for regrading in regradings:
            regrading.apply(member(), form)

    return effects.apply_to_all(member(), items, move_and_regrade)


@bp.route("/rules/versions/<lesson_id>/<int:number>", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def move(lesson_id: str, number: int) -> ResponseReturnValue:
    if is_saving():
        lock_course(course(), with_items=True)
    lesson = lesson_or_404(lesson_id)
    bundles = bundles_of(lesson_id)
    bundle = next((bundle for bundle in bundles if bundle.number == number), None) or abort(404)
    items = items_using(lesson, course().id) or abort(404)
    pinned = next((bundle for bundle in bundles if bundle.digest == items[0].bundle), None)
    target = required_lesson(items[0].lesson_id, bundle.digest)
    changes = differences(items, target)
    regradings = {change.item: regrading_for(change.item, change.after, items) for change in changes if change.item}
    form = _move_form(items, changes, regradings.values())
    if form.validate_on_submit():
        message = _("The course now has version %(number)s.", number=number)
        if pinned is not bundle:
            moved = {"lesson": (None, plain(bundle.title)), "version": (pinned and pinned.number, number)}
            record(member(), "lesson-moved", moved)
            if changed := _move(items, bundle, regradings.values(), form):
                message += " " + ngettext("%(num)s score changed.", "%(num)s scores changed.", changed)
        return commit_and_flash_outcome(
            pinned is not bundle, message, url_for("rules.items", lesson=items[0].lesson_id)
        )
    return form_page(
        "editor/move.html",
        form,
        lesson=lesson,
        bundle=bundle,
        pinned=pinned,
        bundles=bundles,
        changes=changes,
        regradings=regradings,
        has_other_changes=other_texts_differ(items, target),
        trial=PracticeQuestion,
    )
