"""Index the fields of a document by keys that do not change when its rows are added, moved or removed.

A field's name in a form goes by position: ask.0.option.2.text.en. Its key goes by ids:
ask/choice-vote/option/o4f2a9c/text@en.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from flask_babel import _

from app.core.pages.versions import fingerprint
from app.features.editor import forms
from app.features.editor.documents import QUESTIONS_SLOT, Tables, as_text, rows_of
from app.features.editor.filters import in_reader_language
from grading.lessons import FieldSpec

Trail = tuple[tuple[FieldSpec, int], ...]  # the rows that lead to something, each with its index


def _name(trail: Trail, *last: str) -> str:
    return ".".join([*(f"{slot.name}.{index}" for slot, index in trail), *filter(None, last)])


def _headings(trail: Trail) -> list[str]:
    return [
        f"{_('Question') if slot is QUESTIONS_SLOT else in_reader_language(slot.label)} {index + 1}"
        for slot, index in trail
    ]


@dataclass(frozen=True)
class FormField:
    """One input of the form. A text has one for each language."""

    slot: FieldSpec
    trail: Trail
    table: Tables  # that holds the slot
    value: Any
    language: str = ""

    @property
    def name(self) -> str:
        return _name(self.trail, "" if self.slot.shape == "texts" else self.slot.name, self.language)

    @property
    def label(self) -> str:
        headings = _headings(self.trail)
        label = in_reader_language(self.slot.label)
        repeats_heading = bool(headings) and headings[-1].rpartition(" ")[0] == label
        return " · ".join(headings if repeats_heading else [*headings, label])

    @property
    def version_entry(self) -> list[Any]:
        """The value in a list, since a `Version` would ignore the line breaks and indentation of a bare string."""
        return [self.value]

    @property
    def digest(self) -> str:
        return fingerprint(self.version_entry)


@dataclass(frozen=True)
class ListRow:
    """One entry of a list: a question, a statement, an option."""

    trail: Trail  # ends with this row
    parent: str  # the key of the row that holds the list, or "" for the document
    value: Any

    @property
    def slot(self) -> FieldSpec:
        return self.trail[-1][0]

    @property
    def index(self) -> int:
        return self.trail[-1][1]

    @property
    def name(self) -> str:
        return _name(self.trail)

    @property
    def label(self) -> str:
        return " · ".join(_headings(self.trail))


def _row_id(slot: FieldSpec, row: Any, index: int) -> str:
    """Return what stands for the row in a key: its id, or its position if it has none."""
    if not isinstance(row, dict):
        return str(index)
    if slot is QUESTIONS_SLOT:  # a pause may have one question of each type with no id
        return quote(f"{row.get('type')}-{row.get('id', '')}", safe="")
    return quote(str(row.get("id", index)), safe="")


class FieldIndex:
    """The rows and fields of `tables`, by key and in the page's order. The key of a row ends with a slash."""

    def __init__(self, tables: Tables, slots: Sequence[FieldSpec], languages: list[str]) -> None:
        self.tables = tables
        self.slots = slots
        self.languages = languages
        self.rebuild()

    def rebuild(self) -> None:
        """Index the tables again. Call it after changing a list of rows."""
        self.fields: dict[str, FormField] = {}
        self.rows: dict[str, ListRow] = {}
        self._add_table(self.tables, self.slots, "", ())

    @property
    def layout(self) -> str:
        """A digest of what decides which inputs a page shows: the rows, the fields, and a judge's type and table."""
        deciding = [field.value for field in self.fields.values() if field.slot.name in ("type", "table")]
        return fingerprint([*self.rows, *self.fields, *deciding])

    def rows_in(self, parent: str, slot: FieldSpec) -> list[Any]:
        """Return this slot's list in the row with the key `parent`, to be changed in place."""
        table = self.rows[parent].value if parent else self.tables
        rows = table[slot.name] = rows_of(table.get(slot.name))
        return rows

    def set(self, key: str, value: Any) -> None:
        field = self.fields[key]
        slot = field.slot
        if slot.shape == "texts":
            texts = field.table[slot.name]
            _slot, index = field.trail[-1]
            texts[index] = self._reworded(texts[index], field.language, value)
        elif slot.shape == "text":
            forms.put(field.table, slot, self._reworded(field.table.get(slot.name), field.language, value))
        else:
            forms.put(field.table, slot, value)
        self.fields[key] = FormField(slot, field.trail, field.table, value, field.language)

    def _reworded(self, text: Any, language: str, wording: str) -> Any:
        return forms.as_stored_text(as_text(text, self.languages) | {language: wording}, self.languages)

    def _add_table(self, table: Tables, slots: Sequence[FieldSpec], prefix: str, trail: Trail) -> None:
        for slot in slots:
            value = table.get(slot.name)
            if slot.shape in ("rows", "texts"):
                self._add_rows(table, slot, prefix, trail)
            elif slot.shape == "text":
                self._add_text(table, slot, value, prefix + slot.name, trail)
            else:
                parsed = forms.parse(slot, forms.as_typed(slot, value))
                self.fields[prefix + slot.name] = FormField(slot, trail, table, parsed)

    def _add_rows(self, table: Tables, slot: FieldSpec, prefix: str, trail: Trail) -> None:
        for index, row in enumerate(rows_of(table.get(slot.name))):
            key = f"{prefix}{slot.name}/{_row_id(slot, row if slot.shape == 'rows' else None, index)}/"
            if key in self.rows:  # an uploaded file can repeat an id
                key = f"{key[:-1]}#{index}/"
            inner = (*trail, (slot, index))
            self.rows[key] = ListRow(inner, prefix, row)
            if slot.shape == "texts":
                self._add_text(table, slot, row, key, inner)
            else:
                self._add_table(row, forms.slots_of(slot, row), key, inner)

    def _add_text(self, table: Tables, slot: FieldSpec, text: Any, key: str, trail: Trail) -> None:
        wordings = as_text(text, self.languages)
        for tag in self.languages:
            self.fields[f"{key}@{tag}"] = FormField(slot, trail, table, forms.parse(slot, wordings.get(tag, "")), tag)
