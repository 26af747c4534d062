"""A script that reads a workbook on standard input, and prints its visible sheets' cells and merged ranges as JSON.

A file of a few kilobytes can describe billions of cells, and calamine aborts its process when memory runs out. So
it runs apart from the server, under limits.
"""

import io
import json
import resource
import sys

MEMORY_BYTES = 400 * 2**20
CPU_SECONDS = 5
MAX_CELLS = 1_000_000
MAX_OUTPUT = 16 * 2**20
# Exit statuses.
UNREADABLE = 3
TOO_LARGE = 4


def main() -> int:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sheets = {}
    cells = 0
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        for metadata in workbook.sheets_metadata:
            if metadata.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(metadata.name)
            if sheet.end:
                last_row, last_column = sheet.end
                cells += (last_row + 1) * (last_column + 1)
                if cells > MAX_CELLS:
                    return TOO_LARGE
                sheets[metadata.name] = {
                    "lines": sheet.to_python(skip_empty_area=False),
                    "merged": [[*first, *last] for first, last in sheet.merged_cell_ranges or ()],
                }
    except CalamineError as error:
        return TOO_LARGE if "limit exceeded" in str(error) else UNREADABLE
    output = json.dumps(sheets, default=str)
    if len(output) > MAX_OUTPUT:
        return TOO_LARGE
    sys.stdout.write(output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
