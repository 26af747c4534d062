"""The yardstick for an answer's cost: a Flask and SQLAlchemy route that reads a user and inserts a row."""

import os
from typing import Any

import sqlalchemy as sa
from flask import Flask, request
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    pass


class Person(Base):
    __tablename__ = "people"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]


class Row(Base):
    __tablename__ = "rows"

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(sa.ForeignKey("people.id"))
    text: Mapped[str]


def create_app() -> Flask:
    app = Flask(__name__)
    app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["BARE_DATABASE"]
    db = SQLAlchemy(app, metadata=Base.metadata)

    def as_durable_as_margem(connection: Any, _record: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")

    with app.app_context():
        sa.event.listen(db.engine, "connect", as_durable_as_margem)
        db.create_all()
        db.session.add(Person(id=1, name="Someone"))
        db.session.commit()

    @app.route("/", methods=["GET", "POST"])
    def store() -> tuple[str, int]:
        db.session.add(Row(person_id=db.session.get_one(Person, 1).id, text=request.form.get("s0", "")))
        db.session.commit()
        return "", 204

    return app
