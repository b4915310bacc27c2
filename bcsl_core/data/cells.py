"""Cells to numbers and texts, however the numbers are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bcsl_core.arrays import Floats, Ints
from bcsl_core.data.raw import RawColumn
from bcsl_core.errors import InputError

NON_ANSWER = re.compile(
    r"do(n['’]?t| not) know|dk|refused?|(prefer|rather) not to (say|answer)|declined?( to answer)?"
    r"|not (applicable|answered|asked|available)|no (answer|response)|missing|unknown|skipped",
    re.IGNORECASE,
)
MISSING_MARKS = (
    *("", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NULL", "null"),
    *(".", "..", "*", "?", "-", "--", "–", "—", "\\N", "Inf", "-Inf", "inf", "-inf"),
    *("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"),
)
_MARKS = pa.array(MISSING_MARKS)
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
_FULL_WIDTH = "[！-～]"
_UNTIDY = r"^ | $|  |[^ -~\p{Latin}]|[Ａ-ｚ]"
_GLIMPSE = 1000
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_UNIT = r"^([-+(]?)[$€£¥] ?|^'| ?[$€£¥%](\)?)$"
_EXACT_INTEGERS = 2.0**53  # longer identifiers would collide as numbers


class Piece(NamedTuple):
    """Some rows of a column. `codes` point into `numbers`, which is NaN where a text belongs."""

    numbers: Floats
    texts: pa.StringArray
    codes: Ints | None  # None if each row has its own entry


def tidy_text(text: str) -> str:
    """Without the differences that nobody can see."""
    visible = text.translate(dict.fromkeys(map(ord, _INVISIBLE)))
    form: Any = "NFKC" if re.search(_FULL_WIDTH, visible) else "NFC"
    return " ".join(unicodedata.normalize(form, visible).split())


def piece_of_texts(cells: pa.StringArray, decimal: str) -> Piece:
    if len(cells) > _GLIMPSE and len(cells[:_GLIMPSE].unique()) > 0.9 * _GLIMPSE:
        return Piece(*parse_numbers(cells, decimal), None)  # too few repeats to gain from
    encoded = cells.dictionary_encode()
    codes = encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary)))
    return Piece(*parse_numbers(encoded.dictionary, decimal), codes)


def parse_numbers(cells: pa.StringArray, decimal: str) -> tuple[Floats, pa.StringArray]:
    """The number in each cell or NaN, and the tidied cells that hold none."""
    marks = pc.is_in(cells, _MARKS)
    plain = pc.if_else(marks, None, cells) if marks.true_count else cells
    if decimal == ",":
        plain = pc.replace_substring(pc.replace_substring(plain, ".", "_"), ",", ".")
    try:
        numbers = plain.cast(pa.float64())
    except pa.ArrowInvalid:
        if pc.match_substring_regex(cells, _UNTIDY).true_count:
            cells = _tidy_texts(cells)
        if not pc.match_substring_regex(cells, r"\d").true_count:
            return np.full(len(cells), np.nan), cells
        numbers = _parse_formatted(cells, decimal)
    values = numbers.to_numpy(zero_copy_only=False, writable=True)
    values[np.isinf(values)] = np.nan
    for position in np.flatnonzero(np.abs(values) >= _EXACT_INTEGERS).tolist():
        if str(cells[position]).isdigit():
            values[position] = np.nan
    return values, cells.filter(np.isnan(values))


def _tidy_texts(cells: pa.StringArray) -> pa.StringArray:
    """`tidy_text` of each."""
    cells = pc.replace_substring_regex(cells, f"[{_INVISIBLE}]", "")
    cells = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, r"[\s\pZ]+", " "))
    full_width = pc.match_substring_regex(cells, _FULL_WIDTH)
    return pc.if_else(full_width, *(pc.utf8_normalize(cells, form) for form in ("NFKC", "NFC")))


def _parse_formatted(cells: pa.StringArray, decimal: str) -> pa.DoubleArray:
    """Numbers with thousands marks, currency or percent signs, or an accountant's brackets."""
    bare = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), _UNIT, r"\1\2")
    bare = pc.replace_substring_regex(bare, r"^\(([\d.,' ]+)\)$|^([\d.,]+)-$", r"-\1\2")
    group = "[,'’ ]" if decimal == "." else "[.'’ ]"
    grouped = rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{2}})*({group}\d{{3}})+([{decimal}]\d*)?$"
    ungrouped = pc.replace_substring_regex(bare, group, "")
    bare = pc.if_else(pc.match_substring_regex(bare, grouped), ungrouped, bare)
    bare = pc.replace_substring(bare, decimal, ".")
    return pc.if_else(pc.match_substring_regex(bare, _PLAIN), bare, None).cast(pa.float64())


def join_pieces(name: str, pieces: Sequence[Piece]) -> RawColumn:
    entries = np.concatenate([piece.numbers for piece in pieces])
    is_text = np.isnan(entries)
    order, ascending = _sorted(entries)
    count = len(entries) - int(is_text.sum())
    is_new = np.ones(count, dtype=bool)
    is_new[1:] = ascending[1:count] != ascending[: max(count - 1, 0)]
    numbers = ascending[:count][is_new]
    texts = pa.concat_arrays([piece.texts for piece in pieces]).dictionary_encode()
    lookup = np.empty(len(entries), np.min_scalar_type(len(numbers) + len(texts.dictionary)))
    lookup[order[:count]] = np.cumsum(is_new, dtype=lookup.dtype) - 1
    lookup[is_text] = len(numbers) + texts.indices.to_numpy()
    starts = np.cumsum([0, *(len(piece.numbers) for piece in pieces)])
    codes = [
        lookup[start:stop] if piece.codes is None else lookup[start:].take(piece.codes)
        for (start, stop), piece in zip(pairwise(starts), pieces, strict=True)
    ]
    return RawColumn(name, numbers, texts.dictionary, np.concatenate(codes))


def _sorted(values: Floats) -> tuple[Ints, Floats]:
    """The order that sorts the values, and them in it, with NaN last.

    Argsort alone took a third of the time for a file of measurements. So each position is put in
    the lowest bits of its value for a plain sort, and a stable sort mends what little that upsets.
    """
    low_bits = (1 << len(values).bit_length()) - 1
    keys = values.view(np.int64) & ~low_bits
    keys ^= (keys >> 63) & (np.iinfo(np.int64).max ^ low_bits)  # negative floats count down
    keys |= np.arange(len(values))
    keys.sort()
    keys &= low_bits
    nearly = values.take(keys)
    mended = np.argsort(nearly, kind="stable")
    return keys.take(mended), nearly.take(mended)


def guess_decimal(columns: Iterable[Sequence[str]], separator: str | None) -> str:
    """The decimal mark that the cells prove. Stops if 1,234 could be read either way."""
    proofs = {".": 0, ",": 0}
    doubtful = ""
    for column in columns:
        cells = [cell.strip(" +-−$€£¥%()\u00a0") for cell in list(dict.fromkeys(column))[:300]]
        marked = [
            cell for cell in cells if re.fullmatch(r"\d*([.,' ]\d+)*[.,]\d+([eE].\d+)?", cell)
        ]
        if any(re.search(r"([.,])\d\d?\1\d\d?(\1|$)|\.\d\d?\.\d{4}$", cell) for cell in marked):
            continue  # dates, or lists of ticked boxes such as 1,2,4
        for cell in marked:
            mark, other = (".", ",") if cell.rfind(".") > cell.rfind(",") else (",", ".")
            if cell.count(mark) > 1:
                proofs[other] += 1
            elif not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
                proofs[mark] += 1
            elif separator != "," and (mark == "," or separator == ";"):
                doubtful = doubtful or cell
    if doubtful and not any(proofs.values()):
        raise InputError(
            f"The value {doubtful} could be a decimal or a number in the thousands. "
            "State whether the file's decimal mark is a point or a comma."
        )
    if proofs[","] == proofs["."]:
        return "," if separator == ";" else "."
    return max(proofs, key=proofs.__getitem__)
