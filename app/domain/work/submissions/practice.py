"""Decide who may go on working on an exercise after its deadline, for no credit."""

from flask_babel import _

from app.core.refusal import Refusal
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import require_accepting
from app.domain.courses.rules.embargo import embargo_for, embargo_notice
from app.domain.courses.rules.in_effect import WHOLE_CLASS, RulesInEffect, days_later, is_past, rules_in_effect

MAX_PRACTICE = 30  # graded, for each student and exercise


def _has_closed_for_everyone(item: Item) -> bool:
    """Whether the exercise has closed for every student. A later extension makes this false again."""

    def has_closed(rules: RulesInEffect) -> bool:
        last_moment = days_later(rules.late_until or rules.closes_at, item.longest_extension, item.course.zone)
        return rules.ended or rules.released_by_staff or is_past(rules.now, last_moment)

    return all(has_closed(rules_in_effect(item, section_id=section)) for section in (WHOLE_CLASS, *item.by_section))


def is_embargoed(member: Membership, rules: RulesInEffect) -> bool:
    """Whether practice is suspended for an exam on the exercise's lesson."""
    is_practice = rules.closed or rules.is_like_practice
    return is_practice and not member.is_staff and embargo_for(member.user_id).covers(rules.item)


def is_practising(member: Membership, rules: RulesInEffect) -> bool:
    """Whether the student's time is up, while they and the exercise are still in a term that is open."""
    item = rules.item
    is_gone = item.withdrawn_at or item.course.archived or item.course.closed_at or rules.dropped
    return rules.closed and not (member.is_staff or is_gone or is_embargoed(member, rules))


def grades_practice(member: Membership, rules: RulesInEffect) -> bool:
    """Whether practice is graded. That waits for the whole class, or it would give a classmate free attempts."""
    return is_practising(member, rules) and _has_closed_for_everyone(rules.item.parent or rules.item)


def require_runnable(member: Membership, rules: RulesInEffect) -> None:
    """Refuse unless the member may run code on the public instance."""
    if (member.is_staff and not rules.item.withdrawn_at) or is_practising(member, rules):
        return
    if is_embargoed(member, rules):
        raise Refusal(embargo_notice())
    require_accepting(rules)


def require_practice(member: Membership, rules: RulesInEffect, used: int) -> None:
    """Refuse unless one more piece of practice may be graded."""
    require_runnable(member, rules)
    if not rules.closed:
        raise Refusal(_("This exercise is open for you, so there is no practice yet. Send your code for grading."))
    if not grades_practice(member, rules):
        raise Refusal(_("Practice is graded once the exercise has closed for the whole class."))
    if used >= MAX_PRACTICE:
        raise Refusal(
            _(
                "You have had all %(count)s practice gradings of this exercise. You can still run it.",
                count=MAX_PRACTICE,
            )
        )
