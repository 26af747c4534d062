"""The seeds from which a course's exercises draw their instances."""

from app.core.installation import seeding_secret
from app.domain.courses.items.models import Item
from app.domain.work.submissions.models import CodeSubmission, Use
from grading.runner import seed_for


def hidden_seed(item: Item) -> int:
    """Return the seed that decides every score on the exercise. An edit keeps it, and a copied course gets another."""
    return seed_for(f"exercise {item.course_id} {item.lesson_id} {item.slug}", seeding_secret())


def seed_of(submission: CodeSubmission) -> int:
    """Return the seed that grades a submission. Practice has its own, since an extension can reopen the exercise."""
    seed = hidden_seed(submission.item)
    return seed_for(f"practice {seed}", seeding_secret()) if submission.use == Use.PRACTICE else seed


def personal_seed(user_id: int, source: str) -> int:
    """Return the seed of the questions on a student's code, which differ even between students with the same code."""
    return seed_for(f"personal {user_id} {source}", seeding_secret())
