"""Store and read snapshots of questions and exercises. A snapshot never changes, so it is safe to cache."""

import hashlib
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from app.core.database import db, insert
from app.core.installation import current_settings
from app.domain.content.catalog import installed_lessons
from app.domain.content.models import Snapshot
from grading.lessons import Exercise, Lesson
from grading.questions import QUESTION_TYPES, Content, MarkedQuestion, Question, ScoredQuestion

CONTENT_TYPES: dict[str, type[Question | Exercise]] = {**QUESTION_TYPES, Exercise.kind: Exercise}


def lessons() -> dict[str, Lesson]:
    return installed_lessons(current_settings())


def _digest(json: str) -> str:
    return hashlib.sha256(json.encode()).hexdigest()[:32]


def digest_of(content: Content) -> str:
    return _digest(content.model_dump_json())


@cache
def _upsert(_dialect: str) -> sa.Executable:
    """Return the statement that stores a snapshot unless it exists, and returns the version that it then has."""
    row = insert(Snapshot)
    version = sa.func.coalesce(Snapshot.version, row.excluded.version)
    return row.on_conflict_do_update(index_elements=["digest"], set_={"version": version}).returning(Snapshot.version)


def store(content: Question | Exercise) -> str:
    """Store a snapshot of the content, unless there is one, and return its id.

    An exercise has two possible ids. The one that ignores its data and reference solvers goes to the first version
    that is stored, so that an existing snapshot with no `version` is reused and its lesson does not look edited.
    """
    json = content.model_dump_json()
    version = preferred_id = _digest(json)
    if isinstance(content, Exercise):
        preferred_id = digest_of(content.model_copy(update={"code_version": content.scripts_version}))
    db.session.flush()
    for digest in (preferred_id, version):
        row = {"digest": digest, "version": version, "kind": content.kind, "content": json}
        if db.session.connection().scalar(_upsert(db.engine.name), row) == version:
            break
    return digest


def installed_versions() -> frozenset[str]:
    """Store the installed exercises, commit, and return the values of `Job.needs` that this machine can serve."""
    exercises = {store(exercise) for lesson in lessons().values() for exercise in lesson.exercises}
    db.session.commit()
    return frozenset(exercises | {lesson.version for lesson in lessons().values()})


def _parsed(kind: str, content: str, digest: str) -> Any:
    parsed = CONTENT_TYPES[kind].model_validate_json(content)
    if isinstance(parsed, Question):
        for part in parsed.parts:
            part.bind(digest)
    return parsed


def as_stored(question: Question) -> Question:
    """Return the question as it would be read from its snapshot, which need not exist yet."""
    stored: Question = _parsed(question.kind, question.model_dump_json(), digest_of(question))
    return stored


@lru_cache(maxsize=4096)
def _load(digest: str) -> Any:
    snapshot = db.session.get_one(Snapshot, digest)
    return _parsed(snapshot.kind, snapshot.content, digest)


# An item's kind says which of these fits its snapshots.
exercise_of: Callable[[str], Exercise] = _load
question_of: Callable[[str], Question] = _load
scored_question_of: Callable[[str], ScoredQuestion] = _load
marked_question_of: Callable[[str], MarkedQuestion] = _load
