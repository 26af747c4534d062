"""An invitation to a team. The team itself is an `Attempt`."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to
from app.domain.courses.items.models import Item
from app.domain.identity.models import User


class InvitationState(StrEnum):
    SENT = "sent"
    RETURNED = "returned"  # it was accepted by someone who brings used attempts, and went back to be confirmed
    DECLINED = "declined"  # kept, so that it cannot be sent again and again


class TeamInvitation(Base):
    __tablename__ = "team_invitations"
    __table_args__ = (sa.UniqueConstraint("item_id", "sender_id", "recipient_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"))
    sender_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    recipient_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    whole_lesson: Mapped[bool]  # it is for the lesson's other team exercises too
    state: Mapped[str] = mapped_column(default=InvitationState.SENT)

    item: Mapped[Item] = relationship()
    sender: Mapped[User] = relationship(foreign_keys=sender_id)
    recipient: Mapped[User] = relationship(foreign_keys=recipient_id)

    @property
    def is_open(self) -> bool:
        return self.state != InvitationState.DECLINED

    def covers(self, exercise: Item) -> bool:
        """Whether it is for this exercise of its lesson."""
        return self.whole_lesson or self.item_id == exercise.id
