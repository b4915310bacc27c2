"""One column and its rule, turned into levels."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Ints
from bcsl_core.data.binning import cut_points, group_names
from bcsl_core.data.dataset import MAX_LEVELS
from bcsl_core.data.guess import is_measurement, non_answers, reason_to_leave_out, suspicious_codes
from bcsl_core.data.raw import RawColumn
from bcsl_core.data.recipe import ColumnRule
from bcsl_core.data.scales import meaningful_order
from bcsl_core.data.values import matching, missing_values, value_names
from bcsl_core.errors import require
from bcsl_core.wording import listed

GAP = 255  # the code of a row with no answer


class Notice(NamedTuple):
    """Something that the user should check, and the change of rule that would settle it."""

    text: str
    columns: tuple[str, ...] = ()
    remedy: str = ""  # "leave out", "missing" or "merge" (the values), "counts", or none
    values: tuple[str, ...] = ()
    cells: str = ""  # quotes cells that are in no analysed level, so it never enters a result


@dataclass(frozen=True, eq=False)
class ColumnPlan:
    """How a column is used among the filtered rows."""

    column: RawColumn
    rule: ColumnRule  # as given
    reason: str = ""  # why it is left out
    kind: str = ""
    levels: tuple[str, ...] = ()
    reference: str = ""
    cuts: tuple[float, ...] = ()
    lookup: Ints = field(default_factory=lambda: np.empty(0, np.uint8))  # value to level or GAP
    gaps: int = 0
    doubtful: tuple[str, ...] = ()  # values that may mean no answer
    notices: tuple[Notice, ...] = ()

    @property
    def name(self) -> str:
        return self.rule.name.strip() or self.column.name

    def codes(self) -> Ints:
        """The level in each row of the file."""
        return self.lookup.take(self.column.codes)


def plan_column(column: RawColumn, rule: ColumnRule, counts: Ints, is_codes: bool) -> ColumnPlan:
    """`counts` holds the cases with each distinct value, after filtering."""
    if rule.use is False:
        return ColumnPlan(column, rule, rule.reason or "excluded on request")
    answered = ~missing_values(column, rule) & (column.counts > 0)
    gaps = int(counts[~answered].sum())
    if not counts[answered].any():
        return ColumnPlan(column, rule, "empty: no row has a value", gaps=gaps)
    measurement = not is_codes and is_measurement(column, answered)
    if not (rule.use or rule.kind) and (why := reason_to_leave_out(column, answered, measurement)):
        return ColumnPlan(column, rule, why, gaps=gaps)

    implied = rule.binning != "quantiles" or (measurement and not (rule.merge or rule.order))
    binned = rule.kind == "binned" if rule.kind else implied
    plan = (_binned if binned else _categorical)(column, rule, answered, counts)
    cases = np.bincount(plan.lookup, counts, GAP + 1)
    plan = replace(plan, doubtful=_doubtful(plan, answered), notices=(*plan.notices, *_slips(plan)))
    commonest = int(cases[:GAP].argmax())
    reference = plan.levels[commonest if plan.kind == "unordered" and len(plan.levels) > 2 else 0]
    if rule.reference is not None:
        reference = _level_named(plan, rule.reference)
    return replace(plan, reference=reference, gaps=int(cases[GAP]))


def _doubtful(plan: ColumnPlan, answered: Bools) -> tuple[str, ...]:
    column, settled = plan.column, {*plan.rule.answers, *plan.rule.merge}
    words = [] if plan.kind == "binned" else non_answers(column, answered)
    codes = [code for code in suspicious_codes(column, answered) if code not in column.value_labels]
    return tuple(value for value in dict.fromkeys(codes + words) if value not in settled)


def _slips(plan: ColumnPlan) -> Iterator[Notice]:
    column = plan.column
    if plan.kind == "unordered" and len(plan.levels) <= 30 and not column.categories:
        rows = np.bincount(plan.lookup, column.counts)
        common = [level for level, n in zip(plan.levels, rows, strict=False) if n >= 10]
        for level, n in zip(plan.levels, rows, strict=False):
            if n <= 2 and (close := get_close_matches(level[:100], common, 1, cutoff=0.75)):
                text = (
                    f"'{column.name}' has {listed([level])} in only {n:.0f} row(s). "
                    f"If that is a slip for '{close[0]}', merge the two."
                )
                yield Notice(text, (column.name,), "merge", (level, close[0]))


def _binned(column: RawColumn, rule: ColumnRule, answered: Bools, counts: Ints) -> ColumnPlan:
    first_text = len(column.numbers)
    require(
        answered[:first_text].any(),
        f"{column.name!r} holds no numbers, so it cannot be cut into groups. "
        "Merge its levels instead.",
    )
    seen = (answered & (counts > 0))[:first_text]
    cuts = cut_points(column.numbers[seen], counts[:first_text][seen], rule)
    lookup = np.full(column.size, GAP, dtype=np.uint8)
    lookup[:first_text] = np.searchsorted(cuts, column.numbers, side="right")
    lookup[~answered] = GAP
    notices = []
    words = np.flatnonzero(answered[first_text:]) + first_text
    if len(words):
        text = (
            f"{listed([column.name])} is a measurement, so {column.counts[words].sum():,} cell(s) "
            "with no number count as missing."
        )
        cells = f"They include {listed(column.values(words[:3]))}."
        notices.append(Notice(text, (column.name,), cells=cells))
    levels = tuple(group_names(cuts))
    return ColumnPlan(column, rule, "", "binned", levels, "", cuts, lookup, notices=tuple(notices))


def _categorical(column: RawColumn, rule: ColumnRule, answered: Bools, counts: Ints) -> ColumnPlan:
    codes = np.flatnonzero(answered)
    too_many = (
        f"{column.name!r} has {len(codes):,} different values, and a variable may have "
        f"{MAX_LEVELS - 1}. Cut it into groups, merge its levels or leave it out."
    )
    require(len(codes) < MAX_LEVELS + len(rule.merge), too_many)
    names = value_names(column, codes)
    order, ordered = _natural_order(column, codes, names)
    merged = dict(zip(names, names, strict=True))
    for value, level in rule.merge.items():
        for position in np.flatnonzero(matching(column, [value])[codes]):
            merged[names[position]] = level.strip()
    levels = list(dict.fromkeys(merged[name] for name in order))
    require(len(levels) < MAX_LEVELS, too_many)
    if rule.merge and not ordered and (by_meaning := meaningful_order(levels)):
        levels, ordered = by_meaning, True

    notices = []
    if rule.order:
        level_of = {v: merged[name] for v, name in zip(column.values(codes), names, strict=True)}
        level_of = {key.lower(): level for key, level in (level_of | merged).items()}
        level_of |= {level.lower(): level for level in levels} | {level: level for level in levels}
        found = (level_of.get(key) or level_of.get(key.lower()) for key in rule.order)
        stated = list(dict.fromkeys(filter(None, found)))
        unlisted = [level for level in levels if level not in stated]
        # A level that the order does not place keeps the place that its number or meaning gives.
        if not (unlisted and ordered and stated == [v for v in levels if v in stated]):
            levels, ordered = stated + unlisted, not unlisted
            if unlisted and rule.kind != "unordered":
                text = (
                    f"The order given for {listed([column.name])} lacks {len(unlisted)} of its "
                    "levels, so they all count as unordered."
                )
                notices.append(Notice(text, (column.name,), cells=f"Add {listed(unlisted)}."))
    elif rule.kind == "ordered" and not ordered:
        require(
            len(levels) < 3,
            f"Give the order of the levels of {column.name!r}: {listed(levels)}.",
        )
        ordered = True

    position_of = {level: position for position, level in enumerate(levels)}
    lookup = np.full(column.size, GAP, dtype=np.uint8)
    lookup[codes] = [position_of[merged[name]] for name in names]
    kind = "ordered" if ordered and rule.kind != "unordered" else "unordered"
    return ColumnPlan(column, rule, "", kind, tuple(levels), "", (), lookup, notices=tuple(notices))


def _natural_order(column: RawColumn, codes: Ints, names: list[str]) -> tuple[list[str], bool]:
    """The levels in order, and whether that order means low to high."""
    distinct = list(dict.fromkeys(names))
    if column.categories:
        declared = [name for name in column.categories if name in distinct]
        distinct = list(dict.fromkeys(declared + distinct))
        if column.ordered:
            return distinct, True
    if codes[-1] < len(column.numbers):
        return list(dict.fromkeys(names)), True
    if by_meaning := meaningful_order(distinct):
        return by_meaning, True
    return distinct if column.categories else sorted(distinct, key=lambda n: (n.lower(), n)), False


def _level_named(plan: ColumnPlan, name: str) -> str:
    if name in plan.levels:
        return name
    found = [at for at in plan.lookup[matching(plan.column, [name])].tolist() if at != GAP]
    require(
        found,
        f"{plan.column.name!r} has no level {name!r} to use as its reference. "
        f"Choose among {listed(plan.levels)}.",
    )
    return plan.levels[found[0]]
