"""Tables as CSV files and as a workbook, in which a name can never act as a formula."""

import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

SHEET_CELLS = 300_000  # the workbook is for reading; a larger table is whole in its CSV file
_FORMULA = re.compile(r"'*\s*[=+\-@].", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_bytes(table: pd.DataFrame, for_excel: bool = False) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs if asked. Text row labels are kept."""
    table = _with_labels(table)
    guarded = table.set_axis([_guarded(str(name)) for name in table.columns], axis="columns")
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            column = table.iloc[:, place]
            changes = {value: _guarded(value) for value in column.unique()}
            if any(after is not before for before, after in changes.items()):
                guarded.isetitem(place, column.map(changes))
    text = guarded.to_csv(index=False, lineterminator="\n")
    return text.encode("utf-8-sig" if for_excel else "utf-8", errors="replace")


def workbook_bytes(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx file with one sheet per table."""
    import xlsxwriter  # most commands write no workbook

    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, table in tables.items():
            sheet, table = book.add_worksheet(name[:31]), _with_labels(table)
            rows = min(len(table), SHEET_CELLS // max(table.shape[1], 1))
            for place, heading in enumerate(map(str, table.columns)):
                sheet.write_string(0, place, heading, bold)
                cells = table.iloc[:rows, place].tolist()
                for row, cell in enumerate(cells, 1):
                    _write_cell(sheet, row, place, cell)
                texts = [heading, *(cell for cell in cells[:200] if isinstance(cell, str))]
                sheet.set_column(place, place, min(max(8, *map(len, texts)) + 2, 60))
            if rows < len(table):
                note = f"The first {rows:,} of {len(table):,} rows. {name}.csv holds them all."
                sheet.write_string(rows + 1, 0, note, bold)
            sheet.freeze_panes(1, 0)
    return buffer.getvalue()


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, bool(cell))
    elif isinstance(cell, int | float | np.number) and np.isfinite(cell):
        sheet.write_number(row, column, cell)
    elif not pd.isna(cell):
        sheet.write_string(row, column, str(cell))  # `write` would take {=1+1} for a formula


def _with_labels(table: pd.DataFrame) -> pd.DataFrame:
    if pd.api.types.is_numeric_dtype(table.index) or table.index.empty:
        return table
    return table.reset_index(names=table.index.name or "", allow_duplicates=True)


def _guarded(cell: Any) -> Any:
    """CSV has no way to mark text, so a leading apostrophe does it, as in a spreadsheet."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
