"""The list of the user's lessons, and a lesson's front page with its actions: publish, download, share, delete."""

import sqlalchemy as sa
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import OutsideCourses, record
from app.core.database import db, insert, rows_changed
from app.core.pages.access import Access, allow
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect, download, redirect_after_commit
from app.core.refusal import Refusal
from app.domain.content.bundles import Files, files_of
from app.domain.content.models import AuthoredLesson, Bundle, LessonAuthor
from app.domain.content.snapshots import lessons
from app.domain.courses.items.models import Item
from app.domain.identity.models import User
from app.domain.identity.passwords import find_user
from app.domain.identity.sessions import me
from app.features.editor import new_drafts
from app.features.editor.alternatives import awaiting_choice
from app.features.editor.documents import pauses_by_id
from app.features.editor.drafts import (
    draft_files,
    files_digest,
    lesson_or_404,
    open_draft,
    page_version,
    require_unchanged,
    unpacked,
)
from app.features.editor.exercises import exercise_folders
from app.features.editor.missing_keys import count_missing_keys
from app.features.editor.models import DraftRun
from app.features.editor.outline import document_url, documents_in, title_of
from app.features.editor.problems import read_draft
from app.features.editor.publishing import bundles_of, is_published, needs_running, publish, require_trust
from app.features.editor.tasks import CHECK, last_check_problems, start_run
from app.features.editor.versions import lessons_in, taught_courses, versions_by_course
from grading.authoring import Exported, export_to_moodle, lesson_files, names_by_reason
from grading.lessons import read_lesson

bp = Blueprint("editor", __name__, url_prefix="/lessons")


def require_instructor() -> None:
    if not me().can_create_courses:
        abort(403)


def _list_page(problem: str = "") -> str:
    newest = sa.select(sa.func.max(Bundle.number)).where(Bundle.lesson_id == AuthoredLesson.id).scalar_subquery()
    query = sa.select(AuthoredLesson, newest).join(LessonAuthor).where(LessonAuthor.user_id == me().id)
    rows = db.session.execute(query.order_by(AuthoredLesson.changed_at.desc())).all()
    taught = {course.id: course for course in taught_courses()}
    target = taught.get(request.args.get("course", 0, type=int)) or next(iter(taught.values()), None)
    return render_template(
        "editor/lessons.html",
        rows=rows,
        installed=lessons().values(),
        problem=problem,
        taught=taught.values(),
        target=target,
        present=lessons_in(target) if target else {},
    )


@bp.get("")
@allow(Access.SIGNED_IN)
def mine() -> str:
    """List the lessons that can be added to a course. One who may not write lessons can still add them to theirs."""
    if not taught_courses():
        require_instructor()
    return _list_page()


@bp.post("")
@allow(Access.SIGNED_IN)
def create() -> ResponseReturnValue:
    require_instructor()
    try:
        if "installed" in request.form:
            original = lessons().get(request.form["installed"]) or abort(404)
            lesson = new_drafts.start_lesson(lesson_files(original), copy_of=original.id)
        elif "copy" in request.form:
            source = lesson_or_404(request.form["copy"])
            lesson = new_drafts.start_lesson(draft_files(source.id), copy_of=source.copy_of)
        elif "title" in request.form:
            title = " ".join(request.form["title"].split())[:200] or _("New lesson")
            lesson = new_drafts.start_lesson(new_drafts.empty_lesson(title))
        else:
            lesson = new_drafts.start_lesson(*new_drafts.read_lesson_upload(*new_drafts.uploaded_file()))
    except Refusal as refusal:
        db.session.rollback()
        return _list_page(str(refusal)), 422
    return redirect_after_commit(url_for(".front", lesson_id=lesson.id))


def _authors(lesson: AuthoredLesson) -> list[User]:
    """Return the lesson's authors, the owner first."""
    return list(
        db.session.scalars(
            sa.select(User)
            .join(LessonAuthor)
            .where(LessonAuthor.lesson_id == lesson.id)
            .order_by(LessonAuthor.added_at)
        )
    )


@bp.get("/<lesson_id>")
@allow(Access.SIGNED_IN)
def front(lesson_id: str) -> str:
    lesson, files = open_draft(lesson_id)
    bundles = bundles_of(lesson_id)
    run = db.session.get(DraftRun, (lesson_id, CHECK))
    documents = documents_in(files)
    is_current = is_published(files, bundles)
    return render_template(
        "editor/front.html",
        lesson=lesson,
        version=page_version(files),
        removal_versions={name: page_version(document.snapshot(files)) for name, document in documents.items()},
        awaiting_choice=awaiting_choice(lesson_id, files),
        titles={name: title_of(document, files) for name, document in documents.items()},
        document_url=document_url,
        pauses=pauses_by_id(files),
        question_counts={slug: len(pause.read(files)["ask"]) for slug, pause in pauses_by_id(files).items()},
        exercises=exercise_folders(files),
        problems=[] if is_current else read_draft(files)[1],
        check_problems=last_check_problems(lesson_id, files),
        run=run if run and (run.asked["version"] == files_digest(files) or not run.outcome) else None,
        bundles=bundles,
        is_current=is_current,
        uses=versions_by_course(lesson, bundles),
        authors=_authors(lesson),
        missing_keys=count_missing_keys(files),
    )


def _front_url(lesson_id: str) -> str:
    return url_for(".front", lesson_id=lesson_id)


@bp.post("/<lesson_id>/versions")
@allow(Access.SIGNED_IN)
def publish_draft(lesson_id: str) -> ResponseReturnValue:
    _lesson, files = open_draft(lesson_id)
    require_unchanged(files)
    start_publishing(lesson_id, files)
    return redirect(_front_url(lesson_id), 303)


def start_publishing(lesson_id: str, files: Files) -> None:
    """Publish the draft or, if it has Python to check first, queue that. Commits, and may raise Refusal."""
    if awaiting_choice(lesson_id, files):
        raise Refusal(_("Choose between the texts that are marked, and then publish."))
    db.session.commit()  # hold no lock while it is read
    content, problems = read_draft(files)
    trusted = require_trust(me(), files)
    if problems or content is None:
        raise Refusal(_("Mend the problems that are marked, and then publish."))
    if (content.exercises or content.drawing_version) and needs_running(files):
        start_run(lesson_id, CHECK, files, publish=True, trusted=trusted)
    else:
        db.session.execute(sa.delete(DraftRun).filter_by(lesson_id=lesson_id, purpose=CHECK))  # of older files
        publish(lesson_id, files, content.title, trusted)
    record(OutsideCourses(me().id), "lesson-published", {"lesson": (None, lesson_id)})
    db.session.commit()


@bp.get("/<lesson_id>/folder.zip")
@allow(Access.SIGNED_IN)
def download_folder(lesson_id: str) -> ResponseReturnValue:
    lesson_or_404(lesson_id)
    if number := request.args.get("version", type=int):
        bundles = {bundle.number: bundle for bundle in bundles_of(lesson_id)}
        files = files_of(bundles.get(number) or abort(404))
    else:
        files = draft_files(lesson_id)
    return download(new_drafts.zipped(lesson_id, files), f"{lesson_id}.zip", "application/zip")


def _exported(lesson_id: str) -> Exported:
    with unpacked(draft_files(lesson_id)) as folder:
        content, problems = read_lesson(folder)
        if problems:
            raise Refusal(_("Mend the problems that are marked, and then export."))
        return export_to_moodle([content])


@bp.get("/<lesson_id>/moodle")
@allow(Access.SIGNED_IN)
def export(lesson_id: str) -> str:
    """List what an export to Moodle leaves out or changes."""
    lesson = lesson_or_404(lesson_id)
    exported = _exported(lesson_id)
    return render_template(
        "editor/export.html",
        lesson=lesson,
        left_out=names_by_reason(exported.left_out),
        changed=names_by_reason(exported.changed),
    )


@bp.get("/<lesson_id>/moodle.xml")
@allow(Access.SIGNED_IN)
def download_for_moodle(lesson_id: str) -> ResponseReturnValue:
    lesson_or_404(lesson_id)
    return download(_exported(lesson_id).xml, f"{lesson_id}.xml", "application/xml")


@bp.post("/<lesson_id>/folder")
@allow(Access.SIGNED_IN)
def upload_folder(lesson_id: str) -> ResponseReturnValue:
    lesson_or_404(lesson_id)
    db.session.commit()  # hold no lock while it is read
    sent = new_drafts.read_lesson_upload(*new_drafts.uploaded_file())
    lesson = lesson_or_404(lesson_id)
    require_unchanged(draft_files(lesson_id))
    new_drafts.replace_draft(lesson, *sent)
    return commit_and_redirect(_("The draft has been replaced."), _front_url(lesson_id))


@bp.post("/<lesson_id>/authors")
@allow(Access.SIGNED_IN)
def share(lesson_id: str) -> ResponseReturnValue:
    owner, *others = _authors(lesson_or_404(lesson_id))
    if owner is not me():
        abort(403)
    if "remove" in request.form:
        person = next((author for author in others if author.id == request.form.get("remove", type=int)), None)
        changed = person and rows_changed(sa.delete(LessonAuthor).filter_by(lesson_id=lesson_id, user_id=person.id))
    else:
        person = find_user(request.form.get("login", ""))
        if person is None or not person.can_create_courses:
            raise Refusal(_("No instructor here has that e-mail address."))
        changed = rows_changed(
            insert(LessonAuthor).values(lesson_id=lesson_id, user_id=person.id).on_conflict_do_nothing()
        )
    if person and changed:
        action = "lesson-unshared" if "remove" in request.form else "lesson-shared"
        record(OutsideCourses(me().id), action, {"lesson": (None, lesson_id)}, student_id=person.id)
    return commit_and_flash_outcome(changed, _("The list of authors is saved."), _front_url(lesson_id))


@bp.post("/<lesson_id>/deletion")
@allow(Access.SIGNED_IN)
def delete(lesson_id: str) -> ResponseReturnValue:
    lesson = lesson_or_404(lesson_id)
    if _authors(lesson)[0] is not me():
        abort(403)
    require_unchanged(draft_files(lesson_id))
    if db.session.scalar(sa.select(Item.id).join(Bundle).where(Bundle.lesson_id == lesson_id).limit(1)):
        raise Refusal(_("A course uses this lesson, so it cannot be deleted."))
    db.session.delete(lesson)
    record(OutsideCourses(me().id), "lesson-deleted", {"lesson": (lesson_id, None)})
    return commit_and_redirect(_("The lesson has been deleted."), url_for(".mine"))
