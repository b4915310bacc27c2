"""The prepared table that every method takes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from bcsl_core.arrays import Bools, Ints
from bcsl_core.errors import InputError, require

MAX_LEVELS = 255  # a code is one byte


@dataclass(frozen=True)
class Variable:
    name: str
    levels: tuple[str, ...]
    reference: int = 0  # the level that odds ratios compare against
    label: str = ""
    ordered: bool = True  # whether the order of the levels means low to high


class HasVariables:
    variables: tuple[Variable, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def level_counts(self) -> Ints:
        return np.array([len(variable.levels) for variable in self.variables], dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Dataset(HasVariables):
    """Complete discrete rows. `codes[v, row]` indexes `variables[v].levels`."""

    variables: tuple[Variable, ...]
    codes: Ints  # (variables, rows), uint8, C order
    excluded: dict[str, str] = field(default_factory=dict)  # column name to reason
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Kernels index by these codes without checking, so a stray one would corrupt memory.
        shaped = self.codes.dtype == np.uint8 and self.codes.shape[:-1] == (len(self.variables),)
        require(shaped, "The codes must be a uint8 matrix with one row for each variable.")
        stray = self.codes.max(axis=1, initial=0) >= self.level_counts
        for variable in np.flatnonzero(stray | (self.level_counts > MAX_LEVELS)):
            raise InputError(
                f"Each code of {self.names[variable]!r} must be the number of one of its levels, "
                f"counted from 0, and there can be at most {MAX_LEVELS} levels."
            )

    @classmethod
    def from_codes(
        cls,
        rows: Ints,
        names: Sequence[str] | None = None,
        levels: Sequence[int] | Ints | None = None,
    ) -> "Dataset":
        """Wrap a (rows, variables) array of codes 0, 1, ... as it is, with no preparation."""
        require(rows.min(initial=0) >= 0, "Codes cannot be negative. Remove rows with gaps first.")
        counts = rows.max(axis=0).astype(int) + 1 if levels is None else levels
        names = names or [f"X{number + 1}" for number in range(rows.shape[1])]
        variables = tuple(
            Variable(name, tuple(map(str, range(count))))
            for name, count in zip(names, counts, strict=True)
        )
        return cls(variables, np.ascontiguousarray(rows.T, dtype=np.uint8))

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def digest(self) -> str:
        """Changes whenever any cell, name, level or reference level does."""
        digest = hashlib.sha256(repr(self.variables).encode())
        digest.update(self.codes.data)
        return digest.hexdigest()

    @property
    def varies(self) -> Bools:
        """Whether more than one level of each variable has rows."""
        return (self.codes != self.codes[:, :1]).any(axis=1)

    def keeping(self, kept: Bools, reason: str) -> "Dataset":
        """With the other variables left out for this reason."""
        return Dataset(
            tuple(compress(self.variables, kept)),
            np.ascontiguousarray(self.codes[kept]),
            self.excluded | dict.fromkeys(compress(self.names, ~kept), reason),
            self.warnings,
        )

    def index(self, name: str) -> int:
        reason = self.excluded.get(name)
        require(not reason, f"The column {name!r} was left out of the analysis: {reason}")
        require(name in self.names, f"There is no variable named {name!r}. Check the spelling.")
        return self.names.index(name)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                variable.name: pd.Categorical.from_codes(codes, variable.levels, variable.ordered)
                for variable, codes in zip(self.variables, self.codes, strict=True)
            }
        )
