"""The one description of a drawn graph, which pages, reports and SVG files all render."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.graph.graph import Graph
from bcsl_core.report.bends import edge_bends
from bcsl_core.report.layout import Layout, arrange
from bcsl_core.report.style import GREY

DASHED = (9, 6)
DOTTED = (2, 5)
DASH_DOT = (12, 5, 2, 5)


class EdgeStyle(NamedTuple):
    """One line of the legend. Styles in one drawing differ in dashes or width, not only colour."""

    label: str
    colour: str = GREY
    dashes: tuple[int, ...] = ()
    width: float = 1.8


class NodeStyle(NamedTuple):
    """Marks a variable with a heavy coloured border, and a sign before its name."""

    label: str
    colour: str
    sign: str = ""


PLAIN = EdgeStyle("Edge")


class DrawnEdge(NamedTuple):
    source: int
    target: int
    directed: bool
    style: EdgeStyle = PLAIN
    width: float | None = None  # in pixels, if not the style's
    note: str = ""  # plain text shown on hover
    text: str = ""  # a few characters written on the edge


@dataclass(frozen=True, eq=False)
class Drawing:
    """Variables, at most one edge per pair, and how each looks. All text is plain, not escaped."""

    names: tuple[str, ...]
    edges: tuple[DrawnEdge, ...]
    marked: Mapping[str, NodeStyle] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)  # shown on hovering over a variable
    layout: Layout = field(default_factory=dict)

    @classmethod
    def of(cls, graph: Graph, style: EdgeStyle = PLAIN) -> "Drawing":
        return cls(graph.names, tuple(DrawnEdge(*edge, style) for edge in graph.edges()))

    def placed(self, layout: Layout) -> "Drawing":
        """This drawing on the given layout, or on one of its own if that lacks a variable."""
        complete = all(name in layout for name in self.names)
        return replace(self, layout=layout if complete else arrange(self.names, self.skeleton))

    @cached_property
    def positions(self) -> Floats:
        """(variables, 2) centres in pixels, y downward."""
        layout = self.placed(self.layout).layout
        return np.array([layout[name] for name in self.names], dtype=float)

    @cached_property
    def bends(self) -> Floats:
        """How far each edge curves to clear the boxes in its way, as `control_points` takes."""
        return edge_bends(self.names, self.positions, self.ends)

    @property
    def ends(self) -> Ints:
        """(edges, 2) sources and targets."""
        return np.array([edge[:2] for edge in self.edges], dtype=int).reshape(-1, 2)

    @property
    def skeleton(self) -> Bools:
        joined = np.zeros((len(self.names),) * 2, dtype=bool)
        sources, targets = self.ends.T
        joined[sources, targets] = joined[targets, sources] = True
        return joined

    @property
    def legend(self) -> list[EdgeStyle]:
        """The edge styles in use, in order of first use."""
        return list(dict.fromkeys(edge.style for edge in self.edges))

    def to_frame(self) -> pd.DataFrame:
        rows = [
            (
                self.names[edge.source],
                self.names[edge.target],
                "directed" if edge.directed else "undirected",
                edge.style.label,
                edge.note,
            )
            for edge in self.edges
        ]
        return pd.DataFrame(rows, columns=["from", "to", "type", "drawn_as", "note"])
