"""A graph as text for other programs: GraphML, Graphviz, DAGitty and bnlearn."""

import io
import re
from collections.abc import Collection

import numpy as np

from bcsl_core.errors import require
from bcsl_core.graph.graph import Graph
from bcsl_core.report.layout import Layout
from bcsl_core.report.svg import xml_characters
from bcsl_core.simulation.identifiers import safe_identifiers


def graphml(graph: Graph, layout: Layout | None = None, **values: np.ndarray) -> str:
    """An undirected edge is two arcs of type "undirected". Each matrix becomes an arc attribute."""
    import networkx as nx  # slow to import

    names = tuple(map(xml_characters, graph.names))
    network = Graph(names, graph.arcs).to_networkx()
    for name, original in zip(names, graph.names, strict=True):
        if layout:
            network.nodes[name].update(zip("xy", map(float, layout[original]), strict=True))
    for i, j in zip(*graph.arc_ends(), strict=True):
        network.edges[names[i], names[j]].update({k: float(v[i, j]) for k, v in values.items()})
    buffer = io.BytesIO()
    nx.write_graphml(network, buffer, named_key_ids=True)
    return buffer.getvalue().decode()


def dot(graph: Graph, layout: Layout | None = None) -> str:
    """`neato -n` keeps the layout's positions, and `dot` chooses its own."""
    names = [_quoted(name) for name in graph.names]
    lines = ["digraph bcsl {", '  node [shape=box, style=rounded, fontname="Helvetica"];']
    for name, quoted in zip(graph.names, names, strict=True):
        label = _quoted(name.replace("&", "&amp;"))  # Graphviz expands entities in labels
        place = f', pos="{layout[name][0]:.0f},{-layout[name][1]:.0f}"' if layout else ""
        lines.append(f"  {quoted} [label={label}{place}];")
    for source, target, directed in graph.edges():
        lines.append(f"  {names[source]} -> {names[target]}{'' if directed else ' [dir=none]'};")
    return "\n".join([*lines, "}", ""])


def dagitty(graph: Graph, layout: Layout | None = None, outcomes: Collection[str] = ()) -> str:
    """Model code for dagitty.net and the R package."""
    # DAGitty escapes only quotes, so a backslash needs a space between it and one.
    spaced = (re.sub(r'\\(?="|$)', r"\\ ", xml_characters(name)) for name in graph.names)
    names, edges = ['"' + name.replace('"', '\\"') + '"' for name in spaced], graph.edges()
    lines = [f"{'dag' if all(edge.directed for edge in edges) else 'pdag'} {{"]
    for name, quoted in zip(graph.names, names, strict=True):
        marks = ["outcome"] * (name in outcomes)
        if layout:
            marks.append(f'pos="{layout[name][0] / 100:.3f},{layout[name][1] / 100:.3f}"')
        lines.append(f"{quoted} [{','.join(marks)}]" if marks else quoted)
    lines += [f"{names[i]} {'->' if directed else '--'} {names[j]}" for i, j, directed in edges]
    return "\n".join([*lines, "}", ""])


def model_string(dag: Graph) -> str:
    """For bnlearn's `model2network`, under the same identifiers as the BIF file."""
    require(not (dag.arcs & dag.arcs.T).any(), "A model string needs a direction on every edge.")
    names = safe_identifiers(dag.names)
    parents = (":".join(names[i] for i in np.flatnonzero(column)) for column in dag.arcs.T)
    return "".join(
        f"[{name}|{own}]" if own else f"[{name}]" for name, own in zip(names, parents, strict=True)
    )


def _quoted(name: str) -> str:
    return '"' + xml_characters(name).replace("\\", "\\\\").replace('"', '\\"') + '"'
