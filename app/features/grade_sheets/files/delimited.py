"""Fill cells of a CSV file, which keeps its encoding, separator, quotation marks, decimal mark and line ends."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

from app.core.pages.languages import language
from app.domain.sheets.tables import SheetTable
from app.features.grade_sheets.files.base import CellPosition, Unfillable
from grading.text import decode_text, encode_like


class Delimited:
    suffix = ".csv"
    mimetype = "text/csv"
    has_formulas = False  # none has a stored result that could go stale

    def __init__(self, data: bytes, table: SheetTable) -> None:
        self._data = data
        self._text = decode_text(data) or ""
        if not table.separator or encode_like(data, self._text) != data:
            raise Unfillable
        self._separator = table.separator
        self._rows = {row.line - 1: row for row in table.rows}
        self._starts = [0, *accumulate(map(len, io.StringIO(self._text, newline="")))]
        # A field as the `csv` module delimits it: leading spaces (group 1), a quoted part (group 2), and the rest.
        self._field = re.compile(rf'( *)("(?>(?:[^"]|"")*)")?[^{re.escape(table.separator)}\r\n]*')

    def is_formula(self, cell: CellPosition) -> bool:
        return self._rows[cell.row].cell(cell.column).startswith("=")

    def filled(self, numbers: Mapping[CellPosition, float]) -> bytes:
        mark = self._decimal_mark({cell.column for cell in numbers})
        pieces = []
        copied = 0
        fields_added = Counter[int]()
        for cell, number in sorted(numbers.items()):
            field, fields_short = self._field_at(cell)
            text = f"{number:.15g}".replace(".", mark)
            if self._separator in text or field[2]:
                text = f'"{text}"'
            if fields_short:
                pieces += [self._text[copied : field.end()], self._separator * (fields_short - fields_added[cell.row])]
                fields_added[cell.row] = fields_short
            else:
                pieces.append(self._text[copied : field.end(1)])
            pieces.append(text)
            copied = field.end()
        return encode_like(self._data, "".join([*pieces, self._text[copied:]]))

    def _field_at(self, cell: CellPosition) -> tuple[re.Match[str], int]:
        """Return the cell's field and 0 or, in a row that is too short, its last field and how many are missing."""
        position = self._starts[cell.row]
        column = 0
        while True:
            field = self._field.match(self._text, position)
            assert field is not None
            if column == cell.column or not self._text.startswith(self._separator, field.end()):
                return field, cell.column - column
            position = field.end() + 1
            column += 1

    def _decimal_mark(self, columns: set[int]) -> str:
        """Return the mark of the grades already there, or of other numbers, or the one that goes with the separator."""
        grades = [cell for row in self._rows.values() for column, cell in enumerate(row.cells) if column in columns]
        all_cells = [cell for row in self._rows.values() for cell in row.cells]
        for cells in (grades, all_cells):
            marks = Counter(found[1] for cell in cells if (found := re.fullmatch(r"\d{1,3}([.,])\d\d?", cell)))
            if marks:
                return marks.most_common(1)[0][0]
        return {";": ",", ",": "."}.get(self._separator, "," if language() == "pt-BR" else ".")
