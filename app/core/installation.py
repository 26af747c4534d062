"""The installation's settings and secrets."""

import secrets
from collections.abc import Callable

from flask import current_app
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import Base, db, insert
from app.core.settings import Settings


class Secret(Base):
    """A secret of the installation. It is in the database, so that all machines and every backup have it."""

    __tablename__ = "secrets"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


def current_settings() -> Settings:
    settings: Settings = current_app.config["SETTINGS"]
    return settings


def stored_secret(name: str, make: Callable[[], str] = secrets.token_hex) -> str:
    """Return the named secret. The first call makes it, and commits."""
    if db.session.get(Secret, name) is None:
        db.session.execute(insert(Secret).values(name=name, value=make()).on_conflict_do_nothing())
        db.session.commit()
    return db.session.get_one(Secret, name).value


def seeding_secret() -> bytes:
    """Return the key that seeds the random choice of wordings and of grading instances."""
    key: bytes = current_app.config["DRAW_KEY"]
    return key
