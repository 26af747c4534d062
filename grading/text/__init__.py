"""Text handling: languages and translation, encodings, numbers, sheets, Markdown with mathematics, and TOML."""

from grading.text.decoding import decode_text, encode_like, tidy_text
from grading.text.languages import LANGUAGES, Text, pick, with_decimal_mark
from grading.text.markup import (
    IMAGE_NAME,
    IMAGE_SCHEME,
    maths_problems,
    plain_formulas,
    plain_text,
    render_formulas,
    render_inline,
    render_markdown,
)
from grading.text.notebook_markup import render_notebook_markdown
from grading.text.numbers import AmbiguousNumber, parse_number, unambiguous
from grading.text.problems import LessonError, Problem
from grading.text.sheets import (
    SEPARATORS,
    WORKBOOK_SIGNATURES,
    SheetRow,
    WorkbookTooLarge,
    WorkbookUnreadable,
    cell_text,
    csv_rows,
    worksheets,
)
from grading.text.tables import place_name
from grading.text.translation import Bilingual, in_language
from grading.text.workbook_reader import MAX_CELLS
