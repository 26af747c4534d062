"""What people look at: a lesson's figures, the explorer, a report's picture, and a lesson that is being published."""

from benchmarks.clients import Phone, field  # isort: skip

import html
import itertools
import re
import time
from urllib.parse import urlencode

import gevent
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job, Lane
from app.domain.content.models import Bundle
from app.features.editor.models import DraftFile
from benchmarks.installation import Installation

PATIENCE_SECONDS = 240
RETRY_SECONDS = 0.25
EXPLORER_SETTINGS = [
    {"model": "soft", "kernel": "rbf", "C": C, "gamma": gamma}
    for C, gamma in itertools.product(("0.1", "1", "10"), ("0.01", "0.1", "10"))
]


def pictures_in(page: str) -> list[str]:
    return [html.unescape(address) for address in re.findall(r'<img class="drawing[^>]*?src="(.*?)"', page)]


def load_picture(phone: Phone, name: str, address: str) -> float:
    """Ask until the picture has been drawn, and return the seconds that it took."""
    started = time.monotonic()
    with gevent.Timeout(PATIENCE_SECONDS):
        while phone.get(name, address).status_code != 200:
            gevent.sleep(RETRY_SECONDS)
    return time.monotonic() - started


def read_pause(phone: Phone, slug: str) -> dict[str, float]:
    """Return the seconds that each of the pause's figures took, by its address."""
    page = phone.get("pause", f"{phone.site.home}/lessons/svm/pauses/{slug}").text
    return {address: load_picture(phone, "lesson figure", address) for address in pictures_in(page)}


def explore(phone: Phone, setting: dict[str, str]) -> float:
    """Return the seconds until the explorer showed its picture."""
    started = time.monotonic()
    path = f"{phone.site.home}/lessons/svm/explorer?{urlencode(setting)}"
    with gevent.Timeout(PATIENCE_SECONDS):
        while not (pictures := pictures_in(phone.get("explorer", path, by_script=True).text)):
            gevent.sleep(RETRY_SECONDS)
    load_picture(phone, "explorer picture", pictures[0])
    return time.monotonic() - started


def reworded_copy(site: Installation) -> str:
    """Copy the SVM lesson, change a pause's title, and return the copy's id."""
    created = Phone(site, site.instructor).post("copy a lesson", "/lessons", {"installed": "svm"})
    lesson_id = str(created.headers["Location"].rpartition("/")[2])
    files = sa.select(DraftFile).filter_by(lesson_id=lesson_id).where(DraftFile.path.startswith("pauses/"))
    pause = db.session.scalars(files.order_by(DraftFile.path).limit(1)).one()
    pause.content = pause.content.replace(b"title.en = '", b"title.en = 'Reworded: ", 1)
    db.session.commit()
    return lesson_id


def publish(site: Installation, lesson_id: str) -> float:
    """Press the button, and return the seconds until the lesson was published."""
    author = Phone(site, site.instructor)
    action = f"/lessons/{lesson_id}/versions"
    page = author.get("draft", f"/lessons/{lesson_id}").text
    version = field(page[page.index(f'action="{action}"') :], "version")
    started = time.monotonic()
    author.post("publish", action, {"version": version})
    with gevent.Timeout(PATIENCE_SECONDS), site.app.app_context():
        while site.count(Job.lane == Lane.DRAFTS, ~Job.failed):
            gevent.sleep(RETRY_SECONDS)
        assert site.count(Bundle.lesson_id == lesson_id), "the lesson was not published"
    return time.monotonic() - started
