"""Split an exercise's private table into the rows that students get, and the two parts that are held out."""

import csv
import hashlib
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from grading.lessons.content import Exercise, Prediction
from grading.lessons.data_columns import Cell
from grading.lessons.data_tables import DataTable, read_table

PRIVATE_FOLDER = "private"
T = TypeVar("T")


class Parts(NamedTuple, Generic[T]):
    training: T
    feedback: T  # reports show the score on these rows
    graded: T  # the marks come from these


def split_rows(lots: Sequence[float], training_share: float) -> Parts[list[int]]:
    """Return the rows of each part, given each row's lot, from 0 to 1. The held-out parts get equal shares."""
    parts: Parts[list[int]] = Parts([], [], [])
    for row in sorted(range(len(lots)), key=lots.__getitem__):
        parts[(lots[row] >= training_share) + (lots[row] >= (1 + training_share) / 2)].append(row)
    return parts


def split_table(folder: Path, prediction: Prediction) -> Parts[DataTable]:
    """Return the parts of the exercise's table, without the rows that have no target."""
    table = read_table((folder / PRIVATE_FOLDER / prediction.table).read_bytes(), prediction.target)
    lots = _lots(table)
    labels = table.columns[prediction.target]

    def part(rows: list[int]) -> DataTable:
        labelled = [row for row in rows if labels[row] is not None]
        return DataTable({name: [values[row] for row in labelled] for name, values in table.columns.items()})

    return Parts(*map(part, split_rows(lots, prediction.training_share)))


def attached_file(folder: Path, exercise: Exercise, name: str) -> bytes:
    """Return one of the exercise's attachments: a file in its folder, or the training rows of its table."""
    for judging in exercise.judges.values():
        if judging.prediction and judging.prediction.training_file == name:
            return _as_csv(split_table(folder, judging.prediction).training)
    return (folder / name).read_bytes()


def written(cell: Cell) -> str:
    """Return a cell as the training file has it."""
    return "" if cell is None else cell if isinstance(cell, str) else repr(cell + 0.0).removesuffix(".0")


def _lots(table: DataTable) -> list[float]:
    """Draw each row's lot from its own values, so that editing other rows never holds out one that students have."""
    seen: Counter[str] = Counter()
    lots = []
    for row in table.rows:
        text = "\0".join(sorted(map(written, row)))
        seen[text] += 1
        digest = hashlib.sha256(f"{seen[text]}\0{text}".encode(errors="replace")).digest()
        lots.append(int.from_bytes(digest[:6]) / 2**48)
    return lots


def _as_csv(table: DataTable) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(table.columns), *(map(written, row) for row in table.rows)])
    return text.getvalue().encode(errors="replace")
