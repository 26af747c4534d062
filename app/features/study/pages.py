"""Render the two pages on which a pause is answered: its own, and the one that follows the lecture."""

import hashlib
import re
from collections.abc import Mapping

from flask import render_template

from app.domain.courses.items.access import lesson_of
from app.domain.courses.items.listing import lesson_pauses, live_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import course, member
from app.features.study.panels import Panel, panels_for
from grading.lessons import Pause

# What a script keeps up to date, or differs between two renderings of the same thing.
_VOLATILE_HTML = re.compile(
    r'<textarea.*?</textarea>|<!--versions-->.*?<!--/versions-->|name="(?:csrf_token|stamps)" value="[^"]*"', re.DOTALL
)


def state_of(html: str) -> str:
    """Hash a part of a page, so that a script can tell when to replace it. The hash covers only what is shown."""
    return hashlib.sha256(_VOLATILE_HTML.sub("", html).encode()).hexdigest()[:12]


def pause_of(item: Item) -> Pause | None:
    lesson = lesson_of(item)
    return next((pause for pause in lesson.pauses if pause.id == item.slug), None) if lesson else None


def pause_page(panels: Mapping[int, Panel]) -> str:
    item = next(iter(panels.values())).item
    return render_template(
        "study/pause.html",
        item=item,
        panels=panels,
        lesson=lesson_of(item),
        pause=pause_of(item),
        stops=lesson_pauses(course(), item.lesson_id),
    )


def live_page(panels: Mapping[int, Panel], refused: Panel | None = None) -> str:
    """Render the live page. `refused` is the panel of a refused answer to a pause that is no longer live."""
    item = next((panel.item for panel in panels.values()), None)
    lesson = item and lesson_of(item)
    return render_template("study/follow.html", item=item, panels=panels, lesson=lesson, refused=refused)


def current_live_page(refused: Panel | None = None) -> str:
    """Render the live page with whatever is on the projector of the member's section."""
    items = live_items(course(), member().live_item_id)
    if items and items[0].type.live_template:
        return render_template("study/follow.html", item=items[0], panels={}, refused=refused)
    return live_page(panels_for(member(), items) if items else {}, refused)
