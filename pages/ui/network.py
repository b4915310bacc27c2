"""The interactive graph on a page: one shared layout, with clicks and drags sent back."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from bcsl_core.report.layout import arrange
from bcsl_core.report.network import Drawing
from bcsl_core.report.network_view import view_data, view_script, view_styles
from bcsl_core.report.style import markdown_text
from bcsl_core.report.svg import network_svg
from pages.ui.session import current_workspace
from pages.ui.widgets import Numbers, download, download_numbers, footer

_MOUNT = """
export default function ({ data, parentElement, setTriggerValue }) {
  const element = parentElement.querySelector("#view");
  showNetwork(element, data, {
    onChoose: (names) => setTriggerValue("choose", { names }),
    onMove: (place) => setTriggerValue("move", place),
    onArrange: data.shared && (() => setTriggerValue("arrange", true)),
  });
  return () => {
    element.view.network.destroy();
    element.view = undefined;
  };
}
"""
_SCRIPT = view_script() + _MOUNT


def show_network(
    drawing: Drawing,
    how_to_read: str,
    *,
    key: str,
    height: int = 560,
    numbers: Numbers | None = None,
    shared_layout: bool = True,
    compact: bool = False,
) -> tuple[str, ...]:
    """Returns what is chosen: no name, a variable, or an edge's two ends.

    Set `workspace.chosen[key]` beforehand to choose from Python. Turn `shared_layout` off for a
    graph that is not over the current table; it is then drawn on its own layout. A `compact`
    view, for a diagram of a few variables, has no toolbar and no downloads.
    """
    workspace = current_workspace()
    if shared_layout:
        drawing = drawing.placed(workspace.analysis.layout)
        workspace.place(drawing.layout)
        labels = {v.name: v.label for v in workspace.analysis.summary.variables if v.label}
        drawing = replace(drawing, notes=labels | dict(drawing.notes))
    else:
        inputs = drawing.names, tuple(edge[:2] for edge in drawing.edges), *drawing.layout.items()
        own = workspace.remember(f"layout {key}", inputs, lambda: drawing.placed(drawing.layout))
        drawing = drawing.placed(own.layout)
    chosen = workspace.chosen.get(key, ())
    chosen = chosen if set(chosen) <= set(drawing.names) else ()

    def choose() -> None:
        current_workspace().chosen[key] = tuple(st.session_state[key].choose["names"])

    def move() -> None:
        place = st.session_state[key].move
        if shared_layout:
            current_workspace().place({place["name"]: (float(place["x"]), float(place["y"]))})

    def rearrange() -> None:
        current_workspace().place(arrange(drawing.names, drawing.skeleton))

    # Registered on each run, because the register belongs to the server and tests start several.
    view = st.components.v2.component(
        "network", html='<div id="view"></div>', css=view_styles(), js=_SCRIPT
    )
    view(
        key=key,
        data=view_data(drawing, height)
        | {"chosen": chosen, "shared": shared_layout, "compact": compact},
        on_choose_change=choose,
        on_move_change=move,
        on_arrange_change=rearrange,
    )

    with footer(how_to_read):
        if compact:
            return chosen
        download_numbers(drawing.to_frame if numbers is None else numbers, key)
        download("SVG", lambda: network_svg(drawing), f"{key}.svg", "This graph, for print")
    return chosen


def narrow_edges(edges: pd.DataFrame, chosen: tuple[str, ...]) -> pd.DataFrame:
    """Write the heading of an edge table, and return the rows for what is chosen in the graph."""
    for name in chosen:
        edges = edges[(edges["from"] == name) | (edges["to"] == name)]
    about = f"Edges of {markdown_text(' and '.join(chosen))}" if chosen else "Edges"
    st.subheader(about, anchor=False)
    return edges
