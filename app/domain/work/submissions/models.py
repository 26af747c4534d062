"""Submissions of code, their results, and regrades."""

from datetime import datetime
from enum import StrEnum
from typing import Self

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.domain.courses.items.models import Item
from app.domain.identity.models import User
from app.domain.work.answers.models import Answer, Mark
from grading.reports import Report


class Use(StrEnum):
    ATTEMPT = "attempt"
    PRECHECK = "precheck"
    PRACTICE = "practice"  # after the deadline, for no credit
    PREVIEW = "preview"  # staff trying the exercise


class Result(Base):
    """A submission's verdict. A regrade adds another; one of them is current."""

    __tablename__ = "results"
    __table_args__ = (
        sa.UniqueConstraint("submission_id", "regrade_id"),
        sa.Index(
            "uq_results_current",
            "submission_id",
            unique=True,
            sqlite_where=sa.text("is_current = 1"),
            postgresql_where=sa.text("is_current"),
        ),
        # A term's scores are read from this, without the reports beside them.
        sa.Index("ix_results_scored", "submission_id", "is_current", "score"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    submission_id: Mapped[int] = mapped_column(belongs_to("submissions.id"))
    regrade_id: Mapped[int | None] = mapped_column(belongs_to("regrades.id"), index=True)
    is_current: Mapped[bool]
    snapshot_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))  # the exercise that judged it
    score: Mapped[float]
    mistakes: Mapped[list[str]]
    symptom: Mapped[str | None]  # the ids of its check and its message
    cause: Mapped[str | None]  # its kind and the id of its message
    # A later upload came before its diagnosis had run. It is diagnosed if somebody opens its report.
    diagnosis_dropped: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    graded_at: Mapped[datetime] = mapped_column(default=utcnow)
    report: Mapped[str] = mapped_column(deferred=True)

    @classmethod
    def of(cls, report: Report, submission_id: int, snapshot_id: str, regrade_id: int | None = None) -> Self:
        return cls(
            submission_id=submission_id,
            regrade_id=regrade_id,
            is_current=regrade_id is None,
            snapshot_id=snapshot_id,
            score=report.score,
            **cls.columns_of(report),
        )

    @staticmethod
    def columns_of(report: Report) -> dict[str, object]:
        """Return the report as it is stored, with the parts by which the dashboard groups it."""
        return {
            "report": report.model_dump_json(),
            "mistakes": list(report.mistakes),
            "symptom": f"{report.symptom.check} {report.symptom.message.id}" if report.symptom else None,
            "cause": f"{report.cause.kind} {report.cause.message.id}" if report.cause else None,
        }


class CodeSubmission(Base):
    __tablename__ = "submissions"
    # The same code always earns the same score, so sending it again is the same submission.
    __table_args__ = (
        sa.UniqueConstraint("item_id", "user_id", "use", "digest"),
        # With these two, neither the gradebook nor the status page reads past anyone's code.
        sa.Index("ix_submissions_graded", "item_id", "user_id", "use", "received_at", "set_aside", "is_free"),
        sa.Index("ix_submissions_set_aside", "set_aside", "item_id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"))
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    use: Mapped[str]
    snapshot_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))  # the statement that was shown
    filename: Mapped[str]  # empty for pasted code
    digest: Mapped[str]
    seed: Mapped[int] = mapped_column(sa.BigInteger)  # for follow-up questions; the score comes from `hidden_seed`
    received_at: Mapped[datetime]
    # We failed to grade it. It costs no attempt, and staff can queue it again.
    set_aside: Mapped[bool] = mapped_column(default=False)
    # It failed on its format or environment, not its answers. It costs no attempt, and a score of 0 does not count.
    is_free: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    # Its sender was erased, and `user_id` is now that of a partner who shared it.
    sender_erased: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    source: Mapped[str] = mapped_column(deferred=True)

    item: Mapped[Item] = relationship()
    sender: Mapped[User] = relationship()
    shares: Mapped[list["SubmissionShare"]] = relationship(viewonly=True, order_by="SubmissionShare.user_id")
    result: Mapped[Result | None] = relationship(
        primaryjoin=lambda: sa.and_(Result.submission_id == CodeSubmission.id, Result.is_current), viewonly=True
    )


class SubmissionShare(Base):
    """A submission counts for this partner of its sender too: for their score, and as one of their attempts."""

    __tablename__ = "submission_shares"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), primary_key=True, index=True)
    submission_id: Mapped[int] = mapped_column(belongs_to("submissions.id"), primary_key=True, index=True)


class SentFile(Base):
    """A notebook or a zip, byte for byte as it was sent. A submission has one for each version of its prose."""

    __tablename__ = "sent_files"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    submission_id: Mapped[int] = mapped_column(belongs_to("submissions.id"), index=True)
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)  # who sent it
    filename: Mapped[str]
    digest: Mapped[str]
    received_at: Mapped[datetime]
    is_graded: Mapped[bool]  # False where it was sent for marking alone, with other code than the submission's
    content: Mapped[bytes] = mapped_column(deferred=True)  # last, so that SQLite reads the others without it


class HandIn(Base):
    """A version of a student's exercise that went to staff. Partners share its `answer`, which is what is marked."""

    __tablename__ = "hand_ins"
    __table_args__ = (sa.Index(None, "submission_id", "user_id"),)

    answer_id: Mapped[int] = mapped_column(belongs_to("answers.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), primary_key=True, index=True)
    submission_id: Mapped[int] = mapped_column(belongs_to("submissions.id"))
    file_id: Mapped[int | None] = mapped_column(belongs_to("sent_files.id"), index=True)
    position: Mapped[int]  # of a student's versions, the one with the highest is to be marked

    answer: Mapped[Answer] = relationship()
    submission: Mapped[CodeSubmission] = relationship()
    file: Mapped[SentFile | None] = relationship()
    mark: Mapped[Mark | None] = relationship(
        primaryjoin=lambda: sa.orm.foreign(Mark.answer_id) == HandIn.answer_id, viewonly=True
    )


class Regrade(Base):
    """A run of an exercise's present checks over its submissions. Its results count only once it is applied."""

    __tablename__ = "regrades"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), index=True)
    snapshot_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))
    started_at: Mapped[datetime] = mapped_column(default=utcnow)
    applied_at: Mapped[datetime | None]
