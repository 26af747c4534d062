"""Draw a lesson's figures and its explorer's pictures. Lessons with the same drawing code share them."""

from collections.abc import Iterator
from typing import Any

from app.core.drawings import AHEAD_DELAY, PERMANENT, DrawingOrder, drawing_key, save_drawing
from app.core.installation import current_settings
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import Save, Task, task
from app.domain.content.bundles import required_lesson
from app.domain.content.snapshots import lessons
from grading.lessons import Lesson, draw_figure, explore, normalise_setting


def figure_order(lesson: Lesson, bundle: str | None, figure_id: str, language: str) -> DrawingOrder:
    return _order(lesson_figure, lesson, bundle, language, {"figure": figure_id}, key_prefix=PERMANENT)


def exploration_order(lesson: Lesson, bundle: str | None, setting: dict[str, str], language: str) -> DrawingOrder:
    return _order(exploration, lesson, bundle, language, {"setting": setting})


def _order(
    task: Task, lesson: Lesson, bundle: str | None, language: str, subject: dict[str, Any], key_prefix: str = ""
) -> DrawingOrder:
    arguments = subject | {"language": lesson.shown_language(language)}
    key = key_prefix + drawing_key(task.name, lesson.drawing_version, arguments)
    needs = None if bundle else lesson.version  # any machine can load a bundle
    return DrawingOrder(key, task, arguments | {"lesson": lesson.id, "bundle": bundle}, needs)


def _lesson_of(job: Job) -> Lesson:
    return required_lesson(job.arguments["lesson"], job.arguments.get("bundle"))


@task("lesson-figure", Lane.DRAWINGS)
def lesson_figure(job: Job) -> Save:
    return save_drawing(job, draw_figure(_lesson_of(job), job.arguments["figure"], job.arguments["language"]))


@task("exploration", Lane.DRAWINGS)
def exploration(job: Job) -> Save:
    result = explore(_lesson_of(job), job.arguments["setting"], job.arguments["language"])
    return save_drawing(job, result.model_dump_json().encode())


def draw_lesson_ahead(lesson_id: str, bundle: str | None) -> None:
    """Have the lesson's figures and its explorer's first picture drawn before anybody asks, if they are not yet."""
    installed = None if bundle else lessons().get(lesson_id)
    if current_settings().draw_ahead and (bundle or (installed and installed.drawing_version)):
        needs = installed.version if installed else None
        arguments = {"lesson": lesson_id, "bundle": bundle}
        queue_drawings.enqueue(bundle or needs, arguments, needs=needs, behind=AHEAD_DELAY)


@task("queue-drawings", Lane.DRAWINGS)
def queue_drawings(job: Job) -> Save:
    """Queue a job for each drawing, so that whoever asks for another waits for one at most."""
    orders = list(_first_drawings(_lesson_of(job), job.arguments["bundle"]))

    def save() -> None:
        for order in orders:
            order.draw_ahead()

    return save


def _first_drawings(lesson: Lesson, bundle: str | None) -> Iterator[DrawingOrder]:
    for language in lesson.languages:
        for pause in lesson.pauses:
            yield from (figure_order(lesson, bundle, figure.id, language) for figure in pause.figures)
        if lesson.explorer:
            yield exploration_order(lesson, bundle, normalise_setting(lesson.explorer, {}), language)
