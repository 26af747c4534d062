"""An item's rubric as one course uses it."""

import hashlib
import json
from collections.abc import Collection, Sequence

from app.domain.courses.items.models import Item
from app.domain.work.answers.markable import markable_kind
from grading.questions import Criterion


def course_rubric(item: Item, rubric_id: str) -> list[Criterion]:
    return markable_kind(item).rubric(item, rubric_id)


def rubric_score(rubric: Sequence[Criterion], met: Collection[str]) -> float:
    """Return the share of the rubric's points that these criteria earn."""
    total = sum(criterion.points for criterion in rubric)
    return sum(criterion.points for criterion in rubric if criterion.id in met) / total if total else 0.0


def rubric_digest(rubric: Sequence[Criterion]) -> str:
    """Hash the criteria's ids and wording. Points are left out: they do not change which criteria are met."""
    wording = json.dumps([(criterion.id, criterion.text) for criterion in rubric], sort_keys=True)
    return hashlib.sha256(wording.encode()).hexdigest()[:16]
