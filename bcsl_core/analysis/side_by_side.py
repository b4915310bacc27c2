"""Two analyses set against each other: edges gained and lost, and shifts in their support."""

from dataclasses import dataclass, fields, is_dataclass
from html import escape

import numpy as np
import pandas as pd

from bcsl_core.analysis.analysis import GRAPHS, Analysis
from bcsl_core.analysis.plan import Plan
from bcsl_core.arrays import Floats
from bcsl_core.errors import require, require_choice
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.metrics import edge_verdicts
from bcsl_core.wording import listed

NO_TEST = (
    "This describes two results. It is no test of whether they differ: an edge can come or go by "
    "chance, and fewer rows alone give fewer edges."
)
NOTABLE_SHIFT = 0.05
_CHANGES = {
    "correct": "unchanged",
    "extra": "gained",
    "missing": "lost",
    "reversed": "reversed",
    "undirected": "arrow in one",
}
_MARKS = np.array(["none", "→", "←", "—"], dtype=object)


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Over the variables that both analyses have. Each pair of things is (first, second)."""

    method: str  # a key of GRAPHS
    graphs: tuple[Graph, Graph]
    measures: dict[str, tuple[Floats, Floats]]  # symmetric matrices that both analyses have
    differences: tuple[str, ...]  # in what went into them
    warnings: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.graphs[0].names

    def changes(self) -> dict[tuple[int, int], str]:
        """Each pair in either graph: unchanged, gained, lost, reversed, or an arrow in one."""
        return {pair: _CHANGES[verdict] for pair, verdict in edge_verdicts(*self.graphs).items()}

    def table(self) -> pd.DataFrame:
        """The pairs in either graph or with a shifted posterior, the greatest change first."""
        wanted = self.graphs[0].skeleton | self.graphs[1].skeleton
        if "posterior" in self.measures:
            wanted |= np.abs(np.subtract(*self.measures["posterior"])) >= NOTABLE_SHIFT
        a, b = np.nonzero(np.triu(wanted))
        names, changes = np.array(self.names, dtype=object), self.changes()
        table = pd.DataFrame({"from": names[a], "to": names[b]})
        pairs = zip(a.tolist(), b.tolist(), strict=True)
        table["change"] = [changes.get(pair, "in neither") for pair in pairs]
        for side, graph in zip(("first", "second"), self.graphs, strict=True):
            table[side] = _MARKS[graph.arcs[a, b] + 2 * graph.arcs[b, a]]
        for measure, (first, second) in self.measures.items():
            table[f"{measure}_first"], table[f"{measure}_second"] = first[a, b], second[a, b]
            table[f"{measure}_shift"] = second[a, b] - first[a, b]
        shifts = [-table[f"{measure}_shift"].abs() for measure in reversed(self.measures)]
        rank = table["change"].map({"gained": 0, "lost": 0, "reversed": 1}).fillna(2)
        return table.iloc[np.lexsort([*shifts, rank])].reset_index(drop=True)

    def _repr_html_(self) -> str:
        lines = (NO_TEST, *self.differences, *self.warnings)
        table = self.table().to_html(index=False, max_rows=40, float_format="{:.3f}".format)
        return "".join(f"<p>{escape(line)}</p>" for line in lines) + table


def shared_methods(first: Analysis, second: Analysis) -> list[str]:
    return [method for method in GRAPHS if method in first.results and method in second.results]


def side_by_side(first: Analysis, second: Analysis, method: str | None = None) -> SideBySide:
    """`method` is the key of GRAPHS whose graphs are compared."""
    methods = shared_methods(first, second)
    held = (listed(GRAPHS[s] for s in GRAPHS if s in side.results) for side in (first, second))
    has = "The first has {}, and the second {}".format(*(text or "none" for text in held))
    require(methods, f"The two analyses have no method in common. {has}. Run what is lacking.")
    method = method or methods[0]
    require_choice("The method that both analyses have", method, tuple(methods))
    in_second = set(second.names)
    names = [name for name in first.names if name in in_second]
    require(len(names) >= 2, "The two analyses share under two variables. Check that names match.")
    one, other = _measures(first, names), _measures(second, names)
    posteriors = {"first": first.posterior, "second": second.posterior}
    unconverged = [side for side, found in posteriors.items() if found and not found.converged]
    return SideBySide(
        method,
        (first.graphs()[method].restricted_to(names), second.graphs()[method].restricted_to(names)),
        {measure: (one[measure], other[measure]) for measure in one if measure in other},
        tuple(_differences(first, second)),
        tuple(f"The sampler of the {side} analysis has not converged." for side in unconverged),
    )


def _measures(analysis: Analysis, names: list[str]) -> dict[str, Floats]:
    places = pd.Index(analysis.names).get_indexer(names)
    return {name: matrix[np.ix_(places, places)] for name, matrix in analysis.measures().items()}


def _differences(first: Analysis, second: Analysis) -> list[str]:
    lines = []
    one, other = ({v.name: v for v in side.summary.variables} for side in (first, second))
    if first.summary.rows != second.summary.rows:
        lines.append(f"Rows: {first.summary.rows:,} against {second.summary.rows:,}.")
    for side, own, rest in (("first", one, other), ("second", other, one)):
        if alone := [name for name in own if name not in rest]:
            lines.append(f"Only the {side} has {listed(alone)}, so their edges are not compared.")
    if recoded := [name for name in one if name in other and one[name] != other[name]]:
        lines.append(f"The levels of {listed(recoded)} differ.")
    if first.ising and second.ising:
        halves = {variable.name: variable for variable in second.ising.variables}
        cut = (v.name for v in first.ising.variables if halves.get(v.name, v).levels != v.levels)
        if cut_apart := [name for name in cut if name not in recoded]:
            lines.append(f"The Ising networks split {listed(cut_apart)} at different levels.")
    if not lines and first.summary.digest != second.summary.digest:
        lines.append("The tables have the same size, but different rows.")
    if first.knowledge != second.knowledge:
        lines.append("The prior knowledge differs.")
    plans = Plan.of(first), Plan.of(second)
    for method in shared_methods(first, second):
        old, new = (getattr(plan, method) for plan in plans)
        for field in fields(old):
            before, after = getattr(old, field.name), getattr(new, field.name)
            if before != after and not is_dataclass(before):
                setting = field.name.replace("_", " ")
                label = GRAPHS[method].split(" of ")[0]
                lines.append(f"{label}, {setting}: {before} against {after}.")
    return lines
