"""Carry out the buttons of an exercise's page. Each returns the place on the page to show."""

from collections.abc import Callable
from pathlib import PurePosixPath

from flask import abort, request
from flask_babel import _

from app.core.pages.languages import localised
from app.core.refusal import Refusal
from app.features.editor import history
from app.features.editor.documents import Tables, rows_of
from app.features.editor.drafts import save_files
from app.features.editor.exercise_slots import JUDGE_FIELDS
from app.features.editor.ids import next_number
from app.features.editor.problems import in_both_languages
from app.features.editor.saving import PageSave
from app.features.editor.skeletons import judgeable_functions, with_skeletons
from app.features.editor.tasks import last_previews
from grading.lessons import PRIVATE_FOLDER, read_table


def run_button(save: PageSave, command: str) -> str:
    """Carry out a button such as "judge fit minimises", or any that all documents have."""
    verb, _space, target = command.partition(" ")
    if verb not in _BUTTONS or "script" not in save.draft.fields:
        return save.run(command)
    place = _BUTTONS[verb](save, target)
    save.draft.rebuild()
    return place


def _judge_of(save: PageSave, function: str) -> tuple[str, Tables]:
    """Return the name of a function's row in the form, and the row, which is added if there is none."""
    judges = save.draft.tables["judge"] = rows_of(save.draft.tables.get("judge"))
    if function not in (judge["id"] for judge in judges):
        if function not in judgeable_functions(save.draft.tables):
            raise Refusal(_("The solution no longer defines %(name)s.", name=function[:80]))
        judges.append({"id": function})
    return next((f"judge.{index}", judge) for index, judge in enumerate(judges) if judge["id"] == function)


def _add_skeletons(tables: Tables, changed: Tables) -> None:
    judges = sorted(tables["judge"], key=lambda judge: judge is changed)
    tables["script"] = with_skeletons(tables.get("script", ""), judges, judgeable_functions(tables))


def _choose_judge(save: PageSave, target: str) -> str:
    """Change a function's judge. The fields that no longer apply stay in the history."""
    function, _space, kind = target.partition(" ")
    kept = JUDGE_FIELDS.get(kind) or abort(400)
    save.store()
    history.close_versions(save.lesson.id, save.document.name)
    place, judge = _judge_of(save, function)
    if judge.get("type", "equals") != kind:
        for name in judge.keys() - ({"id", *kept} - {"tolerance"}):
            del judge[name]
        judge["type"] = kind
    if kind == "predicts":
        judge.setdefault("metric", "accuracy")
    if kind == "satisfies" and not judge.get("condition"):
        return _add_condition(save, function)
    _add_skeletons(save.draft.tables, judge)
    return place


def _add_condition(save: PageSave, function: str) -> str:
    place, judge = _judge_of(save, function)
    tables = save.draft.tables
    used = {condition["id"] for other in tables["judge"] for condition in rows_of(other.get("condition"))}
    judge["condition"] = [*rows_of(judge.get("condition")), {"id": next_number(used, "condition_")}]
    _add_skeletons(tables, judge)
    return f"{place}.condition.{len(judge['condition']) - 1}"


def _attach_table(save: PageSave, function: str) -> str:
    """Store the uploaded table in place of the function's former one, where students cannot get it."""
    file = request.files.get(f"table {function}")
    if not file:
        raise Refusal(_("Choose the table's file first."))
    content = file.read()
    place, judge = _judge_of(save, function)
    try:
        columns = list(read_table(content, str(judge.get("target", ""))).columns)
    except ValueError as error:
        raise Refusal(f"{file.filename}: {localised(in_both_languages(error.args[0]))}") from None
    name = PurePosixPath(str(file.filename)).name
    folder = f"{save.document.folder}/{PRIVATE_FOLDER}"
    if (former := f"{folder}/{judge.get('table')}") in save.files:
        save.store()
        history.save_before_replacing(save.lesson, save.files, save.document.name)
    save_files(save.lesson, save.files, {former: None} | {f"{folder}/{name}": content})
    judge["table"] = name
    judge.setdefault("target", columns[-1])
    return place


def _add_drawn_examples(save: PageSave, function: str) -> str:
    previews = last_previews(save.lesson.id, save.files, save.document.folder)
    drawn = [case["example"] for preview in previews if preview["function"] == function for case in preview["cases"]]
    if not drawn:
        raise Refusal(_("The exercise has changed since those inputs were drawn. Run the checks again."))
    tables = save.draft.tables
    tables["examples"] = list(dict.fromkeys([*map(str, rows_of(tables.get("examples"))), *filter(None, drawn)]))
    return "examples"


def _keep_to_examples(save: PageSave, function: str) -> str:
    place, judge = _judge_of(save, function)
    judge["only_examples"] = True
    return place


def _add_right_solution(save: PageSave, _target: str) -> str:
    """Add a row, in the order in which its file will be read back."""
    others = rows_of(save.draft.tables.get("other"))
    added = {"id": next_number({other["id"] for other in others}, "solution-")}
    others = save.draft.tables["other"] = sorted([*others, added], key=lambda other: other["id"])
    return f"other.{others.index(added)}"


_BUTTONS: dict[str, Callable[[PageSave, str], str]] = {
    "judge": _choose_judge,
    "condition": _add_condition,
    "table": _attach_table,
    "examples": _add_drawn_examples,
    "only-examples": _keep_to_examples,
    "other": _add_right_solution,
}
