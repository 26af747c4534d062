"""The Practice page: the released questions of all lessons, one at a time."""

from collections.abc import Mapping

from flask import Blueprint, abort, render_template, request
from flask_babel import _

from app.core.pages.access import Access, allow
from app.core.refusal import Refusal
from app.domain.content.trials import PracticeQuestion
from app.domain.courses.items.access import item_or_404, lesson_of
from app.domain.courses.items.listing import items_of_kind, pause_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.embargo import embargo_for, embargo_notice
from app.domain.courses.rules.grades import Grade
from app.domain.work.answers.kind import QuestionKind
from app.features.study.pages import pause_of
from app.features.study.practice import PracticeEntry, practice_queue, released_grades

bp = Blueprint("practice", __name__, url_prefix=COURSE)

UPCOMING_SHOWN = 3


@bp.get("/practice")
@allow(Access.MEMBER)
def start() -> str:
    return _page(released_grades(member()))


@bp.route("/items/<int:item_id>/practice", methods=["GET", "POST"])
@allow(Access.MEMBER, when_archived=True, idempotent=True)
def item(item_id: int) -> str:
    entry = PracticeEntry(item_or_404(item_id, QuestionKind))
    released = released_grades(member())
    _require_no_exam(entry.item)
    if item_id not in released:
        raise Refusal(_("Practice opens once the key is out."))
    return _page(released, entry)


@bp.route("/lessons/<lesson_id>/pauses/<slug>/practice/<anchor>", methods=["GET", "POST"])
@allow(Access.MEMBER, when_archived=True, idempotent=True)
def ungraded(lesson_id: str, slug: str, anchor: str) -> str:
    """Ask one of a pause's ungraded questions. They are open before its key is out."""
    items = items_of_kind(pause_items(course(), lesson_id, slug), QuestionKind) or abort(404)
    _require_no_exam(items[0])
    pause = pause_of(items[0]) or abort(404)
    question = next((question for question in pause.practice if question.anchor == anchor), None) or abort(404)
    return _page(released_grades(member()), PracticeEntry(items[0], ungraded=question))


def _require_no_exam(asked: Item) -> None:
    if not member().is_staff and embargo_for(member().user_id).covers(asked):
        raise Refusal(embargo_notice())


def _page(released: Mapping[int, Grade], entry: PracticeEntry | None = None) -> str:
    """Render `entry`, or else the first of the queue, which the address may narrow to one lesson."""
    whole = practice_queue(member(), list(released.values()))
    titles = {grade.rules.item.lesson_id: grade.rules.item.lesson_title for grade in released.values()}
    chosen = request.args.get("lesson") if request.args.get("lesson") in titles else None
    queue = [each for each in whole if chosen in (None, each.item.lesson_id)]
    during_exam = not member().is_staff and bool(embargo_for(member().user_id).lesson_ids)
    if not (entry or queue):
        return render_template("study/practice.html", during_exam=during_exam)
    entry = entry or queue[0]
    place = next((place for place, each in enumerate(queue, 1) if each.url() == entry.url()), None)
    trial = PracticeQuestion(entry.question, {} if entry.ungraded else entry.item.corrections)
    if request.method == "POST":
        trial.answer(request.form)
    return render_template(
        "study/practice.html",
        entry=queue[place - 1] if place else entry,
        trial=trial,
        lesson=lesson_of(entry.item),
        during_exam=during_exam,
        titles=titles,
        chosen=chosen,
        place=place,
        count=len(queue),
        upcoming=queue[place : place + UPCOMING_SHOWN] if place else [],
    )
