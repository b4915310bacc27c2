"""What a column is, judged by its values: levels, a measurement, or no variable at all."""

import re
from collections.abc import Sequence

import numpy as np

from bcsl_core.arrays import Bools, Floats
from bcsl_core.data.cells import NON_ANSWER
from bcsl_core.data.dataset import MAX_LEVELS
from bcsl_core.data.frames import DATE_REASON
from bcsl_core.data.raw import RawColumn, spell

FEW_LEVELS = 10  # up to this many different numbers are levels in any table
_FEW_CODES = 12  # the same, in a table that holds nothing but codes
_ROWS_PER_CODE = 20
_ROWS_PER_TEXT = 4
_USUAL_MISSING_CODES = frozenset(
    (-1, -7, -8, -9, -77, -88, -98, -99, -999, -9999, 9, 77, 88, 97, 98, 99)
) | {777, 888, 997, 998, 999, 9998, 9999, 99999}
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|seqn|eid)($|[\W_])|^index$|^(unnamed|column) ?:? \d)|[a-z]I[dD]$"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TEXT_PATTERNS = {
    DATE_REASON: re.compile(
        r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d\d?:\d\d:\d\d"
        rf"|\d\d?[-. ]*{_MONTH}[-,. ]*\d{{2,4}}|(\w+, )?{_MONTH}\.? \d\d?,? \d{{4}})([ T.,].*)?",
        re.IGNORECASE,
    ),
    "e-mail addresses": re.compile(r"[^@\s]+@[^@\s]+\.\w+"),
    "internet addresses": re.compile(r"https?://\S+|\d{1,3}(\.\d{1,3}){3}"),
    "street addresses": re.compile(
        r"\d+\w? .+ (st|street|rd|road|ave|avenue|lane|ln|drive|dr|way|blvd)\b.*", re.IGNORECASE
    ),
}


def code_columns(columns: Sequence[RawColumn]) -> frozenset[str]:
    """The columns whose many different numbers are codes of levels, not amounts.

    One column cannot show this: a score of 0 to 40 looks the same. So the whole table must be
    gapless codes from 0 or 1, and several columns must have many, since one or two among small
    codes are nearly always a score or an age.
    """
    many = []
    for column in columns:
        numbers = column.numbers
        if column.counts[len(numbers) :].any() or not _whole(numbers) or numbers[0] < 0:
            return frozenset()
        if len(numbers) > FEW_LEVELS and not _is_identifier(column, numbers, len(column.codes)):
            if numbers[0] > 1 or len(numbers) < 0.9 * numbers[-1] or len(numbers) >= MAX_LEVELS:
                return frozenset()
            many.append(column)
    several = sum(column.size > _FEW_CODES for column in many) >= 4
    return frozenset(
        column.name
        for column in many
        if (several or column.size <= _FEW_CODES)
        and len(column.codes) >= _ROWS_PER_CODE * column.size
    )


def is_measurement(column: RawColumn, answered: Bools) -> bool:
    """Whether the column holds too many different numbers for each to be a level."""
    first_text = len(column.numbers)
    numbers = column.numbers[answered[:first_text]]
    if len(numbers) <= FEW_LEVELS or (column.categories and len(numbers) < MAX_LEVELS):
        return False
    if len(numbers) < MAX_LEVELS and all(spell(n) in column.value_labels for n in numbers):
        return False
    counts = column.counts * answered
    return bool(counts[:first_text].sum() > counts[first_text:].sum())


def reason_to_leave_out(column: RawColumn, answered: Bools, measurement: bool) -> str:
    """Why the column is no variable, or "" if it is one."""
    if column.aside:
        return column.aside
    first_text = len(column.numbers)
    rows = int(column.counts[answered].sum())
    distinct = int(answered.sum())
    texts = np.flatnonzero(answered[first_text:]) + first_text
    if measurement or not len(texts):
        numbers = column.numbers[answered[:first_text]]
        if _is_identifier(column, numbers, rows):
            return "an identifier or row number"
        return DATE_REASON if _is_compact_dates(numbers) else ""
    examples = column.values(texts[:30])
    for reason, pattern in _TEXT_PATTERNS.items():
        if sum(1 for text in examples if pattern.fullmatch(text)) > 0.7 * min(distinct, 30):
            return reason
    if distinct == rows > 5:
        wordy = sum(text.count(" ") for text in examples) > len(examples)
        return "free text" if wordy else "an identifier: every row has its own value"
    if distinct > FEW_LEVELS and rows < _ROWS_PER_TEXT * distinct and not column.categories:
        return f"free text or names: {distinct:,} different values in {rows:,} rows"
    if distinct >= MAX_LEVELS:
        return f"{distinct:,} different values, and a variable may have {MAX_LEVELS - 1}"
    return ""


def suspicious_codes(column: RawColumn, answered: Bools) -> list[str]:
    """Values such as 99 or -9 that lie far from all others, as undeclared missing codes do."""
    numbers = column.numbers[answered[: len(column.numbers)]]
    if len(numbers) < 3:
        return []
    low, high = 0, len(numbers) - 1
    while low < high and numbers[low] < 0 and numbers[low] in _USUAL_MISSING_CODES:
        low += 1
    while low < high and numbers[high] > 0 and numbers[high] in _USUAL_MISSING_CODES:
        high -= 1
    least, most = float(numbers[low]), float(numbers[high])
    found = []
    if least >= 0 and low and (numbers[0] < -1 or high - low > 1):
        found += numbers[:low].tolist()
    found += [n for n in numbers[high + 1 :].tolist() if n - most > max(0.5 * (most - least), 2)]
    return [spell(number) for number in found] if high > low else []


def non_answers(column: RawColumn, answered: Bools) -> list[str]:
    """Values that the file's words or labels call "don't know", "refused" or the like."""
    if not (len(column.texts) or column.value_labels) or column.size >= MAX_LEVELS:
        return []
    values = column.values(np.flatnonzero(answered))
    return [v for v in values if NON_ANSWER.fullmatch(column.value_labels.get(v, v))]


def _whole(numbers: Floats) -> bool:
    return bool(len(numbers)) and all(
        (np.floor(part) == part).all() for part in (numbers[:9], numbers)
    )


def _is_identifier(column: RawColumn, numbers: Floats, rows: int) -> bool:
    if len(numbers) < 5 or not _whole(numbers) or numbers[0] < 0:
        return False
    if _ID_NAME.search(column.name) and (len(numbers) == rows or _says_id(column, numbers)):
        return True
    span = numbers[-1] - numbers[0] + 1
    if len(numbers) == rows and span == rows:
        return True
    if len(numbers) < max(0.98 * rows, 20):
        return False
    # So many different amounts could not fall in so short a range without ties.
    crowded = rows * rows > 2 * span * (10 + 4 * (rows - len(numbers)))
    return bool(
        crowded or (numbers[0] >= 1e5 and len(spell(numbers[0])) == len(spell(numbers[-1])))
    )


def _says_id(column: RawColumn, numbers: Floats) -> bool:
    """An identifier with repeats, as when each person has several rows."""
    return len(numbers) > FEW_LEVELS and not re.search("index|column|unnamed", column.name.lower())


def _is_compact_dates(numbers: Floats) -> bool:
    """Whether all are dates written like 20240131."""
    if not len(numbers) or numbers[0] < 19000101 or numbers[-1] > 21001231:
        return False
    months, days = numbers // 100 % 100, numbers % 100
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())
