"""Draw one plotly trace, shape or annotation on matplotlib axes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import Transform, blended_transform_factory

from bcsl_core.arrays import Floats
from bcsl_core.report.figure_styles import (
    POINTS,
    colour_map,
    colours,
    each,
    line_style,
    plain,
    rgba,
    symbol,
)

Spec = dict[str, Any]
MOST_VECTOR_MARKS = 5000  # more are embedded as a 600 dpi image, to keep the file small


@dataclass
class Scale:
    """One axis of the figure. Categories get the places 0, 1, ... in order of appearance."""

    spec: Spec
    categories: dict[str, int] = field(default_factory=dict)

    def places(self, values: Any) -> Floats:
        if self.spec.get("type") != "category" and not any(isinstance(v, str) for v in values):
            return np.array(values, dtype=float)
        known = self.categories
        return np.array(
            [np.nan if v is None else known.setdefault(str(v), len(known)) for v in values], float
        )

    def place(self, value: Any) -> float:
        """Of a shape or an annotation, where a number is a place even among categories."""
        return float(self.places([value])[0] if isinstance(value, str) else value)


@dataclass
class Panel:
    axes: Axes
    x: Scale
    y: Scale
    stacked: dict[tuple[float, bool], float] = field(default_factory=dict)

    def points(self, trace: Spec) -> tuple[Floats, Floats]:
        count = _count(trace)
        x, y = (trace.get(name, range(count)) for name in "xy")
        return self.x.places(x), self.y.places(y)


def draw_scatter(panel: Panel, trace: Spec, colour: str) -> Any:
    """Returns what stands for the trace in the legend."""
    axes, (x, y) = panel.axes, panel.points(trace)
    mode, opacity = trace.get("mode", "lines+markers"), trace.get("opacity", 1.0)
    marker, line = trace.get("marker", {}), trace.get("line", {})
    given = line.get("color", marker.get("color"))
    colour = given if isinstance(given, str) else colour
    handles: list[Any] = []
    if trace.get("fill", "none") != "none":
        shade = rgba(trace["fillcolor"]) if "fillcolor" in trace else rgba(colour, 0.5)
        if trace["fill"] == "toself":
            axes.fill(x, y, color=shade, linewidth=0)
        else:
            axes.fill_between(x, y, 0, color=shade, linewidth=0)
        handles.append(Patch(color=shade, linewidth=0))
    if "lines" in mode:
        handles += axes.plot(x, y, **line_style(line, colour, opacity))
    _draw_errors(axes, trace, x, y, colour)
    if "markers" in mode:
        handles += _draw_markers(axes, x, y, marker, colour, opacity)[:1]
    if "text" in mode:
        spots = each(trace.get("textposition", "middle center"), len(x))
        for place, text, spot in zip(zip(x, y, strict=True), _texts(trace), spots, strict=True):
            _label(axes, text, place, spot)
    return tuple(handles)


def draw_bars(panel: Panel, trace: Spec, colour: str, layout: Spec, group: tuple[int, int]) -> Any:
    """`group` is this trace's place among the panel's bar traces, and their number."""
    x, y = panel.points(trace)
    level = trace.get("orientation") == "h"
    places, lengths = (y, x) if level else (x, y)
    gaps = np.diff(np.unique(places))
    full = (gaps.min() if len(gaps) else 1) * (1 - layout.get("bargap", 0.2))
    mode, bases = layout.get("barmode", "group"), np.array(each(trace.get("base", 0.0), len(x)))
    if mode == "group":
        full /= group[1]
        places = places + (group[0] - (group[1] - 1) / 2) * full
    elif mode in ("stack", "relative") and "base" not in trace:
        for bar, (place, length) in enumerate(zip(places, np.nan_to_num(lengths), strict=True)):
            bases[bar] = panel.stacked.get((place, length < 0), 0.0)
            panel.stacked[place, length < 0] = bases[bar] + length
    marker, opacity = trace.get("marker", {}), trace.get("opacity", 1.0)
    shades = colours(marker, colour, len(x), opacity)
    draw = panel.axes.barh if level else panel.axes.bar
    bars = draw(places, lengths, each(trace.get("width", full), len(x)), bases, color=shades)
    patterns = each(marker.get("pattern", {}).get("shape", ""), len(x))
    for patch, pattern in zip(bars, patterns, strict=True):
        if pattern:
            patch.set(hatch=pattern * 4, edgecolor="white", linewidth=0)
    x, y = (bases + lengths, places) if level else (places, bases + lengths)
    _draw_errors(panel.axes, trace, x, y, "#333")
    spot = trace.get("textposition", "auto")
    if "text" in trace and spot != "none":
        kind = "center" if spot == "inside" else "edge"
        panel.axes.bar_label(bars, _texts(trace), label_type=kind, padding=2 * (kind == "edge"))  # type: ignore[arg-type]
    return bars[0] if len(bars) else ()


def draw_heatmap(panel: Panel, trace: Spec) -> None:
    cells = np.array(trace["z"], dtype=float)
    if not cells.size:
        return
    x = panel.x.places(trace.get("x", range(cells.shape[1])))
    y = panel.y.places(trace.get("y", range(cells.shape[0])))
    known = cells[np.isfinite(cells)]
    low, high = (known.min(), known.max()) if known.size else (0.0, 1.0)
    mesh = panel.axes.pcolormesh(
        _borders(x),
        _borders(y),
        cells,
        cmap=colour_map(trace["colorscale"]),
        vmin=trace.get("zmin", low),
        vmax=trace.get("zmax", high),
        edgecolors="white" if trace.get("xgap") else "face",
        linewidth=0.3 if cells.size <= MOST_VECTOR_MARKS else 0,
        rasterized=cells.size > MOST_VECTOR_MARKS,
    )
    panel.axes.grid(False)
    if trace.get("showscale", True):
        spec = trace.get("colorbar", {})
        bar = panel.axes.figure.colorbar(mesh, ax=panel.axes, shrink=0.7)
        bar.set_label(plain(spec.get("title", {}).get("text")))
        if "ticktext" in spec:
            bar.set_ticks(spec["tickvals"], labels=list(map(plain, spec["ticktext"])))


def draw_shape(panel: Panel, shape: Spec) -> None:
    x0, x1 = (panel.x.place(shape[end]) for end in ("x0", "x1"))
    y0, y1 = (panel.y.place(shape[end]) for end in ("y0", "y1"))
    opacity, line = shape.get("opacity", 1.0), shape.get("line", {})
    where: Spec = {
        "transform": _transform(panel, shape),
        "zorder": 0.8 if shape.get("layer") == "below" else 4,
    }
    style = line_style(line, "#444", opacity)
    if shape["type"] == "line":
        panel.axes.add_artist(Line2D((x0, x1), (y0, y1), **style, **where))
    else:
        style["edgecolor"] = style.pop("color")
        style["facecolor"] = rgba(shape.get("fillcolor", "none"), opacity)
        panel.axes.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, **style, **where))


def draw_annotation(panel: Panel, note: Spec) -> None:
    place = []
    for name, scale in (("x", panel.x), ("y", panel.y)):
        value = scale.place(note.get(name, 0.5))
        logarithm = scale.spec.get("type") == "log" and not _is_relative(note, name)
        place.append(10**value if logarithm else value)
    arrow = note.get("showarrow", True)
    across = note.get("xshift", 0) + arrow * note.get("ax", -10)
    up = note.get("yshift", 0) - arrow * note.get("ay", -30)
    box = {"facecolor": rgba(note.get("bgcolor", "none")), "linewidth": 0.6}
    box |= {"edgecolor": rgba(note.get("bordercolor", "none"))}
    panel.axes.annotate(
        plain(note.get("text")),
        (place[0], place[1]),
        (across * POINTS, up * POINTS),
        xycoords=_transform(panel, note),
        textcoords="offset points",
        ha={"left": "left", "right": "right"}.get(note.get("xanchor", ""), "center"),
        va={"top": "top", "bottom": "bottom"}.get(note.get("yanchor", ""), "center"),
        rotation=-note.get("textangle", 0),
        arrowprops={"arrowstyle": "-", "linewidth": 0.6} if arrow else None,
        bbox=box,
        annotation_clip=False,
    )


def _draw_markers(
    axes: Axes, x: Floats, y: Floats, marker: Spec, colour: str, opacity: float
) -> list[Any]:
    shades = colours(marker, colour, len(x), opacity)
    areas = (each(marker.get("size", 6), len(x)) * POINTS) ** 2
    names = each(marker.get("symbol", "circle"), len(x))
    drawn = []
    for name in dict.fromkeys(names):
        (shape, hollow), own = symbol(name), names == name
        paint: Spec = {"color": shades[own], "linewidths": 0 if shape not in "x+|_" else 1}
        if hollow and shape not in "x+|_":
            paint = {"facecolors": "none", "edgecolors": shades[own], "linewidths": 1}
        many = len(x) > MOST_VECTOR_MARKS
        drawn.append(
            axes.scatter(
                x[own], y[own], areas[own], marker=shape, zorder=3, rasterized=many, **paint
            )
        )
    return drawn


def _draw_errors(axes: Axes, trace: Spec, x: Floats, y: Floats, colour: str) -> None:
    for name in "xy":
        spec = trace.get(f"error_{name}", {})
        if "array" in spec and spec.get("visible", True):
            reach = np.array(spec["array"], dtype=float)
            style: Spec = {
                "colors": [rgba(spec.get("color", colour))],
                "linewidths": spec.get("thickness", 2) * POINTS,
            }
            if name == "x":
                axes.hlines(y, x - reach, x + reach, **style)
            else:
                axes.vlines(x, y - reach, y + reach, **style)


def _count(trace: Spec) -> int:
    return max(len(trace.get(name, ())) for name in "xy")


def _texts(trace: Spec) -> list[str]:
    return list(map(plain, each(trace.get("text", ""), _count(trace))))


def _label(axes: Axes, text: str, place: tuple[float, float], spot: str) -> None:
    across, up = ("right" in spot) - ("left" in spot), ("top" in spot) - ("bottom" in spot)
    axes.annotate(
        text,
        place,
        (5 * across, 4 * up),
        textcoords="offset points",
        ha=("center", "left", "right")[across],
        va=("center", "bottom", "top")[up],
    )


def _borders(centres: Floats) -> Floats:
    half = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.5])
    return np.concatenate([centres[:1] - half[0], centres[:-1] + half, centres[-1:] + half[-1]])


def _is_relative(item: Spec, name: str) -> bool:
    reference = item.get(f"{name}ref", name)
    return bool(reference == "paper" or reference.endswith("domain"))


def _transform(panel: Panel, item: Spec) -> Transform:
    axes = panel.axes
    parts = (axes.transAxes if _is_relative(item, name) else axes.transData for name in "xy")
    return blended_transform_factory(*parts)
