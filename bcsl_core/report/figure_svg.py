"""Any of our plotly figures as an SVG file for a journal: 180 mm wide, with text kept as text.

Plotly's own export needs a browser, so the figure is drawn again with matplotlib.
"""

import io
import itertools
import threading
import warnings
from typing import TYPE_CHECKING, Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator, NullLocator

from bcsl_core.report.figure_marks import (
    Panel,
    Scale,
    Spec,
    draw_annotation,
    draw_bars,
    draw_heatmap,
    draw_scatter,
    draw_shape,
)
from bcsl_core.report.figure_styles import POINTS, formatted, plain
from bcsl_core.report.style import PALETTE

if TYPE_CHECKING:
    import plotly.graph_objects as go

WIDTH_INCHES = 180 / 25.4
_MOST_LABELS = 80
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bcsl",
    "text.parse_math": False,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.linewidth": 0.6,
    "lines.solid_capstyle": "butt",  # an interval must end where its numbers do
    "grid.color": "#e6e8ec",
    "grid.linewidth": 0.5,
}
_drawing = threading.Lock()  # matplotlib's style is global


def figure_svg(figure: "go.Figure") -> str:
    traces = [trace.to_plotly_json() for trace in figure.data if trace.visible in (None, True)]
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The viewer's fonts draw the text, so ours need not have every script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        text = io.StringIO()
        page = draw(traces, figure.layout.to_plotly_json())
        page.savefig(text, format="svg", dpi=600, metadata={"Date": None, "Creator": None})
    return text.getvalue()


def draw(traces: list[Spec], layout: Spec) -> Figure:
    height = max(layout.get("height", 400) * POINTS / 72, 1.6)
    page = Figure((WIDTH_INCHES, height), layout="constrained")
    panels = _panels(page, traces, layout)
    legend: dict[str, Any] = {}
    for trace, colour in zip(traces, itertools.cycle(layout.get("colorway", PALETTE))):
        panel, handle = panels[_axes_of(trace)], None
        if trace["type"] == "bar":
            bars = [id(t) for t in traces if t["type"] == "bar" and _axes_of(t) == _axes_of(trace)]
            handle = draw_bars(panel, trace, colour, layout, (bars.index(id(trace)), len(bars)))
        elif trace["type"] == "heatmap":
            draw_heatmap(panel, trace)
        elif trace["type"] == "scatter":
            handle = draw_scatter(panel, trace, colour)
        else:
            raise NotImplementedError(f"No SVG form of a {trace['type']} trace.")
        if handle and trace.get("name") and trace.get("showlegend", True):
            legend.setdefault(plain(trace["name"]), handle)
    for shape in layout.get("shapes", ()):
        draw_shape(_panel_of(shape, panels), shape)
    for note in layout.get("annotations", ()):
        if len(panels) > 1 and note.get("xref") == note.get("yref") == "paper":
            _panel_under(note, panels).axes.set_title(plain(note["text"]))
        else:
            draw_annotation(_panel_of(note, panels), note)
    for (x, y), panel in panels.items():
        _finish_axis(panel, panel.axes.xaxis, panel.x, "x")
        _finish_axis(panel, panel.axes.yaxis, panel.y, "y")
        # An axis that panels share is drawn once, beside the one that it is anchored to.
        if panels.get((x, panel.x.spec.get("anchor", "y")), panel) is not panel:
            panel.axes.xaxis.set_visible(False)
        if panels.get((panel.y.spec.get("anchor", "x"), y), panel) is not panel:
            panel.axes.tick_params(axis="y", label1On=False, length=0)
    if legend and layout.get("showlegend", len(traces) > 1):
        columns = max(1, 110 // (max(map(len, legend)) + 8))
        page.legend(legend.values(), legend, loc="outside upper left", ncols=columns, frameon=False)
    if title := layout.get("title", {}).get("text"):
        page.suptitle(plain(title))
    return page


def _axes_of(trace: Spec) -> tuple[str, str]:
    return trace.get("xaxis", "x"), trace.get("yaxis", "y")


def _domain(scale: Scale) -> tuple[float, ...]:
    return tuple(scale.spec.get("domain", (0, 1)))


def _panels(page: Figure, traces: list[Spec], layout: Spec) -> dict[tuple[str, str], Panel]:
    """A grid with a column for each horizontal domain, and a row for each vertical one."""
    pairs = list(dict.fromkeys(map(_axes_of, traces))) or [("x", "y")]
    scales = {
        name: Scale(layout.get(f"{name[0]}axis{name[1:]}", {})) for pair in pairs for name in pair
    }
    columns = sorted({_domain(scales[x]) for x, _ in pairs})
    rows = sorted({_domain(scales[y]) for _, y in pairs}, reverse=True)
    grid = page.add_gridspec(
        len(rows),
        len(columns),
        height_ratios=[end - start for start, end in rows],
        width_ratios=[end - start for start, end in columns],
    )
    panels, first_with = {}, {}  # type: ignore[var-annotated]
    for x, y in pairs:
        place = grid[rows.index(_domain(scales[y])), columns.index(_domain(scales[x]))]
        axes = page.add_subplot(place, sharex=first_with.get(x), sharey=first_with.get(y))
        for name in (x, y):
            first_with.setdefault(name, axes)
            if scales[name].spec.get("type") == "log":
                axes.set(**{f"{name[0]}scale": "log"})
        panels[x, y] = Panel(axes, scales[x], scales[y])
    return panels


def _panel_of(item: Spec, panels: dict[tuple[str, str], Panel]) -> Panel:
    wanted = {item.get(f"{name}ref", name).split()[0] for name in "xy"}
    return panels[max(panels, key=lambda pair: len(wanted.intersection(pair)))]


def _panel_under(title: Spec, panels: dict[tuple[str, str], Panel]) -> Panel:
    def distance(panel: Panel) -> float:
        return abs(sum(_domain(panel.x)) / 2 - title["x"]) + abs(_domain(panel.y)[1] - title["y"])

    return min(panels.values(), key=distance)


def _finish_axis(panel: Panel, axis: Axis, scale: Scale, name: str) -> None:
    spec, axes = scale.spec, panel.axes
    logarithmic = spec.get("type") == "log"
    axis.set_label_text(plain(spec.get("title", {}).get("text")))
    axis.set_minor_locator(NullLocator())
    ticks: list[tuple[Any, Any]] = [(place, label) for label, place in scale.categories.items()]
    if "tickvals" in spec:
        places = map(scale.place, spec["tickvals"])
        ticks = list(
            zip(places, spec["ticktext" if "ticktext" in spec else "tickvals"], strict=True)
        )
    limits = getattr(axes, f"get_{name}lim")()
    if ticks:
        ticks = ticks[:: 1 + len(ticks) // _MOST_LABELS]
        labels = [plain(label) for _, label in ticks]
        crowded = name == "x" and max(map(len, labels)) * len(labels) > 90
        size = min(8, 300 / len(ticks)) if crowded or name == "y" else 8
        axis.set_ticks([place for place, _ in ticks], labels)
        axis.set_tick_params(labelrotation=90 * crowded, labelsize=max(size, 4.5))
    elif logarithmic or "tickformat" in spec:
        style = spec.get("tickformat", ",g")
        axis.set_major_formatter(FuncFormatter(lambda value, _: formatted(value, style)))
    if not ticks and not logarithmic and "dtick" in spec:
        axis.set_major_locator(MultipleLocator(spec["dtick"]))
    if "range" in spec:
        limits = [10**end if logarithmic else end for end in spec["range"]]
    elif spec.get("rangemode") == "tozero":
        limits = min(*limits, 0), max(*limits, 0)
    if spec.get("autorange") == "reversed":
        limits = sorted(limits, reverse=True)
    axes.set(**{f"{name}lim": limits})
    if spec.get("showgrid") is False or scale.categories:
        axis.grid(False)
    if spec.get("zeroline"):
        (axes.axvline if name == "x" else axes.axhline)(0, color="#777", linewidth=0.6, zorder=1)
    for part in (axis, axes.spines["bottom" if name == "x" else "left"]):
        part.set_visible(spec.get("visible", True))
