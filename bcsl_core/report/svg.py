"""A drawn network as a plain SVG file: black text on white, with its legend and editable labels."""

import re
from functools import partial
from xml.sax.saxutils import escape

import numpy as np

from bcsl_core.arrays import Floats
from bcsl_core.report.bends import control_points, curve_points
from bcsl_core.report.layout import LABEL_LENGTH, NODE_HEIGHT, node_width
from bcsl_core.report.network import Drawing, DrawnEdge, EdgeStyle, NodeStyle
from bcsl_core.report.style import shortened

FONT = "Helvetica, Arial, sans-serif"
_MARGIN = 12.0
_LEGEND_LINE = 22.0
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_UNMARKED = NodeStyle("", "#555")


def xml_characters(text: str) -> str:
    """The text without the control characters that no XML file may hold."""
    return _NOT_XML.sub("\ufffd", text)


def network_svg(drawing: Drawing) -> str:
    centres = drawing.positions
    marks = [drawing.marked.get(name, _UNMARKED) for name in drawing.names]
    halves = np.array(
        [
            (node_width(name) / 2 + 7 * len(mark.sign), NODE_HEIGHT / 2)
            for name, mark in zip(drawing.names, marks, strict=True)
        ]
    )
    starts, ends = centres[drawing.ends.T]
    controls = control_points(starts, ends, drawing.bends)
    # A curve is drawn from the boxes' borders, so it swings a little wider than from their centres.
    curves, slack = curve_points(starts, controls, ends).reshape(-1, 2), NODE_HEIGHT / 2
    reached = np.vstack([centres - halves, centres + halves, curves - slack, curves + slack])
    shift = _MARGIN - reached.min(axis=0)
    centres, controls = centres + shift, controls + shift
    width, bottom = reached.max(axis=0) + shift + _MARGIN
    legend, width, height = _legend(drawing, width, bottom)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" '
        f'width="{width:.0f}" height="{height:.0f}" font-family="{FONT}" font-size="14">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *map(partial(_edge, centres, halves), drawing.edges, controls, drawing.bends != 0),
        *map(_node, drawing.names, marks, centres, halves),
        *legend,
        "</svg>",
    ]
    return "\n".join(parts)


def _node(name: str, mark: NodeStyle, centre: Floats, half: Floats) -> str:
    label = f"{mark.sign} {shortened(name, LABEL_LENGTH)}".strip()
    # Capitals and East Asian scripts are wider than the layout assumes, so they are set smaller.
    needed = sum(14 if c >= "\u2e80" else 10 if c.isupper() else 7.4 for c in label)
    size = 14 * min(1, (2 * half[0] - 8) / max(needed, 1))
    text = _text(label, centre[0], centre[1] + 0.35 * size, f'font-size="{size:.3g}"')
    return f'<g class="node"><title>{_plain(name)}</title>{_box(mark, centre, half)}{text}</g>'


def _box(mark: NodeStyle, centre: Floats, half: Floats) -> str:
    (x, y), (width, height) = centre - half, 2 * half
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="6" '
        f'fill="#f6f7f9" stroke="{mark.colour}" stroke-width="{2.5 if mark.label else 1}"/>'
    )


def _edge(centres: Floats, halves: Floats, edge: DrawnEdge, control: Floats, bent: bool) -> str:
    ends = [edge.source, edge.target]
    spans = control - centres[ends]
    outward = spans / np.maximum(np.hypot(*spans.T), 1e-9)[:, None]
    to_border = (halves[ends] / np.maximum(np.abs(outward), 1e-9)).min(axis=1)
    start, end = centres[ends] + outward * to_border[:, None]
    along = -outward[1]
    width = edge.width or edge.style.width
    extras = ""
    if edge.directed:  # a polygon, since publishers' converters often drop markers
        length = 8 + 1.5 * width
        tip, end = end, end - along * length
        across = np.array([-along[1], along[0]]) * length * 0.42
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in (tip, end + across, end - across))
        extras += f'<polygon points="{points}" fill="{edge.style.colour}"/>'
    if edge.text:
        x, y = (start + end) / 4 + control / 2 if bent else (start + end) / 2
        extras += _text(edge.text, x, y + 4, 'font-size="12" stroke="#fff" stroke-width="4"')
        extras += _text(edge.text, x, y + 4, 'font-size="12"')
    line = _line(edge.style, start, end, width, control if bent else None)
    return f'<g class="edge">{line}{extras}</g>'


def _line(
    style: EdgeStyle, start: Floats, end: Floats, width: float, via: Floats | None = None
) -> str:
    kind = "L" if via is None else f"Q{via[0]:.1f} {via[1]:.1f} "
    dashes = f' stroke-dasharray="{" ".join(map(str, style.dashes))}"' if style.dashes else ""
    return (
        f'<path d="M{start[0]:.1f} {start[1]:.1f}{kind}{end[0]:.1f} {end[1]:.1f}" '
        f'fill="none" stroke="{style.colour}" stroke-width="{width:.3g}"{dashes}/>'
    )


def _legend(drawing: Drawing, width: float, top: float) -> tuple[list[str], float, float]:
    """Entries set in rows below the graph, and the size of the whole picture."""
    entries: list[EdgeStyle | NodeStyle] = [
        *drawing.legend,
        *dict.fromkeys(drawing.marked.values()),
    ]
    parts, x, y = [], _MARGIN, top + _LEGEND_LINE / 2
    for entry in entries:
        label = entry.label if isinstance(entry, EdgeStyle) else f"{entry.sign} {entry.label}"
        needed = 54 + 6.4 * len(label)
        width = max(width, needed + _MARGIN)
        if x + needed > width:
            x, y = _MARGIN, y + _LEGEND_LINE
        if isinstance(entry, EdgeStyle):
            parts.append(_line(entry, np.array([x, y]), np.array([x + 30, y]), entry.width))
        else:
            parts.append(_box(entry, np.array([x + 15, y]), np.array([14, 7])))
        parts.append(_text(label, x + 36, y + 4, 'font-size="12"', "start"))
        x += needed
    return parts, width, y + _LEGEND_LINE if entries else top


def _text(text: str, x: float, y: float, style: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{_plain(text)}</text>'


def _plain(text: str) -> str:
    return escape(xml_characters(text))
