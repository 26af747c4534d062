"""Write a lecture as the draft of a lesson. Keys are the author's to fill in."""

from collections.abc import Iterator

import tomlkit

from grading.authoring.folders import lesson_files
from grading.authoring.key_suggestions import KeySuggestion, suggest_key
from grading.authoring.lecture_text import LecturePause, ParsedLecture
from grading.authoring.toml_text import as_file, comment, fields, inline_table, quoted
from grading.authoring.unkeyed import statements_of
from grading.lessons import Lesson
from grading.lessons.content import Pause
from grading.questions import Criterion, OpenQuestion
from grading.text import pick
from grading.text.tables import parse_toml
from grading.text.translation import _, as_text

FIRST_CRITERION = as_text(_("Answers the question correctly and justifies the answer."))
NO_KEY = "Add the key here: key = true, or key = false"


def draft_files(lecture: ParsedLecture, lesson_id: str, replaced: Lesson | None = None) -> dict[str, bytes]:
    """Return the lesson's files by path. It keeps all of `replaced` that the lecture does not reword, but the keys."""
    language = lecture.language
    intro = "\n\n".join(lecture.intro) or pick(replaced.intro if replaced else {}, language)
    closing = "\n\n".join(lecture.closing) or pick(replaced.closing if replaced else {}, language)
    exercises = [exercise.package for exercise in replaced.exercises] if replaced else []
    head = [
        "format = 1",
        f'id = "{replaced.id if replaced else lesson_id}"',
        f'languages = ["{language}"]',
        f"exercises = {tomlkit.item(exercises).as_string()}",
        *fields(title=lecture.title, intro=intro, closing=closing),
    ]
    files = (lesson_files(replaced) if replaced else {}) | {"lesson.toml": as_file(head)}
    old_pauses = {pause.id: pause for pause in replaced.pauses} if replaced else {}
    old_tables = {path: parse_toml(replaced.folder / path) for path in files if replaced and path.startswith("pauses/")}
    old_paths = {tables["id"]: path for path, tables in old_tables.items()}
    for pause in lecture.pauses:
        old = old_pauses.get(pause.number, Pause(id=pause.number, title={}))
        path = old_paths.get(pause.number, f"pauses/{pause.number}.toml")
        lines = list(_pause_lines(pause, old, language))
        if other_questions := old_tables.get(path, {}).get("ask"):
            lines += ["", tomlkit.dumps({"ask": other_questions})]
        files[path] = as_file(lines)
    return files


def _pause_lines(pause: LecturePause, old: Pause, language: str) -> Iterator[str]:
    yield f'id = "{pause.number}"'
    yield from fields(title=pause.title, recap="\n\n".join(pause.recap) or pick(old.recap, language))
    for figure in old.figures:
        yield f'\n[[figure]]\nid = "{figure.id}"'
        yield from fields(caption=pick(figure.caption, language), alt=pick(figure.alt, language))
    if pause.question:
        yield "\n[question]"
        yield from fields(prompt="\n\n".join(pause.question))
        yield from _rubric_lines(old.find(OpenQuestion), language)
    for position, text in enumerate(pause.statements, 1):
        statement_id = f"{pause.number}.{position}"
        yield f'\n[[statement]]\nid = "{statement_id}"'
        yield from fields(text=text)
        if suggestion := suggest_key(text, statement_id, statements_of(old), language):
            yield from _suggestion_lines(suggestion, language)
        else:
            yield from comment(NO_KEY)


def _suggestion_lines(suggestion: KeySuggestion, language: str) -> Iterator[str]:
    """Yield the proposed key as a comment, and what the replaced statement taught."""
    if suggestion.is_same:
        yield from comment("The replaced lesson has this very statement.")
    else:
        yield from comment(f"The replaced lesson has: {suggestion.wording}")
    for yours, theirs in suggestion.differences:
        yield from comment(f"  yours has “{yours}” where it has “{theirs}”")
    if suggestion.negations_differ:
        yield from comment("One of the two has a negation that the other lacks.")
    yield from comment("Uncomment its key, or write the opposite:", f"key = {str(suggestion.key).lower()}")
    old = suggestion.statement
    yield from fields(
        mirrored=suggestion.opposite if suggestion.is_same else "",
        explanation=pick(old.explanation, language),
        misconception=pick(old.misconception, language),
    )
    if old.explore:
        yield f"explore = {inline_table(old.explore)}"


def _rubric_lines(old: OpenQuestion | None, language: str) -> Iterator[str]:
    if old:
        yield "# The answer and rubric below were written for the replaced question. See that they fit yours."
        yield from fields(model_answer=pick(old.model_answer, language))
        yield "misconceptions = ["
        yield from (f"  {quoted(pick(misconception, language))}," for misconception in old.misconceptions)
        yield "]"
    else:
        yield "# The lecture has no rubric. Replace this criterion with what a full answer must say."
    for criterion in old.rubric if old else [Criterion(id="a", text=FIRST_CRITERION)]:
        yield f'\n[[question.criterion]]\nid = "{criterion.id}"'
        yield from fields(text=pick(criterion.text, language))
        yield f"points = {criterion.points:g}"
