"""Read the code that the workbench's form carries, and keep what was typed."""

from collections.abc import Iterable

from flask import abort, request
from flask_babel import _

from app.core.pages.languages import language
from app.core.pages.responses import received_at
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_or_404
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import member
from app.domain.courses.rules.admission import locked_rules, rules_for
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.submissions.kind import ExerciseKind
from app.features.workbench.code_drafts import CodeDrafts
from grading.runner import UploadRefused, read_upload


def opened_or_404(item_id: int) -> Item:
    item = item_or_404(item_id, ExerciseKind)
    if rules_for(member(), item).upcoming and not member().is_staff:
        raise Refusal(_("This has not opened yet."))
    return item


def uploaded_code() -> tuple[str, str]:
    """Return the chosen file's name and source or, without a file, an empty name and the editor's code."""
    file = request.files.get("file")
    typed = request.form.get("code", "")
    try:
        if file and file.filename:
            return file.filename, read_upload(file.filename, file.read())
        if typed.strip():
            return "", read_upload("typed.py", typed.encode())
    except UploadRefused as refused:
        raise Refusal(refused.text(language())) from None
    raise Refusal(_("Write your code or choose a file first."))


def lock_exercise(item: Item) -> RulesInEffect:
    return locked_rules(member(), item.id, received_at()) or abort(404)


def keep_typed_code(rules: RulesInEffect, shown: Iterable[str] = ()) -> CodeDrafts:
    """Save the editor's code, which a browser without scripts has not, and make it or the form's `use` current."""
    drafts = CodeDrafts.lock(rules, member().user_id)
    drafts.use(request.form.to_dict() | {"text": request.form.get("code", "")}, shown)
    return drafts
