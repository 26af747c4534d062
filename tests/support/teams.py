"""An exercise that is done in teams, driven through its pages."""

import itertools

import sqlalchemy as sa

from app.core.database import db
from app.domain.work.attempts.teams import partners_of
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.teams.models import TeamInvitation

_serial = itertools.count()


def new_code(comment=""):
    return f"# {comment}\ndef fit_soft_margin(X, y, C):\n    return {next(_serial)}\n"


class TeamExercise:
    def __init__(self, room, slug="soft-margin", **rules):
        self.room = room
        self.item = room.item("code", slug, **{"team_size": 2, "attempts": 3, **rules})
        self.page = f"{room.url}/exercises/{self.item.id}"
        self.url = f"{self.page}/team"
        self.staff_url = f"{room.url}/teams/{self.item.id}"

    def invite(self, sender, recipient, **fields):
        return sender.post(f"{self.url}/invitations", {"classmate": recipient.id, **fields})

    def invitation(self, sender, recipient):
        """The form's values for answering it."""
        query = sa.select(TeamInvitation.id).filter_by(sender_id=sender.id, recipient_id=recipient.id)
        return {"invitation": db.session.scalar(query) or 0}

    def accept(self, recipient, sender):
        return recipient.post(f"{self.url}/acceptance", self.invitation(sender, recipient))

    def pair(self, sender, recipient, **fields):
        self.invite(sender, recipient, **fields)
        return self.accept(recipient, sender)

    def leave(self, student, **fields):
        return student.send(f"{self.url}/departure", fields)

    def assign(self, *students, confirm=True, **fields):
        data = {"student": [student.id for student in students], **fields}
        return self.room.instructor.send(f"{self.staff_url}/assignment", data, confirm=confirm)

    def remove(self, student):
        return self.room.instructor.send(f"{self.staff_url}/removal", {"removed": student.id})

    def adjust(self, student, **fields):
        return self.room.instructor.edit(self.room.cell_url(student, self.item), {"reason": "Atestado", **fields})

    def send(self, student, score=0.0, source=None):
        """Upload new code and give it this verdict. Return the submission, or None if it was refused."""
        response = student.post(self.page, {"code": source or new_code()}, follow_redirects=False)
        if response.status_code != 303:
            return None
        submission = db.session.scalar(sa.select(CodeSubmission).order_by(CodeSubmission.id.desc()).limit(1))
        if submission.result is None and score is not None:
            self.give_verdict(submission, score)
        return submission

    def give_verdict(self, submission, score):
        verdict = {"score": score, "mistakes": [], "report": f'{{"score": {score}}}'}
        snapshot_id = self.item.snapshot_id
        db.session.add(Result(submission_id=submission.id, is_current=True, snapshot_id=snapshot_id, **verdict))
        db.session.commit()
        db.session.expire(submission)

    def state(self, *students):
        """Each one's used attempts and score."""
        grades = [self.room.grade(student, "code", self.item.slug) for student in students]
        return [(grade.used, grade.score) for grade in grades]

    def partners(self, student):
        return [partner.user_id for partner in partners_of(self.item, student.id)]
