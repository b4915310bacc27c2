"""A drawing as an interactive view: its data, script and styles, none fetched from outside."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from pyvis.edge import Edge
from pyvis.node import Node

from bcsl_core.report.layout import LABEL_LENGTH
from bcsl_core.report.network import Drawing, DrawnEdge
from bcsl_core.report.style import shortened

_VIS_NETWORK = "lib/vis-9.1.2/vis-network.min.js"


@cache
def view_script() -> str:
    """Defines `showNetwork(element, data, listeners)`."""
    library = files("pyvis").joinpath(_VIS_NETWORK).read_text(encoding="utf-8")
    return f"{library.partition('//# sourceMappingURL')[0]};\n{read_asset('network_view.js')}"


@cache
def view_styles() -> str:
    return read_asset("network_view.css")


def view_data(drawing: Drawing, height: int = 560) -> dict[str, Any]:
    """What `showNetwork` takes. pyvis.Network is passed over: it adds edges in quadratic time."""
    styles = drawing.legend
    marks = list(dict.fromkeys(drawing.marked.values()))
    nodes = []
    for number, (x, y) in enumerate(drawing.positions.tolist()):
        name = drawing.names[number]
        mark = drawing.marked.get(name)
        label = f"{mark.sign if mark else ''} {shortened(name, LABEL_LENGTH)}".strip()
        node = Node(number, "box", label, name=name, x=x, y=y, note=drawing.notes.get(name, ""))
        nodes.append(node.options | ({"mark": marks.index(mark)} if mark else {}))
    return {
        "nodes": nodes,
        "edges": [
            _edge(edge, styles.index(edge.style), bend)
            for edge, bend in zip(drawing.edges, drawing.bends.tolist(), strict=True)
        ],
        "styles": [style._asdict() for style in styles],
        "marks": [mark._asdict() for mark in marks],
        "height": height,
    }


def view_html(drawing: Drawing, height: int = 560) -> str:
    """One view for a page that already includes `view_script()` and `view_styles()`."""
    data = json.dumps(view_data(drawing, height)).replace("<", "\\u003c")
    element = "document.currentScript.previousElementSibling"
    return f"<div></div><script>showNetwork({element}, {data}, {{}})</script>"


def _edge(edge: DrawnEdge, style: int, bend: float) -> dict[str, Any]:
    width = round(float(edge.width or edge.style.width), 2)
    ends = int(edge.source), int(edge.target)
    built = Edge(*ends, edge.directed, style=style, width=width, note=edge.note, label=edge.text)
    return dict(built.options) | ({"bend": bend} if bend else {})


def read_asset(name: str) -> str:
    return files("bcsl_core.report").joinpath(name).read_text(encoding="utf-8")
