"""Where the table lies among a sheet's titles, label rows, blank rows and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from bcsl_core.arrays import Bools
from bcsl_core.data.cells import MISSING_MARKS, NON_ANSWER, tidy_text
from bcsl_core.data.raw import RawColumn, ReadOptions
from bcsl_core.errors import require
from bcsl_core.wording import listed

Grid = Sequence[Sequence[str]]

_NUMBER = re.compile(r"[-+−($€£ ]*[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[ %€)]*")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_QUALTRICS_RECORDS = re.compile(
    r'"ImportId":"(startDate|endDate|status|ipAddress|progress|duration|finished|recordedDate'
    r"|_recordId|recipient\w+|externalDataReference|location\w+|distributionChannel"
    r'|userLanguage|\w+_(FIRST_CLICK|LAST_CLICK|PAGE_SUBMIT|CLICK_COUNT))"'
)


class Layout(NamedTuple):
    header_row: int  # counted from 1; 0 if there is none
    label_rows: int
    first_data: int  # counted from 0


def find_layout(grid: Grid, options: ReadOptions) -> Layout:
    """Find the names and the first row of data in the top rows of a sheet."""
    filled = {at: count for at, row in enumerate(grid) if (count := _filled(row))}
    header_row = options.header_row
    if header_row is None:
        top = _top_row(grid, filled)
        if _is_data(grid[top], grid[top + 1 :]):
            return Layout(0, 0, top)
        header_row = top + 1
    if header_row == 0:
        return Layout(0, 0, min(filled))
    require(header_row - 1 in filled, f"Row {header_row} is empty. Choose another header row.")
    label_rows = options.label_rows
    if label_rows is None:
        label_rows = _count_label_rows(grid[header_row:])
    return Layout(header_row, label_rows, header_row + label_rows)


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_word(cell: str) -> bool:
    return cell.strip() not in MISSING_MARKS and not _NUMBER.fullmatch(cell.strip())


def _below(rows: Grid, position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _top_row(grid: Grid, filled: dict[int, int]) -> int:
    width = sorted(filled.values())[len(filled) * 3 // 4]
    wide = [at for at, count in filled.items() if 2 * count > width]
    for at, following in pairwise(wide):
        row = grid[following]
        is_names = all(
            _is_word(cell) and _below(grid[following:], position).count(cell) == 1
            for position, cell in enumerate(row)
            if cell.strip()
        )
        if not (is_names and (filled[at] + 1 < filled[following] or len(grid[at]) < len(row))):
            return at
    return wide[-1]


def _is_data(row: Sequence[str], below: Grid) -> bool:
    """Whether the top row is like the rows below it, so that the columns have no names."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if len(cells) > 1 and all(cell.isdigit() for cell in cells):
        steps = {float(after) - float(cell) for cell, after in pairwise(cells)}
        if steps == {1} and (len(cells) > 3 or len(cells[0]) == 4):
            return False  # numbered items or years
    columns = [_below(below, position) for position in range(min(len(row), 100))]
    strangers = sum(
        cell not in column and 4 * len(set(column)) <= len(column)
        for cell, column in zip(row, columns, strict=False)
    )
    if 2 * strangers > len(columns):
        return False  # numbers, but not those that the columns keep repeating
    below = [other for other in below if other != row or not all(map(_is_word, cells))]
    return all(not _is_word(cell) or cell in _below(below, at) for at, cell in enumerate(row))


def _is_import_row(row: Sequence[str]) -> bool:
    """The last of Qualtrics' three header rows, which leaves no doubt where the data start."""
    return any(cell.startswith('{"ImportId"') for cell in row)


def _count_label_rows(rows: Grid) -> int:
    """Rows of question texts or units: words above every column of numbers."""
    for count, row in enumerate(rows[:2], start=1):
        if _is_import_row(row):
            return count
    if len(rows) < 4:
        return 0
    if not any(rows[0][:1]) and {"Response", "Open-Ended Response"} & set(rows[0]) - set(rows[1]):
        return 1  # SurveyMonkey
    worded = 0
    for position, cell in enumerate(rows[0]):
        below = _below(rows[1:50], position)
        if _is_word(cell):
            if cell in below or NON_ANSWER.fullmatch(cell.strip()):
                return 0
            worded += not any(map(_is_word, below)) and any(map(_NUMBER.fullmatch, below))
        elif _NUMBER.fullmatch(cell.strip()):
            return 0
    return int(worded >= 2)


def name_columns(
    columns: Sequence[RawColumn], grid: Grid, layout: Layout
) -> tuple[list[RawColumn], list[str]]:
    """Give the columns the names and labels above them, and say what was skipped."""
    above = grid[layout.header_row - 1 : layout.first_data] if layout.header_row else []
    named = []
    for position, column in enumerate(columns):
        name, label, import_id = [*_below(above, position), "", "", ""][:3]
        aside = "survey software's own record" if _QUALTRICS_RECORDS.search(import_id) else ""
        named.append(
            replace(column, name=name, label=tidy_text(label), aside=column.aside or aside)
        )
    notes = []
    if not layout.header_row:
        notes.append("The first row looks like data, so the columns were numbered.")
    top = layout.header_row - 1 if layout.header_row else layout.first_data
    if any(map(_filled, grid[:top])):
        notes.append(f"The text above row {top + 1} was skipped as a title.")
    if layout.label_rows and not _is_import_row(grid[layout.first_data - 1]):
        notes.append(f"{layout.label_rows} row(s) under the names were read as labels, not data.")
    return named, notes


def unique_names(columns: Sequence[RawColumn]) -> tuple[list[RawColumn], list[str]]:
    """Number the columns that have no name or the name of another."""
    names = [tidy_text(column.name) for column in columns]
    taken, seen = set(names), Counter[str]()
    renamed = []
    for position, (name, column) in enumerate(zip(names, columns, strict=True), start=1):
        seen[name] += 1
        unique = name
        while unique in taken and (not name or seen[name] > 1):
            unique = f"{unique} ({seen[name]})" if unique else f"Column {position}"
        taken.add(unique)
        renamed.append(column if unique == column.name else replace(column, name=unique))
    repeated = [name for name, count in seen.items() if name and count > 1]
    return renamed, [f"Repeated names were numbered: {listed(repeated)}."] * bool(repeated)


def drop_furniture(columns: Sequence[RawColumn]) -> tuple[list[RawColumn], list[str]]:
    """Without blank rows and margins, repeated headers, and totals or notes at the foot."""
    columns = [c for c in columns if c.name.strip() or not _holds(c, "").all()]
    if not columns:
        return [], []
    blank = _in_every(columns, [""] * len(columns))
    repeats = _repeated_headers(columns) & ~blank
    keep = ~(blank | repeats)
    notes = [f"{repeats.sum():,} repeat(s) of the header were skipped."] * bool(repeats.any())
    last_rows, footnotes = np.flatnonzero(keep)[-12:], 0
    foot = list(zip(*(column.values(column.codes[last_rows]) for column in columns), strict=True))
    for row, cells in zip(last_rows[:0:-1], foot[:0:-1], strict=True):
        first = next((cell for cell in cells if cell), "")
        column = columns[cells.index(first)]
        is_note = len(columns) > 2 and _filled(cells) == 1 and column is columns[0]
        is_note = is_note and _is_word(first) and (" " in first or bool(len(column.numbers)))
        is_total = _TOTAL.fullmatch(first) and (
            _filled(cells) < len(cells) or any(_is_sole_largest(other, row) for other in columns)
        )
        if column.counts[column.codes[row]] > 1 or not (is_note or is_total):
            break
        keep[row] = False
        footnotes += 1
    if footnotes:  # not quoted: notes go into reports, and a lone cell may be a person's name
        notes.append(f"{footnotes} row(s) at the foot were skipped as totals or footnotes.")
    return [column if keep.all() else _keep_rows(column, keep) for column in columns], notes


def _repeated_headers(columns: Sequence[RawColumn]) -> Bools:
    """Under the names "smoker" and "male" the same words are data, so they must occur only so."""
    names = [tidy_text(column.name) for column in columns]
    rows = _in_every(columns, names)
    if rows.any() and (len(columns) > 3 or any(len(column.numbers) for column in columns)):
        named = (_holds(column, name) for column, name in zip(columns, names, strict=True) if name)
        return rows & all(holds.sum() == rows.sum() for holds in named)
    return np.zeros_like(rows)


def _is_sole_largest(column: RawColumn, row: int) -> bool:
    code = int(column.codes[row])
    return code == len(column.numbers) - 1 and bool(column.counts[code] == 1)


def _holds(column: RawColumn, text: str) -> Bools:
    position = pc.index(column.texts, text).as_py() if len(column.texts) else -1
    if position < 0:
        return np.zeros(len(column.codes), dtype=bool)
    return column.codes == len(column.numbers) + position


def _in_every(columns: Sequence[RawColumn], texts: Sequence[str]) -> Bools:
    rows = np.ones(len(columns[0].codes), dtype=bool)
    for column, text in zip(columns, texts, strict=True):
        rows &= _holds(column, text)
        if not rows.any():
            break
    return rows


def _keep_rows(column: RawColumn, keep: Bools) -> RawColumn:
    codes = column.codes[keep]
    seen = np.bincount(codes, minlength=column.size) > 0
    first_text = len(column.numbers)
    return replace(
        column,
        numbers=column.numbers[seen[:first_text]],
        texts=column.texts.filter(seen[first_text:]),
        codes=(np.cumsum(seen) - 1).astype(codes.dtype).take(codes),
    )
