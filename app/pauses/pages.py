"""Render the two pages on which a pause is answered: its own, and the one that follows the lecture."""

from collections.abc import Mapping

from flask import render_template

from app.courses.items import lesson_stops
from app.installation import lessons
from app.pauses.panels import Panel
from app.web.access import course


def pause_page(panels: Mapping[str, Panel]) -> str:
    item = next(iter(panels.values())).item
    lesson = lessons().get(item.lesson_id)
    pauses = {pause.id: pause for pause in lesson.pauses} if lesson else {}
    return render_template(
        "pauses/pause.html",
        item=item,
        panels=panels,
        lesson=lesson,
        pause=pauses.get(item.slug),
        stops=lesson_stops(course(), item.lesson_id),
    )


def hall_page(panels: Mapping[str, Panel]) -> str:
    item = next((panel.item for panel in panels.values()), None)
    return render_template("live/follow.html", item=item, panels=panels, lesson=item and lessons().get(item.lesson_id))
