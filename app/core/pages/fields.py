"""Forms, and fields that accept what people really type."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from flask import render_template
from flask_babel import _, format_decimal, lazy_gettext
from flask_wtf import FlaskForm
from wtforms import Field, StringField
from wtforms.validators import DataRequired, Length, StopValidation
from wtforms.widgets import TextInput

from app.core.database import db
from app.core.pages.languages import language
from app.core.pages.responses import is_going_back
from app.core.refusal import Refusal
from grading.text import AmbiguousNumber, in_language, parse_number, unambiguous


class Form(FlaskForm):
    """The base of every form."""

    class Meta:
        csrf = False  # checked for every request, before the view

    @property
    def is_stale(self) -> bool:
        return False

    def conflicts(self) -> Iterable[tuple[Field, str]]:
        """Yield the errors among fields that are each valid. A field shows its first."""
        return ()

    def validate(self, extra_validators: Any = None) -> bool:
        if is_going_back() or not super().validate(extra_validators):
            return False
        for field, message in self.conflicts():
            field.errors = field.errors or [message]
        return not self.errors


def page_status(*, is_stale: object, is_invalid: object = False) -> int:
    """Return the status of a page with a form: 409 if that was stale, and 422 if it was invalid."""
    if is_stale:
        return 409
    return 422 if is_invalid else 200


def form_page(template: str, form: Form, **context: Any) -> tuple[str, int]:
    return render_template(template, form=form, **context), page_status(is_stale=form.is_stale, is_invalid=form.errors)


@contextmanager
def refusals_on(form: Form) -> Iterator[None]:
    """Show a refusal above the form, with what was typed still in it."""
    try:
        yield
    except Refusal as refusal:
        db.session.rollback()
        form.form_errors.append(str(refusal))


def required() -> DataRequired:
    return DataRequired(lazy_gettext("Fill this in."))


def at_most(characters: int) -> Length:
    return Length(max=characters, message=lazy_gettext("Use at most %(max)d characters."))


class LineField(StringField):
    """One line of text, without stray spaces."""

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = " ".join(valuelist[0].split()) if valuelist else ""


class NumberField(Field):
    """A number in a range, with a decimal comma or point. It asks if "1.000" could be either 1 or 1000."""

    widget = TextInput()
    question = ""  # about an ambiguous number

    def __init__(
        self, label: Any, low: float, high: float, *, whole: bool = False, optional: bool = False, **options: Any
    ) -> None:
        super().__init__(label, render_kw={"inputmode": "numeric" if whole else "decimal"}, **options)
        self.low = low
        self.high = high
        self.whole = whole
        self.optional = optional

    def _value(self) -> str:
        if self.raw_data:
            return str(self.raw_data[0])
        return "" if self.data is None else unambiguous(format_decimal(self.data, "0.##########"))

    def process_formdata(self, valuelist: list[str]) -> None:
        typed = valuelist[0].strip().removesuffix("%") if valuelist else ""
        try:
            self.data = parse_number(typed, self.low, self.high) if typed else None
        except AmbiguousNumber as ambiguous:
            self.data = math.nan
            self.question = in_language(ambiguous.args[0], language()) + "."
        except ValueError:
            self.data = math.nan

    def pre_validate(self, form: Any) -> None:
        if self.question:
            raise StopValidation(self.question)
        if self.data is None and self.optional:
            return
        if self.data is None or not self.low <= self.data <= self.high or (self.whole and self.data % 1):
            limits = {"low": f"{self.low:g}", "high": f"{self.high:g}"}
            if self.whole:
                raise StopValidation(_("Give a whole number from %(low)s to %(high)s.", **limits))
            raise StopValidation(_("Give a number from %(low)s to %(high)s.", **limits))
        if self.whole:
            self.data = int(self.data)
