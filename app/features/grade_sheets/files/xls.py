"""Fill cells of an Excel 97–2003 workbook."""

import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from app.core.grouping import group_by
from app.features.grade_sheets.files.base import CellPosition, Unfillable
from app.features.grade_sheets.files.biff import Biff, BiffRecord, packed, rewritten, sheet_name, substream
from app.features.grade_sheets.files.compound import CompoundFile

STREAM = "Workbook"
ONE_CELL = {Biff.BLANK, Biff.NUMBER, Biff.RK, Biff.LABEL, Biff.LABEL_SST, Biff.R_STRING, Biff.BOOL_ERR, Biff.FORMULA}
# A run of cells in one record: the record for one such cell, and the bytes that each takes. Both start with the style.
RUNS: dict[int, tuple[Biff, int]] = {Biff.MUL_BLANK: (Biff.BLANK, 2), Biff.MUL_RK: (Biff.RK, 6)}
AFTER_A_FORMULA = {Biff.SHARED_FORMULA, Biff.ARRAY, Biff.TABLE, Biff.STRING, Biff.CONTINUE}
DEFAULT_STYLE = 15
ROW_HAS_STYLE = 0x80
WORKSHEET = 0


class Xls:
    suffix = ".xls"
    mimetype = "application/vnd.ms-excel"

    def __init__(self, data: bytes, name: str) -> None:
        self._file = CompoundFile(data)
        self._stream = self._file.stream(STREAM)
        self._workbook = list(substream(self._stream, 0))
        bound = {record.unpack("I")[0]: record for record in self._workbook if record.kind == Biff.BOUND_SHEET}
        if any(record.kind == Biff.FILE_PASS for record in self._workbook):
            raise Unfillable
        self._sheets: dict[str, list[BiffRecord]] = {}
        end = self._workbook[-1].end
        for start, sheet in sorted(bound.items()):
            if start < end:
                raise Unfillable
            if sheet.body[5] == WORKSHEET:
                records = list(substream(self._stream, start))
                self._sheets[sheet_name(sheet)] = records
                end = records[-1].end
        self._sheet = self._sheets[name]
        self._formulas = {CellPosition(*record.unpack("HH")) for record in self._of_kind(Biff.FORMULA)}
        self._rows = {record.unpack("H")[0]: record for record in self._of_kind(Biff.ROW)}
        self._column_styles = [record.unpack("HH2xH") for record in self._of_kind(Biff.COL_INFO)]

    @property
    def has_formulas(self) -> bool:
        return any(record.kind == Biff.FORMULA for sheet in self._sheets.values() for record in sheet)

    def is_formula(self, cell: CellPosition) -> bool:
        return cell in self._formulas

    def filled(self, numbers: Mapping[CellPosition, float]) -> bytes:
        by_row: dict[int, dict[int, float]] = defaultdict(dict)
        for cell, number in numbers.items():
            by_row[cell.row][cell.column] = number
        records_by_row = group_by(self._of_kind(*ONE_CELL, *RUNS), lambda record: record.unpack("H")[0])
        edits: dict[BiffRecord, bytes] = {}
        for row, wanted in by_row.items():
            edits |= self._row_edits(row, records_by_row[row], wanted)
        strings = sum(
            record.kind == Biff.LABEL_SST and CellPosition(*record.unpack("HH")) in numbers for record in edits
        )
        edits |= self._bookkeeping(by_row, strings)
        records = [record for part in (self._workbook, *self._sheets.values()) for record in part]
        return self._file.replacing(STREAM, rewritten(self._stream, records, edits))

    def _of_kind(self, *kinds: int) -> Iterator[BiffRecord]:
        return (record for record in self._sheet if record.kind in kinds)

    def _row_edits(self, row: int, row_records: list[BiffRecord], wanted: dict[int, float]) -> dict[BiffRecord, bytes]:
        """Return the new bytes of each record that has to change for the row to hold the wanted numbers."""
        edits = {record: _with_numbers(record, wanted) for record in row_records if wanted.keys() & _columns(record)}
        absent = wanted.keys() - {column for record in row_records for column in _columns(record)}
        last = self._last_part_of(row_records[-1])
        # A row's records are in the order of their columns.
        for later, columns in groupby(sorted(absent), lambda column: _first_after(row_records, column)):
            new = b"".join(
                _number_record(row, column, self._inherited_style(row, column), wanted[column]) for column in columns
            )
            beside = later or last
            old = edits.get(beside, packed(beside.kind, beside.body))
            edits[beside] = new + old if later else old + new
        return edits

    def _last_part_of(self, cell: BiffRecord) -> BiffRecord:
        """Return the cell's last record. A formula may be followed by its shared definition or its text result."""
        index = bisect_left(self._sheet, cell)
        while self._sheet[index + 1].kind in AFTER_A_FORMULA:
            index += 1
        return self._sheet[index]

    def _inherited_style(self, row: int, column: int) -> int:
        flags, style = self._rows[row].unpack("HH", 12) if row in self._rows else (0, 0)
        if flags & ROW_HAS_STYLE:
            return style & 0xFFF
        return next((style for first, last, style in self._column_styles if first <= column <= last), DEFAULT_STYLE)

    def _bookkeeping(self, by_row: Mapping[int, Mapping[int, float]], strings_replaced: int) -> dict[BiffRecord, bytes]:
        """Return the edits that widen the rows and the sheet, recount shared strings, and ask for a recalculation."""
        edits = {self._rows[row]: _widened(self._rows[row], 2, by_row[row]) for row in by_row.keys() & self._rows}
        for record in self._of_kind(Biff.DIMENSIONS):
            edits[record] = _widened(record, 8, {column for columns in by_row.values() for column in columns})
        for record in self._workbook:
            if record.kind == Biff.SST:
                edits[record] = record.with_values("I", 0, max(0, record.unpack("I")[0] - strings_replaced))
        for first, *others in self._sheets.values():
            kinds = {record.kind for record in others}
            if Biff.FORMULA in kinds and Biff.UNCALCED not in kinds:
                edits[first] = packed(first.kind, first.body) + packed(Biff.UNCALCED, bytes(2))
        return edits


def _columns(record: BiffRecord) -> range:
    (first,) = record.unpack("H", 2)
    if record.kind not in RUNS:
        return range(first, first + 1)
    _single, size = RUNS[record.kind]
    return range(first, first + (len(record.body) - 6) // size)


def _first_after(row_records: list[BiffRecord], column: int) -> BiffRecord | None:
    return next((record for record in row_records if _columns(record).start > column), None)


def _number_record(row: int, column: int, style: int, number: float) -> bytes:
    return packed(Biff.NUMBER, struct.pack("<HHHd", row, column, style, number))


def _with_numbers(record: BiffRecord, wanted: Mapping[int, float]) -> bytes:
    """Return the record with the wanted numbers in it. A run of cells is split into a record for each."""
    (row,) = record.unpack("H")
    single, size = RUNS.get(record.kind, (record.kind, len(record.body) - 4))
    records = []
    for index, column in enumerate(_columns(record)):
        start = 4 + index * size
        if column in wanted:
            records.append(_number_record(row, column, record.unpack("H", start)[0], wanted[column]))
        else:
            records.append(packed(single, struct.pack("<HH", row, column) + record.body[start : start + size]))
    return b"".join(records)


def _widened(record: BiffRecord, offset: int, columns: Collection[int]) -> bytes:
    """Return the record with its range of columns, at this offset, widened to include these."""
    first, past_last = record.unpack("HH", offset)
    return record.with_values(
        "HH", offset, min([first, *columns]), max([past_last, *(column + 1 for column in columns)])
    )
